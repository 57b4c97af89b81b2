"""How response times spread around a path's own time.

What lies above a floor is multiplied by a random ratio with a mean of 1. The ratio's logarithm is
normal, plus one exponential for the slow tail, less another for the fast one. A floor above 0 gives
the shifted log-normal, and one far below it the ex-Gaussian. The form is the same whether or not
people differ in speed.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from scipy.special import log_ndtr, ndtr

from gems_lang.plumbing.arrays import Floats

SPREAD = {"spread": 0.2, "slow-tail": 0.0, "fast-tail": 0.0, "spread-growth": 0.0, "floor": 0.0}
"""The parameters, and their values in a model that lacks them. The first three are shares of a time
500 ms above the floor. They scale with the path's time to the power `spread-growth`."""
PEOPLE_SHARE = "people-share"
"""The share of the normal part's variance that lies between people."""

_PIVOT = 500.0
_WIDTHS = (0.2, 3.0)
_HEAVIEST_TAIL = 0.8
_LEAST_ABOVE = 0.1
_STANDARD = np.linspace(-8, 12, 801)
_STEP = _STANDARD[1] - _STANDARD[0]

Values = Mapping[str, Floats]
"""Each parameter's value in each of a batch of models."""


def placed(ms: Floats, values: Values) -> tuple[Floats, Floats, Floats]:
    """For times of shape (models, n): each one's floor, where the logarithm of the time above it
    centres, and what scales the spread."""
    normal, slow, fast, growth, floor = (values[name][:, None] for name in SPREAD)
    ms = np.maximum(ms, 1.0)
    width = np.clip((ms / _PIVOT) ** growth, *_WIDTHS)
    width = width * (_PIVOT + np.maximum(floor, 0)) / (_PIVOT - np.minimum(floor, 0))
    width = np.minimum(width, _HEAVIEST_TAIL / np.maximum(slow, 1e-9))
    above = np.maximum(ms - floor, _LEAST_ABOVE * ms)
    location = np.log(above * (1 - width * slow) * (1 + width * fast)) - (width * normal) ** 2 / 2
    return ms - above, location, width


@lru_cache(maxsize=128)
def _table(normal: float, slow: float, fast: float) -> Floats:
    """The distribution function at `_STANDARD`, in units of the three parameters' sum."""
    z = _STANDARD * (normal + slow + fast) / normal
    below = ndtr(z)
    for tail, sign in ((slow, 1), (fast, -1)):
        if tail > 1e-5:
            rate = normal / tail
            beyond = np.exp(rate * (rate / 2 - sign * z) + log_ndtr(sign * z - rate))
            below = below - sign * beyond * tail / (slow + fast)
    return below


def shares_below(ms: Floats, edges: Floats, values: Values) -> Floats:
    """For paths' times of shape (models, n): the share of their responses below each edge."""
    shapes = list(zip(*(values[name].tolist() for name in list(SPREAD)[:3]), strict=True))
    rows = {shape: index for index, shape in enumerate(dict.fromkeys(shapes))}
    table = np.concatenate([_table(*shape) for shape in rows])
    slopes = np.diff(table, append=1.0)
    floor, location, width = placed(ms, values)
    scale = 1 / (width * np.sum(shapes, axis=1)[:, None] * _STEP)
    at = np.log(np.maximum(np.where(edges, edges, -np.inf) - floor[..., None], 1e-9))
    at *= scale[..., None]
    at -= (location * scale + _STANDARD[0] / _STEP)[..., None]
    np.clip(at, 0, len(_STANDARD) - 1.001, out=at)
    at += np.array([rows[shape] * len(_STANDARD) for shape in shapes])[:, None, None]
    index = at.astype(np.intp)
    at -= index
    at *= slopes.take(index)
    return at + table.take(index)


def draw_times(ms: Floats, person: Floats, values: Values, chance: np.random.Generator) -> Floats:
    """Response times for one model's paths. `person` is each one's standard normal slowness."""
    normal, slow, fast, *_ = (float(values[name][0]) for name in SPREAD)
    share = float(values[PEOPLE_SHARE][0])
    z = np.sqrt(share) * person + np.sqrt(1 - share) * chance.standard_normal(len(ms))
    tails = slow * chance.exponential(size=len(ms)) - fast * chance.exponential(size=len(ms))
    floor, location, width = placed(ms[None], values)
    return np.maximum(1, floor + np.exp(location + width * (normal * z + tails)))[0]
