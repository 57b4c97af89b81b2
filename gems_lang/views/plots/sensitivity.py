"""A model's sensitivity to its operator times, as a figure and as the rows of a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gems_lang.analysis.timing.sensitivity import Sensitivity, TimeSensitivity
from gems_lang.views.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Fitness is drawn up to this many times the threshold, so that the good part stays readable.
_HEADROOM = 3


def span_text(lowest: int, highest: int | None) -> str:
    """A range of times: "80 to 120 ms", "80 ms or more" or "any"."""
    if highest is None:
        return f"{lowest} ms or more" if lowest else "any"
    return f"only {lowest} ms" if lowest == highest else f"{lowest} to {highest} ms"


def sensitivity_rows(result: Sensitivity) -> list[tuple[str, str, str, str, str]]:
    """A header, and a row for each operator time."""
    return [("time", "now", "fit depends on it", "RT gain per ms", "stays good for")] + [
        (
            one.name,
            f"{one.ms} ms",
            "yes" if one.matters else "no",
            f"{one.slope:.4g}",
            good_span(one),
        )
        for one in result.times
    ]


def good_span(one: TimeSensitivity) -> str:
    """The range in which a model stays good."""
    return "not good now" if one.lowest is None else span_text(one.lowest, one.highest)


def sensitivity_figure(result: Sensitivity) -> Figure:
    """Fitness against each operator time, with the range in which the model stays good."""
    figure, panels = style.panel_grid(len(result.times), 1.6, 0.2)
    top = max(_HEADROOM * result.good, 1.5 * result.score.fitness) or 1.0
    bottom, margin = 0.0, result.good - result.score.fitness
    if result.score.good is None:
        bottom, top = result.good - _HEADROOM * margin, result.good + _HEADROOM * margin
    for axes, one in zip(panels, result.times, strict=True):
        axes.set_ylim(bottom, top)
        axes.locator_params("y", nbins=3)
        _panel(axes, one, result)
    style.finish_grid(figure, panels, "Operator time (ms)", "Fitness")
    return figure


def _panel(axes: Axes, one: TimeSensitivity, result: Sensitivity) -> None:
    times, fitness = zip(*one.curve, strict=True)
    axes.plot(times, fitness, color=style.BLUE, linewidth=1.3, label="Fitness, other times fixed")
    axes.plot(
        one.ms, result.score.fitness, "o", color=style.INK, ms=4, clip_on=False, label="Time in use"
    )
    axes.axhline(result.good, color=style.GREY, lw=0.8, linestyle="--", label="Threshold for good")
    if one.lowest is not None:
        end = times[-1] if one.highest is None else one.highest
        axes.axvspan(one.lowest, end, color=style.GREEN, alpha=0.18, lw=0, label="Stays good")
    axes.set_xlim(0, times[-1])
    title = f"{one.name}: {good_span(one) if one.matters else 'no effect'}"
    axes.set_title(style.as_label(title, 36), loc="left", fontsize=style.FONT_SIZE - 1, y=1)
