"""Kernels for what drives each response's accumulator in a race."""

from __future__ import annotations

import math

from gems_lang.experiments import items
from gems_lang.experiments.effects import RACE, RACE_ALIKE, RACE_TO_LIKEST, RACE_TO_UNLIKEST
from gems_lang.experiments.items import FIRST_NUMBER, FIRST_SYMBOL
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.layout import ITEM_MASK, Op, Run, Tables
from gems_lang.machine.kernels.mind import BLURRED

number_of = kernel(items.number_of)


@kernel
def is_among_places(op: Op) -> bool:
    return op.effect in (RACE_TO_LIKEST, RACE_TO_UNLIKEST)


@kernel
def likeness(one: int, other: int, tables: Tables) -> float:
    """How alike two items are, from 0 to 1. Without a table they are the same or not."""
    if len(tables.likeness) and min(one, other) >= FIRST_SYMBOL and max(one, other) < BLURRED:
        row = (one - FIRST_SYMBOL) * tables.constants[0].symbols
        return tables.likeness[row + other - FIRST_SYMBOL]
    return 1.0 if one == other else 0.0


@kernel
def evidence(op: Op, attended: int, stored: int, tables: Tables) -> float:
    """How far a race of two responses leans to its second. With nothing to go on, it is level."""
    if op.effect == RACE_ALIKE:
        known = min(attended, stored) >= FIRST_SYMBOL and stored != BLURRED
        return likeness(attended, stored, tables) - op.criterion if known else 0.0
    if attended < FIRST_NUMBER:
        return 0.0
    if op.effect == RACE:
        return number_of(attended) - op.criterion
    return number_of(attended) - number_of(stored) if stored >= FIRST_NUMBER else 0.0


@kernel
def drive(op: Op, response: int, attended: int, stored: int, run: Run, tables: Tables) -> float:
    """A response's drive, or NaN if it is not in the race. The drives of a race sum to 0."""
    if not is_among_places(op):
        if response != op.first and response != op.second:
            return math.nan
        leaning = evidence(op, attended & ITEM_MASK, stored & ITEM_MASK, tables)
        return leaning if response == op.second else -leaning
    own, total, count = math.nan, 0.0, 0
    for index in range(op.first, op.second):
        pair = tables.pairs[index]
        show = tables.shows[run.shows + pair.key]
        if show.count:
            alike = likeness(attended & ITEM_MASK, show.value & ITEM_MASK, tables)
            own, total, count = alike if pair.value == response else own, total + alike, count + 1
    # The places share attention, so each gains evidence more slowly when there are more of them.
    return (
        (own - total / max(1, count))
        / max(1, count - 1)
        * (1.0 if op.effect == RACE_TO_LIKEST else -1.0)
    )
