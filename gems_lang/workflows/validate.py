"""Discover on part of the human data, and score on the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np

from gems_lang.analysis.validation.prediction import (
    Error,
    Figures,
    error_of,
    flat_figures,
    human_figures,
    model_figures,
    standard_errors,
)
from gems_lang.analysis.validation.splits import UNITS, Split, splits, usual_unit
from gems_lang.errors import GemsError, Place
from gems_lang.experiments.keys import choose, listing
from gems_lang.experiments.model import Experiment
from gems_lang.language.formatting import percent
from gems_lang.language.text import File
from gems_lang.machine.tables import user_operators
from gems_lang.results import record_of
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.folder import MANIFEST
from gems_lang.runs.manifest import Manifest
from gems_lang.runs.options import Options
from gems_lang.runs.request import Request
from gems_lang.runs.session import Session, open_session
from gems_lang.scoring.scores import Score, evaluate
from gems_lang.views.document.blocks import Block, Document, Section
from gems_lang.views.document.tables import Table
from gems_lang.views.report.assessment import (
    ERROR_HEADER,
    ERROR_NOTE,
    error_cells,
    legend,
    model_beside,
)
from gems_lang.workflows.assessment import MECHANISM_NOTE, Assessment, Fitted, fitted_models
from gems_lang.workflows.report import report
from gems_lang.workflows.saved_validation import VALIDATION, fingerprint

GENERATIONS = 100


@dataclass(frozen=True, eq=False)
class Fold:
    """One part held out. `prediction` scores the model, found without that part, against it."""

    split: Split
    fitted: Fitted
    prediction: Score
    ceiling: Figures

    @property
    def observed(self) -> Figures:
        """The held-out figures, in the measures that the training data have too."""
        return np.where(np.isnan(self.flat), np.nan, human_figures(self.split.test))

    @property
    def flat(self) -> Figures:
        return flat_figures(human_figures(self.split.training), len(self.split.test.conditions))


def _errors(folds: Sequence[Fold]) -> dict[str, Error]:
    """The errors of the models and of the two references, over all the folds' figures together."""
    observed = np.hstack([fold.observed for fold in folds])
    predictions = {
        "held_out": [model_figures(fold.prediction) for fold in folds],
        "flat": [fold.flat for fold in folds],
        "ceiling": [fold.ceiling for fold in folds],
    }
    return {name: error_of(np.hstack(own), observed) for name, own in predictions.items()}


def _error_columns(folds: Sequence[Fold]) -> dict[str, float | None]:
    return {
        f"{name}_{'' if part == 'overall' else f'{part}_'}error": value
        for name, error in _errors(folds).items()
        for part, value in asdict(error).items()
    }


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Assessment):
    """How well discovered models predict `unit` that they were not fitted to.

    Errors are shares of the mean human figure: 0.03 is 3%.
    """

    unit: str
    folds: tuple[Fold, ...]

    @property
    def held_out_error(self) -> float | None:
        return _errors(self.folds)["held_out"].overall

    @property
    def flat_error(self) -> float | None:
        """The error of the best flat model of the training data."""
        return _errors(self.folds)["flat"].overall

    @property
    def ceiling_error(self) -> float | None:
        """The error that noise in the data leaves, if that is known."""
        return _errors(self.folds)["ceiling"].overall

    def table(self) -> Table:
        rows = [
            {"fold": number, "held_out": " ".join(fold.split.held_out)}
            | _error_columns([fold])
            | {"mechanism": fold.fitted.mechanism, "program": str(fold.prediction.program)}
            for number, fold in enumerate(self.folds, 1)
        ]
        return Table("Folds", list(rows[0]), [list(row.values()) for row in rows])  # type: ignore[arg-type]

    def _record(self) -> dict[str, Any]:
        folds = [
            record_of(fold.fitted)
            | {"held_out": list(fold.split.held_out), "prediction": fold.prediction}
            | _error_columns([fold])
            for fold in self.folds
        ]
        return _error_columns(self.folds) | {"unit": self.unit, "folds": folds} | super()._record()

    def document(self) -> Document:
        details = [
            model_beside(one.fitted.name.capitalize(), one.prediction, one.split.test)
            for one in self.folds
        ]
        parts: dict[str, Sequence[Block]] = {
            "Held-out error": [self._references(), self._by_fold(), *self._limits()],
            "Strategies": [legend(self.descriptions)],
            "Predictions beside the held-out data": details,
        }
        sections = [Section(*part) for part in parts.items()]
        return Document(f"Validation of {self.experiment.name}", self._finding(), sections)

    def _finding(self) -> str:
        own, flat, ceiling = self.held_out_error, self.flat_error, self.ceiling_error
        if own is None or flat is None:
            return f"The held-out {self.unit} share no measure with the rest, so nothing is tested."
        wins = sum(
            (errors["held_out"].overall or 0) < (errors["flat"].overall or 0)
            for errors in (_errors([fold]) for fold in self.folds)
        )
        text = (
            f"The models predict held-out {self.unit} {'better' if own < flat else 'no better'} "
            f"than a flat model: their error is {percent(own)} against {percent(flat)}, and is "
            f"the lower in {wins} of {len(self.folds)} folds."
        )
        text += "" if ceiling is None else f" The noise ceiling is {percent(ceiling)}."
        return text + self.caveat

    def _references(self) -> Table:
        names = ("discovered models", "best flat model", "noise ceiling")
        errors = _errors(self.folds).values()
        rows = [(name, *error_cells(error)) for name, error in zip(names, errors, strict=True)]
        ceiling = f"how well the other {self.unit}' own figures predict the held-out ones"
        if self.unit == "conditions":
            ceiling = "estimated from the human standard errors, if there are any"
        note = (
            f"{ERROR_NOTE} The flat model ignores the conditions. The noise ceiling is {ceiling}."
        )
        return Table(f"Error on held-out {self.unit}", ("predictor", *ERROR_HEADER), rows, note)

    def _by_fold(self) -> Table:
        rows = []
        for fold in self.folds:
            held, fitted = fold.split.held_out, fold.fitted
            whom = listing(held) if len(held) < 4 else f"{len(held):,} {self.unit}"
            kind = f"{fitted.mechanism}, strategy {fitted.strategy}"
            kind += "" if fitted.score.good else " (not good)"
            errors = (percent(error.overall) for error in _errors([fold]).values())
            rows.append((fitted.name, whom or "some trials", kind, *errors))
        header = ("fold", "held out", "best model of the rest", "error", "flat", "ceiling")
        return Table("Each fold", header, rows, MECHANISM_NOTE, left=3)

    def _limits(self) -> list[Block]:
        started = self.evolutions[0].options.start
        return [
            "This tests the search, not one model: each fold has its own. The models are fitted to "
            f"{self.experiment.statistic}s, not to response time distributions.",
            "With one condition, the flat model is simply the mean of the other data, which no "
            "model can be expected to beat. The test is how near the models come to it."
            if len(self.experiment.conditions) == 1
            else None,
            "If the starting models were fitted to all these data, the held-out error is too low."
            if started
            else None,
        ]


