"""Notice when Numba compiles, which is a wait to explain and no part of a search's time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from numba.core.event import Listener, install_listener

from gems_lang.runs.watcher import Watcher


class _Announcer(Listener):
    def __init__(self, watcher: Watcher) -> None:
        self._watcher: Watcher | None = watcher

    def on_start(self, event: Any) -> None:
        if self._watcher and event.data["dispatcher"].py_func.__module__.startswith("gems_lang."):
            self._watcher.note("Compiling the search. This takes up to a minute, and happens once.")
            self._watcher = None

    def on_end(self, event: Any) -> None:
        pass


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
def watching_compiler(watcher: Watcher) -> Iterator[Callable[[], float]]:
    """Tell the watcher of any compiling. Gives a clock that stands still while code is loaded."""
    stopwatch = _Stopwatch()
    with (
        install_listener("numba:compile", _Announcer(watcher)),
        install_listener("numba:compiler_lock", stopwatch),
    ):
        yield stopwatch.now
