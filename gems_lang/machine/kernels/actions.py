"""What operators without children do: the kernels that give the language its meaning."""

from __future__ import annotations

from collections.abc import MutableSequence

from gems_lang.experiments.effects import (
    CUSTOM,
    GREATER,
    IS_ITEM,
    LOOK_THERE,
    RESPOND_WITH,
    SCAN_TO_MATCH,
    WAIT_FOR,
)
from gems_lang.experiments.items import EMPTY, FIRST_NUMBER, TRUE
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.layout import (
    ITEM_MASK,
    RING_MASK,
    SOURCE_MASK,
    Callback,
    Mind,
    Op,
    Run,
    Show,
    Tables,
)

Stm = MutableSequence[int]


@kernel
def slot(mind: Mind, stm: Stm, index: int) -> int:
    """The value in an STM slot, counted from 0."""
    return stm[(mind.top + index) & RING_MASK]


@kernel
def truth(holds: bool, inputs: int) -> int:
    """The value 1 or 0, with the sources of its inputs."""
    return (TRUE if holds else EMPTY) | (inputs & SOURCE_MASK)


@kernel
def same_item(one: int, other: int) -> bool:
    return (one ^ other) & ITEM_MASK == 0


@kernel
def unless_negative(margin: int) -> int:
    """A mask: all ones if a margin is 0 or more, else 0.

    The common effects choose by masks, since a processor cannot predict an evolved program's
    branches. The compiler would turn a shift by 63 back into a branch.
    """
    return ~(margin >> 62)


@kernel
def choose(mask: int, new: int, old: int) -> int:
    return old ^ ((old ^ new) & mask)


@kernel
def on_screen(show: Show, clock: int) -> int:
    """A mask: whether a look at this clock succeeds."""
    return unless_negative((clock - show.onset) | (show.offset - clock))


@kernel
def window_open(run: Run, clock: int) -> int:
    """A mask: whether a response at this clock registers."""
    return unless_negative(clock - run.opens)


@kernel
def from_memory(op: Op, stm: Stm, top: int) -> int:
    """The value that recalling, comparing or clearing makes the attended one."""
    one, other = stm[(top + op.first) & RING_MASK], stm[(top + op.second) & RING_MASK]
    return one & op.recalls | truth(same_item(one, other), one | other) & op.compares


@kernel
def store(op: Op, stm: Stm, top: int, value: int) -> int:
    """Push a value if the operator stores. Returns the new top. Spare places are never read."""
    stm[(top - 1) & RING_MASK] = value
    return top + op.stores


@kernel
def judgement(value: int) -> int:
    """The sources of a value that is a truth value, else 0."""
    return value & SOURCE_MASK & unless_negative(TRUE - (value & ITEM_MASK))


@kernel
def look(mind: Mind, show: Show, value: int, clock: int) -> None:
    seen = on_screen(show, clock)
    mind.current, mind.idle = choose(seen, value, mind.current), seen + 1


@kernel
def mapped(op: Op, tables: Tables, value: int) -> int:
    """What an operator's mapping gives for a value, or -1."""
    for index in range(op.first, op.second):
        if same_item(tables.pairs[index].key, value):
            return tables.pairs[index].value
    return -1


@kernel
def follow_pointer(op: Op, mind: Mind, run: Run, tables: Tables, clock: int) -> None:
    """Look at the stimulus, or prepare the response, that the attended item stands for."""
    pointer = mind.current
    pointed = mapped(op, tables, pointer)
    if pointed < 0:
        mind.idle = 1
    elif op.effect == LOOK_THERE:
        show = tables.shows[run.shows + pointed]
        mind.stimulus = pointed
        look(mind, show, show.value | (pointer & SOURCE_MASK), clock)
    else:
        opened = window_open(run, clock)
        mind.response, mind.idle = choose(opened, pointed, mind.response), opened + 1
        mind.tested |= pointer & SOURCE_MASK & opened


@kernel
def scan(op: Op, mind: Mind, stm: Stm, slots: int) -> int:
    """Compare the attended item with those in STM. Returns how many were compared."""
    inputs, compared, found = mind.current, 0, False
    for index in range(slots):
        value = slot(mind, stm, index)
        if value & ITEM_MASK != EMPTY:
            inputs |= value
            compared += 1
            found |= same_item(value, mind.current)
            if found and op.effect == SCAN_TO_MATCH:
                break
    mind.current = truth(found, inputs)
    return compared


@kernel
def argument(op: Op, mind: Mind, stm: Stm, tables: Tables, index: int) -> int:
    """One of the values that a user's operator reads."""
    if op.first + index >= op.second:
        return EMPTY
    place = tables.pairs[op.first + index].key
    return mind.current if place == 0 else slot(mind, stm, place - 1)


@kernel
def call_user(op: Op, mind: Mind, stm: Stm, tables: Tables, callback: Callback) -> int:
    """Apply a user's operator. Returns the ms that it adds."""
    if callback is None:
        return 0
    a, b = argument(op, mind, stm, tables, 0), argument(op, mind, stm, tables, 1)
    c, d = argument(op, mind, stm, tables, 2), argument(op, mind, stm, tables, 3)
    function = tables.pairs[op.second].value
    item, extra = callback(function, a & ITEM_MASK, b & ITEM_MASK, c & ITEM_MASK, d & ITEM_MASK)
    mind.current = item | ((a | b | c | d) & SOURCE_MASK)
    return extra


@kernel
def act_declared(
    op: Op, mind: Mind, stm: Stm, run: Run, tables: Tables, clock: int, callback: Callback
) -> int:
    """Apply one of the effects that an experiment has to declare. Returns the ms that it adds."""
    effect, extra = op.effect, 0
    if effect == IS_ITEM:
        mind.current = truth(mapped(op, tables, mind.current) >= 0, mind.current)
    elif effect == GREATER:
        one, other = slot(mind, stm, op.first), slot(mind, stm, op.second)
        mind.current = truth(one & ITEM_MASK > other & ITEM_MASK >= FIRST_NUMBER, one | other)
    elif effect in (LOOK_THERE, RESPOND_WITH):
        follow_pointer(op, mind, run, tables, clock)
    elif effect == WAIT_FOR:
        mind.stimulus = op.first
        return max(0, tables.shows[run.shows + op.first].onset - clock)
    elif effect == CUSTOM:
        extra = mind.items = call_user(op, mind, stm, tables, callback)
    else:
        mind.items = scan(op, mind, stm, tables.constants[0].slots)
        extra = mind.items * op.item_time
    mind.timed |= 1 << effect if extra else 0
    return extra


@kernel
def faded(value: int, show: Show, tables: Tables) -> int:
    """A value, or nothing if it is one of the items seen at a stimulus."""
    for index in range(show.start, show.start + show.count):
        item = tables.items[index]
        if same_item(value, item) and value & item & SOURCE_MASK:
            return EMPTY
    return value


@kernel
def forget(mind: Mind, stm: Stm, show: Show, tables: Tables) -> None:
    """Drop a stimulus's items from attention and STM."""
    mind.current = faded(mind.current, show, tables)
    for index in range(tables.constants[0].slots):
        stm[(mind.top + index) & RING_MASK] = faded(slot(mind, stm, index), show, tables)
