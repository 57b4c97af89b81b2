"""From a model's paths and values to the exact chance of each outcome on a grid."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from gems_lang.experiments.trials.rates import rate_weights
from gems_lang.machine import races
from gems_lang.machine.races import THRESHOLDS
from gems_lang.machine.tables import strongest_drive
from gems_lang.plumbing.arrays import Floats, Indices
from gems_lang.scoring.evidence.grids import RIGHT, WRONG, Grid
from gems_lang.scoring.evidence.mirrors import has_mirrors, is_balanced, mirror_groups
from gems_lang.scoring.evidence.path_kernels import ANY_RESPONSE, FLAWLESS, SLIPPED
from gems_lang.scoring.evidence.paths import FAILURES, KINDS, Paths, distinct
from gems_lang.scoring.evidence.spread import PEOPLE_SHARE, SPREAD, Values, shares_below

RESIDUAL = "residual"

# A third row, beside WRONG and RIGHT, for responses where it is right to withhold one.
_FALSE_ALARM = 2
_DENSE = 30
# A cell with less than this inside the kept range is not scaled up to look like an answer.
_NEGLIGIBLE = 1e-3


def usual_values(paths: Paths) -> dict[str, float]:
    """Every value that the paths depend on, as it is in a model that has none of its own."""
    values = paths.times | {RESIDUAL: 0.0, PEOPLE_SHARE: 0.0} | SPREAD
    values |= dict.fromkeys(FAILURES.values(), 0.0) | dict(paths.experiment.rates)
    if paths.race.any():
        values |= races.race_defaults(strongest_drive(paths.experiment))
    return values if paths.criterion is None else values | {"criterion": paths.criterion}


def batch_of(values: Mapping[str, float]) -> dict[str, Floats]:
    """One model's values, as a batch."""
    return {name: np.array([value], float) for name, value in values.items()}


def path_times(forms: Floats, constant: Floats, paths: Paths, values: Values) -> Floats:
    """The times, with the residual, of some paths in each model."""
    times = np.stack([values[name] for name in paths.columns], axis=1)
    return np.maximum(times @ forms.T + constant, 0) + values[RESIDUAL][:, None]


def odds_by_kind(values: Values) -> Floats:
    odds = np.zeros((len(values[RESIDUAL]), KINDS))
    odds[:, FLAWLESS] = 1
    for kind, name in FAILURES.items():
        odds[:, kind] = values[name]
    return odds


def race_drifts(drives: Floats, leanings: Floats, paths: Paths, values: Values) -> Floats:
    """The drifts, of shape (models, races, responses), for some of the paths' drives."""
    drift, sensitivity, power = (
        values[name][:, None, None] for name in ("drift", "sensitivity", "compression")
    )
    if paths.criterion is not None:
        drives = drives + leanings * (values["criterion"] - paths.criterion)[:, None, None]
    return races.drifts(drives, drift, sensitivity, power)


