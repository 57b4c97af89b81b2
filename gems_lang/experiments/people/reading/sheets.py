"""Tables as lab software and spreadsheets save them: any separator, and notes around the data."""

from __future__ import annotations

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.keys import Mistake, as_list, choose, listing, suggestion, toml
from gems_lang.experiments.people.columns import Column, heading, meaning
from gems_lang.experiments.people.options import KEY, DataOptions
from gems_lang.experiments.people.reading import files
from gems_lang.plumbing.arrays import Indices, Mask
from gems_lang.plumbing.text import read_text

Record = tuple[int, list[str]]
"""The line on which a row ends, and its cells."""

_SEPARATORS = ",;\t| "
_LINES_ABOVE_HEADER = 100
_ROWS_AT_ONCE = 2000
_FEW_CELLS = 64
_JSON = re.compile(r'\s*(\[\s*)*\{\s*"')
_OTHER_FORMATS = {
    "*** Header Start ***": "this is E-Prime's raw log, not a table. Merge the .edat files with "
    "E-Merge, export them from E-DataAid as text, and name that file.",
    "PK\x03\x04": "this is not a text table. If it is a workbook, end its name in .xlsx.",
}


@dataclass(frozen=True, eq=False)
class Sheet:
    """Rows from one or more files, each with its file and the line on which it ends."""

    file: Column
    lines: Indices
    header: tuple[str, ...]
    columns: dict[str, Column]

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, chosen: Mask) -> Sheet:
        """Some of the rows."""
        columns = {name: column.rows(chosen) for name, column in self.columns.items()}
        return Sheet(self.file.rows(chosen), self.lines[chosen], self.header, columns)

    def named(self, *wordings: Callable[[str], object]) -> dict[str, Column]:
        """The columns whose names pass all of some tests."""
        return {n: one for n, one in self.columns.items() if all(test(n) for test in wordings)}

    def error(self, cause: str, row: int | Mask) -> GemsError:
        """An error at a row, or at the first of several."""
        row = row if isinstance(row, int) else int(row.argmax())
        return GemsError(cause, Place(self.file[row], int(self.lines[row]) or None))


@dataclass(frozen=True)
class Wanted:
    """The columns that a table must have and may have, which it then calls by these names. Others
    are kept if they hold few different cells or pass `also`. `header` is for a file without one.
    Where no column is known in advance, `likely` tells which names a header holds."""

    needed: Collection[str]
    optional: Collection[str] = ()
    also: Callable[[str], bool] = lambda name: False
    header: list[str] | None = None
    likely: Callable[[str], bool] | None = None

    def found(self, cells: Iterable[str]) -> int:
        """How many of the columns a row names."""
        if self.likely:
            return sum(map(self.likely, cells))
        return len({*map(heading, (*self.needed, *self.optional))} & {*map(heading, cells)})


def read_sheet(
    file: str, text: str, needed: Collection[str], optional: Collection[str] = ()
) -> Sheet:
    """The named columns of a text table."""
    sheet = _text_sheet(file, text, Wanted(needed, optional))
    return replace(sheet, columns=sheet.named({*needed, *optional}.__contains__))


def read_files(paths: Sequence[Path], wanted: Wanted, options: DataOptions) -> Sheet:
    """The rows of text tables, JSON files and workbooks, one file after another."""
    sheets = []
    for path in paths:
        if path.suffix.casefold() in files.WORKBOOKS:
            sheets += _worksheets(path, wanted, options)
        elif _JSON.match(text := read_text(path)) or path.suffix.casefold() in (".json", ".jsonl"):
            rows = files.json_rows(str(path), text, lambda name: bool(wanted.found([name])))
            sheets.append(_sheet(str(path), ((0, row) for row in rows), wanted))
        else:
            sheets.append(_text_sheet(str(path), text, wanted))
    return sheets[0] if len(sheets) == 1 else _stacked(sheets)


def _worksheets(path: Path, wanted: Wanted, options: DataOptions) -> list[Sheet]:
    grids = files.workbook_rows(path)
    if not grids:
        raise GemsError("this table is empty", Place(str(path)))
    if options.sheet:
        names = [choose(one, grids, "sheet", (*KEY, "sheet")) for one in as_list(options.sheet)]
    else:
        merits = {name: _header(grid, wanted)[0][0] for name, grid in grids.items()}
        names = [name for name in grids if merits[name] == max(merits.values())]
        if len(names) > 1 and merits[names[0]] >= len(wanted.needed):
            raise Mistake(
                f"several sheets of {path.name} could hold the trials: {listing(names)}. Add "
                f"sheet = {toml(names[0])}, or a list of sheets to read them all.",
                KEY,
            )
    return [
        _sheet(str(path / name if len(names) > 1 else path), enumerate(grids[name], 1), wanted)
        for name in names
    ]


