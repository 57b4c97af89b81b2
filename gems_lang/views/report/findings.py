"""The parts that a search's report and its summary share: findings, funnel and shortfall."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from markupsafe import Markup

from gems_lang.analysis.similarity.clusters import Clustering
from gems_lang.analysis.strategy.findings import Finding, Findings
from gems_lang.experiments.model import Experiment
from gems_lang.language.formatting import PAGE_WIDTH, counted, text_table
from gems_lang.scoring.scores import Score
from gems_lang.views.report.fit import fit_lines
from gems_lang.views.report.models import model_view, spread
from gems_lang.views.report.page import Section, render, section
from gems_lang.views.text.evolution import shortfall_lines, times_text
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.views.text.tables import Table

NO_GOOD_MODEL = "If nothing is lacking, a longer search (--generations, --runs) may find one."
_STAGES = {
    "good": "good models",
    "given": "the best of them, chosen to simplify",
    "dead": "distinct without dead code",
    "mask": "distinct with masked operators as waits",
    "full": "distinct when fully simplified",
    "strategies": "strategies",
    "clusters": "clusters of similar programs",
}
_SINGULAR = {"good": "good model", "strategies": "strategy", "clusters": "cluster"}
_SUMMARISED = 3


def funnel(findings: Findings, clustering: Clustering) -> dict[str, int]:
    """How many are left at each stage. "given" appears only if some were not simplified."""
    stages = {"good": findings.good, **findings.distinct}
    if stages["given"] == stages["good"]:
        del stages["given"]
    return stages | {"strategies": len(findings.strategies), "clusters": len(clustering.clusters)}


def _stage(stage: str, count: int) -> str:
    return _SINGULAR.get(stage, _STAGES[stage]) if count == 1 else _STAGES[stage]


def strategies_found(count: int) -> str:
    return counted(count, "strategy", "strategies")


def best_fitness(strategies: Sequence[Finding]) -> str:
    """The lowest fitness among the strategies of one setting, and whose it is."""
    one = min(strategies, key=lambda one: one.best.fitness)
    return f"The best fitness is {one.best.fitness:.4f}, in strategy {one.number}; lower is better."


def funnel_section(stages: Mapping[str, int], findings: Findings) -> Section:
    lost = sum(not one.score.good for one in findings.models)
    return section(
        "Funnel",
        "Many evolved models are one model in disguise. Simplifying keeps every response, every "
        "response time and the strategy. It changes size, so each result is scored afresh"
        + (f"; {lost:,} of them no longer count as good." if lost else "."),
        render("funnel.html", stages={_stage(stage, n): n for stage, n in stages.items()}),
        *findings.warnings,
    )


def shortfall_view(score: Score, experiment: Experiment) -> Markup:
    """A model that is not good, and why."""
    remarks = ["This model is not good.", *shortfall_lines(score, experiment)]
    return render("closest.html", remarks=remarks, model=model_view(score))


def clusters_table(clustering: Clustering, strategies: Sequence[int]) -> Table:
    """`strategies` gives the strategy of each clustered model."""
    rows = [
        (
            f"Cluster {number}",
            str(clustering.models[one.medoid]),
            strategies[one.medoid],
            one.count,
            len({strategies[member] for member in one.members}),
        )
        for number, one in enumerate(clustering.clusters, 1)
    ]
    note = "A cluster is alike in text, which need not mean alike in strategy. Its medoid is its "
    note += f"most typical member. Models in no cluster: {len(clustering.exceptions):,}."
    if clustering.silhouette is not None:
        note += f" Silhouette Index: {clustering.silhouette:.3f}."
    header = ("cluster", "medoid", "medoid’s strategy", "models", "strategies")
    return Table("Clusters", header, rows, note, left=2)


def funnel_lines(stages: Mapping[str, int]) -> list[str]:
    width = len(f"{stages['good']:,}")
    rows = [(f"{count:>{width},}", _stage(stage, count)) for stage, count in stages.items()]
    return [f"  {line}" for line in text_table(rows, left=2)]


def strategy_lines(strategies: Sequence[Finding], runs: int) -> Iterator[str]:
    """The first few strategies, each with its clearest model and that model's fit."""
    shown = [one for one in strategies if one.variant_of is None][:_SUMMARISED]
    for one in shown:
        yield f"\nStrategy {one.number}: {spread(one, runs, strategies)}"
        yield textwrap.fill(one.gist, PAGE_WIDTH, initial_indent="  ", subsequent_indent="  ")
        yield textwrap.indent(pseudocode(one.clearest.program), "    ")
        remarks = [one.setting and f"under {one.setting}", times_text(one.clearest.program)]
        remarks += [] if one.simplified else ["as evolved: no simplified form scores as good"]
        yield from (f"  {line}" for line in [*filter(None, remarks), *fit_lines(one.clearest)])
    if rest := strategies[len(shown) :]:
        variants = sum(one.variant_of is not None for one in rest)
        more = f"\nThe report has {counted(len(rest), 'more strategy', 'more strategies')}"
        which = "all" if variants == len(rest) else f"{variants:,} of them"
        yield more + f", {which} differing from another only in detail" * bool(variants) + "."
