"""A short cut for plain S-expressions and calls, the forms in which `gems` writes its own files.

It accepts only what is certainly right, and leaves the rest of a file, with every fault, to the
grammar. Splitting on spaces is many times as fast as parsing, and needs no parser to be built.
"""

from __future__ import annotations

import re
from collections.abc import Generator, Mapping
from functools import lru_cache

from gems_lang.errors import GemsError
from gems_lang.language.forms import checked_name, checked_number
from gems_lang.language.limits import MAX_DEPTH
from gems_lang.language.names import canonical_name, from_call_name
from gems_lang.language.program import Program
from gems_lang.language.reading.sources import Comment, Passage, Written

_NAME = r"[A-Za-z0-9+*/<>=_-][A-Za-z0-9+*/<>=_.-]*"
_SEXPR_WORD = re.compile(rf"(\(?)({_NAME})(\)*)")
_CALL_WORD = re.compile(rf"({_NAME})(?:(\()|(\)*),?)")

# A name, whether it leaves a bracket open, and how many earlier brackets it closes.
Word = tuple[str, bool, int]


class _NotPlain(Exception):
    """The text needs the grammar."""


def read_plain(
    whole: Passage, syntax: str, arities: Mapping[str, int]
) -> Generator[Program | Comment, None, Passage]:
    """Yield the plain programs and comments that a passage starts with, and return the rest."""
    split = _call_words if syntax == "calls" else _sexpr_words
    lines = whole.text.split("\n")
    first = depth = 0
    for index, line in enumerate(lines):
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
            yield Program(names, counts, source=Written(whole.part(text, first + 1, 1)))
        if semicolon:
            yield Comment(whole.part(semicolon + remark, index + 1, len(code) + 1), not has_code)
        first = index + 1
    return whole.part("\n".join(lines[first:]), first + 1, 1)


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
    if match is None:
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
