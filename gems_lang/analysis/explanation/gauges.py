"""Gauges: one measure in each of some cells of trials, read alike from people and from a model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import MEASURES, Experiment, Trial
from gems_lang.experiments.people.observed import UNKNOWN, Observations, observations
from gems_lang.plumbing.arrays import Floats, Indices
from gems_lang.scoring.evidence.grids import RIGHT, WRONG, Grid, condition_grid, figures
from gems_lang.scoring.evidence.likelihood import FEWEST_PEOPLE, MeanLikelihood, likelihood_of

Reading = Literal["accuracy", "response_time", "time_by_score"]

_MEDIAN_VARIANCE = np.pi / 2
_MOST_LEVELS = 8


@dataclass(frozen=True, eq=False)
class Gauge:
    """People's figure in each of a grid's cells, or NaN, and the `trials` behind it. For
    "time_by_score" each cell has two: the mean time of wrong responses, and of correct ones.

    Each of `covariances` is one estimate of the figures' errors: as if trials were independent,
    and from how people differ. A sum's error is the larger. `freedom` is its degrees of freedom.
    """

    reading: Reading
    grid: Grid
    people: Floats
    trials: Floats
    covariances: tuple[Floats, ...]
    freedom: float

    @property
    def measured(self) -> Floats:
        return np.isfinite(self.people).astype(float)

    def read(self, table: Floats) -> Floats:
        """A model's figures, from its table over the grid. NaN where it has no such trial."""
        if self.reading != "time_by_score":
            return figures(table, self.grid)[MEASURES.index(self.reading)]
        timed = table[:, [WRONG, RIGHT], :-1]
        made = timed.sum(axis=-1)
        return (timed @ self.grid.middles / np.where(made > 1e-9, made, np.nan)).ravel()

    def error(self, weights: Floats) -> float:
        """The standard error of a weighted sum of people's figures."""
        return max(0.0, *(float(weights @ one @ weights) for one in self.covariances)) ** 0.5

    def critical(self, chance: float) -> float:
        """How many standard errors a sum exceeds, either way, with this chance."""
        return float(stdtrit(self.freedom, 1 - chance / 2))


@dataclass(frozen=True, eq=False)
class Gradient:
    """Something that varies within conditions: its value in each cell of its gauges, or NaN."""

    name: str
    unit: str
    values: Floats
    gauges: tuple[Gauge, ...]


@lru_cache(maxsize=16)
def condition_gauges(experiment: Experiment) -> dict[Reading, Gauge]:
    """The gauges whose cells are the conditions."""
    grid, people = condition_grid(experiment), observations(experiment)
    if people is None:
        return {one.reading: one for one in _typed(experiment, grid)}
    readings: tuple[Reading, ...] = (*MEASURES, "time_by_score")
    return {one: _counted(one, grid, people, people.condition) for one in readings}


def _typed(experiment: Experiment, grid: Grid) -> Iterator[Gauge]:
    likelihood, count = likelihood_of(experiment), len(experiment.conditions)
    assert isinstance(likelihood, MeanLikelihood)
    means, covariance = np.full(2 * count, np.nan), np.zeros((2 * count, 2 * count))
    means[likelihood.given] = likelihood.means
    covariance[np.ix_(likelihood.given, likelihood.given)] = likelihood.covariance
    for reading, own in zip(MEASURES, (slice(count), slice(count, None)), strict=True):
        trials = np.isfinite(means[own]).astype(float)
        yield Gauge(reading, grid, means[own], trials, (covariance[own, own],), np.inf)


