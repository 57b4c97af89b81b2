"""Kernels that follow trials side by side, and mark the few events on which a strategy rests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gems_lang.experiments.effects import RACES, REPEAT_UNTIL, WRITES_RESPONSE
from gems_lang.experiments.items import EMPTY
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.flow import added_time
from gems_lang.machine.kernels.layout import (
    ENTERED,
    ITEM_MASK,
    NEXT_ITEM,
    PLACE,
    SOURCE_SHIFT,
    TESTED,
    TIMED_OUT,
    Event,
    Op,
    Ops,
    Outcome,
)
from gems_lang.machine.traces import Trace

# The kinds of mark.
SPLIT = 0  # A test that parts trials which had run alike, and which all end with one response.
DECISIVE = 1
RESPONSE = 2  # The last one that registered.
DELAY = 3  # Time that depends on data.
# The times of the mechanisms of these names.
SWITCH = 4
PRIMING = 5
SHIFT = 6

# The ways on from a fork. Lists of different lengths part trials as a test does.
FAILED = 0
PASSED = 1
LIST_STARTS = 2
ITEM_SEEN = 3
ITEM_MISSED = 4
WAYS = 8

NONE = -1


@dataclass
class Mark:
    """One event of one trial. `sources` has a bit for each stimulus."""

    trial: int = 0
    kind: int = 0
    event: int = 0
    position: int = 0
    row: int = 0
    sources: int = 0


@dataclass
class Walk:
    """One trial, followed from fork to fork up to the event `stop`.

    `group` is the first of the walks that have run alike so far, or NONE once this one is alone.
    At a fork, those with the same `way` form a party under their first, the `leader`. A group's
    leaders are chained by `rival`, and each knows its party's `size` and if its responses differ.
    """

    trial: int = 0
    cursor: int = 0
    stop: int = 0
    response: int = 0
    finished: int = 0
    group: int = 0
    way: int = 0
    leader: int = 0
    rival: int = 0
    size: int = 0
    mixed: int = 0


Events = Sequence[Event]
Marks = Sequence[Mark]
Walks = Sequence[Walk]


@kernel
def put(marks: Marks, count: int, walk: Walk, kind: int, events: Events, at: int, bits: int) -> int:
    """Add a mark if there is room. Returns the new count."""
    if count < len(marks):
        mark = marks[count]
        mark.trial, mark.kind, mark.event, mark.sources = walk.trial, kind, at, bits
        mark.position, mark.row = events[at].position, events[at].row
    return count + 1


@kernel
def response_sources(event: Event, op: Op, place: int, places: Sequence[int]) -> int:
    """What a response is computed from, where attention rests at `place`."""
    values = (event.current if op.reads & 1 else 0) | (event.stored if op.reads > 1 else 0)
    placed = 1 << place if op.consults & PLACE and place >= 0 else 0
    return values >> SOURCE_SHIFT | placed | places[event.position]


@kernel
def mark_trial(
    walk: Walk, events: Events, ops: Ops, places: Sequence[int], marks: Marks, count: int
) -> int:
    """Mark a trial's response and its delays, but not the same delay twice running."""
    answered, answer_bits, last_row, last_bits, place = NONE, 0, NONE, 0, NONE
    for at in range(walk.cursor, walk.stop):
        event = events[at]
        op, bits = ops[event.row], event.current >> SOURCE_SHIFT
        place = event.stimulus if event.moved else place
        if event.idle or event.kind not in (ENTERED, NEXT_ITEM):
            continue
        if op.writes == WRITES_RESPONSE:
            bits = response_sources(event, op, place, places)
            if event.changed and op.lingers:
                kind = SWITCH if event.changed > 0 else PRIMING
                count = put(marks, count, walk, kind, events, at, bits | answer_bits)
            answered, answer_bits = at, bits
        elif event.moved > 0 and op.lingers:
            count = put(marks, count, walk, SHIFT, events, at, bits)
        if event.kind == NEXT_ITEM or added_time(event, op):
            if event.row != last_row or bits != last_bits:
                count = put(marks, count, walk, DELAY, events, at, bits)
            last_row, last_bits = event.row, bits
    if answered == NONE:
        return count
    return put(marks, count, walk, RESPONSE, events, answered, answer_bits)


