"""The likelihood of people's data: of their trials, or of their typed means."""

from __future__ import annotations

import math
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array
from scipy.special import chdtri, stdtr

from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import MEASURES, Experiment
from gems_lang.experiments.people.observed import UNKNOWN, Observations, observations
from gems_lang.plumbing.arrays import Floats
from gems_lang.scoring.evidence.grids import (
    Grid,
    by_condition,
    condition_grid,
    figures,
    log_steps,
)
from gems_lang.scoring.evidence.ticks import ticks_of

CONTAMINANTS = 0.002
"""The share of trials that may fall anywhere, so that no stray one decides a fit."""
LEVEL = 0.95
"""Of intervals."""
FEWEST_PEOPLE = 3
"""With fewer, differences between people cannot be estimated."""
ENOUGH_PEOPLE = 5
"""With fewer, a test is across trials and not across people."""
CORRELATION = 0.8
"""Between the typed means of different conditions, whose errors are usually between people."""
TRIALS_A_CONDITION = 100
USUAL_ERRORS = {"accuracy": 0.01, "response_time": 0.02}
"""A missing standard error: of accuracy itself, and as a share of the time."""

# Five bins to a standard deviation lose about 0.3% of the information in the times.
_BINS_IN_SD = 5
_STEPS = (0.015, 0.06)
_TAILS = (0.002, 0.998)


class TrialLikelihood:
    """People's trials, counted on a grid, so that more of them cost nothing more to fit.

    A model's `features` are the chances of the grid's entries, as far as the data tell them apart:
    a flattened table of this `shape`. Each of people's `rows` falls into one `entry`.
    """

    def __init__(self, experiment: Experiment, people: Observations) -> None:
        self.scored = bool((people.correct != UNKNOWN).any())
        self.timed, self.people = people.timed, people
        self.grid = grid = _grid_for(experiment, people)
        self.rows = np.flatnonzero((people.correct != UNKNOWN) | (not self.scored))
        self.cell = (grid.cell[people.trial] if grid.by_class else people.condition)[self.rows]
        time, bins = people.time[self.rows], grid.allowed[self.cell, 0, :-1]
        first, last = bins.argmax(axis=1), bins.shape[1] - 1 - bins[:, ::-1].argmax(axis=1)
        found = np.clip(np.searchsorted(grid.edges, time, "right") - 1, first, last)
        found = np.where(np.isnan(time), bins.shape[1], found)
        self._possible = self._collapsed(grid.allowed.astype(float)) > 0
        self.shape = self._possible.shape
        self.entry = np.ravel_multi_index(
            (self.cell, people.correct[self.rows] * self.scored, found * self.timed), self.shape
        )
        self.trials = len(self.rows)
        self.counts = np.bincount(self.entry, minlength=self._possible.size).astype(float)
        sizes = np.bincount(self.cell, minlength=len(self._possible))
        self._sizes = np.repeat(sizes, self._possible[0].size)
        self._floor = CONTAMINANTS * self._possible / self._possible.sum((1, 2), keepdims=True)
        self._seen = np.flatnonzero(self.counts)
        widths = np.append(np.diff(grid.edges), 1)
        self._log_widths = float(np.log(widths[found]).sum()) * self.timed

    def _collapsed(self, tables: Floats) -> Floats:
        tables = tables if self.timed else tables.sum(axis=-1, keepdims=True)
        return tables if self.scored else tables.sum(axis=-2, keepdims=True)

    def features(self, tables: Floats) -> Floats:
        chances = (1 - CONTAMINANTS) * self._collapsed(tables) + self._floor
        return np.maximum(chances.reshape(len(tables), -1), 1e-300)

    def log_likelihood(self, features: Floats) -> Floats:
        """Of each model: the log density of the trials' times in ms, and of their responses."""
        return np.log(features[..., self._seen]) @ self.counts[self._seen] - self._log_widths

    def gradient_and_information(self, features: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        """At one model, given how its features move with each parameter."""
        return slopes @ (self.counts / features), (slopes * (self._sizes / features)) @ slopes.T

    @cached_property
    def by_person(self) -> csr_array:
        """Each person's own counts."""
        person = np.unique(self.people.person[self.rows], return_inverse=True)[1]
        shape = (person.max() + 1, len(self.counts))
        return csr_array((np.ones(self.trials), (person, self.entry)), shape)

    @cached_property
    def between_people(self) -> Floats:
        """The variance of people's mean log times, beyond what their trials' noise gives; and the
        ends of its interval. All are 0 where it cannot be estimated."""
        time = self.people.time[self.rows]
        timed = np.isfinite(time)
        logs, cell = np.log(np.maximum(time[timed], 1)), self.cell[timed]
        person = np.unique(self.people.person[self.rows][timed], return_inverse=True)[1]
        counts = np.bincount(person)
        if len(counts) < FEWEST_PEOPLE or len(logs) < 2 * len(counts):
            return np.zeros(3)
        left = logs - (np.bincount(cell, logs) / np.maximum(1, np.bincount(cell)))[cell]
        means = np.bincount(person, left) / counts
        within = ((left - means[person]) ** 2).sum() / (len(logs) - len(counts))
        freedom = len(counts) - 1
        factors = np.array([1, *(freedom / chdtri(freedom, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]))])
        return np.maximum(0, means.var(ddof=1) * factors - within * (1 / counts).mean())


