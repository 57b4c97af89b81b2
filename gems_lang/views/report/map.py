"""The report's map, on which a click shows a model."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from gems_lang.analysis.similarity.clusters import EXCEPTION, Clustering
from gems_lang.analysis.strategy.findings import Finding
from gems_lang.language.printing import indented
from gems_lang.scoring.scores import Score
from gems_lang.views.plots import style
from gems_lang.views.report.fit import fit_lines
from gems_lang.views.report.page import render
from gems_lang.views.text.evolution import times_text
from gems_lang.views.text.pseudocode import pseudocode

MOST_POINTS = 1_000
_WIDTH, _HEIGHT, _MARGIN = 600, 480, 24
# The corners and the turn, in degrees, of the polygons that stand for style.MARKERS.
_SHAPES = ((16, 0), (4, 45), (3, 0), (4, 0), (3, 180), (5, 0), (3, 270), (6, 0), (3, 90), (5, 180))


class Point(NamedTuple):
    """A model on the map, with its strategy's number and the name of its series in the legend."""

    score: Score
    strategy: int
    series: str


def map_view(
    points: Sequence[Point],
    clustering: Clustering,
    series: Sequence[str],
    strategies: Sequence[Finding],
) -> Markup:
    """`points` are the clustered models, best first. Those of no listed series are grey."""
    shown = _sample(points, clustering)
    places = _on_screen([clustering.points[index] for index in shown])
    counts = Counter(points[index].series for index in shown)
    looks = {name: _look(index) for index, name in enumerate(series)}
    looks |= {name: (_look(0)[0], "#aab2bd") for name in counts if name not in looks}
    numbers = {name: number for number, name in enumerate(looks)}
    marks = [
        (*place, numbers[points[index].series]) for place, index in zip(places, shown, strict=True)
    ]
    models = [_record(points[index], clustering.labels[index]) for index in shown]
    return render(
        "map.html",
        size=(_WIDTH, _HEIGHT),
        looks=[(name, *look, counts[name]) for name, look in looks.items()],
        marks=marks,
        total=len(points),
        data={"models": models, "strategies": [one.description for one in strategies]},
    )


def _sample(points: Sequence[Point], clustering: Clustering) -> list[int]:
    """The medoids, each strategy's best, and an even spread of the rest."""
    firsts = {point.strategy: index for index, point in reversed(list(enumerate(points)))}
    spread = range(0, len(points), math.ceil(len(points) / MOST_POINTS))
    return sorted({*firsts.values(), *(one.medoid for one in clustering.clusters), *spread})


def _on_screen(places: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """One scale serves both directions, so that distances stay true."""
    xs, ys = zip(*places, strict=True)
    wide, high = max(xs) - min(xs), max(ys) - min(ys)
    scale = 1 / max(wide / (_WIDTH - 2 * _MARGIN), high / (_HEIGHT - 2 * _MARGIN), 1e-6)
    left, top = (
        _WIDTH / 2 - scale * (min(xs) + wide / 2),
        _HEIGHT / 2 + scale * (min(ys) + high / 2),
    )
    return [(round(left + scale * x, 1), round(top - scale * y, 1)) for x, y in places]


def _look(index: int) -> tuple[str, str]:
    corners, turn = _SHAPES[index % len(_SHAPES)]
    radius = 3.6 + 7 / corners
    angles = [math.radians(turn + 360 * corner / corners) for corner in range(corners)]
    outline = " ".join(f"{radius * math.sin(a):.1f},{-radius * math.cos(a):.1f}" for a in angles)
    return outline, style.series_look(index)[0]


def _record(point: Point, label: int) -> dict[str, Any]:
    program = point.score.program
    head, *table = fit_lines(point.score)
    place = "in no cluster" if label == EXCEPTION else f"cluster {label + 1}"
    return {
        "strategy": point.strategy,
        "place": f"{point.series} · {place}",
        "score": ", ".join(filter(None, [head, times_text(program)])),
        "fit": "\n".join(line.removeprefix("  ") for line in table),
        "steps": pseudocode(program),
        "program": indented(program),
    }
