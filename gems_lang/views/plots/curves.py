"""Figures of a search: fitness and its parts by generation, and models' fits beside people's."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from gems_lang.experiments.experiment import Experiment
from gems_lang.scoring.scores import Score
from gems_lang.search.history import Generation
from gems_lang.views.document.blocks import Dots
from gems_lang.views.plots import style
from gems_lang.views.report.fit import comparisons

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TERMS = {
    "fitness": ("Fitness", style.INK, "-"),
    "accuracy_term": ("Accuracy term", style.BLUE, "--"),
    "time_term": ("Time term", style.VERMILION, "-."),
    "size_term": ("Size term", style.GREEN, ":"),
}
# Fitness is drawn on a scale that is linear up to here and logarithmic beyond.
_LINEAR_FITNESS = 0.03
_FITNESS_TICKS = (0, 0.03, 0.1, 0.3, 1)


def phase_changes(history: Sequence[Generation]) -> dict[int, int]:
    """The generation at which each later phase begins."""
    return {now.phase: now.generation for old, now in pairwise(history) if now.phase != old.phase}


def curves_figure(histories: Mapping[str, Sequence[Generation]]) -> Figure:
    """A panel for each named run: the fitness of its leading model, and that fitness's terms."""
    figure, panels = style.panel_grid(len(histories), 1.85, 0.2)
    records = [record for history in histories.values() for record in history]
    terms = [term for term in _TERMS if any(getattr(record, term) for record in records)]
    last = max(1, *(record.generation for record in records))
    top = 2 * max(_LINEAR_FITNESS, *(record.fitness for record in records))
    for axes, (name, history) in zip(panels, histories.items(), strict=True):
        axes.set_title(style.as_label(name, 32), loc="left", fontsize=style.FONT_SIZE, y=1)
        axes.set_yscale("symlog", linthresh=_LINEAR_FITNESS, linscale=0.6)
        axes.set_yticks(_FITNESS_TICKS, [f"{tick:g}" for tick in _FITNESS_TICKS])
        axes.minorticks_off()
        axes.set(xlim=(0, 1.04 * last), ylim=(-_LINEAR_FITNESS / 15, top))
        _curves(axes, history, terms)
    style.finish_grid(figure, panels, "Generation", "Fitness (lower is better)")
    return figure


def _curves(axes: Axes, history: Sequence[Generation], terms: Sequence[str]) -> None:
    generations = [record.generation for record in history]
    for term in terms:
        label, colour, dashes = _TERMS[term]
        values = [getattr(record, term) for record in history]
        marker = "o" if len(history) == 1 else ""
        axes.plot(generations, values, color=colour, ls=dashes, lw=1.2, marker=marker, label=label)
    for phase, generation in phase_changes(history).items():
        axes.axvline(generation, color=style.GREY, lw=0.7, zorder=0, label="Phase 2 or 3 begins")
        axes.text(
            generation,
            0.98,
            f" {phase} ",
            transform=axes.get_xaxis_transform(),
            ha="left" if phase % 2 else "right",
            va="top",
            color=style.GREY,
            fontsize=style.FONT_SIZE - 1,
        )


def fit_figure(scores: Mapping[str, Score], experiment: Experiment) -> Figure:
    """Named models beside people in each condition, with the human standard errors if known."""
    figure = style.new_figure(style.WIDTH, 3.2)
    measures = zip(*(comparisons(score, experiment) for score in scores.values()), strict=True)
    for axes, models in zip(figure.subplots(1, 2), measures, strict=True):
        _fit_panel(axes, dict(zip(scores, models, strict=True)))
    style.legend_beside(figure, figure.axes[1])
    return figure


def _fit_panel(axes: Axes, models: Mapping[str, Dots]) -> None:
    first = next(iter(models.values()))
    rows = first.rows
    style.label_axes(axes, "Condition", f"{first.title} ({first.unit})")
    step = 0.5 / len(models)
    for index, (name, one) in enumerate(models.items()):
        colour, marker = style.series_look(index)
        places = [place + step * (index + 1) - 0.2 for place in range(len(rows))]
        values = [row.model for row in one.rows]
        axes.plot(places, values, marker, color=colour, ms=4, label=style.as_label(name, 24))
    known = any(row.error for row in rows)
    axes.errorbar(
        [place - 0.25 for place in range(len(rows))],
        [math.nan if row.human is None else row.human for row in rows],
        [row.error or 0 for row in rows] if known else None,
        fmt="o",
        color=style.INK,
        mfc="white",
        lw=1,
        label="People" + " (± 1 SE)" * known,
    )
    style.name_places(axes, [style.as_label(row.name, 20) for row in rows])
    pad = (first.high - first.low) / 20
    every = [row.model for one in models.values() for row in one.rows]
    axes.set_ylim(min(first.low, *every) - pad, max(first.high, *every) + pad)
