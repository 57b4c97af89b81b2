"""The one error type for bad input, and the places that it points to."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

MAX_REPORTED = 20
_EXCERPT_WIDTH = 100
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Place:
    """Where a fault is. Lines and columns count from 1; `text` is the whole line."""

    file: str
    line: int | None = None
    column: int | None = None
    text: str | None = None
    width: int = 1

    @classmethod
    def at(cls, file: str, text: str, offset: int, width: int = 1) -> Place:
        """The place of `text[offset]`."""
        start = text.rfind("\n", 0, offset) + 1
        end = text.find("\n", offset)
        line = text[start:] if end < 0 else text[start:end]
        return cls(file, text.count("\n", 0, offset) + 1, offset - start + 1, line.rstrip(), width)

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)

    def excerpt(self) -> str:
        """The line, cut to a readable width, with carets under the fault."""
        if self.text is None or self.column is None:
            return ""
        start = max(0, self.column - 1 - _EXCERPT_WIDTH // 2)
        line = on_one_line(self.text[start : start + _EXCERPT_WIDTH])
        indent = self.column - 1 - start
        return (
            f"\n    {line}\n    {' ' * indent}{'^' * max(1, min(self.width, len(line) - indent))}"
        )


class GemsError(Exception):
    """Bad input: a cause that the user can act on and, where there is one, its place."""

    def __init__(self, cause: str, place: Place | None = None) -> None:
        super().__init__(cause, place)
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        if self.place is None:
            return for_terminal(self.cause)
        return for_terminal(f"{self.place}: {self.cause}{self.place.excerpt()}")


class ManyErrors(GemsError):
    """Several faults. `cause` and `place` are the first one's, and printing shows them all."""

    def __init__(self, errors: tuple[GemsError, ...], more: bool) -> None:
        super().__init__(errors[0].cause, errors[0].place)
        self.args = (errors, more)
        self.errors = errors
        self.more = more

    def __str__(self) -> str:
        count = len(self.errors)
        total = f"These are the first {count} faults; there are more." if self.more else None
        return "\n".join([*map(str, self.errors), total or f"{count} faults in all."])


def raise_all(errors: Iterable[GemsError]) -> None:
    """Raise the errors as one, if there are any. A generator is read only as far as is shown."""
    found: list[GemsError] = []
    more = False
    for error in islice(errors, MAX_REPORTED + 1):
        found += error.errors if isinstance(error, ManyErrors) else [error]
        more = more or (isinstance(error, ManyErrors) and error.more)
    if len(found) == 1:
        raise found[0]
    if found:
        raise ManyErrors(tuple(found[:MAX_REPORTED]), more or len(found) > MAX_REPORTED)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append that names the closest known word, or nothing if none is close."""
    spellings = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word[:200].casefold(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]}?" if close else ""


def closest_or_all(word: str, known: Collection[str], plural: str) -> str:
    """A sentence to append that names the closest of a few known words, or else them all."""
    return did_you_mean(word, known) or f" The {plural} are {', '.join(known)}."


def whole_number(name: str, value: Any, lowest: int, highest: int) -> int:
    """An argument that counts something, checked."""
    if not (hasattr(value, "__index__") and lowest <= value <= highest):
        span = f"from {lowest:,} to {highest:,}"
        raise GemsError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def for_terminal(text: str) -> str:
    """Text with its control codes spelt out, as in JSON, so that a terminal does not obey them."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def on_one_line(text: str) -> str:
    """A user's text with a space for each line break or other character that does not print."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " for letter in text)
