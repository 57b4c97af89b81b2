"""What guards can ask about a program. Each answer is worked out when it is first needed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import Any, Generic, TypeVar

from gems_lang.analysis.equivalence import Conduct, conduct_in
from gems_lang.analysis.roles import Role, roles_in
from gems_lang.analysis.strategy.decisions import Course, course_of
from gems_lang.analysis.strategy.decisive import DECISIVE, SPLIT
from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Operator
from gems_lang.experiments.operators.names import operator_named, spelled
from gems_lang.language.nodes import NEW, Node, make, nodes_of
from gems_lang.language.program import Program
from gems_lang.machine.machine import Machine
from gems_lang.machine.traces import Trace
from gems_lang.rewriting.simplifier.usage import (
    DEAD,
    DECLARED_LOOP,
    MASKED,
    MINDFUL,
    NEAR_STEP_LIMIT,
    TIMES_OUT,
    Usage,
    survey,
)

Answer = TypeVar("Answer")

_FACTS = {Role.DEAD: DEAD, Role.MASKED: MASKED, Role.LIVE: 0}
_PASS_TIME = (effects.WAIT, effects.SEQUENCE, effects.LOOP)


class lazy(Generic[Answer]):
    """`cached_property` without the lock that makes it slow before Python 3.12."""

    def __init__(self, work_out: Callable[[Any], Answer]) -> None:
        self.work_out, self.name = work_out, work_out.__name__

    def __get__(self, scene: Any, owner: type) -> Answer:
        answer = scene.__dict__[self.name] = self.work_out(scene)
        return answer


@dataclass(frozen=True, slots=True)
class Entry:
    """An operator, with its own `time` in ms, the `wait` that takes as long, and its `leaf`.

    One that `passes_time` is a plain wait, a sequence or a counted loop. It runs any children
    `rounds` times. A wait `is_plain_wait` if it is in ms, and no longer than it need be.
    """

    operator: Operator
    effect: int
    time: int
    rounds: int
    passes_time: bool
    is_plain_wait: bool
    wait: Node
    leaf: Node


class Catalogue(dict[str, Entry]):
    """A machine's operators by name. A wait of `too_long` ms times any trial out.

    Where times are `symbolic` they may be fitted, so a wait for one has no length in ms. A
    `fallible` model has rates for some failures.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine, self.experiment = machine, machine.experiment
        self.syntax_time = self.experiment.timings["syntax"]
        self.symbolic = self.experiment.objective == "evidence"
        self.too_long = self.experiment.too_long

    @lazy
    def fallible(self) -> bool:
        if not self.symbolic:
            return False
        from gems_lang.analysis.distributions import can_fail

        return can_fail(self.experiment)

    def __missing__(self, name: str) -> Entry:
        op = operator_named(self.experiment, name)
        time, wait = self.experiment.milliseconds(op.time), make(f"WAIT-{spelled(op.time)}")
        named = self.symbolic and isinstance(op.time, str) and op.time != "syntax"
        passes = op.effect in _PASS_TIME and not named
        plain = name == f"WAIT-{min(time, self.too_long)}"
        self[name] = Entry(op, op.effect, time, op.count or 1, passes, plain, wait, make(name))
        return self[name]

    def wait_time(self, name: str) -> int | None:
        """The ms of a plain wait, or None for any other operator."""
        entry = self[name]
        return entry.time if entry.effect == effects.WAIT and entry.passes_time else None


def _column(field: str) -> lazy[list[int]]:
    def column(scene: Scene) -> list[int]:
        return scene.trace.backend.column(scene.survey[1], field)

    column.__name__ = field
    return lazy(column)


