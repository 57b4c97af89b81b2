"""The likelihood of held-out data under each fold's model, beside a flat model and the ceiling."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from gems_lang.analysis.validation.prediction import accuracy_caps, flat_figures, human_figures
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.limits import SIGNIFICANCE
from gems_lang.plumbing.arrays import Floats
from gems_lang.scoring.evidence.likelihood import (
    ENOUGH_PEOPLE,
    MeanLikelihood,
    TrialLikelihood,
    chance_of,
    likelihood_of,
)
from gems_lang.scoring.evidence.totals import Behaviour

CLEAR_GAIN = 3.0
"""The nats by which models must beat the flat one: a likelihood ratio of 20."""

_WRONG_BINS, _RIGHT_BINS = 3, 10
_TRIALS_A_BIN = 10
_FEWEST_FOR_CEILING = 20


class Attempt(NamedTuple):
    """A model, the data that it is scored on, and those that the flat model may see. Both mark
    trials, or conditions if the figures were typed."""

    behaviour: Behaviour
    held: np.ndarray
    seen: np.ndarray


@dataclass(frozen=True)
class HeldOut:
    """Log likelihoods, one for each fold. `ceiling` is what the true model could expect, and NaN
    if the data are too thin to say. `consistent` is false if what the conditions add could be the
    work of a few people or trials."""

    model: tuple[float, ...]
    flat: tuple[float, ...]
    ceiling: tuple[float, ...]
    consistent: bool

    @property
    def gain(self) -> float:
        return sum(self.model) - sum(self.flat)

    @property
    def possible_gain(self) -> float:
        return sum(self.ceiling) - sum(self.flat)

    @property
    def predicts(self) -> bool:
        return self.consistent and self.gain > CLEAR_GAIN


def held_out(whole: Experiment, folds: Sequence[Attempt]) -> HeldOut:
    """The scores of some folds. Each behaviour is that of a fold's model under `whole`.

    The flat model is the better of two: the data that it may see, and each fold's own model, both
    pooled over conditions. So a model gains nothing from a good level or shape alone.
    """
    likelihood = likelihood_of(whole)
    if isinstance(likelihood, TrialLikelihood):
        return _of_trials(_Bins(likelihood), folds)
    model, *flats, ceiling = zip(*(_of_means(likelihood, fold) for fold in folds), strict=True)
    return HeldOut(model, max(flats, key=sum), ceiling, consistent=True)


class _Bins:
    """People's trials in bins so wide that the trials themselves can serve as a model."""

    def __init__(self, likelihood: TrialLikelihood) -> None:
        self.likelihood, experiment = likelihood, likelihood.grid.experiment
        cells = likelihood.shape[0]
        ranked = np.zeros(likelihood.shape[1:], int)
        pooled = likelihood.counts.reshape(likelihood.shape).sum(axis=0)
        for row, timed in enumerate(pooled[:, :-1]):
            most = _RIGHT_BINS if row == len(pooled) - 1 else _WRONG_BINS
            bins = np.clip(timed.sum() // (cells * _TRIALS_A_BIN), most // 3, most)
            ranks = (timed.cumsum() - timed / 2) / (timed.sum() + 1)
            ranked[row] = np.append(ranks * bins, bins) + row * (_RIGHT_BINS + 1)
        merged = np.unique(ranked, return_inverse=True)[1].ravel()
        self._merging = np.eye(merged.max() + 1)[merged]
        self.cell, self.bin = likelihood.cell, merged[likelihood.entry % len(merged)]
        self.person = person = likelihood.people.person[likelihood.rows]
        enough = len(np.unique(person)) >= ENOUGH_PEOPLE
        self.unit = person if enough else np.arange(len(person))
        shares = np.array([[experiment.share(t), t.correct == 0] for t in experiment.trials]).T
        withheld, every = (
            np.bincount(likelihood.grid.cell, w) for w in (shares.prod(0), shares[0])
        )
        self._kind = np.unique(np.round(withheld / every, 2), return_inverse=True)[1]
        scores = np.unique(ranked) // (_RIGHT_BINS + 1)
        self._same_score, self._right = scores[:, None] == scores, scores == scores.max()
        self._caps = accuracy_caps(experiment)[likelihood.grid.conditions, None]

    def counts(self, rows: np.ndarray) -> Floats:
        found = np.zeros((len(self._kind), len(self._same_score)))
        np.add.at(found, (self.cell[rows], self.bin[rows]), 1)
        return found

    def chances(self, behaviour: Behaviour) -> Floats:
        return behaviour.features.reshape(len(self._kind), -1) @ self._merging

    def pooled(self, counts: Floats, prior: float = 0) -> Floats:
        """The same accuracy and times in every cell. Even a flat model knows when being right
        means withholding a response, and where one can only guess."""
        alike = (self._kind[:, None] == self._kind) @ counts + prior + 1e-300
        free = counts[self._caps[:, 0] == 1].sum(axis=0) + prior
        accuracy = np.minimum(free[self._right].sum() / free.sum(), self._caps)
        return alike / (alike @ self._same_score) * np.where(self._right, accuracy, 1 - accuracy)

    def logs(self, counts: Floats) -> Floats:
        """Each trial's log chance, if the bins of its cell fill in these proportions."""
        return np.log(counts[self.cell, self.bin] / counts.sum(axis=1)[self.cell])

    def ceiling(self, unit: np.ndarray) -> Floats:
        """Each trial's log chance under the data's own shares, less what those gain by having
        seen it: half the variance of each count between units, over that count."""
        counts = self.counts(np.arange(len(self.cell)))
        sizes = counts.sum(axis=1)
        if np.median(sizes[self.cell]) < _FEWEST_FOR_CEILING:
            return np.full(len(self.cell), np.nan)
        groups, group = np.unique(unit * len(sizes) + self.cell, return_inverse=True)
        cell, shape = groups % len(sizes), (len(groups), counts.shape[1])
        own = coo_array((np.ones(len(group)), (group, self.bin)), shape).toarray()
        misses = own - own.sum(axis=1, keepdims=True) * counts[cell] / sizes[cell, None]
        units = np.maximum(2, np.bincount(cell, minlength=len(sizes)))
        gained = np.bincount(
            cell, (misses**2 / np.maximum(counts[cell], 1)).sum(axis=1), len(sizes)
        )
        return self.logs(counts) - (gained * units / (units - 1) / 2)[self.cell] / sizes[self.cell]


def _of_trials(bins: _Bins, folds: Sequence[Attempt]) -> HeldOut:
    helds, seens = np.array([fold[1:] for fold in folds]).swapaxes(0, 1)[..., bins.likelihood.rows]
    model, *flats = logs = np.zeros((3, len(bins.cell)))
    for held, seen, fold in zip(helds, seens, folds, strict=True):
        chances, training = bins.chances(fold.behaviour), bins.counts(seen)
        expected = chances * (training.sum(axis=1, keepdims=True) + 1e-9)
        tables = (chances, bins.pooled(training, 0.5), bins.pooled(expected))
        logs[:, held] = [bins.logs(one)[held] for one in tables]
    flat, tested = max(flats, key=sum), np.any(helds, axis=0)
    gains = np.bincount(bins.unit, model - flats[1])[np.unique(bins.unit[tested])]

    def sums(logs: Floats) -> tuple[float, ...]:
        return tuple(float(logs[held].sum()) for held in helds)

    # New people differ from those fitted in ways that no model can know, however few they are.
    is_new = not np.isin(bins.person[helds[0]], bins.person[seens[0]]).any()
    ceiling = bins.ceiling(bins.person if is_new else bins.unit)
    consistent = chance_of(gains) < SIGNIFICANCE
    return HeldOut(sums(model), sums(flat), sums(ceiling), consistent)


def _of_means(likelihood: MeanLikelihood, fold: Attempt) -> list[float]:
    """The density of the held-out means, given the others, whose errors they share."""
    accuracy, time = fold.behaviour.figures
    model = np.array([accuracy, np.where(np.isnan(time), likelihood.grid.deadlines, time)])
    experiment = likelihood.grid.experiment
    flat, levelled = (
        flat_figures(np.where(fold.seen, one, np.nan), experiment)
        for one in (human_figures(experiment), model)
    )
    held = np.tile(fold.held, 2)[likelihood.given]
    tested = held & np.isfinite(flat.ravel()[likelihood.given])
    covariance = likelihood.covariance
    weights = np.linalg.solve(covariance[np.ix_(~held, ~held)], covariance[np.ix_(~held, tested)]).T
    left = covariance[np.ix_(tested, tested)] - weights @ covariance[np.ix_(~held, tested)]
    peak = -np.linalg.slogdet(2 * np.pi * left)[1] / 2
    scores = []
    for figures in (model, flat, levelled):
        misses = likelihood.means - figures.ravel()[likelihood.given]
        misses = misses[tested] - weights @ misses[~held]
        scores.append(float(peak - misses @ np.linalg.solve(left, misses) / 2))
    return [*scores, float(peak - tested.sum() / 2)]
