"""Programs to and from the structures of other GP systems: nested lists and prefix sequences."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import islice
from numbers import Real
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.language.families import built_in_arity, checked_name, checked_number
from gems_lang.language.limits import MAX_NODES, TOO_LARGE, broken_limit
from gems_lang.language.names import canonical_arities, canonical_name
from gems_lang.language.program import Program, unchecked
from gems_lang.language.reading.parsing import ProgramLike, as_program


def to_nested(program: ProgramLike, kind: type[list] | type[tuple] = list) -> Any:
    """Nested lists, or tuples: ["PROG2", ["INPUT-LEFT"], ["PUT-STM"]]."""
    program = as_program(program)
    built: list[Any] = []
    for name, arity in zip(reversed(program.names), reversed(program.arities), strict=True):
        built.append(kind([name, *(built.pop() for _ in range(arity))]))
    return built[0]


def from_nested(tree: Any, *, arities: Mapping[str, int] | None = None) -> Program:
    """The program that nested lists or tuples spell. A leaf may be a bare name or number."""
    nodes: list[tuple[object, int]] = []
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if not isinstance(node, list | tuple):
            node = [node]
        if not node:
            raise GemsError(f"node {len(nodes)}: an empty list is not a program")
        nodes.append((node[0], len(node) - 1))
        waiting += reversed(node[1:])
        if len(nodes) + len(waiting) > MAX_NODES:
            raise GemsError(f"{TOO_LARGE}. Does a list contain itself?")
    return _program(nodes, canonical_arities(arities))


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
    if arities is None or isinstance(arities, Mapping):
        known = canonical_arities(arities)
        return _program([(name, _arity(at, name, known)) for at, name in enumerate(listed)], known)
    counts = list(islice(arities, MAX_NODES + 1))
    if len(counts) != len(listed):
        raise GemsError(f"there are {len(counts)} arities for {len(listed)} names")
    if not all(hasattr(count, "__index__") and count >= 0 for count in counts):
        raise GemsError("an arity is a whole number, 0 or more")
    return _program(list(zip(listed, map(int, counts), strict=True)), {})


def _arity(position: int, written: object, known: Mapping[str, int]) -> int:
    name = _name(position, written)
    if name == "PROGN" and name not in known:
        raise GemsError(f"node {position}: PROGN does not say how many children it has. Use PROGk")
    return known.get(name, built_in_arity(name) or 0)


def _name(position: int, written: object) -> str:
    try:
        if not isinstance(written, str | Real):
            raise GemsError(f"expected a name or a number, not a {type(written).__name__}")
        return checked_number(canonical_name(str(written)))
    except (GemsError, ValueError) as error:
        raise GemsError(f"node {position}: {error}") from None


def _program(nodes: list[tuple[object, int]], known: Mapping[str, int]) -> Program:
    counts = tuple(count for _, count in nodes)
    if len(nodes) <= MAX_NODES:
        unchecked(("",) * len(counts), counts).whole()
    names = tuple(_name(position, written) for position, (written, _) in enumerate(nodes))
    if cause := broken_limit(names, counts):
        raise GemsError(cause)
    stored: list[str] = []
    try:
        for name, count in zip(names, counts, strict=True):
            stored.append(checked_name(name, count, known))
    except GemsError as error:
        raise GemsError(f"node {len(stored)}: {error}") from None
    return unchecked(tuple(stored), counts)
