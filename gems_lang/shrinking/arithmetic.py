"""Terms and factors merged. Sums and products are known by what they do, not by their names."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from gems_lang.language.nodes import Node, make
from gems_lang.shrinking.language import Language
from gems_lang.shrinking.running import applied

SIGNS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
}
PROBES = ([1.75, -2.5, 0.3, -7.0, 41.5], [0.5, 3.25, -1.2, -0.6, 9.0])
_SIGN_OF = {tuple(map(do, *PROBES[: 1 + (sign != "neg")])): sign for sign, do in SIGNS.items()}

# For each child, the value that it needs so that the operator gives t, when the other child is k.
_NEEDS: dict[str, tuple[Callable[..., Any], ...]] = {
    "+": (lambda t, k: t - k, lambda t, k: t - k),
    "-": (lambda t, k: t + k, lambda t, k: k - t),
    "*": (lambda t, k: t / k, lambda t, k: t / k),
    "/": (lambda t, k: t * k, lambda t, k: k / t),
    "neg": (lambda t, k: -t,),
}
# An operator, and the slot of the child that is sought. The other child is a part at hand.
_FORMS = (("+", 1), ("-", 0), ("-", 1), ("*", 1), ("/", 0), ("/", 1))
_MOST_PARTS, _MOST_SAVED = 40, 14
_SLOTS = 2**17 - 1
_ABSENT = 10**6


class Pool(NamedTuple):
    """Known parts: the weighted sum of each one's values, its size, and how to get the part."""

    prints: np.ndarray
    sizes: np.ndarray
    node: Callable[[int], Node]

    def matches(self, prints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these prints the pool has, to about seven digits, and the smallest such part."""
        own, wanted = (one.astype(np.float32).view(np.int32) for one in (self.prints, prints))
        # Only the few that pass this sieve need sorting.
        hits = _perhaps_among(wanted, own)
        rows = _perhaps_among(own, wanted[hits])
        if not len(rows):
            return rows, rows
        rows = rows[np.lexsort((self.sizes[rows], own[rows]))]
        rows = rows.take(own[rows].searchsorted(wanted[hits]), mode="clip")
        found = own[rows] == wanted[hits]
        return hits[found], rows[found]


def _perhaps_among(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The indices of the keys that are among the others, and of a few that are not."""
    table = np.zeros(_SLOTS + 1, bool)
    table[others & _SLOTS] = True
    return table.take(keys & _SLOTS).nonzero()[0]


class _Cut(NamedTuple):
    """A parent gives way to one of its children, perhaps negated."""

    parent: int
    kept: int
    negated: bool
    saved: int


def signs_of(language: Language) -> dict[str, str]:
    """The sign of each operator that adds, subtracts, multiplies, divides or negates floats."""
    signs = {}
    probes = [np.array(probe) if language.vectorized else probe for probe in PROBES]
    for name, primitive in language.operators.items():
        if (arity := len(primitive.takes)) in (1, 2) and not language.has_effects:
            found = applied(primitive.function, probes[:arity], language.vectorized)
            if all(isinstance(value, float) for value in found) and tuple(found) in _SIGN_OF:
                signs[name] = _SIGN_OF[tuple(found)]
    return signs


class Region:
    """The top of a subtree, as far down as arithmetic goes. Parts are numbered from the root down.

    A merge cuts one term, factor or minus sign out, and rebuilds another part to make up for it.
    """

    def __init__(self, root: Node, signs: dict[str, str], is_plain: Callable[[Node], bool]) -> None:
        self.parts = [root]
        self.inner: dict[int, range] = {}
        self._signs, self._names = signs, {sign: name for name, sign in reversed(signs.items())}
        for at, part in enumerate(self.parts):
            if is_plain(part) and len(self.parts) < _MOST_PARTS:
                self.inner[at] = range(len(self.parts), len(self.parts) + len(part.children))
                self.parts += part.children
        self.whole = len(self.parts) < _MOST_PARTS
        self._cuts = [_Cut(-1, -1, False, 0)]
        for at, children in self.inner.items():
            for kept in children:
                if (saved := self.parts[at].size - self.parts[kept].size) <= _MOST_SAVED:
                    self._cuts.append(_Cut(at, kept, False, saved))
                    subtracted = signs[self.parts[at].name] == "-" and kept == children[1]
                    if subtracted and "neg" in self._names:
                        self._cuts.append(_Cut(at, kept, True, saved - 1))

    def merges(
        self,
        extras: list[Node],
        values: np.ndarray,
        weights: np.ndarray,
        pool: Pool,
        folded: Callable[[float], list[Node]],
    ) -> Iterator[Node]:
        """Forms of the root that seem to have its values and are smaller, the smallest first.

        `values` has a row for each part and then for each of the `extras`, which can join in.
        """
        cuts, sites, targets = self._targets(values)
        at_hand = [*self.parts[1:], *extras]
        sought = _sought(targets, values[1:], weights)
        hits, rows = pool.matches(sought.ravel())
        which, forms = np.divmod(hits, sought.shape[1])
        added = [0, 1 if "neg" in self._names else _ABSENT]
        for sign, _ in _FORMS:
            added += [part.size + (1 if sign in self._names else _ABSENT) for part in at_hand]
        room = np.array([cut.saved for cut in self._cuts])[cuts]
        room += np.array([part.size for part in self.parts])[sites]
        growth = pool.sizes[rows] + np.array(added)[forms] - room[which]
        options = np.column_stack([growth, which, forms, rows])[growth < 0].tolist()
        spread = np.abs(targets - targets[:, :1]).max(axis=1)
        level = (spread <= 1e-9 * np.abs(targets[:, 0])) & (room > 1)
        options += [[1 - room[at], at, -1, 0] for at in level.nonzero()[0]]
        for _, at, form, row in sorted(options):
            for new in [pool.node(row)] if form >= 0 else folded(float(f"{targets[at, 0]:.14g}")):
                if form == 1:
                    new = make(self._names["neg"], (new,))
                elif form > 1:
                    kind, other = divmod(form - 2, len(at_hand))
                    (sign, slot), part = _FORMS[kind], at_hand[other]
                    new = make(self._names[sign], (part, new) if slot else (new, part))
                yield self._rebuilt(0, self._cuts[cuts[at]], sites[at], new)

    def _targets(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each cut with each part that could make up for it, and the values that this needs."""
        after = np.repeat(values[: len(self.parts), None], len(self._cuts), axis=1)
        untouched = np.ones(after.shape[:2], bool)
        cuts_at: dict[int, list[tuple[int, _Cut]]] = {at: [] for at in (-1, *self.inner)}
        for number, cut in enumerate(self._cuts):
            cuts_at[cut.parent].append((number, cut))
        for at, children in reversed(self.inner.items()):
            sign = self._signs[self.parts[at].name]
            after[at] = SIGNS[sign](*after[children.start : children.stop])
            untouched[at] = untouched[children[0]] & untouched[children[-1]]
            for number, cut in cuts_at[at]:
                after[at, number] = -values[cut.kept] if cut.negated else values[cut.kept]
                untouched[at, number] = False
        needs = np.empty_like(after)
        needs[0] = values[0]
        for at, children in self.inner.items():
            for slot, need in enumerate(_NEEDS[self._signs[self.parts[at].name]]):
                needs[children[slot]] = need(needs[at], after[children[~slot]])
            for number, cut in cuts_at[at]:
                needs[children.start : children.stop, number] = np.nan
                needs[cut.kept, number] = -needs[at, number] if cut.negated else needs[at, number]
        sites, cuts = (untouched & np.isfinite(needs[:, :, 0])).nonzero()
        return cuts, sites, needs[sites, cuts]

    def _rebuilt(self, at: int, cut: _Cut, site: int, new: Node) -> Node:
        part = self.parts[at]
        if at == site:
            return new
        if at == cut.parent:
            kept = self._rebuilt(cut.kept, cut, site, new)
            return make(self._names["neg"], (kept,)) if cut.negated else kept
        children = [self._rebuilt(child, cut, site, new) for child in self.inner.get(at, ())]
        unchanged = all(map(operator.is_, children, part.children))
        return part if unchanged else make(part.name, tuple(children))


def _sought(targets: np.ndarray, others: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The print of the part that gives each target: alone, negated, and in each of `_FORMS`."""
    own, theirs, weighted = (targets @ weights)[:, None], others @ weights, targets * weights
    sums = [own, -own, own - theirs, own + theirs, theirs - own]
    others = np.where(others == 0, np.nan, others)
    products = [weighted @ (1 / others).T, weighted @ others.T, (weights / targets) @ others.T]
    return np.concatenate(sums + products, axis=1)
