"""The main job: evolve models, simplify them, group them, and write a report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from gems_lang.analysis.similarity.clusters import cluster
from gems_lang.analysis.strategy.findings import Findings
from gems_lang.analysis.validation.uncertainty import Rival, rivals_among
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.text import File
from gems_lang.results import record_of
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.options import Options
from gems_lang.runs.request import Request
from gems_lang.runs.session import Session, open_session
from gems_lang.scoring.scores import score_each
from gems_lang.views.document.blocks import Document
from gems_lang.views.papers.discovery import IN_HEAT_MAP, SearchAnalysis, discovery_document
from gems_lang.views.papers.strategies import family, leading, strategies_found
from gems_lang.views.plots.curves import fit_figure
from gems_lang.views.report.provenance import Provenance
from gems_lang.workflows.steps.figures import illustrated, with_figures
from gems_lang.workflows.steps.provenance import provenance
from gems_lang.workflows.steps.search_report import (
    RuleFiles,
    SearchReport,
    analyse,
    rules_parameter,
    search_and_begin,
    write_report,
)
from gems_lang.workflows.steps.warming import warm_up

if TYPE_CHECKING:
    from gems_lang.analysis.explanation.explain import Explanation
    from gems_lang.search.theories.ladder import Ladder

_RUNS = 3


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(SearchReport):
    """A search, and what its good models come to. `clustering` is of the simplified models."""

    evolution: Evolution

    @property
    def models(self) -> tuple[Program, ...]:
        """The good models as they evolved, best first."""
        return self.evolution.models

    @property
    def simplified(self) -> tuple[Program, ...]:
        """Their distinct simplified forms, best first."""
        return self.clustering.models

    @property
    def ladder(self) -> Ladder | None:
        """Under the evidence objective: the fitted models from simple to accurate."""
        return self.evolution.ladder

    @property
    def explanation(self) -> Explanation | None:
        """Under the evidence objective: what the chosen model explains, and what it misses."""
        return self.evolution.explanation

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"program": str(one.score.program)}
            | record_of(one.score, "size", "accuracy", "response_time", "fitness", "good")
            | record_of(one, "strategy", "sources")
            | {"evolved_fitness": one.evolved.fitness, "cluster": label + 1 or None}
            for one, label in zip(self.findings.models, self.clustering.labels, strict=True)
        ]

    def _record(self) -> dict[str, Any]:
        return self.evolution._record() | super()._record()

    def __repr__(self) -> str:
        found = counted(len(self.models), "good model"), strategies_found(len(self.strategies))
        return f"<Discovery of {self.evolution.experiment.name}: {', '.join(found)}>"


def discover(
    experiment: Experiment | File | None = None,
    *,
    rules: RuleFiles = None,
    **options: Unpack[Options],
) -> Discovery:
    """Find the strategies that fit an experiment's human data.

    Under the papers' objective there are three runs by default, and under evidence one.

    rules         files of rewrite rules, for the simplifier to add to its own
    options       the search, its budget and its folder: see help(gems.Options)
    """
    request = Request.of(options)
    chosen = request.experiment(experiment)
    arms = [request.arm("", chosen, runs=_RUNS)]
    parameters = rules_parameter(request, rules, arms)
    with open_session("discover", request, arms, parameters, chosen, warm_up) as session:
        return conclude(session, search_and_begin(session))


def conclude(session: Session, evolutions: Sequence[Evolution]) -> Discovery:
    """Analyse a search, and write its simplified models, figures and report."""
    [evolution] = evolutions
    findings = analyse(session, evolutions)
    made = provenance(session, evolutions, ["--runs", str(session.plan.arms[0].runs)])
    if evolution.by_evidence:
        analysis = SearchAnalysis(findings, cluster(one.score.program for one in findings.models))
        page = _ladder_page(session, made, evolution)
    else:
        analysis, page = _strategies_page(session, made, evolution, findings)
    return Discovery(analysis, page, write_report(session, page), evolution)


def _ladder_page(session: Session, made: Provenance, evolution: Evolution) -> Document:
    from gems_lang.views.evidence import discovery, pictures

    if (ladder := evolution.ladder) is None:
        return discovery.no_ladder_document(made)
    confusions = pictures.confusions_in(evolution.experiment)
    makers = discovery.ladder_figures(ladder, confusions)

    def document() -> Document:
        assert evolution.explanation
        return discovery.ladder_document(made, ladder, evolution.explanation, confusions, makers)

    return with_figures(session, makers, document)


def _strategies_page(
    session: Session, made: Provenance, evolution: Evolution, findings: Findings
) -> tuple[SearchAnalysis, Document]:
    def document(analysis: SearchAnalysis) -> Document:
        assert evolution.closest
        rivals = _rivals(evolution, findings)
        return discovery_document(made, analysis, evolution.headline, evolution.closest, rivals)

    runs = zip(evolution.numbers, evolution.runs, strict=True)
    histories = {f"Run {number}": run.history for number, run in runs}
    shown = {f"Strategy {one.number}": one for one in leading(findings.strategies)}
    compared = {
        name: [m.score.program for m in findings.models if m.strategy == one.number][:IN_HEAT_MAP]
        for name, one in shown.items()
    }
    mapped = [one.score.program for one in findings.models]
    scores = {name: one.clearest for name, one in shown.items()}
    more = {"fit": partial(fit_figure, scores, evolution.experiment)}
    return illustrated(session, findings, document, histories, compared, mapped, more)


def _rivals(evolution: Evolution, findings: Findings) -> list[Rival] | None:
    """The families by their distance from the data, or None if that has no standard errors."""
    humans = [one.human for one in evolution.experiment.conditions]
    if not findings.good or not any(
        one.accuracy_error or one.response_time_error for one in humans
    ):
        return None
    found = findings.strategies
    members: dict[int, list[int]] = {one.number: [] for one in found if one.variant_of is None}
    for index, number in enumerate(findings.labels[evolution.name]):
        members[family(found[number - 1])].append(index)
    groups = [(found[number - 1].description, own) for number, own in members.items()]
    scores = score_each(evolution.models, evolution.experiment)
    return rivals_among(scores, groups, evolution.experiment)
