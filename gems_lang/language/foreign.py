"""DEAP's and gplearn's trees as programs, with their names and constants as they are.

The trees are known by their shape, so neither library is imported.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, Self

from gems_lang.language.names import CallName, from_call_name
from gems_lang.language.program import Program, unchecked

_WORDS = {"true": True, "false": False, "none": None}


class TypedName(str):
    """The name of a typed DEAP primitive, with its `origin`: several may share one name."""

    origin: Any


class Constant(str):
    """The name of a literal leaf, which carries what its text cannot say.

    That is its exact `value`, its declared type, and the other system's node that it came from.
    """

    value: Any
    kind: type | None
    origin: Any

    def __new__(cls, value: Any, kind: type | None = None, origin: Any = None) -> Self:
        plain = value.item() if getattr(value, "shape", None) == () else value
        name = super().__new__(cls, repr(plain))
        name.value, name.kind, name.origin = value, kind, origin
        return name

    def __reduce__(self) -> tuple[object, ...]:
        return Constant, (self.value, self.kind, self.origin)


def literal(name: str) -> Constant | None:
    """The constant that a name spells, if it is a number, a truth value or a quoted text."""
    if isinstance(name, Constant):
        return name
    if name.lower() in _WORDS:
        return Constant(_WORDS[name.lower()])
    for read in (int, float, ast.literal_eval) if name[:1] in "+-.0123456789'\"([" else ():
        with suppress(ValueError, SyntaxError, TypeError):
            return Constant(read(name))
    return None


def number_of(name: str) -> int | float | None:
    """The number that a name spells, if any."""
    value = getattr(literal(name), "value", None)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def loosely_named(written: str, names: Collection[str]) -> str | None:
    """The one name that is written so, apart from case and the marks between its words."""

    def plain(name: str) -> list[str]:
        return re.findall(r"[^\s()_-]+", name.upper()) or [name]

    if written in names:
        return written
    wanted = plain(written)
    alike = [name for name in names if plain(name) == wanted and not literal(name)]
    return alike[0] if len(alike) == 1 else None


def is_deap_tree(tree: Any) -> bool:
    return isinstance(tree, list) and bool(tree) and hasattr(tree[0], "arity")


def is_gplearn_program(tree: Any) -> bool:
    return hasattr(tree, "function_set") and isinstance(getattr(tree, "program", None), list)


def from_deap(tree: Any) -> Program:
    """The program that a sequence of DEAP's primitives and terminals spells."""
    names = [_deap_name(node) if node.arity else deap_leaf(node) for node in tree]
    stored = [from_call_name(name) if type(name) is CallName else name for name in names]
    return unchecked(tuple(stored), tuple([node.arity for node in tree])).whole()


def _deap_name(primitive: Any) -> str:
    if isinstance(primitive.name, CallName) or {primitive.ret, *primitive.args} == {object}:
        return primitive.name
    name = TypedName(primitive.name)
    name.origin = primitive
    return name


def deap_leaf(terminal: Any) -> str:
    """A terminal's name: that of an argument or a named value, or else a `Constant`."""
    named = terminal.conv_fct is str
    return terminal.value if named else Constant(terminal.value, terminal.ret, terminal)


def from_gplearn(program: Any) -> Program:
    """The program that one of gplearn's spells. Its constants keep all their digits."""
    features = gplearn_features(program)
    names = [
        features[node] if isinstance(node, int) else getattr(node, "name", None) or Constant(node)
        for node in program.program
    ]
    arities = [getattr(node, "arity", 0) for node in program.program]
    return unchecked(tuple(names), tuple(arities)).whole()


def gplearn_features(program: Any) -> list[str]:
    """The features' names, or X0, X1 and so on where names would not tell them apart."""
    given = [] if program.feature_names is None else list(map(str, program.feature_names))
    distinct = {name for name in given if not literal(name)}
    distinct -= {function.name for function in program.function_set}
    numbered = [f"X{column}" for column in range(program.n_features)]
    return given if len(distinct) == program.n_features else numbered
