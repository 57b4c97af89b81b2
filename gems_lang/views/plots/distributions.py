"""The plots by which the field judges a model: each lays its predictions over people's trials.

Model and people are counted into the same bins and summed up by the same functions. People's
error bars come from resampling participants, or trials if there are only a few participants.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.people.observed import UNKNOWN, Observations
from gems_lang.plumbing.arrays import Floats
from gems_lang.views.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


MOST_PANELS = 12
MOST_LINES = 6
QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
FEWEST_TRIALS = 20
"""People's quantiles are not drawn from fewer trials than this."""

_WRONG, _RIGHT = 0, 1
_RESAMPLES = 100
_FEWEST_PEOPLE = 5
_BARS = 36
_PEOPLE: dict[str, Any] = {"mfc": "white", "ms": 4, "lw": 0.8, "mew": 0.8}


@dataclass(frozen=True, eq=False)
class Distributions:
    """`chances` has the shape (conditions, 2, bins): a model's chance of a wrong and of a correct
    response between each pair of `edges`, in ms."""

    experiment: Experiment
    edges: Floats
    chances: Floats
    people: Observations

    @cached_property
    def counts(self) -> Floats:
        """People's trials in the same shape: first as they are, and then resampled."""
        people, shape = self.people, self.chances.shape
        # Data that record no accuracy count as correct.
        scored = people.correct != UNKNOWN
        used = np.isfinite(people.time) & (scored | ~scored.any())
        bins = np.clip(np.searchsorted(self.edges, people.time[used], "right") - 1, 0, shape[2] - 1)
        places = people.condition[used], np.abs(people.correct[used]), bins
        cells, person = np.ravel_multi_index(places, shape), people.person[used]
        if person.max(initial=0) + 1 < _FEWEST_PEOPLE:
            person = np.arange(len(cells))
        units, chance = person.max(initial=0) + 1, np.random.default_rng(0)
        weights = [np.ones(units), *chance.poisson(1, (_RESAMPLES, units))]
        counted = [np.bincount(cells, one[person], self.chances.size) for one in weights]
        return np.reshape(counted, (-1, *shape))

    @cached_property
    def expected(self) -> Floats:
        """The model's trials, if it responded as often in each condition as people did."""
        trials = self.counts[0].sum(axis=(1, 2), keepdims=True)
        return trials * _shares(self.chances, (1, 2))

    def names(self, conditions: Sequence[int]) -> list[str]:
        return [style.as_label(self.experiment.conditions[index].name, 24) for index in conditions]

    def quantiles(self, counts: Floats, levels: Floats = QUANTILES) -> Floats:
        """The times below which parts of some trials lie. Bins are the last axis of `counts`."""
        shares = _shares(counts, -1)[..., None, :]
        filled = (levels[:, None] - (shares.cumsum(-1) - shares)) / np.maximum(shares, 1e-300)
        times = np.clip(filled, 0, 1) @ np.diff(self.edges)
        return np.where(counts.any(axis=-1, keepdims=True), times + self.edges[0], np.nan)

    def below(self, counts: Floats, times: Floats) -> Floats:
        """How many of one row's trials lie below each time."""
        return np.interp(times, self.edges, np.append(0, counts.cumsum()))

    def spread_out(self, most: int) -> list[int]:
        """Up to so many conditions, from the fastest to the slowest, in the experiment's order."""
        counts = self.counts[0]
        order = np.argsort(self.quantiles(counts.sum(axis=1))[:, 2], kind="stable")
        order = order[counts[order].sum(axis=(1, 2)) > 0]
        places = np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int)
        return sorted(order[places].tolist())


def _shares(counts: Floats, axis: int | tuple[int, ...]) -> Floats:
    return counts / np.maximum(counts.sum(axis=axis, keepdims=True), 1e-300)


def _with_error(values: Floats) -> tuple[Floats, Floats]:
    """People's own values, and their standard errors over the resamples."""
    return values[0], np.ma.masked_invalid(values[1:]).std(axis=0).filled(0)


def distributions_figure(data: Distributions) -> Figure:
    """A panel for each condition, with correct responses above the line and wrong ones below."""
    shown = data.spread_out(MOST_PANELS)
    figure, panels = style.panel_grid(len(shown), 1.45)
    low, high = data.quantiles(data.counts[0, shown].sum(axis=(0, 1)), np.array([0.002, 0.99]))
    bars = np.linspace(max(0, low - (high - low) / 10), high, _BARS + 1)
    fine = np.linspace(bars[0], high, 3 * _BARS + 1)

    def density(counts: Floats, edges: Floats) -> Floats:
        rows = [np.diff(data.below(row, edges)) for row in _shares(counts, (0, 1))]
        return np.array([[-1000], [1000]]) * rows / np.diff(edges)

    people = [density(data.counts[0, index], bars) for index in shown]
    model = [density(data.expected[index], fine) for index in shown]
    top, bottom = (pick([pick(one) for one in [*people, *model]]) for pick in (np.max, np.min))
    for axes, name, theirs, ours in zip(panels, data.names(shown), people, model, strict=True):
        for row, colour, label in (
            (_RIGHT, style.BLUE, "correct"),
            (_WRONG, style.VERMILION, "wrong"),
        ):
            axes.plot(
                (fine[1:] + fine[:-1]) / 2, ours[row], color=colour, lw=1.3, label=f"Model, {label}"
            )
            axes.stairs(
                theirs[row], bars, fill=True, color=colour, alpha=0.25, label=f"People, {label}"
            )
        axes.set(xlim=(bars[0], high), ylim=(min(1.15 * bottom, -top / 10), 1.05 * top), yticks=[])
        axes.set_title(name, loc="left", fontsize=style.FONT_SIZE, y=1, pad=3)
    style.finish_grid(figure, panels, "Response time (ms)", "Density")
    return figure


