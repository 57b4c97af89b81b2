"""A study's report. Its first three tables are the diversity paper's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean, stdev

from gems_lang.analysis.similarity.run_separation import RunSeparation, mean_of
from gems_lang.analysis.similarity.silhouettes import Separation
from gems_lang.analysis.strategy.findings import Finding, Findings
from gems_lang.language.program import Context
from gems_lang.plumbing.formatting import counted
from gems_lang.scoring.scores import Score, score_each
from gems_lang.views.document.blocks import (
    Block,
    Document,
    Facts,
    Foldout,
    Group,
    Note,
    Picture,
    Section,
)
from gems_lang.views.document.tables import Cell, Table
from gems_lang.views.papers import strategies as parts
from gems_lang.views.papers.discovery import SearchAnalysis, grounds, methods, search_section
from gems_lang.views.papers.map import MapPoint, map_blocks
from gems_lang.views.report.fit import FIT_HEADER, fit_rows
from gems_lang.views.report.provenance import Provenance, cautions, repeat_section
from gems_lang.views.report.search import NO_GOOD_MODEL, shortfall
from gems_lang.views.report.settings import StudySetting, setting_changes, study_title

TOP = 50
"""How many of each setting's best models are compared."""

_STATISTICS = ("min", "max", "mean", "SD")
# A difference between Silhouette Indices that is too small to read anything into.
_SLIGHT = 0.05
_INDEX = "The Silhouette Index is 0 for groups of programs that overlap, and 1 for groups apart."
_ORDER = (
    "A strategy is a way of deciding that models share. Each is shown by its clearest model "
    "under the first setting that has it, and heads a family of any variants that differ only "
    "in detail. Fitness charges for misfit and for size; lower is better."
)


def fitness_table(fitness: Mapping[str, Sequence[float]]) -> Table:
    """`fitness` holds that of each setting's good models, best first."""
    header = ("setting", "good", *_STATISTICS, "top", *(f"top {name}" for name in _STATISTICS))
    rows = [(name, *_statistics(own), *_statistics(own[:TOP])) for name, own in fitness.items()]
    note = f"Of all the distinct good models as they evolved, and of the top {TOP}."
    return Table("Table 1. Fitness", header, rows, note)


def _statistics(values: Sequence[float]) -> tuple[Cell, ...]:
    if not values:
        return 0, None, None, None, None
    spread = stdev(values) if len(values) > 1 else None
    return len(values), min(values), max(values), fmean(values), spread


def rest_table(apart: Separation) -> Table:
    note = (
        f"The Silhouette Index (SI) of each setting’s top {TOP} against all the others’ as one "
        "group. At 0 they overlap, and at 1 they are wholly apart."
    )
    rows = list(zip(apart.names, apart.against_rest, strict=True))
    return Table("Table 2. Each setting against the rest", ("setting", "mean SI"), rows, note)


def pairs_table(apart: Separation) -> Table:
    rows = [(name, *row) for name, row in zip(apart.names, apart.pairs, strict=True)]
    note = f"The SI of each pair of top {TOP}s. The diagonal is 1 by convention."
    return Table("Table 3. Each pair of settings", ("setting", *apart.names), rows, note)


def runs_table(apart: Mapping[str, RunSeparation]) -> Table:
    header = ("setting", "runs", "SI between its runs", "least", "most", "SI with other settings")
    rows = [
        (
            name,
            one.runs,
            mean_of(one.repeats),
            min(one.repeats, default=None),
            max(one.repeats, default=None),
            mean_of(one.others),
        )
        for name, one in apart.items()
    ]
    note = f"The mean SI of pairs of single runs’ top {TOP}s. Only runs with good models count."
    return Table("Repeated runs beside different settings", header, rows, note)


def best_table(scores: Mapping[str, Score | None], runs: Mapping[str, int]) -> Table:
    """Each setting's best model as it evolved, good or not, beside people in each condition."""
    rows: list[tuple[Cell, ...]] = [
        (name, condition, runs[name], score.fitness, "yes" if score.good else "no", *figures)
        for name, score in scores.items()
        if score
        for condition, *figures in fit_rows(score)
    ]
    header = ("setting", FIT_HEADER[0], "runs", "fitness", "good", *FIT_HEADER[1:])
    note = "As it evolved. Settings that change the fitness function do not compare in fitness."
    return Table("The best model of each setting", header, rows, note, left=2)


def separation_verdict(apart: Mapping[str, RunSeparation]) -> str:
    """Whether settings lie further apart than repeated runs of one setting do, in words."""
    repeats = mean_of(index for one in apart.values() for index in one.repeats)
    others = mean_of(index for one in apart.values() for index in one.others)
    if others is None:
        return "Fewer than two settings have good models, so settings cannot be compared."
    if repeats is None:
        return (
            f"Runs of different settings have a Silhouette Index of {others:.2f}. No setting has "
            "two runs with good models, so this may only be how any two runs differ. Add --runs."
        )
    verdict = "So the settings add little or nothing to how any two runs’ programs differ."
    if others - repeats > _SLIGHT:
        share = max(0.0, repeats) / others if others > 0 else 0.0
        verdict = (
            f"So about {share:.0%} of the separation between settings is that of any two runs."
        )
    return (
        f"Runs of different settings have a Silhouette Index of {others:.2f}, and repeated runs "
        f"of one setting have {repeats:.2f}. {verdict}"
    )


