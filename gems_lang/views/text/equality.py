"""Whether models behave alike, as plain text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gems_lang.analysis.equivalence import Disagreement, Equality, Reply
from gems_lang.experiments.experiment import Experiment

if TYPE_CHECKING:
    from gems_lang.analysis.timing.all_times import AllTimes


def difference(answer: Equality | AllTimes, task: Experiment) -> str | None:
    """The trial that tells two models apart, if one was found."""
    if isinstance(answer, Equality):
        return None if answer else str(answer.difference)
    if (found := answer.counterexample) is None:
        return None
    times = ", ".join(f"{name} = {ms} ms" for name, ms in found.times.items())
    condition = found.condition if len(task.conditions) > 1 else None
    one, other = map(Reply, found.responses, found.response_times)
    return f"With {times}:\n{Disagreement(found.trial, condition, one, other)}"


def _verdict(answer: Equality | AllTimes, task: Experiment) -> str:
    if found := difference(answer, task):
        return f"Not equal. {found}"
    what = "distribution of " * (task.objective == "evidence")
    same = f"Equal: the same {what}response and response time on every trial"
    if isinstance(answer, Equality):
        return f"{same}, {'and the same' if answer.same_strategy else 'but a different'} strategy."
    spans = ", ".join(f"{name} {lowest} to {highest} ms" for name, lowest, highest in answer.bounds)
    return (
        f"{same}, for all of {spans}." if answer else f"Undecided for {spans}. Narrow the bounds."
    )


def equality_lines(answers: Sequence[Equality | AllTimes], task: Experiment) -> list[str]:
    """The verdict on one pair; or of several, on each that is not equal."""
    if len(answers) == 1:
        return [_verdict(answers[0], task)]
    lines = [f"Pair {n}: {_verdict(one, task)}" for n, one in enumerate(answers, 1) if not one]
    return [*lines, f"{len(answers) - len(lines)} of {len(answers)} pairs are equal."]