def validate(
    experiment: Experiment | File | None = None,
    *,
    hold_out: Literal["participants", "conditions", "trials"] | None = None,
    folds: int | None = None,
    results: File | None = None,
    **options: Unpack[Options],
) -> Validation:
    """Test whether discovered models predict data that they were not fitted to.

    hold_out      "participants", "conditions" or "trials"; by default the first that there are
                  several of
    folds         into how many parts to split them (5; for conditions, up to 6)
    results       the folder of a search to validate, whose experiment and options are used. Its
                  report shows the validation if `out` is its subfolder "validation"
    generations   is 100 for each fold unless a limit is given
    options       the search, its budget and its folder: see help(gems.Options)
    """
    request = Request.of(options)
    # A results folder may have been moved with its validation inside it.
    if request.out and request.parameter("validates", None):
        around = request.out.resolve().parent
        results = around if (around / MANIFEST).exists() else None
    parent = None if results is None else _searched(results, experiment)
    if parent and not request.saved:
        request = request.following(parent)
        experiment = parent.experiment(allow_code=request.allow_code)
    whole = request.experiment(experiment)
    unit = choose(request.parameter("hold_out", hold_out) or usual_unit(whole), UNITS, "unit")
    parts = splits(whole, unit, request.parameter("folds", folds), request.seed)
    arms = [
        request.arm(f"fold {number}", part.training, generations=GENERATIONS)
        for number, part in enumerate(parts, 1)
    ]
    validates = request.parameter("validates", parent and fingerprint(parent))
    parameters = {"hold_out": unit, "folds": len(parts), "validates": validates}
    request.watcher.note(f"Each of {len(parts)} searches leaves out some of the {unit}.")
    with open_session("validate", request, arms, parameters, whole) as session:
        validation = conclude(session, session.search())
    if parent and request.out and request.out.resolve() == _beside(parent):
        shown = report(
            parent.path.parent,
            jobs=options.get("jobs"),
            scheduler=options.get("scheduler"),
            operators=user_operators(whole),
            allow_code=request.allow_code,
            watcher=request.watcher,
        )
        request.watcher.note(f"{shown.report} now shows this validation.")
    return validation


def _beside(parent: Manifest) -> Path:
    return (parent.path.parent / VALIDATION).resolve()


def _searched(results: File, experiment: object) -> Manifest:
    if experiment is not None:
        raise GemsError("give a results folder or an experiment, not both: a folder has its own.")
    parent = Manifest.read(Path(results).expanduser())
    if (command := parent.data["command"]) not in ("discover", "evolve"):
        cause = f"these are results of gems {command}. Name a folder of gems discover, or use -e."
        raise GemsError(cause, Place(str(results)))
    return parent


def conclude(session: Session, evolutions: Sequence[Evolution]) -> Validation:
    """Score each fold's model on its held-out part, and write the report."""
    plan = session.plan
    unit, count = plan.parameters["hold_out"], plan.parameters["folds"]
    fitted, _, descriptions = fitted_models(evolutions, plan.experiment)
    folds = tuple(
        _fold(part, fitted[arm.name], unit)
        for arm, part in zip(
            plan.arms, splits(plan.experiment, unit, count, plan.seed), strict=True
        )
        if arm.name in fitted
    )
    validation = Validation(plan.experiment, tuple(evolutions), descriptions, unit, folds)
    return validation.saved(session, fitted, ["--hold-out", unit, "--folds", str(count)])


def _fold(split: Split, fitted: Fitted, unit: str) -> Fold:
    ceiling = human_figures(split.training)
    if unit == "conditions":
        # Even the true means would miss the observed ones by about a standard error.
        ceiling = human_figures(split.test) + standard_errors(split.test)
    model = replace(fitted.score.program, context=split.test.context)
    return Fold(split, fitted, evaluate(model), ceiling)
