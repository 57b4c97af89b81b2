"""The [human] table of a definition, with its data read and nothing in it that names anybody."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import cast

from gems_lang.errors import GemsError
from gems_lang.experiments.definition import DataTable, Definition, HumanTable
from gems_lang.experiments.items import WITHHOLD
from gems_lang.experiments.keys import Mistake, Table, as_list
from gems_lang.experiments.people.figures import FIGURES
from gems_lang.experiments.people.options import KEY, DataOptions
from gems_lang.experiments.people.reading.software import names_people
from gems_lang.experiments.people.records import HumanTrials
from gems_lang.experiments.trials.blocks import rows_of
from gems_lang.experiments.trials.conditions import design

_PRIVATE = ("file", "sheet", "exclude")


def fill_in_trials(definition: Definition, folder: Path) -> list[Path]:
    """Read or restore the definition's human trials. Returns the files and folders consulted."""
    human = definition["human"]
    read = _read(definition, folder) if "trials" not in human else []
    if not isinstance(human["trials"], HumanTrials):
        human["trials"] = _restored(human)
    data = human.get("data", {})
    people = as_list(data.get("participant"))
    if "file" in data:
        human["trials"] = replace(human["trials"], source=data)
    if data:
        shared: Table = {key: one for key, one in data.items() if key not in _PRIVATE}
        for key in shared.keys() & {"keep", "drop"}:
            shared[key] = {n: v for n, v in shared[key].items() if not names_people(n, people)}
        human["data"] = cast(DataTable, shared)
    if "rows" in human:
        dropped: Counter[str] = Counter()
        for reason, count in human["rows"]["dropped"].items():
            dropped[_unnamed(reason, people)] += count
        human["rows"] = human["rows"] | {"dropped": dict(dropped)}
    return read


def _unnamed(reason: str, people: list[str]) -> str:
    """A reason for dropping rows, without the labels of participants."""
    match = re.match("where (.+?) is ", reason)
    if match and names_people(match[1], people):
        return f"of participants left out by the column {match[1]}"
    return re.sub(r"^(of participants below \S+) .*", r"\1", reason)


def _restored(human: HumanTable) -> HumanTrials:
    try:
        trials = HumanTrials.from_json(cast(Table, human["trials"]))
    except GemsError as error:
        raise Mistake(error.cause, ("human", "trials")) from None
    low, high = human.get("data", {}).get("trim", trials.kept)
    return replace(trials, kept=(float(low), float(high)))


def _read(definition: Definition, folder: Path) -> list[Path]:
    from gems_lang.experiments.people.reading.data import DataContext, read_human_data
    from gems_lang.experiments.people.reading.files import data_files, searched_folders

    human = definition["human"]
    if human.keys() & {"conditions", *FIGURES}:
        raise Mistake("give either typed figures or a data file, not both", KEY)
    options = DataOptions.of(human["data"])
    if not options.file:
        raise Mistake('file is missing. Add it, as in: file = "results.csv"', KEY)
    patterns = as_list(options.file)
    paths = data_files(folder, patterns)
    if missing := [path for path in paths if not path.exists()]:
        raise Mistake(f"{missing[0]}: there is no such file", (*KEY, "file"))
    is_open = options.condition and not definition.keys() & {"factors", "conditions"}
    deadline = definition.get("deadline")
    task = DataContext(
        {} if is_open else design(definition),
        tuple(map(str, definition["responses"])),
        _withholds(definition),
        deadline if isinstance(deadline, int) else None,
    )
    human["trials"], human["rows"], factors = read_human_data(paths, options, task)
    if factors:
        definition["factors"] = factors
    human["data"] = human["data"] | {"file": [str(folder / name) for name in patterns]}
    return [*paths, *searched_folders(folder, patterns)]


def _withholds(definition: Definition) -> bool:
    """Whether the trials that the file lists include some without a response."""
    entries: list[Mapping[str, object]] = [*definition.get("trials", []), *rows_of(definition)]
    return any(str(entry.get("correct", "")).casefold() == WITHHOLD for entry in entries)
