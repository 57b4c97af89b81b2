"""A kernel that sums up, for each node, how it was used on all trials."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gems_lang.experiments.effects import (
    COMPARE,
    CUSTOM,
    FOR_EACH,
    GREATER,
    RECALL,
    REPEAT_UNTIL,
    STORE,
    WAIT_FOR,
    WRITES_CURRENT,
    WRITES_RESPONSE,
)
from gems_lang.experiments.items import EMPTY
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.flow import ITEM_READ, added_time
from gems_lang.machine.kernels.layout import (
    ENTERED,
    FORGOT,
    ITEM_MASK,
    NEVER,
    NEXT_ITEM,
    RING,
    TESTED,
    TIMED_OUT,
    Event,
    Op,
    Ops,
    Outcome,
    Run,
    Tables,
)

UNSET = -1
VARIES = -2


@dataclass
class Usage:
    """One node, over all its executions.

    It can run from `earliest` to `latest` ms later (the first is never above 0) and do the same.
    `spare` is how much later all its trials could end with response time 0, or -1 if they cannot.
    `turns` counts a for-each's looks, any in which it timed out too, or a repeat's failed tests.
    `changes` is 1 if it ever changed the attended item or STM, or added time. A wait for a
    stimulus came `least` to `most` ms before it. Without the pushes whose items are never read,
    `first` and `second` would be the slots that it reads, from 0.
    """

    entries: int = 0
    timeouts: int = 0
    turns: int = 0
    changes: int = 0
    earliest: int = 0
    latest: int = 0
    spare: int = 0
    least: int = 0
    most: int = 0
    first: int = 0
    second: int = 0


@kernel
def keep_side(usage: Usage, clock: int, edge: int) -> None:
    """Narrow a node's range so that it stays before the clock `edge`, or not before it."""
    if clock >= edge:
        usage.earliest = max(usage.earliest, edge - clock)
    else:
        usage.latest = min(usage.latest, edge - 1 - clock)


@kernel
def keep_windows(usage: Usage, event: Event, op: Op, run: Run, tables: Tables) -> None:
    """Narrow a node's range by each edge in time that decides what this event does."""
    keep_side(usage, event.clock, run.limit + 1)
    if event.kind == TIMED_OUT or (event.kind == ENTERED and op.arity):
        return
    if op.writes == WRITES_RESPONSE:
        keep_side(usage, event.clock, run.opens)
    if event.stimulus >= 0:
        show = tables.shows[run.shows + event.stimulus]
        if show.offset >= 0:
            keep_side(usage, event.clock, show.onset)
            keep_side(usage, event.clock, show.offset + 1)
            keep_side(usage, event.clock, show.forgotten)
    # An item is forgotten wherever it is held, so only moving it can come before or after.
    if run.horizon < run.limit and op.reads and op.effect not in (STORE, RECALL):
        extra = event.items if op.effect == CUSTOM else event.items * op.item_time
        for stimulus in range(tables.constants[0].stimuli):
            keep_side(usage, event.clock - extra, tables.shows[run.shows + stimulus].forgotten)


@kernel
def closed_up(known: int, slot: int, fillers: int) -> int:
    """Where a slot's item would be without the fillers, if that agrees with what is `known`."""
    moved = slot
    for nearer in range(slot):
        moved -= fillers >> nearer & 1
    return moved if known in (UNSET, moved) else VARIES


@kernel
def note_slots(usage: Usage, op: Op, fillers: int) -> None:
    """`fillers` has a bit for each slot that holds an item which is never read."""
    if op.effect in (RECALL, COMPARE, GREATER):
        usage.first = closed_up(usage.first, op.first, fillers)
        usage.second = closed_up(usage.second, op.second, fillers)
    elif op.effect == CUSTOM:
        for slot in range(RING):
            if op.reads >> (slot + 1) and fillers >> slot & 1:
                usage.first = VARIES


@kernel
def survey_trial(
    events: Sequence[Event],
    start: int,
    outcome: Outcome,
    run: Run,
    ops: Ops,
    tables: Tables,
    flags: Sequence[int],
    usages: Sequence[Usage],
) -> None:
    """Add one trial's events to their nodes' usage."""
    spare = max(-1, min(run.origin, run.limit) - outcome.clock)
    if events[outcome.events - 1].kind == TIMED_OUT:
        spare = NEVER
    current = stored = fillers = clock = 0
    position = UNSET
    for index in range(start, outcome.events):
        event = events[index]
        before, current = current, event.current
        if event.kind == FORGOT:
            continue
        usage, op = usages[event.position], ops[event.row]
        arrival, clock = clock + op.time, event.clock
        again, position = position == event.position, event.position
        usage.spare = min(usage.spare, spare)
        keep_windows(usage, event, op, run, tables)
        if event.kind == TESTED:
            usage.turns += 1 if op.effect == REPEAT_UNTIL and current & ITEM_MASK == EMPTY else 0
            continue
        if event.kind == NEXT_ITEM:
            usage.turns += 1
            continue
        usage.entries += 1
        if event.kind == TIMED_OUT:
            usage.timeouts += 1
            usage.turns += 1 if op.effect == FOR_EACH and again else 0
        elif op.effect == STORE:
            stored |= current
            usage.changes |= 1 if stored else 0
            fillers = (fillers << 1 | (0 if flags[event.position] & ITEM_READ else 1)) % (1 << RING)
        elif op.effect == WAIT_FOR:
            ahead = tables.shows[run.shows + op.first].onset - arrival
            usage.least, usage.most = min(usage.least, ahead), max(usage.most, ahead)
            usage.earliest = usage.latest = 0
        elif op.writes == WRITES_CURRENT:
            usage.changes |= 1 if current != before or added_time(event, op) else 0
            note_slots(usage, op, fillers)


@kernel
def survey(
    events: Sequence[Event],
    outcomes: Sequence[Outcome],
    ops: Ops,
    tables: Tables,
    flags: Sequence[int],
    usages: Sequence[Usage],
) -> None:
    """Fill `usages`, which start blank, from the traces of all trials and the nodes' flags."""
    for position in range(len(usages)):
        usage = usages[position]
        usage.earliest = usage.most = -NEVER
        usage.latest = usage.spare = usage.least = NEVER
        usage.first = usage.second = UNSET
    start = 0
    for trial in range(len(outcomes)):
        outcome = outcomes[trial]
        survey_trial(events, start, outcome, tables.runs[trial], ops, tables, flags, usages)
        start = outcome.events
