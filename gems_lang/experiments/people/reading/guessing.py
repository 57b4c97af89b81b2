"""A first guess at [human.data], and at the design, from the data alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.experiments.definition import Values
from gems_lang.experiments.items import Item
from gems_lang.experiments.people.columns import Column, bare, combinations, meaning
from gems_lang.experiments.people.options import DataOptions
from gems_lang.experiments.people.reading import components, levels, software
from gems_lang.experiments.people.reading.answers import Keys, answers, key_beside
from gems_lang.experiments.people.reading.data import DataContext, trial_rows
from gems_lang.experiments.people.reading.persons import people_column
from gems_lang.experiments.people.reading.sheets import Sheet, Wanted, read_files
from gems_lang.experiments.people.reading.times import likely_unit

_MOST_LEVELS = 8
_MOST_FACTORS = 3
_MOST_KEYS = 10


@dataclass(frozen=True)
class Guess:
    """`options` names the columns. `factors` gives the levels of those that look like factors,
    and `others` some cells of the rest that vary. `responses` is empty if no column shows them."""

    options: DataOptions
    responses: list[str]
    factors: dict[str, list[Item]]
    stimuli: dict[str, list[str]]
    others: dict[str, list[str]]
    dropped: dict[str, int]


def guess(paths: Sequence[Path], given: DataOptions) -> Guess:
    """What some data files most likely hold. `given` says how to read them as tables."""
    wanted = Wanted((), (), lambda name: not software.STAMP(name), given.columns, _is_measure)
    sheet = read_files(paths, wanted, given)
    options = _measures(sheet, given)
    if not options.measures:
        raise GemsError(
            f"no column of {paths[0]} looks like a response time or a score. If the file has no "
            "header, name its columns, as in --columns block,correct,rt. Otherwise rename them to "
            "rt and correct, or run gems new without --data."
        )
    joint = components.with_components(options, list(components.other_blocks(sheet, options)))
    with suppress(GemsError):
        sheet, options = components.merged(sheet, joint), joint
    dropped: dict[str, int] = {}
    # Whatever stops the reading here stops the draft too, which is where the user can mend it.
    with suppress(GemsError):
        sieve = trial_rows(sheet, options, DataContext({}, ()), [], set(options.measures))
        sheet, dropped = sieve.sheet, dict(sieve.dropped)
    if options.correct and (scored := sheet.columns[options.correct].where(bare)).any():
        sheet = sheet.rows(scored)
    with suppress(GemsError):
        person = people_column(sheet, options.measures)
        if person and len(sheet.columns[person].distinct()) > len(paths):
            options = replace(options, participant=person)
    varying = _varying(sheet, options)
    responses = _responses(sheet, options)
    factors = _factors(sheet, varying, options)
    cells = {name: list(filter(bare, one.distinct())) for name, one in varying.items()}
    # A column with the very cells of a factor is a copy of it.
    cells = {name: own for name, own in cells.items() if own not in map(cells.get, factors)}
    stimuli = [name for name in cells if software.STIMULUS(name) and responses]
    # jsPsych saves the whole screen as HTML, beside any columns that hold its parts.
    stimuli = [name for name in stimuli if not any("</" in c for c in cells[name])] or stimuli
    return Guess(
        options,
        responses,
        levels.found_factors(sheet, options, {name: name for name in factors}),
        {name: cells[name] for name in stimuli},
        {name: own for name, own in cells.items() if name not in stimuli},
        dropped,
    )


def _is_measure(name: str) -> bool:
    return software.TIME(name) or software.SCORE(name)


def _measures(sheet: Sheet, options: DataOptions) -> DataOptions:
    def fullest(names: Iterable[str], rows: np.ndarray) -> str | None:
        real = [n for n in names if not software.PRACTICE(n) and not software.SUMMARY(n)]
        counts = {name: (sheet.columns[name].where(bare) & rows).sum() for name in real}
        best = max(real, key=lambda name: (counts[name], -len(name)), default=None)
        return best if best and counts[best] else None

    def is_timed(name: str) -> bool:
        cells = list(filter(bare, sheet.columns[name].rows(slice(500)).distinct()))
        return 2 * sum(any(map(str.isdigit, cell)) for cell in cells) >= len(cells)

    def is_score(name: str) -> bool:
        usual = {"", -1, 2, 3, *(meaning(c) for own in software.SCORES.values() for c in own)}
        return set(map(meaning, sheet.columns[name].distinct()[:20])) <= usual

    everywhere = np.ones(len(sheet), dtype=bool)
    time = fullest(filter(is_timed, sheet.named(software.TIME)), everywhere)
    rows = sheet.columns[time].where(bare) if time else everywhere
    scores = list(filter(is_score, sheet.named(software.SCORE)))
    # PsychoPy and E-Prime name a response's columns alike: key_resp.rt and key_resp.corr.
    stem = (time or "").rpartition(".")[0]
    correct = fullest([n for n in scores if stem and n.startswith(f"{stem}.")] or scores, rows)
    answer = fullest((name for name in sheet.named(software.ANSWER) if name != correct), rows)
    beside = key_beside(sheet, time)
    response = beside[0] if beside else fullest(sheet.named(software.RESPONSE), rows)
    if not correct and not (response and answer):
        response = answer = None
    return replace(
        options,
        response_time=time,
        unit=likely_unit(sheet.columns[time].rows(rows)) if time else "ms",
        correct=correct,
        codes=_codes(correct, sheet.columns[correct]) if correct else {},
        response=response,
        correct_response=answer,
    )


def _codes(name: str, column: Column) -> dict[str, Values]:
    numbers = {one for one in map(meaning, column.distinct()) if not isinstance(one, str)}
    if software.ERRORS(name):
        return {"correct": 0, "wrong": 1}
    if numbers <= {0, 1}:
        return {}
    # The rest follow PsyToolkit, where 2 is wrong and 3 too slow.
    wrong, *rest = sorted(numbers - {1}, key=lambda number: (number < 0, number))
    codes: dict[str, Values] = {"correct": 1, "wrong": wrong}
    return codes | ({"timeout": list(rest)} if rest else {})


def _responses(sheet: Sheet, options: DataOptions) -> list[str]:
    """The keys that are ever right."""
    if not (name := options.correct_response or options.response):
        return []
    keys = Keys(options, ())
    right = answers(sheet, options, (), withholds=False, strict=False).correct == 1
    named = keys.expected(sheet.columns[name], right).rows(right).distinct()
    found = sorted({key.split("\n")[0] for key in named if key})
    return found if len(found) <= _MOST_KEYS else []


def _varying(sheet: Sheet, options: DataOptions) -> dict[str, Column]:
    """The columns that may describe a trial: they vary, and are no part of the bookkeeping."""
    return {
        name: column
        for name, column in sheet.columns.items()
        if name not in options.measures
        and len(column.distinct()) > 1
        and not (software.names_people(name) or _is_measure(name))
        and not (software.BOOKKEEPING(name) or software.ANSWER(name))
    }


def _factors(sheet: Sheet, varying: dict[str, Column], options: DataOptions) -> list[str]:
    """Columns with a few levels and a factor's name, as long as they cross; or else the first
    with a few levels."""
    few = [
        name
        for name, column in varying.items()
        if len(column.distinct()) <= min(_MOST_LEVELS, len(sheet) // 2)
        and column.where(levels.has_level).mean() > 0.9
    ]
    fallback = [name for name in few if not software.STIMULUS(name)][:1]
    chosen: list[str] = []
    for name in [name for name in few if software.FACTOR(name)] or fallback:
        columns = [varying[one] for one in (*chosen, name)]
        rows = np.all([one.where(levels.has_level) for one in columns], axis=0)
        cells = len(combinations(*(one.codes[rows] for one in columns))[0])
        if cells == prod(len(one.rows(rows).distinct()) for one in columns):
            chosen.append(name)
    return chosen[:_MOST_FACTORS]
