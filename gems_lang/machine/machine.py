"""A machine: one experiment, ready to run programs on one backend."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from gems_lang.errors import GemsError, raise_all
from gems_lang.experiments.experiment import Experiment, Operator
from gems_lang.experiments.operators.names import operator_named
from gems_lang.language.program import Program
from gems_lang.machine.backends.backend import Backend, Kernels, kernel
from gems_lang.machine.backends.custom import OperatorMemo
from gems_lang.machine.kernels.cells import link
from gems_lang.machine.kernels.fitness import score_batch
from gems_lang.machine.kernels.interpreter import run_trials
from gems_lang.machine.kernels.layout import (
    RING,
    ROW_MASK,
    Callback,
    Code,
    Event,
    Fit,
    Frame,
    Log,
    Mean,
    Mind,
    Op,
    Ops,
    Outcome,
    Scratch,
    Tables,
)
from gems_lang.machine.tables import build_tables, mappings, op_row, user_operators
from gems_lang.machine.traces import Trace

MAX_ROWS = ROW_MASK + 1
MAX_EVENTS = 20_000_000

_tables: WeakKeyDictionary[Experiment, dict[Backend, Tables]] = WeakKeyDictionary()


class Batch(NamedTuple):
    """What scoring fills: a Fit and a fitness a model, and a Mean a condition of each."""

    fits: Any
    fitness: Any
    means: Any


@kernel
def link_batch(code: Code, bounds: Sequence[int], ops: Ops) -> int:
    """Link the programs between `bounds`. Returns the index of the first malformed one, or -1."""
    for model in range(len(bounds) - 1):
        if not link(code, bounds[model], bounds[model + 1], ops):
            return model
    return -1


@kernel
def trace_program(
    code: Code, ops: Ops, tables: Tables, scratch: Scratch, log: Log, callback: Callback
) -> int:
    """Link the program that fills `code`, and run it with a trace. Returns its number of events."""
    link(code, 0, len(code), ops)
    log.used[0] = 0
    run_trials(code, 0, ops, tables, scratch, log, callback)
    return log.used[0]


def checked_operator(experiment: Experiment, name: str, arity: int) -> Operator:
    """The operator of a node with this many children."""
    operator = operator_named(experiment, name)
    if operator.arity != arity:
        wanted = {0: "no children", 1: "1 child"}.get(operator.arity, f"{operator.arity} children")
        raise GemsError(f"{name} takes {wanted} and has {arity}.")
    return operator


def check_operators(programs: Sequence[Program], experiment: Experiment) -> None:
    """Refuse, with their places, the programs that use operators which an experiment lacks."""
    causes = {}
    for node in {node for p in programs for node in zip(p.names, p.arities, strict=True)}:
        try:
            checked_operator(experiment, *node)
        except GemsError as error:
            causes[node] = error.cause
    errors = []
    for program in programs if causes else ():
        for position, node in enumerate(zip(program.names, program.arities, strict=True)):
            if node in causes:
                errors.append(GemsError(causes[node], program.place(position)))
                break
    raise_all(errors)


class Machine:
    """Holds an experiment's tables and working space. A machine serves one thread.

    `operators[row]` and `ops[row]` describe each operator met so far. `scratch` is for kernels
    to work in, and holds no result.
    """

    def __init__(self, experiment: Experiment, backend: Backend) -> None:
        self.experiment, self.backend = experiment, backend
        built = _tables.setdefault(experiment, {})
        if backend not in built:
            built[backend] = build_tables(experiment, backend)
        self.tables = built[backend]
        users = user_operators(experiment)
        self._memo = OperatorMemo(users, backend) if users else None
        self.callback = self._memo.table if self._memo else None
        self.operators: list[Operator] = []
        self.ops = backend.blanks(Op, 0)
        self.scratch = Scratch(
            minds=backend.blanks(Mind, 2),
            stm=backend.zeros(2 * RING),
            frames=backend.blanks(Frame, 0),
            outcomes=backend.blanks(Outcome, len(experiment.trials)),
            means=backend.blanks(Mean, len(experiment.conditions)),
        )
        self.kernels = Kernels(backend)
        self._log = Log(self.kernels.room(Event, 1), backend.zeros(0), backend.zeros(1))
        self._ranges = mappings(experiment)[1]
        self._rows: dict[tuple[str, int], int] = {}

    def add_operators(self, operators: Sequence[Operator]) -> None:
        """Give each operator a new row."""
        for operator in operators:
            self._rows[operator.name, operator.arity] = len(self.operators)
            self.operators.append(operator)
        rows = [op_row(self.experiment, operator, self._ranges) for operator in operators]
        self.ops = self.backend.extended(Op, self.ops, rows)

    def reserve(self, size: int) -> None:
        """Make room to run programs of this size."""
        if len(self.scratch.frames) < 2 * size:
            self.scratch = self.scratch._replace(frames=self.backend.blanks(Frame, 2 * size))

    def rows(self, programs: Sequence[Program]) -> Any:
        """The programs' operator rows, one after another. They use at most MAX_ROWS operators."""
        self.reserve(max((program.size for program in programs), default=0))
        names = chain.from_iterable(program.names for program in programs)
        arities = chain.from_iterable(program.arities for program in programs)
        try:
            return self.backend.cells(map(self._rows.__getitem__, zip(names, arities, strict=True)))
        except KeyError:
            self._learn(programs)
            return self.rows(programs)

    def _code(self, program: Program) -> Any:
        """What `rows` gives, and quicker for one program."""
        nodes = zip(program.names, program.arities, strict=True)
        try:
            code = self.backend.cells(map(self._rows.__getitem__, nodes))
        except KeyError:
            return self.rows([program])
        self.reserve(len(code))
        return code

    def _learn(self, programs: Sequence[Program]) -> None:
        nodes = {node for p in programs for node in zip(p.names, p.arities, strict=True)}
        if len(nodes) > MAX_ROWS:
            raise GemsError(f"a program may use at most {MAX_ROWS:,} different operators.")
        new = sorted(node for node in nodes if node not in self._rows)
        if len(new) + len(self._rows) > MAX_ROWS:
            self._rows, self.operators, new = {}, [], sorted(nodes)
            self.ops = self.backend.blanks(Op, 0)
        try:
            self.add_operators([checked_operator(self.experiment, *node) for node in new])
        except GemsError:
            check_operators(programs, self.experiment)
            raise

    def score(self, programs: Sequence[Program]) -> Batch:
        """Score programs."""
        bounds = accumulate((program.size for program in programs), initial=0)
        return self.score_rows(self.rows(programs), self.backend.integers(bounds))

    def score_rows(self, code: Any, bounds: Any, ops: Any = None) -> Batch:
        """Score the programs whose rows, of `ops` if given, lie between `bounds`.

        It overwrites `code`.
        """
        backend, count, ops = self.backend, len(bounds) - 1, self.ops if ops is None else ops
        malformed = self.kernels[link_batch](code, bounds, ops)
        if malformed >= 0:
            raise GemsError(f"the operators of model {malformed} do not make exactly one program.")
        batch = Batch(
            backend.blanks(Fit, count),
            backend.floats([0.0] * count),
            backend.blanks(Mean, count * len(self.experiment.conditions)),
        )
        arguments = (code, bounds, ops, self.tables, self.scratch, *batch, self.callback)
        self.kernels[score_batch](*arguments)
        return batch

    def endings(self, program: Program) -> list[Outcome]:
        """How a program ends on each class of trials. This is much quicker than a trace."""
        self.score([program])
        return self.backend.read(Outcome, self.scratch.outcomes)

    def glance(self, program: Program, slots: int = 0) -> Trace:
        """A trace whose events and outcomes last only until this machine's next run."""
        code, log = self._code(program), self._log
        if slots:
            log = log._replace(stm=self.backend.zeros(slots * len(log.events)))
        arguments = (code, self.ops, self.tables, self.scratch, log, self.callback)
        needed = self.kernels[trace_program](*arguments)
        if needed <= len(log.events):
            described = (self.experiment, self.backend, self.kernels, self.tables, self.operators)
            return Trace(
                program, *described, self.ops, code, log.events, self.scratch.outcomes, log.stm
            )
        if needed > MAX_EVENTS:
            cause = f"this model's trace has {needed:,} steps; the limit is {MAX_EVENTS:,}."
            raise GemsError(cause, program.place())
        self._log = self._log._replace(events=self.kernels.room(Event, needed))
        return self.glance(program, slots)

    def again(self, trace: Trace) -> Trace:
        """An earlier glance, with its events and outcomes restored."""
        trace.events = self._log.events
        run = self.kernels[trace_program]
        run(trace.code, trace.ops, self.tables, self.scratch, self._log, self.callback)
        return trace

    def trace(self, program: Program, *, with_stm: bool = False) -> Trace:
        """What a program does on each class of trials."""
        trace = self.glance(program, self.experiment.stm_slots if with_stm else 0)
        trace.events = self.backend.copy(trace.events[: self._log.used[0]])
        trace.outcomes, trace.stm = (
            self.backend.copy(trace.outcomes),
            self.backend.listed(trace.stm),
        )
        return trace
