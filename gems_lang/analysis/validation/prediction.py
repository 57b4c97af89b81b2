"""How far predictions lie from people, in one unit, and the flat model that sets the bar."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gems_lang.experiments.experiment import MEASURES, Experiment
from gems_lang.scoring.scores import Score

Figures = np.ndarray
"""A row for each of `MEASURES` and a column for each condition, with NaN where there is none."""


@dataclass(frozen=True)
class Error:
    """Root mean square misses over conditions: of accuracy as a proportion, and of time in ms.

    `overall` is the mean of the two, each as a share of the mean human figure. A measure that
    nothing can be compared on is None.
    """

    overall: float | None
    accuracy: float | None
    response_time: float | None


def _figures(rows: Sequence[object], suffix: str = "") -> Figures:
    return np.array([[getattr(row, one + suffix) for row in rows] for one in MEASURES], float)


def model_figures(score: Score) -> Figures:
    return _figures(score.conditions)


def human_figures(experiment: Experiment) -> Figures:
    return _figures([one.human for one in experiment.conditions])


def standard_errors(experiment: Experiment) -> Figures:
    return _figures([one.human for one in experiment.conditions], "_error")


def row_means(figures: Figures) -> np.ndarray:
    """Each measure's mean over the conditions that have it, or NaN if none has."""
    with np.errstate(invalid="ignore"):
        return np.nansum(figures, axis=-1) / np.isfinite(figures).sum(axis=-1)


def demands(experiment: Experiment) -> np.ndarray:
    """Two rows, over the conditions: the best accuracy that the displays allow, and the share of
    trials that call for no response."""
    due: dict[tuple[int, object], dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for one in map(experiment.trials.__getitem__, experiment.plain_trials):
        due[one.condition, one.shown][one.correct] += one.weight
    sums = np.zeros((3, len(experiment.conditions)))
    for (condition, _), weights in due.items():
        sums[:, condition] += sum(weights.values()), max(weights.values()), weights[0]
    return sums[1:] / np.maximum(sums[0], 1e-300)


def accuracy_caps(experiment: Experiment) -> np.ndarray:
    """The best accuracy in each condition that calls for more guessing than others; else 1."""
    best = demands(experiment)[0]
    return np.where(best.round(1) < best.round(1).max(), best, 1)


def flat_figures(fitted_to: Figures, experiment: Experiment) -> Figures:
    """The best flat model: in every condition, the mean of the figures that it is fitted to. Even
    a flat model knows where one can only guess."""
    caps, (accuracy, time) = accuracy_caps(experiment), fitted_to
    free = np.where(caps < 1, np.nan, accuracy)
    level = row_means(np.array([free if np.isfinite(free).any() else accuracy, time]))
    return np.array([np.minimum(level[0], caps), np.full(len(caps), level[1])])


def error_of(predicted: Figures, observed: Figures) -> Error:
    """The error over the figures that both give."""
    misses = predicted - observed
    sizes = np.sqrt(row_means(misses**2))
    scales = row_means(np.where(np.isnan(misses), np.nan, observed))
    shares = [size / (scale or 1) for size, scale in zip(sizes, scales, strict=True) if size >= 0]
    overall = float(np.mean(shares)) if shares else None
    return Error(overall, *(None if np.isnan(size) else float(size) for size in sizes))
