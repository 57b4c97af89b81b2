"""The two ways to run a kernel: as plain Python over lists, or compiled over arrays.

A kernel is a function marked `@kernel` that keeps to what Numba can compile and allocates nothing.
Its tables are sequences of records: dataclasses with `int` and `float` fields in plain Python, and
structured arrays with the same fields when compiled. Kernel modules never import Numba.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, Protocol, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record")

KERNELS: dict[Callable[..., Any], str] = {}
"""Every kernel imported so far, and its form: "inline", "called" or "python"."""

BEFORE_COMPILING: list[Callable[[], object]] = []
"""What to call, once, before a kernel is compiled because no cache has it."""


def kernel(function: Function) -> Function:
    """Mark a function as compilable. It is compiled into its callers, so calls cost nothing."""
    KERNELS[function] = "inline"
    return function


def outlined_kernel(function: Function) -> Function:
    """Mark a large or rarely run kernel, which is compiled once and called."""
    KERNELS[function] = "called"
    return function


def python_kernel(function: Function) -> Function:
    """Mark a function from a tuple of integers to two, which runs in Python on either backend."""
    KERNELS[function] = "python"
    return function


class Backend(Protocol):
    """Makes a kernel's arguments, calls it, and reads its results."""

    def cells(self, values: Iterable[int]) -> Any:
        """Program code."""

    def integers(self, values: Iterable[int]) -> Any:
        """A table of whole numbers."""

    def floats(self, values: Iterable[float]) -> Any:
        """A table of real numbers."""

    def zeros(self, count: int) -> Any:
        """A table of whole numbers, all 0."""

    def records(self, kind: type[Record], rows: Sequence[Record]) -> Any:
        """A table of the given records."""

    def blanks(self, kind: type, count: int) -> Any:
        """A table of records whose fields are all 0."""

    def read(self, kind: type[Record], table: Any) -> list[Record]:
        """A table's records, as Python values that later calls do not change."""

    def listed(self, table: Any) -> list[Any]:
        """A table's numbers."""

    def column(self, table: Any, field: str) -> list[Any]:
        """One field of each record."""

    def extended(self, kind: type[Record], table: Any, rows: Sequence[Record]) -> Any:
        """A table with more records after those that it has."""

    def copy(self, table: Any) -> Any:
        """A table of the same records, which later calls do not change."""

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run a kernel."""

    def repeated(self, function: Function) -> Function:
        """A kernel for one caller, whose arguments always have the same types."""


class Plain:
    """Runs kernels as they are written. Lists are much faster here than arrays."""

    def cells(self, values: Iterable[int]) -> list[int]:
        return list(values)

    integers = listed = cells

    def floats(self, values: Iterable[float]) -> list[float]:
        return list(values)

    def zeros(self, count: int) -> list[int]:
        return [0] * count

    def records(self, kind: type[Record], rows: Sequence[Record]) -> list[Record]:
        return list(rows)

    def blanks(self, kind: type, count: int) -> list[Any]:
        return [kind() for _ in range(count)]

    def read(self, kind: type[Record], table: Any) -> list[Record]:
        return [kind(**vars(row)) for row in table]

    def column(self, table: Any, field: str) -> list[Any]:
        return [getattr(row, field) for row in table]

    def extended(self, kind: type[Record], table: Any, rows: Sequence[Record]) -> list[Record]:
        return [*table, *rows]

    def copy(self, table: Any) -> list[Any]:
        return [type(row)(**vars(row)) for row in table]

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)

    def repeated(self, function: Function) -> Function:
        return function


class Kernels(dict[Any, Any]):
    """One machine's way to call kernels again and again: `kernels[kernel](*arguments)`."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._rooms = backend, dict[type, Any]()

    def __missing__(self, function: Any) -> Any:
        return self.setdefault(function, self._backend.repeated(function))

    def room(self, kind: type, count: int) -> Any:
        """Working space: at least this many records, as their last user left them."""
        if len(table := self._rooms.get(kind, ())) < count:
            table = self._rooms[kind] = self._backend.blanks(kind, count + min(count, 100))
        return table


PLAIN: Backend = Plain()


@cache
def compiled() -> Backend:
    """The compiled backend. The first call imports Numba."""
    from gems_lang.machine.backends.jit import Compiled, announce_compiling

    announce_compiling(BEFORE_COMPILING)
    return Compiled(KERNELS)
