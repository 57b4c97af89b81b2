"""The main job: evolve models, simplify them, group them, and write a report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from gems_lang.analysis.strategy.findings import Findings
from gems_lang.analysis.validation.uncertainty import rivals_among
from gems_lang.experiments.model import Experiment
from gems_lang.language.formatting import counted
from gems_lang.language.program import Program
from gems_lang.language.text import File
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.options import Options
from gems_lang.runs.request import Request
from gems_lang.runs.session import Session, open_session
from gems_lang.scoring.scores import score_each
from gems_lang.views.plots.curves import fit_figure
from gems_lang.views.report.findings import (
    NO_GOOD_MODEL,
    best_fitness,
    clusters_table,
    funnel,
    funnel_lines,
    funnel_section,
    shortfall_view,
    strategies_found,
    strategy_lines,
)
from gems_lang.views.report.map import Point, map_view
from gems_lang.views.report.models import LEADING, strategy_cards
from gems_lang.views.report.page import Section, page, section
from gems_lang.views.text.accounts import rivals_blocks
from gems_lang.workflows.exhibits import MOST_CURVES, Exhibits, exhibit
from gems_lang.workflows.outcome import (
    REPORT,
    Outcome,
    RuleFiles,
    analyse,
    rules_parameter,
    rules_record,
)
from gems_lang.workflows.record import cautions, record_section

if TYPE_CHECKING:
    import pandas as pd

_RUNS = 3
_IN_HEAT_MAP = 50


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(Outcome):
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

    def to_frame(self) -> pd.DataFrame:
        """A table with one row for each simplified model."""
        frame = self.findings.to_frame().drop(columns="setting")
        return frame.assign(cluster=[label + 1 or None for label in self.clustering.labels])

    def to_json(self) -> dict[str, Any]:
        """The summary that `gems discover --json` prints."""
        return self.evolution.to_json() | super().to_json()

    def summary(self) -> str:
        """The funnel and the leading strategies; or else why the closest model is not good."""
        searched = self.evolution.summary()
        if not self.models:
            return f"{searched}\n{NO_GOOD_MODEL}"
        lines = [searched.partition("\n")[0], *funnel_lines(self.funnel)[1:]]
        lines.append(best_fitness(self.strategies))
        lines.append("Each strategy below is shown by its clearest simplified model.")
        return "\n".join([*lines, *strategy_lines(self.strategies, len(self.evolution.runs))])

    def __repr__(self) -> str:
        found = counted(len(self.models), "good model"), strategies_found(len(self.strategies))
        return f"<Discovery of {self.evolution.experiment.name}: {', '.join(found)}>"


def discover(
    experiment: Experiment | File | None = None,
    *,
    rules: RuleFiles = None,
    **options: Unpack[Options],
) -> Discovery:
    """Find the strategies that fit an experiment's human data. By default there are three runs.

    rules         files of rewrite rules, for the simplifier to add to its own
    options       the search, its budget and its folder: see help(gems.Options)
    """
    request = Request.of(options)
    chosen = request.experiment(experiment)
    arms = [request.arm("", chosen, runs=_RUNS)]
    parameters = rules_parameter(request, rules, arms)
    with open_session("discover", request, arms, parameters, chosen) as session:
        return conclude(session, session.search())


def conclude(session: Session, evolutions: Sequence[Evolution]) -> Discovery:
    """Analyse a search, and write its simplified models, figures and report."""
    [evolution] = evolutions
    findings = analyse(session, evolutions)
    exhibits = _exhibit(session, evolution, findings)
    experiment = evolution.experiment
    title = f"No good model of {experiment.name}"
    if findings.strategies:
        title = f"{strategies_found(len(findings.strategies))} for {experiment.name}"
        families = sum(one.variant_of is None for one in findings.strategies)
        if families < len(findings.strategies):
            title += f", in {counted(families, 'family', 'families')}"
    sections = _sections(session, evolution, findings, exhibits)
    html = page(title, experiment.description, sections)
    report = session.write_text(REPORT, html)
    return Discovery(findings, exhibits.clustering, html, report, evolution)


def _series(strategy: int) -> str:
    return f"Strategy {strategy}" if strategy <= LEADING else "Other strategies"


def _exhibit(session: Session, evolution: Evolution, findings: Findings) -> Exhibits:
    runs = zip(evolution.numbers, evolution.runs, strict=True)
    histories = {f"Run {number}": run.history for number, run in runs}
    leading = {_series(one.number): one.clearest for one in findings.strategies[:LEADING]}
    compared: dict[str, list[Program]] = {name: [] for name in leading}
    for model in findings.models:
        if (
            model.strategy <= LEADING
            and len(own := compared[_series(model.strategy)]) < _IN_HEAT_MAP
        ):
            own.append(model.score.program)
    mapped = [one.score.program for one in findings.models]
    more = {"fit": partial(fit_figure, leading, evolution.experiment)}
    return exhibit(session, findings, histories, compared, mapped, more)


def _sections(
    session: Session, evolution: Evolution, findings: Findings, exhibits: Exhibits
) -> list[Section]:
    plan, runs = session.plan, len(evolution.runs)
    notices = cautions(plan, [evolution], session.path)
    arguments, files = rules_record(plan)
    ending = [
        exhibits.search_section("each run" if runs <= MOST_CURVES else "the first runs"),
        record_section(plan, ["--runs", str(plan.arms[0].runs), *arguments], files),
    ]
    proposed = f"{evolution.evaluations:,} models proposed in {counted(runs, 'run')}"
    if not findings.strategies:
        assert evolution.closest
        lead = f"None of the {proposed} is good. The closest is below."
        closest = shortfall_view(evolution.closest, evolution.experiment)
        return [
            section("Findings", lead, closest, NO_GOOD_MODEL, *notices),
            *ending,
        ]
    lead = (
        f"Of {proposed}, {findings.good:,} are good: their fitness, which charges for misfit and "
        f"for size, is {evolution.experiment.fitness.good:g} or less. A strategy is a way of "
        "deciding that models share. The best fits come first, each with its clearest model; "
        f"variants that differ only in detail are folded away. {best_fitness(findings.strategies)}"
    )
    cards = strategy_cards(findings.strategies, runs)
    fit = exhibits.picture("fit", "The leading strategies’ models beside people.")
    return [
        section("Findings", lead, cards, *notices),
        *([section("Fit", fit)] if len(evolution.experiment.conditions) > 1 else []),
        *_uncertainty(evolution, findings),
        *exhibits.sensitivity_sections(),
        funnel_section(funnel(findings, exhibits.clustering), findings),
        *_likeness(findings, exhibits),
        *ending,
    ]


def _uncertainty(evolution: Evolution, findings: Findings) -> list[Section]:
    if len(findings.strategies) < 2:
        return []
    members: list[list[int]] = [[] for _ in findings.strategies]
    for index, number in enumerate(findings.labels[evolution.name]):
        members[number - 1].append(index)
    groups = [(one.description, members[one.number - 1]) for one in findings.strategies]
    scores = score_each(evolution.models, evolution.experiment)
    blocks = rivals_blocks(rivals_among(scores, groups, evolution.experiment))
    advice = "To see which further conditions would part them best, use the command gems design."
    return [section("What the data cannot tell apart", *blocks, advice)]


def _likeness(findings: Findings, exhibits: Exhibits) -> list[Section]:
    points = [Point(one.score, one.strategy, _series(one.strategy)) for one in findings.models]
    series = [_series(one.number) for one in findings.strategies[:LEADING]]
    heat = f"The similarity of the best {_IN_HEAT_MAP} simplified models of each leading strategy."
    return [
        section("Map", map_view(points, exhibits.clustering, series, findings.strategies)),
        section(
            "Similarity",
            exhibits.picture("heat-map", heat),
            clusters_table(exhibits.clustering, [one.strategy for one in findings.models]),
            exhibits.picture("map", "The map of all the simplified models, by cluster."),
        ),
    ]