@kernel
def next_way(walk: Walk, events: Events, ops: Ops) -> int:
    """Go just past the next fork. Returns its position and the way taken as one number."""
    while walk.cursor < walk.stop:
        event = events[walk.cursor]
        walk.cursor += 1
        if event.kind == TESTED:
            return event.position * WAYS + (
                FAILED if event.current & ITEM_MASK == EMPTY else PASSED
            )
        if event.kind == NEXT_ITEM:
            return event.position * WAYS + (ITEM_MISSED if event.idle else ITEM_SEEN)
        if event.kind == ENTERED and ops[event.row].arity and ops[event.row].fails:
            return event.position * WAYS + LIST_STARTS
    return NONE


@kernel
def join_party(walks: Walks, index: int) -> None:
    """Put a walk with the earlier ones of its group that took its way, or start a party."""
    walk = walks[index]
    walk.rival, walk.size, walk.mixed, leader = NONE, 0, 0, walk.group
    while walks[leader].way != walk.way:
        if walks[leader].rival == NONE:
            walks[leader].rival = index
        leader = walks[leader].rival
    walk.leader = leader
    walks[leader].size += 1
    walks[leader].mixed |= 1 if walks[leader].response != walk.response else 0


@kernel
def mark_test(walks: Walks, index: int, events: Events, ops: Ops, marks: Marks, count: int) -> int:
    """Mark the test that a walk has just made, if others of its group took the other way."""
    walk = walks[index]
    rival = walk.group if walk.way % WAYS <= PASSED else NONE
    while rival != NONE and walks[rival].way != walk.way ^ PASSED:
        rival = walks[rival].rival
    if rival == NONE:
        return count
    own, other, at = walks[walk.leader], walks[rival], walk.cursor - 1
    kind = DECISIVE if own.mixed or other.mixed or own.response != other.response else SPLIT
    bits = events[at].current >> SOURCE_SHIFT
    if walk.finished and ops[events[at].row].effect == REPEAT_UNTIL:
        count = put(marks, count, walk, DELAY, events, at, bits)
    return put(marks, count, walk, kind, events, at, bits)


@kernel
def list_marks(
    trials: Sequence[int],
    events: Events,
    outcomes: Sequence[Outcome],
    ops: Ops,
    places: Sequence[int],
    walks: Walks,
    marks: Marks,
) -> int:
    """Fill `marks` for some trials. Returns how many there are, those that did not fit too.

    A trial that times out has no response, and lasts as long whatever its data.
    """
    count, together = 0, True
    for index in range(len(trials)):
        walk, trial = walks[index], trials[index]
        walk.trial, walk.cursor = trial, outcomes[trial - 1].events if trial else 0
        walk.stop, walk.response, walk.group = outcomes[trial].events, outcomes[trial].response, 0
        walk.finished = 0 if events[walk.stop - 1].kind == TIMED_OUT else 1
        if walk.finished:
            count = mark_trial(walk, events, ops, places, marks, count)
    while together:
        together = False
        for index in range(len(walks)):
            if walks[index].group != NONE:
                walks[index].way = next_way(walks[index], events, ops)
                join_party(walks, index)
        for index in range(len(walks)):
            walk = walks[index]
            if walk.group != NONE:
                count = mark_test(walks, index, events, ops, marks, count)
                goes_on = walk.way != NONE and walks[walk.leader].size > 1
                walk.group = walk.leader if goes_on else NONE
                together |= goes_on
    return count


def places_weighed(trace: Trace) -> Sequence[int]:
    """A table with a bit, for each node, for each stimulus that it weighs in a race."""
    if not trace.experiment.has_effect(*RACES):
        return trace.backend.zeros(len(trace.code))
    racing = ((op.effect in RACES, op.places) for op in trace.node_operators)
    return trace.backend.integers(races * sum(1 << at for at, _ in own) for races, own in racing)


def marks_of(trace: Trace) -> list[Mark]:
    """The marks on the plain trials."""
    trials, kernels, backend = trace.experiment.plain_trials, trace.kernels, trace.backend
    places = places_weighed(trace)
    traced = (backend.integers(trials), trace.events, trace.outcomes, trace.ops, places)
    walks, marks = kernels.room(Walk, len(trials))[: len(trials)], kernels.room(Mark, len(trials))
    while (count := kernels[list_marks](*traced, walks, marks)) > len(marks):
        marks = kernels.room(Mark, count)
    return backend.read(Mark, marks[:count])
