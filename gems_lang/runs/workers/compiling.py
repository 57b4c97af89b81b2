"""Compiling is no part of a search's time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from numba.core.event import Listener, install_listener


class _Stopwatch(Listener):
    def __init__(self) -> None:
        self._depth, self._spent = 0, 0.0

    def on_start(self, event: Any) -> None:
        self._depth += 1
        self._spent -= perf_counter() if self._depth == 1 else 0

    def on_end(self, event: Any) -> None:
        self._spent += perf_counter() if self._depth == 1 else 0
        self._depth -= 1

    def now(self) -> float:
        return perf_counter() - self._spent


@contextmanager
def clock_without_compiling() -> Iterator[Callable[[], float]]:
    """A clock that stands still while code is compiled or loaded."""
    stopwatch = _Stopwatch()
    with install_listener("numba:compiler_lock", stopwatch):
        yield stopwatch.now
