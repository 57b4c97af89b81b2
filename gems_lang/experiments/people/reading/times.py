"""A column of response times, in ms, however its numbers are written and its timeouts saved."""

from __future__ import annotations

import math
import re
from statistics import median
from typing import Literal
from unicodedata import normalize

import numpy as np

from gems_lang.experiments.keys import as_list, toml
from gems_lang.experiments.people.columns import Column, bare, meaning
from gems_lang.experiments.people.figures import FASTEST_PLAUSIBLE_MS
from gems_lang.experiments.people.options import DataOptions
from gems_lang.experiments.people.reading import software
from gems_lang.experiments.people.reading.sheets import Sheet
from gems_lang.experiments.people.records import UNKNOWN
from gems_lang.plumbing.arrays import Floats, Indices, Mask

MS_IN = {"ms": 1, "s": 1000}

_SLOWEST_PLAUSIBLE_MS = 100_000
# Software ends a trial within two frames of its deadline.
_JITTER_MS = 35
_MANY = 5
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
_DIGITS = re.compile(r"[0-9.,]*[0-9]")


def response_times(sheet: Sheet, name: str, options: DataOptions, missed: Mask) -> Floats:
    """Each row's time, or NaN. Each file may write its numbers in its own way."""
    column, times = sheet.columns[name], np.full(len(sheet), np.nan)
    if options.timeout is not None:
        missed = missed | column.holds(as_list(options.timeout))
    rows = np.flatnonzero(~missed)
    for own in np.split(rows, np.flatnonzero(np.diff(sheet.file.codes[rows])) + 1):
        used, first, codes = np.unique(column.codes[own], return_index=True, return_inverse=True)
        cells = [column.cells[code] for code in used.tolist()]
        numbers = _numbers(sheet, name, dict(zip(own[first].tolist(), cells, strict=True)), options)
        numbers[np.isin(numbers, software.NO_TIME)] = np.nan
        times[own] = np.round(numbers * MS_IN[options.unit], 9)[codes]
        _check_unit(sheet, name, own, times[own], options.unit)
    return times


def _numbers(sheet: Sheet, name: str, cells: dict[int, str], options: DataOptions) -> Floats:
    """`cells` holds each distinct cell under a row that has it."""
    tidy = {r: c if _DIGITS.fullmatch(c) else _tidied(c, options) for r, c in cells.items()}
    mark = options.decimal or _decimal_mark(sheet, tidy, MS_IN[options.unit])
    is_number, other = _NUMBER_WITH[mark].fullmatch, _OTHER_MARK[mark]
    for row, cell in tidy.items():
        if cell and (len(cell) > 40 or not is_number(cell)):
            advice = (
                'If it lists several presses, say which counts: press = "first" or "last".'
                if cells[row].startswith("[")
                else f"If it marks a timeout, add timeout = {toml(cells[row])}. Or correct the "
                "cell, or leave such rows out with drop."
            )
            cause = f"{name} is {cells[row]!r}, which is not a time in {options.unit}. {advice}"
            raise sheet.error(cause, row)
    return np.array(
        [float(c.replace(other, "").replace(mark, ".") or "nan") for c in tidy.values()]
    )


def _tidied(cell: str, options: DataOptions) -> str:
    if options.press and cell.startswith("["):
        cell = cell.strip("[]").split(",")[-1 if options.press == "last" else 0]
    if software.TIMEOUT(cell):
        return ""
    return (
        _SPACING.sub("", bare(normalize("NFKC", cell))).replace("−", "-").removesuffix(options.unit)
    )


def _decimal_mark(sheet: Sheet, cells: dict[int, str], factor: int) -> str:
    """1,151 may be a little over one or over a thousand: other cells, or its size, tell which."""
    unclear = {}
    for row, cell in cells.items():
        if _EITHER_WAY.fullmatch(cell):
            unclear[row] = cell
        elif "." in cell or "," in cell:
            fitting = [mark for mark, form in _NUMBER_WITH.items() if form.fullmatch(cell)]
            if len(fitting) == 1:
                return fitting[0]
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


def likely_unit(column: Column) -> Literal["ms", "s"]:
    """The unit of a column, going by the size of its first numbers."""
    numbers = [meaning(cell) for cell in column.rows(slice(2000))]
    sizes = [one for one in numbers if not isinstance(one, str) and one > 0]
    return "s" if sizes and median(sizes) < FASTEST_PLAUSIBLE_MS else "ms"


