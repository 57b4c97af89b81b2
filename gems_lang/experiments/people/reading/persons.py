"""Whose trial each row is."""

from __future__ import annotations

from collections.abc import Collection
from os.path import commonpath
from pathlib import Path

import numpy as np

from gems_lang.experiments.items import Item, written
from gems_lang.experiments.keys import as_list, toml
from gems_lang.experiments.people.columns import Column, bare, joined, meaning, words
from gems_lang.experiments.people.options import DataOptions
from gems_lang.experiments.people.reading import software
from gems_lang.experiments.people.reading.files import SECTION
from gems_lang.experiments.people.reading.sheets import Sheet

_SEVERAL = 5


def participants(sheet: Sheet, options: DataOptions, named: Collection[str]) -> Column:
    """Each row's participant, or "" if the column of participants does not say."""
    if options.participant:
        parts = [_labels(sheet, name) for name in as_list(options.participant)]
        return joined(parts, lambda *cells: "-".join(cells) if all(cells) else "")
    name = people_column(sheet, named)
    by_file = _file_labels(sheet.file)
    if name is None:
        return by_file
    labels = _labels(sheet, name)
    # Lab software offers everybody the same number, so there the file's name is the safer guide.
    shared = sheet.file.somewhere(labels.codes != _first_in_file(sheet, labels))
    unsure = ~labels.where(bool) | labels.holds(software.DEFAULT_NUMBERS[:1])
    unsure |= labels.holds(software.DEFAULT_NUMBERS) & (len(labels.distinct()) == 1)
    unsure &= ~shared & (not _in_every_name(sheet, labels))
    choice = Column(["", "file"], unsure.astype(np.int64))
    return joined([labels, by_file, choice], lambda label, file, which: file if which else label)


def people_column(sheet: Sheet, named: Collection[str] = ()) -> str | None:
    """The column that tells people apart, going by its name and its cells."""
    surely = [
        name
        for wording in software.PEOPLE
        for name, column in sheet.named(wording).items()
        if name not in named and column.where(bare).any()
    ]
    if surely:
        return next(
            (name for name in surely if len(_labels(sheet, name).distinct()) > 1), surely[0]
        )
    doubtful = []
    for name in [name for name in sheet.columns if name not in named]:
        labels, is_likely = _labels(sheet, name), software.PERHAPS_PEOPLE(name)
        count, stretches = len(labels.distinct()), np.count_nonzero(np.diff(labels.codes)) + 1
        is_unbroken = stretches <= max(count, len(sheet.file.distinct()))
        if (is_likely or name == SECTION) and 1 < count <= len(sheet) / 2:
            if is_likely and is_unbroken:
                return name
            doubtful.append(name)
        elif is_unbroken and _SEVERAL <= count <= len(sheet) / 10:
            doubtful += [name] * (not software.describes_trials(name))
    if doubtful and len(sheet.file.distinct()) == 1:
        raise sheet.error(
            f"the column {doubtful[0]} may tell people apart. If so, add participant = "
            f"{toml(doubtful[0])}. If all rows are one person's, add drop = "
            f"{toml({name: [] for name in doubtful})}.",
            0,
        )
    return None


def _labels(sheet: Sheet, name: str) -> Column:
    """07 and 7 are one person. Where a file names one person only, all its rows are theirs."""
    spellings: dict[Item, str] = {}

    def label(cell: str) -> str:
        return bare(cell) and spellings.setdefault(meaning(cell), str(written(cell)))

    labels = sheet.columns[name].renamed(label)
    filled = labels.where(bool)
    if filled.all():
        return labels
    some = np.full(len(sheet.file.cells), labels.cells.index(""))
    some[sheet.file.codes[filled]] = labels.codes[filled]
    own = some[sheet.file.codes]
    several = sheet.file.somewhere(filled & (labels.codes != own))
    return Column(labels.cells, np.where(several, labels.codes, own))


def _first_in_file(sheet: Sheet, labels: Column) -> np.ndarray:
    starts = np.searchsorted(sheet.file.codes, sheet.file.codes)
    return labels.codes[starts]


def _in_every_name(sheet: Sheet, labels: Column) -> bool:
    """Whether the files are named after their one label, as E-Prime names one person's sessions."""
    names = [words(Path(file).stem).split() for file in sheet.file.distinct()]
    label = meaning(labels[0])
    return len(names) > 1 and all(label in map(meaning, name) for name in names)


def _file_labels(files: Column) -> Column:
    """A file is one person's. So are names that differ only in a session or a run."""
    paths = {file: Path(file).absolute() for file in files.distinct()}
    root = commonpath([path.parent for path in paths.values()])
    short = len({path.stem for path in paths.values()}) == len(paths)

    def label(file: str) -> str:
        path = paths[file].relative_to(root).with_suffix("")
        if person := software.PERSON_IN_PATH.search(path.as_posix()):
            return person[0]
        rest = software.SESSION_IN_PATH.sub("", path.as_posix()).strip("-_ /")
        if rest and rest != path.as_posix():
            return rest
        return path.name if short else path.as_posix()

    return files.renamed(label)
