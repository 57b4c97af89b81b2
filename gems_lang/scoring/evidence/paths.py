"""What a model means under the evidence objective: weighted paths for each class of trials."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import MECHANISM_TIMES, Experiment, Operator, Time
from gems_lang.language.program import Program
from gems_lang.machine.kernels.flow import flag_nodes
from gems_lang.machine.kernels.layout import Event, Log
from gems_lang.machine.machine import Machine
from gems_lang.machine.workload import TRACING, backend_to_run, shared_machine
from gems_lang.plumbing.arrays import Floats, Indices
from gems_lang.scoring.evidence import path_kernels as row

FAILURES = {
    row.SLIPPED: "slip",
    row.STOPPED: "early-stop",
    effects.GIVE_UP: "give-up",
    row.AGED: "fade-time",
    row.OVERLOADED: "fade-load",
    row.DISTURBED: "interference",
    effects.FADED: "forgetting",
    effects.WRONG_TEST: "wrong-test",
    effects.MISSED_LOOK: "missed-look",
    effects.MISSED_STORE: "missed-store",
    row.GUESSED: "guess",
}
"""The parameter that holds the odds of each kind of path, plainest explanation first."""
KINDS = max(FAILURES) + 1

_SPARE_EVENTS = 1000


@dataclass(frozen=True, eq=False)
class Paths:
    """One entry of each array for each path. At most one step fails on a path.

    A path's weight within its `trial` is `exposure` times the odds of its `kind`, normalised; a
    flawless one has odds of 1. `response` counts from 1; it is 0 for none, and ANY_RESPONSE for a
    guess. A slipped path makes any other response than its own.

    Its response time, before the residual and the spread, is `forms @ times + constant`, where
    `times` are named in `columns`: the experiment's timings, and `wait-N` for the wait at position
    N. A path with a `race` (1 + that node's position) adds the race's time and takes its winner,
    under the threshold `level`, with the responses' `drives`.

    The paths stay as they are wherever `edges @ times + slack` is nowhere negative.
    """

    program: Program
    experiment: Experiment
    operators: tuple[Operator, ...]
    columns: tuple[str, ...]
    trial: Indices
    kind: Indices
    exposure: Floats
    response: Indices
    forms: Floats
    constant: Floats
    race: Indices
    level: Indices
    drives: Floats
    edges: Floats
    slack: Floats

    @cached_property
    def flawless(self) -> Indices:
        """Each trial's path without a failure."""
        return np.flatnonzero(self.kind == row.FLAWLESS)

    @cached_property
    def clean(self) -> Indices:
        """The flawless paths of the trials without noise."""
        return self.flawless[[not trial.noise for trial in self.experiment.trials]]

    @cached_property
    def exposures(self) -> Floats:
        """The summed exposure of each kind of path, with a column for each trial."""
        sums = np.zeros((KINDS, len(self.experiment.trials)))
        np.add.at(sums, (self.kind, self.trial), self.exposure)
        return sums

    @cached_property
    def times(self) -> dict[str, float]:
        """The values of `columns` at which the paths were found."""
        waits = {wait_name(at): float(op.time) for at, op in _waits(self.operators)}
        return {name: float(ms) for name, ms in self.experiment.timings.items()} | waits

    @cached_property
    def criterion(self) -> float | None:
        """The criterion under which the drives were found, if the program's races have one."""
        own = [op.criterion for op in self.operators if has_criterion(op)]
        return self.experiment.parameters.get("criterion", own[0]) if own else None

    @cached_property
    def leanings(self) -> Floats:
        """How each drive moves as the criterion rises."""
        signs = np.zeros((len(self.operators) + 1, self.drives.shape[1]))
        for position, op in enumerate(self.operators):
            if has_criterion(op):
                signs[position + 1, np.array(op.responses) - 1] = 1, -1
        return signs[self.race]


def has_criterion(operator: Operator) -> bool:
    return "criterion" in effects.EFFECTS[operator.effect].takes


def wait_name(position: int) -> str:
    return f"wait-{position}"


def _waits(operators: tuple[Operator, ...]) -> list[tuple[int, Operator]]:
    """The waits that have a length of their own. WAIT-0 does nothing."""
    return [
        (position, op)
        for position, op in enumerate(operators)
        if op.effect == effects.WAIT and op.name == f"WAIT-{op.time}" and op.time != 0
    ]


def machine_for(program: Program, experiment: Experiment) -> Machine:
    """A machine on the backend that suits listing one program's paths."""
    backend = backend_to_run({experiment: [program]}, TRACING * program.size)
    return shared_machine(experiment, backend)


def paths_of(program: Program, machine: Machine, *, fallible: bool = True) -> Paths:
    """A program's paths under the times of a machine's experiment.

    Unless it is `fallible`, those that need the program to be run again are left out.
    """
    experiment, backend, trace = machine.experiment, machine.backend, machine.trace(program)
    flags = backend.zeros(program.size)
    backend.call(flag_nodes, trace.events, trace.outcomes, trace.tables.runs, trace.ops, flags)
    operators = trace.node_operators
    columns = (*experiment.timings, *(wait_name(at) for at, _ in _waits(operators)))
    places: dict[Time, int] = {name: row.FIELDS + at for at, name in enumerate(columns)}
    constant = row.FIELDS + len(columns)
    width = constant + 1 + len(experiment.responses)
    own = [places.get(wait_name(at), places.get(op.time, -1)) for at, op in enumerate(operators)]
    ends = [0, *(int(ending.events) for ending in trace.endings)]
    room = _SPARE_EVENTS + 4 * int(np.diff(ends).max())
    log = Log(backend.blanks(Event, room if fallible else 0), backend.zeros(0), backend.zeros(1))
    sheet = row.PathTables(
        rows=[],
        counts=backend.zeros(1),
        path=backend.floats([0.0] * width),
        own=backend.integers(own),
        each=backend.integers(places.get(op.item_time, -1) for op in operators),
        columns=backend.integers([*(places[name] for name in MECHANISM_TIMES), constant]),
        guesses=int(all(trial.correct for trial in experiment.trials)),
    )
    needed = 3 * ends[-1] + 2 * len(ends)
    while needed * width > len(sheet.rows):
        sheet = sheet._replace(rows=np.empty(needed * width), counts=backend.zeros(1))  # type: ignore[arg-type]
        traced = (trace.code, trace.events, trace.outcomes, fallible, sheet, trace.ops)
        backend.call(row.list_paths, *traced, trace.tables, machine.scratch, log, machine.callback)
        needed = sheet.counts[0]
    rows = np.reshape(sheet.rows[: needed * width], (needed, width))
    return _read(rows, program, experiment, operators, columns)


def _read(
    rows: Floats,
    program: Program,
    experiment: Experiment,
    operators: tuple[Operator, ...],
    columns: tuple[str, ...],
) -> Paths:
    constant = row.FIELDS + len(columns)
    limits, rows = rows[rows[:, row.KIND] < 0], rows[rows[:, row.KIND] >= 0]
    limits[:, constant] -= limits[:, row.EXPOSURE]
    signs = np.where(limits[:, [row.KIND]] == row.AT_LEAST, 1, -1)
    edges, _ = distinct(limits[:, row.FIELDS : constant + 1] * signs)
    whole = rows[:, : row.FIELDS].astype(np.int64)
    origins = np.array([experiment.conditions[one.condition].origin for one in experiment.trials])
    response = whole[:, row.RESPONSE]
    return Paths(
        program,
        experiment,
        operators,
        columns,
        trial=whole[:, row.TRIAL],
        kind=whole[:, row.KIND],
        exposure=rows[:, row.EXPOSURE],
        response=np.where(response == row.TOO_LATE, 0, response),
        forms=rows[:, row.FIELDS : constant],
        constant=rows[:, constant] - origins[whole[:, row.TRIAL]],
        race=whole[:, row.RACE],
        level=whole[:, row.LEVEL],
        drives=np.where(rows[:, [row.RACE]] > 0, rows[:, constant + 1 :], np.nan),
        edges=edges[:, :-1],
        slack=edges[:, -1],
    )


def distinct(rows: Floats) -> tuple[Floats, Indices]:
    """The distinct rows, and which of them each row is. NaN equals itself."""
    # Sorting whole rows is many times slower than sorting a sum that tells them apart.
    mixer = 1.5 + np.sin(np.arange(1, 1 + rows.shape[1]) ** 2) / 2
    keys: Any = np.round((np.where(np.isnan(rows), np.e, rows) * mixer).sum(axis=1), 9)
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], which