def _text_sheet(file: str, text: str, wanted: Wanted) -> Sheet:
    for start, cause in _OTHER_FORMATS.items():
        if text.startswith(start):
            raise GemsError(cause, Place(file))
    top = text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER]
    if "\x00" in top[0]:
        raise GemsError("this is not a text table. Save it as CSV.", Place(file))
    # jsPsych saves whole pages and recordings in single cells.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separator = _separator(top, wanted)
    faults = []
    for attempt, records in enumerate(_readings(file, text, separator)):
        try:
            return _sheet(file, records, wanted, separator, even=attempt > 1 or separator == " ")
        except _BadRow as fault:
            faults.append(fault)
    raise GemsError(faults[0].cause, faults[0].place)


class _BadRow(GemsError):
    """A row that another way of reading quotation marks may make sense of."""


def _separator(top: list[str], wanted: Wanted) -> str:
    def merit(separator: str) -> tuple[int, ...]:
        rows = list(csv.reader(top, delimiter=separator, skipinitialspace=True))
        if wanted.header:
            return (sum(len(row) >= len(wanted.header) for row in rows),)
        found, names = _header(rows, wanted)[0]
        # Any sentence splits at its spaces, so they separate only where nothing else does.
        return found, min(names, 2), separator != " ", names

    return max((one for one in _SEPARATORS if one == "," or one in "".join(top)), key=merit)


def _readings(file: str, text: str, separator: str) -> Iterator[Iterator[Record]]:
    """The rows by the rules of CSV, and then by the ways in which programs break those rules."""
    between = f'"{separator}"'

    def doubled(line: re.Match[str]) -> str:
        return '"' + between.join(c.replace('"', '""') for c in line[1].split(between)) + '"'

    padded = separator == " " or f'{separator} "' in text
    yield text_records(file, text, separator, skipinitialspace=padded, strict=True)
    unescaped = re.sub(r'\\(["\\])', lambda pair: '""' if pair[1] == '"' else "\\", text)
    yield text_records(file, unescaped, separator, skipinitialspace=padded, strict=True)
    yield text_records(file, text, separator, skipinitialspace=True)
    yield text_records(file, re.sub(r'(?m)^"(.*)"$', doubled, text), separator, strict=True)
    yield text_records(file, text.replace('"', ""), separator, skipinitialspace=True)


def text_records(file: str, text: str, separator: str, **dialect: bool) -> Iterator[Record]:
    """The rows of a text table, under some options of Python's CSV reader."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, **dialect)  # type: ignore[arg-type]
    line = 0
    try:
        for cells in reader:
            if reader.line_num > line + 1 and _swallows_rows(cells, separator):
                raise csv.Error("a quotation runs on into the next rows")
            line = reader.line_num
            yield line, cells
    except csv.Error as error:
        cause = f"cannot read this row ({error}). Check its quotation marks."
        raise _BadRow(cause, Place(file, line + 1)) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Two stray quotation marks make one cell of all between them, a row's worth to each line."""
    return separator != " " and any(
        "\n" in cell and cell.count(separator) == cell.count("\n") * (len(cells) - 1) > 1
        for cell in cells
    )


def _header(rows: Sequence[list[str]], wanted: Wanted) -> tuple[tuple[int, int], int]:
    """How well the best of the first rows serves as a header, and its index."""
    best = (0, 0), 0
    for at, row in enumerate(rows[:_LINES_ABOVE_HEADER]):
        names = {cell for cell in map(meaning, row) if cell and isinstance(cell, str)}
        if (merit := (wanted.found(row), len(names))) > best[0]:
            best = merit, at
        if merit[0] == len(wanted.needed) + len(wanted.optional) > 1:
            break
    return best


def _sheet(
    file: str, records: Iterator[Record], wanted: Wanted, separator: str = "", even: bool = False
) -> Sheet:
    top = list(islice(records, _LINES_ABOVE_HEADER))
    if not any(any(map(str.strip, cells)) for _, cells in top):
        raise GemsError("this table is empty", Place(file))
    if wanted.header:
        line, header = 0, wanted.header
    else:
        at = _header([cells for _, cells in top], wanted)[1]
        (line, header), top = top[at], top[at + 1 :]
    if not wanted.header and _has_row_names([cells for _, cells in top if cells], len(header)):
        header = ["", *header]
    places = _places([cell.strip() for cell in header], wanted, Place(file, line or None))
    rows = _rows(file, chain(top, records), header, separator, even)
    lines, columns = _columns(rows, places, wanted)
    return Sheet(Column([file], np.zeros_like(lines)), lines, tuple(places), columns)


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """R's write.table numbers the rows, in a column that has no heading."""
    numbered = {row[0] for row in rows if len(row) == width + 1 and row[0].isdecimal()}
    return len(numbered) == len(rows) and any(row[-1].strip() for row in rows)


