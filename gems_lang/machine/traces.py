"""Traces as Python values: what a program did, step by step, on each class of trials."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gems_lang.experiments.model import Experiment, Trial
from gems_lang.language.program import Program
from gems_lang.machine.kernels.fitness import response_time
from gems_lang.machine.kernels.layout import ITEM_MASK, Event, Outcome, Run
from gems_lang.machine.machine import Machine
from gems_lang.machine.workload import TRACING, backend_to_run


@dataclass(frozen=True)
class TrialTrace:
    """One trial. `stm[i]` holds the slots' values after `events[i]`, if they were asked for."""

    trial: Trial
    events: list[Event]
    stm: list[tuple[int, ...]]
    response: int
    response_time: int


def item_code(value: int) -> int:
    """The item in one of a trace's values."""
    return value & ITEM_MASK


def trace_trials(program: Program, experiment: Experiment) -> list[TrialTrace]:
    """A program's trace on each of the experiment's classes of trials."""
    return list(each_trace(program, experiment))


def each_trace(
    program: Program,
    experiment: Experiment,
    chosen: Iterable[int] | None = None,
    *,
    with_stm: bool = False,
) -> Iterator[TrialTrace]:
    """The traces one at a time, since each can be long; or only those with the chosen indices."""
    machine = Machine(experiment, backend_to_run({experiment: [program]}, TRACING))
    machine.trace(program, with_stm=with_stm)
    log, read, slots = machine.log, machine.backend.read, experiment.stm_slots
    runs, outcomes = read(Run, machine.tables.runs), read(Outcome, machine.scratch.outcomes)
    starts = [0, *(outcome.events for outcome in outcomes[:-1])]
    for index in range(len(runs)) if chosen is None else chosen:
        start, outcome = starts[index], outcomes[index]
        values = [int(value) for value in log.stm[start * slots : outcome.events * slots]]
        stm = [tuple(values[first : first + slots]) for first in range(0, len(values), slots)]
        events = read(Event, log.events[start : outcome.events])
        time = response_time(runs[index], outcome)
        yield TrialTrace(experiment.trials[index], events, stm, outcome.response, time)