def _check_unit(sheet: Sheet, name: str, rows: Indices, times: Floats, unit: str) -> None:
    real = (times > 0) & ~np.isin(times / MS_IN[unit], software.NINES)
    if not real.any():
        return
    typical = float(np.median(times[real]))
    if unit == "ms" and typical < FASTEST_PLAUSIBLE_MS:
        advice = 'seconds, but are read as ms. Set unit = "s" under [human.data].'
    elif unit == "s" and typical > _SLOWEST_PLAUSIBLE_MS:
        advice = 'milliseconds, but are read as s. Set unit = "ms" under [human.data].'
    elif typical > _SLOWEST_PLAUSIBLE_MS:
        advice = "a clock's readings. Name the column that counts from the stimulus."
    else:
        return
    size = f"{name} has a median of {typical / MS_IN[unit]:g}"
    raise sheet.error(f"{size}, so its times look like {advice}", int(rows[0]))


def saved_timeouts(
    sheet: Sheet,
    options: DataOptions,
    time: Floats,
    correct: Indices,
    condition: Indices,
    withholds: bool,
    deadline: int | None,
) -> Mask:
    """The rows whose time is a deadline or a code. Real times thin out towards the slowest, and
    some are correct; so a pile of wrong trials beyond every correct one is of timeouts."""
    found = np.zeros(len(time), dtype=bool)
    if options.timeout == [] or np.isnan(time).all():
        return found
    right = (correct == 1) & ~np.isnan(time)
    for code in {*software.NINES, *(MS_IN[options.unit] * one for one in (99, *software.NINES))}:
        rows = time == code
        is_apart = code >= 9999 and code > np.nanmax(time[~rows], initial=0)
        is_apart |= code > 99 and rows.sum() >= _MANY and not right[rows].any() and right.any()
        found |= rows & is_apart
    if deadline:
        found |= (time >= deadline) & (time <= deadline + _JITTER_MS) & (correct == 0)
    order = np.argsort(condition, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(condition[order])) + 1)
    typical = float(np.nanmedian(time[right] if right.any() else time))
    is_varied = len(np.unique(time[right][:1000])) > 2 * _MANY
    for rows in (order, *groups):
        rows = rows[~np.isnan(time[rows]) & ~found[rows]]
        if right[rows].any():
            late = rows[time[rows] > time[rows][right[rows]].max()]
            for some in (late[correct[late] == 0], late[correct[late] == UNKNOWN]):
                found[some] |= _pile(time[some], typical, is_varied)
    return found | _odd_pile(sheet, options, np.where(found, np.nan, time), correct, withholds)


def _pile(times: Floats, typical: float, is_varied: bool) -> Mask:
    """The slowest of some times, if they lie too close together to be responses."""
    top = times >= times.max(initial=0) - _JITTER_MS
    if top.sum() < 2:
        return top & False
    is_exact, is_far = np.ptp(times[top]) == 0, times[top].min() > 2 * typical
    is_round = math.remainder(times[top].min(), 100) ** 2 <= (_JITTER_MS / 2) ** 2
    enough = (2 if is_exact or is_round else 3) if is_far else _MANY
    return top & (top.sum() >= enough) & bool(is_far or (is_varied and (is_exact or is_round)))


def _odd_pile(
    sheet: Sheet, options: DataOptions, time: Floats, correct: Indices, withholds: bool
) -> Mask:
    """Many trials with one and the same time: withheld responses, or else a reason to ask."""
    values, counts = np.unique(time[~np.isnan(time)], return_counts=True)
    nothing = np.zeros(len(time), dtype=bool)
    if len(values) < 3:
        return nothing
    top, rest = time == values[-1], time[time < values[-1]]
    is_tall = counts[-1] >= max(_MANY, 3 * counts[:-1].max() + 1) and len(values) > 2 * _MANY
    is_far = counts[-1] > 1 and values[-1] > 2 * np.median(rest)
    if withholds and (is_tall or is_far):
        return top
    commonest = time == values[counts.argmax()]
    is_common = counts.max() >= max(_MANY - 1, 0.15 * counts.sum(), 2 * np.sort(counts)[-2])
    is_common &= is_far or counts.argmax() < len(values) - 1
    if is_tall or (is_far and (correct == UNKNOWN).all()):
        odd = top
    elif is_common and (correct[commonest] == 0).all() and (correct == 1).any():
        odd = commonest
    else:
        return nothing
    if options.timeout is not None:
        return nothing
    name = options.response_time or ""
    cell = meaning(sheet.columns[name][int(odd.argmax())])
    raise sheet.error(
        f"{name} is exactly {cell} on {odd.sum():,} rows. If they are timeouts, add timeout = "
        f"{toml(cell)}. If they are no trials, add drop = {toml({name: cell})}. If they are "
        "responses, add timeout = [].",
        odd,
    )
