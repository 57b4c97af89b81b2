"""The figures of a search, drawn on the workers and saved, and the sections that show them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from gems_lang.analysis.similarity.clusters import Clustering, cluster
from gems_lang.analysis.strategy.findings import Findings
from gems_lang.analysis.timing.sensitivity import Sensitivity, sensitivity
from gems_lang.language.program import Program
from gems_lang.runs.session import Session
from gems_lang.search.history import Generation
from gems_lang.views.plots.curves import curves_figure, phase_changes
from gems_lang.views.plots.sensitivity import sensitivity_figure
from gems_lang.views.plots.similarity import cluster_figure, heat_map_figure, map_figure
from gems_lang.views.plots.style import figure_bytes
from gems_lang.views.report.models import LEADING, sensitivity_section
from gems_lang.views.report.page import Picture, Section, section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Files = dict[str, bytes]
Groups = Mapping[str, Sequence[Program]]
Histories = Mapping[str, Sequence[Generation]]

MOST_CURVES = 12


@dataclass(frozen=True)
class Exhibits:
    """`svg` holds each figure by its name. With no good models there are only the curves."""

    clustering: Clustering
    sensitivities: tuple[Sensitivity, ...]
    svg: Mapping[str, bytes]
    phased: bool

    def picture(self, name: str, caption: str) -> Picture | None:
        return Picture(self.svg[name], caption) if name in self.svg else None

    def sensitivity_sections(self) -> list[Section]:
        if not self.sensitivities:
            return []
        return [sensitivity_section(self.sensitivities, self.svg["sensitivity"])]

    def search_section(self, which: str) -> Section:
        """The curves. `which` says which runs they are of."""
        caption = f"The leading model’s fitness in {which}, and the terms that add up to it. "
        caption += "The scale is logarithmic above 0.03."
        if self.phased:
            caption += " Phase 1 selects on accuracy, phase 2 adds time, and phase 3 adds size."
        return section("Search", self.picture("curves", caption))


def exhibit(
    session: Session,
    findings: Findings,
    histories: Histories,
    compared: Groups,
    mapped: Sequence[Program] | None = None,
    more: Mapping[str, Callable[[], Figure]] | None = None,
) -> Exhibits:
    """Draw the figures and save them in figures/.

    The heat map is of `compared`. The map is of the clusters of `mapped` if that is given, and
    otherwise of `compared`. `more` makes further figures by name.
    """
    kinds = ("svg", "pdf") if session.folder else ("svg",)
    results = tuple(sensitivity(one.clearest.program) for one in findings.strategies[:LEADING])
    makers: dict[str, Callable[[], Figure]] = {
        "curves": partial(curves_figure, dict(list(histories.items())[:MOST_CURVES]))
    }
    if results:
        makers["sensitivity"] = partial(sensitivity_figure, results[0])
        makers |= {"heat-map": partial(heat_map_figure, compared), **(more or {})}
    tasks: list[Callable[[], Any]] = [partial(_chart, compared, mapped, kinds)]
    tasks += [partial(_files, name, maker, kinds) for name, maker in makers.items()]
    (clustering, files), *others = session.map(operator.call, tasks, "Drawing")
    files |= {name: data for own in others for name, data in own.items()}
    for name, data in files.items():
        session.write_bytes(f"figures/{name}", data)
    return Exhibits(
        replace(clustering, models=_charted(compared, mapped)),
        results,
        {name.removesuffix(".svg"): data for name, data in files.items() if name.endswith(".svg")},
        any(map(phase_changes, histories.values())),
    )


def _charted(compared: Groups, mapped: Sequence[Program] | None) -> tuple[Program, ...]:
    return tuple(mapped or (model for models in compared.values() for model in models))


def _chart(
    compared: Groups, mapped: Sequence[Program] | None, kinds: Sequence[str]
) -> tuple[Clustering, Files]:
    found = cluster(_charted(compared, mapped))
    maker = (
        partial(cluster_figure, found) if mapped else partial(map_figure, compared, found.points)
    )
    return replace(found, models=()), _files("map", maker, kinds) if found.models else {}


def _files(name: str, maker: Callable[[], Figure], kinds: Sequence[str]) -> Files:
    figure, files = maker(), {}
    for kind in kinds:
        files[f"{name}.{kind}"] = figure_bytes(figure, kind)
        # The layout is the same in every format, and costs as much as the drawing.
        figure.set_layout_engine(None)
    return files
