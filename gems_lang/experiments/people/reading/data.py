"""Trial-level human data: from the files that lab software saves to people's trials."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import Mistake, Table, as_list, choose, listing
from gems_lang.experiments.people.columns import Codes, Column, Mask, bare, joined, meaning
from gems_lang.experiments.people.figures import FASTEST_PLAUSIBLE_MS
from gems_lang.experiments.people.options import KEY, DataOptions, toml
from gems_lang.experiments.people.reading import levels, selecting, software
from gems_lang.experiments.people.reading.answers import answers, check_columns, is_key
from gems_lang.experiments.people.reading.persons import participants
from gems_lang.experiments.people.reading.selecting import NO_DATA, Sieve
from gems_lang.experiments.people.reading.sheets import Sheet, Wanted, read_files
from gems_lang.experiments.people.reading.times import response_times, saved_timeouts
from gems_lang.experiments.people.records import NO_RESPONSE, UNKNOWN, HumanTrials, collected
from gems_lang.experiments.trials.conditions import design

# Columns that are worked out along the way, under names that no file's can have.
_PERSON, _CONDITION = " person", " condition"
_MOST_MISSES = 0.4
_FEW = 0.05


@dataclass(frozen=True)
class Task:
    """What reading the data needs to know of the experiment. With an empty `design`, the factors
    come from the data. `withholds` says that it is sometimes right not to respond."""

    design: levels.Design
    responses: tuple[str, ...]
    withholds: bool = False
    deadline: int | None = None


@dataclass(frozen=True)
class Reading:
    """The trials, an account of the rows that were read and dropped, and any factors found."""

    trials: HumanTrials
    rows: Table
    factors: dict[str, list[Item]]


def read_human_data(paths: Sequence[Path], options: DataOptions, task: Task) -> Reading:
    """The trials that [human.data] selects from some files."""
    check_columns(options)
    columns = levels.condition_columns(options, task.design)
    shown = [name for names in options.shown.values() for name in as_list(names)]
    used = [*options.measures, *columns.values(), *shown, *as_list(options.participant or [])]
    needed = list(dict.fromkeys([*used, *options.keep, *options.drop]))
    sheet = read_files(paths, Wanted(needed, (), software.is_telling, options.columns), options)
    if not len(sheet):
        raise Mistake("it has no rows", KEY)
    settled = {*used, *options.keep, *(name for name, cells in options.drop.items() if cells == [])}
    sieve = trial_rows(sheet, options, task, list(columns.values()), settled)
    _assign_people(sieve, options, settled)
    factors = _assign_conditions(sieve, options, task, columns)
    if factors:
        task = replace(task, design=design({"factors": factors}))
    trials = _included(_trials(sieve, options, task), sieve, options)
    _check_accuracy(trials, options)
    trials = _trimmed(trials, sieve, options)
    return Reading(trials, {"read": len(sheet), "dropped": dict(sieve.dropped)}, factors)


def trial_rows(
    sheet: Sheet, options: DataOptions, task: Task, factors: list[str], settled: set[str]
) -> Sieve:
    """The rows that may hold trials. `settled` names columns that the user has dealt with."""
    selecting.check_filters(sheet, options)
    sieve = Sieve(sheet)
    # A row with a condition or a stimulus and nothing else may be a timeout.
    placed = np.all([sheet.columns[name].where(levels.has_level) for name in factors], axis=0)
    placed = placed & bool(factors)
    for name in (name for names in options.shown.values() for name in as_list(names)):
        placed = placed | (sheet.columns[name].where(bare) & (not factors))
    sieve.drop(~_has_data(sheet, options) & ~placed, NO_DATA)
    selecting.apply_filters(sieve, options)
    selecting.drop_practice(sieve, settled)
    sheet = sieve.sheet
    said = answers(sheet, options, task.responses, task.withholds, strict=False)
    scored, right = said.correct != UNKNOWN, said.correct == 1
    if not scored.any():
        scored = _has_data(sheet, options)
    elif options.response_time and not task.withholds:
        right &= sheet.columns[options.response_time].where(bare)
    signs = selecting.Signs(scored, right, said.flagged)
    gone = np.zeros(len(sheet), dtype=bool)
    for reason, rows in selecting.other_screens(sheet, signs, settled).items():
        sieve.drop(rows[~gone], reason)
        gone |= rows
    if software.ALWAYS_SCORED.fullmatch(options.correct or ""):
        sieve.drop(_lacks(sieve.sheet, options.correct), f"with no {options.correct}")
    return sieve


def _lacks(sheet: Sheet, name: str | None) -> Mask:
    return ~sheet.columns[name].where(bare) if name else np.zeros(len(sheet), dtype=bool)


def _has_data(sheet: Sheet, options: DataOptions) -> Mask:
    found = np.zeros(len(sheet), dtype=bool)
    for name in options.measures:
        holds_keys = name in (options.response, options.correct_response)
        found[~found] = sheet.columns[name].rows(~found).where(is_key if holds_keys else bare)
    return found


def _with(sieve: Sieve, name: str, column: Column) -> None:
    sieve.sheet = replace(sieve.sheet, columns=sieve.sheet.columns | {name: column})


def _drop_blanks(sieve: Sieve, blank: Mask, names: Sequence[str], counted: Mask) -> None:
    if (blank & counted).sum() * 2 > counted.sum() > (blank & counted).sum():
        raise sieve.sheet.error(
            f"most trials have no {' or '.join(names)}. If cells were merged, fill in every row. "
            f"If these rows are not wanted, add drop = {toml({names[0]: ''})}.",
            blank & counted,
        )
    sieve.drop(blank, f"with no {' or '.join(names)}")


def _assign_people(sieve: Sieve, options: DataOptions, settled: set[str]) -> None:
    people = participants(sieve.sheet, options, settled - set(options.keep))
    _with(sieve, _PERSON, people)
    names = as_list(options.participant or "participant")
    _drop_blanks(sieve, ~people.where(bool), names, _has_data(sieve.sheet, options))
    labels = {meaning(label): label for label in people.distinct()}
    excluded = [
        choose(meaning(label), labels, "participant", (*KEY, "exclude"))
        for label in as_list(options.exclude)
    ]
    sieve.drop(sieve.sheet.columns[_PERSON].holds(excluded), "of excluded participants")


def _assign_conditions(
    sieve: Sieve, options: DataOptions, task: Task, columns: dict[str, str]
) -> dict[str, list[Item]]:
    sheet = sieve.sheet
    scored = (
        answers(sheet, options, task.responses, task.withholds, strict=False).correct != UNKNOWN
    )
    counted = scored if scored.any() else _has_data(sheet, options)
    factors = {} if task.design else levels.found_factors(sheet.rows(counted), options, columns)
    cells = task.design or design({"factors": factors})
    found = levels.conditions(sheet, options, cells, columns, counted)
    _with(sieve, _CONDITION, found)
    _drop_blanks(sieve, ~found.where(bool), list(columns.values()), counted)
    return factors


def _trials(sieve: Sieve, options: DataOptions, task: Task) -> HumanTrials:
    sheet, names = sieve.sheet, list(task.design)
    condition = sheet.columns[_CONDITION].map(names.index)
    withholds = task.withholds or _shows_withholding(sheet, options, task)
    said = answers(sheet, options, task.responses, withholds, strict=True)
    correct, missed, time = said.correct, said.missed, np.full(len(sheet), np.nan)
    if options.response_time:
        time = response_times(sheet, options.response_time, options, missed)
        if np.isnan(time).all():
            raise sheet.error(f"no trial has a time in {options.response_time}", 0)
        time[saved_timeouts(sheet, options, time, correct, condition, withholds, task.deadline)] = (
            np.nan
        )
        # Where a response is always due, a correct trial without a time has only lost its time.
        missed = missed | (np.isnan(time) & ((correct != 1) | withholds) & (said.response < 0))
    unscored = (correct == UNKNOWN) & (correct != UNKNOWN).any()
    _check_misses(sheet, options, missed & (correct != 1), withholds, unscored & missed, correct)
    correct = np.where(unscored & missed, 0, correct)
    if not options.trim and (early := (time < 0) & ~unscored).any():
        raise sheet.error(
            f"a response time is negative ({time[early].min():g} ms). Leave such rows out with "
            "trim, or name a code for no response with timeout.",
            early,
        )
    scores = np.where(correct == UNKNOWN, np.nan, correct)
    trials = collected(sheet.columns[_PERSON], Column(names, condition), scores, np.abs(time))
    response = np.where(missed, NO_RESPONSE, said.response)
    trials = replace(trials, time=time, response=response, responses=task.responses)
    shown = {name: _cells(sheet, as_list(own)) for name, own in options.shown.items()}
    trials = trials.showing(shown, _answer(trials, said.answer))
    reason = f"with no {options.correct or options.correct_response}"
    return _without(trials, unscored & ~missed, reason, sieve)


def _shows_withholding(sheet: Sheet, options: DataOptions, task: Task) -> bool:
    """With `shown`, only the data can say that it is sometimes right not to respond."""
    if not options.shown:
        return False
    said = answers(sheet, options, task.responses, withholds=True, strict=False)
    silent = said.missed | _lacks(sheet, options.response_time)
    return bool((silent & (said.correct == 1)).mean() > _FEW)


def _cells(sheet: Sheet, names: list[str]) -> Column:
    """A list may be spread over a column for each item."""
    columns = [sheet.columns[name] for name in names]
    return joined(columns, lambda *c: " ".join(filter(bare, c))) if names[1:] else columns[0]


def _answer(trials: HumanTrials, answer: Codes) -> Codes:
    """The correct response, as recorded, or as it follows from the response and its score."""
    given, count = trials.response, len(trials.responses)
    other = count + 1 - given if count == 2 else np.full(len(given), UNKNOWN)
    follows = np.select(
        [trials.correct == 1, (trials.correct == 0) & (given > 0)], [given, other], UNKNOWN
    )
    return np.where(answer == UNKNOWN, follows, answer)


def _check_misses(
    sheet: Sheet,
    options: DataOptions,
    failed: Mask,
    withholds: bool,
    unscored: Mask,
    correct: Codes,
) -> None:
    if (
        withholds
        and unscored.any()
        and not (~failed & (correct == 1) & _lacks(sheet, options.response_time)).any()
    ):
        raise sheet.error(
            "this trial has no response and no score, so it may be a miss or rightly withheld. "
            "Name the columns response and correct_response instead of correct.",
            unscored,
        )
    if options.timeout is None and failed.sum() > max(3, _MOST_MISSES * len(sheet)):
        telling = [
            {name: column.rows(~failed).distinct()}
            for name, column in sheet.columns.items()
            if name not in options.measures
            and name not in (_PERSON, _CONDITION)
            and len(column.distinct()) < 6
            and not column.somewhere(~failed)[failed].all()
        ]
        example = toml(telling[0] if telling else {"COLUMN": "CELL"})
        raise sheet.error(
            f"{failed.mean():.0%} of the rows have no response. If they are other screens, keep "
            f'only the trials, as in keep = {example}. If they are timeouts, add timeout = "".',
            failed,
        )


def _without(trials: HumanTrials, unwanted: Mask, reason: str, sieve: Sieve) -> HumanTrials:
    sieve.count(unwanted, reason)
    return trials.select(~unwanted) if unwanted.any() else trials


def _included(trials: HumanTrials, sieve: Sieve, options: DataOptions) -> HumanTrials:
    if not (least := options.min_accuracy):
        return trials
    right, scored = (np.bincount(trials.person, trials.correct >= low) for low in (1, 0))
    poor = (right < least * scored - 1e-9)[trials.person]
    return _without(trials, poor, f"of participants below {least:.0%}", sieve)


def _check_accuracy(trials: HumanTrials, options: DataOptions) -> None:
    """People who try are not far below chance, so such scores have been misread."""
    if options.min_accuracy == 0:
        return
    chance = 1 / max(2, len(trials.responses))
    counted = (trials.correct != UNKNOWN) & (
        (trials.response != NO_RESPONSE) | (trials.correct == 1)
    )
    right, count = (np.bincount(trials.person, rows) for rows in (trials.correct == 1, counted))

    def is_far_below(right: np.ndarray, count: np.ndarray, errors: float) -> Mask:
        shortfall = chance * count - right
        return (shortfall > errors * np.sqrt(count * chance * (1 - chance))) & (
            right < 0.6 * chance * count
        )

    if is_far_below(right.sum(), count.sum(), 1.9):
        advice = (
            f"Say what {options.correct} means, as in: codes = {{ correct = 0, wrong = 1 }}"
            if options.correct
            else "Say which cells stand for each response, with keys"
        )
        raise Mistake(
            f"only {right.sum() / count.sum():.0%} of responses are correct, where guessing gives "
            f"{chance:.0%}. {advice}. If that accuracy is right, add min_accuracy = 0.",
            (*KEY, "correct" if options.correct else "correct_response"),
        )
    if odd := [trials.labels[one] for one in np.flatnonzero(is_far_below(right, count, 4))]:
        raise Mistake(
            f"accuracy is far below chance for {listing(odd)}, as if their keys were swapped. "
            f"Correct their scores, or add exclude = {toml(odd)}. If that accuracy is right, add "
            "min_accuracy = 0.",
            KEY,
        )


def _trimmed(trials: HumanTrials, sieve: Sieve, options: DataOptions) -> HumanTrials:
    if options.trim is not None:
        low, high = map(float, options.trim) if len(options.trim) == 2 else (0, 0)
        if not 0 <= low < high or high < FASTEST_PLAUSIBLE_MS:
            raise Mistake("give the shortest and longest time in ms: [150, 3000]", (*KEY, "trim"))
        outside = (trials.time < low) | (trials.time > high)
        trials = _without(trials, outside, f"outside {low:g} to {high:g} ms", sieve)
        trials = replace(trials, kept=(low, high))
    if limit := options.trim_sd:
        timed = ~np.isnan(trials.time)
        cell, time = (
            trials.person * len(trials.conditions) + trials.condition,
            np.nan_to_num(trials.time),
        )
        count = np.bincount(cell, timed)[cell]
        off = (time - np.bincount(cell, time)[cell] / np.maximum(count, 1)) * timed
        far = off**2 * (count - 1) > limit**2 * np.bincount(cell, off**2)[cell] + 1e-9
        trials = _without(trials, far, f"over {limit:g} SD from their cell's mean", sieve)
    return trials
