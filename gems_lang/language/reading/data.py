"""What the grammars read: names and bracketed lists, not yet checked as programs."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer

from gems_lang.errors import GemsError
from gems_lang.language.limits import MAX_NODES, TOO_LARGE
from gems_lang.language.names import canonical_name, from_call_name

_ABBREVIATED = (
    "Lisp abbreviated this program, so part of it is missing. "
    "Print it again with *print-level* and *print-length* nil"
)
_STRAYS = {
    "#": _ABBREVIATED,
    "#.": "#. is not supported (it is never evaluated). Write the program itself",
    "#|": "this #| comment is never closed with |#",
    ",": "S-expressions have no commas. Write (PROG2 a b), or PROG2(a, b) in call syntax",
}
# Sizes stop growing here, so that shared structure cannot make them huge numbers.
_HUGE = 10**12


@dataclass(slots=True, eq=False, repr=False)
class Datum:
    """A name, a list (`items`), a JSON object (`members`), or something unreadable (`fault`).

    `size` counts its names. A `shared` datum stands for one that was written elsewhere. A list may
    go on in a `tail`, since Lisp prints one whose tail is shared as (a . #1#).
    """

    token: Any
    name: str | None = None
    items: Sequence[Datum] | None = None
    members: Sequence[tuple[Token, Datum]] | None = None
    fault: str | None = None
    size: int = 1
    shared: bool = False
    tail: Datum | None = None

    def elements(self) -> list[Datum]:
        """A list's items and then its tail's, which are copied only when a program needs them."""
        found, tail, reference = list(self.items or ()), self.tail, None
        while tail:
            reference = reference or (tail.token if tail.shared else None)
            more = tail.items or ()
            found += [replace(x, token=reference, shared=True) for x in more] if reference else more
            tail = tail.tail
        return found


class _Builder(Transformer):
    """One method for each rule. It keeps no state, so threads share a parser.

    A label's token and its references share a list, which gets the datum once that has been read.
    """

    def name(self, parts: list[Token]) -> Datum:
        if parts[0] in ("..", "...", "…"):
            return Datum(parts[0], fault=_ABBREVIATED)
        return _named(parts[0], canonical_name, parts[0].value)

    def call_name(self, parts: list[Token]) -> Datum:
        return _named(parts[0], from_call_name, parts[0].value)

    def scalar(self, parts: list[Token]) -> Datum:
        token = parts[0]
        if token == "null":
            return Datum(token, fault="null is not an operator")
        try:
            written = json.loads(token) if token.startswith('"') else token.value
        except json.JSONDecodeError as error:
            return Datum(token, fault=f"this is not a JSON string: {error.msg}")
        # Whole programs pass through here, and would crowd real names out of the cache.
        return _named(token, canonical_name.__wrapped__, written)

    def call(self, parts: list[Any]) -> Datum:
        head = parts[0].update(value=parts[0][:-1].rstrip())
        return _list(head, [self.call_name([head]), *parts[1:-1]])

    def brackets(self, parts: list[Any]) -> Datum:
        return _list(parts[0], parts[1:-1])

    def quoted(self, parts: list[Any]) -> Datum:
        return parts[1]

    def labelled(self, parts: list[Any]) -> Datum:
        parts[0].value.append(parts[1])
        return parts[1]

    def reference(self, parts: list[Token]) -> Datum:
        token, label = parts[0], parts[0].value
        if label is None:
            return Datum(token, fault=f"no {token[:-1]}= comes before this in its top-level form")
        if not label:
            return Datum(token, fault="this refers to a list that contains it: a cycle")
        return replace(label[0], token=token, shared=True)

    def member(self, parts: list[Any]) -> tuple[Token, Datum]:
        return parts[0], parts[1]

    def record(self, parts: list[Any]) -> Datum:
        cause = "a JSON object cannot be part of a program"
        return Datum(parts[0], members=parts[1:-1], fault=cause)

    def stray(self, parts: list[Token]) -> Datum:
        start = parts[0][:2]
        unknown = f"{parts[0][:40]!r} cannot be part of a program"
        return Datum(parts[0], fault=_STRAYS.get(start, unknown))


def _named(token: Token, spell: Callable[[str], str], written: str) -> Datum:
    try:
        return Datum(token, name=spell(written))
    except GemsError as error:
        return Datum(token, fault=error.cause)


def _list(token: Token, items: list[Datum]) -> Datum:
    if len(items) == 2 and items[0].name == "QUOTE":
        return items[1]
    size = min(_HUGE, sum(item.size for item in items)) or 1
    if len(items) > 2 and items[-2].token == "." and items[-1].items is not None:
        if size > MAX_NODES + 1:
            return Datum(token, fault=TOO_LARGE)
        return Datum(token, items=items[:-2], size=size - 1, tail=items[-1])
    return Datum(token, items=items, size=size)


@cache
def parser(syntax: str) -> Lark:
    """The parser for `sexpr`, `calls` or `json`."""
    return Lark.open_from_package(
        "gems_lang.grammar", f"{syntax}.lark", parser="lalr", lexer="basic", transformer=_Builder()
    )
