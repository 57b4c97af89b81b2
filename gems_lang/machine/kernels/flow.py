"""Kernels that follow values backwards through a trace, to find the nodes that matter."""

from __future__ import annotations

from collections.abc import MutableSequence, Sequence

from gems_lang.experiments.effects import (
    CUSTOM,
    MISSED_LOOK,
    RESPOND_WITH,
    SEARCH,
    WRITES_CURRENT,
    WRITES_NOTHING,
    WRITES_RESPONSE,
    WRITES_STM,
    WRITES_THRESHOLD,
)
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.layout import (
    FORGOT,
    NEXT_ITEM,
    PLACE,
    TESTED,
    THRESHOLD,
    TIMED_OUT,
    Event,
    Op,
    Ops,
    Outcome,
    Run,
)

# What is known of a node.
EXECUTED = 1
MATTERS = 2
ITEM_READ = 4  # It pushed an item that mattered, and did not only shift the others.
USED = 8  # What it wrote was used, so it does not matter through time alone.
# How a preparation, or a look, stood to the next one.
AGREED = 16
DISAGREED = 32
DID_NOTHING = 64

ATTENDED = 1

Flags = MutableSequence[int]


@kernel
def added_time(event: Event, op: Op) -> bool:
    """Whether a scan, or a user's operator, took time for the data that it met."""
    return event.items > 0 and (op.item_time > 0 or op.effect == CUSTOM)


@kernel
def minds_input(op: Op) -> bool:
    """Whether an operator that has no effect might have one with other items to work on."""
    return op.item_time > 0 or op.effect in (CUSTOM, RESPOND_WITH) or op.lingers > 0


@kernel
def is_masked(flags: int, op: Op) -> bool:
    """Whether a node acts, but its effect never reaches the response, a test or a duration."""
    return flags & (EXECUTED | MATTERS) == EXECUTED and not op.arity and op.writes != WRITES_NOTHING


@kernel
def trace_back(
    events: Sequence[Event], start: int, stop: int, run: Run, ops: Ops, flags: Flags
) -> bool:
    """Flag the nodes and events that matter on one trial. Returns whether earlier passes must be
    redone.

    `needed` has the bits of `Op.reads`, and `consulted` those of `Op.consults`: what matters from
    here on. `next_answer` and `next_look` say how the next such step found the one before it.
    """
    needed = consulted = next_answer = next_look = 0
    answer_needed, redo = True, False
    for index in range(stop - 1, start - 1, -1):
        event = events[index]
        op, known = ops[event.row], flags[event.position]
        found, reads = EXECUTED, 0
        if event.kind == TIMED_OUT:
            answer_needed = False
        elif event.kind == TESTED:
            reads = ATTENDED
        elif event.kind == NEXT_ITEM:
            found |= MATTERS | USED if needed & ATTENDED and not event.idle else 0
            needed &= -1 if event.idle else ~ATTENDED
        elif event.kind == FORGOT or op.arity:
            needed &= ~ATTENDED if op.effect == SEARCH and event.kind != FORGOT else -1
        elif op.writes == WRITES_STM:
            reads = needed >> 1 & 1
            found |= (MATTERS if needed >> 1 else 0) | (ITEM_READ | USED if reads else 0)
            needed = needed >> 2 << 1 | needed & ATTENDED
        elif op.writes == WRITES_THRESHOLD:
            found |= MATTERS | USED if consulted & THRESHOLD else 0
            consulted &= ~THRESHOLD
        elif op.writes == WRITES_RESPONSE:
            if event.idle:
                found |= DID_NOTHING if next_answer else 0
                if (answer_needed or op.lingers) and known & MATTERS and event.clock >= run.opens:
                    reads = op.reads  # With another item attended, it would have answered.
                    consulted |= op.consults
            elif answer_needed or op.lingers or added_time(event, op):
                found |= MATTERS | next_answer | (USED if answer_needed else 0)
                reads, answer_needed, consulted = op.reads, False, consulted | op.consults
                next_answer = AGREED if event.changed < 0 else DISAGREED
        elif op.writes == WRITES_CURRENT:
            looked = op.fails == MISSED_LOOK and event.stimulus >= 0
            if (needed & ATTENDED and not event.idle) or (looked and consulted & PLACE):
                found |= MATTERS | USED
            elif added_time(event, op) or (op.lingers and event.moved):
                found |= MATTERS
            if found & MATTERS or (known & MATTERS and minds_input(op)):
                reads = op.reads  # With other items, it could have taken longer.
            needed &= ~ATTENDED if found & MATTERS and not event.idle else -1
            if looked:
                found, consulted = found | next_look, consulted & ~PLACE
                next_look = DISAGREED if event.moved else AGREED
        needed |= reads
        if found & ~known & MATTERS and minds_input(op):
            redo = True
        event.matters, flags[event.position] = found & MATTERS, known | found
    return redo


@kernel
def flag_nodes(
    events: Sequence[Event],
    outcomes: Sequence[Outcome],
    runs: Sequence[Run],
    ops: Ops,
    flags: Flags,
) -> None:
    """Fill `flags`, which start at 0, from the traces of all trials."""
    redo = True
    while redo:
        redo, start = False, 0
        for trial in range(len(outcomes)):
            stop = outcomes[trial].events
            redo |= trace_back(events, start, stop, runs[trial], ops, flags)
            start = stop
