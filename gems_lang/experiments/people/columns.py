"""Columns of text, and what their cells say, however they are spelt."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gems_lang.experiments.items import Item, written
from gems_lang.plumbing.arrays import Indices, Mask

_MISSING = frozenset(
    {"", "none", "na", "n/a", "<na>", "#n/a", "#null!", "nan", "null", "undefined", "[]"}
    | {"-", "--", "–", "—", "."}
)
# Spreadsheets write truth values in the user's language.
_TRUTHS = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero", "waar"), 1) | dict.fromkeys(
    ("false", "falsch", "faux", "falso", "onwaar"), 0
)
_ONE_IN_BRACKETS = re.compile(r"""\[\s*(?:u?'([^']*)'|"([^"]*)"|([^'",]*))\s*\]""")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")


@dataclass(frozen=True, eq=False)
class Column:
    """Each distinct cell once, and for each row which of them it holds. So a rule about cells
    runs once for each distinct cell, however many rows there are."""

    cells: Sequence[str]
    codes: Indices

    @classmethod
    def of(cls, cells: Iterable[str]) -> Column:
        """The column that holds these cells."""
        places: dict[str, int] = {}
        codes = [places.setdefault(cell, len(places)) for cell in cells]
        return cls(list(places), np.array(codes, dtype=np.int64))

    def __getitem__(self, row: int) -> str:
        return self.cells[self.codes[row]]

    def __iter__(self) -> Iterator[str]:
        return map(self.cells.__getitem__, self.codes.tolist())

    def rows(self, chosen: Mask | Indices | slice) -> Column:
        """Some of the rows."""
        return Column(self.cells, self.codes[chosen])

    def distinct(self) -> list[str]:
        """The cells that some row holds."""
        return [self.cells[code] for code in self._used().tolist()]

    def map(self, rule: Callable[[str], object], kind: type = int) -> NDArray[Any]:
        """What a rule gives for each row."""
        results: NDArray[Any] = np.zeros(len(self.cells), dtype=kind)
        results[self._used()] = list(map(kind, map(rule, self.distinct())))
        return results[self.codes]

    def where(self, rule: Callable[[str], object]) -> Mask:
        """The rows whose cell passes a test."""
        return self.map(rule, bool)

    def holds(self, values: Iterable[object]) -> Mask:
        """The rows whose cell means one of the values."""
        meanings = set(map(meaning, values))
        return self.where(lambda cell: meaning(cell) in meanings)

    def renamed(self, rule: Callable[[str], str]) -> Column:
        """The column with each cell replaced. Cells that become alike are one."""
        places: dict[str, int] = {}
        codes = self.map(lambda cell: places.setdefault(rule(cell), len(places)))
        return Column(list(places), codes)

    def somewhere(self, chosen: Mask) -> Mask:
        """The rows whose cell also stands on one of the chosen rows."""
        return np.bincount(self.codes[chosen], minlength=len(self.cells))[self.codes] > 0

    def _used(self) -> Indices:
        return np.flatnonzero(np.bincount(self.codes))


def combinations(*codes: Indices) -> tuple[Indices, Indices]:
    """The first row of each combination of some codes, in the order in which they appear, and
    each row's index among them."""
    joint = np.zeros(len(codes[0]), dtype=np.int64)
    for one in codes:
        spread = joint * (int(one.max(initial=0)) + 2) + one + 1
        _, first, joint = np.unique(spread, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[joint]


def joined(columns: Sequence[Column], rule: Callable[..., str]) -> Column:
    """The column that a rule makes from each row's cells in several."""
    first, codes = combinations(*(one.codes for one in columns))
    made = Column.of(rule(*(one[row] for one in columns)) for row in first.tolist())
    return made.rows(codes)


def bare(cell: str) -> str:
    """A cell without the brackets in which PsychoPy saves a single key or time; "" if missing."""
    if cell[:1].isdecimal():
        return cell
    if cell.startswith("[") and (match := _ONE_IN_BRACKETS.fullmatch(cell)):
        cell = "".join(match.groups(""))
    cell = cell.strip()
    return "" if cell.casefold() in _MISSING else cell


def meaning(value: object) -> Item:
    """What a cell or a file's value says: 1, 1.0, "1,0" and TRUE are one, and so are all ways of
    saying that something is missing."""
    word = bare(" ".join(unicodedata.normalize("NFKC", str(value)).split()).casefold())
    number = written(word.replace(",", ".").replace("−", "-"))
    return _TRUTHS.get(word, word) if isinstance(number, str) else number


def heading(name: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def words(text: str) -> str:
    """The words of a name or cell, in lower case: pracTrials.thisN is "prac trials this n"."""
    return " ".join(_WORD.findall(text)).casefold()
