"""The kernel that runs one trial, and can trace it.

`run_common` takes the steps of the papers' language in a tight loop. It hands the rest to
`run_rare`: dispatched operators, failures, forgetting and timeouts.
"""

from __future__ import annotations

from typing import Any

from gems_lang.experiments.effects import (
    FADED,
    GIVE_UP,
    MISSED_LOOK,
    MISSED_STORE,
    REPEAT_UNTIL,
    SEARCH,
    WRONG_TEST,
)
from gems_lang.experiments.items import EMPTY
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.actions import act
from gems_lang.machine.kernels.cells import INDEX, span
from gems_lang.machine.kernels.layout import (
    DISPATCHED,
    EARLY,
    ENTERED,
    FORGOT,
    FROM_MEMORY,
    IN_DECLARED_LOOP,
    IN_FIRST_BRANCH,
    IN_TEST,
    ITEM_MASK,
    LOOKING,
    MAX_STEPS,
    NEVER,
    NEXT_ITEM,
    RAN,
    ROW_MASK,
    SOURCE_MASK,
    SOURCE_SHIFT,
    TESTED,
    TIMED_OUT,
    Callback,
    Code,
    Log,
    Mind,
    Ops,
    Run,
    Scratch,
    Tables,
)
from gems_lang.machine.kernels.mind import (
    Stm,
    blur,
    choose,
    filled,
    forget,
    from_memory,
    log_edge,
    log_window,
    look,
    on_screen,
    slot,
    store,
    truth,
    unless_negative,
    window_open,
)

# Where a trial stands: position, the end of the part being run, frames in use, clock and steps.
Cursor = tuple[int, int, int, int, int]


@kernel
def clear_act(mind: Mind) -> None:
    mind.idle, mind.stimulus, mind.items, mind.moved, mind.changed = 0, -1, 0, 0, 0
    mind.earliest, mind.latest = -NEVER, NEVER


@kernel
def note(
    log: Log | None, kind: int, code: Code, position: int, clock: int, mind: Mind, stm: Stm
) -> None:
    """Add an event to the trace, if one is kept."""
    if log is None:
        return
    index = log.used[0]
    log.used[0] = index + 1
    if index < len(log.events):
        event = log.events[index]
        event.kind, event.position, event.row = kind, position, code[position] & ROW_MASK
        event.clock, event.current, event.response = clock, mind.current, mind.response & ~EARLY
        event.idle, event.stimulus, event.items = mind.idle, mind.stimulus, mind.items
        event.moved, event.changed = mind.moved, mind.changed
        event.earliest, event.latest = mind.earliest, mind.latest
        event.stored, event.held, event.sources, event.matters = slot(mind, stm, 0), 0, 0, 0
        slots = len(log.stm) // len(log.events)
        for place in range(slots):
            log.stm[index * slots + place] = slot(mind, stm, place)
    clear_act(mind)


@kernel
def note_memory(log: Log | None, mind: Mind, stm: Stm, slots: int) -> None:
    """Add to the last event how much STM holds."""
    if log is None:
        return
    if log.used[0] <= len(log.events):
        event = log.events[log.used[0] - 1]
        for index in range(slots):
            event.held += 1 if slot(mind, stm, index) & ITEM_MASK else 0
            event.sources |= slot(mind, stm, index) & SOURCE_MASK


@kernel
def failure_due(log: Log | None, mind: Mind) -> int:
    """The failure that the next event's step suffers, or 0."""
    if log is None:
        return 0
    return mind.failure if log.used[0] == mind.fails_at else 0


@kernel
def tested(mind: Mind, current: int, response: int) -> int:
    """Record a test. Returns the response, which a test of a truth value makes early."""
    sources, seen = current & SOURCE_MASK, filled(mind, current & ~mind.ones) & mind.lanes
    mind.tested |= sources & unless_negative(-seen)
    mind.seen |= sources & ~unless_negative(-seen)
    judged = (mind.lanes ^ seen) & unless_negative((sources - 1) | (response - 1))
    return response | judged << SOURCE_SHIFT


