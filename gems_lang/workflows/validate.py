"""Discover on part of the human data, and score on the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Unpack

from gems_lang.analysis.validation.folds import CrossValidation, Fold
from gems_lang.analysis.validation.held_out import Attempt, held_out
from gems_lang.analysis.validation.splits import UNITS, splits, usual_unit, without_leaks
from gems_lang.errors import GemsError, Place
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.keys import choose
from gems_lang.machine.tables import user_operators
from gems_lang.plumbing.text import File
from gems_lang.results import record_of
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.options import Options
from gems_lang.runs.request import Request
from gems_lang.runs.saving.folder import MANIFEST
from gems_lang.runs.saving.manifest import Manifest
from gems_lang.runs.session import Session, open_session
from gems_lang.scoring.evidence.totals import behaviour_of
from gems_lang.scoring.scores import evaluate
from gems_lang.views.assessment.validation import validation_document, validation_verdict
from gems_lang.views.document.blocks import Document
from gems_lang.views.document.tables import Table, table_of
from gems_lang.workflows.report import report
from gems_lang.workflows.steps.assessment import Assessment, winners
from gems_lang.workflows.steps.saved_validation import VALIDATION, fingerprint

GENERATIONS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Assessment, CrossValidation):
    """How well discovered models predict data that they were not fitted to."""

    @property
    def validated(self) -> bool:
        """Whether every fold is finished, and their models clearly beat a flat one."""
        return self.finished and self.predicts

    def table(self) -> Table:
        rows = [
            {"fold": number, "held_out": " ".join(fold.split.held_out), **scores}
            | {"mechanism": fold.fitted.mechanism, "program": str(fold.prediction.program)}
            for number, (fold, scores) in enumerate(self.by_fold(), 1)
        ]
        return table_of("Folds", rows)

    def _record(self) -> dict[str, Any]:
        folds = [
            record_of(fold.fitted)
            | {"held_out": list(fold.split.held_out), "prediction": fold.prediction, **scores}
            for fold, scores in self.by_fold()
        ]
        own = record_of(self, "validated", "mechanisms", "unit") | {"folds": folds}
        return self.scores() | own | super()._record()

    def _finding(self) -> str:
        return validation_verdict(self, self.finished)

    def document(self) -> Document:
        has_start = bool(self.evolutions[0].options.start)
        return validation_document(
            self, self.finding, self.descriptions, finished=self.finished, has_start=has_start
        )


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
    generations   is 100 for each fold under the papers' objective, unless a limit is given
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
    numbered = request.parameter("numbered", None if request.saved else True)
    count = request.parameter("folds", folds)
    parts = splits(whole, unit, count, request.seed, by_label=not numbered)
    arms = [
        request.arm(f"fold {number}", part.training, generations=GENERATIONS)
        for number, part in enumerate(parts, 1)
    ]
    validates = request.parameter("validates", parent and fingerprint(parent))
    parameters = {
        "hold_out": unit,
        "folds": len(parts),
        "validates": validates,
        "numbered": numbered,
    }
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
    plan, whole = session.plan, session.plan.experiment
    unit, count = plan.parameters["hold_out"], plan.parameters["folds"]
    parts = splits(whole, unit, count, plan.seed, by_label=not plan.parameters.get("numbered"))
    found, _, descriptions = winners(evolutions, whole)
    folds = tuple(
        Fold(part, own, evaluate(own.score.program.with_context(part.test.context)))
        for arm, part in zip(plan.arms, parts, strict=True)
        if (own := found.get(arm.name))
    )
    likelihood = None
    if whole.objective == "evidence":
        task = without_leaks(whole)
        tested = [
            Attempt(behaviour_of(one.prediction.program, task), one.split.rows, ~one.split.rows)
            for one in folds
        ]
        likelihood = held_out(task, tested)
    validation = Validation(whole, unit, folds, likelihood, tuple(evolutions), descriptions)
    return validation.saved(session, found, ["--hold-out", unit, "--folds", str(count)])
