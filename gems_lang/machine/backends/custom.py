"""Users' Python operators, which kernels consult through a table of answers.

A function gets a float for each place that it reads: a number's value, NaN for nothing, 1.0 for
true, and an opaque value for a symbol. It returns a truth value, a number or one of its arguments,
alone or paired with the ms that it adds.

Both backends run the function itself in Python, since Numba would change what it means: compiled,
its globals freeze, its integers wrap and its indices go unchecked. The table makes that quick, as
an experiment has few distinct items.
"""

from __future__ import annotations

import math
from collections.abc import MutableSequence, Sequence
from typing import Any
from weakref import WeakValueDictionary

from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Operator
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
from gems_lang.machine.backends.backend import Backend, kernel, outlined_kernel, python_kernel

_SYMBOLS = 4.0 * LARGEST_NUMBER
_ROWS = 1 << 14
# A row holds an operator's number counted from 1, its four arguments, its item and its extra ms.
_WIDTH = 7

_owners: WeakValueDictionary[int, OperatorMemo] = WeakValueDictionary()


class OperatorMemo:
    """What one machine's Python operators have returned. The last cell of `table` names this."""

    def __init__(self, operators: Sequence[Operator], backend: Backend) -> None:
        self.operators = operators
        self.table = backend.zeros(_ROWS * _WIDTH + 1)
        self.table[-1] = id(self)
        _owners[id(self)] = self


@outlined_kernel
def answer(
    table: MutableSequence[int], which: int, a: int, b: int, c: int, d: int
) -> tuple[int, int]:
    """The item that a Python operator gives for four items, and the ms that it adds."""
    row = _WIDTH * (_stirred(_stirred(_stirred(_stirred(which, a), b), c), d) % _ROWS)
    asked = (which + 1, a, b, c, d)
    if (table[row], table[row + 1], table[row + 2], table[row + 3], table[row + 4]) != asked:
        table[row + 5], table[row + 6] = _ask((table[len(table) - 1], which, a, b, c, d))
        table[row], table[row + 1], table[row + 2], table[row + 3], table[row + 4] = asked
    return table[row + 5], table[row + 6]


@kernel
def _stirred(key: int, item: int) -> int:
    key = ((key + item) % 2_147_483_647) * 1_583_458_089
    return key >> 16 ^ key >> 40


@python_kernel
def _ask(question: tuple[int, ...]) -> tuple[int, int]:
    owner, which, *items = question
    operator: Any = _owners[owner].operators[which]
    result = operator.function(*map(_decode, items[: len(operator.slots)]))
    try:
        value, extra = result if isinstance(result, tuple) else (result, 0)
        is_truth = type(value).__name__ == "bool"  # NumPy's bool is no subclass of Python's.
        return _encode(float(value), is_truth), _whole_ms(float(extra))
    except (TypeError, ValueError, OverflowError):
        raise GemsError(
            f"the Python operator {operator.name} returned {result!r}. It must return a truth "
            f"value, a number within ±{LARGEST_NUMBER:,} or one of its arguments, alone or "
            f"paired with an extra time from 0 to {MAX_NUMBER:,} ms."
        ) from None


def _decode(item: int) -> float:
    if item >= FIRST_NUMBER:
        return number_of(item)
    if item >= FIRST_SYMBOL:
        return _SYMBOLS + item
    return 1.0 if item == TRUE else math.nan


def _encode(value: float, is_truth: bool) -> int:
    if is_truth or math.isnan(value):
        return TRUE if value == 1 else EMPTY
    if abs(value) <= LARGEST_NUMBER:
        return code_of(value)
    if not FIRST_SYMBOL <= value - _SYMBOLS < FIRST_NUMBER:
        raise ValueError(value)
    return round(value - _SYMBOLS)


def _whole_ms(extra: float) -> int:
    if not 0 <= extra <= MAX_NUMBER:
        raise ValueError(extra)
    return round(extra)
