"""Numbers, names and columns as people read them."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Sequence

from gems_lang.errors import on_one_line

PAGE_WIDTH = 96
"""Where paragraphs in the terminal wrap."""

_MOST_LISTED = 20


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:z.1%}"


def ms(time: float | None) -> str:
    return "–" if time is None or math.isnan(time) else f"{time:z.1f}".removesuffix(".0") + " ms"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: "1 model", "1,200 models"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def printable(text: str, longest: int = 60) -> str:
    """A user's text on one line, cut in the middle if it is long."""
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[len(text) - (longest - 1) // 2 :]}"
    return on_one_line(text)


def text_table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Rows in columns. The first `left` columns are set to the left, and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if column < left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def indented_table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """The same, set in from the margin."""
    return [f"  {line}" for line in text_table(rows, left)]


def listed(parts: Iterable[str], joiner: str = "and") -> str:
    """Parts in a row: "a", "a and b", "a, b and c"."""
    *first, last = parts
    return f"{', '.join(first)} {joiner} {last}" if first else last


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def aligned(rows: Sequence[Sequence[object]], indent: str = "  ") -> list[str]:
    """Rows as lines, with every column set to the left."""
    cells = [[str(cell) for cell in row] for row in rows]
    return [indent + line for line in text_table(cells, left=max(map(len, cells), default=0))]


def numbers_text(indices: Sequence[int]) -> str:
    """Indices as the user counts them, from 1: the first few, and how many more there are."""
    numbers = ", ".join(str(index + 1) for index in indices[:_MOST_LISTED])
    more = len(indices) - _MOST_LISTED
    return f"{numbers} and {more:,} more" if more > 0 else numbers


def wrapped(text: str, lead: str) -> str:
    """A paragraph that starts after `lead` and stays clear of it."""
    return textwrap.fill(text, PAGE_WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead))
