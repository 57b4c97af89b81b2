"""A kernel that sums up, for each node, how it was used on all trials."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gems_lang.experiments.effects import (
    LOOP,
    RECALL,
    REPEAT_UNTIL,
    STORE,
    WAIT_FOR,
    WRITES_CURRENT,
    WRITES_STM,
)
from gems_lang.experiments.items import EMPTY
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.flow import (
    EXECUTED,
    ITEM_READ,
    Flags,
    added_time,
    flag_nodes,
    is_masked,
    minds_input,
)
from gems_lang.machine.kernels.layout import (
    DISPATCHED,
    ENTERED,
    FORGOT,
    ITEM_MASK,
    MAX_STEPS,
    NEVER,
    NEXT_ITEM,
    RING,
    ROW_MASK,
    TESTED,
    THRESHOLD,
    TIMED_OUT,
    Code,
    Event,
    Op,
    Ops,
    Outcome,
    Run,
    Tables,
)

# Facts about a node.
DEAD = 1
MASKED = 2
MINDFUL = 4  # It is masked, but might not be with other items to work on.
REDUNDANT = 8  # It writes the attended item or STM, and always leaves them as they were.
FILLER = 16  # It pushes items that are never read.
TIMES_OUT = 32
TURNS = 64  # It is a loop that looks at an item, or a repeat that goes round again.
CHANGES = 128
COUNTED_LOOP = 256
DECLARED_LOOP = 512
# Facts about its structure.
STRAIGHT = 1 << 10  # It holds no test and no declared loop.
AROUND_DEAD = 1 << 11
LOOSE = 1 << 12  # Its waits or sequences might merge.
DOUBLED = 1 << 13  # It is a needless loop, or an IF whose branches are the same.
REPEATS = 1 << 14  # It might hold the same steps twice.
FOLLOWED = 1 << 15  # It is an IF, and something comes after it.
# Facts about the whole program.
NEAR_STEP_LIMIT = 1 << 16
AT_STEP_LIMIT = 1 << 17

UNSET = -1
VARIES = -2


@dataclass
class Usage:
    """One node, over all its executions.

    It can run from `earliest` to `latest` ms later (the first is never above 0) and do the same.
    `spare` is how much later all its trials could end with response time 0, or -1 if they cannot.
    A wait for a stimulus came at least `ahead` ms before it. Without the fillers, `nearest` and
    `furthest` would be the first and the last slot that it reads, from 0.

    The rest is filled in by `structure.describe`. The subtree has `size` nodes, or `unrolled` with
    its counted loops written out. If it only waits it takes `pause` ms, and else that is UNSET.
    From `height` on it is working space for `structure.skeleton`.
    """

    facts: int = 0
    entries: int = 0
    timeouts: int = 0
    earliest: int = 0
    latest: int = 0
    spare: int = 0
    ahead: int = 0
    nearest: int = 0
    furthest: int = 0
    size: int = 0
    unrolled: int = 0
    pause: int = 0
    height: int = 0
    step: int = 0
    step_size: int = 0
    step_kind: int = 0


@kernel
def keep_side(usage: Usage, clock: int, edge: int) -> None:
    """Narrow a node's range so that it stays before the clock `edge`, or not before it."""
    if clock >= edge:
        usage.earliest = max(usage.earliest, edge - clock)
    else:
        usage.latest = min(usage.latest, edge - 1 - clock)


@kernel
def keep_edges(usage: Usage, event: Event, acted: int, op: Op, run: Run, tables: Tables) -> None:
    """Narrow a node's range by the edges that it tested at the clock `acted`, and by forgetting."""
    keep_side(usage, event.clock, run.limit + 1)
    if event.kind == TIMED_OUT or (event.kind == ENTERED and op.arity):
        return
    usage.earliest = max(usage.earliest, event.earliest - acted)
    usage.latest = min(usage.latest, event.latest - acted)
    if op.consults & THRESHOLD and event.clock == run.limit:
        usage.earliest = 0  # A race that the limit cut short would take longer.
    # An item is forgotten wherever it is held, so only moving it can come before or after.
    reads = op.reads != 0 and op.effect not in (STORE, RECALL)
    for stimulus in range(tables.constants[0].stimuli if run.horizon < run.limit else 0):
        show = tables.shows[run.shows + stimulus]
        if reads or (stimulus == event.stimulus and show.offset >= 0):
            keep_side(usage, acted, show.forgotten)


