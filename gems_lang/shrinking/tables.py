"""Operators on 0 and 1 as truth tables. A column of such values is one number, a bit a case."""

from __future__ import annotations

from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from gems_lang.shrinking.language import Primitive
from gems_lang.shrinking.running import applied

Table = tuple[int, ...]
"""An operator's value for each row of arguments, counting up in binary."""

Terms = tuple[tuple[int, ...], ...]
"""An operator as an exclusive or of products: the children in each product."""

_MOST_CHILDREN = 5


class Decomposition(NamedTuple):
    """An operator that, once one child is known, is a constant or another child, perhaps negated.

    For that child at 0 and at 1, `ways` has the deciding child's slot (or None), and the
    operator's value when that is 0.
    """

    name: str
    arity: int
    ways: tuple[tuple[int | None, int], ...]

    def needs(self, known: int, wanted: int, care: int) -> dict[int, tuple[int, int]] | None:
        """For each other child, the bits that it must have, and where. None if none will do."""
        needs: dict[int, tuple[int, int]] = {}
        for cases, (slot, negated) in zip((care & ~known, care & known), self.ways, strict=False):
            ones = cases & (~wanted if negated else wanted)
            if slot is not None:
                more_ones, more_cases = needs.get(slot, (0, 0))
                needs[slot] = ones | more_ones, cases | more_cases
            elif ones:
                return None
        return needs


def packed(column: list[Any]) -> int | None:
    """A column's bits, or None if it holds anything but 0 and 1."""
    try:
        return int("".join(map({0: "0", 1: "1"}.__getitem__, column)), 2)
    except (KeyError, TypeError):
        return None


def table_of(primitive: Primitive) -> Table | None:
    """The operator's table, if it is all 0s and 1s, and the same for numbers as for booleans."""
    if (arity := len(primitive.takes)) > _MOST_CHILDREN:
        return None
    rows = [*product((0, 1), repeat=arity), *product((False, True), repeat=arity)]
    values = applied(primitive.function, list(zip(*rows, strict=True)))
    if packed(values) is None or values[: 2**arity] != values[2**arity :]:
        return None
    return tuple(int(value == 1) for value in values[: 2**arity])


def arity_of(table: Table) -> int:
    return len(table).bit_length() - 1


@lru_cache(maxsize=256)
def terms_of(table: Table) -> Terms:
    arity, rows = arity_of(table), range(len(table))
    odd = [row for row in rows if sum(table[part] for part in rows if part & row == part) % 2]
    return tuple(tuple(at for at in range(arity) if row >> arity - 1 - at & 1) for row in odd)


def combined(terms: Terms, ones: Any, *children: Any) -> Any:
    """An operator on numbers, or arrays, of bits."""
    total = children[0] & 0
    for term in terms:
        bits = ones
        for at in term:
            bits = bits & children[at]
        total = total ^ bits
    return total


@lru_cache(maxsize=256)
def splits_of(name: str, table: Table) -> list[Decomposition]:
    arity = arity_of(table)
    rows = list(zip(product((0, 1), repeat=arity), table, strict=True))
    splits: dict[object, Decomposition] = {}
    for slot in range(arity if arity > 1 else 0):
        others = [at for at in range(arity) if at != slot]
        ways = [
            (at, flip)
            for bit, at, flip in product((0, 1), [None, *others], (0, 1))
            if all(v == flip ^ (at is not None and row[at]) for row, v in rows if row[slot] == bit)
        ]
        if len(ways) == 2 and {at for at, _ in ways} >= set(others):
            # Of an operator whose children can swap, one slot is enough.
            kind = tuple((at is None, flip) for at, flip in ways)
            splits.setdefault(kind, Decomposition(name, arity, tuple(ways)))
    return list(splits.values())
