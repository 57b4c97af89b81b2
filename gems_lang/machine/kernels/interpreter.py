"""The one interpreter: the kernel that runs a program on every class of trials."""

from __future__ import annotations

from gems_lang.experiments.items import EMPTY
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.cells import INDEX, span
from gems_lang.machine.kernels.layout import (
    EARLY,
    RING,
    RING_MASK,
    Callback,
    Code,
    Log,
    Ops,
    Outcome,
    Run,
    Scratch,
    Tables,
)
from gems_lang.machine.kernels.stepping import clear_act, run_common, run_rare

_RUNNING = 0
_SAVED = 1


@kernel
def clear_state(scratch: Scratch, slots: int) -> None:
    mind = scratch.minds[_RUNNING]
    mind.current = mind.response = mind.top = mind.tested = mind.timed = 0
    mind.place, mind.threshold = -1, 0
    clear_act(mind)
    for index in range(slots):
        scratch.stm[index & RING_MASK] = EMPTY


@kernel
def copy_state(scratch: Scratch, source: int, target: int, depth: int, slots: int) -> None:
    """Copy the running trial to the saved one, or back. Only common steps have been taken."""
    old, new, top = scratch.minds[source], scratch.minds[target], scratch.minds[source].top
    new.current, new.response, new.top = old.current, old.response, top
    new.tested, new.timed, new.place, new.threshold = old.tested, old.timed, -1, 0
    for index in range(slots):
        place = (top + index) & RING_MASK
        scratch.stm[target * RING + place] = scratch.stm[source * RING + place]
    half = len(scratch.frames) >> 1
    for level in range(depth):
        frame = scratch.frames[(source * half + level) & INDEX]
        copy = scratch.frames[(target * half + level) & INDEX]
        copy.body, copy.stage, copy.stop = frame.body, frame.stage, frame.stop


@kernel
def swap_items(scratch: Scratch, run: Run, tables: Tables) -> None:
    """Replace the items that the first trial has seen with those that another trial shows."""
    mind, constants = scratch.minds[_RUNNING], tables.constants[0]
    for stimulus in range(constants.stimuli):
        old, new = tables.shows[stimulus].value, tables.shows[(run.shows + stimulus) & INDEX].value
        if old and old != new:
            mind.current = new if mind.current == old else mind.current
            for index in range(constants.slots):
                place = (mind.top + index) & RING_MASK
                scratch.stm[place] = new if scratch.stm[place] == old else scratch.stm[place]


@kernel
def copy_outcome(old: Outcome, new: Outcome) -> None:
    new.response, new.clock, new.steps = old.response, old.clock, old.steps
    new.tested, new.timed, new.early = old.tested, old.timed, old.early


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

    Unless it is tracing, it runs the trials as one until they can part: until then they differ
    only in which items are held. It also skips a trial that ends before it parts from its twin.
    """
    constants, mind, outcomes = tables.constants[0], scratch.minds[_RUNNING], scratch.outcomes
    first = (start, start + span(code, start), 0, 0, 0)
    sharing = log is None
    for trial in range(len(tables.runs)):
        run, outcome = tables.runs[trial], outcomes[trial]
        twin = 0 if sharing and trial else run.twin
        if log is None and twin >= 0 and outcomes[twin].clock <= run.horizon:
            copy_outcome(outcomes[twin], outcome)
            continue
        if trial and log is None:
            copy_state(scratch, _SAVED, _RUNNING, first[2], constants.slots)
            swap_items(scratch, run, tables)
        else:
            clear_state(scratch, constants.slots)
        cursor, horizon, timed_out = first, constants.shared if sharing else run.horizon, False
        while not timed_out:
            cursor = run_common(code, cursor, horizon, sharing, run, ops, tables, scratch, log)
            if cursor[0] == cursor[1] and cursor[2] == 0:
                break
            if sharing:
                first, sharing, horizon = cursor, False, run.horizon
                copy_state(scratch, _RUNNING, _SAVED, cursor[2], constants.slots)
            else:
                cursor, horizon = run_rare(
                    code, cursor, horizon, run, ops, tables, scratch, log, callback
                )
                timed_out = horizon < 0
        outcome.clock, outcome.steps = run.limit if timed_out else cursor[3], cursor[4]
        outcome.response, outcome.early = mind.response & ~EARLY, mind.response // EARLY
        outcome.tested, outcome.timed = mind.tested, mind.timed
        if log is not None:
            outcome.events = log.used[0]
