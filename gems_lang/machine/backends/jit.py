"""The compiled backend: the one module that hands kernels to Numba."""

from __future__ import annotations

import dataclasses
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import overload, register_jitable

from gems_lang.machine.backends.cache import digest, drop_damaged, is_cached, seal

Record = TypeVar("Record")
Kernel = Callable[..., Any]

# Kernels allocate nothing, so they can do without the cost of reference counts. `_nrt` is not
# public: pyproject.toml bounds Numba's version, and a test checks that the flag still works.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CHECKED_CALLS = 50


@cache
def record_dtype(kind: type) -> np.dtype:
    """The structured dtype with a record class's fields."""
    formats = {"int": np.int64, "float": np.float64}
    return np.dtype([(f.name, formats[str(f.type)]) for f in dataclasses.fields(kind)], align=True)


def _register(function: Kernel, form: str) -> None:
    """Let compiled code call a kernel."""
    if form != "python":
        register_jitable(forceinline=form == "inline", **_OPTIONS)(function)
        return

    def in_python(numbers: Any) -> Any:
        with numba.objmode(first="int64", second="int64"):
            first, second = function(numbers)
        return first, second

    overload(function, strict=False)(lambda numbers: in_python)


class _Announcer(event.Listener):
    def __init__(self, waiting: list[Callable[[], object]]) -> None:
        self._waiting = waiting

    def on_start(self, started: Any) -> None:
        is_ours = started.data["dispatcher"].py_func.__module__.startswith("gems_lang.")
        while is_ours and self._waiting:
            self._waiting.pop()()

    def on_end(self, ended: Any) -> None:
        pass


def announce_compiling(waiting: list[Callable[[], object]]) -> None:
    """Take each function off a list and call it, when a kernel is next compiled."""
    event.register("numba:compile", _Announcer(waiting))


class _Entry:
    """A compiled way in to a kernel, cached on disk under a name that no other code has."""

    def __init__(self, function: Kernel, name: str) -> None:
        # A wrapper around the kernel would have all its code optimised a second time.
        code, names, defaults = function.__code__, function.__globals__, function.__defaults__
        entry = FunctionType(code, names, name, defaults, function.__closure__)
        entry.__qualname__ = self._name = name
        self._signatures = 0
        try:
            self.dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(entry)
            drop_damaged(self.dispatcher.stats.cache_path, name)
        except RuntimeError:  # There is nowhere to write a cache.
            self.dispatcher = numba.njit(nogil=True, **_OPTIONS)(entry)

    @property
    def is_cached(self) -> bool:
        """Whether some process has compiled it, for whatever arguments."""
        return is_cached(self.dispatcher.stats.cache_path or "", self._name)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.dispatcher(*arguments)
        finally:
            if len(self.dispatcher.overloads) != self._signatures:
                self._signatures, stats = len(self.dispatcher.overloads), self.dispatcher.stats
                if stats.cache_misses and stats.cache_path:
                    seal(stats.cache_path, self._name)


class Compiled:
    """Runs kernels through Numba, over arrays. `kernels` gives the form of each, and may grow."""

    def __init__(self, kernels: Mapping[Kernel, str]) -> None:
        self._kernels = kernels
        self._registered: set[Kernel] = set()
        self._entries: dict[tuple[Kernel, bool], _Entry] = {}
        self._lock = threading.Lock()

    def cells(self, values: Iterable[int]) -> np.ndarray:
        return np.fromiter(values, np.uint32)

    def integers(self, values: Iterable[int]) -> np.ndarray:
        return np.fromiter(values, np.int64)

    def floats(self, values: Iterable[float]) -> np.ndarray:
        return np.fromiter(values, np.float64)

    def zeros(self, count: int) -> np.ndarray:
        return np.zeros(count, np.int64)

    def records(self, kind: type, rows: Sequence[Any]) -> np.ndarray:
        return np.array([tuple(vars(row).values()) for row in rows], record_dtype(kind))

    def blanks(self, kind: type, count: int) -> np.ndarray:
        return np.zeros(count, record_dtype(kind))

    def read(self, kind: type[Record], table: Any) -> list[Record]:
        return [kind(*row) for row in table.tolist()]

    def listed(self, table: Any) -> list[Any]:
        return table.tolist()

    def column(self, table: Any, field: str) -> list[Any]:
        return table[field].tolist()

    def extended(self, kind: type, table: Any, rows: Sequence[Any]) -> np.ndarray:
        # The table is the start of a longer one, which it grows into.
        used, count, whole = len(table), len(table) + len(rows), table.base
        if whole is None or len(whole) < count:
            whole = self.blanks(kind, 2 * count)
            whole[:used] = table
        whole[used:count] = [tuple(vars(row).values()) for row in rows]
        return whole[:count]

    def copy(self, table: Any) -> np.ndarray:
        # NumPy copies records field by field, which is many times slower than copying bytes.
        return table.view(np.uint8).copy().view(table.dtype)

    def call(self, function: Kernel, *arguments: Any) -> Any:
        return self.entry(function, arguments[-1] is None)(*arguments)

    def repeated(self, function: Any) -> Any:
        """Telling the arguments' types takes longer than a small kernel does, so it stops soon."""
        calls, direct = 0, None

        def call(*arguments: Any) -> Any:
            nonlocal calls, direct
            if direct:
                return direct(*arguments)
            entry, calls = self.entry(function, arguments[-1] is None), calls + 1
            result = entry(*arguments)
            if calls >= _CHECKED_CALLS:
                direct = entry.dispatcher.get_overload(tuple(map(numba.typeof, arguments)))
            return result

        return call

    def entry(self, function: Kernel, ends_in_none: bool = False) -> _Entry:
        """The way in to a kernel.

        A kernel is compiled afresh for a last argument of None. That has files of its own, since
        two processes that add different code to one of Numba's indexes can mix it up.
        """
        key = function, ends_in_none
        if key not in self._entries:
            with self._lock:
                kernels = dict(self._kernels)
                for new in kernels.keys() - self._registered:
                    _register(new, kernels[new])
                    self._registered.add(new)
                options = (_OPTIONS, ends_in_none, numba.config.BOUNDSCHECK)
                name = f"{function.__name__}_{digest(function, kernels, options)}"
                self._entries.setdefault(key, _Entry(function, name))
        return self._entries[key]
