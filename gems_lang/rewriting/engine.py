"""The rule engine: one sweep of some rules over a program, from the root down.

It knows no operator: a `Notation` says what the heads of patterns stand for.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from gems_lang.language.limits import MAX_NODES
from gems_lang.language.nodes import Node, from_nodes, walk
from gems_lang.language.program import Program
from gems_lang.rewriting.patterns import (
    WHOLE,
    Bindings,
    Form,
    Notation,
    Pattern,
    Stretch,
    Variable,
    build,
    matches,
)
from gems_lang.rewriting.rules import RELATIONS, Comparison, Guard, Rule
from gems_lang.rewriting.steps import Rejection, Step, Stop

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

    def __init__(self, rules: Iterable[Rule], notation: Notation) -> None:
        self.rules, self.notation = tuple(rules), notation
        self._parted = [(rule, *_in_two_parts(rule)) for rule in self.rules]

    def __missing__(self, name: str) -> list[tuple[Rule, list[Any], tuple[Any, ...]]]:
        self[name] = [entry for entry in self._parted if self._could_match(name, *entry[:2])]
        return self[name]

    def _could_match(self, name: str, rule: Rule, early: list[Any]) -> bool:
        if isinstance(rule.pattern, Form) and not rule.pattern.fits(name, self.notation):
            return False
        heads = [ask.heads for ask, wanted in early if wanted and hasattr(ask, "heads")]
        return all(could_hold(self.notation, name) for could_hold in heads)


def _in_two_parts(rule: Rule) -> tuple[list[Any], tuple[Any, ...]]:
    whole = [(WHOLE,), (rule.pattern.name,)] if isinstance(rule.pattern, Variable) else [(WHOLE,)]
    early: Any = takewhile(lambda g: isinstance(g, Guard) and g.variables in whole, rule.guards)
    asked = [(guard.ask, guard.wanted) for guard in early]
    return asked, rule.guards[len(asked) :]


class RulePass:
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
        self.taken: list[tuple[Rule, int, Node, Node]] = []
        self.rejected: list[Rejection] = []
        self.stop, self.work, self.size = Stop.FINISHED, 0, 0
        self.done: list[Node] = []
        self.waiting: list[Node] = []

    def run(self, root: Node, places: Container[int] | None = None) -> Program | None:
        """The rewritten program, or None if no rule applied.

        With `places`, rules are tried only on the nodes that have those positions.
        """
        done, waiting, rules = self.done, self.waiting, self.rules
        waiting.append(root)
        self.size = root.size
        while waiting:
            node = waiting.pop()
            earlier: tuple[Node, ...] = ()
            while (places is None or node.position in places) and rules[node.name]:
                if (new := self._rewrite(node, earlier)) is None:
                    break
                # A circle cannot pass through a form that is smaller than its start.
                earlier = () if new.size < (earlier or [node])[0].size else (*earlier, node)
                node = new
            done.append(node)
            if node.children:
                waiting += node.children[::-1]
        return from_nodes(done) if self.taken else None

    @property
    def steps(self) -> list[Step]:
        return [Step(rule.name, rule.reason, at, old, new) for rule, at, old, new in self.taken]

    def _rewrite(self, node: Node, earlier: tuple[Node, ...]) -> Node | None:
        """The first rewrite that leads somewhere new. `earlier` has this node's past forms."""
        if self.stop is Stop.WORK_LIMIT or (self.one_step and self.taken):
            return None
        scene = self.scene
        for rule, early, guards in self.rules[node.name]:
            for ask, wanted in early:
                if bool(ask(scene, node)) is not wanted:
                    break
            else:
                for bound in self._matches(rule.pattern, node):
                    if not guards or all(self._holds(guard, bound) for guard in guards):
                        new = build(rule.result, bound, self.rules.notation, scene)
                        self.work += len(earlier)
                        if new is None or (new.size == node.size and new == node) or new in earlier:
                            continue
                        if self._accepts(rule, node, new):
                            return new
        return None

    def _matches(self, pattern: Pattern, node: Node) -> Iterable[Bindings]:
        """The ways to match a node whose head fits. The two commonest patterns have just one."""
        if type(pattern) is Variable:
            bound: Bindings = {WHOLE: node, pattern.name: node}
        elif type(pattern) is Form and (name := pattern.all_children):
            bound = {WHOLE: node, name: Stretch(node.children, 0, len(node.children))}
        else:
            return self._searched(pattern, node)
        self.work += 1
        return (bound,) if self.work <= self.limits.work else self._searched(pattern, node)

    def _searched(self, pattern: Pattern, node: Node) -> Iterator[Bindings]:
        for bound in matches(pattern, node, self.rules.notation):
            self.work += 1
            if self.work > self.limits.work:
                self.stop = Stop.WORK_LIMIT
                return
            if bound is not None:
                yield bound

    def _holds(self, guard: Guard | Comparison, bound: Bindings) -> bool:
        if isinstance(guard, Comparison):
            return RELATIONS[guard.relation](guard.left.value(bound), guard.right.value(bound))
        ask, values = guard.ask, [bound[name] for name in guard.variables]
        if isinstance(values[0], Stretch):
            self.work += values[0].stop - values[0].start
            return all(bool(ask(self.scene, node)) is guard.wanted for node in values[0].nodes)
        return bool(ask(self.scene, *values)) is guard.wanted

    def _accepts(self, rule: Rule, old: Node, new: Node) -> bool:
        self.work += _STEP_WORK + len(new.children)
        size, position = self.size + new.size - old.size, len(self.done)
        if size > max(self.size, self.limits.size):
            self.stop = Stop.SIZE_LIMIT
            return False
        if self.verifier:
            self.work += size
            rest = [node for part in (new, *self.waiting[::-1]) for node in walk(part)]
            objection = self.verifier(from_nodes(self.done + rest))
            if objection is not None:
                step = Step(rule.name, rule.reason, position, old, new)
                self.rejected.append(Rejection(step, objection))
                return False
        self.size = size
        self.taken.append((rule, position, old, new))
        return True
