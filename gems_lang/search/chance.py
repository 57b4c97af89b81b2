"""Kernels for a run's random stream (SplitMix64) and for hashing. They run only compiled."""

from __future__ import annotations

import numpy as np

from gems_lang.machine.backends.backend import kernel
from gems_lang.search.layout import RunStatus

LOW_HALF = (1 << 32) - 1


@kernel
def scramble(value: int) -> int:
    """64 bits that depend on every bit of a value."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@kernel
def mix(digest: int, value: int) -> int:
    """A hash extended by one more value."""
    return scramble(np.int64(np.uint64(digest) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(value)))  # type: ignore[arg-type]


@kernel
def draw(status: RunStatus) -> int:
    """64 random bits."""
    status.seed = np.int64(np.uint64(status.seed) + np.uint64(0x9E3779B97F4A7C15))  # type: ignore[assignment]
    return scramble(status.seed)


@kernel
def scale(bits: int, count: int) -> int:
    """The low 32 bits of a draw as a number from 0 up to, but not including, `count`."""
    return ((bits & LOW_HALF) * (count & (LOW_HALF >> 1))) >> 32


@kernel
def below(status: RunStatus, count: int) -> int:
    return scale(draw(status), count)
