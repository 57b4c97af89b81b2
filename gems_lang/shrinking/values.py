"""Proposals for any language without effects, found by the values that parts have on the cases."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count, islice
from math import gcd
from typing import Any

import numpy as np

from gems_lang.language.nodes import Node, make
from gems_lang.shrinking.arithmetic import PROBES, SIGNS, Pool, Region, signs_of
from gems_lang.shrinking.bank import Bank
from gems_lang.shrinking.descent import Descent
from gems_lang.shrinking.language import Function
from gems_lang.shrinking.running import ColumnRunner, Memo, applied

_SAMPLE = 128
_BANK_VALUES = 600_000
# How many times as slow as arithmetic the user's own functions are, in the bank.
_SLOWER = 6
_TRIES, _MERGES_TRIED = 6, 12
_RARE, _FEW_CASES = 0.3, 4
_MOST_EXTRAS = 4
_NEAR = 1e-9
_WEIGHTS = np.random.default_rng(0).uniform(0.5, 1.5, _SAMPLE)
_NOT_FINITE = 1.234567e7
_COMMON = (1, 2, -1, 0)
_ROUND = (3, -2, 4, -3, 5, -4, 6, 0.5, -0.5, 1.5)


class Values:
    """Guesses from a sample of the cases, as floats. Only a run on all of them accepts a guess.

    A care is an array of weights, which is 0 for the cases on which a value seems not to matter.
    A part's weighted sum is its print: parts that can stand for each other have the same one.
    """

    def __init__(self, columns: ColumnRunner, keeps: Callable[[Any], bool], effort: float) -> None:
        self._columns, self._keeps, self._language = columns, keeps, columns.language
        # A step that shares a factor with the count would see only a few values of a grid's input.
        steps = count(-(-columns.count // _SAMPLE))
        self._step = next(step for step in steps if gcd(step, columns.count) == 1)
        self.all_cases = _WEIGHTS[: len(range(0, columns.count, self._step))]
        self._signs = signs_of(self._language)
        self._others: dict[str, float] = {}
        self._parts: dict[bytes, tuple[Node, np.ndarray]] = {}
        self._stacked: tuple[list[Node], np.ndarray, np.ndarray] | None = None
        self._printed: tuple[Any, Any] = None, None
        self._done: set[tuple[int, bytes]] = set()
        self.column = Memo(lambda node, children: columns.column(node.name, children))
        self.floats = Memo(self._floats)
        language = self._language
        common = [leaf for value in _COMMON for leaf in language.folded(value)[:1]]
        leaves = language.leaves() + common
        rows = {self.floats(leaf).tobytes(): leaf for leaf in reversed(leaves)}
        self._leaves = list(rows.values())[::-1]
        for value in _ROUND:
            for leaf in language.folded(value)[:1]:
                self.floats(leaf)
        operators = tuple(self._operator(name) for name in language.operators)
        self._bank = _bank(operators, tuple(rows)[::-1], effort)
        self._extras = [make(name) for name in language.inputs][:_MOST_EXTRAS]

    def shrink(self, descent: Descent) -> None:
        self.floats(descent.root)
        descent.sweep(self, self._known)
        while descent.sweep(self, self._rebuilt):
            pass

    def narrowed(self, care: np.ndarray, parent: Node, index: int) -> np.ndarray:
        sign = self._signs.get(parent.name)
        if sign in ("+", "-", "neg") or (
            sign and self.floats(parent).all() and self.floats(parent.children[1]).all()
        ):
            return care
        children = [self.column(child)[:: self._step] for child in parent.children]
        children[index] = _nudged(children[index])
        moved = self._as_floats(self._columns.column(parent.name, children)) != self.floats(parent)
        return care if moved.all() else care * moved

    def accepts(self, old: list[Node], new: list[Node]) -> bool:
        kept = self._keeps(self.column(new[-1]))
        if kept:
            self.floats(new[-1])
        self.column.forget((old if kept else new)[1:])
        return kept

    def _floats(self, node: Node, children: object) -> np.ndarray:
        floats = self._as_floats(self.column(node)[:: self._step])
        known = self._parts.get(key := floats.tobytes())
        if known is None or node.size < known[0].size:
            self._parts[key], self._stacked = (node, floats), None
        return floats

    def _as_floats(self, column: Any) -> np.ndarray:
        """Finite floats that are equal where the values are."""
        try:
            floats = _plain_floats(column, self._language.vectorized)
        except (TypeError, ValueError, OverflowError):
            floats = np.array([self._as_float(value) for value in column])
        return floats if abs(floats @ floats) < np.inf else _finite(floats)

    def _as_float(self, value: Any) -> float:
        if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**53):
            return float(value)
        text = hex(value) if isinstance(value, int) else repr(value)
        return self._others.setdefault(text, 1000 + np.pi * len(self._others))

    def _pool(self, care: np.ndarray) -> Pool:
        """The prints and sizes of the program's parts and then the bank's, and how to get one."""
        bank = self._bank
        if self._stacked is None:
            nodes, rows = map(list, zip(*self._parts.values(), strict=True))
            sizes = np.concatenate([[node.size for node in nodes], bank.sizes])
            self._stacked, self._printed = (nodes, np.array(rows), sizes), (None, None)
        nodes, matrix, sizes = self._stacked
        if self._printed[0] is not care:
            self._printed = care, np.concatenate([matrix @ care, bank.rows @ care])

        def known(row: int) -> Node:
            return nodes[row] if row < len(nodes) else bank.node(row - len(nodes), self._leaves)

        return Pool(self._printed[1], sizes, known)

    def _known(self, node: Node, care: np.ndarray) -> Iterator[Node]:
        """The smaller parts with the node's print, and the constant that it has, if it has one."""
        floats = self.floats(node)
        prints, sizes, known = self._pool(care)
        alike = np.abs(prints - floats @ care) <= _NEAR * (np.abs(floats) @ care)
        rows = (alike & (sizes < node.size)).nonzero()[0]
        found = list(map(known, rows[sizes[rows].argsort(kind="stable")][:_TRIES].tolist()))
        yield from (part for part in found if part.size == 1)
        first = care.argmax()
        if np.abs(floats - floats[first]) @ care <= _NEAR * abs(floats[first]):
            yield from self._language.folded(self.column(node)[first * self._step])
        yield from (part for part in found if part.size > 1)
        if len(rows) > _TRIES:
            yield from node.children

    def _rebuilt(self, node: Node, care: np.ndarray) -> Iterator[Node]:
        """What `_known` gives, and then merges."""
        cases = care.tobytes()
        if (id(node), cases) in self._done:
            return
        self._done.add((id(node), cases))
        yield from self._known(node, care)
        if node.size < 4 or node.name not in self._signs:
            return
        region = Region(node, self._signs, partial(self._is_plain, care))
        guesses = list(islice(self._merges(region, care), _MERGES_TRIED))
        yield from guesses
        if (guesses or not care.any()) and care is not self.all_cases:
            # Guesses that fit a few cases by chance crowd out those that are right on all.
            yield from islice(self._merges(region, self.all_cases), _TRIES)
        if region.whole:
            self._done.update((id(region.parts[at]), cases) for at in region.inner)

    def _merges(self, region: Region, care: np.ndarray) -> Iterator[Node]:
        if not region.inner or not care.any():
            return
        values = np.array([self.floats(part) for part in region.parts + self._extras])
        # Nothing can be divided by 0, so the cases on which a part happens to be 0 are left out.
        zeros = values == 0
        if zeros.any() and (rare := zeros[zeros.mean(axis=1) <= _RARE].any(axis=0)).any():
            care = care * ~rare if np.count_nonzero(care * ~rare) > _FEW_CASES else care
        weighed, pool = care.nonzero()[0], self._pool(care)
        folded = self._language.folded
        merges = region.merges(self._extras, values[:, weighed], care[weighed], pool, folded)
        seen = set()
        for merge in merges:
            if merge not in seen:
                seen.add(merge)
                yield merge

    def _is_plain(self, care: np.ndarray, node: Node) -> bool:
        """Whether a node does plain arithmetic where it matters: a division may be protected."""
        if (sign := self._signs.get(node.name)) != "/":
            return sign is not None
        above, below = map(self.floats, node.children)
        return not (above / below != self.floats(node)) @ care

    def _operator(self, name: str) -> _Operator:
        primitive = self._language.operators[name]
        arity, function = len(primitive.takes), primitive.function
        if name in self._signs:
            return _Operator(name, arity, self._signs[name], SIGNS[self._signs[name]])
        combine = partial(_on_matrices, function, self._language.vectorized)
        probes = [np.roll(PROBES[slot % 2], slot // 2)[None] for slot in range(arity)]
        return _Operator(name, arity, combine(*probes).tobytes(), combine)


@dataclass(frozen=True)
class _Operator:
    """An operator for the bank, which is shared by all whose operators behave alike."""

    name: str
    arity: int
    behaviour: str | bytes
    combine: Function = field(compare=False)


def _on_matrices(function: Function, vectorized: bool, *children: np.ndarray) -> np.ndarray:
    columns = [child.ravel() if vectorized else child.ravel().tolist() for child in children]
    found = applied(function, columns, vectorized)
    try:
        values = _plain_floats(found, vectorized)
    except (TypeError, ValueError, OverflowError):
        values = np.array([x if isinstance(x, float | bool) else np.nan for x in found], float)
    return values.reshape(children[0].shape)


def _plain_floats(column: Any, vectorized: bool) -> np.ndarray:
    """A column of real numbers as an array. Raises for any other."""
    return np.array(column, float) if vectorized else np.frombuffer(array("d", column))


def _finite(floats: np.ndarray) -> np.ndarray:
    return np.where(np.abs(floats) < 1e100, floats, _NOT_FINITE)


def _nudged(column: Any) -> Any:
    """Values a little different, to see whether a parent notices."""
    if isinstance(column, np.ndarray):
        return column * 1.000001 + 1e-9 if column.dtype.kind == "f" else column == 0
    return [_nudged_value(value) for value in column]


def _nudged_value(value: Any) -> Any:
    if isinstance(value, float):
        return value * 1.000001 + 1e-9
    return type(value)(not value) if isinstance(value, int) else None


@lru_cache(maxsize=8)
def _bank(operators: tuple[_Operator, ...], leaves: tuple[bytes, ...], effort: float) -> Bank:
    rows = np.array([np.frombuffer(leaf) for leaf in leaves])
    weights = _WEIGHTS[: rows.shape[1]]
    share = sum(one.behaviour not in SIGNS for one in operators) / max(1, len(operators))
    budget = effort * _BANK_VALUES / max(len(weights), _SAMPLE / 4) / max(1, _SLOWER * share)
    listed = [
        (one.name, one.arity, lambda *children, f=one.combine: _finite(f(*children)))
        for one in operators
    ]
    return Bank(rows, listed, lambda made: (made @ weights).astype(np.float32), int(budget))