@kernel
def run_common(
    code: Code,
    cursor: Cursor,
    horizon: int,
    shows: int,
    run: Run,
    ops: Ops,
    tables: Tables,
    scratch: Scratch,
    log: Log | None,
) -> Cursor:
    """Run until the trial ends, or the next step is a rare one or would pass `horizon`.

    It also stops at a test where its lanes part. Its stimuli start at `shows`. A sequence
    needs no frame: in prefix order its children follow one another.
    """
    position, stop, depth, clock, steps = cursor
    mind, stm, frames = scratch.minds[0], scratch.stm, scratch.frames
    current, response, top = mind.current, mind.response, mind.top
    while True:
        if position == stop:
            if depth == 0:
                break
            frame = frames[(depth - 1) & INDEX]
            if frame.stage > 1:
                frame.stage -= 1
                position = frame.body
                continue
            if frame.stage == IN_TEST:
                passed = filled(mind, current) & mind.lanes
                if (passed ^ mind.lanes) * passed:
                    break
                note(log, TESTED, code, frame.body - 1, clock, mind, stm)
                response = tested(mind, current, response)
                if passed:
                    frame.stage, stop = IN_FIRST_BRANCH, position + span(code, position)
                    continue
            elif frame.stage == IN_DECLARED_LOOP:
                break
            if frame.stage < 0:
                position += span(code, position)
            stop, depth = frame.stop, depth - 1
            continue

        cell = code[position & INDEX]
        op = ops[cell & ROW_MASK]
        now, route, acted = clock + op.time, op.route, -1
        if now > horizon or steps == MAX_STEPS:
            break
        if route < LOOKING:
            top = store(op, stm, top, current)
            acted = window_open(run, now) | ~op.responds
            response = choose(acted & op.responds, op.first, response)
        elif route > FROM_MEMORY:
            if route == DISPATCHED:
                break
            frame = frames[depth & INDEX]
            frame.body, frame.stop = position + 1, stop
            frame.stage = op.first
            stop, depth = position + 1 + span(code, position + 1), depth + 1
        elif route < FROM_MEMORY:
            show = tables.shows[(shows + op.first) & INDEX]
            acted = on_screen(show, now)
            current = choose(acted, show.value, current)
            if log is not None:
                log_window(mind, show, now)
        else:
            current = from_memory(op, mind, stm, top)
        code[position & INDEX] = cell | RAN
        if log is not None:
            mind.current, mind.response, mind.top = current, response, top
            mind.idle, mind.stimulus = acted + 1, op.first if route == LOOKING else -1
            if op.responds:
                log_edge(mind, run.opens, now)
            note(log, ENTERED, code, position, now, mind, stm)
        position, clock, steps = position + 1, now, steps + 1
    mind.current, mind.response, mind.top = current, response, top
    return position, stop, depth, clock, steps


@kernel
def catch_up(
    code: Code,
    node: int,
    clock: int,
    horizon: int,
    run: Run,
    tables: Tables,
    scratch: Scratch,
    log: Log | None,
) -> int:
    """Let the clock pass `horizon`, forgetting what falls due. Returns the next horizon.

    That is -1 if the trial times out.
    """
    mind, following = scratch.minds[0], run.limit
    if clock > run.limit:
        return time_out(code, node, clock, scratch, log)
    if clock <= horizon:
        return horizon
    for stimulus in range(tables.constants[0].stimuli):
        show = tables.shows[run.shows + stimulus]
        if show.forgotten > clock:
            following = min(following, show.forgotten - 1)
        elif show.forgotten > horizon:
            forget(mind, scratch.stm, show, tables)
            mind.stimulus = stimulus
            note(log, FORGOT, code, node, clock, mind, scratch.stm)
    return following


@kernel
def time_out(code: Code, node: int, clock: int, scratch: Scratch, log: Log | None) -> int:
    scratch.minds[0].response = 0
    note(log, TIMED_OUT, code, node, clock, scratch.minds[0], scratch.stm)
    return -1


