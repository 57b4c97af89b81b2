"""A rewrite rule, as a value."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field

from gems_lang.errors import Place
from gems_lang.language.program import Program
from gems_lang.rewriting.patterns import Amount, Pattern

RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


@dataclass(frozen=True)
class Guard:
    """A question about some subtrees, and the answer that the rule needs.

    `ask` takes the scene and the subtrees. If it has `heads(notation, name)`, that says which
    operators it can be true of, and the engine does not try the rule on others.
    """

    ask: Callable[..., object]
    variables: tuple[str, ...]
    wanted: bool = True


@dataclass(frozen=True)
class Comparison:
    """One of the RELATIONS between two amounts."""

    left: Amount
    relation: str
    right: Amount


@dataclass(frozen=True)
class Example:
    """What a rule makes of one program. `setting` is an experiment's name, then overrides."""

    before: Program
    after: Program
    setting: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rule:
    """Replace what matches `pattern` by `result`, where all the guards hold.

    `operators` has the names that the rule spells out, and `asks` the guards and functions that
    need an experiment, each with its place in the rule's file. `variables` are those it binds.
    """

    name: str
    reason: str
    pattern: Pattern
    result: Pattern
    guards: tuple[Guard | Comparison, ...] = ()
    examples: tuple[Example, ...] = ()
    place: Place | None = field(default=None, compare=False)
    operators: tuple[tuple[str, int | None, Place], ...] = field(default=(), compare=False)
    asks: tuple[tuple[str, Place], ...] = field(default=(), compare=False)
    variables: tuple[str, ...] = field(default=(), compare=False)
