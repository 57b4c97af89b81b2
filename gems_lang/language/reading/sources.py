"""The text that programs were read from, kept so that later errors can point into it."""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

from gems_lang.errors import GemsError, Place

_PLAIN_NAME = re.compile(r"[^\s(),]+")
_MARGIN = 60


class Passage(NamedTuple):
    """Part of a file, and the line and column at which it starts."""

    file: str
    text: str
    line: int = 1
    column: int = 1

    def at(self, offset: int, width: int = 1) -> Place:
        """The place in the file of `text[offset]`."""
        indent = self.column - 1
        place = Place.at(self.file, " " * indent + self.text, indent + offset, width)
        return Place(self.file, self.line + (place.line or 1) - 1, place.column, place.text, width)

    def fault(self, cause: str, offset: int, width: int = 1) -> GemsError:
        """An error that points at `text[offset]`."""
        return GemsError(cause, self.at(offset, width))

    def part(self, text: str, line: int, column: int) -> Passage:
        """Text found at a line and column of this passage."""
        indent = self.column - 1 if line == 1 else 0
        return Passage(self.file, text, self.line + line - 1, column + indent)


class Written(NamedTuple):
    """One program's own text. It holds no more of the file, so that a program pickles small.

    `marks` are each node's start and end. Plain text needs none: its n-th word is its n-th node.
    """

    passage: Passage
    marks: tuple[tuple[int, int], ...] | None = None

    @classmethod
    def cut(cls, whole: Passage, marks: list[tuple[int, int]], line: int, column: int) -> Written:
        """The text around some marks, the first of which is at a line and column of `whole`."""
        before = min(column - 1, _MARGIN)
        start = marks[0][0] - before
        part = whole.part(whole.text[start : marks[-1][1] + _MARGIN], line, column - before)
        return cls(part, tuple((first - start, last - start) for first, last in marks))

    def place(self, position: int) -> Place:
        """Where the node at this prefix position was written."""
        if self.marks is None:
            words = _PLAIN_NAME.finditer(self.passage.text)
            start, end = next(islice(words, position, None)).span()
        else:
            start, end = self.marks[position]
        return self.passage.at(start, end - start)


class Comment(NamedTuple):
    """A `;` comment, and whether it has its line to itself."""

    passage: Passage
    alone: bool
