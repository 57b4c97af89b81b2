"""The kinds of trial that a design can show, before any operator tells their items apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from gems_lang.experiments.definition import Definition
from gems_lang.experiments.items import Item
from gems_lang.experiments.trials.blocks import (
    displays_of,
    interchangeable,
    listed,
    parts_of,
    sampled,
)
from gems_lang.experiments.trials.conditions import design
from gems_lang.experiments.trials.draws import TooMany

_WORTH_LISTING = 200


@dataclass(frozen=True)
class Possibility:
    """For each stimulus, what each of its items may be; and the correct response's number."""

    shown: tuple[tuple[frozenset[Item], ...], ...]
    correct: int


def possibilities(definition: Definition, most_displays: int | None = None) -> list[Possibility]:
    """The distinct kinds of trial in the whole design, whatever `keep` leaves of it."""
    return list(dict.fromkeys([*_designed(definition), *_recorded(definition, most_displays)]))


def _recorded(definition: Definition, most: int | None) -> Iterator[Possibility]:
    """The displays of the conditions that the design leaves to the data."""
    if not (displays := displays_of(definition)):
        return
    from gems_lang.experiments.trials.recorded import answer_by_level, read_displays

    parts, cells = parts_of(definition), design(definition)
    responses = [str(name) for name in definition["responses"]]
    displays = [one for one in displays if not parts.get(one.condition, True)]
    displays = displays[:: 1 + len(displays) // most] if most else displays
    alone = cache(lambda items: tuple(frozenset([one]) for one in items))
    for display, (shown, told) in zip(displays, read_displays(displays, definition), strict=True):
        correct: int | None = told
        if display.correct is None:
            correct = answer_by_level(display.condition, cells[display.condition], responses)
        if correct is not None:
            yield Possibility(tuple(map(alone, shown)), correct)


def _designed(definition: Definition) -> Iterator[Possibility]:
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
