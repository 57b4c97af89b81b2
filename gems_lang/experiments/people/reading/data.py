"""Trial-level human data: from the files that lab software saves to people's trials."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gems_lang.experiments.definition import RowCounts, Values
from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import Key, Mistake, as_list, choose, suggestion, toml
from gems_lang.experiments.people.columns import Column, bare, combinations, joined, meaning
from gems_lang.experiments.people.options import KEY, DataOptions
from gems_lang.experiments.people.reading import components, levels, selecting, software
from gems_lang.experiments.people.reading.answers import Answers, answers, check_columns, is_key
from gems_lang.experiments.people.reading.outliers import accurate, trimmed, without
from gems_lang.experiments.people.reading.persons import participants
from gems_lang.experiments.people.reading.selecting import RowSieve
from gems_lang.experiments.people.reading.sheets import Sheet, Wanted, read_files
from gems_lang.experiments.people.reading.times import response_times, saved_timeouts
from gems_lang.experiments.people.records import NO_RESPONSE, UNKNOWN, HumanTrials, collected
from gems_lang.experiments.trials.conditions import design
from gems_lang.plumbing.arrays import Floats, Indices, Mask

# Columns that are worked out along the way, under names that no file's can have.
_PERSON, _CONDITION = " person", " condition"
_MOST_MISSES = 0.4
_FEW = 0.05


@dataclass(frozen=True)
class DataContext:
    """What reading the data needs to know of the experiment. With an empty `design`, the factors
    come from the data. `withholds` says that it is sometimes right not to respond."""

    design: levels.Design
    responses: tuple[str, ...]
    withholds: bool = False
    deadline: int | None = None


def read_human_data(
    paths: Sequence[Path], options: DataOptions, task: DataContext
) -> tuple[HumanTrials, RowCounts, dict[str, list[Item]]]:
    """The trials that [human.data] selects from some files, an account of the rows that were read
    and dropped, and any factors that were found."""
    check_columns(options)
    columns = levels.condition_columns(options, task.design)
    people = as_list(options.participant or [])
    used = [*options.measures, *columns.values(), *options.stimuli, *people]
    shared = [name for names in options.several.values() for name in names]
    needed = [n for n in dict.fromkeys([*used, *options.keep, *options.drop]) if n not in shared]
    wanted = Wanted(needed, shared, software.is_telling, options.columns)
    sheet = components.merged(read_files(paths, wanted, options), options)
    if not len(sheet):
        raise Mistake("it has no rows", KEY)
    settled = {*used, *options.keep, *(name for name, cells in options.drop.items() if cells == [])}
    sieve = trial_rows(sheet, options, task, list(columns.values()), settled)
    _assign_people(sieve, options, settled)
    factors = _assign_conditions(sieve, options, task, columns)
    if factors:
        task = replace(task, design=design({"factors": factors}))
    trials = trimmed(accurate(_trials(sieve, options, task), sieve, options), sieve, options)
    return trials, {"read": len(sheet), "dropped": dict(sieve.dropped)}, factors


def trial_rows(
    sheet: Sheet, options: DataOptions, task: DataContext, factors: list[str], settled: set[str]
) -> RowSieve:
    """The rows that may hold trials. `settled` names columns that the user has dealt with."""
    sieve = RowSieve(sheet)
    # A row with a condition or a stimulus and nothing else may be a timeout.
    marks = [sheet.columns[name].where(levels.has_level) for name in factors or options.stimuli]
    placed = np.all(marks, axis=0) if factors else np.any(marks, axis=0)
    sieve.drop(~_has_data(sheet, options) & ~placed, "with no trial data")
    selecting.apply_filters(sieve, sheet, options)
    selecting.drop_practice(sieve, settled)
    sheet = sieve.sheet
    components.check_other_blocks(sheet, options)
    said = answers(sheet, options, task.responses, task.withholds, strict=False)
    right = (said.correct == 1) & (task.withholds | ~_lacks(sheet, options.response_time))
    scored = _scored(sheet, options, said)
    stay = selecting.drop_other_screens(sieve, scored, right, said.flagged, settled)
    selecting.drop_retries(sieve, right[stay], said.flagged[stay], settled)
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


def _scored(sheet: Sheet, options: DataOptions, said: Answers) -> Mask:
    """The rows with a score; or with any data, where nothing is scored."""
    scored = said.correct != UNKNOWN
    return scored if scored.any() else _has_data(sheet, options)


def _with(sieve: RowSieve, name: str, column: Column) -> None:
    sieve.sheet = replace(sieve.sheet, columns=sieve.sheet.columns | {name: column})


def _drop_blanks(sieve: RowSieve, blank: Mask, names: Sequence[str], counted: Mask) -> None:
    if (blank & counted).sum() * 2 > counted.sum() > (blank & counted).sum():
        raise sieve.sheet.error(
            f"most trials have no {' or '.join(names)}. If cells were merged, fill in every row. "
            f"If these rows are not wanted, add drop = {toml({names[0]: ''})}.",
            blank & counted,
        )
    sieve.drop(blank, f"with no {' or '.join(names)}")


def _assign_people(sieve: RowSieve, options: DataOptions, settled: set[str]) -> None:
    people = participants(sieve.sheet, options, settled - set(options.keep))
    _with(sieve, _PERSON, people)
    names = as_list(options.participant or "participant")
    _drop_blanks(sieve, ~people.where(bool), names, _has_data(sieve.sheet, options))
    labels = {meaning(label): label for label in people.distinct()}
    excluded = [
        choose(meaning(label), labels, "participant", (*KEY, "exclude"))
        for label in selecting.revealed(options.exclude, people.distinct())
    ]
    sieve.drop(sieve.sheet.columns[_PERSON].holds(excluded), "of excluded participants")


def _assign_conditions(
    sieve: RowSieve, options: DataOptions, task: DataContext, columns: dict[str, str]
) -> dict[str, list[Item]]:
    sheet = sieve.sheet
    said = answers(sheet, options, task.responses, task.withholds, strict=False)
    counted = _scored(sheet, options, said)
    factors = {} if task.design else levels.found_factors(sheet.rows(counted), options, columns)
    cells = task.design or design({"factors": factors})
    found = levels.conditions(sheet, options, cells, columns, counted)
    _with(sieve, _CONDITION, found)
    _drop_blanks(sieve, ~found.where(bool), list(columns.values()), counted)
    return factors


def _trials(sieve: RowSieve, options: DataOptions, task: DataContext) -> HumanTrials:
    sheet, names = sieve.sheet, list(task.design)
    condition = sheet.columns[_CONDITION].map(names.index)
    task = replace(task, withholds=task.withholds or _shows_withholding(sheet, options, task))
    said = answers(sheet, options, task.responses, task.withholds, strict=True)
    time = _times(sheet, options, task, said, condition)
    # Where a response is always due, a correct trial without a time has only lost its time.
    silent = np.isnan(time) & ((said.correct != 1) | task.withholds) & (said.response == UNKNOWN)
    missed = said.missed | (silent & bool(options.response_time))
    unscored = (said.correct == UNKNOWN) & (said.correct != UNKNOWN).any()
    if task.withholds:
        _check_unscored(sheet, unscored & missed, missed & (said.correct == 1))
    _check_misses(sheet, options, missed & (said.correct != 1))
    scores = np.select([unscored & missed, said.correct == UNKNOWN], [0, np.nan], said.correct)
    trials = collected(sheet.columns[_PERSON], Column(names, condition), scores, np.abs(time))
    # An error with an empty cell for its time may have had a response; `observations` decides.
    is_open = _lacks(sheet, options.response_time) & (said.correct == 0) & ~said.missed
    response = np.where(missed & ~is_open, NO_RESPONSE, said.response)
    trials = replace(trials, time=time, response=response, responses=task.responses)
    if shown := _shown(sheet, options):
        trials = trials.showing(shown, _answer(trials, shown, said.answer))
    reason = f"with no {options.correct or options.correct_response}"
    return without(trials, unscored & ~missed, reason, sieve)


def _times(
    sheet: Sheet, options: DataOptions, task: DataContext, said: Answers, condition: Indices
) -> Floats:
    if not options.response_time:
        return np.full(len(sheet), np.nan)
    time = response_times(sheet, options.response_time, options, said.missed)
    if np.isnan(time).all():
        raise sheet.error(f"no trial has a time in {options.response_time}", 0)
    if not options.trim and (early := time < 0).any():
        raise sheet.error(
            f"a response time is negative ({time[early].min():g} ms). Leave such rows out with "
            "trim, or name a code for no response with timeout.",
            early,
        )
    late = saved_timeouts(
        sheet, options, time, said.correct, condition, task.withholds, task.deadline
    )
    return np.where(late, np.nan, time)


def _shows_withholding(sheet: Sheet, options: DataOptions, task: DataContext) -> bool:
    """With `shown`, only the data can say that it is sometimes right not to respond."""
    if not options.shown:
        return False
    said = answers(sheet, options, task.responses, withholds=True, strict=False)
    silent = said.missed | _lacks(sheet, options.response_time)
    return bool((silent & (said.correct == 1)).mean() > _FEW)


def _shown(sheet: Sheet, options: DataOptions) -> dict[str, Column]:
    """Each stimulus's cells. A list may be spread over a column for each item."""
    items = {
        choose(word, options.shown, "shown stimulus", (*KEY, "items", word)): table
        for word, table in options.items.items()
    }
    shown = {}
    for stimulus, names in options.shown.items():
        columns = [sheet.columns[name] for name in as_list(names)]
        if stimulus in items:
            columns = _as_items(columns, items[stimulus], (*KEY, "items", stimulus))
        is_spread = len(columns) > 1
        shown[stimulus] = joined(columns, _listed) if is_spread else columns[0]
    return shown


