"""A trace: what one program did, step by step, on each class of trials."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gems_lang.experiments.experiment import Experiment, Operator, Trial
from gems_lang.language.program import Program
from gems_lang.machine.backends.backend import Backend, Kernels
from gems_lang.machine.kernels.flow import flag_nodes
from gems_lang.machine.kernels.layout import (
    ITEM_MASK,
    ROW_MASK,
    TIMED_OUT,
    Event,
    Op,
    Outcome,
    Tables,
)


@dataclass(frozen=True)
class TrialTrace:
    """One trial. `stm[i]` holds the slots' values after `events[i]`, if they were asked for."""

    trial: Trial
    events: list[Event]
    stm: list[tuple[int, ...]]
    response: int
    response_time: int

    @property
    def timed_out(self) -> bool:
        return self.events[-1].kind == TIMED_OUT


@dataclass(eq=False)
class Trace(Sequence[TrialTrace]):
    """A sequence with an entry for each class of trials.

    Kernels read the same through `backend`: trial t has the `events` from `outcomes[t - 1].events`
    (or 0) up to `outcomes[t].events`, and an event's `row` indexes `ops` and `operators`.
    """

    program: Program
    experiment: Experiment
    backend: Backend
    kernels: Kernels
    tables: Tables
    operators: Sequence[Operator]
    ops: Any
    code: Any
    events: Any
    outcomes: Any
    stm: Any

    @cached_property
    def endings(self) -> list[Outcome]:
        """How each trial ended."""
        return self.backend.read(Outcome, self.outcomes)

    @cached_property
    def flags(self) -> Any:
        """What `flow.flag_nodes` finds of each node."""
        flags = self.backend.zeros(self.program.size)
        self.backend.call(flag_nodes, self.events, self.outcomes, self.tables.runs, self.ops, flags)
        return flags

    @cached_property
    def node_operators(self) -> tuple[Operator, ...]:
        """Each node's operator."""
        return tuple(self.operators[cell & ROW_MASK] for cell in self.code)

    @cached_property
    def node_ops(self) -> list[Op]:
        """Each node's row of `ops`."""
        rows = [int(cell & ROW_MASK) for cell in self.code]
        ops = {row: self.backend.read(Op, self.ops[row : row + 1])[0] for row in set(rows)}
        return [ops[row] for row in rows]

    def __len__(self) -> int:
        return len(self.outcomes)

    def __getitem__(self, index: int) -> TrialTrace:  # type: ignore[override]
        index = range(len(self))[index]
        trial, ending = self.experiment.trials[index], self.endings[index]
        start, slots = self.endings[index - 1].events if index else 0, self.experiment.stm_slots
        values = self.stm[start * slots : ending.events * slots]
        return TrialTrace(
            trial,
            self.backend.read(Event, self.events[start : ending.events]),
            [tuple(values[first : first + slots]) for first in range(0, len(values), slots)],
            ending.response,
            response_time_of(ending, trial, self.experiment),
        )

    def __iter__(self) -> Iterator[TrialTrace]:
        return map(self.__getitem__, range(len(self)))


def response_time_of(ending: Outcome, trial: Trial, experiment: Experiment) -> int:
    return max(0, ending.clock - experiment.conditions[trial.condition].origin)


def item_code(value: int) -> int:
    """The item in one of a trace's values."""
    return value & ITEM_MASK
