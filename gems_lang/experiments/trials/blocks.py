"""The [[trials]] entries and table rows that say what is shown and what is correct."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from gems_lang.experiments.definition import Definition, Row, TrialsTable
from gems_lang.experiments.items import WITHHOLD, Item, held
from gems_lang.experiments.keys import Key, Mistake, as_list, choose, refuse_repeats, required
from gems_lang.experiments.limits import LONGEST_LIST
from gems_lang.experiments.trials.classes import Shown, ToldApart
from gems_lang.experiments.trials.conditions import (
    Levels,
    crossing,
    design,
    is_selected,
    level_choices,
    pooled_factors,
    selection,
    whole_number,
)
from gems_lang.experiments.trials.draws import (
    Dealer,
    Draw,
    Drawn,
    Items,
    alike_orders,
    arranged,
    dealt,
    options_of,
    orders,
    outcomes,
    refuse_too_many,
)

if TYPE_CHECKING:
    from gems_lang.experiments.people.records import Display

Presentation = tuple[Shown, int, int]
"""The items, the correct response's number, and how many equally likely trials these stand for."""


# A sample may be this many times its intended size, to cross its main choices in full.
_ROOM_FOR_BALANCE = 4


def parts_of(definition: Definition) -> dict[str, list[Part]]:
    """For each condition of the design, its entries, each in every cell that it applies to."""
    choices, pooled = level_choices(definition), crossing(pooled_factors(definition))
    entries = {("trials", at): entry for at, entry in enumerate(definition.get("trials", []))}
    for at, row in enumerate(rows_of(definition)):
        entries["table", at] = _row_entry(row, definition, ("table", at))
    chosen = [
        (key, entry, selection(entry.get("when", {}), choices, (*key, "when")))
        for key, entry in entries.items()
    ]
    return {
        name: [
            Part(definition, key, entry, cell)
            for cell in ({"condition": name} | levels | others for others in pooled)
            for key, entry, when in chosen
            if is_selected(cell, when)
        ]
        for name, levels in design(definition).items()
    }


def displays_of(definition: Definition) -> Sequence[Display]:
    """The distinct displays in the human data, if those say what was shown."""
    trials = definition.get("human", {}).get("trials")
    return () if trials is None else trials.displays


def rows_of(definition: Definition) -> list[Row]:
    """The rows of the trial table, once its file has been read."""
    rows = definition.get("table", [])
    return [] if isinstance(rows, str) else rows


def table_columns(definition: Definition) -> tuple[list[str], list[str]]:
    """The columns of a trial table that hold items, and those that pick a condition."""
    return list(definition["stimuli"]), [*definition.get("factors", {}), "condition"]


def _row_entry(row: Row, definition: Definition, key: Key) -> TrialsTable:
    stimuli, factors = table_columns(definition)
    known = dict.fromkeys([*stimuli, *factors, "correct", "weight"])
    cells = {choose(column, known, "column", (*key, column)): cell for column, cell in row.items()}
    return {
        "show": {name: cells[name] for name in stimuli if name in cells},
        "when": {name: cells[name] for name in factors if name in cells},
        "correct": required(cells, "correct", key, f'"{WITHHOLD}"'),
        "weight": row_weight(cells, key),
    }


def row_weight(row: Row, key: Key = ()) -> float:
    """A row's weight, which must be above 0."""
    weight = row.get("weight", 1)
    if not isinstance(weight, int | float) or weight <= 0:
        raise Mistake(f"a weight must be a number above 0, not {weight}", (*key, "weight"))
    return weight


