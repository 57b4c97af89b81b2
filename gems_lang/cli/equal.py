"""`gems equal`: whether two models behave alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from gems_lang.analysis.equivalence import Disagreement, Equality, Reply, equal
from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError, Place
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import parse
from gems_lang.plumbing.text import file_label

if TYPE_CHECKING:
    from gems_lang.analysis.timing.all_times import AllTimes

_HELP = "A model file, - for standard input, or a program in brackets."
_UNKNOWN = 3


def command(
    call: Call,
    first: Annotated[str, typer.Argument(metavar="A", help=_HELP)],
    second: Annotated[
        str, typer.Argument(metavar="B", help="Likewise. Several models are compared in pairs.")
    ],
    bounds: Annotated[
        list[str] | None,
        typer.Option(
            "--bounds",
            metavar="BOUNDS",
            help="Compare under all operator times within these, e.g. 30% or input=80:120. "
            f"Exit status {_UNKNOWN} is undecided. Repeatable.",
        ),
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Exit 0 if two models behave alike on every trial; else show one that differs, exit 1."""
    options.check_stdin_once([first, second])
    pairs, task = _pairs(call.choice, _models(first), _models(second))
    answers: list[Equality] | list[AllTimes]
    if bounds:
        from gems_lang.analysis.timing.all_times import equal_for_all_times

        answers = [equal_for_all_times(*pair, bounds, task) for pair in pairs]
    else:
        answers = [equal(*pair, task) for pair in pairs]
    if as_json:
        records = [{"equal": bool(answer)} | answer.to_json() for answer in answers]
        options.print_json(records if len(records) > 1 else records[0])
    else:
        _print_answers(answers, task)
    if not all(answers):
        raise typer.Exit(1 if any(_difference(answer, task) for answer in answers) else _UNKNOWN)


def _models(given: str) -> list[Program]:
    inline = given.lstrip().startswith("(") and given.rstrip().endswith(")")
    models = [parse(given)] if inline else options.read_files([given])
    if not models:
        raise GemsError("there is no model in this file", Place(file_label(given)))
    return models


def _pairs(
    choice: options.ExperimentChoice, ones: list[Program], others: list[Program]
) -> tuple[list[tuple[Program, Program]], Experiment]:
    """One model goes with each of the others. A file that names no setting follows the other."""
    if len(ones) != len(others) and 1 not in (len(ones), len(others)):
        raise GemsError(
            f"A has {len(ones)} models and B has {len(others)}. "
            "Give equally many, to compare in pairs, or one on either side."
        )
    bound = choice.bind(options.following(ones + others))
    ones, others = bound[: len(ones)], bound[len(ones) :]
    count = max(len(ones), len(others))
    pairs = [(ones[i % len(ones)], others[i % len(others)]) for i in range(count)]
    return pairs, choice.one_experiment(bound)


def _difference(answer: Equality | AllTimes, task: Experiment) -> str | None:
    if isinstance(answer, Equality):
        return None if answer else str(answer.difference)
    if (found := answer.counterexample) is None:
        return None
    times = ", ".join(f"{name} = {ms} ms" for name, ms in found.times.items())
    condition = found.condition if len(task.conditions) > 1 else None
    one, other = map(Reply, found.responses, found.response_times)
    return f"With {times}:\n{Disagreement(found.trial, condition, one, other)}"


def _verdict(answer: Equality | AllTimes, task: Experiment) -> str:
    if difference := _difference(answer, task):
        return f"Not equal. {difference}"
    what = "distribution of " * (task.objective == "evidence")
    same = f"Equal: the same {what}response and response time on every trial"
    if isinstance(answer, Equality):
        return f"{same}, {'and the same' if answer.same_strategy else 'but a different'} strategy."
    spans = ", ".join(f"{name} {lowest} to {highest} ms" for name, lowest, highest in answer.bounds)
    return (
        f"{same}, for all of {spans}." if answer else f"Undecided for {spans}. Narrow the bounds."
    )


def _print_answers(answers: Sequence[Equality | AllTimes], task: Experiment) -> None:
    options.say(f"Under {task.origin.label}:")
    if len(answers) == 1:
        return print(_verdict(answers[0], task))
    for index, answer in enumerate(answers):
        if not answer:
            print(f"Pair {index + 1}: {_verdict(answer, task)}")
    return print(f"{sum(map(bool, answers))} of {len(answers)} pairs are equal.")
