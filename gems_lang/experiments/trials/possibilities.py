"""The kinds of trial that a design can show, before any operator tells their items apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from gems_lang.experiments.definition import Definition
from gems_lang.experiments.items import Item
from gems_lang.experiments.trials.blocks import Part, displays_of, parts_of
from gems_lang.experiments.trials.conditions import design
from gems_lang.experiments.trials.draws import TooMany

if TYPE_CHECKING:
    from gems_lang.experiments.people.records import Display

_WORTH_LISTING = 200


@dataclass(frozen=True)
class Possibility:
    """For each stimulus, what each of its items may be; and the correct response's number."""

    shown: tuple[tuple[frozenset[Item], ...], ...]
    correct: int


def possibilities(definition: Definition, most_displays: int | None = None) -> list[Possibility]:
    """The distinct kinds of trial in the whole design, whatever `keep` leaves of it."""
    parts = parts_of(definition)
    found = [one for own in parts.values() for part in own for one in _designed(part)]
    if displays := [one for one in displays_of(definition) if not parts.get(one.condition, True)]:
        step = 1 + len(displays) // most_displays if most_displays else 1
        found += _recorded(displays[::step], definition)
    return list(dict.fromkeys(found))


def _recorded(displays: list[Display], definition: Definition) -> Iterator[Possibility]:
    from gems_lang.experiments.trials.recorded import answers_by_level, read_displays

    by_level = answers_by_level(definition, design(definition))
    alone = cache(lambda items: tuple(frozenset([one]) for one in items))
    for display, (shown, told) in zip(displays, read_displays(displays, definition), strict=True):
        correct = by_level.get(display.condition) if display.correct is None else told
        if correct is not None:
            yield Possibility(tuple(map(alone, shown)), correct)


def _designed(part: Part) -> Iterator[Possibility]:
    in_order = replace(part, entry=part.entry | {"shuffle": []})
    try:
        found = in_order.listed(lambda item: False, _WORTH_LISTING)
    except TooMany:
        found = in_order.sampled(_WORTH_LISTING // 4)
    alike = in_order.interchangeable()
    for shown, correct, _ in found:
        sets = (tuple(alike.get(one) or frozenset([one]) for one in some) for some in shown)
        yield Possibility(tuple(sets), correct)
