"""What operators without children do: one kernel for each effect.

Each acts at `clock`, and returns the ms that it adds.
"""

from __future__ import annotations

import math

from gems_lang.experiments import effects
from gems_lang.experiments.effects import SCAN_ALL, SCAN_FROM_FIRST
from gems_lang.experiments.items import EMPTY, FIRST_NUMBER
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.backends.custom import answer
from gems_lang.machine.kernels.dispatch import Dispatch
from gems_lang.machine.kernels.drives import drive, is_among_places
from gems_lang.machine.kernels.layout import (
    ITEM_MASK,
    RACE_STEPS,
    SOURCE_MASK,
    Callback,
    Mind,
    Op,
    Run,
    Tables,
)
from gems_lang.machine.kernels.mind import (
    Stm,
    attend,
    from_memory,
    log_edge,
    log_window,
    look,
    on_screen,
    prepare,
    same_item,
    slot,
    store,
    truth,
)

acts = Dispatch("act", "op.effect", "op, mind, stm, run, tables, clock, callback")


@kernel
def mapped(op: Op, tables: Tables, value: int) -> int:
    """What an operator's mapping gives for a value, or -1."""
    for index in range(op.first, op.second):
        if same_item(tables.pairs[index].key, value):
            return tables.pairs[index].value
    return -1


@acts.on(effects.LOOK)
def look_at(op: Op, mind: Mind, run: Run, tables: Tables, clock: int) -> int:
    return attend(mind, op.first, 0, run, tables, clock)


@acts.on(effects.RESPOND)
def respond(op: Op, mind: Mind, run: Run, tables: Tables, clock: int) -> int:
    return prepare(mind, op.first, op, run, tables, clock)


@acts.on(effects.WITHHOLD)
def withhold(mind: Mind) -> int:
    mind.idle, mind.response = 0 if mind.response else 1, 0
    return 0


@acts.on(effects.STORE)
def put(op: Op, mind: Mind, stm: Stm) -> int:
    mind.top = store(op, stm, mind.top, mind.current)
    return 0


@acts.on(effects.RECALL, effects.COMPARE, effects.CLEAR)
def use_memory(op: Op, mind: Mind, stm: Stm) -> int:
    mind.current = from_memory(op, mind, stm, mind.top)
    return 0


@acts.on(effects.IS_ITEM)
def is_item(op: Op, mind: Mind, tables: Tables) -> int:
    mind.current = truth(mapped(op, tables, mind.current) >= 0, mind.current)
    return 0


@acts.on(effects.GREATER)
def greater(op: Op, mind: Mind, stm: Stm) -> int:
    one, other = slot(mind, stm, op.first), slot(mind, stm, op.second)
    mind.current = truth(one & ITEM_MASK > other & ITEM_MASK >= FIRST_NUMBER, one | other)
    return 0


@acts.on(effects.LOOK_THERE)
def look_there(op: Op, mind: Mind, run: Run, tables: Tables, clock: int) -> int:
    pointed = mapped(op, tables, mind.current)
    mind.idle = 1
    return attend(mind, pointed, mind.current, run, tables, clock) if pointed >= 0 else 0


@acts.on(effects.RESPOND_WITH)
def respond_with(op: Op, mind: Mind, run: Run, tables: Tables, clock: int) -> int:
    extra = prepare(mind, mapped(op, tables, mind.current), op, run, tables, clock)
    mind.tested |= 0 if mind.idle else mind.current & SOURCE_MASK
    return extra


@acts.on(effects.WAIT_FOR)
def wait_for(op: Op, mind: Mind, run: Run, tables: Tables, clock: int) -> int:
    mind.stimulus, onset = op.first, tables.shows[run.shows + op.first].onset
    if clock < onset:
        mind.latest = onset
    else:
        log_edge(mind, onset, clock)
    return max(0, onset - clock)