def _overview(findings: Findings, settings: int) -> str:
    fruitful = sum(map(bool, findings.labels.values()))
    if not fruitful:
        return f"No setting gave a good model. {NO_GOOD_MODEL}"
    text = (
        f"{fruitful} of {counted(settings, 'setting')} gave good models: "
        f"{findings.good:,} in all, with {parts.strategies_found(len(findings.strategies))}."
    )
    if fruitful > 1:
        shared = sum(len(one.counts) == fruitful for one in findings.strategies)
        alone = sum(len(one.counts) == 1 for one in findings.strategies)
        text += f" Of those, {shared or 'none'} turned up under each of the {fruitful},"
        text += f" and {alone or 'none'} under a single setting."
    return text


def _families_table(strategies: Sequence[Finding], settings: Sequence[str]) -> Table:
    def count(head: Finding, setting: str) -> int:
        kin = (one for one in strategies if parts.family(one) == head.number)
        return sum(one.counts.get(setting, 0) for one in kin)

    heads = parts.leading(strategies)
    rows: list[tuple[Cell, ...]] = [
        (name, *(count(one, name) for one in heads)) for name in settings
    ]
    header = ("setting", *(f"strategy {one.number}" for one in heads))
    note = "How many good models use each leading strategy or a variant of it. One run may find "
    note += "few of the strategies that fit, so a 0 is weak evidence."
    return Table("Leading strategies by setting", header, rows, note)


def study_document(
    made: Provenance,
    settings: Mapping[str, StudySetting],
    tables: Mapping[str, Table],
    verdict: str,
    analysis: SearchAnalysis,
) -> Document:
    """`tables` are those that are saved, by name, and `verdict` is `separation_verdict`'s."""
    findings, found = analysis.findings, analysis.findings.strategies
    overview = _overview(findings, len(settings))
    changes = setting_changes(made.experiment, settings)
    failures = [
        Group(f"{name} has no good model.", shortfall(one.closest, one.experiment))
        for name, one in settings.items()
        if one.closest and not findings.labels[name]
    ]
    contexts = {name: one.context for name, one in settings.items()}
    listed = "; ".join(f"{name} ({text})" for name, text in changes.items())
    by_setting: list[Block] = [
        _families_table(found, list(settings)),
        Foldout("All the strategies, by setting", [tables["strategies"]]),
    ]
    sections = [
        Section(
            "Findings",
            [
                *cautions(made),
                overview,
                verdict if found else None,
                Note(_INDEX * bool(found)),
                grounds(made),
                Note("Settings may change these."),
            ],
        ),
        Section(
            "Settings",
            [
                "A setting is the experiment with some values changed.",
                Facts(changes),
                *by_setting * bool(found),
                tables["best"],
                *failures,
                tables["table-1"],
            ],
        ),
        *(_comparisons(made, analysis, contexts, tables) if found else []),
        search_section(made, "each setting’s best run"),
        methods(made, f"The runs were shared among these settings: {listed}. {overview}"),
        repeat_section(made),
    ]
    shown = (tables[name] for name in ("table-1", "table-2", "table-3", "best"))
    brief = [
        Group("Settings", [Facts(changes)]),
        *(replace(table, note="") for table in shown if table.rows),
        overview,
        verdict,
        *parts.strategies_in_brief(found, made.runs),
    ]
    title = study_title(made.experiment, settings)
    return Document(title, made.experiment.description, sections, brief)


def _comparisons(
    made: Provenance,
    analysis: SearchAnalysis,
    contexts: Mapping[str, Context],
    tables: Mapping[str, Table],
) -> list[Section]:
    findings, clustering = analysis.findings, analysis.clustering
    origins = [(label, name) for name, own in findings.labels.items() for label in own[:TOP]]
    points = [
        MapPoint(score, label, name, contexts[name])
        for score, (label, name) in zip(score_each(clustering.models), origins, strict=True)
    ]
    series = [name for name, own in findings.labels.items() if own]
    compared = f"each setting’s top {TOP} models, as they evolved"
    separation: list[Block] = [
        *(tables[name] for name in ("table-2", "table-3") if len(series) > 1),
        tables["runs"],
        Picture("heat-map", f"The similarity of {compared}."),
    ]
    atlas = map_blocks(f"These are {compared}.", points, clustering, series, findings.strategies)
    clusters = parts.clusters_table(clustering, [label for label, _ in origins])
    cards = parts.strategy_cards(findings.strategies, made.runs, contexts)
    return [
        Section("Strategies", [_ORDER, *cards]),
        parts.comparison_section(findings.strategies),
        Section("Separation", separation),
        Section("Map", [*atlas, clusters]),
        parts.funnel_section(analysis.funnel, findings),
        parts.sensitivity_section(analysis.sensitivities),
    ]
