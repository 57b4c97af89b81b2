"""Blocks: the [[trials]] entries and table rows that say what is shown and what is correct."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gems_lang.experiments.definition import Definition, Row, StimulusTable, TrialsTable
from gems_lang.experiments.items import WITHHOLD, Item, held
from gems_lang.experiments.keys import (
    Key,
    Mistake,
    as_list,
    choose,
    refuse_repeats,
    required,
)
from gems_lang.experiments.limits import LONGEST_LIST
from gems_lang.experiments.trials.classes import Shown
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


@dataclass(frozen=True)
class Block:
    """One entry, and its key in the definition. A table's row is a block that draws nothing."""

    entry: TrialsTable
    key: Key

    def unshuffled(self) -> Block:
        """The block with its lists in the order in which it gives them."""
        return Block(self.entry | {"shuffle": []}, self.key)


def parts_of(definition: Definition) -> dict[str, list[tuple[Block, Levels]]]:
    """For each condition of the design, its blocks, each in every cell that it applies to."""
    choices, pooled = level_choices(definition), crossing(pooled_factors(definition))
    blocks = [
        (block, selection(block.entry.get("when", {}), choices, (*block.key, "when")))
        for block in _blocks(definition)
    ]
    return {
        name: [
            (block, cell)
            for cell in ({"condition": name} | levels | others for others in pooled)
            for block, when in blocks
            if is_selected(cell, when)
        ]
        for name, levels in design(definition).items()
    }


def displays_of(definition: Definition) -> Sequence[Display]:
    """The distinct displays in the human data, if those say what was shown."""
    trials = definition.get("human", {}).get("trials")
    return () if trials is None else trials.displays


def _blocks(definition: Definition) -> list[Block]:
    """The generators and the rows of the trial table."""
    blocks = [
        Block(entry, ("trials", index)) for index, entry in enumerate(definition.get("trials", []))
    ]
    for index, row in enumerate(rows_of(definition)):
        blocks.append(Block(_row_entry(row, definition, ("table", index)), ("table", index)))
    return blocks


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
    weight = cells.get("weight", 1)
    if not isinstance(weight, int | float) or weight <= 0:
        raise Mistake(f"a weight must be a number above 0, not {weight}", (*key, "weight"))
    return {
        "show": {name: cells[name] for name in stimuli if name in cells},
        "when": {name: cells[name] for name in factors if name in cells},
        "correct": required(cells, "correct", key, f'"{WITHHOLD}"'),
        "weight": weight,
    }


def _is_variable(value: object) -> bool:
    return isinstance(value, str) and value.startswith("$")


def listed(
    block: Block,
    levels: Levels,
    definition: Definition,
    told_apart: Callable[[Item], bool],
    most: int,
) -> list[Presentation]:
    """All that a block shows in one cell of the design. Raises TooMany past `most`."""
    draws = _draws(block, levels, definition)
    named = _named_items(block, levels, draws)
    shuffled, key = _shuffled(block, definition), (*block.key, "shuffle")
    found: list[Presentation] = []
    for drawn, ways in outcomes(draws, lambda item: item in named or told_apart(item), most):
        shown, correct = _outcome(block, levels, drawn, definition)
        lists = [
            orders(items, key, most) if name in shuffled else [items]
            for name, items in shown.items()
        ]
        refuse_too_many(len(found) + math.prod(map(len, lists)), key, most)
        ways *= math.prod(alike_orders(shown[name]) for name in shuffled)
        found += [(one, correct, ways) for one in itertools.product(*lists)]
    return found


