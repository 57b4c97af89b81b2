"""Score models on new conditions or new data, and list what they do on each kind of trial."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gems_lang.analysis.models import under_one_experiment
from gems_lang.analysis.validation.outcomes import outcomes
from gems_lang.analysis.validation.prediction import (
    Error,
    error_of,
    flat_figures,
    human_figures,
    model_figures,
)
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.items import WITHHOLD
from gems_lang.language.reading.parsing import Models
from gems_lang.plumbing.text import File
from gems_lang.scoring.scores import Given, Score, score_each
from gems_lang.views.assessment.prediction import prediction_document
from gems_lang.views.document.blocks import Document
from gems_lang.views.document.reported import Tabulated
from gems_lang.views.document.tables import Cell, Table

_TIDY = ("participant", "correct", "response_time")


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Tabulated):
    """Models under an experiment, with their `numbers` from 1 among those given."""

    experiment: Experiment
    numbers: tuple[int, ...]
    scores: tuple[Score, ...]

    @property
    def errors(self) -> list[Error]:
        """Each model's error over the conditions that have human figures."""
        humans = human_figures(self.experiment)
        return [error_of(model_figures(score), humans) for score in self.scores]

    @property
    def flat(self) -> Error:
        """The error of the best flat model of these same figures."""
        humans = human_figures(self.experiment)
        return error_of(flat_figures(humans, humans.shape[1]), humans)

    def table(self) -> Table:
        """A row for each model, class of trials and response. `weight` is within its condition."""
        own = self.experiment
        factors = [f"factor_{name}" for name, _ in own.conditions[0].levels]
        stimuli = [f"stimulus_{one.name}" for one in own.stimuli]
        header = ["model", "condition", *factors, *stimuli, "noise", "weight", "correct_response"]
        header += ["response", "correct", "response_time"]
        return Table("Predicted trials", header, list(self._trials()))

    def _trials(self) -> Iterator[tuple[Cell, ...]]:
        own = self.experiment
        responses = (WITHHOLD, *own.responses, "another")
        settings = [
            (
                own.conditions[trial.condition].name,
                *(level for _, level in own.conditions[trial.condition].levels),
                *(one[0] if len(one) == 1 else " ".join(map(str, one)) for one in trial.shown),
                trial.noise,
            )
            for trial in own.trials
        ]
        for number, score in zip(self.numbers, self.scores, strict=True):
            for at, given, weight, time in outcomes(score.program, own):
                due = own.trials[at].correct
                answers = responses[due], responses[given], int(given == due)
                yield (number, *settings[at], weight, *answers, time)

    def _record(self) -> dict[str, Any]:
        models = [
            score.to_json() | {"number": number, "error": vars(error)}
            for number, score, error in zip(self.numbers, self.scores, self.errors, strict=True)
        ]
        return {"experiment": self.experiment.name, "flat": vars(self.flat), "models": models}

    def document(self) -> Document:
        return prediction_document(
            self.experiment, self.numbers, self.scores, self.errors, self.flat
        )


def predict(models: Models, experiment: Given = None, *, data: File | None = None) -> Prediction:
    """What models predict, under their own experiment or another, and how far that is from people.

    `data` is a file of new trials. It has the columns that [human.data] names, or else
    participant, correct, response_time (ms) and one for each factor.
    """
    programs, own = under_one_experiment(models, experiment)
    if data is not None:
        own = _with_data(own, data)
    context = own.context
    scores = score_each([one.with_context(context) for one in programs])
    return Prediction(own, tuple(range(1, len(scores) + 1)), tuple(scores))


def _with_data(experiment: Experiment, data: File) -> Experiment:
    named = "data" in experiment.definition.get("human", {})
    columns = {} if named else {name: name for name in _TIDY}
    try:
        return with_overrides(experiment, {"human.data": {"file": str(data), **columns}})
    except GemsError as error:
        if named:
            raise
        hint = f"The file is read by the columns {', '.join(_TIDY)}. For other columns, pass -e "
        hint += "with an experiment file whose [human.data] names them."
        raise GemsError(f"{error.cause} {hint}", error.place) from None
