"""What each row says of the response: which it was, which was right, and whether they agree."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from gems_lang.experiments.items import WITHHOLD, Item
from gems_lang.experiments.keys import Mistake, as_list, choose, listing, toml
from gems_lang.experiments.people.columns import Column, bare, heading, joined, meaning
from gems_lang.experiments.people.options import KEY, DataOptions
from gems_lang.experiments.people.reading import software
from gems_lang.experiments.people.reading.sheets import Sheet
from gems_lang.experiments.people.records import NO_RESPONSE, UNKNOWN
from gems_lang.plumbing.arrays import Indices, Mask

_TIMEOUT, _UNREADABLE = -2, -3
_SCORES = {"correct": 1, "wrong": 0, "timeout": _TIMEOUT}
# Each of these is a key on a row with a time, and otherwise says that something is missing.
_MARKS = {"-": "-", ".": ".", " ": "space"}
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_APART = "\n"
_A_TIME = re.compile(r"[^-−]*?[1-9]")


@dataclass(frozen=True)
class Answers:
    """For each row: its score, as 1, 0 or UNKNOWN; whether it says that no response was made, and
    whether a column flags it as a timeout; and the response and the correct one, coded as in
    `HumanTrials`."""

    correct: Indices
    missed: Mask
    flagged: Mask
    response: Indices
    answer: Indices


def check_columns(options: DataOptions) -> None:
    """Refuse a set of columns that cannot score a trial."""
    if not options.correct and bool(options.response) != bool(options.correct_response):
        raise Mistake("give correct, or both response and correct_response", KEY)
    if not options.measures:
        raise Mistake('name the columns, as in correct = "corr", response_time = "rt"', KEY)
    if options.codes and not options.correct:
        raise Mistake("codes explains the column that correct names. Add correct.", (*KEY, "codes"))
    if options.correct and not options.codes and software.ERRORS(options.correct):
        raise Mistake(
            f"the column {options.correct} seems to mark errors. Say what its cells mean, as in: "
            "codes = { correct = 0, wrong = 1 }",
            (*KEY, "correct"),
        )


def answers(
    sheet: Sheet, options: DataOptions, responses: Sequence[str], withholds: bool, strict: bool
) -> Answers:
    """`withholds` says that it is sometimes right not to respond. Without `strict`, cells that
    make no sense are let through, since their rows may turn out to be no trials."""
    timed = _has_time(sheet, options)
    keys = Keys(options, responses)
    correct, response, answer = (np.full(len(sheet), UNKNOWN) for _ in range(3))
    missed = np.zeros(len(sheet), dtype=bool)
    if options.response:
        pressed = keys.pressed(sheet.columns[options.response], timed)
        missed = ~pressed.where(bool)
        response = pressed.map(keys.code)
    if options.correct_response:
        expected = keys.expected(sheet.columns[options.correct_response], timed)
        said = sheet.columns[options.correct_response].where(is_key)
        keyed = expected.where(bool) | said | withholds
        answer = np.where(keyed, expected.map(keys.code), UNKNOWN)
    if options.correct:
        correct = _scores(sheet, options.correct, options, strict)
        missed = (missed & ((correct != 1) | withholds)) | (correct == _TIMEOUT)
        correct = np.where(correct == _TIMEOUT, 0, np.maximum(correct, UNKNOWN))
    elif options.response:
        agree = joined([pressed, expected], lambda key, right: "=" * (key in right.split(_APART)))
        correct = np.where(keyed, agree.where(bool), UNKNOWN)
        if strict:
            _check_keys(sheet, options, pressed, expected, correct)
    missed |= _no_key_beside(sheet, options) & ((correct != 1) | withholds)
    flagged = _flagged(sheet, (correct == 1) & (not withholds))
    response = np.where(response == NO_RESPONSE, UNKNOWN, response)
    return Answers(correct, missed | flagged, flagged, response, answer)


def _has_time(sheet: Sheet, options: DataOptions) -> Mask:
    """Only keys depend on it, so without them the many different times are not looked at."""
    if not options.response_time or not (options.response or options.correct_response):
        return np.ones(len(sheet), dtype=bool)
    return sheet.columns[options.response_time].where(_A_TIME.match)


def is_key(cell: str) -> bool:
    """Whether a cell says anything. A withheld response is saved as None."""
    return bool(bare(cell)) or cell.casefold() == WITHHOLD


def _scores(sheet: Sheet, name: str, options: DataOptions, strict: bool) -> Indices:
    given = {choose(w, _SCORES, "code", (*KEY, "codes", w)): v for w, v in options.codes.items()}
    codes: dict[Item, int] = {"": UNKNOWN}
    for word, usual in software.SCORES.items():
        # Once the user has said what some number means, the others' usual meanings are void.
        cells = [cell for cell in usual if not given or isinstance(cell, str)]
        codes |= dict.fromkeys(map(meaning, cells), _SCORES[word])
    for word, values in given.items():
        codes |= dict.fromkeys(map(meaning, as_list(values)), _SCORES[word])
    column = sheet.columns[name]
    scores = column.map(lambda cell: codes.get(meaning(cell), _UNREADABLE))
    if strict and (strange := scores == _UNREADABLE).any():
        advice = (
            "Say what its cells mean, as in: codes = { correct = 1, wrong = 2, timeout = 3 }. "
            f"They are: {listing(column.distinct())}."
            if len(column.distinct()) < 6
            else "Name the column that scores each trial, not a running total."
        )
        cell = column[int(strange.argmax())]
        raise sheet.error(f"{name} is {cell}, but a trial is correct or not. {advice}", strange)
    return scores


class Keys:
    """Cells as keys, in one spelling; a key that stands for a response gets its name."""

    def __init__(self, options: DataOptions, responses: Sequence[str]) -> None:
        self.press = options.press
        self.codes = {"": NO_RESPONSE} | {name: at for at, name in enumerate(responses, 1)}
        self.names = {_key(name): name for name in responses}
        for word, cells in options.keys.items():
            name = choose(word, [*responses, WITHHOLD], "response", (*KEY, "keys", word))
            self.names |= {_key(str(c)): "" if name == WITHHOLD else name for c in as_list(cells)}

    def name(self, cell: str) -> str:
        key = _key(cell)
        return self.names.get(key, "" if software.NO_KEY(key) or key == "-1" else key)

    def code(self, keys: str) -> int:
        codes = {self.codes.get(key, UNKNOWN) for key in keys.split(_APART)}
        return codes.pop() if len(codes) == 1 else UNKNOWN

    def pressed(self, column: Column, timed: Mask) -> Column:
        def one(cell: str, has_time: str) -> str:
            if cell in _MARKS and not has_time:
                return ""
            return self.name(_listed(cell)[-1 if self.press == "last" else 0])

        return joined([column, Column(["", "timed"], timed.astype(np.int64))], one)

    def expected(self, column: Column, timed: Mask) -> Column:
        """Any of several keys may be right: z;y in OpenSesame, ['z', 'y'] in PsychoPy."""
        # A mark that is a key gets a response on most of its trials, and a no-go trial on few.
        marks = [mark for mark in _MARKS if (rows := column.where(mark.__eq__)).any()
                 and timed[rows].mean() <= 0.5]  # fmt: skip

        def all_of(cell: str) -> str:
            keys = _listed(cell) if cell.startswith("[") else re.split("(?<=.);(?=.)", cell)
            return "" if cell in marks else _APART.join(map(self.name, keys))

        return column.renamed(all_of)


def _listed(cell: str) -> list[str]:
    """The keys of a cell in which PsychoPy has saved a list."""
    found = cell.startswith("[") and ["".join(pair) for pair in _QUOTED.findall(cell)]
    return found or [cell]


@cache
def _key(cell: str) -> str:
    if cell in _MARKS:
        return _MARKS[cell]
    word = software.KEY_DRESSING.fullmatch(str(meaning(cell)))
    return software.KEY_NAMES.get(word[1], word[1]) if word else ""


def _check_keys(
    sheet: Sheet, options: DataOptions, pressed: Column, expected: Column, correct: Indices
) -> None:
    """A key that is often called for and never pressed goes by two names."""
    answered = pressed.where(bool) & expected.where(bool)
    stray = ~pressed.somewhere(correct == 1)
    known = {key for keys in expected.distinct() for key in keys.split(_APART)}
    stray &= answered & ~pressed.where(known.__contains__)
    suspect = stray & ~expected.somewhere(correct == 1)
    counts = np.bincount(expected.codes, suspect, len(expected.cells))
    suspect &= (counts[expected.codes] > 1) | (not (correct == 1).any())
    unmet = expected.where(bool) & ~expected.somewhere(correct == 1) & ~pressed.where(bool)
    if not suspect.any() and unmet.sum() > 3:
        cell = sheet.columns[options.correct_response or ""][int(unmet.argmax())]
        raise sheet.error(
            f"{options.response} is never {cell}, which correct_response calls for. If that means "
            f"withholding a response, add keys = {toml({WITHHOLD: cell})}. If not, name a column "
            "of scores with correct.",
            unmet,
        )
    if suspect.any():
        row = int(suspect.argmax())
        given, right = (
            sheet.columns[n or ""][row] for n in (options.response, options.correct_response)
        )
        raise sheet.error(
            f"{options.response} is never {right}, which correct_response calls for; here it is "
            f"{given}. Say which cells stand for each response, as in: keys = "
            f"{toml({'RESPONSE': [right, given]})}. Or name a column of scores with correct.",
            row,
        )


def key_beside(sheet: Sheet, time: str | None) -> tuple[str, tuple[int, ...]] | None:
    """The column that the software pairs with the times, and its codes for no key."""
    for pattern, key, nothing in software.KEY_BESIDE_TIME:
        if match := re.fullmatch(pattern, time or "", re.IGNORECASE):
            for name in sheet.columns:
                if heading(name) == heading(match.expand(key)):
                    return name, nothing
    return None


def _no_key_beside(sheet: Sheet, options: DataOptions) -> Mask:
    if not (beside := key_beside(sheet, options.response_time)):
        return np.zeros(len(sheet), dtype=bool)
    column = sheet.columns[beside[0]]
    none = column.holds(("", *beside[1])) & ~column.where(_MARKS.__contains__)
    none |= column.where(software.TIMEOUT_STATUS)
    return none & sheet.file.somewhere(~none) & _is_steady(sheet, options, none)


def _is_steady(sheet: Sheet, options: DataOptions, rows: Mask) -> bool:
    """Timeouts last about as long as one of a few deadlines. Responses whose key went unrecorded,
    as a space does in some files, take all sorts of times."""
    cells = sheet.columns[options.response_time or ""].rows(rows).distinct()
    times = [one for one in map(meaning, cells) if not isinstance(one, str) and one > 0]
    return len({float(f"{time:.2g}") for time in times}) <= 8


def _flagged(sheet: Sheet, responded: Mask) -> Mask:
    """The rows that a column marks as timeouts, unless it also marks some with a response."""
    marks = [one.holds((1, "yes")) for one in sheet.named(software.TIMEOUT_FLAG).values()]
    marks += [one.where(software.TIMEOUT_STATUS) for one in sheet.named(software.STATUS).values()]
    sound = [one for one in marks if not (one & responded).any() and not one.all()]
    return np.any([np.zeros(len(sheet), dtype=bool), *sound], axis=0)
