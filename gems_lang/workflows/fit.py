"""Fit a scientist's own models to the data, and compare them by evidence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gems_lang.analysis.models import under_objective, under_one_experiment
from gems_lang.errors import GemsError
from gems_lang.experiments.describing import has_targets
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import Models
from gems_lang.machine.machine import check_operators
from gems_lang.results import record_of
from gems_lang.scoring.fitting.fit import Fitted, fit_program
from gems_lang.scoring.scores import Given, evaluate
from gems_lang.search.theories.run import one_thread
from gems_lang.views.document.blocks import Document
from gems_lang.views.document.reported import Reported
from gems_lang.views.evidence.comparison import fit_document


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
        return fit_document(self.fits)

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


def fit(models: Models, experiment: Given = None) -> Fits:
    """Estimate the times, rates and waits of one model or several, by the evidence objective.

    Any values that a model has are only a place to start.
    """
    programs, given = under_one_experiment(models, experiment)
    own = under_objective(given, "evidence")
    if not has_targets(own):
        raise GemsError(f"{own.name} has no human figures to fit. Add them under [human].")
    check_operators(programs, own)
    with one_thread():
        return Fits(tuple(fit_program(one.with_context(own.context), own) for one in programs))
