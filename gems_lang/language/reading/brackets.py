"""Tokens split into top-level forms, so that one bad model does not hide the next."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from itertools import chain
from typing import NamedTuple

from lark import Token

from gems_lang.language.limits import MAX_DEPTH, MAX_NODES, TOO_DEEP, TOO_LARGE

_OPENERS = frozenset({"OPEN", "CALL", "BRACE"})
_CLOSERS = frozenset({"CLOSE", "UNBRACE"})
_PREFIXES = frozenset({"QUOTE", "LABEL"})
# Quotes and lists add names and brackets that are not nodes. The exact check comes later.
_SLACK = 2


class Unbalanced(NamedTuple):
    """A fault in the brackets, and the token to point at."""

    cause: str
    token: Token


def top_level_forms(tokens: Iterator[Token]) -> Iterator[list[Token] | Unbalanced]:
    """The tokens of each top-level form or comment, or else what is wrong with its brackets."""
    unfinished = yield from _split(tokens, by_margin=False)
    if unfinished:
        # An unclosed bracket swallows every later model. Layout tells where those start.
        yield from _split(chain(unfinished, tokens), by_margin=True)


def _split(
    tokens: Iterator[Token], by_margin: bool
) -> Generator[list[Token] | Unbalanced, None, list[Token]]:
    """With `by_margin`, a bracket in column 1 starts a form. Without, returns one left open."""
    form: list[Token] = []
    opened: list[Token] = []
    program_depth = names = 0
    for token in tokens:
        kind = token.type
        if kind in _OPENERS:
            if by_margin and opened and token.column == 1:
                yield _never_closed(opened)
                form, opened, program_depth = [], [], 0
            opened.append(token)
        elif kind in _CLOSERS:
            if not opened:
                yield Unbalanced("this bracket closes nothing", token)
                form = []
                continue
            opened.pop()
            if len(opened) < program_depth:
                program_depth = 0
        if kind in ("NAME", "CALL") and opened:
            names += 1
            if not program_depth and _heads_program(token, form):
                program_depth, names = len(opened), 1
        form.append(token)
        too_deep = len(opened) > _SLACK * MAX_DEPTH
        if too_deep or (program_depth and names > _SLACK * MAX_NODES):
            if not by_margin and any(t.column == 1 and t.type in _OPENERS for t in form[1:]):
                return form
            yield Unbalanced(TOO_DEEP if too_deep else TOO_LARGE, opened[max(program_depth - 1, 0)])
            return []
        if not opened and kind not in _PREFIXES and (kind != "COMMENT" or len(form) == 1):
            yield form
            form = []
    if opened and not by_margin:
        return form
    if form:
        yield _never_closed(opened) if opened else Unbalanced("no program follows this", form[0])
    return []


def _heads_program(token: Token, before: list[Token]) -> bool:
    return token.type == "CALL" or (before[-1].type == "OPEN" and "QUOTE" not in token.upper())


def _never_closed(opened: list[Token]) -> Unbalanced:
    others = f", like {len(opened) - 1} more around it" if len(opened) > 1 else ""
    return Unbalanced(f"this bracket is never closed{others}", opened[-1])
