"""Users' Python operators, joined into the one callback that the interpreter takes.

A function gets a float for each place that it reads: a number's value, NaN for nothing, 1.0 for
true, and an opaque value for a symbol. It returns a truth value, a number or one of its arguments,
alone or paired with the ms that it adds.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.experiments.items import (
    EMPTY,
    FIRST_NUMBER,
    FIRST_SYMBOL,
    LARGEST_NUMBER,
    TRUE,
    code_of,
    number_of,
)
from gems_lang.language.limits import MAX_NUMBER
from gems_lang.machine.backends.backend import kernel

_SYMBOLS = 4.0 * LARGEST_NUMBER

Link = Callable[[int, int, int, int], tuple[int, int]]

kernel(code_of)
kernel(number_of)


@kernel
def decode(item: int) -> float:
    if item >= FIRST_NUMBER:
        return number_of(item)
    if item >= FIRST_SYMBOL:
        return _SYMBOLS + item
    return 1.0 if item == TRUE else math.nan


@kernel
def encode(value: float, is_truth: bool, extra: float) -> tuple[int, int]:
    """A function's result as an item and whole ms."""
    if not 0 <= extra <= MAX_NUMBER:
        raise GemsError("a Python operator's extra time must be between 0 and 10**9 ms.")
    if is_truth or math.isnan(value):
        return TRUE if value == 1 else EMPTY, round(extra)
    if abs(value) <= LARGEST_NUMBER:
        return code_of(value), round(extra)
    if not FIRST_SYMBOL <= value - _SYMBOLS < FIRST_NUMBER:
        raise GemsError("a Python operator must return a number within ±1,000,000.")
    return round(value - _SYMBOLS), round(extra)


def unpack(result: Any) -> tuple[int, int]:
    """A function's result, whatever its form, as an item and whole ms."""
    value, extra = result if isinstance(result, tuple) else (result, 0)
    try:
        is_truth = type(value).__name__ == "bool"  # NumPy's bool is no subclass of Python's.
        return encode(float(value), is_truth, float(extra))
    except (TypeError, ValueError):
        cause = f"a Python operator must return a truth value or a number, not {result!r}."
        raise GemsError(cause) from None


def plain_link(function: Callable[..., Any], count: int) -> Link:
    """A function of `count` arguments, taking and giving the machine's codes."""
    return lambda *items: unpack(function(*map(decode, items[:count])))


def chain(
    functions: Sequence[Callable[..., Any]],
    counts: Sequence[int],
    make_link: Callable[[Callable[..., Any], int], Link],
    finish: Callable[[Any], Any],
) -> Any:
    """One callback whose first argument chooses the function. `finish` compiles, or does not."""

    def none_left(which: int, a: int, b: int, c: int, d: int) -> tuple[int, int]:
        return EMPTY, 0

    def joined(index: int, link: Link, rest: Any) -> Any:
        def choose(which: int, a: int, b: int, c: int, d: int) -> tuple[int, int]:
            return link(a, b, c, d) if which == index else rest(which, a, b, c, d)

        return finish(choose)

    callback = finish(none_left)
    for index, (function, count) in enumerate(zip(functions, counts, strict=True)):
        callback = joined(index, make_link(function, count), callback)
    return callback