@kernel
def note_slots(usage: Usage, op: Op, fillers: int) -> None:
    """`fillers` has a bit for each slot that holds an item which is never read."""
    slots, place, nearest, furthest = op.reads >> 1, 0, UNSET, UNSET
    while slots:
        if slots & 1:
            nearest, furthest = place if nearest == UNSET else nearest, place
        slots, place, fillers = slots >> 1, place + 1 - (fillers & 1), fillers >> 1
    usage.nearest = nearest if usage.nearest in (UNSET, nearest) else VARIES
    usage.furthest = furthest if usage.furthest in (UNSET, furthest) else VARIES


@kernel
def survey_trial(
    events: Sequence[Event],
    start: int,
    outcome: Outcome,
    run: Run,
    ops: Ops,
    tables: Tables,
    flags: Flags,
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
        acted, clock = clock + op.time if event.kind == ENTERED else event.clock, event.clock
        again, position = position == event.position, event.position
        usage.spare = min(usage.spare, spare)
        keep_edges(usage, event, acted, op, run, tables)
        if event.kind == TESTED:
            failed = current & ITEM_MASK == EMPTY
            usage.facts |= TURNS if op.effect == REPEAT_UNTIL and failed else 0
            continue
        if event.kind == NEXT_ITEM:
            usage.facts |= TURNS
            continue
        usage.entries += 1
        if event.kind == TIMED_OUT:
            usage.timeouts += 1
            usage.facts |= TIMES_OUT | (TURNS if op.arity and op.fails and again else 0)
        elif op.writes == WRITES_STM:
            stored |= current
            usage.facts |= CHANGES if stored else 0
            fillers = (fillers << 1 | (0 if flags[position] & ITEM_READ else 1)) % (1 << RING)
        elif op.effect == WAIT_FOR:
            onset = event.latest if event.latest < NEVER else event.earliest
            usage.ahead, usage.earliest, usage.latest = min(usage.ahead, onset - acted), 0, 0
        else:
            changes = current != before or event.moved or added_time(event, op)
            usage.facts |= CHANGES if changes else 0
            note_slots(usage, op, fillers)


@kernel
def facts_of(op: Op, flags: int, facts: int) -> int:
    facts |= 0 if flags & EXECUTED else DEAD
    if op.effect == LOOP:
        return facts | COUNTED_LOOP
    if op.arity:
        return facts | (DECLARED_LOOP if op.route == DISPATCHED else 0)
    if is_masked(flags, op):
        facts |= MASKED | (MINDFUL if minds_input(op) else 0)
    if op.writes in (WRITES_CURRENT, WRITES_STM) and not facts & CHANGES:
        facts |= REDUNDANT
    return facts | (FILLER if op.writes == WRITES_STM and not flags & ITEM_READ else 0)


@kernel
def survey(
    code: Code,
    events: Sequence[Event],
    outcomes: Sequence[Outcome],
    ops: Ops,
    tables: Tables,
    flags: Flags,
    usages: Sequence[Usage],
) -> int:
    """Fill the last two, which start blank. Returns the facts about the whole program."""
    flag_nodes(events, outcomes, tables.runs, ops, flags)
    for position in range(len(usages)):
        usage = usages[position]
        usage.earliest, usage.nearest, usage.furthest = -NEVER, UNSET, UNSET
        usage.latest = usage.spare = usage.ahead = NEVER
    start = found = 0
    for trial in range(len(outcomes)):
        outcome, run = outcomes[trial], tables.runs[trial]
        survey_trial(events, start, outcome, run, ops, tables, flags, usages)
        found |= NEAR_STEP_LIMIT if outcome.steps > MAX_STEPS // 5 else 0
        found |= AT_STEP_LIMIT if outcome.steps > MAX_STEPS else 0
        start = outcome.events
    for position in range(len(usages)):
        usage = usages[position]
        usage.facts = facts_of(ops[code[position] & ROW_MASK], flags[position], usage.facts)
    return found