@kernel
def next_turn(
    code: Code,
    cursor: Cursor,
    horizon: int,
    run: Run,
    ops: Ops,
    tables: Tables,
    scratch: Scratch,
    log: Log | None,
) -> tuple[Cursor, int]:
    """Start another turn of a repeat or of a loop over a list, or leave it."""
    position, stop, depth, clock, steps = cursor
    mind, frame = scratch.minds[0], scratch.frames[depth - 1]
    node = frame.body - 1
    op = ops[code[node] & ROW_MASK]
    found = False
    if op.effect == REPEAT_UNTIL or (op.effect == SEARCH and frame.turns > 0):
        note(log, TESTED, code, node, clock, mind, scratch.stm)
        mind.response = tested(mind, mind.current, mind.response)
        found = mind.current & ITEM_MASK != EMPTY
    again = op.effect == REPEAT_UNTIL and not found
    if op.effect != REPEAT_UNTIL and not found:
        show = tables.shows[run.shows + op.first]
        if frame.turns < show.count and failure_due(log, mind) != GIVE_UP:
            clock += op.item_time
            horizon = catch_up(code, node, clock, horizon, run, tables, scratch, log)
            if horizon >= 0:
                before = mind.current
                look(mind, show, tables.items[show.start + frame.turns], clock)
                again, frame.turns = not mind.idle, frame.turns + 1
                mind.current = before if failure_due(log, mind) == MISSED_LOOK else mind.current
                mind.stimulus, mind.items = op.first, 1
                note(log, NEXT_ITEM, code, node, clock, mind, scratch.stm)
    if again:
        return (frame.body, stop, depth, clock, steps), horizon
    return (position, frame.stop, depth - 1, clock, steps), horizon


@kernel
def run_dispatched(
    pairs: Any,
    code: Code,
    cursor: Cursor,
    horizon: int,
    run: Run,
    ops: Ops,
    tables: Tables,
    scratch: Scratch,
    log: Log | None,
    callback: Callback,
) -> tuple[Cursor, int]:
    """Take a dispatched operator, whose own time has passed, or its loop's next turn."""
    if pairs is None:
        return cursor, horizon
    position, stop, depth, now, steps = cursor
    if position == stop:
        return next_turn(code, cursor, horizon, run, ops, tables, scratch, log)
    mind, op, stm = scratch.minds[0], ops[code[position] & ROW_MASK], scratch.stm
    following, slots = position + 1, tables.constants[0].slots
    if op.arity:
        frame = scratch.frames[depth]
        frame.body, frame.stage, frame.turns, frame.stop = following, IN_DECLARED_LOOP, 0, stop
        stop, depth = position + span(code, position), depth + 1
        following = following if op.effect == REPEAT_UNTIL else stop
        mind.current = EMPTY if op.effect == SEARCH else mind.current
    else:
        failure, before = failure_due(log, mind), (mind.current, mind.top, mind.place)
        if failure == FADED:
            blur(mind, stm, slots)
        now += act(op, mind, stm, run, tables, now, callback)
        if failure in (MISSED_LOOK, MISSED_STORE):
            mind.current, mind.top, mind.place = before
        elif failure == WRONG_TEST:
            mind.current = truth(mind.current & ITEM_MASK == EMPTY, mind.current)
    note(log, ENTERED, code, position, now, mind, stm)
    if op.reads > 1:
        note_memory(log, mind, stm, slots)
    horizon = catch_up(code, position, now, horizon, run, tables, scratch, log)
    return (following, stop, depth, now, steps + 1), horizon


@kernel
def run_rare(
    code: Code,
    cursor: Cursor,
    horizon: int,
    run: Run,
    ops: Ops,
    tables: Tables,
    scratch: Scratch,
    log: Log | None,
    callback: Callback,
) -> tuple[Cursor, int]:
    """Take, or clear the way for, the step at which `run_common` stopped.

    Returns the cursor and the new horizon, which is -1 if the trial has timed out.
    """
    position, stop, depth, clock, steps = cursor
    if position != stop:
        op = ops[code[position] & ROW_MASK]
        code[position] |= RAN
        now = clock + op.time
        if steps == MAX_STEPS:
            horizon = time_out(code, position, now, scratch, log)
        else:
            horizon = catch_up(code, position, now, horizon, run, tables, scratch, log)
        if horizon < 0:
            return (position, stop, depth, now, steps + 1), horizon
        if op.route != DISPATCHED:
            return cursor, horizon
        cursor = (position, stop, depth, now, steps)
    pairs = tables.pairs
    return run_dispatched(pairs, code, cursor, horizon, run, ops, tables, scratch, log, callback)
