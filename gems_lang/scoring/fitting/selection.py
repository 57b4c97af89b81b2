"""Fit all of a model's parameters, then keep those that pay for themselves."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gems_lang.experiments.experiment import MEASURES, Experiment
from gems_lang.plumbing.arrays import Floats, Mask
from gems_lang.scoring.evidence.grids import condition_grid, figures
from gems_lang.scoring.evidence.likelihood import likelihood_of
from gems_lang.scoring.evidence.paths import Paths
from gems_lang.scoring.evidence.prediction import Predictor
from gems_lang.scoring.evidence.spread import SPREAD
from gems_lang.scoring.evidence.totals import parameter_cost, total_of
from gems_lang.scoring.fitting.optimiser import Point, Problem, climb, survey
from gems_lang.scoring.fitting.parameters import Parameters

_ROUGH, _FINE = 0.03, 0.003
# A parameter with a standard error of this many of its own units is not determined.
_UNDETERMINED = 5.0
_TRIFLE = 0.1
_COARSE_STEP = 0.06


@dataclass(frozen=True, eq=False)
class Solution:
    """Some paths at their best point. `shows` counts the declared effects that they then show."""

    parameters: Parameters
    point: Point
    total: float
    shows: int

    @property
    def free(self) -> list[str]:
        return [n for n, free in zip(self.parameters.names, self.point.free, strict=True) if free]

    @cached_property
    def values(self) -> dict[str, float]:
        return {n: float(one[0]) for n, one in self.parameters.values(self.point.at[None]).items()}


class Selection:
    """The fitting of one program's paths to an experiment's data."""

    def __init__(self, paths: Paths, experiment: Experiment) -> None:
        self.paths, self.experiment = paths, experiment
        self.likelihood = likelihood_of(experiment)
        times = {name: float(ms) for name, ms in experiment.timings.items()}
        self.parameters = parameters = Parameters(paths, self.likelihood, times)
        self._predictor = Predictor(paths, self.likelihood.grid)
        bounds = (parameters.coordinates("lowest"), parameters.coordinates("highest"))
        self.problem = Problem(self._features, self.likelihood, *bounds)
        self._usual = np.clip(parameters.coordinates("usual"), *bounds)
        self._optional = np.array([one.optional for one in parameters.table], bool)
        self._shapes = self._optional & np.isin(parameters.names, list(SPREAD))
        self._cost = parameter_cost(experiment)

    def _features(self, points: Floats) -> Floats:
        return self.likelihood.features(self._predictor(self.parameters.values(points)))

    @cached_property
    def fullest(self) -> Point:
        """The peak with every parameter free."""
        everything = np.ones(len(self._usual), bool)
        return climb(self.problem, self.parameters.coordinates("start"), everything, _ROUGH)

    @property
    def least_total(self) -> float:
        """A total that no choice of parameters can beat."""
        needed = int((~self._optional & ~self._undetermined(self.fullest)).sum())
        size = self.paths.program.size
        return total_of(self.fullest.log_likelihood, needed, size, self.experiment)

    def solve(self) -> Solution:
        point = self._plainer(self._pruned(self.fullest))
        for _ in range(len(self._usual)):
            if (better := self._extended(point)) is None:
                break
            point = better
        point = climb(self.problem, point.at, point.free, _FINE)
        free, size = int(point.free.sum()), self.paths.program.size
        total = total_of(point.log_likelihood, free, size, self.experiment)
        return Solution(self.parameters, point, total, self._shows(point))

    @cached_property
    def _by_condition(self) -> Predictor:
        grid = condition_grid(self.experiment, _COARSE_STEP)
        return self._predictor if grid is self._predictor.grid else Predictor(self.paths, grid)

    def _shows(self, point: Point) -> int:
        if not (contrasts := self.experiment.fitness.contrasts):
            return 0
        tables = self._by_condition(self.parameters.values(point.at[None]))
        own = dict(zip(MEASURES, figures(tables[0], self._by_condition.grid), strict=True))
        sizes = [float(np.nan_to_num(own[one.measure]) @ one.weights) for one in contrasts]
        pairs = zip(sizes, contrasts, strict=True)
        return sum(one.is_shown_by(size) for size, one in pairs)

    def _undetermined(self, point: Point) -> Mask:
        found = np.zeros(len(point.free), bool)
        found[point.free] = np.diag(point.covariance) > _UNDETERMINED**2
        return found

    def _pruned(self, point: Point, kept: int = -1) -> Point:
        """Fix one parameter after another at its usual value, the least missed first."""
        needed, shows = np.arange(len(point.free)) == kept, self._shows(point)
        while True:
            idle = point.free & self._optional & (point.at == self._usual)
            if idle.any():
                point = survey(self.problem, point.at, point.free & ~idle)
            free, covariance = np.flatnonzero(point.free), point.covariance
            moves = (self._usual - point.at)[free] / np.diag(covariance)
            losses = moves**2 * np.diag(covariance) / 2
            loose = self._optional[free] & (losses < 2 * self._cost)
            open_ = np.flatnonzero((loose | self._undetermined(point)[free]) & ~needed[free])
            if not len(open_):
                return point
            # Among those that are hardly missed, the last in the table goes first.
            at = min(open_, key=lambda at: (math.floor(4 * losses[at] / self._cost), -at))
            start, fewer = point.at.copy(), point.free.copy()
            start[free] += covariance[at] * moves[at]
            plain = point.at.copy()
            start[free[at]] = plain[free[at]] = self._usual[free[at]]
            fewer[free[at]] = False
            starts = np.clip([start, plain], self.problem.lowest, self.problem.highest)
            best = self.likelihood.log_likelihood(self._features(starts)).argmax()
            without = climb(self.problem, starts[best], fewer, _ROUGH)
            allowed = self._cost if self._optional[free[at]] else _TRIFLE
            is_cheap = without.log_likelihood > point.log_likelihood - allowed
            if is_cheap and (still := self._shows(without)) >= shows:
                point, shows = without, still
            else:
                needed[free[at]] = True

    def _plainer(self, point: Point) -> Point:
        """The point without the spread's shapes, if they only make up for each other."""
        shapes = self._shapes & point.free
        if shapes.sum() < 2:
            return point
        start = np.where(shapes, self._usual, point.at)
        plain = climb(self.problem, start, point.free & ~shapes, _ROUGH)
        is_cheap = plain.log_likelihood > point.log_likelihood - self._cost * shapes.sum()
        return plain if is_cheap and self._shows(plain) >= self._shows(point) else point

    def _extended(self, point: Point) -> Point | None:
        """The point with one more parameter, or with one in place of another, if that pays."""
        whole = survey(self.problem, point.at, point.free | self._optional)
        place, shows = np.cumsum(whole.free) - 1, self._shows(point)
        inside, covariance = place[point.free], point.covariance
        for index in np.flatnonzero(whole.free & ~point.free):
            at = place[index]
            cross = whole.information[at, inside]
            slope = whole.gradient[at] - cross @ covariance @ whole.gradient[inside]
            curvature = whole.information[at, at] - cross @ covariance @ cross + 1e-2
            blocked = slope < 0 and point.at[index] <= self.problem.lowest[index]
            # The spread's shapes stand in for each other, so one may be worth two that are there.
            may_replace = self._shapes[index] and (self._shapes & point.free).sum() > 1
            if not blocked and (may_replace or slope**2 / curvature > self._cost):
                more = point.free.copy()
                more[index] = True
                found = self._pruned(climb(self.problem, point.at, more, _ROUGH), int(index))
                price = self._cost * (found.free.sum() - point.free.sum()) + _TRIFLE
                if (
                    found.log_likelihood > point.log_likelihood + price
                    and self._shows(found) >= shows
                ):
                    return found
        return None
