"""A document as the terminal shows it. What needs a page, such as a picture, is left out."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from gems_lang.errors import on_one_line
from gems_lang.plumbing.formatting import PAGE_WIDTH, indented_table, text_table
from gems_lang.views.document import blocks as b
from gems_lang.views.document.tables import Table, cell_text

_STEP = "  "
_NARROWEST, _LONGEST_WHOLE = 18, 30


def summary(document: b.Document) -> str:
    """A document's brief."""
    usual = [document.lead, *document.sections[0].blocks]
    return as_text(usual if document.brief is None else document.brief)


def as_text(blocks: Iterable[b.Block]) -> str:
    """Blocks, with a blank line between them."""
    return "\n\n".join(filter(None, ("\n".join(_lines(one, PAGE_WIDTH)) for one in blocks)))


def _wrapped(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    return textwrap.wrap(
        cell_text(text),
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _lines(block: b.Block, width: int) -> Iterator[str]:
    match block:
        case str(text) | b.Heading(text) | b.Note(text):
            yield from _wrapped(text, width)
        case b.Notice(text, command):
            yield from _wrapped(text, width)
            yield from _lines(b.Code(command), width)
        case b.Code(text):
            yield from (_STEP + on_one_line(line) for line in text.splitlines())
        case b.Facts():
            yield from _facts(block, width)
        case Table():
            yield from _wrapped(block.title, width)
            yield from indented_table(_narrowed(block, width - len(_STEP)), block.left)
            yield from _wrapped(block.note, width, _STEP, _STEP)
        case b.Bars(counts):
            digits = max(len(f"{count:,}") for count in counts.values())
            yield from (f"{count:>{digits},}  {name}" for name, count in counts.items())
        case b.SideBySide(names, rows):
            marked = [(one, " " if one == other else "|", other) for one, other in rows]
            yield from text_table([(names[0], " ", names[1]), *marked], left=3)
        case b.Columns(columns):
            yield from (line for own in columns for one in own for line in _lines(one, width))
        case b.Group(title, blocks):
            yield from _wrapped(title, width)
            yield from (_STEP + line for one in blocks for line in _lines(one, width - len(_STEP)))


def _narrowed(table: Table, width: int) -> list[list[str]]:
    """A table's rows, with long texts wrapped onto further rows so that it fits if it can."""
    cells = table.cells
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    # A short text, such as a figure with its interval, stays whole unless it names its row.
    texts = [at for at, room in enumerate(widths[: table.left]) if room > _LONGEST_WHOLE or not at]
    while texts and sum(widths) + len(_STEP) * (len(widths) - 1) > width:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1
    parts = (
        [
            _wrapped(cell, room) if len(cell) > room else [cell]
            for cell, room in zip(row, widths, strict=True)
        ]
        for row in cells
    )
    return [list(line) for row in parts for line in zip_longest(*row, fillvalue="")]


def _facts(facts: b.Facts, width: int) -> Iterator[str]:
    margin = max((len(name) for name, _ in facts.entries), default=0) + len(_STEP)
    for name, points in facts.entries:
        for index, point in enumerate(points):
            first = ("" if index else on_one_line(name)).ljust(margin)
            yield from _wrapped(point, width, first, " " * margin + _STEP * (len(points) > 1))
