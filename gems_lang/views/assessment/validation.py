"""A validation in words and tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from gems_lang.analysis.validation.folds import PREDICTORS, CrossValidation, Fold
from gems_lang.analysis.validation.held_out import CLEAR_GAIN
from gems_lang.analysis.validation.splits import noise_by_condition
from gems_lang.plumbing.formatting import listed, percent
from gems_lang.views.assessment.parts import errors_table, winner_fold
from gems_lang.views.document.blocks import Document, Section
from gems_lang.views.document.tables import Table
from gems_lang.views.evidence.theory import signed
from gems_lang.views.report.fit import fit_blocks

_NAMES = ("discovered models", "best flat model", "ceiling")


def validation_verdict(tested: CrossValidation, finished: bool) -> str:
    """How the models did against a flat one and the ceiling, and whether the folds agree."""
    own, flat, held = tested.held_out_error, tested.flat_error, tested.likelihood
    if own is None or flat is None:
        return f"The held-out {tested.unit} share no measure with the rest: nothing is tested."
    verdict = "no better"
    if finished and tested.predicts:
        verdict = "better"
    elif held.gain > 1 if held else own < flat:
        verdict = "not clearly better"
    total = len(tested.folds)
    folds = f"in {tested.wins} of {total} folds"
    how = f"their error is {percent(own)} against {percent(flat)}, and is the lower {folds}"
    if held:
        how = f"they gain {signed(held.gain)} nats of log likelihood, and are ahead {folds}"
    (mechanism, count), *_ = tested.mechanisms.items()
    sentences = [
        f"The models predict held-out {tested.unit} {verdict} than a flat model: {how}.",
        _ceiling(tested),
        f"In {count} of {total} folds, the mechanism is {mechanism}."
        if 2 * count > total
        else "No mechanism is found in most folds.",
    ]
    if dropped := [f"[noise.{one}]" for one in noise_by_condition(tested.experiment)]:
        why = "since a rate set for a condition predicts nothing"
        sentences.append(f"The folds leave out {listed(dropped)}, {why}.")
    return " ".join(filter(None, sentences))


def _ceiling(tested: CrossValidation) -> str:
    held, error = tested.likelihood, tested.ceiling_error
    if not held:
        return "" if error is None else f"The noise ceiling is {percent(error)}."
    if np.isnan(held.possible_gain):
        return ""
    if held.possible_gain <= CLEAR_GAIN and not held.predicts:
        return "No model could do clearly better: these data show no differences to predict."
    if held.gain >= held.possible_gain:
        return "That is as much as any model could expect."
    if held.predicts:
        return f"That is {held.gain / held.possible_gain:.0%} of what any model could expect."
    return f"The true model would gain about {held.possible_gain:,.0f}."


def validation_document(
    tested: CrossValidation,
    finding: str,
    descriptions: Sequence[str],
    *,
    finished: bool,
    has_start: bool,
) -> Document:
    """`descriptions` are those of the strategies. `has_start` is true if models were given."""
    experiment = tested.experiment
    errors = errors_table(
        f"On held-out {tested.unit}",
        zip(_NAMES, tested.errors().values(), strict=True),
        _gains(tested.scores()) if tested.likelihood else (),
        "The flat model ignores the conditions. The ceiling is what noise allows.",
    )
    limits = [
        "With one condition, the flat model is simply the other data, which no model can be "
        "expected to beat. The test is how near the models come to it."
        * (len(experiment.conditions) == 1 and not experiment.display_trials),
        "If the starting models were chosen with all these data in view, the test is too easy."
        * has_start,
    ]
    unseen = "Each condition is predicted by a model that had not seen it."
    if tested.unit != "conditions":
        unseen = (
            "The folds' mean prediction, beside all the data. Each fold has its own test below."
        )
    pooled = [unseen, *fit_blocks(tested.pooled(), experiment)] if finished else []
    folds = [
        winner_fold(one.fitted.name.capitalize(), one.fitted, one.prediction, descriptions)
        for one in tested.folds
    ]
    sections = [
        Section("Held-out data", [errors, _folds_table(tested), *limits]),
        Section("Predictions", pooled),
        Section("Each fold’s model", folds),
    ]
    lead = f"This search is {'' if finished and tested.predicts else 'not '}validated. {finding}"
    return Document(f"Validation of {experiment.name}", lead, sections)


def _folds_table(tested: CrossValidation) -> Table:
    rows = []
    for fold, scores in tested.by_fold():
        own = fold.fitted
        kind = own.mechanism + " (not good)" * (not own.good)
        errors = [percent(scores[f"{name}_error"]) for name in PREDICTORS]
        figures = _gains(scores)[::2] if tested.likelihood else errors
        rows.append((own.name.split()[-1], _held_out(fold, tested.unit), kind, *figures))
    columns = ("gain", "ceiling") if tested.likelihood else ("error", "flat", "ceiling")
    note = "A fold holds out a part of the data, and finds and fits its own model on the rest."
    return Table("Each fold", ("fold", "held out", "mechanism found", *columns), rows, note, left=3)


def _held_out(fold: Fold, unit: str) -> str:
    held = fold.split.held_out
    if len(held) > 2:
        return f"{len(held):,} {unit}"
    if unit == "participants":
        return f"participant{'s' * (len(held) > 1)} {listed(held)}"
    return listed(held) if held else "some trials"


def _gains(scores: dict[str, Any]) -> list[str]:
    """Each predictor's log likelihood over the flat model's."""
    own = [scores[f"{name}_log_likelihood"] for name in PREDICTORS]
    return ["–" if one is None else signed(one - own[1]) for one in own]
