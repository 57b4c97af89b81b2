"""From people's trials to each condition's figures and their errors."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gems_lang.experiments.definition import HumanTable
from gems_lang.experiments.experiment import MEASURES, Experiment, Human, Measure
from gems_lang.experiments.keys import Table
from gems_lang.experiments.limits import SIGNIFICANCE
from gems_lang.experiments.people.records import UNKNOWN, HumanTrials
from gems_lang.plumbing.arrays import Floats, Indices, Mask

if TYPE_CHECKING:
    from pandas import DataFrame

# The standard error of a median, as a multiple of the mean's, for normal data.
_MEDIAN_ERROR = math.sqrt(math.pi / 2)


def _measured(
    human: HumanTable, measure: Measure, withheld: Collection[str]
) -> tuple[Mask, Floats, str]:
    """Which trials count towards a measure, every trial's value, and the statistic. Where it is
    right to withhold, only false alarms have a time, and a model may make none."""
    trials: HumanTrials = human["trials"]
    if measure == "accuracy":
        return trials.correct != UNKNOWN, trials.correct.astype(float), "mean"
    is_due = np.array([name not in withheld for name in trials.conditions], dtype=bool)
    counted = ~np.isnan(trials.time) & is_due[trials.condition]
    if human.get("correct_only"):
        right = counted & (trials.correct == 1)
        counted &= right | (np.bincount(trials.condition, right) == 0)[trials.condition]
    return counted, trials.time, human.get("statistic", "mean")


def _grouped(groups: Indices, values: Floats, statistic: str, size: int) -> Floats:
    """The mean or median of each group's values; NaN for a group with none."""
    counts = np.bincount(groups, minlength=size)
    found, some = np.full(size, np.nan), counts > 0
    if statistic == "mean":
        found[some] = np.bincount(groups, values, size)[some] / counts[some]
    else:
        ranked, ends = values[np.lexsort((values, groups))], np.cumsum(counts)[some]
        low, high = ends - 1 - counts[some] // 2, ends - 1 - (counts[some] - 1) // 2
        found[some] = (ranked[low] + ranked[high]) / 2
    return found


def _by_person(trials: HumanTrials, counted: Mask, values: Floats, statistic: str) -> Floats:
    """A row for each person and a column for each of `trials.conditions`."""
    shape = len(trials.labels), len(trials.conditions)
    cells = (trials.person * shape[1] + trials.condition)[counted]
    return _grouped(cells, values[counted], statistic, math.prod(shape)).reshape(shape)


def summarise(human: HumanTable, names: Sequence[str], withheld: Collection[str]) -> list[Human]:
    """The figures of the named conditions. In those of `withheld`, no response is ever due."""
    trials: HumanTrials = human["trials"]
    figures: dict[str, Table] = {name: {} for name in (*names, *trials.conditions)}
    for measure in MEASURES:
        counted, values, statistic = _measured(human, measure, withheld)
        people = _by_person(trials, counted, values, statistic)
        groups, values = trials.condition[counted], values[counted]
        whole = _grouped(groups, values, statistic, len(trials.conditions))
        for at in np.flatnonzero(~np.isnan(whole)):
            own = people[~np.isnan(people[:, at]), at]
            factor = _MEDIAN_ERROR if statistic == "median" and len(own) < 2 else 1
            error = _standard_error(own if len(own) > 1 else values[groups == at], factor)
            figures[trials.conditions[at]] |= {measure: float(whole[at]), f"{measure}_error": error}
    return [Human(**figures[name]) for name in names]


def _standard_error(values: Floats, factor: float = 1) -> float | None:
    return float(factor * values.std(ddof=1) / len(values) ** 0.5) if len(values) > 1 else None


def people_figures(experiment: Experiment) -> dict[Measure, DataFrame]:
    """Each participant's own figures, with a column for each condition. Empty without trials."""
    from pandas import DataFrame

    human, names = experiment.definition.get("human", {}), [c.name for c in experiment.conditions]
    if (trials := human.get("trials")) is None:
        return {}
    untimed = [one.name for one in experiment.conditions if one.human.response_time is None]
    return {
        measure: DataFrame(
            _by_person(trials, *_measured(human, measure, untimed)),
            index=trials.labels,
            columns=trials.conditions,
        ).reindex(columns=names)
        for measure in MEASURES
    }


def critical_value(people: int) -> float:
    """How many standard errors make a difference reliable. With fewer than two people, the errors
    come from trials or were typed in."""
    from scipy.special import stdtrit

    return float(stdtrit(people - 1 if people > 1 else math.inf, 1 - SIGNIFICANCE / 2))
