"""Trial-level human data: from the files that lab software saves to one tidy table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from gems_lang.experiments.items import Item, written
from gems_lang.experiments.keys import Mistake, Table, as_list, choose, listing, suggestion
from gems_lang.experiments.people.figures import FASTEST_PLAUSIBLE_MS
from gems_lang.experiments.people.lab_columns import (
    answered,
    people_column,
    practice_marks,
    usual_columns,
)
from gems_lang.experiments.people.sheets import Sheet, bare, meaning, read_sheet
from gems_lang.experiments.people.statistics import as_columns
from gems_lang.experiments.people.times import response_times
from gems_lang.experiments.trials.conditions import design

_KEY = ("human", "data")
_COLUMN_KEYS = ("participant", "correct", "response", "correct_response", "response_time")
_CORRECTNESS = dict.fromkeys((1, "yes", "y", "correct"), True) | dict.fromkeys(
    (0, "no", "n", "incorrect", "wrong", "error"), False
)

_meaning = lru_cache(maxsize=4096)(meaning)


def read_human_data(files: Sequence[tuple[str, str]], definition: Table) -> Table:
    """The trials that [human.data] selects from some files (name and text), and an account of
    the rows that were read and dropped."""
    reader = _Reader(definition)
    sheets = [read_sheet(name, text, reader.columns(), reader.usual) for name, text in files]
    reader.check_filters(sheets)
    frame = pd.DataFrame(
        [trial for sheet in sheets for trial in reader.trials(sheet)],
        columns=["participant", "condition", "correct", "response_time"],
    ).astype({"correct": float, "response_time": float})
    frame = _trimmed(_included(frame, reader), reader)
    dropped = {reason: count for reason, count in reader.dropped.items() if count}
    read = sum(len(sheet.lines) for sheet in sheets)
    if frame.empty:
        reasons = listing(f"{count} {reason}" for reason, count in dropped.items())
        raise Mistake(
            f"none of the {read} rows is left: {reasons}" if read else "it has no rows", _KEY
        )
    if (frame.response_time < 0).any():
        raise Mistake(
            f"a response time is negative ({frame.response_time.min():g} ms). "
            "Leave such rows out with trim or drop.",
            (*_KEY, "response_time"),
        )
    trials = as_columns(frame, list(reader.cells))
    return {"trials": trials, "rows": {"read": read, "dropped": dropped}}


class _Reader:
    """Turns rows into trials, and counts those that it drops."""

    def __init__(self, definition: Table) -> None:
        self.options: Table = definition["human"]["data"]
        self.cells = design(definition)
        self.dropped: Counter[str] = Counter()
        self.people: dict[Item, str] = {}
        self.factors = self._factor_columns()
        self.names = {
            tuple(levels.get(factor, name) for factor in self.factors): name
            for name, levels in self.cells.items()
        }
        self.levels = self._levels()
        self.usual = usual_columns(self.options, self.columns())
        given = self.options.keys()
        if len(given & {"response", "correct_response"}) == 1 or given >= {"correct", "response"}:
            raise Mistake("give either correct, or both response and correct_response", _KEY)
        if not given & {"correct", "response", "response_time"}:
            raise Mistake('name the columns, as in correct = "corr", response_time = "rt"', _KEY)

    def _factor_columns(self) -> dict[str, str]:
        """The column of each factor; or of "condition", where one column holds whole names."""
        factors = list(next(iter(self.cells.values())))
        given = self.options.get("condition")
        if given is None:
            return {name: name for name in (factors or ["condition"]) if len(self.cells) > 1}
        if isinstance(given, str):
            return {factors[0] if len(factors) == 1 else "condition": given}
        key = (*_KEY, "condition")
        columns = {choose(name, factors, "factor", key): column for name, column in given.items()}
        return {name: columns.get(name, name) for name in factors}

    def _levels(self) -> list[dict[Item, Item]]:
        """For each factor, the level that each cell's meaning stands for."""
        known = dict.fromkeys(level for levels in self.names for level in levels)
        spelt = {
            choose(written(word), known, "level or condition", (*_KEY, "levels", word)): cells
            for word, cells in self.options.get("levels", {}).items()
        }
        return [
            {meaning(cell): level for level in levels for cell in as_list(spelt.get(level, level))}
            for levels in zip(*self.names, strict=True)
        ]

    def columns(self) -> list[str]:
        named = [self.options[key] for key in _COLUMN_KEYS if key in self.options]
        filters = [*self.options.get("keep", {}), *self.options.get("drop", {})]
        return list(dict.fromkeys([*named, *self.factors.values(), *filters]))

    def check_filters(self, sheets: Sequence[Sheet]) -> None:
        """A misspelt value would silently keep the rows that it was meant to remove."""
        for kind in ("keep", "drop"):
            for column, values in self.options.get(kind, {}).items():
                cells = dict.fromkeys(cell for one in sheets for cell in one.columns[column])
                present = set(map(meaning, cells))
                for value in as_list(values):
                    if meaning(value) not in present and bare(str(value)):
                        hint = suggestion(value, [cell for cell in cells if cell])
                        raise Mistake(f"no row has {value} here.{hint}", (*_KEY, kind, column))

    def trials(self, sheet: Sheet) -> list[tuple[str, str, bool | None, float | None]]:
        rows = self._selected(sheet)
        timed = answered(sheet, rows, self.options)
        times = (
            response_times(sheet, timed, self.options) if "response_time" in self.options else {}
        )
        people = self.options.get("participant") or people_column(sheet, rows)
        return [
            (
                self._participant(sheet, row, people),
                self._condition(sheet, row),
                self._correct(sheet, row),
                times.get(row),
            )
            for row in rows
        ]

    def _selected(self, sheet: Sheet) -> list[int]:
        rows = list(range(len(sheet.lines)))

        def narrow(reason: str, is_kept: Callable[[int], object]) -> None:
            before = len(rows)
            rows[:] = filter(is_kept, rows)
            self.dropped[reason] += before - len(rows)

        measures = [
            sheet.columns[self.options[key]] for key in _COLUMN_KEYS[1:] if key in self.options
        ]
        # A withheld response is saved as None, and is a trial all the same.
        content = str if "response" in self.options else bare
        narrow("with no trial data", lambda row: any(content(cells[row]) for cells in measures))
        for kind, verb in (("keep", "is not"), ("drop", "is")):
            for column, values in self.options.get(kind, {}).items():
                wanted = " or ".join(str(value) or "empty" for value in as_list(values))
                matches = _matcher(sheet.columns[column], as_list(values), kind == "keep")
                narrow(f"where {column} {verb} {wanted}", matches)
        for column, is_real in practice_marks(sheet, self.usual):
            narrow(f"of practice, by the column {column}", is_real)
        for column, levels in zip(self.factors.values(), self.levels, strict=True):
            narrow(f"with no {column}", _filled(sheet.columns[column], levels))
        for column in filter(None, map(self.options.get, ("correct", "participant"))):
            narrow(f"with no {column}", _filled(sheet.columns[column], {}))
        return rows

    def _participant(self, sheet: Sheet, row: int, column: str | None) -> str:
        if not column or not (cell := sheet.columns[column][row]):
            return Path(sheet.file).stem
        return self.people.setdefault(_meaning(cell), str(written(cell)))

    def _condition(self, sheet: Sheet, row: int) -> str:
        found = []
        for column, levels in zip(self.factors.values(), self.levels, strict=True):
            cell = sheet.columns[column][row]
            if _meaning(cell) not in levels:
                example = f'{next(iter(levels.values()))} = "{cell}"'
                raise sheet.error(
                    f"{column} is {cell}, which is none of: {listing(levels)}. Say what it stands "
                    f"for, as in levels = {{ {example} }}, or leave such rows out with drop.",
                    row,
                )
            found.append(levels[_meaning(cell)])
        return self.names[tuple(found)]

    def _correct(self, sheet: Sheet, row: int) -> bool | None:
        if "response" in self.options:
            given, right = (
                _meaning(bare(sheet.columns[self.options[key]][row]))
                for key in ("response", "correct_response")
            )
            return given == right
        if "correct" not in self.options:
            return None
        cell = sheet.columns[self.options["correct"]][row]
        if _meaning(cell) not in _CORRECTNESS:
            raise sheet.error(
                f"{self.options['correct']} is {cell}, but a trial is correct (1) or not (0). "
                "Name the column that scores each trial, not a running total.",
                row,
            )
        return _CORRECTNESS[_meaning(cell)]


