"""Which rows are trials: the user's filters, practice, and other screens."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from os.path import commonpath
from pathlib import Path

import numpy as np

from gems_lang.experiments.definition import Value, Values
from gems_lang.experiments.keys import Mistake, as_list, listing, suggestion, toml
from gems_lang.experiments.people.columns import Column, bare, meaning
from gems_lang.experiments.people.options import KEY, DataOptions, is_pseudonym, pseudonym
from gems_lang.experiments.people.reading import software
from gems_lang.experiments.people.reading.sheets import Sheet
from gems_lang.plumbing.arrays import Mask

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


def revealed(values: Values, labels: list[str]) -> list[Value]:
    """Some values, with each pseudonym replaced by the label that it stands for."""
    given = as_list(values)
    known = {pseudonym(label): label for label in labels} if any(map(is_pseudonym, given)) else {}
    return [known.get(one, one) for one in given]


def apply_filters(sieve: RowSieve, whole: Sheet, options: DataOptions) -> None:
    """Apply `keep` and `drop`. Each value must be in the `whole` sheet, since a misspelt one would
    silently keep the rows that it was meant to remove."""
    for kind, verb, filters in (("keep", "is not", options.keep), ("drop", "is", options.drop)):
        for name, given in filters.items():
            cells = whole.columns[name].distinct()
            values, present = revealed(given, cells), {"", *map(meaning, cells)}
            for value in values:
                if meaning(value) not in present:
                    hint = suggestion(value, [cell for cell in cells if cell])
                    raise Mistake(f"no row has {value} here.{hint}", (*KEY, kind, name))
            found = sieve.sheet.columns[name].holds(values)
            wanted = " or ".join(str(value) or "empty" for value in values)
            sieve.drop(found if kind == "drop" else ~found, f"where {name} {verb} {wanted}")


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
        counts = column.map(_count)
        rising = (np.diff(counts) == 1) & (np.diff(sheet.file.codes) == 0)
        if name not in settled and rising[:1].any():
            raise sheet.error(
                f"{name} rises from here, so these rows may be practice. Leave practice out with "
                f"keep or drop, or use every row with drop = {toml({name: []})}.",
                0,
            )


def _count(cell: str) -> int:
    """What a counter says. Any other cell gives a number from which no count rises."""
    return int(cell) if cell.isdecimal() and len(cell) < 10 else -9


def _question(name: str, column: Column, what: str) -> str:
    cells = column.distinct()
    return (
        f"rows where {name} is {listing(cells)} may be {what}. Leave them out with "
        f"drop = {toml({name: cells})}, or use them with drop = {toml({name: []})}."
    )


def drop_other_screens(
    sieve: RowSieve, scored: Mask, right: Mask, timed_out: Mask, settled: Collection[str]
) -> Mask:
    """Drop fixation crosses, instructions and the like, and return the rows that stay. No such
    screen is ever answered correctly, and some of every kind of trial are."""
    sheet = sieve.sheet
    taken = np.zeros(len(sheet), dtype=bool)
    free = {name: one for name, one in sheet.columns.items() if name not in settled}
    for name, column in free.items():
        if software.SCREEN(name):
            never_right = ~column.somewhere(right)
            other = never_right & column.where(software.NO_TRIAL)
            other |= ~column.somewhere(scored) & ~column.where(software.OUTCOME)
            if sheet.named(software.TIMEOUT_FLAG):
                other |= never_right & column.where(software.TIME_LIMIT) & ~timed_out
        elif len(column.distinct()) <= _MOST_PHASES:
            other = column.where(software.NEVER_A_TRIAL) & ~column.somewhere(right)
        else:
            other = np.zeros_like(taken)
        if not scored.all() and not software.OUTCOME(name):
            # A timeout fills no column that all scored trials leave empty.
            filled = column.where(bare)
            other |= filled & ~sheet.file.somewhere(filled & scored) & ~timed_out
        sieve.drop(other[~taken], f"of other screens, by the column {name}")
        taken |= other
    for name in filter(software.SCREEN, free):
        column = free[name]
        doubtful = ~taken & scored & ~timed_out & ~column.somewhere(right)
        doubtful &= ~column.where(software.OUTCOME) & ~column.where(software.TIME_LIMIT)
        doubtful &= column.where(bare)
        doubtful &= np.bincount(column.codes, doubtful)[column.codes] >= _SEVERAL
        doubtful &= right.any()
        doubtful |= ~taken & scored & column.where(software.NO_TRIAL)
        if doubtful.any() and not (doubtful | taken).all():
            raise sheet.error(_question(name, column.rows(doubtful), "no trials"), doubtful)
    return ~taken


def drop_retries(sieve: RowSieve, right: Mask, timed_out: Mask, settled: Collection[str]) -> None:
    """Keep only the first attempt at each trial. Outside Gorilla, such a column may as well number
    trials or sessions, so there each later attempt must follow a failed one."""
    sheet = sieve.sheet
    if not (names := list(sheet.named(software.ATTEMPT, lambda name: name not in settled))):
        return
    attempt = sheet.columns[names[0]].map(lambda cell: _count(str(meaning(cell))))
    later, before = attempt > 1, np.append(0, attempt[:-1])
    if sheet.named(software.GORILLA):
        # The time limit may end a trial that has had its attempt, and then gets a row of its own.
        for trial in sheet.named(software.TRIAL_NUMBER).values():
            later |= timed_out & (before > 0) & (trial.codes == np.roll(trial.codes, 1))
    elif not (right.any() and ((attempt == before + 1) & ~np.roll(right, 1))[later].all()):
        return
    sieve.drop(later, f"of later attempts, by the column {names[0]}")