def _runs_of(experiment: Experiment) -> list[list[int]]:
    """The conditions, in runs along which only the factor with the most levels changes."""
    levels = [dict(one.levels) for one in experiment.conditions]
    main = max(levels[0], key=lambda name: len({one.get(name) for one in levels}), default=None)
    runs = defaultdict(list)
    for index, own in enumerate(levels):
        runs[tuple(level for name, level in own.items() if name != main)].append(index)
    return list(runs.values())


def quantiles_figure(data: Distributions) -> Figure:
    """Five quantiles in each condition: of correct responses, and of wrong ones if they abound."""
    enough = data.counts[0].sum(axis=-1) >= FEWEST_TRIALS
    rows = [_RIGHT, *[_WRONG] * bool(enough[:, _WRONG].any())]
    runs = _runs_of(data.experiment)
    order = [index for run in runs for index in run]
    wide = len(order) > MOST_PANELS
    figure = style.new_figure(style.WIDTH, 3.2 * (len(rows) if wide else 1))
    shape = (len(rows), 1) if wide else (1, len(rows))
    panels = figure.subplots(*shape, sharey=True, squeeze=False).ravel()
    model = data.quantiles(data.expected)
    people, errors = _with_error(data.quantiles(data.counts))
    for axes, row in zip(panels, rows, strict=True):
        style.label_axes(axes, "", "Response time (ms)" * (wide or row == _RIGHT))
        colour = style.BLUE if row == _RIGHT else style.VERMILION
        for run in runs:
            places = [order.index(index) for index in run]
            axes.plot(places, model[run, row], "_-", color=colour, lw=1.2, ms=9, label="Model")
        if drawn := [index for index in order if enough[index, row]]:
            places = np.repeat([order.index(index) for index in drawn], len(QUANTILES)).tolist()
            values = people[drawn, row].ravel(), errors[drawn, row].ravel()
            axes.errorbar(
                places, *values, fmt="o", color=style.INK, label="People (± 1 SE)", **_PEOPLE
            )
        style.name_places(axes, data.names(order))
        title = "Correct responses" if row == _RIGHT else "Wrong responses"
        axes.set_title(title, loc="left", fontsize=style.FONT_SIZE)
    style.legend_below(figure, [panels[0]])
    return figure


def _overlay(
    axes: Axes, data: Distributions, curve: Callable[[Floats], Floats], index: int, name: str
) -> None:
    """`curve` gives the x and y of some points from a table of counts."""
    colour, marker = style.series_look(index)
    axes.plot(*curve(data.expected), color=colour, lw=1.4, label=name)
    (x, y), (_, error) = _with_error(np.array([curve(counts) for counts in data.counts]))
    axes.errorbar(x, y, error, color=colour, fmt=marker, **_PEOPLE)


def speed_accuracy_figure(data: Distributions) -> Figure:
    """The accuracy of each fifth of the responses, from the fastest to the slowest. Many conditions
    are pooled into the two ends of each factor."""
    figure, axes = style.one_panel(style.WIDTH * 0.8, 3.3, "Response time (ms)", "Accuracy (%)")
    shown = data.spread_out(MOST_LINES + 1)
    groups = {name: [index] for index, name in zip(shown, data.names(shown), strict=True)}
    if len(shown) > MOST_LINES:
        groups = {name: own for ends in factor_ends(data) for name, own in ends.items()}
    for number, (name, own) in enumerate(list(groups.items())[:MOST_LINES]):

        def fifths(counts: Floats, own: list[int] = own) -> Floats:
            right, every = counts[own, _RIGHT].sum(axis=0), counts[own].sum(axis=(0, 1))
            cuts = np.r_[data.edges[0], data.quantiles(every, QUANTILES[:-1] + 0.1), data.edges[-1]]
            right, made = (np.diff(data.below(one, cuts)) for one in (right, every))
            return np.array([data.quantiles(every), 100 * right / np.maximum(made, 1e-300)])

        _overlay(axes, data, fifths, number, name)
    style.legend_beside(figure, axes)
    return figure


def factor_ends(data: Distributions) -> list[dict[str, list[int]]]:
    """For each factor, the conditions of its slowest and of its fastest level, by their names."""
    conditions = data.experiment.conditions
    factors: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    counts = data.counts[0, :, _RIGHT]
    for index in np.flatnonzero(counts.any(axis=-1)).tolist():
        for factor, level in conditions[index].levels or [("", conditions[index].name)]:
            named = level if isinstance(level, str) else f"{factor} {level}"
            factors[factor][style.as_label(named, 24)].append(index)
    ends = []
    for levels in (one for one in factors.values() if len(one) > 1):
        medians = {name: data.quantiles(counts[own].sum(axis=0))[2] for name, own in levels.items()}
        fast, *_, slow = sorted(levels, key=medians.__getitem__)
        ends.append({name: levels[name] for name in (slow, fast)})
    return ends


def delta_figure(data: Distributions) -> Figure:
    """Each factor's effect on correct responses at each quantile, against that quantile's time."""
    figure, axes = style.one_panel(style.WIDTH * 0.8, 3.1, "Response time (ms)", "Effect (ms)")
    axes.axhline(0, color=style.FAINT, lw=0.8, zorder=0)
    for number, ends in enumerate(factor_ends(data)[:MOST_LINES]):

        def delta(counts: Floats, ends: dict[str, list[int]] = ends) -> Floats:
            slow, fast = (
                data.quantiles(counts[side, _RIGHT].sum(axis=0)) for side in ends.values()
            )
            return np.array([(slow + fast) / 2, slow - fast])

        _overlay(axes, data, delta, number, " – ".join(ends))
    style.legend_beside(figure, axes)
    return figure
