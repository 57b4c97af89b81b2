"""Given models, each fitted to the same data and compared by their evidence."""

from __future__ import annotations

from collections.abc import Sequence

from gems_lang.analysis.explanation.explain import explain
from gems_lang.analysis.explanation.words import mechanisms
from gems_lang.plumbing.formatting import listed
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.search.theories.ladder import MARGIN
from gems_lang.views.document.blocks import Block, Document, Facts, Group, Notice, Section
from gems_lang.views.document.tables import Cell, Table
from gems_lang.views.evidence import theory
from gems_lang.views.report.models import side_by_side, steps

_MOST_IN_FULL = 3


def _verdict(models: Sequence[Fitted], order: Sequence[int]) -> str:
    best, *rest = order
    gaps = {index: models[index].total - models[best].total for index in rest}
    if tied := [f"model {index + 1}" for index, gap in gaps.items() if gap <= MARGIN]:
        return f"Model {best + 1} leads, but the data cannot tell it from {listed(tied)}."
    return (
        f"The evidence favours model {best + 1}, by {min(gaps.values()):,.1f} nats." if rest else ""
    )


def _in_full(number: int, model: Fitted) -> Group:
    explanation = explain(model.behaviour)
    warning = theory.warning(explanation)
    facts = theory.theory_facts(model, explanation)
    return Group(
        f"Model {number}: {theory.theory_name(explanation.mechanisms)}",
        [
            Notice(warning) if warning else None,
            steps(model.program),
            Facts(facts),
            theory.effects_table(explanation),
        ],
    )


def fit_document(models: Sequence[Fitted]) -> Document:
    """The models, numbered as they were given and listed best first."""
    experiment = models[0].experiment
    order = sorted(range(len(models)), key=lambda index: models[index].total)
    rows: list[tuple[Cell, ...]] = [
        (
            index + 1,
            theory.headline(mechanisms(one.behaviour)),
            one.size,
            len(one.estimates),
            *map(
                theory.signed, (one.log_likelihood, one.total, one.total - models[order[0]].total)
            ),
        )
        for index in order
        for one in [models[index]]
    ]
    header = ("model", "mechanism", "size", "parameters", "log likelihood", "total", "behind")
    note = f"{theory.TOTAL} Models within {MARGIN:g} nats tie. {theory.NATS}"
    blocks: list[Block] = [Table("Best first", header, rows, note, left=2)]
    blocks += [_in_full(i + 1, models[i]) for i in order[:_MOST_IN_FULL]]
    pairs = [
        side_by_side(
            (f"Model {order[0] + 1}", f"Model {index + 1}"),
            models[order[0]].program,
            models[index].program,
        )
        for index in order[1:_MOST_IN_FULL]
    ]
    tables = [Group(f"Model {i + 1}", [theory.estimates_table(models[i])]) for i in order]
    lead = f"Fitted to {theory.data_text(experiment)}. {_verdict(models, order)}".rstrip()
    sections = [
        Section("Evidence", blocks),
        Section("Side by side", pairs),
        Section("Estimates", tables),
    ]
    return Document(f"Fitted models of {experiment.name}", lead, sections)
