"""What a rewriting did: its steps, which replay, and the rewrites that it refused."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from gems_lang.errors import GemsError
from gems_lang.language.nodes import Node, bare_program, sketch
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program, parse
from gems_lang.results import Result, record_of


class Stop(StrEnum):
    """Why a rewriting stopped. Only FINISHED promises that no rule has more to do."""

    FINISHED = "finished"
    WORK_LIMIT = "work limit"
    SIZE_LIMIT = "size limit"
    TRIAL_STEP_LIMIT = "a trial reaches the step limit"


@dataclass(frozen=True)
class Step(Result):
    """One rule applied at one prefix position of the program as it then stood."""

    rule: str
    reason: str
    position: int
    old: Node
    new: Node

    @property
    def before(self) -> Program:
        """The subtree that the rule matched."""
        return bare_program(self.old)

    @property
    def after(self) -> Program:
        """The subtree that took its place."""
        return bare_program(self.new)

    def _record(self) -> dict[str, Any]:
        return record_of(self, "rule", "reason", "position", "before", "after")

    def __str__(self) -> str:
        title = f"{self.rule} at node {self.position}. {self.reason}".rstrip()
        return f"{title}\n      {sketch(self.old)}\n   => {sketch(self.new)}"


@dataclass(frozen=True)
class Rejection(Result):
    """A step that was not taken, and the check's objection to it: a counterexample, or text."""

    step: Step
    counterexample: object

    @property
    def rule(self) -> str:
        return self.step.rule

    def _record(self) -> dict[str, Any]:
        return self.step._record() | {"counterexample": str(self.counterexample)}

    def __str__(self) -> str:
        return (
            f"the rule {self.rule} is unsound at node {self.step.position}, and was not applied:\n"
            f"      {sketch(self.step.old)}\n   => {sketch(self.step.new)}\n{self.counterexample}"
        )


class Progress(NamedTuple):
    """A program, the steps that led to it if those are kept, and any limit met on the way."""

    program: Program
    steps: tuple[Step, ...] = ()
    stop: Stop = Stop.FINISHED

    def then(self, more: Progress) -> Progress:
        if not self.steps and self.stop is Stop.FINISHED:
            return more
        stop = self.stop if more.stop is Stop.FINISHED else more.stop
        return Progress(more.program, self.steps + more.steps, stop)


def _rank(progress: Progress) -> tuple[int, tuple[str, ...]]:
    return progress.program.size, progress.program.names


def settle(program: Program, advance: Callable[[Program], Progress], rounds: int) -> Progress:
    """Advance until nothing changes. Of programs that lead round in a circle, take the least."""
    latest = Progress(program)
    trail, seen = [latest], {(program.names, program.arities): 0}
    for _ in range(rounds):
        latest = latest.then(advance(latest.program))
        first = seen.setdefault((latest.program.names, latest.program.arities), len(trail))
        if first < len(trail):
            least = trail[-1] if first == len(trail) - 1 else min(trail[first:], key=_rank)
            return least if least.stop is latest.stop else least._replace(stop=latest.stop)
        trail.append(latest)
    return trail[-1]._replace(stop=Stop.WORK_LIMIT)


def replay(
    model: ProgramLike,
    steps: Iterable[Step | Mapping[str, Any]],
    parse: Callable[[str], Program] = parse,
) -> Program:
    """Apply steps, or their JSON form, in order. Each must find its `before` in its place.

    For a user's own language, `parse` is that language's, which keeps the names in the JSON.
    """
    program = as_program(model)
    for number, step in enumerate(steps, 1):
        if isinstance(step, Step):
            position, before, after = step.position, step.before, step.after
        else:
            position, before, after = step["position"], parse(step["before"]), parse(step["after"])
        where = slice(position, position + before.size)
        found = program.names[where], program.arities[where]
        if position < 0 or found != (before.names, before.arities):
            raise GemsError(f"step {number} does not fit the program at node {position}")
        program = program.with_subtree(position, after)
    return program
