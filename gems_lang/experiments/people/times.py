"""A column of response times, in ms, whichever way its numbers are written."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from statistics import median

from gems_lang.experiments.keys import Table
from gems_lang.experiments.people.figures import FASTEST_PLAUSIBLE_MS
from gems_lang.experiments.people.sheets import Sheet, bare

_SLOWEST_PLAUSIBLE_MS = 100_000
_MS_IN = {"ms": 1, "s": 1000}
_SPACING = re.compile(r"[\s'’]")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER_WITH = {
    mark: re.compile(
        rf"[-+]?(\d+|[1-9]\d{{0,2}}(\{other}\d{{3}})+|(?=\{mark}\d))(\{mark}\d*)?(e[-+]?\d\d?)?",
        re.ASCII | re.IGNORECASE,
    )
    for mark, other in _OTHER_MARK.items()
}


def response_times(sheet: Sheet, rows: Iterable[int], options: Table) -> dict[int, float]:
    """The times of those of the rows that have one."""
    column, unit = options["response_time"], options.get("unit", "ms")
    cells = {
        row: _SPACING.sub("", cell).replace("−", "-").removesuffix(unit)
        for row in rows
        if (cell := bare(sheet.columns[column][row]))
    }
    mark = options.get("decimal") or _decimal_mark(sheet, cells, _MS_IN[unit])
    times = {}
    for row, cell in cells.items():
        number = cell.replace(_OTHER_MARK[mark], "").replace(mark, ".")
        if not _NUMBER_WITH[mark].fullmatch(cell) or not math.isfinite(float(number)):
            raise sheet.error(
                f"{column} is {sheet.columns[column][row]!r}, which is not a time in {unit}. "
                "Correct the cell, or leave such rows out with drop.",
                row,
            )
        times[row] = round(float(number) * _MS_IN[unit], 9)
    if times:
        _check_unit(sheet, times, column, unit)
    return times


def _decimal_mark(sheet: Sheet, cells: dict[int, str], factor: int) -> str:
    """1,151 may be a little over one or over a thousand: other cells, or its size, tell which."""
    marked = {row: cell for row, cell in cells.items() if "." in cell or "," in cell}
    for cell in marked.values():
        fitting = [mark for mark, form in _NUMBER_WITH.items() if form.fullmatch(cell)]
        if len(fitting) == 1:
            return fitting[0]
    unclear = {row: cell for row, cell in marked.items() if _EITHER_WAY.fullmatch(cell)}
    if not unclear:
        return "."
    row, cell = next(iter(unclear.items()))
    mark = cell[-4]
    typical = median(float(one.replace(",", ".")) for one in unclear.values()) * factor
    if all(one[-4] == mark for one in unclear.values()):
        if typical < FASTEST_PLAUSIBLE_MS:
            return _OTHER_MARK[mark]
        if typical * 1000 > _SLOWEST_PLAUSIBLE_MS:
            return mark
    raise sheet.error(
        f"{cell} could hold a decimal mark or a thousands separator. "
        'Say which mark is the decimal one, with decimal = "." or decimal = ",".',
        row,
    )


def _check_unit(sheet: Sheet, times: dict[int, float], column: str, unit: str) -> None:
    typical = median([time for time in times.values() if time > 0] or [FASTEST_PLAUSIBLE_MS])
    if unit == "ms" and typical < FASTEST_PLAUSIBLE_MS:
        likely, fix = "seconds", "s"
    elif unit == "s" and typical > _SLOWEST_PLAUSIBLE_MS:
        likely, fix = "milliseconds", "ms"
    else:
        return
    raise sheet.error(
        f"the times in {column} look like {likely} (their median is {typical / _MS_IN[unit]:g}), "
        f'but are read as {unit}. Set unit = "{fix}" under [human.data].',
        next(iter(times)),
    )
