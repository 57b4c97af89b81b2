"""What guards can ask about a program. Each answer is worked out when it is first needed."""

from __future__ import annotations

from functools import cached_property
from itertools import accumulate
from typing import Any

from gems_lang.analysis.dataflow.roles import Role, role_of
from gems_lang.analysis.equivalence import Conduct, conduct_in
from gems_lang.analysis.strategy.decisions import Course, course_of
from gems_lang.analysis.strategy.decisive import DECISIVE, SPLIT
from gems_lang.experiments import effects
from gems_lang.experiments.model import Experiment, Operator
from gems_lang.experiments.operators import operator_named
from gems_lang.language.nodes import NEW, Node, nodes_of
from gems_lang.language.program import Program
from gems_lang.machine.kernels.flow import minds_input
from gems_lang.machine.kernels.layout import MAX_STEPS
from gems_lang.machine.machine import Machine
from gems_lang.machine.tables import mappings, op_row
from gems_lang.machine.traces import Trace
from gems_lang.rewriting.simplifier.usage import Usage, survey

_FORKS = (effects.BRANCH, effects.REPEAT_UNTIL, effects.FOR_EACH)


class Lab(dict[str, Operator]):
    """A machine, and its operators by name.

    A wait of `too_long` ms times any trial out. `mindful` names the operators of `minds_input`.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine, self.experiment = machine, machine.experiment
        self.syntax_time = self.experiment.timings["syntax"]
        self.too_long = max(condition.limit for condition in self.experiment.conditions) + 1
        ranges, own = mappings(self.experiment)[1], self.experiment.operators.values()
        self.mindful = {op.name for op in own if minds_input(op_row(self.experiment, op, ranges))}

    def __missing__(self, name: str) -> Operator:
        self[name] = operator_named(self.experiment, name)
        return self[name]

    def time(self, name: str) -> int:
        """An operator's own time in ms."""
        return self.experiment.milliseconds(self[name].time)

    def wait_time(self, name: str) -> int | None:
        """The ms of a plain wait, or None for any other operator."""
        return self.time(name) if self[name].effect == effects.WAIT else None


class Scene:
    """One program in one experiment. Its tables are indexed by `Node.position`.

    `blocks` has the subtrees whose waits may still be placed in this sweep: those around which
    nothing has moved.
    """

    def __init__(self, lab: Lab, program: Program) -> None:
        self.lab, self.program = lab, program
        self.experiment: Experiment = lab.experiment
        self.blocks = {0}

    @cached_property
    def terms(self) -> list[Node]:
        return nodes_of(self.program)

    @cached_property
    def trace(self) -> Trace:
        return self.lab.machine.trace(self.program)

    @cached_property
    def _flags(self) -> Any:
        return self.trace.flags

    @cached_property
    def flags(self) -> list[int]:
        """Each node's flags from `flag_nodes`."""
        return self._flags if isinstance(self._flags, list) else self._flags.tolist()

    def is_masked(self, node: Node) -> bool:
        if node.children or node.position == NEW:
            return False
        return role_of(self.flags[node.position], self.lab[node.name].effect) is Role.MASKED

    @cached_property
    def usages(self) -> list[Usage]:
        trace = self.trace
        usages = trace.backend.blanks(Usage, self.program.size)
        traced = (trace.events, trace.outcomes, trace.ops, trace.tables)
        trace.backend.call(survey, *traced, self._flags, usages)
        return trace.backend.read(Usage, usages)

    @cached_property
    def course(self) -> Course:
        return course_of(self.trace)

    @cached_property
    def conduct(self) -> Conduct:
        return conduct_in(self.trace, self.course)

    @cached_property
    def most_steps(self) -> int:
        """The most nodes that any trial enters."""
        return max(outcome.steps for outcome in self.trace.endings)

    @cached_property
    def _timeouts_before(self) -> list[int] | None:
        conditions = self.experiment.conditions
        ends = zip(self.experiment.trials, self.trace.endings, strict=True)
        if all(outcome.clock < conditions[trial.condition].limit for trial, outcome in ends):
            return None
        return list(accumulate((usage.timeouts for usage in self.usages), initial=0))

    def timeouts(self, node: Node) -> int:
        """How many trials time out inside a subtree of the program."""
        before = self._timeouts_before
        start = node.position
        return 0 if before is None else before[start + node.size] - before[start]

    @cached_property
    def _ranges(self) -> list[tuple[int, int]]:
        ranges = [(usage.earliest, usage.latest) for usage in self.usages]
        for node in reversed(self.terms):
            if node.children:
                lows, highs = zip(
                    *(ranges[t.position] for t in (node, *node.children)), strict=True
                )
                ranges[node.position] = (max(lows), min(highs))
        return ranges

    def leeway(self, node: Node) -> tuple[int, int]:
        """The least and the most by which a subtree can be delayed, and still do the same."""
        usage = self.usages[node.position]
        return self._ranges[node.position] if node.children else (usage.earliest, usage.latest)

    @cached_property
    def _pauses(self) -> list[int | None]:
        lab, pauses = self.lab, list[Any]([None] * self.program.size)
        for node in reversed(self.terms):
            operator = lab[node.name]
            if operator.effect in (effects.WAIT, effects.SEQUENCE, effects.LOOP):
                parts = [pauses[child.position] for child in node.children]
                if None not in parts:
                    total = lab.time(node.name) + (operator.count or 1) * sum(parts)
                    pauses[node.position] = min(total, lab.too_long)
        return pauses

    def pause(self, node: Node) -> int | None:
        """How long a subtree that only waits takes, up to a timeout. None for any other."""
        return (
            self.lab.wait_time(node.name) if node.position == NEW else self._pauses[node.position]
        )

    @cached_property
    def forks_before(self) -> list[int]:
        """How many IFs, repeats and for-each loops come before each position."""
        forks = (self.lab[name].effect in _FORKS for name in self.program.names)
        return list(accumulate(forks, initial=0))

    @cached_property
    def unrolled_sizes(self) -> list[int]:
        """The size of each subtree with its counted loops written out, up to a million."""
        sizes = [1] * self.program.size
        for node in reversed(self.terms):
            if node.children:
                inner = sum([sizes[child.position] for child in node.children])
                sizes[node.position] = min(10**6, 1 + (self.lab[node.name].count or 1) * inner)
        return sizes

    @cached_property
    def telling_tests(self) -> set[int]:
        """The tests that the strategy rests on. With a repeat, that is all that split trials."""
        repeats = any(self.lab[n].effect == effects.REPEAT_UNTIL for n in set(self.program.names))
        kinds = (DECISIVE, SPLIT) if repeats else (DECISIVE,)
        return {m.position for marks in self.course.values() for m in marks if m.kind in kinds}

    @property
    def roomy(self) -> bool:
        """Whether trials stay far enough from the step limit for a rewrite to add nodes."""
        return self.most_steps <= MAX_STEPS // 5