class MeanLikelihood:
    """Typed means, each normal around the model's. `features` are in units of their errors.

    Times are compared as logarithms, since what people share in them is a ratio.
    """

    timed = False

    def __init__(self, experiment: Experiment) -> None:
        self.grid = condition_grid(experiment, _STEPS[1])
        means, blocks, given = [], [], []
        for measure in MEASURES:
            own = [getattr(one.human, measure) for one in experiment.conditions]
            stated = [getattr(one.human, f"{measure}_error") for one in experiment.conditions]
            errors = np.array([
                error or USUAL_ERRORS[measure] * (1 if measure == "accuracy" else mean)
                for mean, error in zip(own, stated, strict=True)
                if mean is not None
            ])  # fmt: skip
            sizes = [1 if measure == "accuracy" else mean for mean in own if mean is not None]
            blocks.append(_covariance(errors / sizes) * np.outer(sizes, sizes))
            means += [mean for mean in own if mean is not None]
            given += [mean is not None for mean in own]
        if not means:
            raise GemsError(
                f"the experiment {experiment.name} has no human figures to fit. Add [human.data], "
                "or type them under [human]."
            )
        self.given, self.means = np.array(given), np.array(means)
        self.covariance = block_diag(*blocks)
        self._is_time = np.arange(len(means)) >= len(blocks[0])
        units = np.where(self._is_time, self.means, 1)
        self._whiten = np.linalg.inv(np.linalg.cholesky(self.covariance)) * units
        self._target = self._scaled(self.means)
        self._constant = (
            np.log(np.diag(self._whiten) / units).sum() - len(means) * math.log(math.tau) / 2
        )
        measured = self.given.reshape(len(MEASURES), -1).any(axis=0)
        self.trials = TRIALS_A_CONDITION * int(measured.sum())

    def features(self, tables: Floats) -> Floats:
        accuracy, time = figures(tables, self.grid)
        time = np.where(np.isnan(time), self.grid.deadlines, time)
        return self._scaled(np.hstack([accuracy, time])[:, self.given])

    def _scaled(self, means: Floats) -> Floats:
        return np.where(self._is_time, np.log(np.maximum(means, 1)), means) @ self._whiten.T

    def log_likelihood(self, features: Floats) -> Floats:
        return self._constant - ((features - self._target) ** 2).sum(axis=-1) / 2

    def gradient_and_information(self, features: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        return slopes @ (self._target - features), slopes @ slopes.T


def _covariance(errors: Floats) -> Floats:
    """For means whose errors correlate. Their differences vary as that correlation implies.

    Every mean shares the same part. If it were in proportion to each one's own error, the less
    certain means would weigh negatively, and a poor model would be fitted outside all of them.
    """
    usual = errors.sum() / max(1, len(errors))
    unequal = (errors - usual) ** 2 * len(errors) / max(1, len(errors) - 1)
    return CORRELATION * usual**2 + np.diag((1 - CORRELATION) * errors**2 + CORRELATION * unequal)


Likelihood = TrialLikelihood | MeanLikelihood


@lru_cache(maxsize=16)
def likelihood_of(experiment: Experiment) -> Likelihood:
    people = observations(experiment)
    return MeanLikelihood(experiment) if people is None else TrialLikelihood(experiment, people)


def chance_of(gains: np.ndarray) -> float:
    """The one-sided p value of some gains' mean, by Student's t."""
    t = gains.mean() / (gains.std() + 1e-300) * np.sqrt(len(gains) - 1)
    return float(stdtr(len(gains) - 1, -t))


def _grid_for(experiment: Experiment, people: Observations) -> Grid:
    """The finest grid that the data fill: by what was shown, if they say."""
    cell, by_class = by_condition(experiment), bool((people.trial != UNKNOWN).all())
    if by_class:
        cell = np.unique([one.presented for one in experiment.trials], return_inverse=True)[1]
    if not people.timed:
        return Grid(experiment, cell, by_class, log_steps(100, 3000, 4 * _STEPS[1]))
    times = np.maximum(people.time[np.isfinite(people.time)], 1)
    step = float(np.clip(np.log(times).std() / _BINS_IN_SD, *_STEPS))
    inner = log_steps(np.quantile(times, _TAILS[0]), np.quantile(times, _TAILS[1]), step)
    return Grid(
        experiment, cell, by_class, inner, people.kept, people.has_misses, ticks_of(experiment)
    )
