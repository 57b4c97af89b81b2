"""A language's smallest expressions, one for each behaviour on the cases."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import prod

import numpy as np

from gems_lang.language.nodes import Node, make

Combine = Callable[..., np.ndarray]
"""An operator on matrices that have a row for each expression."""

_LARGEST = 12


class Bank:
    """`rows` has each expression's values and `sizes` its size, from the smallest up.

    A row with the same `key` as an earlier one is left out. At most `budget` rows are worked out.
    """

    def __init__(
        self,
        leaves: np.ndarray,
        operators: Sequence[tuple[str, int, Combine]],
        key: Callable[[np.ndarray], np.ndarray],
        budget: int,
    ) -> None:
        self.rows, self._operators = leaves, operators
        self._ends = [0, len(leaves)]
        width = max((arity for _, arity, _ in operators), default=0)
        # A recipe is an operator's number, and then its children's rows.
        self._recipes = np.zeros((len(leaves), 1 + width), int)
        keys = key(leaves)
        for size in range(2, _LARGEST + 1):
            shapes = [
                (number, parts)
                for number, (_, arity, _) in enumerate(operators)
                for parts in self._parts(size - 1, arity)
            ]
            budget -= sum(prod(map(len, parts)) for _, parts in shapes)
            if budget < 0:
                break
            if shapes:
                rows, recipes = map(np.concatenate, zip(*map(self._made, shapes), strict=True))
                seen = len(keys)
                keys = np.concatenate([keys, key(rows)])
                firsts = np.unique(keys, return_index=True)[1]
                new = np.sort(firsts[firsts >= seen])
                keys = np.concatenate([keys[:seen], keys[new]])
                self.rows = np.concatenate([self.rows, rows[new - seen]])
                self._recipes = np.concatenate([self._recipes, recipes[new - seen]])
            self._ends.append(len(self.rows))
        self.largest = len(self._ends) - 1
        self.sizes = np.repeat(np.arange(1, len(self._ends)), np.diff(self._ends))

    def count(self, size: int) -> int:
        """How many expressions have at most this size."""
        return self._ends[min(size, self.largest)]

    def node(self, row: int, leaves: Sequence[Node]) -> Node:
        if row < len(leaves):
            return leaves[row]
        number, *children = self._recipes[row].tolist()
        name, arity, _ = self._operators[number]
        return make(name, tuple([self.node(child, leaves) for child in children[:arity]]))

    def _parts(self, size: int, count: int) -> Iterator[tuple[range, ...]]:
        """Each way to share a size among some children, as the rows that each child can be."""
        for first in range(size if count == 1 else 1, size - count + 2):
            if rows := range(self._ends[first - 1], self._ends[first]):
                rests = self._parts(size - first, count - 1) if count > 1 else [()]
                yield from ((rows, *rest) for rest in rests)

    def _made(self, shape: tuple[int, tuple[range, ...]]) -> tuple[np.ndarray, np.ndarray]:
        number, parts = shape
        picks = np.indices(list(map(len, parts))).reshape(len(parts), -1)
        picks += np.array([part.start for part in parts])[:, None]
        recipes = np.zeros((picks.shape[1], self._recipes.shape[1]), int)
        recipes[:, 0], recipes[:, 1 : 1 + len(parts)] = number, picks.T
        return self._operators[number][2](*[self.rows[pick] for pick in picks]), recipes
