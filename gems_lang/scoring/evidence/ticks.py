"""The ticks of the clock that recorded people's times.

Much lab software reads the keys once a screen refresh, so that times come in steps of about 17 ms.
Bins that ignored this would hold one step or two at random, and a fit would chase the difference.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.people.observed import observations
from gems_lang.plumbing.arrays import Floats

_PERIODS = (4.0, 40.0)
_FEWEST_TIMES = 100
# Times that lie this closely on a comb cannot do so by chance.
_IN_STEP = 0.7
_LENGTH = 1 << 17


@dataclass(frozen=True)
class Ticks:
    """The times `first`, `first + period`, and so on, in ms."""

    first: float
    period: float

    def nearest(self, ms: Floats) -> Floats:
        """Times as this clock records them: its nearest tick, in whole ms gone by."""
        return np.floor(self.first + np.rint((ms - self.first) / self.period) * self.period)

    def between(self, ms: Floats) -> Floats:
        """The nearest times that lie midway between two ticks."""
        return self.first + (np.floor((ms - self.first) / self.period) + 0.5) * self.period


@lru_cache(maxsize=16)
def ticks_of(experiment: Experiment) -> Ticks | None:
    """The ticks on which people's times lie, if they are 4 ms apart or more."""
    people = observations(experiment)
    times = np.array([]) if people is None else people.time[people.time < _LENGTH - 1]
    if len(times) < _FEWEST_TIMES or times.std() < _PERIODS[1]:
        return None
    waves = np.fft.rfft(np.bincount(np.rint(times).astype(int)), _LENGTH) / len(times)
    slowest, fastest = (int(_LENGTH / period) for period in _PERIODS[::-1])
    in_step = slowest + np.flatnonzero(np.abs(waves[slowest : fastest + 1]) > _IN_STEP)
    if not len(in_step):
        return None
    # A comb is in step with each multiple of its frequency too.
    lowest = in_step[in_step < 1.5 * in_step[0]]
    peak = int(lowest[np.abs(waves[lowest]).argmax()])
    period = _LENGTH / peak
    return Ticks(float(-np.angle(waves[peak]) / math.tau * period), period)