def _listed(*cells: str) -> str:
    return " ".join(filter(bare, cells))


def _as_items(columns: list[Column], items: dict[str, Values], key: Key) -> list[Column]:
    """The columns with each cell that stands for an item replaced by it."""
    cells = [cell for column in columns for cell in column.distinct()]
    present, names = set(map(meaning, cells)), {}
    for item, values in items.items():
        for value in as_list(values):
            if meaning(value) not in present:
                raise Mistake(f"no trial shows {value}.{suggestion(value, cells)}", (*key, item))
            names[meaning(value)] = "" if item == "none" else item
    return [column.renamed(lambda cell: names.get(meaning(cell), cell)) for column in columns]


def _answer(trials: HumanTrials, shown: dict[str, Column], answer: Indices) -> Indices:
    """The correct response, as recorded, or as it follows from the response and its score. A wrong
    one of two responses implies the other, unless it is a false alarm."""
    given, right = trials.response, trials.correct == 1
    _, screen = combinations(trials.condition, *(one.codes for one in shown.values()))
    is_no_go = np.isin(screen, screen[right & (given == NO_RESPONSE)])
    is_swapped = (trials.correct == 0) & (given > 0) & ~is_no_go & (len(trials.responses) == 2)
    return np.select([answer != UNKNOWN, right, is_swapped], [answer, given, 3 - given], UNKNOWN)


def _check_unscored(sheet: Sheet, unscored: Mask, withheld: Mask) -> None:
    """In a go/no-go task, unscored silence is a miss only if right silence has a score."""
    if unscored.any() and not withheld.any():
        raise sheet.error(
            "this trial has no response and no score, so it may be a miss or rightly withheld. "
            "Name the columns response and correct_response instead of correct.",
            unscored,
        )


def _check_misses(sheet: Sheet, options: DataOptions, failed: Mask) -> None:
    """People miss few trials, while a fixation cross before each one makes half of the rows."""
    if options.timeout is not None or failed.sum() <= max(3, _MOST_MISSES * len(sheet)):
        return
    example = {"COLUMN": ["CELL"]}
    for name, column in reversed(sheet.columns.items()):
        is_apart = len(column.distinct()) < 6 and not column.somewhere(~failed)[failed].all()
        if is_apart and name not in (*options.measures, _PERSON, _CONDITION):
            example = {name: column.rows(~failed).distinct()}
    raise sheet.error(
        f"{failed.mean():.0%} of the rows have no response. If they are other screens, keep only "
        f'the trials, as in keep = {toml(example)}. If they are timeouts, add timeout = "".',
        failed,
    )
