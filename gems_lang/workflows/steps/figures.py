"""The figures of a search, drawn on the workers and saved in figures/."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from gems_lang.analysis.similarity.clusters import Clustering, cluster
from gems_lang.analysis.strategy.findings import Findings
from gems_lang.analysis.timing.sensitivity import sensitivity
from gems_lang.language.program import Program
from gems_lang.runs.session import Session
from gems_lang.search.history import Generation
from gems_lang.views.papers.discovery import MOST_CURVES, SearchAnalysis
from gems_lang.views.papers.strategies import leading
from gems_lang.views.plots.curves import curves_figure
from gems_lang.views.plots.sensitivity import sensitivity_figure
from gems_lang.views.plots.similarity import cluster_figure, heat_map_figure, map_figure
from gems_lang.views.plots.style import figure_files
from gems_lang.views.report.provenance import Figures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Makers = Mapping[str, Callable[[], "Figure"]]
Groups = Mapping[str, Sequence[Program]]


def draw_figures(
    session: Session, makers: Makers, first: Sequence[Callable[[], Any]] = ()
) -> tuple[Figures, list[Any]]:
    """Each named figure's files; and the results of the `first` tasks, which run beside them."""
    tasks: list[Callable[[], Any]] = [*first]
    tasks += [partial(_draw, maker, _kinds(session)) for maker in makers.values()]
    results: list[Any] = session.map(operator.call, tasks, "Drawing")
    figures = dict(zip(makers, results[len(first) :], strict=True))
    _save(session, figures)
    return figures, results[: len(first)]


def _kinds(session: Session) -> tuple[str, ...]:
    return ("svg", "pdf") if session.folder else ("svg",)


def _draw(maker: Callable[[], Figure], kinds: Sequence[str]) -> dict[str, bytes]:
    return figure_files(maker(), kinds)


def _save(session: Session, figures: Figures) -> None:
    for name, files in figures.items():
        for kind, data in files.items():
            session.write_bytes(f"figures/{name}.{kind}", data)


def chart(
    session: Session,
    findings: Findings,
    histories: Mapping[str, Sequence[Generation]],
    compared: Groups,
    mapped: Sequence[Program] = (),
    more: Makers | None = None,
) -> SearchAnalysis:
    """Cluster a search's models, and draw them.

    The heat map is of `compared`. The map is of the clusters of `mapped` if there are any, and
    otherwise of `compared`. `more` makes further figures, if there are good models.
    """
    # Simplifying lays waits out afresh, which changes how a model answers to other times.
    results = {one.number: sensitivity(one.evolved.program) for one in leading(findings.strategies)}
    makers: dict[str, Callable[[], Figure]] = {}
    if results:
        makers["sensitivity"] = partial(sensitivity_figure, results[1])
        makers |= {"heat-map": partial(heat_map_figure, compared), **(more or {})}
    makers["curves"] = partial(curves_figure, dict(list(histories.items())[:MOST_CURVES]))
    models = tuple(mapped or (model for own in compared.values() for model in own))
    clustering = partial(_cluster, models, None if mapped else compared, _kinds(session))
    figures, [(found, drawn)] = draw_figures(session, makers, [clustering])
    _save(session, drawn)
    return SearchAnalysis(findings, replace(found, models=models), results, {**figures, **drawn})


def _cluster(
    models: Sequence[Program], groups: Groups | None, kinds: Sequence[str]
) -> tuple[Clustering, Figures]:
    found = cluster(models)
    if not models:
        return found, {}
    figure = cluster_figure(found) if groups is None else map_figure(groups, found.points)
    return replace(found, models=()), {"map": figure_files(figure, kinds)}
