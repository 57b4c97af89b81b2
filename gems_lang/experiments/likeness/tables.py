"""Likenesses as plain text: a square table, or a row for each pair."""

from __future__ import annotations

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.items import Item, written
from gems_lang.experiments.model import Likeness
from gems_lang.experiments.people.columns import bare

DECIMALS = 4

Row = tuple[Place, list[str]]
Rating = tuple[Item, Item, str, Place]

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
    found: dict[frozenset[Item], list[float]] = defaultdict(list)
    items: dict[Item, None] = {}
    for one, other, cell, place in _square(rows) if _is_square(rows) else _pairs(rows):
        items |= {one: None, other: None}
        if not bare(cell):
            continue
        if isinstance(value := _number(cell), str):
            raise GemsError(f"the likeness of {one} and {other} is {cell}, not a number", place)
        share = (value - least) / (most - least)
        if not 0 <= share <= 1 and (one != other or not scale):
            raise GemsError(
                f"{cell} is not from {least:g} to {most:g}. Under [likeness], give the values of "
                "the least and the most alike, as in scale = [1, 7]; for distances, [10, 0].",
                place,
            )
        found[frozenset((one, other))].append(share)
    selves = [share for pair, shares in found.items() if len(pair) == 1 for share in shares]
    if selves and not any(selves) and not scale:
        raise GemsError(
            "each item's likeness to itself is 0, so these look like distances. "
            "Under [likeness], add scale = [1, 0].",
            Place(file),
        )

    def between(one: Item, other: Item) -> float:
        if one != other and not found.get(frozenset((one, other))):
            raise GemsError(f"the likeness of {one} and {other} is missing", Place(file))
        return 1.0 if one == other else round(fmean(found[frozenset((one, other))]), DECIMALS)

    return Likeness(tuple(items), tuple(tuple(between(a, b) for b in items) for a in items))


def _rows(file: str, text: str) -> list[Row]:
    start = "\n".join(text.split("\n", 20)[:20])
    # A decimal comma can outnumber the separator, but a semicolon or tab means nothing else.
    separator = next((one for one in "\t;|" if start.count(one) > start.count("\n") / 2), ",")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(Place(file, reader.line_num), [*map(str.strip, cells)]) for cells in reader]
    except csv.Error as error:
        raise GemsError(f"cannot read this row ({error})", Place(file, reader.line_num)) from None
    for _, cells in rows:
        while cells and not cells[-1]:
            cells.pop()
    rows = [row for row in rows if row[1] and not row[1][0].startswith(("#", "sep="))]
    while rows and len(rows[0][1]) == 1:
        del rows[0]
    if not rows:
        raise GemsError("this holds no table of likenesses", Place(file))
    return rows


def _item(cell: str) -> Item:
    """A number here is a name, and has no size."""
    return str(written(cell.removeprefix("'")))


def _number(cell: str) -> Item:
    return written(cell.replace(",", ".").replace("−", "-"))


def _heads(rows: list[Row]) -> list[Item]:
    """The columns' items. R leaves out the cell in the corner."""
    heads = [*map(_item, rows[0][1])]
    return heads if len(heads) == len(rows) - 1 else heads[1:]


def _is_square(rows: list[Row]) -> bool:
    firsts = [_item(cells[0]) for _, cells in rows[1:]]
    return len(firsts) > 1 and sorted(firsts, key=str) == sorted(_heads(rows), key=str)


def _square(rows: list[Row]) -> Iterator[Rating]:
    heads = _heads(rows)
    for place, (name, *cells) in rows[1:]:
        if len(cells) > len(heads):
            raise GemsError(f"this row has {len(cells)} values, for {len(heads)} items", place)
        yield _item(name), _item(name), "", place
        for head, cell in zip(heads, cells, strict=False):
            yield _item(name), head, cell, place


def _pairs(rows: list[Row]) -> Iterator[Rating]:
    has_header = isinstance(_number(rows[0][1][-1]), str)
    for place, cells in rows:
        if len(cells) not in (2, 3):
            raise GemsError(
                "expected three columns (item, item, likeness), or a square table with the same "
                "items along its top and down its side",
                place,
            )
        if not (has_header and cells == rows[0][1]):
            yield _item(cells[0]), _item(cells[1]), "".join(cells[2:]), place
