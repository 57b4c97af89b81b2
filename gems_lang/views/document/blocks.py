"""A document: sections of blocks, which are plain values that `text` and `html` render.

    error = Section("Held-out error", ["Lower is better.", table, Notice("Only two folds.")])
    Document("Validation of dmts", "The models predict new people.", [error])

A string is a paragraph. None and "" are left out, so a block can be conditional. All text stays
text in every renderer.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from gems_lang.views.document.tables import Table


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    text: str


@dataclass(frozen=True)
class Note:
    """A paragraph in small print."""

    text: str


@dataclass(frozen=True)
class Notice:
    """A caution that stands out, and the command that answers it."""

    text: str
    command: str = ""


@dataclass(frozen=True)
class Code:
    """Lines that keep their layout. With a `file` name, a page offers to copy and to save them."""

    text: str
    kind: Literal["plain", "steps", "command", "program", "prose"] = "plain"
    file: str = ""


@dataclass(frozen=True)
class Facts:
    """Short answers by name. An answer may be a list of points. Empty ones are left out."""

    answers: Mapping[str, str | Sequence[str] | None]

    @property
    def entries(self) -> list[tuple[str, Sequence[str]]]:
        given = ((name, one) for name, one in self.answers.items() if one)
        return [(name, [one] if isinstance(one, str) else one) for name, one in given]


@dataclass(frozen=True)
class Picture:
    """One of the document's figures. It is left out if none of that name was drawn."""

    name: str
    caption: str


@dataclass(frozen=True)
class Drawing:
    """An <svg> element that this package has drawn, with its text already escaped."""

    svg: str


class Tile(NamedTuple):
    """Small JPEG images in base 64, over lines of text."""

    images: Sequence[str]
    lines: Sequence[str]


@dataclass(frozen=True)
class Gallery:
    """Tiles in rows."""

    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Bars:
    """Counts by name."""

    counts: Mapping[str, int]


class Dot(NamedTuple):
    """A model's figure, or NaN if it has none; and people's, with its standard error."""

    name: str
    model: float
    human: float | None
    error: float | None


@dataclass(frozen=True)
class Dots:
    """One measure in each condition, in `unit`. Every mark lies between `low` and `high`."""

    title: str
    unit: str
    rows: Sequence[Dot]
    low: int
    high: int

    def figures(self, row: Dot) -> tuple[str, str]:
        """The model's figure and the human one, with its standard error if that is known."""
        show = ("{:.1f}" if self.unit == "%" else "{:.0f}").format
        model = "–" if math.isnan(row.model) else show(row.model)
        human = "–" if row.human is None else show(row.human)
        return model, human + ("" if row.error is None else f" ± {show(row.error)}")

    def place(self, value: float) -> float:
        """A value's place on the scale, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 1)


class Span(NamedTuple):
    """A stretch of time, from `left` for `width` percent of its chart."""

    left: float
    width: float
    text: str = ""


class Lane(NamedTuple):
    """A stimulus or a step, the time that it takes in words, and its colours."""

    name: str
    spans: Sequence[Span]
    time: str
    fill: str
    stroke: str


@dataclass(frozen=True)
class Lanes:
    """A trial as named bars. `ticks` gives each label's place, and `zero` that of the origin."""

    title: str
    caption: str
    lanes: Sequence[Lane]
    ticks: Mapping[str, float]
    zero: float


@dataclass(frozen=True)
class SideBySide:
    """Two texts, line beside line. A line that one of them lacks is "" there."""

    names: tuple[str, str]
    rows: Sequence[tuple[str, str]]


class Series(NamedTuple):
    """How a map's marks of one kind look. `outline` holds the points of an SVG polygon."""

    name: str
    outline: str
    colour: str


@dataclass(frozen=True)
class Map:
    """Models as marks (x, y, index into `series`), each with the texts that a click shows."""

    size: tuple[int, int]
    series: Sequence[Series]
    marks: Sequence[tuple[float, float, int]]
    models: Sequence[Mapping[str, str | int]]
    strategies: Sequence[str]


@dataclass(frozen=True)
class Columns:
    """Lists of blocks that stand side by side where there is room."""

    columns: Sequence[Sequence[Block]]


@dataclass(frozen=True)
class Foldout:
    """Blocks that a page folds away, and that the terminal leaves out."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Card:
    """A numbered finding, which opens on its blocks. `anchor` is its address in the page."""

    anchor: str
    number: int
    colour: str
    heading: str
    details: Sequence[str]
    blocks: Sequence[Block]
    open: bool = False


@dataclass(frozen=True)
class Group:
    """Blocks that the terminal sets in under a line, with no blank lines between them."""

    title: str
    blocks: Sequence[Block]


Words: TypeAlias = str | Heading | Note | Notice | Code | Facts | Table | SideBySide
Chart: TypeAlias = Picture | Drawing | Gallery | Bars | Dots | Lanes | Map
Block: TypeAlias = Words | Chart | Columns | Foldout | Card | Group | None


@dataclass(frozen=True)
class Section:
    """A part of a document. Its title is also its entry in a page's menu."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """`lead` stands under the title. `brief` is what the terminal shows: by default, the lead
    and the first section. `figures` holds each picture's files, by name and then by format."""

    title: str
    lead: str
    sections: Sequence[Section]
    brief: Sequence[Block] | None = None
    figures: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict)