@dataclass(frozen=True)
class Part:
    """The entry at a key, in one cell of the design. A table's row is one that draws nothing."""

    definition: Definition
    key: Key
    entry: TrialsTable
    levels: Levels

    def listed(self, told_apart: ToldApart, most: int) -> list[Presentation]:
        """All that it shows. Raises TooMany past `most`."""
        named, shuffled, key = self._named_items(), self._shuffled(), (*self.key, "shuffle")
        found: list[Presentation] = []
        for drawn, ways in outcomes(self._draws, lambda one: one in named or told_apart(one), most):
            shown, correct = self._outcome(drawn)
            lists = [
                orders(items, key, most) if name in shuffled else [items]
                for name, items in shown.items()
            ]
            refuse_too_many(len(found) + math.prod(map(len, lists)), key, most)
            ways *= math.prod(alike_orders(shown[name]) for name in shuffled)
            found += [(one, correct, ways) for one in itertools.product(*lists)]
        return found

    def sampled(self, size: int) -> list[Presentation]:
        """About `size` of its trials, the same each time, and balanced in what matters most."""
        crossed, combinations = [], 1
        for place, options in self._main_choices():
            if combinations == 1 or combinations * options <= _ROOM_FOR_BALANCE * size:
                crossed.append(place)
                combinations *= options
        dealer, shuffled, found = Dealer(crossed), self._shuffled(), []
        for number in range(combinations * max(1, size // combinations)):
            dealer.count = number
            shown, correct = self._outcome(dealt(self._draws, dealer))
            for name in shuffled:
                others = {item for other, items in shown.items() if other != name for item in items}
                shown[name] = arranged(shown[name], others, name, dealer)
            found.append((tuple(shown.values()), correct, 1))
        return found

    def interchangeable(self) -> dict[Item, frozenset[Item]]:
        """For each item that it draws but does not name, all that it could have drawn instead."""
        pools, kinds = [set(draw.pool) for draw in self._draws], defaultdict(list)
        for item in set().union(*pools) - self._named_items():
            kinds[tuple(item in pool for pool in pools)].append(item)
        return {item: kind for kind in map(frozenset, kinds.values()) for item in kind}

    def _main_choices(self) -> Iterator[tuple[Hashable, int]]:
        """The choices that a sample should cross, with their numbers of options: the position in
        each shuffled list, the draws that name a response or place, and those from another draw."""
        drawn = dealt(self._draws, Dealer())
        shown, _ = self._outcome(drawn)
        for name in self._shuffled():
            yield name, len(shown[name]) or 1
        before: Drawn = {}
        for draw in self._draws:
            if draw.count and (draw in self._naming() or draw.among is not None):
                yield (draw.variable, 0), len(options_of(draw, before))
            before[draw.variable] = drawn[draw.variable]

    def _shuffled(self) -> list[str]:
        key, names = (*self.key, "shuffle"), self.entry.get("shuffle", [])
        stimuli = self.definition["stimuli"]
        return [*dict.fromkeys(choose(name, stimuli, "stimulus", key) for name in names)]

    @cached_property
    def _draws(self) -> list[Draw]:
        draws: dict[str, Draw] = {}
        sets = self.definition.get("items", {})
        for name, value in self.entry.get("draw", {}).items():
            key = (*self.key, "draw", name)
            if name in self.levels:
                raise Mistake(f"{name} is a factor already. Give the variable another name.", key)
            table = value if isinstance(value, dict) else {"from": value}
            among, pool = None, required(table, "from", key, '"pictures"')
            if _is_variable(pool):
                among, pool = choose(pool[1:], draws, "earlier variable", key), []
            elif isinstance(pool, str):
                pool = sets[choose(pool, sets, "set of [items]:", key)]
            refuse_repeats(pool, key)
            count = whole_number(table.get("count", 1), self.levels, (*key, "count"), LONGEST_LIST)
            repeats = table.get("repeats", False)
            draws[name] = Draw(name, tuple(map(held, pool)), among, count, repeats, key)
        return list(draws.values())

    def _named_items(self) -> set[Item]:
        """Items whose identity matters to the entry: those that it spells out, and those that may
        be drawn to name a stimulus or the correct response."""
        named = {item for value in self.entry.get("show", {}).values() for item in as_list(value)}
        words = {str(item).casefold() for item in named}
        named |= {level for name, level in self.levels.items() if f"${name}".casefold() in words}
        return named.union(*(draw.pool for draw in self._naming()))

    def _naming(self) -> list[Draw]:
        """The draws whose items may come to name a stimulus or the correct response."""
        words = (*self.entry.get("show", {}), self.entry.get("correct"))
        naming, found = {str(word).casefold() for word in words}, []
        for draw in reversed(self._draws):
            if f"${draw.variable}".casefold() in naming:
                found.append(draw)
                naming.add(f"${draw.among}".casefold())
        return found

    def _outcome(self, drawn: Drawn) -> tuple[dict[str, Items], int]:
        """What each stimulus shows, and the correct response's number."""
        values = {factor: (level,) for factor, level in self.levels.items()} | drawn
        stimuli, responses = self.definition["stimuli"], self.definition["responses"]
        shown: dict[str, Items] = dict.fromkeys(stimuli, ())
        for place, value in required(self.entry, "show", self.key, '{ cue = "left" }').items():
            key = (*self.key, "show", place)
            name = choose(_name_in(place, values, key), stimuli, "stimulus", key)
            shown[name] += _filled(value, values, key)
            if len(shown[name]) > LONGEST_LIST:
                raise Mistake(f"a list holds at most {LONGEST_LIST} items", key)
            if len(shown[name]) > 1 and not stimuli[name].get("list"):
                raise Mistake(
                    f"{name} shows one item, not {len(shown[name])}. "
                    "To show several, give the stimulus list = true.",
                    key,
                )
        key, names = (*self.key, "correct"), [WITHHOLD, *map(str, responses)]
        word = _name_in(required(self.entry, "correct", self.key, f'"{names[1]}"'), values, key)
        return shown, names.index(choose(word or WITHHOLD, names, "response", key))


def _is_variable(value: object) -> bool:
    return isinstance(value, str) and value.startswith("$")


def _filled(value: Item | list[Item], values: Drawn, key: Key) -> Items:
    items: list[Item] = []
    for one in as_list(value):
        if _is_variable(one):
            items += values[choose(one[1:], values, "variable or factor", key)]
        elif one != "":
            items.append(held(one))
    return tuple(items)


def _name_in(value: Item, values: Drawn, key: Key) -> str:
    return " ".join(map(str, _filled(value, values, key)))
