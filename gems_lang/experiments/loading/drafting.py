"""An experiment file drafted from its data, with a TODO wherever only the scientist can say."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import toml
from gems_lang.experiments.loading.starting import TODO
from gems_lang.experiments.people.columns import meaning, words
from gems_lang.experiments.people.options import DataOptions
from gems_lang.experiments.people.reading.files import data_files
from gems_lang.experiments.people.reading.guessing import Guess, guess
from gems_lang.plumbing.formatting import printable

_CELLS_SHOWN = 6
_OTHERS_SHOWN = 12


def draft(
    patterns: Sequence[str], folder: Path, columns: list[str] | None, sheet: str | None
) -> str:
    """The text of an experiment file that will stand in `folder`, for some data files."""
    paths = data_files(Path(), patterns)
    found = guess(paths, DataOptions(columns=columns, sheet=sheet))
    parts = (_task(found), _stimuli(found), _data(found, _pattern(paths, folder)), _notes(found))
    return "\n\n".join(text for lines in parts if (text := "\n".join(lines))) + "\n"


def _name(column: str) -> str:
    """A column's name as that of a factor or stimulus, from which operators take theirs."""
    name = "-".join(re.findall("[a-z0-9]+", words(column)))
    return name if name[:1].isalpha() else f"column-{name}".strip("-")


def _responses(found: Guess) -> dict[str, str]:
    """Each response's name, and its key."""
    plain = re.compile("[a-z0-9]+").fullmatch
    return {key if plain(key) else f"key-{at}": key for at, key in enumerate(found.responses, 1)}


def _are_keys(found: Guess) -> bool:
    return not all(re.fullmatch("[a-z]{2,}", key) for key in found.responses)


def _levels(column: str, levels: list[Item]) -> dict[Item, Item]:
    """Each level's name, and its cell. A column `valid` of 1 and 0 has two levels with names."""
    for yes, no in ((1, 0), ("y", "n"), ("yes", "no")):
        if set(map(meaning, levels)) == {yes, no}:
            return {_name(column): yes, f"not-{_name(column)}": no}
    return {level: level for level in levels}


def _task(found: Guess) -> Iterator[str]:
    yield "# Drafted from the data. Settle and delete each TODO, and run gems check on this file."
    yield "# Times are in ms. Keys with no [table] above them must stay here, at the top.\n"
    yield f"{TODO} say what people were asked to do."
    yield 'description = ""'
    if not found.responses:
        yield f"{TODO} name the responses. The data do not show them."
    elif _are_keys(found):
        yield f"{TODO} name the responses for what they mean, here and under keys below."
    yield f"responses = {toml(list(_responses(found)) or ['left', 'right'])}"
    yield f"{TODO} give the time that people had to respond, if there was a limit."
    yield "# deadline = 2000"
    if found.factors:
        yield f"\n{TODO} check that these are the factors, whose levels cross as conditions."
        yield "[factors]"
    for column, levels in found.factors.items():
        yield f"{_name(column)} = {toml(list(_levels(column, levels)))}"


def _stimuli(found: Guess) -> Iterator[str]:
    yield f"{TODO} say what was on screen, and when. A model knows nothing else about a trial."
    yield '# Give an onset, or after = "STIMULUS" with a gap; and a duration, if it goes off.'
    yield "# Response time counts from the last onset. Each part or feature of a display that"
    yield "# people might attend to is a stimulus of its own, such as a word and its ink."
    yield "[stimuli]"
    for column, cells in found.stimuli.items():
        is_list = any(re.fullmatch(r"\[.*,.*\]|\S{1,2}([ ,;]+\S{1,2})+", cell) for cell in cells)
        table: dict[str, object] = {"onset": 0} | ({"list": True} if is_list else {})
        table |= {"label": f"the {words(column)}"} if " " in words(column) else {}
        yield f"{_name(column)} = {toml(table)}  # {_some(cells)}"
    if not found.stimuli:
        yield "target = { onset = 0 }\n"
        yield f"{TODO} list the kinds of trial. If columns hold the stimuli, use shown instead."
        yield '# Add an entry for each condition, as in when = { FACTOR = "LEVEL" }.'
        yield "[[trials]]"
        yield f"draw = {toml({'answer': list(_responses(found)) or ['left', 'right']})}"
        yield 'show = { target = "$answer" }'
        yield 'correct = "$answer"'


def _data(found: Guess, file: str | list[str]) -> Iterator[str]:
    options = found.options
    renamed = [_levels(column, levels).items() for column, levels in found.factors.items()]
    values = {
        "file": file,
        "sheet": options.sheet,
        "columns": options.columns,
        "participant": options.participant,
        "condition": {_name(column): column for column in found.factors},
        "levels": {level: cell for own in renamed for level, cell in own if level != cell},
        "shown": {_name(column): column for column in found.stimuli},
        "response": options.response,
        "correct_response": options.correct_response,
        "keys": {name: key for name, key in _responses(found).items() if _are_keys(found)},
        "correct": options.correct,
        "codes": options.codes,
        "response_time": options.response_time,
        "unit": options.response_time and options.unit,
    }
    yield "[human.data]"
    if options.several:
        yield f"{TODO} check that all the columns in the lists below hold trials of this task."
    for key, value in (values | options.several).items():
        doubt = f"  {TODO} check what these cells mean." * (key == "codes")
        if value:
            yield f"{key} = {toml(value)}{doubt}"
    if found.stimuli:
        yield "# To rename what was shown, as after the response that it suggests:"
        yield '# items.STIMULUS = { left = ["CELL", "CELL"], right = "CELL", none = "CELL" }'
    yield "# trim = [150, 3000]   # to leave out faster and slower responses"


def _notes(found: Guess) -> Iterator[str]:
    if found.dropped:
        yield "# These rows are left out without being asked for:"
        yield from (f"#   {n:,} {printable(why, 90)}" for why, n in found.dropped.items())
    if found.others:
        yield "# Other columns that vary, for condition, shown, keep or drop:"
    for column, cells in list(found.others.items())[:_OTHERS_SHOWN]:
        yield f"#   {printable(column)}: {_some(cells)}"


def _some(cells: list[str]) -> str:
    shown = ", ".join(printable(cell, 20) for cell in cells[:_CELLS_SHOWN])
    return shown + ", …" * (len(cells) > _CELLS_SHOWN)


def _pattern(paths: list[Path], folder: Path) -> str | list[str]:
    """A pattern for exactly these files if there is a simple one, so that it names nobody."""
    names = [_relative(path, folder) for path in paths]
    if len(names) == 1:
        return names[0]
    if len({name.count("/") for name in names}) == 1:
        parts = list(zip(*(name.split("/") for name in names), strict=True))
        for keeps_ends in (False, True):
            pattern = "/".join(_wildcard(own, keeps_ends) for own in parts)
            if _resolved(data_files(folder, [pattern])) == _resolved(paths):
                return pattern
    return names


def _wildcard(names: Sequence[str], keeps_ends: bool) -> str:
    if len(set(names)) == 1:
        return names[0]
    start = os.path.commonprefix(names)  # noqa: RUF071
    end = os.path.commonprefix([name[len(start) :][::-1] for name in names])[::-1]  # noqa: RUF071
    return f"{start}*{end}" if keeps_ends else f"*{Path('x' + end).suffix}"


def _resolved(paths: Iterable[Path]) -> set[Path]:
    return {path.resolve() for path in paths}


def _relative(path: Path, folder: Path) -> str:
    # On Windows there is no relative path to another drive.
    with suppress(ValueError):
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    return path.resolve().as_posix()