@acts.on(*effects.SCANS)
def scan(op: Op, mind: Mind, stm: Stm, tables: Tables) -> int:
    inputs, compared, found, slots = mind.current, 0, False, tables.constants[0].slots
    for index in range(slots):
        value = slot(mind, stm, slots - 1 - index if op.effect == SCAN_FROM_FIRST else index)
        if value & ITEM_MASK != EMPTY:
            inputs |= value
            compared += 1
            found |= same_item(value, mind.current)
            if found and op.effect != SCAN_ALL:
                break
    mind.current, mind.items = truth(found, inputs), compared
    mind.timed |= 1 << op.effect if compared * op.item_time else 0
    return compared * op.item_time


@kernel
def argument(op: Op, mind: Mind, stm: Stm, tables: Tables, index: int) -> int:
    """One of the values that a user's operator reads."""
    if op.first + index >= op.second:
        return EMPTY
    place = tables.pairs[op.first + index].key
    return mind.current if place == 0 else slot(mind, stm, place - 1)


@acts.on(effects.CUSTOM)
def call_user(op: Op, mind: Mind, stm: Stm, tables: Tables, callback: Callback) -> int:
    if callback is None:
        return 0
    a, b = argument(op, mind, stm, tables, 0), argument(op, mind, stm, tables, 1)
    c, d = argument(op, mind, stm, tables, 2), argument(op, mind, stm, tables, 3)
    function = tables.pairs[op.second].value
    item, extra = answer(
        callback, function, a & ITEM_MASK, b & ITEM_MASK, c & ITEM_MASK, d & ITEM_MASK
    )
    mind.current, mind.items = item | ((a | b | c | d) & SOURCE_MASK), extra
    mind.timed |= 1 << op.effect if extra else 0
    return extra


@acts.on(effects.SPOT)
def spot(op: Op, mind: Mind, run: Run, tables: Tables, clock: int) -> int:
    mind.stimulus, found = tables.pairs[op.first].value, False
    show = tables.shows[run.shows + mind.stimulus]
    for index in range(show.start, show.start + show.count):
        found |= mapped(op, tables, tables.items[index]) >= 0
    look(mind, show, truth(found, show.value), clock)
    return 0


@acts.on(effects.LOOK_AT_ONSET)
def look_at_onset(op: Op, mind: Mind, run: Run, tables: Tables, clock: int) -> int:
    for index in range(op.first, op.second):
        stimulus = tables.pairs[index].value
        log_window(mind, tables.shows[run.shows + stimulus], clock)
        if on_screen(tables.shows[run.shows + stimulus], clock):
            return attend(mind, stimulus, 0, run, tables, clock)
    mind.idle = 1
    return 0


@acts.on(effects.RESPOND_HERE)
def respond_here(op: Op, mind: Mind, run: Run, tables: Tables, clock: int) -> int:
    response = mapped(op, tables, mind.place) if mind.place >= 0 else 0
    return prepare(mind, response, op, run, tables, clock)


@acts.on(effects.SET_THRESHOLD)
def set_threshold(op: Op, mind: Mind) -> int:
    mind.threshold = op.first
    return 0


@acts.on(*effects.RACES)
def race(op: Op, mind: Mind, stm: Stm, run: Run, tables: Tables, clock: int) -> int:
    """Prepare the favoured response, and move the clock on by the race's mean time."""
    favoured, strongest, places = 0, -math.inf, is_among_places(op)
    for index in range(op.second - op.first if places else 2):
        response = op.second if index else op.first
        if places:
            pair = tables.pairs[op.first + index]
            response, show = pair.value, tables.shows[run.shows + pair.key]
            log_window(mind, show, clock)
            if show.count and not on_screen(show, clock):
                mind.idle = 1
                return 0
        own = drive(op, response, mind.current, slot(mind, stm, 0), run, tables)
        if own > strongest:
            favoured, strongest = response, own
    extra = prepare(mind, favoured, op, run, tables, clock)
    if mind.idle:
        return 0
    step = min(
        RACE_STEPS,
        int(RACE_STEPS * math.sqrt(abs(strongest) / tables.constants[0].strongest) + 0.5),
    )
    # Only a part of a slow race's trials misses the deadline, so its mean alone times none out.
    mean = tables.race_times[mind.threshold * (RACE_STEPS + 1) + step]
    mind.items = max(0, min(mean, run.limit - clock - extra))
    mind.timed |= 1 << op.effect
    return extra + mind.items


act = acts.kernel()
