"""A model beside people, condition by condition, with the human standard errors."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.model import MEASURES, Experiment, Measure
from gems_lang.language.formatting import indented_table
from gems_lang.scoring.scores import Given, Score
from gems_lang.views.report.page import render
from gems_lang.views.text.scoring import score_lines

# The title, the unit, what a value is multiplied by, and the round number that scales end on.
_MEASURES = {
    "accuracy": ("Accuracy", "%", 100, 10),
    "response_time": ("Response time", "ms", 1, 50),
}
FIT_HEADER = ("condition", "accuracy (%)", "people (%)", "time (ms)", "people (ms)")


class Row(NamedTuple):
    condition: str
    model: float
    human: float | None
    error: float | None


@dataclass(frozen=True)
class Comparison:
    """One measure in each condition, in `unit`. Every mark lies between `low` and `high`."""

    title: str
    unit: str
    rows: tuple[Row, ...]
    low: int
    high: int

    def figures(self, row: Row) -> tuple[str, str]:
        """The model's figure and the human one, with its standard error if that is known."""
        show = ("{:.1f}" if self.unit == "%" else "{:.0f}").format
        human = "–" if row.human is None else show(row.human)
        return show(row.model), human + ("" if row.error is None else f" ± {show(row.error)}")

    def place(self, value: float) -> float:
        """A value's place on the scale, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 1)


def comparisons(score: Score, experiment: Experiment) -> list[Comparison]:
    """Accuracy, and response time."""
    return [_comparison(score, experiment, measure) for measure in MEASURES]


def _comparison(score: Score, experiment: Experiment, measure: Measure) -> Comparison:
    title, unit, scale, step = _MEASURES[measure]
    rows, marks = [], []
    for own, condition in zip(score.conditions, experiment.conditions, strict=True):
        figures = (getattr(condition.human, name) for name in (measure, f"{measure}_error"))
        human, error = (None if value is None else scale * value for value in figures)
        rows.append(Row(condition.name, scale * getattr(own, measure), human, error))
        marks.append(rows[-1].model)
        marks += [] if human is None else [human - (error or 0), human + (error or 0)]
    high = step * math.ceil(round(max(marks), 6) / step)
    # A scale of at least two steps keeps a small miss from looking large.
    low = max(0, min(step * math.floor(min(marks) / step), high - 2 * step))
    return Comparison(title, unit, tuple(rows), low, max(high, low + step))


def fit_rows(score: Score) -> list[tuple[str, ...]]:
    """A row under FIT_HEADER for each condition of the experiment that a model remembers."""
    accuracy, time = comparisons(score, experiment_for(score.program))
    return [
        (one.condition, *accuracy.figures(one), *time.figures(other))
        for one, other in zip(accuracy.rows, time.rows, strict=True)
    ]


def fit_lines(score: Score) -> list[str]:
    """The lines of `score_lines`, with the human standard errors in the table of conditions."""
    head, *rest = score_lines(score)
    table = indented_table([FIT_HEADER, *fit_rows(score)]) if rest else []
    return [head, *table, *rest[len(table) :]]


def fit_view(score: Score, experiment: Given = None) -> Markup:
    """Each measure as a table with a small plot in every row, and then any declared effects."""
    measures = comparisons(score, experiment_for(score.program, experiment))
    return render("fit.html", measures=measures, effects=score.effects)
