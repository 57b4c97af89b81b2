"""A race of independent diffusions to a threshold, one for each response.

An accumulator drifts at `drift + (sensitivity × drive) ** compression` a second, with the sign of
its drive, and has unit noise. Its time to the threshold has a Wald distribution.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.special import log_ndtr, ndtr

from gems_lang.experiments.effects import MOST_THRESHOLDS
from gems_lang.machine.kernels.layout import RACE_STEPS
from gems_lang.plumbing.arrays import Floats

Number = Floats | float

THRESHOLDS = ("threshold", *(f"threshold-{level}" for level in range(2, MOST_THRESHOLDS + 1)))

_USUAL_THRESHOLD = 1.2
_USUAL_DRIFT = 1.5
_USUAL_ADVANTAGE = 3.0
_TIMES = np.geomspace(1, 60_000, 240)


def race_defaults(strongest: float) -> dict[str, float]:
    """The numbers of a race that has not been fitted, where this is the strongest drive."""
    usual = {"drift": _USUAL_DRIFT, "sensitivity": _USUAL_ADVANTAGE / strongest, "compression": 1.0}
    return dict.fromkeys(THRESHOLDS, _USUAL_THRESHOLD) | usual


def drifts(drives: Floats, drift: Number, sensitivity: Number, power: Number) -> Floats:
    return drift + np.sign(drives) * np.abs(drives * sensitivity) ** power


def unfinished(ms: Floats, drift: Floats, threshold: Number) -> Floats:
    """The chance that an accumulator has not reached its threshold after some time."""
    seconds = np.maximum(ms, 1e-6) / 1000
    root, travelled = np.sqrt(seconds), drift * seconds
    mirrored = np.exp(2 * drift * threshold + log_ndtr(-(threshold + travelled) / root))
    return np.clip(ndtr((threshold - travelled) / root) - mirrored, 0, 1)


def wins(waiting: Floats) -> Floats:
    """The chance that each accumulator wins between each two times.

    `waiting` holds `unfinished` by accumulator and by time, on its last two axes.
    """
    middle = np.maximum((waiting[..., 1:] + waiting[..., :-1]) / 2, 1e-100)
    shares = np.maximum(waiting[..., :-1] - waiting[..., 1:], 0) / middle
    running = waiting.prod(axis=-2, keepdims=True)
    ended = np.maximum(running[..., :-1] - running[..., 1:], 0)
    return ended * shares / np.maximum(shares.sum(axis=-2, keepdims=True), 1e-300)


def mean_times(parameters: Mapping[str, float], strongest: float) -> list[int]:
    """`Tables.race_times`: the mean ms of races between two responses."""
    values = race_defaults(strongest) | dict(parameters)
    drives = strongest * (np.arange(RACE_STEPS + 1) / RACE_STEPS) ** 2
    both = np.stack([drives, -drives], axis=1)[..., None]
    rates = drifts(both, values["drift"], values["sensitivity"], values["compression"])
    thresholds = np.array([values[name] for name in THRESHOLDS])[:, None, None, None]
    running = unfinished(_TIMES, rates, thresholds).prod(axis=-2)
    return np.rint(1 + np.trapezoid(running, _TIMES)).astype(int).ravel().tolist()
