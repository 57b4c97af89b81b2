"""A study's tables, of which the first three are the diversity paper's, and what they say."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

from gems_lang.analysis.similarity.run_separation import RunSeparation, mean_of
from gems_lang.analysis.similarity.silhouettes import Separation
from gems_lang.analysis.strategy.findings import Finding
from gems_lang.scoring.scores import Score
from gems_lang.views.report.fit import FIT_HEADER, fit_rows
from gems_lang.views.text.tables import Cell, Table

TOP = 50
"""How many of each setting's best models are compared."""

_STATISTICS = ("min", "max", "mean", "SD")
# A difference between Silhouette Indices that is too small to read anything into.
_SLIGHT = 0.05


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


def strategies_table(strategies: Sequence[Finding], settings: Sequence[str]) -> Table:
    rows: list[tuple[Cell, ...]] = [
        (one.number, one.description, *(one.counts.get(name, 0) for name in settings))
        for one in strategies
    ]
    note = "How many good models use each strategy. One run may find few of the strategies that "
    note += "fit, so a 0 is weak evidence unless the setting has several runs."
    return Table("Strategies by setting", ("strategy", "description", *settings), rows, note, 2)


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
