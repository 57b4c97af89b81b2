"""What guards can ask about a program."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import Any, Generic, TypeVar

from gems_lang.analysis.equivalence import Conduct, conduct_in
from gems_lang.analysis.roles import Role, roles_in
from gems_lang.analysis.strategy.decisive import DECISIVE, SPLIT, marks_of
from gems_lang.experiments import effects
from gems_lang.language.nodes import NEW, Node, nodes_of
from gems_lang.language.program import Program
from gems_lang.machine.traces import Trace
from gems_lang.rewriting.simplifier.catalogue import Catalogue, Entry
from gems_lang.rewriting.simplifier.structure import describe
from gems_lang.rewriting.simplifier.usage import (
    COUNTED_LOOP,
    DEAD,
    DECLARED_LOOP,
    MASKED,
    MINDFUL,
    NEAR_STEP_LIMIT,
    REDUNDANT,
    TIMES_OUT,
    UNSET,
    Usage,
    survey,
)

Answer = TypeVar("Answer")

_ROLES = {Role.DEAD: DEAD, Role.MASKED: MASKED, Role.LIVE: 0}
_ANY_ROLE = DEAD | MASKED | MINDFUL
_MORE_MAY_GO = DEAD | MASKED | REDUNDANT | TIMES_OUT | DECLARED_LOOP
# With any of these, not every wait can be placed afresh.
_UNEVEN = COUNTED_LOOP | DECLARED_LOOP | TIMES_OUT | NEAR_STEP_LIMIT


class lazy(Generic[Answer]):
    """`cached_property` without the lock that makes it slow before Python 3.12."""

    def __init__(self, work_out: Callable[[Any], Answer]) -> None:
        self.work_out = work_out

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, scene: Any, owner: type) -> Answer:
        answer = scene.__dict__[self.name] = self.work_out(scene)
        return answer


def _column(field: str) -> lazy[list[int]]:
    return lazy(lambda scene: scene.catalogue.machine.backend.column(scene.usages, field))


class Scene:
    """One program in one experiment. Its lists, such as each field of `Usage`, are by position.

    `found` has the facts that hold anywhere. Tidying cannot bring the program below the size
    `least`, and programs with one `skeleton` are tidied to the same.
    `settled` names the stages that are known to leave the program as it is.
    """

    facts, entries, spare, ahead = map(_column, ("facts", "entries", "spare", "ahead"))
    earliest, latest = map(_column, ("earliest", "latest"))
    nearest, furthest = map(_column, ("nearest", "furthest"))
    sizes, unrolled, _pauses = map(_column, ("size", "unrolled", "pause"))
    has_inner_blocks = False

    def __init__(self, catalogue: Catalogue, program: Program) -> None:
        self.catalogue, self.program = catalogue, program
        self.settled: set[str] = set()
        machine, size = catalogue.machine, len(program.names)
        self.glanced = trace = machine.glance(program)
        self.usages = usages = machine.backend.blanks(Usage, size)
        code, ops, flags = trace.code, trace.ops, machine.backend.zeros(size)
        traced = trace.events, trace.outcomes, ops, trace.tables
        limits = machine.kernels[survey](code, *traced, flags, usages)
        found, least, digest = machine.kernels[describe](code, ops, usages, catalogue.too_long)
        self.found: int = found | limits
        self.least: int = 0 if found & _MORE_MAY_GO or catalogue.symbolic else least
        self.skeleton = program.names if catalogue.symbolic or self.found & _UNEVEN else digest
        if catalogue.symbolic and catalogue.fallible:
            pairs = zip(self.facts, roles_in(self.trace, machine), strict=True)
            vars(self)["facts"] = [own & ~_ANY_ROLE | _ROLES[role] for own, role in pairs]
            self.found = reduce(or_, self.facts, limits)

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
    def conduct(self) -> Conduct:
        return conduct_in(self.catalogue.machine.again(self.glanced), self.catalogue.machine)

    @property
    def roomy(self) -> bool:
        """Whether trials stay far enough from the step limit for a rewrite to add nodes."""
        return not self.found & NEAR_STEP_LIMIT

    def having(self, fact: int) -> list[int]:
        """The positions of the nodes of which any of some facts holds."""
        return [at for at, facts in enumerate(self.facts) if facts & fact]

    @lazy
    def _timeouts_before(self) -> list[int]:
        timeouts = self.catalogue.machine.backend.column(self.usages, "timeouts")
        return [*accumulate(timeouts, initial=0)]

    def timeouts(self, node: Node) -> int:
        """How many trials time out inside a subtree of the program."""
        if not self.found & TIMES_OUT:
            return 0
        before = self._timeouts_before
        return before[node.position + node.size] - before[node.position]

    def pause(self, node: Node) -> int | None:
        """How long a subtree that only waits takes, up to a timeout. None for any other."""
        if node.position == NEW:
            return self.catalogue.wait_time(node.name)
        return None if (pause := self._pauses[node.position]) == UNSET else pause

    @lazy
    def telling_tests(self) -> set[int]:
        """The tests that the strategy rests on. With a loop that tests, all that split trials."""
        tests = any(one.effect in (effects.REPEAT_UNTIL, effects.SEARCH) for one in self.operators)
        kinds = (DECISIVE, SPLIT) if tests else (DECISIVE,)
        return {mark.position for mark in marks_of(self.trace) if mark.kind in kinds}