def _matcher(cells: list[str], values: list[object], wanted: bool) -> Callable[[int], bool]:
    meanings = set(map(meaning, values))
    return lambda row: (_meaning(cells[row]) in meanings) == wanted


def _filled(cells: list[str], levels: dict[Item, Item]) -> Callable[[int], bool]:
    return lambda row: bool(bare(cells[row])) or _meaning(cells[row]) in levels


def _without(
    frame: pd.DataFrame, unwanted: pd.Series, reason: str, reader: _Reader
) -> pd.DataFrame:
    reader.dropped[reason] += int(unwanted.sum())
    return frame[~unwanted]


def _included(frame: pd.DataFrame, reader: _Reader) -> pd.DataFrame:
    people = {meaning(name): name for name in frame.participant.unique()}
    excluded = [
        people[choose(meaning(name), people, "participant", (*_KEY, "exclude"))]
        for name in as_list(reader.options.get("exclude", []))
    ]
    frame = _without(frame, frame.participant.isin(excluded), "of excluded participants", reader)
    if least := reader.options.get("min_accuracy"):
        poor = frame.groupby("participant").correct.transform("mean") < least
        names = listing(frame.participant[poor].unique())
        frame = _without(frame, poor, f"of participants below {least:.0%} ({names})", reader)
    return frame


def _trimmed(frame: pd.DataFrame, reader: _Reader) -> pd.DataFrame:
    if "trim" in reader.options:
        low, high = reader.options["trim"]
        if not low < high or high < FASTEST_PLAUSIBLE_MS:
            raise Mistake("give the shortest and longest time in ms: [150, 3000]", (*_KEY, "trim"))
        outside = (frame.response_time < low) | (frame.response_time > high)
        frame = _without(frame, outside, f"outside {low:g} to {high:g} ms", reader)
    if limit := reader.options.get("trim_sd"):
        times = frame.groupby(["participant", "condition"]).response_time
        far = (frame.response_time - times.transform("mean")).abs() > limit * times.transform("std")
        frame = _without(frame, far, f"over {limit:g} SD from their cell's mean", reader)
    return frame
