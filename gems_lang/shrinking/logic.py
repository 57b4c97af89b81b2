"""Proposals for programs whose values are all 0 or 1, where a care is exact and quick to find."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, partial
from random import Random

import numpy as np

from gems_lang.language.nodes import Node, make, walk
from gems_lang.shrinking.bank import Bank
from gems_lang.shrinking.descent import Descent, Path, replaced
from gems_lang.shrinking.running import ColumnRunner, Memo
from gems_lang.shrinking.tables import (
    Table,
    arity_of,
    combined,
    packed,
    splits_of,
    table_of,
    terms_of,
)

_WORD = 2**64 - 1
_BANK_WORDS, _WALK_BANK_WORDS = 60_000, 300_000
_DEPTH, _TRIES_AT_A_NODE = 3, 1_500
# A walk's moves grow with the square of the program's size, up to a limit.
_MOVES_PER_SQUARE, _MOST_MOVES = 0.21, 2_500
_LARGEST_CUT, _SITES_TRIED, _UPHILL = 15, 4, 0.2


class Logic:
    """A guide in which a part is the bits of its values, and a care the bits of some cases."""

    def __init__(self, count: int, tables: dict[str, Table], leaves: dict[Node, int]) -> None:
        self.all_cases = (1 << count) - 1
        self._tables, self._leaves = tables, leaves
        self._terms = {name: terms_of(table) for name, table in tables.items()}
        self._leaf_bits = {leaf.name: bits for leaf, bits in leaves.items()}
        self._failed: set[tuple[int, int, int]] = set()
        self._tries = 0
        self._use(tables, _BANK_WORDS)
        self.bits = Memo(self._bits)

    @classmethod
    def of(cls, columns: ColumnRunner, names: tuple[str, ...]) -> Logic | None:
        """The guide, if a program of these operators and leaves has only 0s and 1s."""
        language, used = columns.language, dict.fromkeys(names)
        if language.vectorized:
            return None
        leaves = {}
        for leaf in language.leaves() + [make(n) for n in used if n not in language.arities]:
            if (bits := packed(columns.column(leaf.name, []))) is not None:
                leaves[leaf] = bits
            elif leaf.name in used:
                return None
        for value, bits in ((False, 0), (True, (1 << columns.count) - 1)):
            if bits not in leaves.values():
                leaves |= dict.fromkeys(language.folded(value)[:1], bits)
        tables = {name: t for name, known in language.operators.items() if (t := table_of(known))}
        if any(name in used and name not in tables for name in language.operators):
            return None
        return cls(columns.count, tables, leaves)

    def shrink(self, descent: Descent, effort: float) -> None:
        descent.sweep(self, self._known)
        while descent.sweep(self, self._rebuilt):
            pass
        root = descent.root
        # Without the operators that the program does not need, the bank reaches further.
        used = {node.name for node in walk(root)}
        moves = int(effort * min(_MOVES_PER_SQUARE * root.size**2, _MOST_MOVES))
        if root.size > 3 * self._bank.largest:
            self._use(
                {name: table for name, table in self._tables.items() if name in used},
                _WALK_BANK_WORDS,
            )
        if root.size > self._bank.largest + 2 and descent.offer(self, self._walked(root, moves)):
            descent.sweep(self, self._rebuilt)

    def narrowed(self, care: int, parent: Node, index: int) -> int:
        known = self.bits.known
        own, children = self.bits(parent), [known[id(child)][1] for child in parent.children]
        children[index] ^= self.all_cases
        return care & (combined(self._terms[parent.name], self.all_cases, *children) ^ own)

    def accepts(self, old: list[Node], new: list[Node]) -> bool:
        return self.bits(old[-1]) == self.bits(new[-1])

    def _use(self, tables: dict[str, Table], words: int) -> None:
        """Build new parts from these operators."""
        leaves = tuple(self._leaves.values())
        self._bank, self._words = _bank(tuple(tables.items()), leaves, self.all_cases, words)
        self._splits = [split for entry in tables.items() for split in splits_of(*entry)]
        self._answers: dict[tuple[int, int], tuple[int, Node | None]] = {}
        self._from_bank = lru_cache(None)(partial(self._bank.node, leaves=list(self._leaves)))

    def _bits(self, node: Node, children: list[int]) -> int:
        if not children:
            return self._leaf_bits[node.name]
        return combined(self._terms[node.name], self.all_cases, *children)

    def _known(self, node: Node, care: int) -> Iterator[Node]:
        """The smallest of the bank's parts and the node's own that does as well."""
        wanted = self.bits(node) & care
        if found := self._found(wanted, care, node.size - 1):
            yield found
        yield from (child for child in node.children if self.bits(child) & care == wanted)

    def _rebuilt(self, node: Node, care: int) -> Iterator[Node]:
        """A smaller part, built from a leaf or a descendant and what the bank adds to that."""
        wanted = self.bits(node) & care
        if (key := (wanted, care, node.size)) not in self._failed:
            near = [*self._leaves, *walk(node)]
            parts = {self.bits(part): part for part in sorted(near, key=lambda part: -part.size)}
            for bits, part in reversed(parts.items()):
                if bits & care == wanted and part.size < node.size:
                    yield part
            for depth in (1, _DEPTH):
                self._tries = _TRIES_AT_A_NODE
                if found := self._built(wanted, care, node.size - 1, list(parts.values()), depth):
                    yield found
            self._failed.add(key)

    def _walked(self, root: Node, moves: int) -> Node:
        """The smallest program on a random walk among those with the root's outputs.

        A move cuts a part out, and then mends the outputs at some other place.
        """
        draws, wanted, best = Random(0), self.bits(root), root
        marks = Memo(lambda node, children: hash((self.bits(node), *sorted(children))))
        seen = {marks(root)}
        for _ in range(moves):
            if root.size == 1:
                break
            *path, (parent, index) = _path_to(root, draws.randrange(1, root.size))
            others = parent.children[:index] + parent.children[index + 1 :] or parent.children
            kept = draws.choice(others)
            if parent.size - kept.size > _LARGEST_CUT:
                continue
            cut = replaced(path, kept)[-1]
            wrong = self.bits(cut) ^ wanted
            room = root.size - cut.size + 2 * (root.size <= best.size and draws.random() < _UPHILL)
            sites = self._sites(cut, wrong)
            draws.shuffle(sites)
            self._tries = _TRIES_AT_A_NODE
            for path, site, care in sites[:_SITES_TRIED]:
                needed, most = (self.bits(site) ^ wrong) & care, site.size + room
                if new := self._built(needed, care, most, [site, *site.children], 1):
                    new = replaced(path, new)[-1]
                    if marks(new) not in seen:
                        seen.add(marks(new))
                        root, room = new, new.size - cut.size - 1
            best = root if root.size < best.size else best
        return best

    def _sites(self, root: Node, wrong: int) -> list[tuple[Path, Node, int]]:
        """The nodes that matter on all of the wrong cases, each with its path and its care."""
        sites: list[tuple[Path, Node, int]] = [([], root, self.all_cases)]
        for path, site, care in sites:
            for index, child in enumerate(site.children):
                if not wrong & ~(own := self.narrowed(care, site, index)):
                    sites.append(([*path, (site, index)], child, own))
        return sites

    def _found(self, wanted: int, care: int, most: int) -> Node | None:
        """The bank's smallest part that has the wanted bits where it matters."""
        searched, found = self._answers.get((wanted, care), (0, None))
        if not found and searched < min(most, self._bank.largest):
            _, found = self._answers[wanted, care] = most, self._searched(wanted, care, most)
        return found if found and found.size <= most else None

    def _searched(self, wanted: int, care: int, most: int) -> Node | None:
        first, *others = self._words
        rows = (first[: self._bank.count(most)] & (care & _WORD) == wanted & _WORD).nonzero()[0]
        for word in others:
            if not len(rows):
                break
            wanted, care = wanted >> 64, care >> 64
            rows = rows[word[rows] & (care & _WORD) == wanted & _WORD]
        return self._from_bank(int(rows[0])) if len(rows) else None

    def _built(
        self, wanted: int, care: int, most: int, parts: list[Node], depth: int
    ) -> Node | None:
        """A part of at most this size: the bank's, or an operator on one of `parts` and more."""
        best = self._found(wanted, care, most)
        if best or not depth or most <= self._bank.largest:
            return best
        for part in parts:
            if (tries := self._tries) <= 0:
                break
            self._tries = tries - 1
            bits = self.bits(part)
            if bits & care == wanted and part.size <= most:
                best, most = part, part.size - 1
            for split in self._splits if bits & care not in (0, care) else ():
                spare = most - part.size - split.arity
                if spare < 0 or not (needs := split.needs(bits, wanted, care)):
                    continue
                children = [part] * split.arity
                for slot, need in needs.items():
                    if not (child := self._built(*need, spare + 1, parts, depth - 1)):
                        break
                    children[slot], spare = child, spare - child.size + 1
                else:
                    best = make(split.name, tuple(children))
                    most = best.size - 1
        return best


def _path_to(node: Node, position: int) -> Path:
    path = []
    while position:
        position, index = position - 1, 0
        while position >= node.children[index].size:
            position, index = position - node.children[index].size, index + 1
        path.append((node, index))
        node = node.children[index]
    return path


@lru_cache(maxsize=8)
def _bank(
    tables: tuple[tuple[str, Table], ...], leaves: tuple[int, ...], all_cases: int, words: int
) -> tuple[Bank, list[np.ndarray]]:
    """The bank, and its rows' first words, their second words and so on."""
    length = -(-all_cases.bit_length() // 64)
    as_bytes = [bits.to_bytes(8 * length, "little") for bits in (all_cases, *leaves)]
    ones, *rows = (np.frombuffer(one, "<u8") for one in as_bytes)
    operators = [(name, arity_of(t), partial(combined, terms_of(t), ones)) for name, t in tables]
    weights = np.random.default_rng(0).integers(0, 2**64, length, np.uint64) | 1

    def key(made: np.ndarray) -> np.ndarray:
        mixed = made * weights
        return (mixed ^ mixed >> 29) @ weights

    bank = Bank(np.array(rows), operators, key, words // length)
    return bank, list(bank.rows.T.copy())
