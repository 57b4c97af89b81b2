"""Figures of how alike models are: the map and the heat map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from gems_lang.analysis.similarity.clusters import Clustering
from gems_lang.analysis.similarity.segments import similarity_matrix
from gems_lang.language.reading.parsing import Models, as_programs
from gems_lang.views.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_IN_LEGEND = 20
# More marks than this are drawn as one image, which keeps an SVG or PDF small.
_MOST_VECTOR_POINTS = 5_000
_MOST_HEAT_ROWS = 1_000
_SMALLEST_NAMED_SHARE = 0.03

Points = Sequence[Sequence[float]]


def map_figure(groups: Mapping[str, Sized], points: Points) -> Figure:
    """The map of named groups of models. `points` are all their places, in order."""
    bounds = pairwise(accumulate(map(len, groups.values()), initial=0))
    series = {name: points[start:stop] for name, (start, stop) in zip(groups, bounds, strict=True)}
    return _map(series, [])[0]


def cluster_figure(clustering: Clustering) -> Figure:
    """The map of clusters, with each medoid numbered and the exceptions as grey crosses."""
    points = clustering.points
    series = {
        f"Cluster {number}": [points[member] for member in cluster.members]
        for number, cluster in enumerate(clustering.clusters, 1)
    }
    figure, axes = _map(series, [points[index] for index in clustering.exceptions])
    for index, cluster in enumerate(clustering.clusters):
        ring = {"boxstyle": "circle,pad=0.2", "fc": "white", "ec": style.series_look(index)[0]}
        axes.annotate(
            str(index + 1),
            points[cluster.medoid],
            xytext=(11, 11),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=style.FONT_SIZE - 2,
            bbox=ring,
            arrowprops={"arrowstyle": "-", "color": style.INK, "lw": 0.6, "shrinkB": 0},
        )
    if clustering.clusters:
        axes.set_title("Numbers point to medoids", loc="left", fontsize=style.FONT_SIZE - 1)
    return figure


def _map(series: Mapping[str, Points], exceptions: Points) -> tuple[Figure, Axes]:
    names = "Dimension 1 (Jaccard distance)", "Dimension 2 (Jaccard distance)"
    figure, axes = style.one_panel(6.8, 4.6, *names)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.08)
    total = len(exceptions) + sum(map(len, series.values()))
    area = max(4.0, min(30.0, 450 / max(total, 1) ** 0.5))
    looks = [(*entry, *style.series_look(index), 0.0) for index, entry in enumerate(series.items())]
    if exceptions:
        looks.append(("Exceptions", exceptions, style.GREY, "x", 0.7))
    handles, labels = [], []
    for name, points, colour, marker, stroke in looks:
        xs, ys = [point[0] for point in points], [point[1] for point in points]
        marks = axes.scatter(xs, ys, area, colour, marker=marker, alpha=0.75, linewidths=stroke)
        marks.set_rasterized(total > _MOST_VECTOR_POINTS)
        handles.append(marks)
        labels.append(f"{style.as_label(name, 28)} ({len(points):,})")
    if not total:
        return _without_models(axes, figure), axes
    more = len(labels) > _MOST_IN_LEGEND
    figure.legend(
        handles[:_MOST_IN_LEGEND],
        labels[:_MOST_IN_LEGEND],
        loc="outside right upper",
        title=f"First {_MOST_IN_LEGEND} of {len(labels)}" if more else None,
        frameon=False,
        fontsize=style.FONT_SIZE,
        markerscale=(36 / area) ** 0.5,
        handletextpad=0.2,
    )
    return figure, axes


def heat_map_figure(groups: Mapping[str, Models]) -> Figure:
    """The similarity of each pair of models, group by group. Of very many, every n-th is shown."""
    lists = {name: as_programs(models) for name, models in groups.items()}
    step = max(1, -(-sum(map(len, lists.values())) // _MOST_HEAT_ROWS))
    shown = {name: models[::step] for name, models in lists.items() if models}
    title = "Models, by group" + (f" (1 in {step} shown)" if step > 1 else "")
    figure, axes = style.one_panel(6.4, 5.4, title, title)
    if not shown:
        return _without_models(axes, figure)
    matrix = similarity_matrix(model for models in shown.values() for model in models)
    square = (0, len(matrix), len(matrix), 0)
    image = axes.imshow(matrix, "viridis", vmin=0, vmax=1, extent=square, interpolation="none")
    bounds = list(accumulate(map(len, shown.values()), initial=0))
    for bound in bounds[1:-1]:
        axes.axhline(bound, color="white", linewidth=0.7)
        axes.axvline(bound, color="white", linewidth=0.7)
    ticks: list[float] = []
    names = []
    for name, (start, stop) in zip(shown, pairwise(bounds), strict=True):
        if not ticks or (start + stop) / 2 - ticks[-1] >= _SMALLEST_NAMED_SHARE * len(matrix):
            ticks.append((start + stop) / 2)
            names.append(style.as_label(name, 24))
    axes.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(ticks, names)
    axes.spines[:].set_visible(False)
    scale = figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.035, 1)))
    scale.set_label("Similarity (Jaccard index)", fontsize=style.FONT_SIZE)
    scale.ax.tick_params(labelsize=style.FONT_SIZE - 1)
    return figure


def _without_models(axes: Axes, figure: Figure) -> Figure:
    axes.set(xticks=[], yticks=[])
    axes.text(0.5, 0.5, "No models", ha="center", color=style.GREY, transform=axes.transAxes)
    return figure
