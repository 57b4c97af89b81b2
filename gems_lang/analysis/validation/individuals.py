"""Each participant's own model, and the groups that those fall into."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gems_lang.analysis.validation.prediction import Error, error_of, human_figures, model_figures
from gems_lang.analysis.validation.winners import NO_GOOD, Winner, mechanism_names
from gems_lang.experiments.experiment import Experiment
from gems_lang.results import record_of

KEY = "participant-key.json"
"""The one file of a results folder that holds the labels of the participants."""


@dataclass(frozen=True)
class Person:
    """A participant, their own trials as an experiment, and their best model.

    `participant` is their label, where that is known. The results folder gives only `number`.
    Under the evidence objective, a model is `good` unless their trials reliably depart from it.
    """

    number: int
    participant: str
    experiment: Experiment
    fitted: Winner
    good: bool

    @property
    def error(self) -> Error:
        return error_of(model_figures(self.fitted.score), human_figures(self.experiment))

    def row(self) -> dict[str, Any]:
        fitted, error = self.fitted, self.error
        return {
            **record_of(self, "participant", "number", "good"),
            **record_of(fitted, "mechanism", "strategy"),
            "rivals": "; ".join(fitted.rivals),
            "fitness": fitted.score.fitness,
            "error": error.overall,
            "accuracy_error": error.accuracy,
            "response_time_error": error.response_time,
            "program": str(fitted.score.program),
        }

    @property
    def parameters(self) -> dict[str, float]:
        return self.fitted.fit.parameters if self.fitted.fit else {}


def by_mechanism(people: Sequence[Person]) -> dict[str, list[Person]]:
    """Whom each mechanism fits, commonest first; last, those fitted by none."""
    groups = defaultdict(list)
    names = mechanism_names([one.fitted for one in people])
    for one, name in zip(people, names, strict=True):
        groups[name if one.good else NO_GOOD].append(one)
    return dict(sorted(groups.items(), key=lambda pair: (pair[0] == NO_GOOD, -len(pair[1]))))
