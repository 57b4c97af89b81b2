"""One measure in several columns, as where each block has a keyboard component of its own."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from gems_lang.experiments.keys import Mistake, suggestion, toml
from gems_lang.experiments.people.columns import Column, bare, joined, meaning
from gems_lang.experiments.people.options import KEY, MEASURE_KEYS, DataOptions
from gems_lang.experiments.people.reading import software
from gems_lang.experiments.people.reading.answers import key_beside
from gems_lang.experiments.people.reading.sheets import Sheet
from gems_lang.plumbing.arrays import Mask

_SEVERAL = 4


def merged(sheet: Sheet, options: DataOptions) -> Sheet:
    """The sheet with each measure in the first of its columns."""
    groups = list(options.several.values())
    for key, names in options.several.items():
        for name in (name for name in names if name not in sheet.columns):
            hint = suggestion(name, sheet.columns)
            raise Mistake(f"no file has a column {name}.{hint}", (*KEY, key))
    beside = (key_beside(sheet, name) for name in options.several.get("response_time", ()))
    if (keys := [found[0] for found in beside if found]) and "response" not in options.several:
        groups.append(keys)
    columns = dict(sheet.columns)
    for names in groups:
        own = [sheet.columns[name] for name in names]
        clash = joined(own, lambda *cells: "!" * (len({*map(meaning, cells)} - {""}) > 1))
        if (rows := clash.where(bool)).any():
            cause = f"this row has values in several of {toml(names)}. Name only the trial's own."
            raise sheet.error(cause, rows)
        columns = {name: one for name, one in columns.items() if name not in names}
        columns[names[0]] = joined(own, lambda *cells: max(cells, key=lambda c: (bare(c), c)))
    return replace(sheet, columns=columns)


def other_blocks(sheet: Sheet, options: DataOptions) -> dict[str, Mask]:
    """The columns of other components that seem to hold trials too, with their rows. A few that
    come before the rest are practice."""
    name = options.correct or options.response or ""
    if "." not in name:
        return {}
    own, ending = sheet.columns[name], name[name.rindex(".") :]
    filled, found = own.where(bool), {}
    latest = np.maximum.accumulate(np.where(filled, np.arange(len(sheet)), -1))
    later = (latest >= 0) & (sheet.file.codes[latest] == sheet.file.codes)
    for other, column in sheet.named(lambda one: one.endswith(ending)).items():
        rows = column.where(bare) & ~filled
        usual = rows & column.holds([1] if options.correct else own.distinct())
        is_block = (usual & later).sum() >= _SEVERAL or 2 * usual.sum() >= filled.sum()
        if is_block and usual.any() and not software.PRACTICE(other):
            found[other] = rows
    return found


def with_components(options: DataOptions, others: list[str]) -> DataOptions:
    """The options with each measure also taken from the components of these columns."""
    own = (options.correct or options.response or "").rpartition(".")[0]
    stems = [name.rpartition(".")[0] for name in others]
    several = dict(options.several)
    for key in MEASURE_KEYS:
        if stems and (name := getattr(options, key) or "").startswith(f"{own}."):
            more = [stem + name.removeprefix(own) for stem in stems]
            several[key] = [*several.get(key, [name]), *more]
    return replace(options, several=several)


def check_other_blocks(sheet: Sheet, options: DataOptions) -> None:
    """Ask about trials that only columns which the user has not named hold."""
    if not (found := other_blocks(sheet, options)):
        return
    lines = with_components(options, list(found)).several.items()
    cells = {name: _cells(sheet.columns[name], rows) for name, rows in found.items()}
    raise sheet.error(
        f"{sum(rows.sum() for rows in found.values()):,} rows like this one have their response "
        f"in {' or '.join(found)}. To leave them out, add drop = {toml(cells)}. To use them, write:"
        + "".join(f"\n  {key} = {toml(names)}" for key, names in lines),
        next(iter(found.values())),
    )


def _cells(column: Column, rows: Mask) -> list[object]:
    return [*dict.fromkeys(map(meaning, column.rows(rows).distinct()))]
