"""The report's map, on which a click shows a model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from gems_lang.analysis.similarity.clusters import EXCEPTION, Clustering
from gems_lang.analysis.strategy.findings import Finding
from gems_lang.language.program import Context
from gems_lang.scoring.scores import Score
from gems_lang.views.document.blocks import Block, Map, Note, Series
from gems_lang.views.plots import style
from gems_lang.views.report.fit import fit_text
from gems_lang.views.report.models import model_file
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.views.text.scoring import score_line

MOST_POINTS = 1_000
_MOST_SERIES = 24
_WIDTH, _HEIGHT, _MARGIN = 600, 480, 24
# The corners and the turn, in degrees, of the polygons that stand for style.MARKERS.
_SHAPES = ((16, 0), (4, 45), (3, 0), (4, 0), (3, 180), (5, 0), (3, 270), (6, 0), (3, 90), (5, 180))


class MapPoint(NamedTuple):
    """A model on the map, with its strategy's number and the name of its series in the legend."""

    score: Score
    strategy: int
    series: str
    context: Context


def map_blocks(
    which: str,
    points: Sequence[MapPoint],
    clustering: Clustering,
    series: Sequence[str],
    strategies: Sequence[Finding],
) -> list[Block]:
    """`points` are the clustered models, and `which` says what they are."""
    shown = _sample(points, clustering)
    places = _on_screen([clustering.points[index] for index in shown])
    numbers = {name: number for number, name in enumerate(series[:_MOST_SERIES])}
    looks = [Series(name, *_look(number)) for name, number in numbers.items()]
    looks += [Series("The others", _look(0)[0], "#aab2bd")] * (len(series) > len(looks))
    marks = [
        (*place, numbers.get(points[index].series, len(numbers)))
        for place, index in zip(places, shown, strict=True)
    ]
    models = [_texts(points[index], index + 1, clustering.labels[index]) for index in shown]
    words = (
        f"{which} Similar programs lie close together. Click a point to read its model, and again "
        "for any that it hides; then the arrow keys move across the map."
    )
    if len(shown) < len(points):
        words += f" It shows an even sample: {len(shown):,} of {len(points):,}."
    return [
        words,
        Map((_WIDTH, _HEIGHT), looks, marks, models, [one.description for one in strategies]),
        Note("Classical scaling of Jaccard distances. The two directions have no meaning."),
    ]


def _sample(points: Sequence[MapPoint], clustering: Clustering) -> list[int]:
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


def _texts(point: MapPoint, number: int, label: int) -> dict[str, str | int]:
    program = point.score.program
    place = "in no cluster" if label == EXCEPTION else f"cluster {label + 1}"
    return {
        "title": f"Model {number:,}",
        "strategy": point.strategy,
        "place": f"{point.series} · {place}",
        "score": score_line(point.score),
        "fit": fit_text(point.score),
        "steps": pseudocode(program),
        "program": model_file(program, point.context),
    }
