"""The rule engine: one sweep of some rules over a program, from the root down."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from gems_lang.language.limits import MAX_NODES
from gems_lang.language.program import Program
from gems_lang.rewriting.patterns import (
    WHOLE,
    Bindings,
    Node,
    Stretch,
    Variable,
    WaitTime,
    build,
    matches,
)
from gems_lang.rewriting.rules import RELATIONS, Comparison, Guard, Rule
from gems_lang.rewriting.simplifier.vocabulary import FUNCTIONS, GUARDS
from gems_lang.rewriting.steps import Rejection, Step, Stop
from gems_lang.rewriting.terms import Term, from_nodes, walk

Verifier = Callable[[Program], object]
"""Gives its objection to a rewritten program, or None."""

_STEP_WORK = 10


@dataclass(frozen=True)
class Limits:
    """The largest program that a step may make, and the most work to do.

    A unit of work is one attempt to match, or one node copied or checked.
    """

    size: int = MAX_NODES
    work: int = 3_000_000


LIMITS = Limits()


class RuleSet(dict[str, list[tuple[Rule, list[Any], tuple[Any, ...]]]]):
    """For each operator's name, the rules that could match it, with their guards in two parts.

    The first part is the leading guards on the whole match, which are asked before matching.
    """

    def __init__(self, rules: Iterable[Rule], wait_time: WaitTime) -> None:
        self.rules, self.wait_time = tuple(rules), wait_time

    def __missing__(self, name: str) -> list[tuple[Rule, list[Any], tuple[Any, ...]]]:
        self[name] = [
            (rule, *_in_two_parts(rule))
            for rule in self.rules
            if not isinstance(rule.pattern, Node) or rule.pattern.fits(name, self.wait_time)
        ]
        return self[name]


def _in_two_parts(rule: Rule) -> tuple[list[Any], tuple[Any, ...]]:
    whole = [(WHOLE,), (rule.pattern.name,)] if isinstance(rule.pattern, Variable) else [(WHOLE,)]
    early: Any = takewhile(lambda g: isinstance(g, Guard) and g.variables in whole, rule.guards)
    asked = [(GUARDS[guard.name], guard.wanted) for guard in early]
    return asked, rule.guards[len(asked) :]


class Sweep:
    """One pass over a program. Each node is rewritten until no rule fits, and then its children.

    Guards and functions get the `scene`, which describes the program as it was at the start. So
    rules that can make each other's guards untrue need `one_step`, or separate sweeps.
    """

    def __init__(
        self,
        rules: RuleSet,
        scene: Any,
        limits: Limits,
        verifier: Verifier | None = None,
        one_step: bool = False,
    ) -> None:
        self.rules, self.scene, self.limits = rules, scene, limits
        self.verifier, self.one_step = verifier, one_step
        self.taken: list[tuple[Rule, int, Term, Term]] = []
        self.rejected: list[Rejection] = []
        self.stop, self.work, self.size = Stop.FINISHED, 0, 0
        self.done: list[Term] = []
        self.waiting: list[Term] = []

    def run(self, root: Term) -> Program | None:
        """The rewritten program, or None if no rule applied."""
        done, waiting, rules = self.done, self.waiting, self.rules
        waiting.append(root)
        self.size = root.size
        while waiting:
            term = waiting.pop()
            earlier: list[Term] = []
            while rules[term.name] and (new := self._rewrite(term, earlier)) is not None:
                # A circle cannot pass through a form that is smaller than its start.
                earlier = [] if new.size < (earlier or [term])[0].size else [*earlier, term]
                term = new
            done.append(term)
            if term.children:
                waiting += term.children[::-1]
        return from_nodes(done) if self.taken else None

    @property
    def steps(self) -> list[Step]:
        return [Step(rule.name, rule.reason, at, old, new) for rule, at, old, new in self.taken]

    def _rewrite(self, term: Term, earlier: list[Term]) -> Term | None:
        """The first rewrite that leads somewhere new. `earlier` has this node's past forms."""
        if self.stop is Stop.WORK_LIMIT or (self.one_step and self.taken):
            return None
        scene = self.scene
        for rule, early, guards in self.rules[term.name]:
            for ask, wanted in early:
                if bool(ask(scene, term)) is not wanted:
                    break
            else:
                for bound in self._matches(rule, term):
                    if not guards or all(self._holds(guard, bound) for guard in guards):
                        new = build(rule.result, bound, self._compute)
                        self.work += len(earlier)
                        if new is None or new == term or new in earlier:
                            continue
                        if self._accepts(rule, term, new):
                            return new
        return None

    def _matches(self, rule: Rule, term: Term) -> Iterator[Bindings]:
        for bound in matches(rule.pattern, term, self.rules.wait_time):
            self.work += 1
            if self.work > self.limits.work:
                self.stop = Stop.WORK_LIMIT
                return
            if bound is not None:
                yield bound

    def _holds(self, guard: Guard | Comparison, bound: Bindings) -> bool:
        if isinstance(guard, Comparison):
            return RELATIONS[guard.relation](guard.left.value(bound), guard.right.value(bound))
        ask, values = GUARDS[guard.name], [bound[name] for name in guard.variables]
        if isinstance(values[0], Stretch):
            self.work += values[0].stop - values[0].start
            return all(bool(ask(self.scene, term)) is guard.wanted for term in values[0].terms)
        return bool(ask(self.scene, *values)) is guard.wanted

    def _compute(self, function: str, term: Term) -> Term | None:
        return FUNCTIONS[function](self.scene, term)

    def _accepts(self, rule: Rule, old: Term, new: Term) -> bool:
        self.work += _STEP_WORK + len(new.children)
        size, position = self.size + new.size - old.size, len(self.done)
        if size > max(self.size, self.limits.size):
            self.stop = Stop.SIZE_LIMIT
            return False
        if self.verifier:
            self.work += size
            objection = self.verifier(from_nodes([*self.done, *walk([new, *self.waiting[::-1]])]))
            if objection is not None:
                step = Step(rule.name, rule.reason, position, old, new)
                self.rejected.append(Rejection(step, objection))
                return False
        self.size = size
        self.taken.append((rule, position, old, new))
        return True
