"""The effects in people's data that a model is held to: declared ones, and the design's own."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gems_lang.analysis.explanation.gauges import Gauge, condition_gauges, gradients
from gems_lang.experiments.experiment import MEASURES, Contrast, Experiment
from gems_lang.plumbing.arrays import Floats, Indices

RELIABLE = 0.01
"""An effect that nobody declared counts only if chance would give it less often than this."""

_FEWEST_ERRORS = 20


@dataclass(frozen=True, eq=False)
class Phenomenon:
    """A weighted sum of a gauge's figures. `per` is the unit of a slope's factor, and `tries`
    the number of comparisons from which it was picked."""

    name: str
    gauge: Gauge
    weights: Floats
    per: str = ""
    tries: int = 1
    declared: Contrast | None = None

    @property
    def label(self) -> str:
        """Such as "time: incongruent − congruent", or "accuracy per unit of size"."""
        measure = "accuracy" if self.gauge.reading == "accuracy" else "time"
        per = f" per {self.per}" * bool(self.per)
        return f"{measure}{per}" + f": {self.name}" * bool(self.name)

    def size(self, figures: Floats) -> float:
        """The sum of some figures; 0 if one that it needs is missing."""
        used = self.weights != 0
        return float(np.nan_to_num(figures[used] @ self.weights[used]))

    @property
    def people(self) -> float:
        return self.size(self.gauge.people)

    @property
    def error(self) -> float:
        return self.gauge.error(self.weights)

    def departs_from(self, size: float) -> bool:
        """Whether people's effect reliably differs from a size."""
        return abs(self.people - size) > self.gauge.critical(RELIABLE / self.tries) * self.error

    def matters(self, model: float) -> bool:
        """Whether it is declared, or people show it, or they contradict a model's prediction."""
        return self.declared is not None or self.departs_from(0) or self.departs_from(model)


@lru_cache(maxsize=16)
def phenomena(experiment: Experiment) -> tuple[Phenomenon, ...]:
    """The declared effects, and then the others that the design can measure."""
    gauges = condition_gauges(experiment)
    found = [
        Phenomenon(one.name, gauges[one.measure], np.array(one.weights), one.per, declared=one)
        for one in experiment.fitness.contrasts
    ]
    for one in _candidates(experiment):
        if one.error and not any(_is_same(one, other) for other in found):
            found.append(one)
    return tuple(found)


def _is_same(one: Phenomenon, other: Phenomenon) -> bool:
    if one.gauge is not other.gauge:
        return False
    lengths = np.linalg.norm(one.weights) * np.linalg.norm(other.weights)
    return bool(abs(one.weights @ other.weights) > 0.999 * lengths)


def _candidates(experiment: Experiment) -> Iterator[Phenomenon]:
    gauges = condition_gauges(experiment)
    for index, measure in reversed(list(enumerate(MEASURES))):
        yield from _of_factors(experiment, gauges[measure])
        for one in gradients(experiment):
            gauge = one.gauges[index]
            weights = _slope(one.values, gauge.trials, gauge.grid.conditions)
            yield Phenomenon(one.name, gauge, weights, one.unit)
    if by_score := gauges.get("time_by_score"):
        wrong, right = by_score.trials.reshape(-1, 2).T
        if (errors := wrong * (right > 0)).sum() >= _FEWEST_ERRORS:
            weights = np.outer(errors / errors.sum(), [1, -1]).ravel()
            yield Phenomenon("errors − correct responses", by_score, weights)


def _slope(values: Floats, weights: Floats, groups: Indices | None = None) -> Floats:
    """The weights that give the slope on `values`, within groups."""
    group = np.zeros(len(values), int) if groups is None else groups
    weights, values = weights * np.isfinite(values), np.nan_to_num(values)
    means = np.bincount(group, weights * values) / np.maximum(np.bincount(group, weights), 1e-300)
    centred = np.round(values - means[group], 12)
    return weights * centred / max(float(weights @ centred**2), 1e-300)


def _of_factors(experiment: Experiment, gauge: Gauge) -> Iterator[Phenomenon]:
    """Each factor's slope, or the difference between its two ends and between neighbouring levels;
    and how the first depends on the ends of each later factor."""
    levels = [dict(one.levels) or {"condition": one.name} for one in experiment.conditions]
    measured, codes, steps = gauge.measured, {}, []
    for factor in dict.fromkeys(name for own in levels for name in own):
        column = np.array([own.get(factor) for own in levels], object)
        kinds = list(dict.fromkeys(one for one in column[measured > 0] if one is not None))
        if len(kinds) > 2 and not any(isinstance(one, str) for one in kinds):
            codes[factor] = "", f"unit of {factor}", column.astype(float), 1
        elif len(kinds) > 1:
            kinds.sort(key=lambda one: np.nanmean(gauge.people[column == one]))
            # In accuracy the harder level comes first too, so that both measures read alike.
            kinds = kinds[::-1] if gauge.reading == "accuracy" else kinds
            for low, high in dict.fromkeys([(kinds[0], kinds[-1]), *itertools.pairwise(kinds)]):
                name = f"{high} − {low}" if isinstance(high, str) else f"{factor} {high} − {low}"
                values = np.where(column == high, 1.0, np.where(column == low, 0.0, np.nan))
                steps.append((name, "", values, len(kinds) * (len(kinds) - 1) // 2))
                codes.setdefault(factor, steps[-1])
    for name, per, values, tries in (*codes.values(), *steps):
        yield Phenomenon(name, gauge, _slope(values, measured), per, tries)
    slopes_first = sorted(codes.values(), key=lambda code: not code[1])
    pairs = itertools.combinations(slopes_first, 2)
    for (name, per, values, tries), (by, slope, sides, more) in pairs:
        low, high = (_slope(values, measured * (sides == side)) for side in (0, 1))
        if not slope and low.any() and high.any():
            yield Phenomenon(
                by if per else f"{name}, in {by}", gauge, high - low, per, tries * more
            )