def sampled(block: Block, levels: Levels, definition: Definition, size: int) -> list[Presentation]:
    """About `size` of a block's trials, the same each time, and balanced in what matters most."""
    draws, shuffled = _draws(block, levels, definition), _shuffled(block, definition)
    crossed, combinations = [], 1
    for place, options in _main_choices(block, levels, draws, definition):
        if combinations == 1 or combinations * options <= _ROOM_FOR_BALANCE * size:
            crossed.append(place)
            combinations *= options
    dealer, found = Dealer(crossed), []
    for number in range(combinations * max(1, size // combinations)):
        dealer.start(number)
        shown, correct = _outcome(block, levels, dealt(draws, dealer), definition)
        for name in shuffled:
            others = {item for other, items in shown.items() if other != name for item in items}
            shown[name] = arranged(shown[name], others, name, dealer)
        found.append((tuple(shown.values()), correct, 1))
    return found


def interchangeable(
    block: Block, levels: Levels, definition: Definition
) -> dict[Item, frozenset[Item]]:
    """For each item that a block draws but does not name, all that it could have drawn instead."""
    draws = _draws(block, levels, definition)
    named, pools = _named_items(block, levels, draws), [set(draw.pool) for draw in draws]
    kinds = defaultdict(list)
    for item in set().union(*pools) - named:
        kinds[tuple(item in pool for pool in pools)].append(item)
    return {item: kind for kind in map(frozenset, kinds.values()) for item in kind}


def _main_choices(
    block: Block, levels: Levels, draws: list[Draw], definition: Definition
) -> Iterator[tuple[Hashable, int]]:
    """The choices that a sample should cross, with their numbers of options: the position in each
    shuffled list, the draws that name a response or place, and those from an earlier draw."""
    drawn = dealt(draws, Dealer())
    shown, _ = _outcome(block, levels, drawn, definition)
    for name in _shuffled(block, definition):
        yield name, len(shown[name]) or 1
    naming = _naming(block, draws)
    before: Drawn = {}
    for draw in draws:
        if draw.count and (draw in naming or draw.among is not None):
            yield (draw.variable, 0), len(options_of(draw, before))
        before[draw.variable] = drawn[draw.variable]


def _shuffled(block: Block, definition: Definition) -> list[str]:
    key, names = (*block.key, "shuffle"), block.entry.get("shuffle", [])
    return [*dict.fromkeys(choose(name, definition["stimuli"], "stimulus", key) for name in names)]


def _outcome(
    block: Block, levels: Levels, drawn: Drawn, definition: Definition
) -> tuple[dict[str, Items], int]:
    values: Drawn = {factor: (level,) for factor, level in levels.items()}
    values |= drawn
    shown = _shown(block, values, definition["stimuli"])
    return shown, _correct(block, values, definition["responses"])


def _draws(block: Block, levels: Levels, definition: Definition) -> list[Draw]:
    draws: dict[str, Draw] = {}
    sets = definition.get("items", {})
    for variable, value in block.entry.get("draw", {}).items():
        key = (*block.key, "draw", variable)
        if variable in levels:
            raise Mistake(f"{variable} is a factor already. Give the variable another name.", key)
        table = value if isinstance(value, dict) else {"from": value}
        source = required(table, "from", key, '"pictures"')
        among, pool = None, []
        if _is_variable(source):
            among = choose(source[1:], draws, "earlier variable", key)
        elif isinstance(source, str):
            pool = sets[choose(source, sets, "set of [items]:", key)]
        else:
            pool = source
        refuse_repeats(pool, key)
        count = whole_number(table.get("count", 1), levels, (*key, "count"), LONGEST_LIST)
        repeats = table.get("repeats", False)
        draws[variable] = Draw(variable, tuple(map(held, pool)), among, count, repeats, key)
    return list(draws.values())


def _named_items(block: Block, levels: Levels, draws: list[Draw]) -> set[Item]:
    """Items whose identity matters to the block: those that it spells out, and those that may
    be drawn to name a stimulus or the correct response."""
    show = block.entry.get("show", {})
    named = {item for value in show.values() for item in as_list(value)}
    words = {str(item).casefold() for item in named}
    named |= {level for factor, level in levels.items() if f"${factor}".casefold() in words}
    return named.union(*(draw.pool for draw in _naming(block, draws)))


def _naming(block: Block, draws: list[Draw]) -> list[Draw]:
    """The draws whose items may come to name a stimulus or the correct response."""
    words = (*block.entry.get("show", {}), block.entry.get("correct"))
    naming, found = {str(word).casefold() for word in words}, []
    for draw in reversed(draws):
        if f"${draw.variable}".casefold() in naming:
            found.append(draw)
            naming.add(f"${draw.among}".casefold())
    return found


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


def _shown(block: Block, values: Drawn, stimuli: dict[str, StimulusTable]) -> dict[str, Items]:
    shown: dict[str, Items] = dict.fromkeys(stimuli, ())
    for place, value in required(block.entry, "show", block.key, '{ cue = "left" }').items():
        key = (*block.key, "show", place)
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
    return shown


def _correct(block: Block, values: Drawn, responses: Sequence[Item]) -> int:
    key = (*block.key, "correct")
    value = required(block.entry, "correct", block.key, f'"{responses[0]}"')
    names = [WITHHOLD, *map(str, responses)]
    return names.index(choose(_name_in(value, values, key) or WITHHOLD, names, "response", key))
