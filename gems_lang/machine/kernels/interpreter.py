"""The one interpreter: the kernel that runs a program on every class of trials."""

from __future__ import annotations

from gems_lang.experiments.items import EMPTY
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.cells import INDEX, span
from gems_lang.machine.kernels.layout import (
    DISPATCHED,
    EARLY,
    LANE_BITS,
    LANE_ONES,
    RING,
    RING_MASK,
    ROW_MASK,
    SOURCE_MASK,
    SOURCE_SHIFT,
    Callback,
    Code,
    Log,
    Ops,
    Outcome,
    Scratch,
    Tables,
)
from gems_lang.machine.kernels.mind import filled, slot, unless_negative
from gems_lang.machine.kernels.stepping import clear_act, run_common, run_rare

_RUNNING = 0
_SAVED = 1


@kernel
def clear_state(scratch: Scratch, slots: int, lanes: int) -> None:
    """Get ready for the trials in some lanes, or with none for a trial alone."""
    mind = scratch.minds[0]
    mind.current = mind.response = mind.top = mind.tested = mind.seen = mind.timed = 0
    mind.place, mind.threshold = -1, 0
    mind.ones, mind.rise = (LANE_ONES, LANE_BITS - 1) if lanes else (1, SOURCE_SHIFT)
    mind.lanes, mind.fill = lanes or 1 << SOURCE_SHIFT, (mind.ones << mind.rise) - mind.ones
    clear_act(mind)
    for index in range(slots):
        scratch.stm[index & RING_MASK] = EMPTY


@kernel
def copy_outcome(old: Outcome, new: Outcome) -> None:
    new.response, new.clock, new.steps, new.held = old.response, old.clock, old.steps, old.held
    new.tested, new.timed, new.early = old.tested, old.timed, old.early


@kernel
def copy_state(scratch: Scratch, source: int, target: int, depth: int, slots: int) -> None:
    """Copy the running trials to the saved ones, or back. Only common steps have been taken."""
    old, new, top = scratch.minds[source], scratch.minds[target], scratch.minds[source].top
    new.current, new.response, new.top = old.current, old.response, top
    new.tested, new.seen = old.tested, old.seen
    for index in range(slots):
        place = (top + index) & RING_MASK
        scratch.stm[target * RING + place] = scratch.stm[source * RING + place]
    half = len(scratch.frames) >> 1
    for level in range(depth):
        frame = scratch.frames[(source * half + level) & INDEX]
        copy = scratch.frames[(target * half + level) & INDEX]
        copy.body, copy.stage, copy.stop = frame.body, frame.stage, frame.stop


@kernel
def end_trials(
    trial: int, lanes: int, clock: int, steps: int, tables: Tables, scratch: Scratch
) -> None:
    """Fill in the outcome of a trial, and of the later ones that have stayed in `lanes` with it."""
    mind, held, left = scratch.minds[_RUNNING], 0, scratch.minds[_RUNNING].lanes
    for index in range(tables.constants[0].slots):
        held |= slot(mind, scratch.stm, index)
    lane = left & -left
    while left:
        if left & lane:
            outcome, truths = scratch.outcomes[trial & INDEX], tables.runs[trial & INDEX].truths
            outcome.clock, outcome.steps, outcome.held = clock, steps, held & SOURCE_MASK
            outcome.response, outcome.timed = mind.response & ~EARLY, mind.timed
            outcome.early = int(mind.response >> SOURCE_SHIFT & lane != 0)
            outcome.tested = mind.tested | (mind.seen & truths if lanes else 0)
        left, lane, trial = left & ~lane, lane << LANE_BITS, trial + 1


@kernel
def run_trials(
    code: Code,
    start: int,
    ops: Ops,
    tables: Tables,
    scratch: Scratch,
    log: Log | None,
    callback: Callback,
) -> None:
    """Fill `scratch.outcomes` for the program at `start`, and mark the cells that run.

    Unless it is tracing, a trial takes along those in the lanes beside it for as long as they test
    alike, and the others go on from where they first parted. If they meet a dispatched operator,
    each starts again alone. It also skips a trial that ends before it parts from its twin.
    """
    slots, mind, outcomes = tables.constants[0].slots, scratch.minds[_RUNNING], scratch.outcomes
    first = saved = (start, start + span(code, start), 0, 0, 0)
    trial = done = alone = parted = 0
    while trial < len(tables.runs):
        run, outcome, lanes = tables.runs[trial & INDEX], outcomes[trial & INDEX], 0
        if log is None:
            if done & run.lane:
                done, trial = done ^ run.lane, trial + 1
                continue
            if run.twin >= 0 and outcomes[run.twin].clock <= run.horizon:
                copy_outcome(outcomes[run.twin], outcome)
                outcome.held, trial = outcomes[trial - 1].held, trial + 1
                continue
            lanes = 0 if alone & run.lane else run.mates & ~(done | alone)
            alone &= ~run.lane
        cursor, horizon, shows = first, run.horizon, run.packed if lanes else run.shows
        clear_state(scratch, slots, lanes)
        if lanes and parted == run.packed:
            cursor = saved
            copy_state(scratch, _SAVED, _RUNNING, saved[2], slots)
        while horizon >= 0:
            cursor = run_common(code, cursor, horizon, shows, run, ops, tables, scratch, log)
            if cursor[0] == cursor[1] and cursor[2] == 0:
                break
            if lanes and cursor[0] == cursor[1]:
                if parted != run.packed:
                    saved, parted = cursor, run.packed
                    copy_state(scratch, _RUNNING, _SAVED, saved[2], slots)
                passed = filled(mind, mind.current)
                mind.lanes &= passed ^ unless_negative(-(passed & run.lane))
            elif lanes and ops[code[cursor[0] & INDEX] & ROW_MASK].route == DISPATCHED:
                alone |= mind.lanes
                break
            else:
                cursor, horizon = run_rare(
                    code, cursor, horizon, run, ops, tables, scratch, log, callback
                )
        if not alone & run.lane:
            clock = run.limit if horizon < 0 else cursor[3]
            end_trials(trial, lanes, clock, cursor[4], tables, scratch)
            if log is not None:
                outcome.events = log.used[0]
            trial, done = trial + 1, done | mind.lanes & lanes & ~run.lane
