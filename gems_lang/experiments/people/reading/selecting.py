"""Which rows are trials: the user's filters, practice, and other screens."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from os.path import commonpath
from pathlib import Path

import numpy as np

from gems_lang.experiments.definition import Values
from gems_lang.experiments.keys import Mistake, as_list, listing, suggestion, toml
from gems_lang.experiments.people.columns import Column, bare, meaning
from gems_lang.experiments.people.options import KEY, DataOptions, is_pseudonym, pseudonym
from gems_lang.experiments.people.reading import software
from gems_lang.experiments.people.reading.sheets import Sheet
from gems_lang.plumbing.arrays import Mask

NO_DATA = "with no trial data"

_MOST_PHASES = 20
_SEVERAL = 4


@dataclass
class RowSieve:
    """The rows that are left, and how many were dropped for each reason."""

    sheet: Sheet
    dropped: Counter[str] = field(default_factory=Counter)

    def drop(self, unwanted: Mask, reason: str) -> None:
        """Leave some rows out. It is an error if none is left."""
        if unwanted.any():
            self.count(unwanted, reason)
            self.sheet = self.sheet.rows(~unwanted)

    def count(self, unwanted: Mask, reason: str) -> None:
        """Note that some rows are left out."""
        self.dropped += Counter({reason: int(unwanted.sum())})
        if unwanted.all():
            reasons = listing(f"{count} {why}" for why, count in self.dropped.items())
            raise Mistake(f"none of the {self.dropped.total()} rows is left: {reasons}", KEY)


def revealed(values: Values, column: Column) -> Values:
    """Some values, with each pseudonym replaced by the label in a column that it stands for."""
    if not any(map(is_pseudonym, as_list(values))):
        return values
    labels = {pseudonym(cell): cell for cell in column.distinct()}
    return [labels.get(str(one), one) for one in as_list(values)]


def with_labels(options: DataOptions, sheet: Sheet) -> DataOptions:
    """The options, with each pseudonym under `keep` and `drop` replaced by its label."""
    keep, drop = (
        {name: revealed(values, sheet.columns[name]) for name, values in filters.items()}
        for filters in (options.keep, options.drop)
    )
    return replace(options, keep=keep, drop=drop)


def check_filters(sheet: Sheet, options: DataOptions) -> None:
    """A misspelt value would silently keep the rows that it was meant to remove."""
    for kind, filters in (("keep", options.keep), ("drop", options.drop)):
        for name, values in filters.items():
            cells = sheet.columns[name].distinct()
            present = {"", *map(meaning, cells)}
            for value in as_list(values):
                if meaning(value) not in present:
                    hint = suggestion(value, [cell for cell in cells if cell])
                    raise Mistake(f"no row has {value} here.{hint}", (*KEY, kind, name))


def apply_filters(sieve: RowSieve, options: DataOptions) -> None:
    """Apply `keep` and `drop`."""
    for verb, filters in (("is not", options.keep), ("is", options.drop)):
        for name, values in filters.items():
            found = sieve.sheet.columns[name].holds(as_list(values))
            wanted = " or ".join(str(value) or "empty" for value in as_list(values))
            reason = unnamed(f"where {name} {verb} {wanted}", as_list(options.participant))
            sieve.drop(found if verb == "is" else ~found, reason)


def unnamed(reason: str, people: Collection[str | None]) -> str:
    """A reason for dropping rows, without the labels of participants."""
    match = re.match("where (.+?) is ", reason)
    if match and software.names_people(match[1], people):
        return f"of participants left out by the column {match[1]}"
    return re.sub(r"^(of participants below \S+) .*", r"\1", reason)


def drop_practice(sieve: RowSieve, settled: Collection[str]) -> None:
    """Drop the rows that a cell, a loop or a file's name marks as practice, and ask about those
    that one may mark. The user has dealt with the columns in `settled`."""
    before = len(sieve.sheet)
    for name in [name for name in sieve.sheet.columns if name not in settled]:
        if not (marked := _practice(sieve.sheet, name)).all():
            sieve.drop(marked, f"of practice, by the column {name}")
    shared = len(commonpath([Path(file).absolute() for file in sieve.sheet.file.cells]))
    marked = sieve.sheet.file.where(
        lambda file: _says_practice(str(Path(file).absolute())[shared:])
    )
    if not marked.all():
        sieve.drop(marked, "of practice, by the file's name")
    if len(sieve.sheet) == before:
        _drop_by_counters(sieve, settled)
    for name, column in sieve.sheet.named(software.PHASE).items():
        marked = column.where(software.PERHAPS_PRACTICE)
        if name not in settled and marked.any() and not marked.all():
            raise sieve.sheet.error(_question(name, column.rows(marked), "practice"), marked)


def _says_practice(text: str) -> bool:
    return software.PRACTICE(text) and not software.NOT_PRACTICE(text)


def _practice(sheet: Sheet, name: str) -> Mask:
    column, nothing = sheet.columns[name], np.zeros(len(sheet), dtype=bool)
    if software.PRACTICE_FLAG(name) and column.holds((0, 1, "yes", "no", "y", "n", "")).all():
        return column.holds((1, "yes", "y"))
    if software.LOOP_COUNTER(name) and _says_practice(name):
        return column.where(bare)
    if not software.PHASE(name) and len(column.distinct()) > _MOST_PHASES:
        return nothing
    marked = column.where(_says_practice)
    if software.PHASE(name) or not marked.any() or marked.all():
        return marked
    if software.GROUP(name):
        raise sheet.error(_question(name, column.rows(marked), "practice"), marked)
    # A phase comes in stretches of rows, and the word "practice" as a stimulus does not.
    return marked if marked[0] or (marked[1:] & marked[:-1]).sum() * 2 >= marked.sum() else nothing


def _drop_by_counters(sieve: RowSieve, settled: Collection[str]) -> None:
    sheet = sieve.sheet
    counters = sheet.named(software.ITEM_COUNTER, software.PRACTICE)
    main = sheet.named(software.MAIN_COUNTER, lambda name: name not in settled)
    begun = np.any([column.where(bare) for column in main.values()], axis=0)
    if counters and begun.any() and not begun.all():
        sieve.drop(~begun, f"of practice, by the column {next(iter(main))}")
        return
    for name, column in counters.items():
        counts = column.map(lambda cell: int(cell) if cell.isdecimal() else -9)
        rising = (np.diff(counts) == 1) & (np.diff(sheet.file.codes) == 0)
        if name not in settled and rising[:1].any():
            raise sheet.error(
                f"{name} rises from here, so these rows may be practice. Leave practice out with "
                f"keep or drop, or use every row with drop = {toml({name: []})}.",
                0,
            )


def _question(name: str, column: Column, what: str) -> str:
    cells = column.distinct()
    return (
        f"rows where {name} is {listing(cells)} may be {what}. Leave them out with "
        f"drop = {toml({name: cells})}, or use them with drop = {toml({name: []})}."
    )


@dataclass(frozen=True)
class Signs:
    """What each row shows of being a trial: that it has a score, that the score is that of a
    successful trial, and that it is marked as a timeout."""

    scored: Mask
    right: Mask
    timed_out: Mask


def other_screens(sheet: Sheet, signs: Signs, settled: Collection[str]) -> dict[str, Mask]:
    """The rows of fixation crosses, instructions and the like, by the reason to drop them. No
    such screen is ever answered correctly, and some of every kind of trial are."""
    found, taken = {}, np.zeros(len(sheet), dtype=bool)
    free = {name: one for name, one in sheet.columns.items() if name not in settled}
    for name, column in free.items():
        if software.SCREEN(name):
            never_right = ~column.somewhere(signs.right)
            other = never_right & column.where(software.NO_TRIAL)
            other |= ~column.somewhere(signs.scored) & ~column.where(software.OUTCOME)
            if sheet.named(software.TIMEOUT_FLAG):
                other |= never_right & column.where(software.TIME_LIMIT) & ~signs.timed_out
        elif len(column.distinct()) <= _MOST_PHASES:
            other = column.where(software.NEVER_A_TRIAL) & ~column.somewhere(signs.right)
        else:
            other = np.zeros_like(taken)
        if not signs.scored.all() and not software.OUTCOME(name):
            # A timeout fills no column that all scored trials leave empty.
            filled = column.where(bare)
            other |= filled & ~sheet.file.somewhere(filled & signs.scored) & ~signs.timed_out
        found[f"of other screens, by the column {name}"] = other & ~taken
        taken |= other
    for name in filter(software.SCREEN, free):
        column = free[name]
        doubtful = ~taken & signs.scored & ~signs.timed_out & ~column.somewhere(signs.right)
        doubtful &= ~column.where(software.OUTCOME) & ~column.where(software.TIME_LIMIT)
        doubtful &= column.where(bare)
        doubtful &= np.bincount(column.codes, doubtful)[column.codes] >= _SEVERAL
        doubtful &= signs.right.any()
        doubtful |= ~taken & signs.scored & column.where(software.NO_TRIAL)
        if doubtful.any() and not (doubtful | taken).all():
            raise sheet.error(_question(name, column.rows(doubtful), "no trials"), doubtful)
    return found
