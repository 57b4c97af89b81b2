"""What given models predict, beside any human figures."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gems_lang.analysis.validation.held_out import Attempt, HeldOut, held_out
from gems_lang.analysis.validation.outcomes import outcomes
from gems_lang.analysis.validation.prediction import (
    Error,
    error_of,
    flat_figures,
    human_figures,
    model_figures,
)
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.items import WITHHOLD
from gems_lang.experiments.people.observed import observations
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import counted
from gems_lang.scoring.evidence.totals import behaviour_of
from gems_lang.scoring.scores import Score
from gems_lang.views.assessment.parts import errors_table, mechanism_in
from gems_lang.views.document.blocks import Block, Document, Group, Note, Section
from gems_lang.views.document.reported import Tabulated
from gems_lang.views.document.tables import Cell, Table
from gems_lang.views.evidence.theory import signed
from gems_lang.views.report.assumptions import rests_on
from gems_lang.views.report.fit import FIT_HEADER, fit_rows
from gems_lang.views.report.models import steps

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
        return error_of(flat_figures(humans, self.experiment), humans)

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
        more = "--model N shows another model in full; --json and --out cover them all."
        models = [_in_full(self.experiment, number, score) for number, score in shown]
        blocks = [_errors(self), *models, more * (count > _MOST_IN_FULL)]
        return Document(f"Predictions for {name}", lead, [Section("Predictions", blocks)])


def _in_full(experiment: Experiment, number: int, score: Score) -> Group:
    program, title = score.program, f"Model {number}"
    if experiment.objective == "evidence":
        title += f": {mechanism_in(program, experiment)}"
    given = "" if program.parameters else rests_on(program)
    return Group(title, [steps(program), Table("", FIT_HEADER, fit_rows(score)), Note(given)])


def _errors(prediction: Prediction) -> Block:
    experiment, flat = prediction.experiment, prediction.flat
    if flat.overall is None:
        return "These conditions have no human figures to score the models against."
    first = zip(prediction.numbers, prediction.errors[:_MOST_LISTED], strict=False)
    errors = [(f"model {number}", error) for number, error in first]
    note, gains = "The flat model is the mean of these same human figures.", []
    if experiment.objective == "evidence":
        scored = [_likelihood(experiment, one.program) for one in prediction.scores[:_MOST_LISTED]]
        level, ceiling = max(one.flat[0] for one in scored), scored[0].ceiling[0]
        gains = [*(signed(one.model[0] - level) for one in scored), signed(0)]
        if ceiling > max(level, *(one.model[0] for one in scored)):
            note += f" The true model would gain about {ceiling - level:,.0f} nats."
    return errors_table("Against the human data", [*errors, ("best flat model", flat)], gains, note)


def _likelihood(experiment: Experiment, program: Program) -> HeldOut:
    people = observations(experiment)
    every = np.ones(len(people.time if people else experiment.conditions), bool)
    return held_out(experiment, [Attempt(behaviour_of(program, experiment), every, every)])
