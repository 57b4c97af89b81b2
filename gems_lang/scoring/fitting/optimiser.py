"""Fisher scoring within bounds. It needs about ten steps, and leaves the information behind.

SciPy's general optimisers know neither the information nor that a batch of points costs little
more than one, and take some twenty times as long.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gems_lang.plumbing.arrays import Floats, Mask

_NUDGE = 2e-3
_MOST_STEPS = 40
_RIDGE = 1e-2
_DAMPINGS = np.array([0.01, 1, 100])


class Climbable(Protocol):
    """A likelihood, as a function of a model's features."""

    def log_likelihood(self, features: Floats) -> Floats: ...

    def gradient_and_information(
        self, features: Floats, slopes: Floats
    ) -> tuple[Floats, Floats]: ...


@dataclass(frozen=True)
class Problem:
    """Features as a function of rows of points. A point's coordinates are of order 1."""

    features: Callable[[Floats], Floats]
    likelihood: Climbable
    lowest: Floats
    highest: Floats


@dataclass(frozen=True)
class Point:
    """A point, with the slopes, gradient and information of its `free` coordinates."""

    at: Floats
    free: Mask
    features: Floats
    log_likelihood: float
    slopes: Floats
    gradient: Floats
    information: Floats

    @property
    def covariance(self) -> Floats:
        ridged = self.information + _RIDGE * np.eye(len(self.gradient))
        return np.linalg.inv(ridged).astype(float, copy=False)


def survey(problem: Problem, at: Floats, free: Mask) -> Point:
    nudges = np.where(at + _NUDGE > problem.highest, -_NUDGE, _NUDGE)
    features = problem.features(np.vstack([at, (at + np.diag(nudges))[free]]))
    slopes = (features[1:] - features[0]) / nudges[free, None]
    likelihood = problem.likelihood
    height = float(likelihood.log_likelihood(features[0]))
    local = likelihood.gradient_and_information(features[0], slopes)
    return Point(at, free, features[0], height, slopes, *local)


def _step(point: Point, curvature: Floats, below: Floats, above: Floats) -> Floats:
    """The Newton step, with the coordinates that would leave their bounds held at them."""
    gradient = point.gradient
    held = ((below >= 0) & (gradient < 0)) | ((above <= 0) & (gradient > 0))
    step = np.zeros(len(gradient))
    while not held.all():
        moving = np.flatnonzero(~held)
        step[moving] = 0
        rows = curvature[moving]
        step[moving] = np.linalg.solve(rows[:, moving], gradient[moving] - rows @ step)
        outside = (step < below) | (step > above)
        if not outside.any():
            break
        step, held = np.clip(step, below, above), held | outside
    return step


def climb(problem: Problem, start: Floats, free: Mask, tolerance: float) -> Point:
    """The nearest peak of the likelihood, to within about `tolerance` nats."""
    point = survey(problem, np.clip(start, problem.lowest, problem.highest), free)
    damping = 1e-3
    for _ in range(_MOST_STEPS if free.any() else 0):
        below, above = (problem.lowest - point.at)[free], (problem.highest - point.at)[free]
        scale = np.diag(np.diag(point.information) + 1)
        ridged = point.information + _RIDGE * np.eye(len(scale))
        steps = [_step(point, ridged + one * scale, below, above) for one in damping * _DAMPINGS]
        if max(step @ (point.gradient - ridged @ step / 2) for step in steps) < tolerance:
            break
        tried = np.tile(point.at, (len(steps) + 2, 1))
        tried[:, free] += [*steps, 0.4 * steps[0], 1.8 * steps[1]]
        tried = np.clip(tried, problem.lowest, problem.highest)
        heights = np.nan_to_num(
            problem.likelihood.log_likelihood(problem.features(tried)), nan=-np.inf
        )
        best = int(heights.argmax())
        gain = heights[best] - point.log_likelihood
        if gain > 0:
            point = survey(problem, tried[best], free)
            damping = float(np.clip(damping * (0.2, 1, 10, 1, 0.5)[best], 1e-6, 1))
        elif damping >= 1:
            break
        else:
            damping = min(1.0, damping * 300)
        if 0 < gain < tolerance / 2:
            break
    return point
