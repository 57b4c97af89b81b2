"""Several settings, several runs each, compared as in the diversity paper."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

from gems_lang.analysis.similarity.clusters import cluster
from gems_lang.analysis.similarity.run_separation import run_separation
from gems_lang.analysis.similarity.silhouettes import separation
from gems_lang.errors import GemsError
from gems_lang.experiments.bounds import bound_texts
from gems_lang.experiments.experiment import Experiment
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.text import File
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
from gems_lang.search.history import Generation
from gems_lang.views.document.tables import Table
from gems_lang.views.papers import study as report_study
from gems_lang.views.papers.discovery import SearchAnalysis
from gems_lang.views.papers.strategies import strategies_found
from gems_lang.views.papers.study import TOP, study_document
from gems_lang.views.report.settings import StudySetting, strategies_table
from gems_lang.workflows.steps.figures import illustrated
from gems_lang.workflows.steps.provenance import provenance
from gems_lang.workflows.steps.search_report import (
    RuleFiles,
    SearchReport,
    analyse,
    rules_parameter,
    write_report,
)
from gems_lang.workflows.steps.warming import warm_up


@dataclass(frozen=True, eq=False, repr=False)
class Study(SearchReport):
    """Each setting's search by its name, and the tables that compare them by their files' names.

    `verdict` says how the separation of settings compares with that of runs. `clustering` is of
    each setting's top models as they evolved.
    """

    evolutions: Mapping[str, Evolution]
    tables: Mapping[str, Table]
    verdict: str

    def _rows(self) -> Any:
        return self.tables["table-1"]._rows()

    def _record(self) -> dict[str, Any]:
        searches = self.evolutions.values()
        return {
            "evaluations": sum(one.evaluations for one in searches),
            "seconds": sum(one.seconds for one in searches),
            "seed": next(iter(searches)).seed,
            "settings": [one._record() | {"name": one.name} for one in searches],
            "tables": self.tables,
            "verdict": self.verdict,
        } | super()._record()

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
    if len({arm.by_evidence for arm in arms}) > 1:
        raise GemsError(
            "some of these settings are scored by evidence and some by the papers' fitness, which "
            "cannot be compared. Choose one, as with --set fitness.objective=papers."
        )
    parameters = {"settings": named, "sweep": swept} | rules_parameter(request, rules, arms)
    parameters["evolve_times"] = bound_texts(request.asked.get("evolve_times", ()))
    with open_session("study", request, arms, parameters, base, warm_up) as session:
        return conclude(session, session.search())


def conclude(session: Session, evolutions: Sequence[Evolution]) -> Study:
    """Analyse a study's searches, and write its tables, figures and report."""
    findings = analyse(session, evolutions, TOP)
    named = {one.name: one for one in evolutions}
    made = provenance(session, evolutions, _arguments(session.plan))
    settings = _searched(session, evolutions)
    tables = {"strategies": strategies_table(findings.strategies, list(named))}
    if evolutions[0].by_evidence:
        from gems_lang.views.evidence.study import chosen_table, ladders_document, ladders_verdict

        ladders = {one.name: one.ladder for one in evolutions if one.runs}
        tables, verdict = {"table-1": chosen_table(ladders)} | tables, ladders_verdict(ladders)
        analysis = SearchAnalysis(
            findings, cluster(m for one in evolutions for m in one.models[:TOP])
        )
        page = ladders_document(made, ladders, settings, tables["table-1"], verdict)
    else:
        compared, verdict = _compare(named)
        tables = compared | tables
        document = partial(study_document, made, settings, tables, verdict)
        tops = {one.name: one.models[:TOP] for one in evolutions if one.models}
        analysis, page = illustrated(session, findings, document, _best_runs(evolutions), tops)
    for name, table in tables.items():
        session.write_text(f"tables/{name}.csv", table.to_csv())
        session.write_text(f"tables/{name}.md", table.to_markdown())
        session.write_text(f"tables/{name}.tex", table.to_latex())
    return Study(analysis, page, write_report(session, page), named, tables, verdict)


def _searched(session: Session, evolutions: Sequence[Evolution]) -> dict[str, StudySetting]:
    return {
        one.name: StudySetting(
            one.experiment, session.save_experiment(one.experiment, folder)[0], one.closest
        )
        for one, folder in zip(evolutions, session.plan.folders, strict=True)
    }


def _best_runs(evolutions: Sequence[Evolution]) -> dict[str, Sequence[Generation]]:
    return {
        one.name: min(one.runs, key=lambda run: run.history[-1].best_fitness).history
        for one in evolutions
        if one.runs
    }


def _compare(named: Mapping[str, Evolution]) -> tuple[dict[str, Table], str]:
    apart = separation({name: one.models[:TOP] for name, one in named.items() if one.models})
    runs = {name: [run.models[:TOP] for run in one.runs] for name, one in named.items()}
    runs_apart = run_separation(runs)
    closest = {name: one.closest for name, one in named.items()}
    tables = {
        "table-1": report_study.fitness_table({name: one.fitness for name, one in named.items()}),
        "table-2": report_study.rest_table(apart),
        "table-3": report_study.pairs_table(apart),
        "runs": report_study.runs_table(runs_apart),
        "best": report_study.best_table(closest, {name: len(own) for name, own in runs.items()}),
    }
    return tables, report_study.separation_verdict(runs_apart)


def _arguments(plan: Plan) -> list[str]:
    """The options that select a study's settings."""
    names, sweep = plan.parameters["settings"], plan.parameters["sweep"]
    firsts = plan.arms[:: len(plan.arms) // len(names)]
    entries = (f"{name}:{arm.runs}" for name, arm in zip(names, firsts, strict=True))
    arguments = ["--settings", ",".join(entries)]
    for overrides in sweep:
        values = (text.partition("=")[2] for text in overrides[1:])
        arguments += ["--sweep", ",".join([overrides[0], *values])]
    return arguments
