"""Kernels that list a model's paths: each trial without failures, and with each single one.

A path is a row of numbers: the fields below, then how often each time is spent on it, then the ms
that no time accounts for, then each response's drive if it ends in a race.
"""

from __future__ import annotations

from collections.abc import MutableSequence, Sequence
from typing import NamedTuple

from gems_lang.experiments.effects import (
    CUSTOM,
    FADED,
    GIVE_UP,
    MISSED_LOOK,
    MISSED_STORE,
    SEARCH,
    WAIT_FOR,
    WRITES_RESPONSE,
    WRITES_THRESHOLD,
    WRONG_TEST,
)
from gems_lang.machine.backends.backend import kernel, outlined_kernel
from gems_lang.machine.kernels.cells import span
from gems_lang.machine.kernels.drives import drive
from gems_lang.machine.kernels.interpreter import clear_state
from gems_lang.machine.kernels.layout import (
    ENTERED,
    NEXT_ITEM,
    SOURCE_SHIFT,
    THRESHOLD,
    TIMED_OUT,
    Callback,
    Code,
    Event,
    Log,
    Op,
    Ops,
    Outcome,
    Run,
    Scratch,
    Tables,
)
from gems_lang.machine.kernels.stepping import run_common, run_rare

TRIAL = 0
KIND = 1
EXPOSURE = 2  # What the rate of its kind is multiplied by.
RESPONSE = 3
RACE = 4  # 1 + the position of the race that decides it, or 0.
LEVEL = 5
FIELDS = 6

# The kinds of path, beyond the machine's own failures.
FLAWLESS = 0
OVERLOADED = FADED + 1
STOPPED = FADED + 2
GUESSED = FADED + 3
SLIPPED = FADED + 4
DISTURBED = FADED + 5
AGED = FADED + 6
# These two rows are no paths: the clock of a flawless one must be at least, or at most, EXPOSURE.
AT_LEAST = -1
AT_MOST = -2

ANY_RESPONSE = -1
TOO_LATE = -2


class PathTables(NamedTuple):
    """Where paths are written. `counts` holds the rows used, and those that did not fit too.

    `own` and `each` give, for each node, the column of its own time and of its item time, or -1.
    `columns` holds those of switch, priming and shift, and of the constant. `path` is the row in
    the making. `guesses` is 1 if a failure that leaves nothing prepared ends in a guess.
    """

    rows: MutableSequence[float]
    counts: MutableSequence[int]
    path: MutableSequence[float]
    own: Sequence[int]
    each: Sequence[int]
    columns: Sequence[int]
    guesses: int


@outlined_kernel
def write(sheet: PathTables, kind: int, exposure: float) -> None:
    path, start = sheet.path, sheet.counts[0] * len(sheet.path)
    sheet.counts[0] += 1
    if start + len(path) <= len(sheet.rows):
        for index in range(len(path)):
            sheet.rows[start + index] = path[index]
        sheet.rows[start + KIND], sheet.rows[start + EXPOSURE] = kind, exposure
        if kind > FLAWLESS and path[RESPONSE] == 0 and sheet.guesses:
            sheet.rows[start + RESPONSE] = ANY_RESPONSE


@kernel
def spend(sheet: PathTables, column: int, count: int, ms: int) -> None:
    sheet.path[column if column >= 0 else sheet.columns[3]] += count if column >= 0 else count * ms


@kernel
def note_response(sheet: PathTables, event: Event, op: Op, run: Run, tables: Tables) -> None:
    path, first = sheet.path, sheet.columns[3] + 1
    path[RESPONSE], path[RACE] = event.response, 0
    if op.consults & THRESHOLD:
        path[RACE] = event.position + 1
        for index in range(first, len(path)):
            path[index] = drive(op, index - first + 1, event.current, event.stored, run, tables)


@outlined_kernel
def follow(
    events: Sequence[Event],
    start: int,
    stop: int,
    trial: int,
    branching: bool,
    sheet: PathTables,
    ops: Ops,
    tables: Tables,
) -> None:
    """Make the path of one trial's events.

    If `branching`, the paths that stop early and the edges of windows are written on the way.
    """
    path, run, constant = sheet.path, tables.runs[trial], sheet.columns[3]
    for index in range(len(path)):
        path[index] = 0
    path[TRIAL], clock, racing = trial, 0, 0
    for index in range(start, stop):
        event = events[index]
        op = ops[event.row]
        if event.kind == TIMED_OUT:
            path[RESPONSE] = path[RACE] = 0
            return
        if event.kind == ENTERED:
            if branching and event.matters and not op.arity and clock >= run.opens:
                write(sheet, STOPPED if path[RESPONSE] else GUESSED, 1.0)
            spend(sheet, sheet.own[event.position], 1, op.time)
            clock += op.time
        elif event.kind == NEXT_ITEM:
            spend(sheet, sheet.each[event.position], 1, op.item_time)
        if branching and not path[RACE]:
            if event.earliest > 0:
                write(sheet, AT_LEAST, event.earliest)
            if event.latest < run.limit:
                write(sheet, AT_MOST, event.latest)
        if event.kind == ENTERED and op.effect == WAIT_FOR and event.clock > clock:
            for column in range(FIELDS, constant):
                path[column] = 0
            path[constant], path[RACE], racing = event.clock, 0, 0
        elif event.kind == ENTERED and op.writes == WRITES_THRESHOLD:
            path[LEVEL] = op.first
        elif event.kind == ENTERED and op.writes == WRITES_RESPONSE and not event.idle:
            # The deciding race has a distribution of its own. One that is overruled takes its mean.
            path[constant] += racing
            racing = event.items
            path[sheet.columns[0]] += 1 if event.changed > 0 else 0
            path[sheet.columns[1]] -= 1 if event.changed < 0 else 0
            note_response(sheet, event, op, run, tables)
        elif event.kind == ENTERED:
            each = 1 if op.effect == CUSTOM else op.item_time
            spend(sheet, sheet.each[event.position], event.items, each)
            path[sheet.columns[2]] += 1 if event.moved > 0 else 0
        clock = event.clock


