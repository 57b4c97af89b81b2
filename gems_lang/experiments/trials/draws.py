"""Draw items for a trial's variables, visiting each pattern of equal and unequal items once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import Key, Mistake
from gems_lang.experiments.limits import MOST_TRIALS

Items = tuple[Item, ...]
Drawn = dict[str, Items]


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


def refuse_too_many(count: int, key: Key) -> None:
    """Stop before an experiment outgrows the limit on trials."""
    if count > MOST_TRIALS:
        raise Mistake(
            f"this gives more than {MOST_TRIALS:,} distinct trials. Use fewer items or less noise, "
            "and let trials fold: keep fold = true, and declare tells_items_apart = false for "
            "Python operators that only test items for equality.",
            key,
        )


def outcomes(draws: Sequence[Draw], stands_out: Callable[[Item], bool]) -> list[tuple[Drawn, int]]:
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
            found = _extended(found, draw, list(kinds.values()))
    return found


def _extended(
    found: list[tuple[Drawn, int]], draw: Draw, kinds: list[list[Item]]
) -> list[tuple[Drawn, int]]:
    longer = []
    for drawn, ways in found:
        choices = list(_choices(draw, drawn, kinds))
        if not choices:
            raise Mistake(
                "there are too few items to draw this many different ones. Add items, or allow "
                "them to recur with repeats = true.",
                draw.key,
            )
        for item, alike in choices:
            longer.append((drawn | {draw.variable: (*drawn[draw.variable], item)}, ways * alike))
        refuse_too_many(len(longer), draw.key)
    return longer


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


def orders(items: Items, key: Key) -> list[tuple[Items, int]]:
    """Each distinct order of some items, and how many permutations give it."""
    shuffle = Draw("order", (), "items", len(items), False, key)
    found: list[tuple[Drawn, int]] = [({"items": items, "order": ()}, 1)]
    for _ in items:
        found = _extended(found, shuffle, [])
    return [(drawn["order"], ways) for drawn, ways in found]
