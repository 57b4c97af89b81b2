"""The compiled backend: the one module that hands kernels to Numba."""

from __future__ import annotations

import dataclasses
import hashlib
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted, register_jitable

from gems_lang.machine.backends.backend import KERNELS, Backend, Record

# Kernels allocate nothing, so they can do without the cost of reference counts.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_registered: set[Callable[..., Any]] = set()
_registering = threading.Lock()


@cache
def record_dtype(kind: type) -> np.dtype:
    """The structured dtype with a record class's fields."""
    formats = {"int": np.int64, "float": np.float64}
    return np.dtype([(f.name, formats[str(f.type)]) for f in dataclasses.fields(kind)], align=True)


def _digest(function: Callable[..., Any]) -> str:
    """A hash of a kernel's code, and of every kernel and constant that it reaches."""
    inlined, digest = dict(KERNELS), hashlib.sha256(repr(_OPTIONS).encode())
    reached = [function]
    for current in reached:
        code = current.__code__
        parts = (inlined[current], code.co_code, code.co_consts, code.co_names)
        digest.update(repr(parts).encode())
        for value in map(current.__globals__.get, code.co_names):
            if isinstance(value, int | float | tuple):
                digest.update(repr(value).encode())
            elif callable(value) and value in inlined and value not in reached:
                reached.append(value)
    return digest.hexdigest()


def register_kernels() -> None:
    """Let compiled code call every kernel that has been imported."""
    with _registering:
        for function, inline in KERNELS:
            if function not in _registered:
                register_jitable(forceinline=inline, **_OPTIONS)(function)
                _registered.add(function)


@cache
def _entry(function: Callable[..., Any], signature: tuple[Any, ...] | None) -> Any:
    """A cached, compiled entry to a kernel.

    Numba notices a change only in the entry's own file, but it keys its cache on the closure's
    contents. So the entry closes over a digest of all that the kernel reaches.
    """
    register_kernels()
    digest = _digest(function)

    def entry(*arguments: Any) -> Any:
        _ = digest
        return function(*arguments)

    entry.__qualname__ = function.__name__
    signatures = signature and [(types.StarArgTuple.from_types(signature),)]
    try:
        return numba.njit(signatures, cache=True, nogil=True)(entry)
    except RuntimeError:  # There is nowhere to write a cache.
        return numba.njit(signatures, nogil=True)(entry)


@lru_cache(maxsize=32)
def _callback(functions: tuple[Callable[..., Any], ...], counts: tuple[int, ...]) -> Any:
    from gems_lang.machine.backends.custom import chain
    from gems_lang.machine.backends.jit_custom import compile_callback, compiled_link

    register_kernels()
    return chain(functions, counts, compiled_link, compile_callback)


class Compiled:
    """Runs kernels through Numba, over arrays."""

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

    def copy(self, table: Any) -> np.ndarray:
        # NumPy copies records field by field, which is many times slower than copying bytes.
        return table.view(np.uint8).copy().view(table.dtype)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run a kernel. A callback, if it takes one, is its last argument."""
        if not is_jitted(arguments[-1]):
            return _entry(function, None)(*arguments)
        # Typed by its signature and not by its identity, a callback leaves the cache usable.
        callback = types.FunctionType(arguments[-1].nopython_signatures[0])
        signature = (*map(numba.typeof, arguments[:-1]), callback)
        return _entry(function, signature)(*arguments)

    def callback(self, functions: Sequence[Callable[..., Any]], counts: Sequence[int]) -> Any:
        return _callback(tuple(functions), tuple(counts))


COMPILED: Backend = Compiled()
