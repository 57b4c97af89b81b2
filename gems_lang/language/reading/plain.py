"""A short cut for plain S-expressions and calls, as `gems` writes them or Lisp prints a list.

It accepts only what is certainly right, and leaves the rest of a file, with every fault, to the
grammar. Splitting on spaces is many times as fast as parsing, and needs no parser to be built.
"""

from __future__ import annotations

import re
from collections.abc import Generator, Mapping
from contextlib import suppress
from functools import lru_cache

from gems_lang.errors import GemsError
from gems_lang.language.families import checked_name, checked_number
from gems_lang.language.limits import MAX_DEPTH
from gems_lang.language.names import INFIX, canonical_name, from_call_name
from gems_lang.language.program import Program, unchecked
from gems_lang.language.reading.sources import Comment, Passage, Written

_NAME = r"[A-Za-z0-9+*/<>=_-][A-Za-z0-9+*/<>=_.-]*"
_SEXPR_WORD = re.compile(rf"(\(?)({_NAME})(\)*)")
_CALL_WORD = re.compile(rf"({_NAME})(?:(\()|(\)*),?)")
_LIST_OPENS = re.compile(r"[ \t]*'?\((?=(?:\s|;.*+)*+(?:\(|\Z))")
# A remark after the last bracket is skipped unless it could be a header.
_IN_A_LIST = re.compile(r"\s*+(?:(?P<comment>;.*)|(?P<program>\()|\)[ \t]*(?:;[^:=\n]*)?(?:\n|\Z))")

# A name, whether it leaves a bracket open, and how many earlier brackets it closes.
Word = tuple[str, bool, int]


class _NotPlain(Exception):
    """The text needs the grammar."""


def read_plain(
    whole: Passage, syntax: str, arities: Mapping[str, int]
) -> Generator[Program | Comment, None, Passage]:
    """Yield the plain programs and comments that a passage starts with, and return the rest."""
    rest = yield from _plain_lines(whole, syntax, arities)
    if syntax == "sexpr" and rest.text:
        with suppress(_NotPlain, GemsError):
            items, rest = _plain_list(rest, arities)
            yield from items
            rest = yield from _plain_lines(rest, syntax, arities)
    return rest


def _plain_lines(
    whole: Passage, syntax: str, arities: Mapping[str, int]
) -> Generator[Program | Comment, None, Passage]:
    split = _call_words if syntax == "calls" else _sexpr_words
    lines = whole.text.split("\n")
    first = depth = 0
    for index, line in enumerate(lines):
        if first == index and _LIST_OPENS.match(line):
            break
        code, semicolon, remark = line.partition(";")
        depth += code.count("(") - code.count(")")
        if depth > 0 and not semicolon:
            continue
        text = code if first == index else "\n".join([*lines[first:index], code])
        if has_code := bool(text.strip()):
            try:
                names, counts = _nodes(split(text), arities)
            except (_NotPlain, GemsError):
                break
            yield unchecked(names, counts, source=Written(whole.part(text, first + 1, 1)))
        if semicolon:
            yield Comment(whole.part(semicolon + remark, index + 1, len(code) + 1), not has_code)
        first = index + 1
    return whole.part("\n".join(lines[first:]), first + 1, 1)


def _plain_list(
    whole: Passage, arities: Mapping[str, int]
) -> tuple[list[Program | Comment], Passage]:
    """What is in the list of programs that a passage starts with, and the lines that follow it."""
    text = whole.text
    if not (opening := _LIST_OPENS.match(text)):
        raise _NotPlain
    items: list[Program | Comment] = []
    start = margin = 0
    line, end = 1, opening.end()
    while found := _IN_A_LIST.match(text, end):
        before, start = start, found.start(found.lastgroup) if found.lastgroup else found.end()
        if breaks := text.count("\n", before, start):
            line, margin = line + breaks, text.rfind("\n", before, start) + 1
        if not found.lastgroup:
            return items, whole.part(text[start:], line, 1)
        end = _closing(text, start) if found["program"] else found.end()
        part = whole.part(text[start:end], line, start - margin + 1)
        if found["program"]:
            items.append(unchecked(*_nodes(_sexpr_words(part.text), arities), source=Written(part)))
        else:
            items.append(Comment(part, not text[margin:start].strip().strip("(")))
    raise _NotPlain


def _closing(text: str, start: int) -> int:
    """The end of the bracket that opens here. Each step skips as many closers as are owed."""
    end, owed = start + 1, 1
    while owed:
        closers = _closers(owed).match(text, end) if owed <= MAX_DEPTH else None
        if closers is None:
            raise _NotPlain
        end, owed = closers.end(), text.count("(", end, closers.end())
    return end


@lru_cache(maxsize=256)
def _closers(count: int) -> re.Pattern[str]:
    return re.compile(rf"(?:[^)]*+\)){{{count}}}")


def _nodes(
    words: list[Word], arities: Mapping[str, int]
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The names and arities of the one program that the words spell."""
    # A program this short is inside every limit.
    if len(words) > MAX_DEPTH:
        raise _NotPlain
    names: list[str] = []
    counts = [0] * (len(words) + 1)
    parents: list[int] = []
    parent = -1
    for position, (name, opens, closes) in enumerate(words):
        names.append(name)
        counts[parent] += 1
        if opens:
            parents.append(parent)
            parent = position
        while closes:
            if not parents:
                raise _NotPlain
            names[parent] = checked_name(names[parent], counts[parent])
            parent = parents.pop()
            closes -= 1
    if parents or counts.pop() != 1:
        raise _NotPlain
    if arities:
        for name, count in zip(names, counts, strict=True):
            checked_name(name, count, arities)
    return tuple(names), tuple(counts)


def _sexpr_words(text: str) -> list[Word]:
    if "(" not in text:
        raise _NotPlain
    return list(map(_sexpr_word, text.split()))


def _call_words(text: str) -> list[Word]:
    words = text.replace("(", "( ").split()
    leaves = len(words) - text.count("(")
    # A comma follows every leaf but the last.
    if text.count(",") != leaves - 1 or not words[-1].endswith(")"):
        raise _NotPlain
    return list(map(_call_word, words))


@lru_cache(maxsize=4096)
def _sexpr_word(word: str) -> Word:
    match = _SEXPR_WORD.fullmatch(word)
    if match is None or (match[2] in INFIX and not match[1]):
        raise _NotPlain
    return _word(canonical_name(match[2]), len(match[1]) - len(match[3]))


@lru_cache(maxsize=4096)
def _call_word(word: str) -> Word:
    match = _CALL_WORD.fullmatch(word)
    if match is None:
        raise _NotPlain
    return _word(from_call_name(match[1]), 1 if match[2] else -len(match[3]))


def _word(name: str, opened: int) -> Word:
    if name == "QUOTE":
        raise _NotPlain
    if opened > 0:
        return checked_number(name), True, 0
    return checked_name(name, 0), False, -opened
