"""Score models on new conditions or new data, and list what they do on each kind of trial."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gems_lang.analysis.models import under_one_experiment
from gems_lang.analysis.validation.held_out import Attempt, HeldOut, held_out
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
from gems_lang.experiments.people.observed import observations
from gems_lang.language.reading.parsing import Models
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.text import File
from gems_lang.scoring.evidence.totals import behaviour_of
from gems_lang.scoring.scores import Given, Score, score_each
from gems_lang.views.assessment.parts import ERROR_HEADER, ERROR_NOTE, error_cells
from gems_lang.views.document.blocks import Block, Document, Section
from gems_lang.views.document.tables import Cell, Table
from gems_lang.views.evidence.theory import signed
from gems_lang.views.report.fit import FIT_HEADER, fit_rows
from gems_lang.workflows.steps.assessment import Tabulated

_TIDY = ("participant", "correct", "response_time")
_MOST_IN_FULL, _MOST_LISTED = 3, 20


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
        name, count = self.experiment.name, len(self.scores)
        lead = f"What {counted(count, 'model')} {'does' if count == 1 else 'do'} in {name}, as "
        lead += "given: nothing is fitted here."
        shown = zip(self.numbers, self.scores[:_MOST_IN_FULL], strict=False)
        blocks: list[Block] = [
            Table(f"Model {n}: {one.program}", FIT_HEADER, fit_rows(one)) for n, one in shown
        ]
        if self.flat.overall is None:
            blocks.append("These conditions have no human figures to score the models against.")
        else:
            blocks.append(self._errors())
        if count > _MOST_IN_FULL:
            blocks.append("--model N shows another model in full; --json and --out cover them all.")
        return Document(f"Predictions for {name}", lead, [Section("Predictions", blocks)])

    def _likelihood(self, score: Score) -> HeldOut:
        own, people = self.experiment, observations(self.experiment)
        everything = np.ones(len(people.time if people else own.conditions), bool)
        return held_out(own, [Attempt(behaviour_of(score.program, own), everything, everything)])

    def _errors(self) -> Table:
        listed = zip(self.numbers, self.errors[:_MOST_LISTED], strict=False)
        rows = [[f"model {number}", *error_cells(error)] for number, error in listed]
        note = f"{ERROR_NOTE} The flat model is the mean of these same human figures."
        rows.append(["best flat model", *error_cells(self.flat)])
        header = ["predictor", *ERROR_HEADER]
        if self.experiment.objective == "evidence":
            scored = [self._likelihood(one) for one in self.scores[:_MOST_LISTED]]
            flat = max(one.flat[0] for one in scored)
            gains = [*(signed(one.model[0] - flat) for one in scored), signed(0)]
            rows = [[*row, gain] for row, gain in zip(rows, gains, strict=True)]
            header += ["gain (nats)"]
            note += " The gain is in log likelihood, over the flat model."
            if scored[0].ceiling[0] > max(flat, *(one.model[0] for one in scored)):
                note += f" The true model would gain about {scored[0].ceiling[0] - flat:,.0f}."
        return Table("Against the human data", header, rows, note)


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
