"""Tables as values, and as CSV, Markdown and LaTeX. In each, a user's text stays text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gems_lang.errors import on_one_line
from gems_lang.plumbing.formatting import indented_table
from gems_lang.results import Result

Cell = str | int | float | None

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "#$%&_{}"}
    # After a row's \\, a bare [ or * would be read as its argument.
    | {"[": "{[}", "]": "{]}", "*": "{*}", "±": r"$\pm$", "–": "--", "’": "'", "“": "``", "”": "''"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"×": r"$\times$", "−": "$-$", "·": r"$\cdot$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_LONGEST_UNWRAPPED, _PROSE = 40, "p{20em}"
# In characters: a sheet, the longest cell that a page keeps on one line, and a longer one's room.
_PAPER_WIDTH, _LONGEST_WHOLE, _WRAPPED = 110, 30, 18
_SHRINK_TO_FIT = (
    r"\providecommand{\resizebox}[3]{#3}",
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
)


@dataclass(frozen=True)
class Table(Result):
    """Rows under a header. The first `left` columns hold text, and the rest figures."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    left: int = 1

    @property
    def cells(self) -> list[list[str]]:
        """The header and the rows, as people read them."""
        return [[cell_text(cell) for cell in row] for row in (self.header, *self.rows)]

    @property
    def panels(self) -> list[list[list[str]]]:
        """The cells in parts that each fit a sheet of paper, and each repeat the text columns."""
        cells = self.cells
        columns = list(zip(*cells, strict=True))
        widths = [_least_width(column) for column in columns]
        room = _PAPER_WIDTH - sum(widths[: self.left])
        parts: list[list[int]] = [[]]
        for index in range(self.left, len(columns)):
            if parts[-1] and sum(widths[one] for one in [*parts[-1], index]) > room:
                parts.append([])
            parts[-1].append(index)
        return [[row[: self.left] + [row[i] for i in part] for row in cells] for part in parts]

    def _rows(self) -> dict[str, list[Cell]]:
        return {name: [row[index] for row in self.rows] for index, name in enumerate(self.header)}

    def _record(self) -> list[dict[str, Cell]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]

    def to_csv(self) -> str:
        """Figures in full. An apostrophe precedes text that a spreadsheet would calculate."""
        file = io.StringIO()
        csv.writer(file, lineterminator="\n").writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            for row in (self.header, *self.rows)
        )
        return file.getvalue()

    def to_markdown(self) -> str:
        header, *rows = (list(map(_markdown, row)) for row in self.cells)
        rule = ["---" if column < self.left else "---:" for column in range(len(header))]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        parts = f"**{_markdown(self.title)}**", grid, _markdown(self.note)
        return "\n\n".join(filter(None, parts)) + "\n"

    def to_latex(self) -> str:
        """A table environment that needs no package. With graphicx, it shrinks to fit the page."""
        header, *rows = (" & ".join(map(latex_text, row)) + r" \\" for row in self.cells)
        # LaTeX numbers its tables itself.
        title = re.sub(r"^Table \d+\. ", "", self.title)
        caption = latex_text(cell_text(f"{title}. {self.note}"))
        widths = [max(map(len, column)) for column in zip(*self.cells, strict=True)]
        columns = "".join(_PROSE if n > _LONGEST_UNWRAPPED else "l" for n in widths[: self.left])
        columns += "r" * (len(widths) - self.left)
        opening = r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", *_SHRINK_TO_FIT
        grid = rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"
        return "\n".join([*opening, *grid, r"\end{tabular}}", r"\end{table}", ""])

    def __str__(self) -> str:
        return "\n".join([self.title, *indented_table(self.cells, self.left)])

    def _caption(self) -> str:
        return self.title


def table_of(title: str, rows: Sequence[dict[str, Any]]) -> Table:
    """A table with a column for every key that any of the rows has."""
    header = list(dict.fromkeys(key for row in rows for key in row))
    return Table(title, header, [[row.get(key) for key in header] for row in rows])


def _least_width(column: Sequence[str]) -> int:
    """In characters, with its padding. A header wraps, and so does a long text."""
    words = [*column[0].split(), *column[1:]]
    longest = max(map(len, words), default=0)
    return (longest if longest <= _LONGEST_WHOLE else _WRAPPED) + 2


def cell_text(cell: Cell) -> str:
    """A cell on one line, with a fraction to three places."""
    if isinstance(cell, str):
        return on_one_line(cell).strip()
    if cell is None:
        return "–"
    return f"{cell:z.3f}" if isinstance(cell, float) else f"{cell:,}"


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it stands."""
    return text.translate(_LATEX)


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", cell_text(text))
