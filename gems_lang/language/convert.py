"""Programs to and from the structures of other GP systems: nested lists and prefix sequences."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from numbers import Real
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.language.families import built_in_arity, checked_name, checked_number
from gems_lang.language.limits import MAX_NODES, TOO_LARGE
from gems_lang.language.names import canonical_arities, canonical_name
from gems_lang.language.program import Program, unchecked
from gems_lang.language.reading.parsing import ProgramLike, as_program


def to_nested(program: ProgramLike, kind: type[list] | type[tuple] = list) -> Any:
    """Nested lists, or tuples: ["PROG2", ["INPUT-LEFT"], ["PUT-STM"]]."""
    return as_program(program).reduced(lambda name, children: kind([name, *children]))


def from_nested(tree: Any, *, arities: Mapping[str, int] | None = None) -> Program:
    """The program that nested lists or tuples spell. A leaf may be a bare name or number."""
    names: list[object] = []
    counts: list[int] = []
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if not isinstance(node, list | tuple):
            node = [node]
        if not node:
            raise GemsError(f"node {len(names)}: an empty list is not a program")
        names.append(node[0])
        counts.append(len(node) - 1)
        waiting += reversed(node[1:])
        if len(names) + len(waiting) > MAX_NODES:
            raise GemsError(f"{TOO_LARGE}. Does a list contain itself?")
    return _program(names, counts, canonical_arities(arities))


def to_prefix(program: ProgramLike) -> list[str]:
    """The names in prefix order. `from_prefix` needs the arities of any that are not built in."""
    return list(as_program(program).names)


def from_prefix(
    names: Iterable[Any], arities: Mapping[str, int] | Iterable[int] | None = None
) -> Program:
    """The program whose names, in prefix order, these are.

    `arities` maps names to their number of children, or gives that number for each node in turn.
    Under a mapping, a name that is neither in it nor built in is a leaf.
    """
    if isinstance(names, str):
        raise GemsError("expected a sequence of names, not one text. Use parse for text")
    listed = list(islice(names, MAX_NODES + 1))
    if len(listed) > MAX_NODES:
        raise GemsError(TOO_LARGE)
    if not (arities is None or isinstance(arities, Mapping)):
        return _program(listed, list(islice(arities, MAX_NODES + 1)), {})
    known = canonical_arities(arities)
    return _program(listed, _each(lambda written: _arity(_name(written), known), listed), known)


def _arity(name: str, known: Mapping[str, int]) -> int:
    if name == "PROGN" and name not in known:
        raise GemsError("PROGN does not say how many children it has. Use PROGk")
    return known.get(name, built_in_arity(name) or 0)


def _name(written: object) -> str:
    if not isinstance(written, str | Real):
        raise GemsError(f"expected a name or a number, not a {type(written).__name__}")
    return checked_number(canonical_name(str(written)))


def _program(written: list[Any], counts: list[int], known: Mapping[str, int]) -> Program:
    arities = tuple(map(int, unchecked(tuple(written), tuple(counts)).whole().arities))
    names = _each(lambda one, arity: checked_name(_name(one), arity, known), written, arities)
    return unchecked(tuple(names), arities).within_limits()


def _each(read: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
    """What `read` makes of each node. An error names the node."""
    found: list[Any] = []
    try:
        for node in zip(*columns, strict=True):
            found.append(read(*node))
    except (GemsError, ValueError) as error:
        raise GemsError(f"node {len(found)}: {error}") from None
    return found
