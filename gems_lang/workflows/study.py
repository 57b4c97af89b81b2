"""Several settings, several runs each, compared as in the diversity paper."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from gems_lang.analysis.similarity.run_separation import run_separation
from gems_lang.analysis.similarity.silhouettes import separation
from gems_lang.analysis.strategy.findings import Findings
from gems_lang.experiments.bounds import bound_texts
from gems_lang.experiments.model import Experiment
from gems_lang.language.formatting import PAGE_WIDTH, counted
from gems_lang.language.text import File
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.options import Options
from gems_lang.runs.plan import Plan
from gems_lang.runs.request import Request
from gems_lang.runs.session import Session, open_session
from gems_lang.runs.settings import (
    Settings,
    Sweep,
    arms_of,
    default_settings,
    parse_settings,
    parse_sweep,
)
from gems_lang.scoring.scores import score_each
from gems_lang.views.report import study as report_study
from gems_lang.views.report.findings import (
    NO_GOOD_MODEL,
    clusters_table,
    funnel,
    funnel_section,
    strategies_found,
    strategy_lines,
)
from gems_lang.views.report.map import Point, map_view
from gems_lang.views.report.models import strategy_cards
from gems_lang.views.report.page import Section, page, section
from gems_lang.views.report.study import TOP
from gems_lang.views.text.evolution import shortfall_lines
from gems_lang.views.text.tables import Table
from gems_lang.workflows.exhibits import Exhibits, exhibit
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


@dataclass(frozen=True, eq=False, repr=False)
class Study(Outcome):
    """Each setting's search by its name, and the tables that compare them by their files' names.

    `verdict` says how the separation of settings compares with that of runs. `clustering` is of
    each setting's top models as they evolved.
    """

    evolutions: Mapping[str, Evolution]
    tables: Mapping[str, Table]
    verdict: str

    def to_frame(self) -> pd.DataFrame:
        """Table 1: a row for each setting."""
        return self.tables["table-1"].to_frame()

    def to_json(self) -> dict[str, Any]:
        """The summary that `gems study --json` prints."""
        settings = [one.to_json() | {"name": name} for name, one in self.evolutions.items()]
        totals = {
            key: sum(getattr(one, key) for one in self.evolutions.values())
            for key in ("evaluations", "seconds")
        }
        tables = {name: table.to_json() for name, table in self.tables.items()}
        whole = {"seed": settings[0]["seed"], "settings": settings, "tables": tables}
        return totals | whole | {"verdict": self.verdict} | super().to_json()

    def summary(self) -> str:
        """The tables, how far the settings differ, and the leading strategies."""
        shown = (self.tables[name] for name in ("table-1", "table-2", "table-3", "best"))
        parts = [str(table) for table in shown if table.rows]
        words = _overview(self.findings, list(self.evolutions.values())), self.verdict
        parts += [textwrap.fill(text, PAGE_WIDTH) for text in words]
        runs = sum(len(one.runs) for one in self.evolutions.values())
        return "\n".join(["\n\n".join(parts), *strategy_lines(self.strategies, runs)])

    def __repr__(self) -> str:
        found = counted(len(self.evolutions), "setting"), strategies_found(len(self.strategies))
        return f"<Study of {', with '.join(found)}>"


def study(
    experiment: Experiment | File | None = None,
    *,
    settings: Settings | None = None,
    sweep: Sweep | None = None,
    rules: RuleFiles = None,
    **options: Unpack[Options],
) -> Study:
    """Compare the models of several settings. By default the first has five runs, the others one.

    settings      names, or runs by name, as in {"base": 5, "timings-1": 2} (all the experiment's)
    sweep         values to try, as in {"timings.stm": [30, 50, 70]}, with three runs each
    rules         files of rewrite rules, for the simplifier to add to its own
    options       the search, its budget and its folder: see help(gems.Options)
    """
    request = Request.of(options)
    base = request.experiment(experiment)
    swept = request.parameter("sweep", parse_sweep(sweep), [])
    usual = default_settings(base, bool(swept))
    named = request.parameter("settings", parse_settings(settings, base), usual)
    arms = arms_of(request, base, named, swept)
    parameters = {"settings": named, "sweep": swept} | rules_parameter(request, rules, arms)
    parameters["evolve_times"] = bound_texts(request.asked.get("evolve_times", ()))
    with open_session("study", request, arms, parameters, base) as session:
        return conclude(session, session.search())


def conclude(session: Session, evolutions: Sequence[Evolution]) -> Study:
    """Analyse a study's searches, and write its tables, figures and report."""
    findings = analyse(session, evolutions, TOP)
    tables, verdict = _compare(evolutions, findings)
    for name, table in tables.items():
        session.write_text(f"tables/{name}.csv", table.to_csv())
        session.write_text(f"tables/{name}.md", table.to_markdown())
        session.write_text(f"tables/{name}.tex", table.to_latex())
    histories = {
        one.name: min(one.runs, key=lambda run: run.history[-1].best_fitness).history
        for one in evolutions
        if one.runs
    }
    tops = {one.name: one.models[:TOP] for one in evolutions if one.models}
    exhibits = exhibit(session, findings, histories, tops)
    plan = session.plan
    sections = [
        *_findings(plan, evolutions, findings, tables, verdict),
        *(_evidence(evolutions, findings, tables, exhibits) if tops else []),
        exhibits.search_section("each setting’s best run"),
        _record(plan),
    ]
    title = f"{counted(len(evolutions), 'setting')} of {plan.experiment.name} compared"
    html = page(title, plan.experiment.description, sections)
    report, named = session.write_text(REPORT, html), {one.name: one for one in evolutions}
    return Study(findings, exhibits.clustering, html, report, named, tables, verdict)


def _compare(evolutions: Sequence[Evolution], findings: Findings) -> tuple[dict[str, Table], str]:
    named = {one.name: one for one in evolutions}
    apart = separation({name: one.models[:TOP] for name, one in named.items() if one.models})
    runs = {name: [run.models[:TOP] for run in one.runs] for name, one in named.items()}
    runs_apart = run_separation(runs)
    closest = {name: one.closest for name, one in named.items()}
    tables = {
        "table-1": report_study.fitness_table({name: one.fitness for name, one in named.items()}),
        "table-2": report_study.rest_table(apart),
        "table-3": report_study.pairs_table(apart),
        "runs": report_study.runs_table(runs_apart),
        "strategies": report_study.strategies_table(findings.strategies, list(named)),
        "best": report_study.best_table(closest, {name: len(own) for name, own in runs.items()}),
    }
    return tables, report_study.separation_verdict(runs_apart)


def _overview(findings: Findings, evolutions: Sequence[Evolution]) -> str:
    fruitful = sum(bool(one.models) for one in evolutions)
    if not fruitful:
        return f"No setting gave a good model. {NO_GOOD_MODEL}"
    text = (
        f"{fruitful} of {counted(len(evolutions), 'setting')} gave good models: "
        f"{findings.good:,} in all, with {strategies_found(len(findings.strategies))}."
    )
    if fruitful > 1:
        shared = sum(len(one.counts) == fruitful for one in findings.strategies)
        alone = sum(len(one.counts) == 1 for one in findings.strategies)
        text += f" Of those, {shared or 'none'} turned up under all {fruitful} settings,"
        text += f" and {alone or 'none'} under a single setting."
    return text


def _findings(
    plan: Plan,
    evolutions: Sequence[Evolution],
    findings: Findings,
    tables: Mapping[str, Table],
    verdict: str,
) -> list[Section]:
    cards = strategy_cards(findings.strategies, sum(len(one.runs) for one in evolutions))
    order = "Each strategy is shown with its best model under the first setting that has it."
    failures = [
        " ".join([f"{one.name} has no good model.", *shortfall_lines(one.closest, one.experiment)])
        for one in evolutions
        if one.closest and not one.models
    ]
    return [
        section(
            "Findings",
            _overview(findings, evolutions),
            *([verdict, order, cards] if findings.strategies else []),
            *cautions(plan, evolutions),
        ),
        section(
            "Settings",
            tables["strategies"] if findings.strategies else None,
            tables["best"],
            *failures,
            tables["table-1"],
        ),
    ]


def _evidence(
    evolutions: Sequence[Evolution],
    findings: Findings,
    tables: Mapping[str, Table],
    exhibits: Exhibits,
) -> list[Section]:
    clustering = exhibits.clustering
    origins = [(label, name) for name, own in findings.labels.items() for label in own[:TOP]]
    scores = score_each(clustering.models)
    points = [Point(score, *origin) for score, origin in zip(scores, origins, strict=True)]
    series = [one.name for one in evolutions if one.models]
    compared = f"each setting’s top {TOP} models, as they evolved"
    return [
        section(
            "Separation",
            *(tables[name] for name in ("table-2", "table-3") if len(series) > 1),
            tables["runs"],
            exhibits.picture("heat-map", f"The similarity of {compared}."),
        ),
        section(
            "Map",
            f"These are {compared}.",
            map_view(points, clustering, series, findings.strategies),
            clusters_table(clustering, [label for label, _ in origins]),
        ),
        funnel_section(funnel(findings, clustering), findings),
        *exhibits.sensitivity_sections(),
    ]


def _record(plan: Plan) -> Section:
    names, sweep = plan.parameters["settings"], plan.parameters["sweep"]
    firsts = plan.arms[:: len(plan.arms) // len(names)]
    entries = (f"{name}:{arm.runs}" for name, arm in zip(names, firsts, strict=True))
    arguments = ["--settings", ",".join(entries)]
    for overrides in sweep:
        values = (text.partition("=")[2] for text in overrides[1:])
        arguments += ["--sweep", ",".join([overrides[0], *values])]
    rules, files = rules_record(plan)
    return record_section(plan, arguments + rules, files)
