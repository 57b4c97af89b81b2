"""A quick guess at a program's total, from how well its times can follow people's cell means."""

from __future__ import annotations

import numpy as np
from scipy.optimize import nnls

from gems_lang.experiments.experiment import Experiment
from gems_lang.machine.tables import strongest_drive
from gems_lang.plumbing.arrays import Floats
from gems_lang.scoring.evidence.likelihood import MeanLikelihood, likelihood_of
from gems_lang.scoring.evidence.paths import Paths
from gems_lang.scoring.evidence.totals import node_cost, parameter_cost

_RACE_SCALES = (1.0, 4.0, 16.0)


class Promise:
    """A path's time is linear in the operator times, so the guess is one small convex fit. Guesses
    are comparable with each other, and not with totals."""

    def __init__(self, experiment: Experiment) -> None:
        likelihood = likelihood_of(experiment)
        cell, cells = likelihood.grid.cell, len(likelihood.grid.conditions)
        weights = np.array([experiment.share(one) * (not one.noise) for one in experiment.trials])
        means = np.zeros((cells, len(cell)))
        means[cell, np.arange(len(cell))] = weights
        means /= np.maximum(means.sum(axis=1, keepdims=True), 1e-300)
        if isinstance(likelihood, MeanLikelihood):
            given = likelihood.given[cells:]
            times = slice(len(likelihood.means) - given.sum(), None)
            whiten = np.linalg.inv(np.linalg.cholesky(likelihood.covariance[times, times]))
            self._means, self._people = whiten @ means[given], whiten @ likelihood.means[times]
        else:
            time = likelihood.people.time[likelihood.rows]
            timed = np.isfinite(time) & (likelihood.people.correct[likelihood.rows] != 0)
            cell, time = likelihood.cell[timed], time[timed]
            counts = np.bincount(cell, minlength=cells)
            people = np.bincount(cell, time, cells) / np.maximum(counts, 1)
            # The spread grows with the mean, and a skewed one pins a mean down better than its SD.
            ratio = (
                np.subtract(*np.quantile(time / people[cell], [0.84, 0.16])) / 2
                if timed.any()
                else 1
            )
            borrowed = 5 * time.sum() / max(1, len(time))
            usual = (np.bincount(cell, time, cells) + borrowed) / (counts + 5)
            precision = np.sqrt(counts) / np.maximum(1, ratio * usual)
            self._means, self._people = means * precision[:, None], people * precision
        self._costs = node_cost(experiment), parameter_cost(experiment)
        self._strongest = strongest_drive(experiment)

    def __call__(self, paths: Paths) -> float:
        at = paths.flawless
        forms = paths.forms[at]
        varying = forms[:, np.ptp(forms, axis=0) > 0]
        ones = np.ones((len(at), 1))
        columns = self._means @ np.hstack([varying, ones, -ones, *self._racing(paths)])
        size_cost = self._costs[0] * paths.program.size
        if not len(columns):
            return size_cost
        weights, miss = nnls(columns, self._people, maxiter=50 * columns.shape[1])
        return (
            miss**2 / 2 + size_cost + self._costs[1] * np.count_nonzero(weights[: varying.shape[1]])
        )

    def _racing(self, paths: Paths) -> list[Floats]:
        """Shapes that a race's mean time can take, under each threshold."""
        at = paths.flawless
        if not paths.race[at].any():
            return []
        drive = np.nan_to_num(paths.drives[at]).max(axis=1, keepdims=True) / self._strongest
        shapes = np.hstack([1 + 0 * drive, -drive, 1 / np.hypot(1, drive * _RACE_SCALES)])
        raced = paths.race[at] > 0
        return [
            shapes * (raced & (paths.level[at] == one))[:, None] for one in set(paths.level[at])
        ]