class Predictor:
    """Gives the tables of a batch of models that share some paths.

    Paths that end at the same time share an *arrival*, whose distribution is worked out once. A
    race has two arrivals: for when the correct response wins, and for when another does.
    """

    def __init__(self, paths: Paths, grid: Grid) -> None:
        self.paths, self.grid, trials = paths, grid, paths.experiment.trials
        self._rates, _, self._reweigh = rate_weights(paths.experiment)
        self._weights = np.array([[paths.experiment.share(trial) for trial in trials]])
        correct = np.array([trial.correct for trial in trials])

        cell, self._shown_as = self._averaged_cells()
        self._cells, self._rows = cell.max() + 1, 2 + int(not correct.all())
        self._withheld = csr_array(
            (np.ones(len(cell)), (2 * cell + (correct == 0), np.arange(len(cell)))),
            (2 * self._cells, len(cell)),
        )
        path, arrival, right = self._arrivals(correct[paths.trial])
        trial, others = paths.trial[path], len(paths.experiment.responses) - 1
        slipped = paths.kind[path] == SLIPPED
        right = np.where(slipped, (1 - right) / max(1, others), right) * (correct[trial] > 0)
        # With one key there is no other to slip to, and the response is lost.
        wrong = np.where(slipped & (others == 0), 0, 1 - right)
        rows = np.concatenate([np.where(correct[trial], WRONG, _FALSE_ALARM), 0 * trial + RIGHT])
        shares = np.concatenate([wrong, right]) * np.tile(paths.exposure[path], 2)
        targets = (np.tile(cell[trial], 2) * self._rows + rows) * self._count + np.tile(arrival, 2)
        sources = np.tile(paths.kind[path] * len(trials) + trial, 2)
        used = shares > 0
        self._targets, pair = np.unique(targets[used], return_inverse=True)
        shape = (len(self._targets), KINDS * len(trials))
        self._gather = csr_array((shares[used], (pair, sources[used])), shape)

    def _averaged_cells(self) -> tuple[Indices, Indices]:
        """Each trial's cell, where mirrored cells are one; and which of those each cell is."""
        cell, groups = self.grid.cell, mirror_groups(self.paths.experiment)
        merged = np.arange(cell.max() + 1)
        if self.grid.by_class and is_balanced(self.paths, groups):
            mirrored = groups != np.arange(len(groups))
            merged[cell[mirrored]] = cell[groups[mirrored]]
        merged = np.unique(merged, return_inverse=True)[1]
        return merged[cell], merged

    def _arrivals(self, correct: Indices) -> tuple[Indices, Indices, Floats]:
        """Pairs of a path and one of its arrivals, and the chance that the response is right."""
        paths = self.paths
        timing = np.column_stack([paths.forms, paths.constant])
        plain = np.flatnonzero((paths.race == 0) & (paths.response != 0))
        self._plain, which = distinct(timing[plain])
        guess = 1 / len(paths.experiment.responses)
        response = paths.response[plain]
        right = np.where(response == ANY_RESPONSE, guess, response == correct[plain])

        raced, responses = np.flatnonzero(paths.race), np.arange(paths.drives.shape[1])
        others_last = np.argsort(responses != correct[raced, None] - 1, axis=1, kind="stable")
        drives, leanings = (
            np.take_along_axis(one[raced], others_last, axis=1)
            for one in (paths.drives, paths.leanings)
        )
        # A mirrored task leaves no criterion to fit, so its mirrored races are the same.
        leanings = leanings * (not has_mirrors(paths.experiment))
        found, race = distinct(
            np.column_stack([timing[raced], paths.level[raced], drives, leanings])
        )
        self._offsets, level, self._drives, self._leanings = np.split(
            found, np.cumsum([timing.shape[1], 1, len(responses)]), axis=1
        )
        self._levels = level[:, 0].astype(int)
        self._count = len(self._plain) + 2 * len(found)
        first = len(self._plain) + 2 * race
        return (
            np.concatenate([plain, raced, raced]),
            np.concatenate([which, first, first + 1]),
            np.concatenate([right, np.ones(len(raced)), np.zeros(len(raced))]),
        )

    def __call__(self, values: Values) -> Floats:
        """Each model's table. In each cell, the entries that the grid allows add up to 1."""
        grid, odds, weights = self.grid, odds_by_kind(values), self._weights
        if self._rates:
            weights = self._reweigh(np.stack([values[name] for name in self._rates], axis=1))
        models = len(odds)
        shares = odds[:, :, None] * (weights / (odds @ self.paths.exposures))[:, None]
        found = self._summed((self._gather @ shares.reshape(models, -1).T).T, self._bins(values))
        found = found.reshape(models, self._cells, self._rows, -1)[:, self._shown_as]
        found *= grid.timely[:, None]
        totals = (self._withheld @ weights.T).T.reshape(-1, self._cells, 2)[:, self._shown_as]
        made = found.sum(axis=-1)
        tables = np.empty((models, *grid.allowed.shape))
        tables[..., :-1] = found[:, :, :2]
        tables[:, :, WRONG, -1] = totals[..., 0] - made[..., WRONG] - made[..., RIGHT]
        tables[:, :, RIGHT, -1] = totals[..., 1] - made[..., _FALSE_ALARM:].sum(axis=-1)
        if self._rows > 2:
            tables[:, :, WRONG, :-1] += found[:, :, _FALSE_ALARM]
        tables = np.maximum(tables, 0) * grid.allowed
        least = _NEGLIGIBLE * totals.sum(axis=-1) + 1e-300
        return tables / np.maximum(tables.sum(axis=(-1, -2)), least)[..., None, None]

    def _summed(self, shares: Floats, bins: Floats) -> Floats:
        """Each row of each cell, as the sum of its arrivals' bins."""
        rows = self._cells * self._rows
        if rows * self._count < _DENSE * len(self._targets):
            dense = np.zeros((len(shares), rows * self._count))
            dense[:, self._targets] = shares
            return dense.reshape(len(shares), rows, -1) @ bins
        places = divmod(self._targets, max(1, self._count))
        each = csr_array((shares[0], places), (rows, self._count))
        found = np.empty((len(shares), rows, bins.shape[-1]))
        for model in range(len(shares)):
            each.data[:] = shares[model]
            found[model] = each @ bins[model]
        return found

    def _bins(self, values: Values) -> Floats:
        """The share of each arrival that falls in each bin."""
        paths, edges = self.paths, self.grid.edges
        ms = path_times(self._plain[:, :-1], self._plain[:, -1], paths, values)
        if not len(self._levels):
            return np.diff(shares_below(ms, edges, values))
        ends = self.grid.race_edges
        middles = np.broadcast_to(np.sqrt(ends[1:] * ends[:-1]), (len(ms), len(ends) - 1))
        bins = np.diff(shares_below(np.hstack([ms, middles]), edges, values))
        begun = path_times(self._offsets[:, :-1], self._offsets[:, -1], paths, values)
        elapsed = ends - begun[..., None, None]
        elapsed[..., 0] = 0
        drifts = race_drifts(self._drives, self._leanings, paths, values)[..., None]
        thresholds = np.stack([values[name] for name in THRESHOLDS], axis=1)[:, self._levels]
        # Models that differ only in their spread or their rates run the same races.
        keys = np.hstack([begun, thresholds, drifts.reshape(len(ms), -1)])
        same = ((keys == keys[0]) | np.isnan(keys)).all(axis=1) & (np.arange(len(ms)) > 0)
        waiting = races.unfinished(elapsed[~same], drifts[~same], thresholds[~same, :, None, None])
        wins = races.wins(np.nan_to_num(waiting, nan=1.0))[np.cumsum(~same) * ~same - ~same]
        outcomes = np.stack([wins[:, :, 0], wins[:, :, 1:].sum(axis=2)], axis=2)
        raced = outcomes.reshape(len(ms), -1, middles.shape[1]) @ bins[:, ms.shape[1] :]
        return np.concatenate([bins[:, : ms.shape[1]], raced], axis=1)
