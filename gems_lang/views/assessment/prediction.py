"""What given models predict, beside any human figures."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gems_lang.analysis.validation.held_out import Attempt, HeldOut, held_out
from gems_lang.analysis.validation.prediction import Error
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.people.observed import observations
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import counted
from gems_lang.scoring.evidence.totals import behaviour_of
from gems_lang.scoring.scores import Score
from gems_lang.views.assessment.parts import errors_table, mechanism_in
from gems_lang.views.document.blocks import Block, Document, Group, Note, Section
from gems_lang.views.document.tables import Table
from gems_lang.views.evidence.theory import signed
from gems_lang.views.report.assumptions import rests_on
from gems_lang.views.report.fit import FIT_HEADER, fit_rows
from gems_lang.views.report.models import steps

_MOST_IN_FULL, _MOST_LISTED = 3, 20


def prediction_document(
    experiment: Experiment,
    numbers: Sequence[int],
    scores: Sequence[Score],
    errors: Sequence[Error],
    flat: Error,
) -> Document:
    """Each model has a number, a score and an error. `flat` is the best flat model's error."""
    name, count = experiment.name, len(scores)
    lead = f"What {counted(count, 'model')} {'does' if count == 1 else 'do'} in {name}, as "
    lead += "given: nothing is fitted here."
    overall: Block = "These conditions have no human figures to score the models against."
    if flat.overall is not None:
        first = zip(numbers, errors[:_MOST_LISTED], strict=False)
        named = [(f"model {number}", error) for number, error in first]
        overall = _errors(experiment, named, flat, scores[:_MOST_LISTED])
    shown = zip(numbers, scores[:_MOST_IN_FULL], strict=False)
    more = "--model N shows another model in full; --json and --out cover them all."
    models = [_in_full(experiment, number, score) for number, score in shown]
    blocks = [overall, *models, more * (count > _MOST_IN_FULL)]
    return Document(f"Predictions for {name}", lead, [Section("Predictions", blocks)])


def _in_full(experiment: Experiment, number: int, score: Score) -> Group:
    program, title = score.program, f"Model {number}"
    if experiment.objective == "evidence":
        title += f": {mechanism_in(program, experiment)}"
    given = "" if program.parameters else rests_on(program)
    return Group(title, [steps(program), Table("", FIT_HEADER, fit_rows(score)), Note(given)])


def _errors(
    experiment: Experiment,
    errors: Sequence[tuple[str, Error]],
    flat: Error,
    scores: Sequence[Score],
) -> Table:
    note, gains = "The flat model is the mean of these same human figures.", []
    if experiment.objective == "evidence":
        scored = [_likelihood(experiment, one.program) for one in scores]
        level, ceiling = max(one.flat[0] for one in scored), scored[0].ceiling[0]
        gains = [*(signed(one.model[0] - level) for one in scored), signed(0)]
        if ceiling > max(level, *(one.model[0] for one in scored)):
            note += f" The true model would gain about {ceiling - level:,.0f} nats."
    return errors_table("Against the human data", [*errors, ("best flat model", flat)], gains, note)


def _likelihood(experiment: Experiment, program: Program) -> HeldOut:
    people = observations(experiment)
    every = np.ones(len(people.time if people else experiment.conditions), bool)
    return held_out(experiment, [Attempt(behaviour_of(program, experiment), every, every)])
