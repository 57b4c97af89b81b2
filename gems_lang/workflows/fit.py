"""Fit a scientist's own models to the data, and compare them by evidence."""

from __future__ import annotations

from gems_lang.analysis.models import under_objective, under_one_experiment
from gems_lang.errors import GemsError
from gems_lang.experiments.describing import has_targets
from gems_lang.language.reading.parsing import Models
from gems_lang.machine.machine import check_operators
from gems_lang.scoring.fitting.fit import fit_program
from gems_lang.scoring.scores import Given
from gems_lang.search.theories.run import one_thread
from gems_lang.views.evidence.comparison import Fits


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
