"""Data files: which ones a pattern names, and the rows of JSON files and workbooks."""

from __future__ import annotations

import glob
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.items import plain

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SECTION = "section"

_SPACE = re.compile(r"[\s,]*")


def data_files(folder: Path, patterns: Iterable[str]) -> list[Path]:
    """The files that some names stand for, each once. A name that matches none stays, so that
    reading it says what is wrong."""
    found: dict[Path, None] = {}
    for pattern in patterns:
        # Excel keeps a ~$ file beside each open workbook.
        files = [p for p in _matches(folder, pattern) if p.is_file() and p.name[:2] != "~$"]
        found |= dict.fromkeys(files or [folder / pattern])
    return list(found)


def searched_folders(folder: Path, patterns: Iterable[str]) -> list[Path]:
    """The folders in which a new file or folder could change what the patterns match."""
    parents = [one for name in patterns if set(name) & set("*?") for one in Path(name).parents]
    return [path for parent in parents for path in _matches(folder, f"{parent}/")]


def _matches(folder: Path, pattern: str) -> list[Path]:
    """Unlike Path.glob, this passes over hidden files, such as the ._ files of a Mac."""
    names = glob.glob(pattern.replace("[", "[[]"), root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / name for name in sorted(names)]


def workbook_rows(path: Path) -> dict[str, list[list[str]]]:
    """The cells of each worksheet that has any."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            merges = path.suffix.casefold() != ".ods"
            grids = {
                name: _grid(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
                for name in book.sheet_names
            }
    except (CalamineError, OSError) as error:
        cause = f"cannot read this workbook: {error}" if path.exists() else "there is no such file"
        raise GemsError(cause, Place(str(path))) from None
    return {name: grid for name, grid in grids.items() if grid}


def _grid(sheet: CalamineSheet, merges: bool) -> list[list[str]]:
    """A cell that is merged down a column stands on each of its rows."""
    grid = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def json_rows(file: str, text: str, is_wanted: Callable[[str], bool]) -> Iterator[list[str]]:
    """A header and rows, from any number of JSON documents that hold records at any depth."""
    records = list(_records(list(_documents(file, text)), {}, is_wanted))
    header = list({name: None for record in records for name in record})
    yield header
    for record in records:
        yield [_text(record.get(name)) for name in header]


def _documents(file: str, text: str) -> Iterator[object]:
    """JATOS and JSON Lines put one document after another."""
    decoder, at = json.JSONDecoder(parse_float=str, parse_int=str), 0
    try:
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            document, at = decoder.raw_decode(text, at)
            yield document
    except json.JSONDecodeError as error:
        place = Place.at(file, text, error.pos)
        raise GemsError(f"this is not valid JSON: {error.msg}", place) from None
    except RecursionError:
        raise GemsError("this is nested too deeply to be read", Place(file)) from None


def _records(
    value: Any, outer: dict[str, Any], is_wanted: Callable[[str], bool]
) -> Iterator[dict[str, Any]]:
    """What stands beside a list of records, such as a participant's label, goes into each."""
    if isinstance(value, list):
        for one in value:
            yield from _records(one, outer, is_wanted)
    elif isinstance(value, dict):
        nested = {name: one for name, one in value.items() if isinstance(one, list | dict)}
        if not nested:
            yield outer | value
            return
        tables = {name: one for name, one in nested.items() if _has_records(one, is_wanted)}
        own = outer | _flat({name: one for name, one in value.items() if name not in tables})
        lists = [one for one in value.values() if isinstance(one, list)]
        if not tables and len(lists) == len(value) > 1 and len(set(map(len, lists))) == 1:
            yield from (outer | dict(zip(value, row, strict=True)) for row in zip(*lists))  # noqa: B905
        elif not tables:
            yield own
        for name, table in tables.items():
            yield from _records(table, own | {SECTION: name} if len(tables) > 1 else own, is_wanted)


def _has_records(value: Any, is_wanted: Callable[[str], bool], listed: bool = False) -> bool:
    if isinstance(value, list):
        return any(_has_records(one, is_wanted, listed=True) for one in value)
    return isinstance(value, dict) and any(
        (listed and is_wanted(name)) or _has_records(one, is_wanted) for name, one in value.items()
    )


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        is_table = isinstance(value, dict)
        flat |= _flat(value, f"{prefix}{name}.") if is_table else {prefix + name: value}
    return flat


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else str(plain(value))
