"""How alike an experiment's items are, beside how often people confused them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gems_lang.experiments.experiment import Likeness
from gems_lang.experiments.items import Item
from gems_lang.experiments.people.observed import UNKNOWN, Observations
from gems_lang.plumbing.arrays import Floats
from gems_lang.views.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_MOST_NAMED = 24
_BANDS = 8


@dataclass(frozen=True, eq=False)
class Confusions:
    """An entry for each scored trial that showed different items: its `pair` of indices into the
    likeness table, whether the response was `wrong`, and its `time` (NaN for none)."""

    likeness: Likeness
    pair: NDArray[np.int64]
    wrong: Floats
    time: Floats

    @classmethod
    def of(
        cls, likeness: Likeness, shown: Sequence[Sequence[Sequence[Item]]], people: Observations
    ) -> Confusions:
        """`shown` holds each trial's items, by stimulus. A trial's pair is its first item and the
        other that is most like it."""
        places = {item: place for place, item in enumerate(likeness.items)}
        rows, pairs = [], []
        for row, stimuli in enumerate(shown):
            seen = [places[item] for items in stimuli for item in items if item in places]
            if people.correct[row] != UNKNOWN and (others := [i for i in seen if i != seen[0]]):
                rows.append(row)
                pairs.append((seen[0], max(others, key=likeness.values[seen[0]].__getitem__)))
        pair = np.array(pairs, np.int64).reshape(-1, 2)
        return cls(
            likeness, pair, (people.correct[rows] == 0).astype(np.float64), people.time[rows]
        )

    @cached_property
    def alike(self) -> Floats:
        """The likeness of each trial's pair."""
        return np.array(self.likeness.values)[self.pair[:, 0], self.pair[:, 1]]

    def tally(self, weights: Floats | None = None) -> Floats:
        """A square table of the sum of `weights`, or of trials, for each pair in either order."""
        table = np.zeros((len(self.likeness.items),) * 2)
        np.add.at(table, tuple(self.pair.T), 1 if weights is None else weights)
        return table + table.T


def _matrix(axes: Axes, table: Floats, names: Sequence[str], title: str) -> None:
    image = axes.imshow(np.ma.masked_invalid(table), "viridis", interpolation="none")
    style.label_axes(axes, "", "")
    axes.set_title(title, loc="left", fontsize=style.FONT_SIZE)
    named = names if len(names) <= _MOST_NAMED else []
    axes.set_xticks(range(len(named)), named, rotation=90)
    axes.set_yticks(range(len(named)), named)
    axes.spines[:].set_visible(False)
    scale = axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)))
    scale.ax.tick_params(labelsize=style.FONT_SIZE - 1)


def likeness_figure(likeness: Likeness, confusions: Confusions | None) -> Figure:
    """The likeness of each pair, with like items together, beside people's errors."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    values = np.array(likeness.values, float)
    order = leaves_list(linkage(1 - values[np.triu_indices(len(values), 1)], "average"))
    np.fill_diagonal(values, np.nan)
    tables = {"Likeness": values}
    if confusions:
        trials = confusions.tally()
        errors = 100 * confusions.tally(confusions.wrong) / np.where(trials, trials, np.nan)
        tables["People’s errors (%)"] = errors
    figure = style.new_figure(style.WIDTH * len(tables) / 2, 3.3)
    names = [style.as_label(str(likeness.items[index]), 16) for index in order]
    for index, (title, table) in enumerate(tables.items(), 1):
        _matrix(figure.add_subplot(1, len(tables), index), table[order][:, order], names, title)
    return figure


def confusions_figure(confusions: Confusions) -> Figure:
    """People's errors, and the time of their correct responses, in bands of likeness."""
    alike = confusions.alike
    cuts = np.unique(alike)[1:]
    if len(cuts) >= _BANDS:
        cuts = np.unique(np.quantile(alike, np.arange(1, _BANDS) / _BANDS))
    band = np.searchsorted(cuts, alike, "right")
    measures = {"Errors (%)": 100 * confusions.wrong}
    if np.isfinite(times := np.where(confusions.wrong, np.nan, confusions.time)).any():
        measures["Time of correct responses (ms)"] = times
    figure = style.new_figure(style.WIDTH * len(measures) / 2, 2.7)
    for index, (name, values) in enumerate(measures.items(), 1):
        axes = figure.add_subplot(1, len(measures), index)
        style.label_axes(axes, "Likeness of the pair", name)
        members = [(band == one) & np.isfinite(values) for one in np.unique(band)]
        points = [
            (alike[own].mean(), values[own].mean(), values[own].std() / np.sqrt(own.sum()))
            for own in members
            if own.any()
        ]
        x, y, error = np.transpose(points)
        axes.errorbar(x, y, error, fmt="o-", color=style.INK, mfc="white", ms=4, lw=0.9)
    return figure
