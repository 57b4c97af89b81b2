"""Grids: the cells of trials, and the bins of time, into which outcomes are counted."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.people.observed import observations
from gems_lang.plumbing.arrays import Floats, Indices, Mask
from gems_lang.scoring.evidence.ticks import Ticks

WRONG, RIGHT = 0, 1

_FASTEST = 20.0
_FINE_STEP = 0.02


@dataclass(frozen=True, eq=False)
class Grid:
    """`cell` gives each class of trials its cell, and `by_class` says that cells are no wider than
    what was shown. `inner` are evenly spaced log times, around which `edges` run from 0 to the
    last deadline.

    A table over the grid has the shape (cells, 2, bins + 1): wrong and right trials by bin, and
    last those without a response. `allowed` marks the entries that the data can hold. Where times
    were recorded in `ticks`, the edges lie between those.
    """

    experiment: Experiment
    cell: Indices
    by_class: bool
    inner: Floats
    kept: tuple[float, float] = (0.0, math.inf)
    has_misses: bool = True
    ticks: Ticks | None = None

    @cached_property
    def conditions(self) -> Indices:
        """Each cell's condition."""
        found = np.zeros(self.cell.max() + 1, np.int64)
        found[self.cell] = [trial.condition for trial in self.experiment.trials]
        return found

    @cached_property
    def deadlines(self) -> Floats:
        spans = [float(one.deadline) for one in self.experiment.conditions]
        return np.array(spans)[self.conditions]

    @cached_property
    def edges(self) -> Floats:
        inner = self.ticks.between(self.inner) if self.ticks else self.inner
        every = np.unique([0, *inner, *self.kept, *self.deadlines])
        return every[every <= self.deadlines.max()]

    @cached_property
    def middles(self) -> Floats:
        """The time that stands for each bin. A wide one at either end holds its trials close by."""
        step = self.inner[1] / self.inner[0]
        low = np.maximum(self.edges[:-1], self.edges[1:] / step**4)
        low = np.where(self.edges[:-1] < self.inner[0], low, self.edges[:-1])
        return np.sqrt(low * np.minimum(self.edges[1:], low * step**4))

    @cached_property
    def timely(self) -> Mask:
        """For each cell, the bins before its deadline."""
        return self.edges[1:] <= self.deadlines[:, None]

    @cached_property
    def allowed(self) -> Mask:
        inside = (self.edges[:-1] >= self.kept[0]) & (self.edges[1:] <= self.kept[1])
        misses = np.full((len(self.deadlines), 1), self.has_misses)
        return np.hstack([self.timely & inside, misses])[:, None].repeat(2, axis=1)

    @cached_property
    def race_edges(self) -> Floats:
        """The times, before the spread, between which a race's finishes are summed."""
        first, last = self.inner[0], self.inner[-1]
        below = np.geomspace(first / 3, first, 10)[:-1]
        above = np.geomspace(last, 2 * max(last, self.edges[-1]), 12)[1:]
        return np.concatenate([[first / 9], below, self.inner, above])


def log_steps(low: float, high: float, step: float) -> Floats:
    low = max(_FASTEST, low)
    count = max(2, math.ceil(math.log(max(high, low) / low) / step) + 1)
    return low * np.exp(step * np.arange(count))


def by_condition(experiment: Experiment) -> Indices:
    return np.array([trial.condition for trial in experiment.trials])


@lru_cache(maxsize=16)
def condition_grid(experiment: Experiment, step: float = _FINE_STEP) -> Grid:
    """A grid by condition, trimmed as people's trials are, for means and for drawing."""
    means = [time for one in experiment.conditions if (time := one.human.response_time)]
    longest = max(one.deadline for one in experiment.conditions)
    low, high = (min(means) / 6, min(longest, 8 * max(means))) if means else (50, longest)
    inner, people = log_steps(low, high, step), observations(experiment)
    if people is None or not people.timed:
        return Grid(experiment, by_condition(experiment), False, inner)
    return Grid(experiment, by_condition(experiment), False, inner, people.kept, people.has_misses)


def figures(tables: Floats, grid: Grid) -> tuple[Floats, Floats]:
    """Each cell's accuracy and response time, reckoned as people's are. A time is NaN where no
    trial has one. `tables` may have further axes in front."""
    experiment, timed = grid.experiment, tables[..., :-1]
    accuracy = tables[..., RIGHT, :].sum(axis=-1) / np.maximum(tables.sum(axis=(-1, -2)), 1e-300)
    counted = timed.sum(axis=-2)
    if experiment.correct_only:
        right = timed[..., RIGHT, :]
        counted = np.where(right.any(axis=-1, keepdims=True), right, counted)
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = counted / counted.sum(axis=-1, keepdims=True)
        if experiment.statistic == "median":
            return accuracy, quantile(shares, grid, 0.5)
    return accuracy, shares @ grid.middles


def quantile(shares: Floats, grid: Grid, level: float) -> Floats:
    """The time below which a part of the trials lie, from their shares by bin."""
    filled = (level - (shares.cumsum(axis=-1) - shares)) / np.maximum(shares, 1e-300)
    return np.clip(filled, 0, 1) @ np.diff(grid.edges)
