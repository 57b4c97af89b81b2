"""Tables as lab software and spreadsheets save them: any separator, and notes around the data."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.items import Item, written
from gems_lang.experiments.keys import suggestion

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 100
_MISSING = frozenset(
    {"", "none", "na", "n/a", "#n/a", "nan", "null", "undefined", "-", "--", "–", "—", ".", "[]"}
)
# Spreadsheets write truth values in the user's language.
_TRUTHS = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero", "waar"), 1) | dict.fromkeys(
    ("false", "falsch", "faux", "falso", "onwaar"), 0
)
_ONE_IN_BRACKETS = re.compile(r"\[\s*u?'?([^',]*)'?\s*\]")


@dataclass(frozen=True)
class Sheet:
    """The wanted columns of one file, and the line on which each row ends."""

    file: str
    lines: list[int]
    columns: dict[str, list[str]]

    def error(self, cause: str, row: int) -> GemsError:
        """An error at one of the rows."""
        return GemsError(cause, Place(self.file, self.lines[row]))


def read_sheet(
    file: str, text: str, needed: Collection[str], optional: Collection[str] = ()
) -> Sheet:
    """The named columns of a table. Its header is the first line that names the most of them."""
    lines = text.split("\n")
    start, separator, header = _header(file, lines, [*needed, *optional])
    place = Place(file, start + 1)
    positions = {}
    for name in (*needed, *optional):
        found = [at for at, cell in enumerate(header) if cell == name] or [
            at for at, cell in enumerate(header) if heading(cell) == heading(name)
        ]
        if len(found) > 1:
            raise GemsError(f"two columns are called {name}. Rename one of them.", place)
        if found:
            positions[name] = found[0]
        elif name in needed:
            hint = suggestion(name, [cell for cell in header if cell])
            raise GemsError(f"there is no column {name}.{hint}", place)
    sheet = Sheet(file, [], {name: [] for name in positions})
    for line, cells in _rows(file, lines, start, separator):
        if any(cells[len(header) :]):
            raise GemsError(
                f"this row has {len(cells)} cells and the header has {len(header)}. "
                f"Put quotes around any cell that holds {separator!r}.",
                Place(file, line),
            )
        if any(cells) and cells != header:
            sheet.lines.append(line)
            for name, at in positions.items():
                sheet.columns[name].append(cells[at] if at < len(cells) else "")
    return sheet


def heading(cell: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return re.sub(r"[\s_-]+", "", cell).casefold()


def _header(file: str, lines: list[str], names: list[str]) -> tuple[int, str, list[str]]:
    if lines[0].startswith("PK\x03\x04") or "\x00" in lines[0]:
        raise GemsError("this is not a text table. Save it as CSV.", Place(file))
    wanted = set(map(heading, names))
    candidates = [
        (at, separator, cells)
        for at, line in enumerate(lines[:_LINES_ABOVE_HEADER])
        for separator in _SEPARATORS
        if any(cells := _cells(line[: csv.field_size_limit()], separator))
    ]
    if not candidates:
        raise GemsError("this table is empty", Place(file))

    def merit(candidate: tuple[int, str, list[str]]) -> tuple[int, int]:
        cells = candidate[2]
        return len(wanted & set(map(heading, cells))), sum(map(bool, cells))

    return max(candidates, key=merit)


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _rows(
    file: str, lines: list[str], start: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    body = io.StringIO("\n".join(line.rstrip(" ") for line in lines[start + 1 :]))
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            line = start + 1 + reader.line_num
            yield line, [cell.strip() for cell in cells]
    except csv.Error as error:
        cause = f"cannot read this row ({error}). Check its quotation marks."
        raise GemsError(cause, Place(file, line + 1)) from None


def bare(cell: str) -> str:
    """A cell without the brackets in which PsychoPy saves a single key or time; "" if missing."""
    if match := _ONE_IN_BRACKETS.fullmatch(cell):
        cell = match[1].strip()
    return "" if cell.casefold() in _MISSING else cell


def meaning(value: object) -> Item:
    """What a cell or a file's value says, however it is spelt: 1, 1.0, "1,0" and TRUE are one."""
    word = " ".join(str(value).split()).casefold()
    word = bare(word) or word
    number = written(word.replace(",", ".").replace("−", "-"))
    return _TRUTHS.get(word, word) if isinstance(number, str) else number