class Scene:
    """One program in one experiment. Its lists, such as each field of `Usage`, are by position.

    `blocks` has the subtrees whose waits may still be placed in this sweep: those around which
    nothing has moved. With no inner ones, placing the waits again changes nothing. `settled`
    names the stages that are known to leave the program as it is.
    """

    entries, spare, ahead = map(_column, ("entries", "spare", "ahead"))
    earliest, latest = map(_column, ("earliest", "latest"))
    nearest, furthest = map(_column, ("nearest", "furthest"))

    def __init__(self, catalogue: Catalogue, program: Program) -> None:
        self.catalogue, self.program, self.blocks = catalogue, program, {0}
        self.has_inner_blocks = False
        self.settled: set[str] = set()

    @lazy
    def nodes(self) -> list[Node]:
        return nodes_of(self.program)

    @lazy
    def operators(self) -> list[Entry]:
        return list(map(self.catalogue.__getitem__, self.program.names))

    @lazy
    def trace(self) -> Trace:
        return self.catalogue.machine.trace(self.program)

    @lazy
    def survey(self) -> tuple[int, Any, Any]:
        """The facts that hold anywhere, each node's usage, and each trial's way."""
        trace, size = self.trace, len(self.program.names)
        backend, outcomes = trace.backend, trace.outcomes
        usages, ways = backend.blanks(Usage, size), backend.zeros(len(outcomes))
        traced = (trace.code, trace.events, outcomes, trace.ops, trace.tables)
        return backend.call(survey, *traced, backend.zeros(size), usages, ways), usages, ways

    @lazy
    def facts(self) -> list[int]:
        facts = self.trace.backend.column(self.survey[1], "facts")
        if not self.catalogue.fallible:
            return facts
        pairs = zip(facts, roles_in(self.trace, self.catalogue.machine), strict=True)
        return [own & ~(DEAD | MASKED | MINDFUL) | _FACTS[role] for own, role in pairs]

    @lazy
    def found(self) -> int:
        """The facts that hold anywhere."""
        if not self.catalogue.fallible:
            return self.survey[0]
        return reduce(or_, self.facts, self.survey[0] & ~(DEAD | MASKED | MINDFUL))

    @property
    def roomy(self) -> bool:
        """Whether trials stay far enough from the step limit for a rewrite to add nodes."""
        return not self.found & NEAR_STEP_LIMIT

    @lazy
    def course(self) -> Course:
        return course_of(self.trace)

    @lazy
    def conduct(self) -> Conduct:
        return conduct_in(self.trace, self.catalogue.machine, self.course)

    @lazy
    def _timeouts_before(self) -> list[int]:
        return [*accumulate(self.trace.backend.column(self.survey[1], "timeouts"), initial=0)]

    def timeouts(self, node: Node) -> int:
        """How many trials time out inside a subtree of the program."""
        if not self.found & TIMES_OUT:
            return 0
        before = self._timeouts_before
        return before[node.position + node.size] - before[node.position]

    @lazy
    def _pauses(self) -> list[int | None]:
        pauses: list[Any] = [None] * len(self.nodes)
        for node, entry in zip(self.nodes[::-1], self.operators[::-1], strict=True):
            if entry.passes_time:
                total = 0
                for child in node.children:
                    if (part := pauses[child.position]) is None:
                        break
                    total += part
                else:
                    total = entry.time + entry.rounds * total
                    pauses[node.position] = min(total, self.catalogue.too_long)
        return pauses

    def pause(self, node: Node) -> int | None:
        """How long a subtree that only waits takes, up to a timeout. None for any other."""
        if node.position == NEW:
            return self.catalogue.wait_time(node.name)
        return self._pauses[node.position]

    @lazy
    def forks_before(self) -> list[int]:
        """How many IFs and declared loops come before each position."""
        forks = (one.operator.arity > 0 and not one.passes_time for one in self.operators)
        return list(accumulate(forks, initial=0))

    @lazy
    def unrolled_sizes(self) -> list[int]:
        """The size of each subtree with its counted loops written out, up to a million."""
        sizes = [1] * len(self.nodes)
        for node, entry in zip(self.nodes[::-1], self.operators[::-1], strict=True):
            if node.children:
                inner = sum([sizes[child.position] for child in node.children])
                sizes[node.position] = min(10**6, 1 + entry.rounds * inner)
        return sizes

    @lazy
    def telling_tests(self) -> set[int]:
        """The tests that the strategy rests on. With a loop that tests, all that split trials."""
        loops = [one.operator for one in self.operators if self.found & DECLARED_LOOP]
        tests = any(op.effect in (effects.REPEAT_UNTIL, effects.SEARCH) for op in loops)
        kinds = (DECISIVE, SPLIT) if tests else (DECISIVE,)
        return {m.position for marks in self.course.values() for m in marks if m.kind in kinds}
