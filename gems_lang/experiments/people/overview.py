"""The counts and times by which a scientist can see whether their data were read rightly."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.people.observed import Observations, observations
from gems_lang.experiments.people.records import NO_RESPONSE, UNKNOWN
from gems_lang.plumbing.arrays import Floats, Indices


@dataclass(frozen=True)
class TrialCounts:
    """The trials of one person or condition. `timeouts` had no response though one was due, and
    `late` ones a response after the deadline; `untimed` responses lack their time. Times are in ms,
    and None where there are none."""

    name: str
    trials: int
    people: int
    accuracy: float | None
    timeouts: int
    withheld: int
    late: int
    untimed: int
    correct_time: float | None
    error_time: float | None
    fastest: float | None
    slowest: float | None


def tallies(experiment: Experiment) -> tuple[list[TrialCounts], list[TrialCounts]]:
    """A tally for each condition, and one for each participant under the label in the files."""
    seen = observations(experiment)
    if seen is None:
        return [], []
    deadlines = np.array([one.deadline for one in experiment.conditions])
    late = seen.time > deadlines[seen.condition]

    def each(groups: Indices, names: list[str]) -> list[TrialCounts]:
        ends = np.cumsum(np.bincount(groups, minlength=len(names)))
        parts = np.split(np.argsort(groups, kind="stable"), ends[:-1])
        return [
            _tally(n, seen, rows, int(late[rows].sum()))
            for n, rows in zip(names, parts, strict=True)
        ]

    labels = list(experiment.definition["human"]["trials"].labels)
    return each(seen.condition, [c.name for c in experiment.conditions]), each(seen.person, labels)


def _tally(name: str, seen: Observations, rows: Indices, late: int) -> TrialCounts:
    correct, time, silent = seen.correct[rows], seen.time[rows], seen.response[rows] == NO_RESPONSE
    timed = ~np.isnan(time)
    return TrialCounts(
        name=name,
        trials=len(rows),
        people=len(np.unique(seen.person[rows])),
        accuracy=_mean(correct[correct != UNKNOWN]),
        timeouts=int((silent & (correct != 1)).sum()),
        withheld=int((silent & (correct == 1)).sum()),
        late=late,
        untimed=int((~silent & ~timed).sum()) * seen.timed,
        correct_time=_mean(time[timed & (correct != 0)]),
        error_time=_mean(time[timed & (correct == 0)]),
        fastest=float(time[timed].min()) if timed.any() else None,
        slowest=float(time[timed].max()) if timed.any() else None,
    )


def _mean(values: Floats | Indices) -> float | None:
    return float(values.mean()) if len(values) else None
