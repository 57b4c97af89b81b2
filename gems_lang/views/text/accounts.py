"""An account of a result in plain words and tables, for the terminal or as a page."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from gems_lang.analysis.validation.prediction import Error
from gems_lang.analysis.validation.uncertainty import Rival
from gems_lang.experiments.model import Experiment
from gems_lang.language.formatting import PAGE_WIDTH, counted, ms, percent
from gems_lang.scoring.scores import Score
from gems_lang.views.report.fit import fit_view
from gems_lang.views.report.page import Section, page, section
from gems_lang.views.text.tables import Table, cell_text

Block = str | Table | None
"""A paragraph or a table. Markup is for the page only, and None is left out."""

ERROR_HEADER = ("error", "in accuracy", "in time")
ERROR_NOTE = (
    "Accuracy and time give the root mean square miss over conditions. The error is their "
    "average, each taken as a percentage of the mean human figure."
)
_MOST_RIVALS = 10


@dataclass(frozen=True)
class Account:
    """`lead` is the finding. The terminal shows it with the first part; a page shows all parts."""

    title: str
    lead: str
    parts: Mapping[str, Sequence[Block]]

    def text(self) -> str:
        return blocks_text([self.lead, *next(iter(self.parts.values()))])

    def html(self, more: Sequence[Section] = ()) -> str:
        parts = [section(title, *blocks) for title, blocks in self.parts.items() if any(blocks)]
        return page(self.title, self.lead, [*parts, *more])


def blocks_text(blocks: Iterable[Block]) -> str:
    """Blocks as the terminal shows them."""
    shown = (block for block in blocks if block and not isinstance(block, Markup))
    return "\n\n".join("\n".join(_lines(block)) for block in shown)


def _lines(block: str | Table) -> Iterator[str]:
    if isinstance(block, Table):
        yield str(block)
        yield from textwrap.wrap(
            block.note, PAGE_WIDTH, initial_indent="  ", subsequent_indent="  "
        )
    else:
        yield textwrap.fill(cell_text(block), PAGE_WIDTH, break_on_hyphens=False)


def error_cells(error: Error) -> tuple[str, str, str]:
    """An error under `ERROR_HEADER`."""
    points = "–" if error.accuracy is None else f"{100 * error.accuracy:.1f} points"
    return percent(error.overall), points, ms(error.response_time)


def model_beside(name: str, score: Score, experiment: Experiment) -> Markup:
    """A model, and its figures beside the human ones."""
    heading = Markup("<p><b>{}.</b> <code>{}</code></p>").format(name, str(score.program))
    return heading + fit_view(score, experiment)


def legend(descriptions: Sequence[str]) -> Table:
    """What the strategies' numbers stand for."""
    rows = [(f"Strategy {number}", text) for number, text in enumerate(descriptions, 1)]
    return Table("The strategies", ("strategy", "how it decides"), rows, left=2)


def rivals_blocks(rivals: Sequence[Rival]) -> list[Block]:
    """Which strategies the data cannot tell apart."""
    if len(rivals) < 2:
        return []
    if rivals[0].distance is None:
        return [
            "The human figures have no standard errors, so they give no ground for preferring one "
            "of these strategies to another. Name the trials under [human.data], or type in the "
            "errors."
        ]
    tied = [one for one in rivals if one.tied]
    models = counted(sum(one.tied for one in tied), "model")
    verdict = (
        f"The data cannot tell {len(tied):,} of the {len(rivals):,} strategies apart: {models} of "
        "theirs fit as well as the closest one, within the noise in the data."
        if len(tied) > 1
        else f"The data favour strategy {tied[0].number}: every model of the other strategies "
        "fits reliably worse than its closest one."
    )
    rows = [
        (
            f"Strategy {one.number}",
            "not told apart" if one.tied else "fits reliably worse",
            f"{one.distance:.2f}",
            f"{one.tied:,} of {one.count:,}",
        )
        for one in rivals[: max(_MOST_RIVALS, len(tied))]
    ]
    note = (
        "The miss is that of a strategy's closest model, in standard errors: about 1 or less is "
        "within noise. Unlike fitness, it takes no account of size."
    )
    if rest := len(rivals) - len(rows):
        note += f" Not listed: {rest:,} more that fit reliably worse."
    header = ("strategy", "verdict", "miss", "models that tie")
    return [verdict, Table("Closest to the data first", header, rows, note, left=2)]
