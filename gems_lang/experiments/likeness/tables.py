"""Likenesses as plain text: a square table, or a row for each pair."""

from __future__ import annotations

import csv
import io
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.experiment import Likeness
from gems_lang.experiments.items import Item, written
from gems_lang.experiments.likeness.items import folded
from gems_lang.experiments.people.columns import bare
from gems_lang.experiments.people.reading.sheets import text_records

DECIMALS = 4

Row = tuple[Place, list[str]]
Rating = tuple[str, str, str, Place]

_VALUE = re.compile(r"(?i)like|similar|rating|distance|value|score")
# A spreadsheet would run a name that starts with one of these as a formula.
_FORMULA = ("=", "+", "-", "@", "'")


def table_text(likeness: Likeness) -> str:
    """The likenesses as a square CSV table, which `read_table` reads."""
    names = [
        f"'{item}" if isinstance(item, str) and item.startswith(_FORMULA) else item
        for item in likeness.items
    ]
    text = io.StringIO()
    rows = ([name, *row] for name, row in zip(names, likeness.values, strict=True))
    csv.writer(text, lineterminator="\n").writerows([["item", *names], *rows])
    return text.getvalue()


def read_table(file: str, text: str, scale: Sequence[float] | None = None) -> Likeness:
    """The likenesses in a table. `scale` gives the values of the least and the most alike.
    Several values for one pair, in either order, are averaged."""
    rows = _rows(file, text)
    least, most = scale or (0, 1)
    found: dict[tuple[int, int], list[float]] = defaultdict(list)
    spellings: dict[str, tuple[int, str]] = {}
    for one, other, cell, place in _square(rows) if _is_square(rows) else _pairs(rows):
        a = spellings.setdefault(folded(one), (len(spellings), one))[0]
        b = spellings.setdefault(folded(other), (len(spellings), other))[0]
        if isinstance(value := _number(cell), str):
            if not bare(cell):
                continue
            raise GemsError(f"the likeness of {one} and {other} is {cell}, not a number", place)
        share = (value - least) / (most - least)
        if not 0 <= share <= 1 and (a != b or not scale):
            raise GemsError(
                f"{cell} is not from {least:g} to {most:g}. Under [likeness], give the values of "
                "the least and the most alike, as in scale = [1, 7]; for distances, [10, 0].",
                place,
            )
        found[(a, b) if a < b else (b, a)].append(share)
    items = tuple(name for _, name in spellings.values())
    selves = [share for at in range(len(items)) for share in found[at, at]]
    if selves and not any(selves) and not scale:
        raise GemsError(
            "each item's likeness to itself is 0, so these look like distances. "
            "Under [likeness], add scale = [1, 0].",
            Place(file),
        )
    values = [[1.0] * len(items) for _ in items]
    for a, b in itertools.combinations(range(len(items)), 2):
        if not (shares := found[a, b]):
            raise GemsError(f"the likeness of {items[a]} and {items[b]} is missing", Place(file))
        values[a][b] = values[b][a] = round(sum(shares) / len(shares), DECIMALS)
    return Likeness(items, tuple(map(tuple, values)))


def _rows(file: str, text: str) -> list[Row]:
    start = "\n".join(text.split("\n", 20)[:20])
    # A decimal comma can outnumber the separator, but a semicolon or tab means nothing else.
    separator = next((one for one in "\t;|" if start.count(one) > start.count("\n") / 2), ",")
    records = text_records(file, text, separator, skipinitialspace=True)
    rows = [(Place(file, line), [*map(str.strip, cells)]) for line, cells in records]
    for _, cells in rows:
        while cells and not cells[-1]:
            cells.pop()
    rows = [row for row in rows if row[1] and not row[1][0].startswith(("#", "sep="))]
    while rows and len(rows[0][1]) == 1:
        del rows[0]
    if not rows:
        raise GemsError("this holds no table of likenesses", Place(file))
    return rows


@lru_cache(maxsize=4096)
def _item(cell: str) -> str:
    """A number here is a name, and has no size."""
    return str(written(cell.removeprefix("'")))


@lru_cache(maxsize=16384)
def _number(cell: str) -> Item:
    return written(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-"))


def _heads(rows: list[Row]) -> list[str]:
    """The columns' items. R leaves out the cell in the corner."""
    heads = [*map(_item, rows[0][1])]
    return heads if len(heads) == len(rows) - 1 else heads[1:]


def _is_square(rows: list[Row]) -> bool:
    firsts = [_item(cells[0]) for _, cells in rows[1:]]
    return len(firsts) > 1 and sorted(map(folded, firsts)) == sorted(map(folded, _heads(rows)))


def _square(rows: list[Row]) -> Iterator[Rating]:
    heads = _heads(rows)
    for place, (name, *cells) in rows[1:]:
        if len(cells) > len(heads):
            raise GemsError(f"this row has {len(cells)} values, for {len(heads)} items", place)
        yield _item(name), _item(name), "", place
        for head, cell in zip(heads, cells, strict=False):
            yield _item(name), head, cell, place


def _pairs(rows: list[Row]) -> Iterator[Rating]:
    (top, header), width = rows[0], len(rows[0][1])
    has_header = all(isinstance(_number(cell), str) for cell in header)
    body = [(place, [*cells, *[""] * width]) for place, cells in rows[has_header:]]
    named = [at for at, cell in enumerate(header) if has_header and _VALUE.search(cell)]
    values = named or [2] * (width == 3)
    if width < 3 or len(values) != 1:
        raise GemsError(
            "expected a square table, with the same items along its top and down its side; or "
            "two columns of items and one column called likeness, rating or distance",
            top,
        )
    # Of the other columns, such as the rater's, the two that hold items share the most cells.
    columns = {at: {cells[at] for _, cells in body} for at in range(width) if at != values[0]}
    shared = {(a, b): len(columns[a] & columns[b]) for a, b in itertools.combinations(columns, 2)}
    best = [pair for pair, count in shared.items() if count == max(shared.values())]
    if len(best) > 1:
        raise GemsError("it is unclear which two columns hold the items. Remove the others.", top)
    for place, cells in body:
        if any(cells[width:]):
            raise GemsError(f"this row has more cells than the {width} of the first", place)
        if not (has_header and cells[:width] == header):
            yield _item(cells[best[0][0]]), _item(cells[best[0][1]]), cells[values[0]], place
