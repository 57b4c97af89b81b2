"""Rules for a user's own operators: written with Python, and matched to a language's names."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from gems_lang.errors import GemsError, did_you_mean
from gems_lang.language.foreign import Constant, number_of
from gems_lang.language.nodes import Node, make, walk
from gems_lang.language.program import Program
from gems_lang.rewriting.engine import RuleSet
from gems_lang.rewriting.notation import ModelNotation
from gems_lang.rewriting.patterns import WHOLE, Computed, Form, Pattern, Several, Stretch
from gems_lang.rewriting.reading import parse_rules
from gems_lang.rewriting.rules import Guard, Rule


def rule(
    name: str,
    pattern: str,
    result: str | Callable[..., Any],
    *,
    when: Callable[..., object] | None = None,
    reason: str = "",
) -> Rule:
    """A rule whose guard, `when`, or whose result is a Python function.

    A function's parameters are named for the pattern's variables, and get their nodes; `it` is
    the whole match. A result is a pattern, or returns a node, a constant, or None for no change.
    """
    text = f"rule: {pattern} => {result if isinstance(result, str) else WHOLE}"
    read = parse_rules(text, f"<rule {name}>")[0]
    read = replace(read, name=name, reason=reason)
    if when is not None:
        guard = Guard(_Asked(when), _wanted(when, read))
        read = replace(read, guards=(*read.guards, guard))
    if not isinstance(result, str):
        read = replace(read, result=Computed(_Built(result), _wanted(result, read)))
    return read


@dataclass(frozen=True)
class _Asked:
    function: Callable[..., Any]

    def __call__(self, scene: object, whole: Node, *values: Any) -> Any:
        return self.function(*(one.nodes if isinstance(one, Stretch) else one for one in values))


class _Built(_Asked):
    def __call__(self, scene: object, whole: Node, *values: Any) -> Node | None:
        found = super().__call__(scene, whole, *values)
        if found is None or isinstance(found, Node):
            return found
        if isinstance(found, list | tuple) and any(isinstance(one, Node) for one in found):
            raise GemsError("a rule's result is one node, not a list. Put them in an operator")
        return found.node if isinstance(found, Program) else make(Constant(found))


def _wanted(function: Callable[..., Any], read: Rule) -> tuple[str, ...]:
    parameters = inspect.signature(function).parameters.values()
    wanted = [f"?{one.name.lower()}" for one in parameters if one.default is one.empty]
    for variable in set(wanted) - set(read.variables):
        hint = did_you_mean(variable, read.variables)
        raise GemsError(f"the pattern of the rule {read.name} does not bind {variable}.{hint}")
    return WHOLE, *wanted


class _ByValue(ModelNotation):
    """Numbers that are equal stand for each other, however they are written."""

    def fits(self, head: str, name: str) -> bool:
        return super().fits(head, name) or _same_number(head, name)

    def name(self, head: str, number: int | None, arity: int) -> str | None:
        return head if isinstance(head, Constant) else super().name(head, number, arity)

    def same(self, one: Node, other: Node) -> bool:
        return one.size == other.size and all(
            len(a.children) == len(b.children)
            and (a.name == b.name or _same_number(a.name, b.name))
            for a, b in zip(walk(one), walk(other), strict=True)
        )


def _same_number(one: str, other: str) -> bool:
    return (number := number_of(one)) is not None and number == number_of(other)


def rules_for(rules: Iterable[Rule], spell: Callable[[Form, int | None], str]) -> RuleSet:
    """Rules for programs that belong to no experiment.

    `spell` gives the operator that a form names, from the form and its number of children.
    """

    def spelt(pattern: Pattern) -> Pattern:
        if not isinstance(pattern, Form):
            return pattern
        arity = None if Several in map(type, pattern.children) else len(pattern.children)
        head = pattern.head if pattern.amount else spell(pattern, arity)
        return replace(pattern, head=head, children=tuple(map(spelt, pattern.children)))

    found = []
    for one in rules:
        for name, place in one.asks:
            cause = f"{name} needs an experiment, and these rules are run without one"
            raise GemsError(cause, place)
        try:
            found.append(replace(one, pattern=spelt(one.pattern), result=spelt(one.result)))
        except GemsError as error:
            raise GemsError(f"in the rule {one.name}: {error.cause}", one.place) from None
    return RuleSet(found, _ByValue())
