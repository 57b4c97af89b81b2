"""Given models, each fitted to the same data and compared by their evidence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gems_lang.analysis.explanation.explain import explain
from gems_lang.analysis.explanation.words import mechanisms
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import listed
from gems_lang.results import record_of
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.scoring.scores import evaluate
from gems_lang.search.theories.ladder import MARGIN
from gems_lang.views.document.blocks import Block, Document, Facts, Group, Section
from gems_lang.views.document.reported import Reported
from gems_lang.views.document.tables import Cell, Table
from gems_lang.views.evidence import theory
from gems_lang.views.report.models import side_by_side, steps

_MOST_IN_FULL = 3


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Reported):
    """A fit of each model, in the order given. Each one's `program` carries its values."""

    fits: tuple[Fitted, ...]

    def __getitem__(self, index: int) -> Fitted:
        return self.fits[index]

    def __iter__(self) -> Iterator[Fitted]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    @property
    def models(self) -> tuple[Program, ...]:
        return tuple(one.program for one in self)

    @property
    def best(self) -> Fitted:
        """The fit with the lowest total."""
        return min(self, key=lambda one: one.total)

    def document(self) -> Document:
        return _document(self.fits)

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"program": str(one.program)}
            | record_of(one, "size", "log_likelihood", "total")
            | {"behind": one.total - self.best.total, **one.parameters}
            for one in self
        ]

    def _record(self) -> list[dict[str, Any]]:
        least = self.best.total
        return [
            evaluate(one.program)._record() | one._record() | {"behind": one.total - least}
            for one in self
        ]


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
    facts, effects = theory.theory_facts(model, explanation), theory.effects_table(explanation)
    blocks: list[Block] = [
        theory.warning(explanation, "This model"),
        steps(model.program),
        Facts(facts),
        effects,
    ]
    return Group(f"Model {number}: {theory.theory_name(explanation.mechanisms)}", blocks)


def _document(models: Sequence[Fitted]) -> Document:
    """The models, numbered as they were given and listed best first."""
    experiment = models[0].experiment
    order = sorted(range(len(models)), key=lambda index: models[index].total)
    best = models[order[0]]
    rows: list[tuple[Cell, ...]] = []
    for index in order:
        one = models[index]
        nats = map(theory.signed, (one.log_likelihood, one.total, one.total - best.total))
        name = theory.headline(mechanisms(one.behaviour))
        rows.append((index + 1, name, one.size, len(one.estimates), *nats))
    header = ("model", "mechanism", "size", "parameters", "log likelihood", "total", "behind")
    note = f"{theory.TOTAL} Models within {MARGIN:g} nats tie. {theory.NATS}"
    blocks: list[Block] = [Table("Best first", header, rows, note, left=2)]
    blocks += [_in_full(i + 1, models[i]) for i in order[:_MOST_IN_FULL]]
    pairs = [
        side_by_side((f"Model {order[0] + 1}", f"Model {i + 1}"), best.program, models[i].program)
        for i in order[1:_MOST_IN_FULL]
    ]
    tables = [Group(f"Model {i + 1}", [theory.estimates_table(models[i])]) for i in order]
    lead = f"Fitted to {theory.data_text(experiment)}. {_verdict(models, order)}".rstrip()
    sections = [
        Section("Evidence", blocks),
        Section("Side by side", pairs),
        Section("Estimates", tables),
    ]
    return Document(f"Fitted models of {experiment.name}", lead, sections)
