"""Patterns: matching them against nodes, and building nodes from them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

from gems_lang.language.nodes import Node, make

WHOLE = "?it"
"""The variable that stands for all that a pattern matched."""

Bindings = dict[str, Any]
"""Each variable's node, stretch of nodes or number."""


class Notation:
    """All that the engine knows of a language: how the heads of patterns stand for operators."""

    def fits(self, head: str, name: str) -> bool:
        """Whether a head stands for the operator of this name."""
        return head == name

    def number(self, head: str, name: str) -> int | None:
        """The operator's number, if it is one of those that a head with a number stands for."""
        return None

    def name(self, head: str, number: int | None, arity: int) -> str | None:
        """The operator that a head in a result stands for. None if there is no such operator."""
        return head

    def same(self, one: Node, other: Node) -> bool:
        """Whether one variable can stand for both subtrees."""
        return one == other


@dataclass(frozen=True)
class Variable:
    """Any one subtree."""

    name: str


@dataclass(frozen=True)
class Several:
    """Any number of subtrees side by side."""

    name: str


@dataclass(frozen=True)
class Amount:
    """A sum of products, each of numbers and variables."""

    products: tuple[tuple[int | str, ...], ...]

    def value(self, bound: Bindings) -> int:
        return sum(
            prod(bound[factor] if isinstance(factor, str) else factor for factor in product)
            for product in self.products
        )


@dataclass(frozen=True)
class Form:
    """A head and its children. The head may take an `amount`, and was `written` as it was."""

    head: str
    children: tuple[Pattern, ...] = ()
    amount: Amount | None = None
    written: str = field(default="", compare=False)

    @cached_property
    def all_children(self) -> str | None:
        """The variable, if this is a plain head with one variable for all of its children."""
        match self.amount, self.children:
            case None, [Several(name)]:
                return name
        return None

    def fits(self, name: str, notation: Notation) -> bool:
        """Whether a node of this name could match."""
        if self.amount is None:
            return notation.fits(self.head, name)
        return notation.number(self.head, name) is not None


@dataclass(frozen=True)
class Computed:
    """A subtree that a Python function computes from the scene and some variables' values."""

    function: Callable[..., Node | None]
    variables: tuple[str, ...]


Pattern = Variable | Several | Form | Computed


class Stretch(NamedTuple):
    """Some of a node's children, not yet copied, since most attempts to match fail."""

    siblings: tuple[Node, ...]
    start: int
    stop: int

    @property
    def nodes(self) -> tuple[Node, ...]:
        return self.siblings[self.start : self.stop]


def matches(pattern: Pattern, node: Node, notation: Notation) -> Iterator[Bindings | None]:
    """Every way to match, shorter stretches first. None marks each attempt that fails."""
    # An attempt: patterns and nodes with a cursor in each, what is left of their parents' lists,
    # the bindings, and how many nodes a sequence variable under the cursor takes.
    attempts: list[Any] = [((pattern,), 0, (node,), 0, None, {WHOLE: node}, 0)]
    while attempts:
        patterns, i, nodes, j, rest, bound, taken = attempts.pop()
        while True:
            if i == len(patterns):
                if j < len(nodes) or rest is None:
                    yield bound if j == len(nodes) else None
                    break
                patterns, i, nodes, j, rest = rest
                continue
            part = patterns[i]
            if type(part) is Several:
                if Several not in map(type, patterns[i + 1 :]):
                    taken = max(0, len(nodes) - j - (len(patterns) - i - 1))
                elif j + taken < len(nodes):
                    attempts.append((patterns, i, nodes, j, rest, dict(bound), taken + 1))
                fits = _bind_several(bound, part.name, Stretch(nodes, j, j + taken), notation)
                i, j, taken = i + 1, j + taken, 0
            elif j == len(nodes):
                fits = False
            elif type(part) is Variable:
                known = bound.setdefault(part.name, nodes[j])
                fits = known is nodes[j] or notation.same(known, nodes[j])
                i, j = i + 1, j + 1
            else:
                fits = _bind_head(bound, part, nodes[j].name, notation)
                rest = (patterns, i + 1, nodes, j + 1, rest)
                patterns, i, nodes, j = part.children, 0, nodes[j].children, 0
            if not fits:
                yield None
                break


def _bind_several(bound: Bindings, name: str, stretch: Stretch, notation: Notation) -> bool:
    known = bound.setdefault(name, stretch)
    if known.stop - known.start != stretch.stop - stretch.start:
        return False
    return known is stretch or all(map(notation.same, known.nodes, stretch.nodes))


def _bind_head(bound: Bindings, form: Form, name: str, notation: Notation) -> bool:
    if form.amount is None:
        return notation.fits(form.head, name)
    number, [[wanted]] = notation.number(form.head, name), form.amount.products
    if number is None:
        return False
    return number == (bound.setdefault(wanted, number) if isinstance(wanted, str) else wanted)


def build(pattern: Pattern, bound: Bindings, notation: Notation, scene: Any = None) -> Node | None:
    """The node that a pattern stands for. None if there is none, as for a wait below 0 ms.

    It recurses only as deep as the pattern, which the reader limits.
    """
    if isinstance(pattern, Computed):
        return pattern.function(scene, *[bound[name] for name in pattern.variables])
    if not isinstance(pattern, Form):
        return bound[pattern.name]
    children: list[Node] = []
    for part in pattern.children:
        if isinstance(part, Several):
            children += bound[part.name].nodes
        elif (child := build(part, bound, notation, scene)) is None:
            return None
        else:
            children.append(child)
    number = pattern.amount.value(bound) if pattern.amount else None
    name = notation.name(pattern.head, number, len(children))
    return None if name is None else make(name, tuple(children))
