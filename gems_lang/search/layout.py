"""The records that search kernels work on.

A search gives each production its own operator row, so a cell of code also says how the grammar
derived its node.
"""

from __future__ import annotations

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gems_lang.machine.kernels.layout import Fit


@dataclass
class ProductionRow:
    """A production. Its children's rules start at `GrammarTables.children[children]`."""

    rule: int = 0
    effect: int = 0
    arity: int = 0
    children: int = 0
    smallest: int = 0
    weight: float = 0.0


@dataclass
class WeightedDraw:
    """A weighted draw among `GrammarTables.entries[start : start + count]` (the alias method).

    `widest` is the most children that any of its forms takes.
    """

    start: int = 0
    count: int = 0
    widest: int = 0


@dataclass
class AliasEntry:
    """Gives `form` if a 32-bit draw falls below `below`, else `other`."""

    below: int = 0
    form: int = 0
    other: int = 0


# Each rule has one weighted draw of each kind, at DRAW_KINDS * rule + kind.
ANY_FORM = 0
SMALLEST_FORM = 1
BRANCHING_FORM = 2
DRAW_KINDS = 3


class GrammarTables(NamedTuple):
    """A search space, as kernels read it. Rule 0 is the whole model."""

    forms: Sequence[ProductionRow]
    children: Sequence[int]
    draws: Sequence[WeightedDraw]
    entries: Sequence[AliasEntry]


@dataclass
class OpenNode:
    """A subtree under construction, and how many of its children it has."""

    start: int = 0
    filled: int = 0


@dataclass
class Individual(Fit):
    """An individual: where its code starts, and how it scored.

    `signature` is a hash of how it decides. `family` and `niche` are its places in an archive.
    """

    start: int = 0
    size: int = 0
    fitness: float = 0.0
    signature: int = 0
    family: int = 0
    niche: int = 0


@dataclass
class RunStatus:
    """A run's single values. `seed` is the state of its random stream."""

    seed: int = 0
    max_size: int = 0
    count: int = 0
    phase: int = 0
    leader: int = 0
    good: int = 0
    nodes: int = 0
    specimens: int = 0


class SearchTables(NamedTuple):
    """What making and scoring a model needs, apart from the machine. `status` has one row.

    `size_terms` holds the size term of fitness for each size. `signatures` is a hash set of those
    of good models. `specimens` takes the code of the first good model with each signature, and is
    emptied after each generation.
    """

    status: Sequence[RunStatus]
    grammar: GrammarTables
    slots: Sequence[OpenNode]
    size_terms: Sequence[float]
    signatures: MutableSequence[int]
    specimens: MutableSequence[int]


@dataclass
class FamilyTotals:
    """Models that go about the task alike: the children that they have had, and sums over them."""

    tries: float = 0.0
    fitness: float = 0.0
    size: float = 0.0
    members: float = 0.0
    fit: float = 0.0
    small: float = 0.0


@dataclass
class TaskStandard:
    """A model can do the task if its accuracy term is at most `able`. People take `human_time`."""

    able: float = 0.0
    human_time: float = 0.0


@dataclass
class EvolvingTime:
    """An operator time that evolves, and its bounds."""

    lowest: int = 0
    highest: int = 0


@dataclass
class TimeColumns:
    """Which evolving times, or -1, give an operator row its time and its item time."""

    time: int = 0
    item_time: int = 0


class ArchiveTables(NamedTuple):
    """An archive. Its last model is the one being tried, which has the last row of `times`.

    `niches` is a hash table of model numbers from 1, and `recent` holds hashes of programs that
    were tried lately. `parts` is working space for edits. `standard` has one row.
    """

    models: Sequence[Individual]
    niches: MutableSequence[int]
    recent: MutableSequence[int]
    parts: MutableSequence[int]
    standard: Sequence[TaskStandard]
    times: MutableSequence[int]
    timings: Sequence[EvolvingTime]
    timed: Sequence[TimeColumns]
