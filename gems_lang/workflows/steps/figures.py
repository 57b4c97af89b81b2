"""The figures of a search, drawn on the workers and saved in figures/."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

from gems_lang.analysis.similarity.clusters import cluster
from gems_lang.analysis.strategy.findings import Findings
from gems_lang.analysis.timing.sensitivity import sensitivity
from gems_lang.language.program import Program
from gems_lang.runs.session import Session
from gems_lang.search.history import Generation
from gems_lang.views.document.blocks import Document
from gems_lang.views.document.html import compile_templates
from gems_lang.views.papers.discovery import MOST_CURVES, SearchAnalysis
from gems_lang.views.papers.strategies import leading
from gems_lang.views.plots.curves import curves_figure
from gems_lang.views.plots.sensitivity import sensitivity_figure
from gems_lang.views.plots.similarity import cluster_figure, heat_map_figure, map_figure
from gems_lang.views.plots.style import figure_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Makers = Mapping[str, Callable[[], "Figure"]]
Made = TypeVar("Made")


def with_figures(session: Session, makers: Makers, document: Callable[[], Document]) -> Document:
    """A document, which is made while the workers draw its figures."""

    def prepared() -> Document:
        if session.folder:
            compile_templates()
        return document()

    figures, page = _draw_all(session, makers, prepared)
    return replace(page, figures=figures)


def _draw_all(
    session: Session, makers: Makers, meanwhile: Callable[[], Made], helping: bool = True
) -> tuple[dict[str, dict[str, bytes]], Made]:
    """Each named figure's files; and the result of `meanwhile`, which the caller works out while
    the workers begin to draw."""
    once, kinds = cache(meanwhile), ("svg", "pdf") if session.folder else ("svg",)
    drawn = session.workers.map(partial(_draw, kinds), makers.values(), "Drawing", once, helping)
    figures = dict(zip(makers, drawn, strict=True))
    for name, files in figures.items():
        for kind, data in files.items():
            session.write_bytes(f"figures/{name}.{kind}", data)
    return figures, once()


def _draw(kinds: Sequence[str], maker: Callable[[], Figure]) -> dict[str, bytes]:
    return figure_files(maker(), kinds)


def illustrated(
    session: Session,
    findings: Findings,
    document: Callable[[SearchAnalysis], Document],
    histories: Mapping[str, Sequence[Generation]],
    compared: Mapping[str, Sequence[Program]],
    mapped: Sequence[Program] = (),
    more: Makers | None = None,
) -> tuple[SearchAnalysis, Document]:
    """Cluster a search's models, draw them, and make its `document` with those figures.

    The heat map is of `compared`. The map is of the clusters of `mapped` if there are any, and
    otherwise of `compared`. `more` makes further figures, if there are good models.
    """
    # Simplifying lays waits out afresh, which changes how a model answers to other times.
    results = {one.number: sensitivity(one.evolved.program) for one in leading(findings.strategies)}
    makers: dict[str, Callable[[], Figure]] = {}
    makers["curves"] = partial(curves_figure, dict(list(histories.items())[:MOST_CURVES]))
    if results:
        makers["sensitivity"] = partial(sensitivity_figure, results[1])
        makers |= {"heat-map": partial(heat_map_figure, compared), **(more or {})}
    models = mapped or [model for own in compared.values() for model in own]
    # For so few figures, loading matplotlib here too would cost more than it saves.
    figures, found = _draw_all(session, makers, partial(cluster, models), helping=False)
    analysis = SearchAnalysis(findings, found, results)
    of_clusters = partial(cluster_figure, replace(found, models=()))
    of_groups = partial(map_figure, compared, found.points)
    last = {"map": of_clusters if mapped else of_groups} if models else {}
    page = with_figures(session, last, partial(document, analysis))
    return analysis, replace(page, figures={**figures, **page.figures})
