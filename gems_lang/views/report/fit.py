"""A model beside people, condition by condition, with the human standard errors."""

from __future__ import annotations

import math

from gems_lang.experiments.experiment import MEASURES, Experiment, Measure
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.plumbing.formatting import text_table
from gems_lang.scoring.scores import Given, Score
from gems_lang.views.document.blocks import Block, Columns, Dot, Dots, Note
from gems_lang.views.text.scoring import beside_people, effect_line

# The title, the unit, what a value is multiplied by, and the round number that scales end on.
_MEASURES = {
    "accuracy": ("Accuracy", "%", 100, 10),
    "response_time": ("Time", "ms", 1, 50),
}
FIT_HEADER = ("condition", "accuracy (%)", "people (%)", "time (ms)", "people (ms)")


def comparisons(score: Score, experiment: Experiment) -> list[Dots]:
    """Accuracy, and response time."""
    return [_comparison(score, experiment, measure) for measure in MEASURES]


def _comparison(score: Score, experiment: Experiment, measure: Measure) -> Dots:
    title, unit, scale, step = _MEASURES[measure]
    rows, marks = [], []
    for own, condition in zip(score.conditions, experiment.conditions, strict=True):
        figures = (getattr(condition.human, name) for name in (measure, f"{measure}_error"))
        human, error = (None if value is None else scale * value for value in figures)
        name = condition.name if len(score.conditions) > 1 else "all trials"
        model = scale * getattr(own, measure)
        rows.append(Dot(name, model, human, error))
        marks += [] if math.isnan(model) else [model]
        marks += [] if human is None else [human - (error or 0), human + (error or 0)]
    marks = marks or [0]
    high = step * math.ceil(round(max(marks), 6) / step)
    # A scale of at least two steps keeps a small miss from looking large.
    low = max(0, min(step * math.floor(min(marks) / step), high - 2 * step))
    return Dots(title, unit, tuple(rows), low, max(high, low + step))


def fit_rows(score: Score) -> list[tuple[str, ...]]:
    """A row under FIT_HEADER for each condition of the experiment that a model remembers."""
    accuracy, time = comparisons(score, experiment_for(score.program))
    return [
        (condition.name, *accuracy.figures(one), *time.figures(other))
        for condition, one, other in zip(score.conditions, accuracy.rows, time.rows, strict=True)
    ]


def fit_text(score: Score) -> str:
    """The conditions as a table, and the effects. Nothing if there is only one condition."""
    if len(score.conditions) == 1:
        return ""
    table = text_table([FIT_HEADER, *fit_rows(score)])
    return "\n".join([*table, *map(effect_line, score.effects)])


def fit_in_brief(score: Score) -> str:
    """How near a model comes to people, in one line."""
    if len(score.conditions) == 1:
        return beside_people(score.conditions[0]).capitalize()
    parts = []
    for one in comparisons(score, experiment_for(score.program)):
        if gaps := [abs(row.model - row.human) for row in one.rows if row.human is not None]:
            gap = f"{max(gaps):.1f} points" if one.unit == "%" else f"{max(gaps):.0f} ms"
            parts.append(f"{one.title.lower()} within {gap}")
    return f"{' and '.join(parts).capitalize()} of people’s in every condition"


def fit_blocks(score: Score, experiment: Given = None) -> list[Block]:
    """Each measure as a table with a small plot in every row, and then any declared effects."""
    measures = comparisons(score, experiment_for(score.program, experiment))
    notes = ["± is one standard error."] * any(row.error for one in measures for row in one.rows)
    notes += [f"The effect {effect_line(one)}." for one in score.effects]
    return [Columns([[one] for one in measures]), Note(" ".join(notes))]