@kernel
def gone_since(event: Event, run: Run, tables: Tables) -> int:
    """When the first of the stimuli in STM left the screen, if that was before timing starts."""
    for stimulus in range(tables.constants[0].stimuli):
        if event.sources >> (SOURCE_SHIFT + stimulus) & 1:
            return min(run.origin, tables.shows[run.shows + stimulus].offset)
    return run.origin


@kernel
def distractors(event: Event, run: Run, tables: Tables) -> int:
    """How many stimuli appear while what is in STM has to be held."""
    count, gone = 0, gone_since(event, run, tables)
    for stimulus in range(tables.constants[0].stimuli):
        show = tables.shows[run.shows + stimulus]
        count += 1 if show.count and gone <= show.onset < run.origin else 0
    return count


@kernel
def exposure_to(failure: int, event: Event, op: Op, run: Run, tables: Tables) -> float:
    """How liable an event's step is to one of the machine's failures."""
    if event.idle or event.kind not in (ENTERED, NEXT_ITEM):
        return 0.0
    if failure == GIVE_UP:
        return 1.0 if event.kind == NEXT_ITEM and op.effect == SEARCH else 0.0
    if not event.matters:
        return 0.0
    if failure == FADED:
        return 1.0 if gone_since(event, run, tables) < run.origin else 0.0
    return 1.0 if op.fails == failure else 0.0


@kernel
def trace_trial(
    code: Code, run: Run, ops: Ops, tables: Tables, scratch: Scratch, log: Log, callback: Callback
) -> bool:
    """Add one trial to the log. Returns False if it timed out, or outran the log."""
    clear_state(scratch, tables.constants[0].slots, 0)
    cursor, horizon = (0, span(code, 0), 0, 0, 0), run.horizon
    while horizon >= 0 and log.used[0] <= len(log.events):
        cursor = run_common(code, cursor, horizon, run.shows, run, ops, tables, scratch, log)
        if cursor[0] == cursor[1] and cursor[2] == 0:
            return log.used[0] <= len(log.events)
        cursor, horizon = run_rare(code, cursor, horizon, run, ops, tables, scratch, log, callback)
    return False


@kernel
def list_paths(
    code: Code,
    events: Sequence[Event],
    outcomes: Sequence[Outcome],
    fallible: bool,
    sheet: PathTables,
    ops: Ops,
    tables: Tables,
    scratch: Scratch,
    log: Log,
    callback: Callback,
) -> None:
    """Write every trial's paths, from a trace whose events say whether they matter."""
    mind, start = scratch.minds[0], 0
    for trial in range(len(outcomes)):
        run, stop = tables.runs[trial], outcomes[trial].events
        follow(events, start, stop, trial, True, sheet, ops, tables)
        write(sheet, FLAWLESS, 1.0)
        if sheet.path[RESPONSE]:
            write(sheet, SLIPPED, 1.0)
        for index in range(start, stop if fallible else start):
            event = events[index]
            op = ops[event.row]
            for failure in (MISSED_LOOK, MISSED_STORE, WRONG_TEST, GIVE_UP, FADED):
                exposure = exposure_to(failure, event, op, run, tables)
                if exposure == 0:
                    continue
                mind.failure, mind.fails_at, log.used[0] = failure, index - start, 0
                if trace_trial(code, run, ops, tables, scratch, log, callback):
                    follow(log.events, 0, log.used[0], trial, False, sheet, ops, tables)
                else:
                    sheet.path[RESPONSE], sheet.path[RACE] = TOO_LATE, 0
                write(sheet, failure, exposure)
                if failure == WRONG_TEST and event.held:
                    write(sheet, OVERLOADED, event.held)
                if failure == FADED:
                    write(sheet, AGED, (run.origin - gone_since(event, run, tables)) / 1000)
                if failure == FADED and distractors(event, run, tables):
                    write(sheet, DISTURBED, distractors(event, run, tables))
        start = stop
    mind.failure = 0
