"""A search, and what it found, as plain text."""

from __future__ import annotations

from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.model import Experiment
from gems_lang.experiments.obstacles import obstacles
from gems_lang.machine.backends.backend import PLAIN
from gems_lang.machine.kernels.fitness import misfit
from gems_lang.machine.kernels.layout import Fit
from gems_lang.machine.machine import Machine
from gems_lang.scoring.scores import Score
from gems_lang.search.options import SearchOptions

_REMEDY = (
    "The papers' fitness keeps operator times fixed, and no step can fail. To fit times and "
    "errors, search with --set fitness.objective=evidence."
)


def budget_line(options: SearchOptions) -> str:
    """The search and its limits: "the archive search, 1,255,000 models a run"."""
    limits = [f"{options.budget:,} models"] if options.budget else []
    limits += [f"{options.seconds:g} s"] if options.seconds else []
    if options.search == "theories":
        return f"the search for theories, at most {' or '.join(limits)} a run"
    return f"the {options.search} search, {' or '.join(limits)} a run"


def shortfall_lines(score: Score, experiment: Experiment) -> list[str]:
    """Why a model is not good: the terms of its fitness, largest first; then what to change."""
    machine = Machine(experiment_for(score.program, experiment), PLAIN)
    fit = PLAIN.read(Fit, machine.score([score.program]).fits)[0]
    terms = {
        "accuracy": fit.accuracy_term,
        "response time": fit.time_term,
        "size": score.fitness - misfit(fit),
    }
    ranked = sorted(terms.items(), key=lambda term: -term[1])
    parts = ", ".join(f"{value:.4f} for {name}" for name, value in ranked if value >= 0.00005)
    line = f"Good is {experiment.fitness.good:g} or less. Its fitness is made of {parts}."
    return [line, *(obstacles(experiment) or [_REMEDY])]