def _places(header: list[str], wanted: Wanted, place: Place) -> dict[str, int]:
    places = {}
    for name in (*wanted.needed, *wanted.optional):
        found = [at for at, cell in enumerate(header) if cell == name] or [
            at for at, cell in enumerate(header) if heading(cell) == heading(name)
        ]
        if len(found) > 1:
            raise GemsError(f"two columns are called {name}. Rename one of them.", place)
        if found:
            places[name] = found[0]
        elif name in wanted.needed:
            hint = suggestion(name, [cell for cell in header if cell])
            if not wanted.found(header) and not wanted.header:
                hint += ' If the file has no header, name its columns: columns = ["…", "…"].'
            raise GemsError(f"there is no column {name}.{hint}", place)
    for at, cell in enumerate(header):
        if cell and at not in places.values():
            places.setdefault(cell, at)
    return places


def _rows(
    file: str, records: Iterable[Record], header: list[str], separator: str, even: bool
) -> Iterator[Record]:
    """The rows, each as wide as the header. With `even`, a short one has lost a cell somewhere."""
    width = len(header)
    filled = max((at + 1 for at, cell in enumerate(header) if cell), default=0)
    for line, cells in records:
        if not any(cells) or cells == header:
            continue
        if len(cells) != width or even:
            count = len(cells) - (separator == " " and not cells[-1])
            if any(map(str.strip, cells[width:])) or (even and count < filled):
                advice = f"Put quotes around any cell that holds {separator!r}"
                raise _BadRow(
                    f"this row has {count} cells and the header has {filled}. "
                    + (f"{advice}." if count > filled else "Write NA in empty cells."),
                    Place(file, line),
                )
            cells += [""] * (width - len(cells))
        yield line, cells


def _columns(
    rows: Iterator[Record], places: dict[str, int], wanted: Wanted
) -> tuple[Indices, dict[str, Column]]:
    lines = [np.zeros(0, dtype=np.int64)]
    codes = {name: lines.copy() for name in places}
    cells: dict[str, defaultdict[str, int]] = {name: defaultdict() for name in places}
    for seen in cells.values():
        seen.default_factory = seen.__len__
    others = {n for n in places if n not in (*wanted.needed, *wanted.optional)}
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        numbers, table = zip(*some, strict=True)
        lines.append(np.array(numbers))
        for name, seen in list(cells.items()):
            column = map(seen.__getitem__, map(itemgetter(places[name]), table))
            codes[name].append(np.fromiter(column, np.int64, len(table)))
            if name in others and len(seen) > max(_FEW_CELLS, len(lines) * len(table) // 40):
                others.remove(name)
                if not wanted.also(name):
                    del cells[name]
    columns = {name: Column(list(cells[name]), np.concatenate(codes[name])) for name in cells}
    return np.concatenate(lines), {name: _stripped(one) for name, one in columns.items()}


def _stripped(column: Column) -> Column:
    """One space stays, since it may be the key that was pressed."""
    if list(map(str.strip, column.cells)) == column.cells:
        return column
    return column.renamed(lambda cell: cell if cell == " " else cell.strip())


def _stacked(sheets: Sequence[Sheet]) -> Sheet:
    """A column that a file lacks is empty on its rows."""
    spellings: dict[str, str] = {}
    tables, unread = [], set()
    for sheet in sheets:
        names = {name: spellings.setdefault(heading(name), name) for name in sheet.header}
        names |= {name: name for name in sheet.header if name in sheets[0].header}
        unread |= {names[name] for name in sheet.header if name not in sheet.columns}
        tables.append({names[name]: column for name, column in sheet.columns.items()})
    blanks = [Column([""], np.zeros_like(sheet.lines)) for sheet in sheets]
    columns = {
        name: _end_to_end([t.get(name, blank) for t, blank in zip(tables, blanks, strict=True)])
        for name in dict.fromkeys(chain(*tables))
        if name not in unread
    }
    lines = np.concatenate([sheet.lines for sheet in sheets])
    return Sheet(_end_to_end([sheet.file for sheet in sheets]), lines, tuple(columns), columns)


def _end_to_end(columns: Sequence[Column]) -> Column:
    merged = Column.of(cell for one in columns for cell in one.cells)
    starts = np.cumsum([0, *(len(one.cells) for one in columns[:-1])])
    pairs = zip(columns, starts, strict=True)
    return merged.rows(np.concatenate([one.codes + start for one, start in pairs]))
