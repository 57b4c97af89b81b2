"""Columns that lab software saves under usual names, and that count without being asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from gems_lang.experiments.keys import Table
from gems_lang.experiments.people.sheets import Sheet, bare, heading, meaning

_PEOPLE = ("participant", "participant_id", "subject_nr", "subject_id", "subject")
_BLOCKS = ("block", "block_type", "phase", "part", "trial_type")
_PRACTICE = "practice"
# PsychoPy fills a loop's counter only on the rows of that loop.
_PRACTICE_LOOPS = ("practice.thisN", "practice_trials.thisN", "practice_loop.thisN")


def usual_columns(options: Table, named: list[str]) -> list[str]:
    """The columns to look for. One that the experiment file names is left to that file."""
    usual = [*_PEOPLE, *_BLOCKS, _PRACTICE, *_PRACTICE_LOOPS]
    taken = set(map(heading, named))
    return [name for name in usual if heading(name) not in taken] + _key_columns(options)


def _key_columns(options: Table) -> list[str]:
    """OpenSesame saves the key of response_time in response, and of response_time_x in
    response_x."""
    time = options.get("response_time", "")
    is_paired = "response" not in options and time.casefold().startswith("response_time")
    return ["response" + time[len("response_time") :]] * is_paired


def people_column(sheet: Sheet, rows: list[int]) -> str | None:
    """A column that shows the file to hold several people. With one, its name is the safer guide,
    since lab software offers everybody the same default number."""
    for name in _PEOPLE:
        if name in sheet.columns and len({bare(sheet.columns[name][r]) for r in rows} - {""}) > 1:
            return name
    return None


def practice_marks(sheet: Sheet, usual: list[str]) -> Iterator[tuple[str, Callable[[int], bool]]]:
    """Each column that may mark practice, and whether a row is a real trial by that column."""
    tests: dict[str, Callable[[str], bool]] = {
        **dict.fromkeys(_BLOCKS, lambda cell: cell.casefold() == _PRACTICE),
        _PRACTICE: lambda cell: meaning(cell) in (1, "yes"),
        **dict.fromkeys(_PRACTICE_LOOPS, lambda cell: bool(bare(cell))),
    }
    for name in (name for name in tests if name in usual and name in sheet.columns):
        marked = set(filter(tests[name], set(sheet.columns[name])))
        real = {row for row, cell in enumerate(sheet.columns[name]) if cell not in marked}
        yield name, real.__contains__


def answered(sheet: Sheet, rows: list[int], options: Table) -> list[int]:
    """The rows with a response. On the others, OpenSesame saves the timeout as the time."""
    for name in filter(None, [options.get("response"), *_key_columns(options)]):
        if name in sheet.columns and any(map(bare, sheet.columns[name])):
            return [row for row in rows if sheet.columns[name][row].casefold() not in ("", "none")]
    return rows
