"""Kernels that read and change the simulated person's attention, STM and response."""

from __future__ import annotations

from collections.abc import MutableSequence

from gems_lang.experiments.items import EMPTY, FIRST_NUMBER, TRUE
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.layout import (
    EARLY,
    ITEM_MASK,
    RING_MASK,
    SOURCE_MASK,
    Mind,
    Op,
    Run,
    Show,
    Tables,
)

# An item that has faded: it fills its slot, and matches nothing that is shown.
BLURRED = FIRST_NUMBER - 1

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
def filled(mind: Mind, value: int) -> int:
    """A number whose top bit in each lane says that a value has an item there."""
    return (value & ITEM_MASK) + mind.fill


@kernel
def from_memory(op: Op, mind: Mind, stm: Stm, top: int) -> int:
    """The value that recalling, comparing or clearing makes the attended one."""
    one, other = stm[(top + op.first) & RING_MASK], stm[(top + op.second) & RING_MASK]
    same = ~filled(mind, one ^ other) >> (mind.rise & 31) & mind.ones
    return one & op.recalls | (same | (one | other) & SOURCE_MASK) & op.compares


@kernel
def store(op: Op, stm: Stm, top: int, value: int) -> int:
    """Push a value if the operator stores. Returns the new top. Spare places are never read."""
    stm[(top - 1) & RING_MASK] = value
    return top + op.stores


@kernel
def log_edge(mind: Mind, edge: int, clock: int) -> None:
    """Record that the act depends on whether the clock has reached `edge`."""
    if clock >= edge:
        mind.earliest = max(mind.earliest, edge)
    else:
        mind.latest = min(mind.latest, edge - 1)


@kernel
def log_window(mind: Mind, show: Show, clock: int) -> None:
    if show.offset >= 0:
        log_edge(mind, show.onset, clock)
        log_edge(mind, show.offset + 1, clock)


@kernel
def look(mind: Mind, show: Show, value: int, clock: int) -> None:
    seen = on_screen(show, clock)
    mind.current, mind.idle = choose(seen, value, mind.current), seen + 1
    log_window(mind, show, clock)


@kernel
def attend(mind: Mind, stimulus: int, sources: int, run: Run, tables: Tables, clock: int) -> int:
    """Move attention to a stimulus, and look. Returns the ms that the move adds.

    Attention takes its first place, and goes to wait at an empty one, at no cost.
    """
    show = tables.shows[run.shows + stimulus]
    look(mind, show, show.value | (sources & SOURCE_MASK), clock)
    costly = mind.place >= 0 and not mind.idle
    mind.moved = 0 if mind.place == stimulus else 1 if costly else -1
    mind.stimulus = mind.place = stimulus
    return tables.constants[0].shift if mind.moved > 0 else 0


@kernel
def prepare(mind: Mind, response: int, op: Op, run: Run, tables: Tables, clock: int) -> int:
    """Prepare a response, if there is one. Returns the ms that an earlier one adds or saves."""
    mind.idle = 1
    if response <= 0:
        return 0
    log_edge(mind, run.opens, clock)
    if not window_open(run, clock):
        return 0
    earlier, mind.response, mind.idle = mind.response & ~EARLY, response, 0
    if earlier == response:
        mind.changed = -1
        return -min(op.time, tables.constants[0].priming)
    mind.changed = 1 if earlier else 0
    return mind.changed * tables.constants[0].switch


@kernel
def blur(mind: Mind, stm: Stm, slots: int) -> None:
    """Let the items that came from the first of the stimuli in STM fade."""
    sources = 0
    for index in range(slots):
        sources |= slot(mind, stm, index) & SOURCE_MASK
    for index in range(slots):
        if slot(mind, stm, index) & sources & -sources:
            stm[(mind.top + index) & RING_MASK] = BLURRED | (slot(mind, stm, index) & SOURCE_MASK)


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
