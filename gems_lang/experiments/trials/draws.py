"""Draw items for a trial's variables: each pattern of equal and unequal items once, or a fixed,
balanced sample where the patterns are too many."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import Key, Mistake
from gems_lang.experiments.limits import MOST_TRIALS

Items = tuple[Item, ...]
Drawn = dict[str, Items]
Value = TypeVar("Value")


@dataclass(frozen=True)
class Draw:
    """`count` items for a variable: from `pool`, or from those drawn for the variable `among`.

    Unless it `repeats`, a draw from a pool avoids every item that the trial has drawn so far.
    """

    variable: str
    pool: Items
    among: str | None
    count: int
    repeats: bool
    key: Key


class TooMany(Mistake):
    """There are more outcomes than are worth listing."""


def refuse_too_many(count: int, key: Key, most: int = MOST_TRIALS) -> None:
    """Stop before a list of trials outgrows its limit."""
    if count > most:
        raise TooMany(
            f"this gives more than {most:,} distinct trials. Use fewer items or less noise, "
            "and let trials fold: keep fold = true.",
            key,
        )


def outcomes(
    draws: Sequence[Draw], stands_out: Callable[[Item], bool], most: int
) -> list[tuple[Drawn, int]]:
    """Each class of outcomes of the draws, as one member and the number of members.

    Items that do not stand out, and lie in the same pools, are interchangeable until drawn.
    """
    pools = [set(draw.pool) for draw in draws]
    found: list[tuple[Drawn, int]] = [({draw.variable: () for draw in draws}, 1)]
    for draw in draws:
        kinds: dict[Hashable, list[Item]] = {}
        for item in draw.pool:
            kind = item if stands_out(item) else tuple(item in pool for pool in pools)
            kinds.setdefault(kind, []).append(item)
        for _ in range(draw.count):
            found = _extended(found, draw, list(kinds.values()), most)
    return found


def _extended(
    found: list[tuple[Drawn, int]], draw: Draw, kinds: list[list[Item]], most: int
) -> list[tuple[Drawn, int]]:
    longer = []
    for drawn, ways in found:
        choices = list(_choices(draw, drawn, kinds))
        if not choices:
            raise _too_few(draw)
        for item, alike in choices:
            longer.append((drawn | {draw.variable: (*drawn[draw.variable], item)}, ways * alike))
        refuse_too_many(len(longer), draw.key, most)
    return longer


def _too_few(draw: Draw) -> Mistake:
    return Mistake(
        "there are too few items to draw this many different ones. Add items, or allow "
        "them to recur with repeats = true.",
        draw.key,
    )


def _choices(draw: Draw, drawn: Drawn, kinds: list[list[Item]]) -> Iterator[tuple[Item, int]]:
    if draw.among is not None:
        taken = Counter(() if draw.repeats else drawn[draw.variable])
        yield from (Counter(drawn[draw.among]) - taken).items()
        return
    used = {item for items in drawn.values() for item in items}
    for kind in kinds:
        fresh = [item for item in kind if item not in used]
        if fresh:
            yield fresh[0], len(fresh)
        if draw.repeats:
            yield from ((item, 1) for item in kind if item in used)


def orders(items: Items, key: Key, most: int) -> list[Items]:
    """Each distinct order of some items. All are equally likely."""
    refuse_too_many(math.factorial(len(items)) // alike_orders(items), key, most)
    found: list[tuple[Items, Items]] = [((), items)]
    for _ in items:
        found = [
            ((*start, item), rest[: (at := rest.index(item))] + rest[at + 1 :])
            for start, rest in found
            for item in dict.fromkeys(rest)
        ]
    return [order for order, _ in found]


def alike_orders(items: Items) -> int:
    """How many permutations of some items give any one order."""
    return math.prod(map(math.factorial, Counter(items).values()))


class Dealer:
    """Makes the choices of a sample of trials, the same on every machine.

    Each place of choice deals from a shuffled deck of its own, so its options come up equally
    often. The `crossed` places instead count through every combination of their options, by the
    number of the trial, which the caller puts in `count`.
    """

    def __init__(self, crossed: Sequence[Hashable] = ()) -> None:
        self.crossed = crossed
        self.decks: dict[Hashable, list[int]] = {}
        # Only `random` itself is promised to give the same numbers in every Python.
        self.random = random.Random(0).random
        self.count = 0

    def choice(self, place: Hashable, options: int) -> int:
        """One of so many options, counted from 0."""
        if place in self.crossed:
            self.count, chosen = divmod(self.count, options)
            return chosen
        deck = self.decks.setdefault((place, options), [])
        if not deck:
            deck += self.shuffled(range(options))
        return deck.pop()

    def shuffled(self, values: Iterable[Value]) -> list[Value]:
        """Some values in a random order."""
        return sorted(values, key=lambda _: self.random())


def options_of(draw: Draw, before: Drawn) -> list[Item]:
    """The items from which a draw takes its first."""
    if draw.among is not None:
        return list(before[draw.among])
    used = set() if draw.repeats else {item for items in before.values() for item in items}
    return [item for item in draw.pool if item not in used]


def dealt(draws: Sequence[Draw], dealer: Dealer) -> Drawn:
    """One outcome of the draws."""
    drawn: Drawn = {}
    for draw in draws:
        options, items = options_of(draw, drawn), []
        for position in range(draw.count):
            if not options:
                raise _too_few(draw)
            at = dealer.choice((draw.variable, position), len(options))
            items.append(options[at] if draw.repeats else options.pop(at))
        drawn[draw.variable] = tuple(items)
    return drawn


def arranged(items: Items, others: Collection[Item], place: Hashable, dealer: Dealer) -> Items:
    """One order of a list. Its rarest item, such as a target, goes to each position in turn; of
    several, one that is among the `others` on show."""
    if not items:
        return items
    counts = Counter(items)
    rest = list(items)
    rest.remove(rarest := min(items, key=lambda item: (counts[item], item not in others)))
    rest = dealer.shuffled(rest)
    rest.insert(dealer.choice(place, len(items)), rarest)
    return tuple(rest)
