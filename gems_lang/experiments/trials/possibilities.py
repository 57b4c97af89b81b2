"""The kinds of trial that a design can show, before any operator tells their items apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import Table
from gems_lang.experiments.trials.blocks import interchangeable, listed, parts_of, sampled
from gems_lang.experiments.trials.draws import TooMany

_WORTH_LISTING = 200


@dataclass(frozen=True)
class Possibility:
    """For each stimulus, what each of its items may be; and the correct response's number."""

    shown: tuple[tuple[frozenset[Item], ...], ...]
    correct: int


def possibilities(definition: Table) -> list[Possibility]:
    """The distinct kinds of trial in the whole design, whatever `keep` leaves of it."""
    return list(dict.fromkeys(_designed(definition)))


def _designed(definition: Table) -> Iterator[Possibility]:
    for parts in parts_of(definition).values():
        for block, levels in parts:
            in_order = block.unshuffled()
            try:
                found = listed(in_order, levels, definition, lambda item: False, _WORTH_LISTING)
            except TooMany:
                found = sampled(in_order, levels, definition, _WORTH_LISTING // 4)
            alike = interchangeable(block, levels, definition)
            for shown, correct, _ in found:
                sets = (tuple(alike.get(one) or frozenset([one]) for one in some) for some in shown)
                yield Possibility(tuple(sets), correct)
