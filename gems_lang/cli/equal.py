"""`gems equal`: whether two models behave alike."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from gems_lang.analysis.equivalence import Equality, equal
from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError, Place
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import parse
from gems_lang.plumbing.text import file_label
from gems_lang.views.text.equality import difference, equality_lines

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
    compare: Callable[..., Equality | AllTimes] = equal
    if bounds:
        from gems_lang.analysis.timing.all_times import equal_for_all_times

        compare = partial(equal_for_all_times, bounds=bounds)
    answers = [compare(*pair, experiment=task) for pair in pairs]
    if as_json:
        records = [answer.to_json() for answer in answers]
        options.print_json(records if len(records) > 1 else records[0])
    else:
        options.say(f"Under {task.origin.label}:")
        print(*equality_lines(answers, task), sep="\n")
    if not all(answers):
        raise typer.Exit(1 if any(difference(answer, task) for answer in answers) else _UNKNOWN)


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
