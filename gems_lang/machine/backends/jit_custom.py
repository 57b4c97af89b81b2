"""Compile users' Python operators, or call back into Python where Numba cannot."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.core import ir
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from gems_lang.machine.backends.custom import Link, decode, encode, plain_link

_RESULT = types.UniTuple(types.int64, 2)
_LINK = _RESULT(*[types.int64] * 4)


def compile_callback(function: Callable[..., Any]) -> Any:
    """Compile a callback to the one signature that the kernel is cached for."""
    return numba.njit(_RESULT(*[types.int64] * 5))(function)


def compiled_link(function: Callable[..., Any], count: int) -> Link:
    """A compiled function of four codes that runs a user's function of `count` arguments."""
    try:
        return _native_link(getattr(function, "py_func", function), count)
    except (NumbaError, UnsupportedBytecodeError, TypeError):
        return _python_link(plain_link(function, count))


def _native_link(function: Callable[..., Any], count: int) -> Link:
    native = numba.njit((types.float64,) * count)(function)
    result = native.nopython_signatures[0].return_type
    timed = isinstance(result, types.BaseTuple)
    is_truth = (result[0] if timed else result) == types.boolean
    if not is_truth and _may_return_truth(native):
        raise TypeError("Numba would turn this function's truth values into numbers")
    paired = numba.njit((lambda result: result) if timed else (lambda result: (result, 0)))

    def link(a: int, b: int, c: int, d: int) -> tuple[int, int]:
        value, extra = paired(native(*(decode(a), decode(b), decode(c), decode(d))[:count]))
        return encode(float(value), is_truth, float(extra))

    return numba.njit(_LINK)(link)


def _may_return_truth(native: Any) -> bool:
    """Whether a truth value reaches a result that Numba has widened to a number."""
    annotation = native.overloads[native.signatures[0]].type_annotation
    assigned: dict[str, list[Any]] = {}
    pending = []
    for block in annotation.blocks.values():
        for statement in block.body:
            if isinstance(statement, ir.Assign):
                assigned.setdefault(statement.target.name, []).append(statement.value)
            elif isinstance(statement, ir.Return):
                pending.append(statement.value)
    seen = set()
    while pending:
        value = pending.pop()
        operation = getattr(value, "op", None)
        if operation == "cast":
            pending.append(value.value)
        elif operation == "build_tuple":
            pending.append(value.items[0])
        elif isinstance(value, ir.Var) and value.name not in seen:
            seen.add(value.name)
            if isinstance(annotation.typemap.get(value.name), types.Boolean):
                return True
            pending += assigned.get(value.name, [])
    return False


def _python_link(plain: Link) -> Link:
    def link(a: int, b: int, c: int, d: int) -> tuple[int, int]:
        with numba.objmode(item="int64", extra="int64"):
            item, extra = plain(a, b, c, d)
        return item, extra

    return numba.njit(_LINK)(link)
