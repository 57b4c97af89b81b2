"""Kernels that follow values backwards through a trace, to find the nodes that matter."""

from __future__ import annotations

from collections.abc import MutableSequence, Sequence
from typing import Any

from gems_lang.experiments.effects import CUSTOM, RESPOND_WITH
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.layout import (
    FORGOT,
    NEXT_ITEM,
    TESTED,
    TIMED_OUT,
    WRITES_CURRENT,
    WRITES_RESPONSE,
    WRITES_STM,
    Event,
    Op,
    Ops,
    Outcome,
    Run,
)
from gems_lang.machine.traces import Trace

# What is known of a node.
EXECUTED = 1
MATTERS = 2
ITEM_READ = 4  # It pushed an item that mattered, and did not only shift the others.

ATTENDED = 1

Flags = MutableSequence[int]


@kernel
def added_time(event: Event, op: Op) -> bool:
    """Whether a scan, or a user's operator, took time for the data that it met."""
    return event.items > 0 and (op.item_time > 0 or op.effect == CUSTOM)


@kernel
def minds_input(op: Op) -> bool:
    """Whether an operator that has no effect might have one with other items to work on."""
    return op.item_time > 0 or op.effect in (CUSTOM, RESPOND_WITH)


@kernel
def trace_back(
    events: Sequence[Event], start: int, stop: int, run: Run, ops: Ops, flags: Flags
) -> bool:
    """Flag the nodes that matter on one trial. Returns whether earlier passes must be redone.

    `needed` has the bits of `Op.reads`: the places whose values matter from here on.
    """
    needed, answer_needed, redo = 0, True, False
    for index in range(stop - 1, start - 1, -1):
        event = events[index]
        op, known = ops[event.row], flags[event.position]
        found, reads = EXECUTED, 0
        if event.kind == TIMED_OUT:
            answer_needed = False
        elif event.kind == TESTED:
            reads = ATTENDED
        elif event.kind == NEXT_ITEM:
            needed &= -1 if event.idle else ~ATTENDED
        elif event.kind == FORGOT or op.arity:
            pass
        elif op.writes == WRITES_STM:
            reads = needed >> 1 & 1
            found |= (MATTERS if needed >> 1 else 0) | (ITEM_READ if reads else 0)
            needed = needed >> 2 << 1 | needed & ATTENDED
        elif op.writes == WRITES_RESPONSE:
            if answer_needed and not event.idle:
                found, reads, answer_needed = found | MATTERS, op.reads, False
            elif answer_needed and known & MATTERS and event.clock >= run.opens:
                reads = op.reads  # With another item attended, it would have answered.
        elif op.writes == WRITES_CURRENT:
            if (needed & ATTENDED and not event.idle) or added_time(event, op):
                found, reads, needed = found | MATTERS, op.reads, needed & ~ATTENDED
            elif known & MATTERS and minds_input(op):
                reads = op.reads  # With other items, it could have taken longer.
        needed |= reads
        if found & ~known & MATTERS and minds_input(op):
            redo = True
        flags[event.position] = known | found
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


def flags_of(trace: Trace) -> Any:
    """The flags of each node."""
    flags = trace.backend.zeros(trace.program.size)
    trace.backend.call(
        flag_nodes, trace.events, trace.outcomes, trace.tables.runs, trace.ops, flags
    )
    return flags