def _counted(reading: Reading, grid: Grid, people: Observations, cell: Indices) -> Gauge:
    experiment, cells = grid.experiment, len(grid.conditions)
    scored, values = people.correct != UNKNOWN, people.time
    used = np.isfinite(values)
    if reading == "accuracy":
        used, values = scored, people.correct.astype(float)
    elif reading == "time_by_score":
        used, cell, cells = used & scored, 2 * cell + people.correct, 2 * cells
    else:
        is_due = np.array([one.human.response_time is not None for one in experiment.conditions])
        used &= is_due[people.condition]
        if experiment.correct_only and scored.any():
            used &= people.correct == 1
    cell, values = cell[used], values[used]
    person = np.unique(people.person[used], return_inverse=True)[1]
    trials = np.bincount(cell, minlength=cells).astype(float)
    counts = np.maximum(trials, 1)
    means = np.bincount(cell, values, cells) / counts
    left = values - means[cell]
    # Each cell borrows one trial's worth of the pooled variance, so none is ever certain.
    pooled = max(float(left @ left) / max(1, len(left)), 1e-4)
    variances = (np.bincount(cell, left**2, cells) + pooled) / counts**2
    covariances, persons = [np.diag(variances)], int(person.max(initial=0)) + 1
    if persons >= FEWEST_PEOPLE:
        pulls = np.bincount(person * cells + cell, left, persons * cells).reshape(persons, cells)
        covariances.append((pulls / counts).T @ (pulls / counts) * persons / (persons - 1))
        # How people differ in speed is not noise from one trial to the next.
        own = left - (np.bincount(person, left) / np.bincount(person))[person]
        covariances[0] = np.diag((np.bincount(cell, own**2, cells) + pooled) / counts**2)
    if reading == "response_time" and experiment.statistic == "median":
        means[trials > 0] = [np.median(values[cell == one]) for one in np.flatnonzero(trials)]
        covariances = [_MEDIAN_VARIANCE * one for one in covariances]
    freedom = persons - 1 if persons >= FEWEST_PEOPLE else np.inf
    return Gauge(reading, grid, np.where(trials, means, np.nan), trials, (*covariances,), freedom)


@lru_cache(maxsize=16)
def gradients(experiment: Experiment) -> tuple[Gradient, ...]:
    """What varies within conditions, where the data say what was shown."""
    people = observations(experiment)
    if people is None or (people.trial == UNKNOWN).any():
        return ()
    shown = [experiment.trials[one.presented] for one in experiment.trials]
    condition, found = np.array([one.condition for one in shown]), []
    for name, unit, value_of in _features(experiment):
        values = np.array([value_of(one) for one in shown], float)
        known = np.isfinite(values)
        if not any(np.ptp(values[known & (condition == c)]) for c in np.unique(condition[known])):
            continue
        seen = values[people.trial][known[people.trial]]
        cuts = np.unique(values[known])[1:]
        if len(cuts) >= _MOST_LEVELS and len(seen):
            cuts = np.quantile(seen, np.arange(1, _MOST_LEVELS) / _MOST_LEVELS)
        level = np.where(known, np.searchsorted(cuts, values, "right"), -1)
        cell = np.unique(condition * (len(cuts) + 2) + level, return_inverse=True)[1]
        usual = condition_grid(experiment)
        grid = Grid(experiment, cell, False, usual.inner, usual.kept, usual.has_misses)
        weights = np.array([one.weight for one in experiment.trials]) + 1e-12
        means = np.bincount(cell, values * weights) / np.bincount(cell, weights)
        gauges = tuple(_counted(one, grid, people, cell[people.trial]) for one in MEASURES)
        found.append(Gradient(name, unit, means, gauges))
    return tuple(found)


def _features(experiment: Experiment) -> Iterator[tuple[str, str, Callable[[Trial], float]]]:
    """Each thing about a display that a mechanism can turn into time, with its unit."""
    operators = experiment.operators.values()
    targets = {item for op in operators if op.effect == effects.SPOT for item, _ in op.mapping}
    criteria = [op.criterion for op in operators if op.effect == effects.RACE]
    for at, stimulus in enumerate(experiment.stimuli):

        def position(trial: Trial, at: int = at) -> float:
            others = {item for i, own in enumerate(trial.shown) if i != at for item in own}
            places = (n for n, item in enumerate(trial.shown[at]) if item in others | targets)
            return next(places, np.nan)

        def length(trial: Trial, at: int = at) -> float:
            return len(trial.shown[at])

        if stimulus.is_list:
            yield stimulus.label, "item", length
            yield f"the match in {stimulus.label}", "position", position

    def numbers(trial: Trial) -> Sequence[float]:
        return [item for own in trial.shown for item in own if not isinstance(item, str)]

    if experiment.has_effect(effects.RACE_TWO):
        yield "the gap between the numbers", "unit", lambda t: np.ptp(numbers(t) or [np.nan])
    elif criteria:
        strength = "the strength of the stimulus"
        yield strength, "unit", lambda t: abs((numbers(t) or [np.nan])[-1] - criteria[0])
    if likeness := experiment.likeness:

        def alike(trial: Trial) -> float:
            seen = [item for own in trial.shown for item in own if item in likeness]
            return max((likeness.between(seen[0], x) for x in seen if x != seen[0]), default=np.nan)

        yield "", "0.1 of likeness", lambda trial: 10 * alike(trial)
