"""A search, and what it found, as plain text."""

from __future__ import annotations

from collections.abc import Iterator

from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.model import Experiment
from gems_lang.experiments.obstacles import noise_advice, obstacles
from gems_lang.machine.backends.backend import PLAIN
from gems_lang.machine.kernels.fitness import misfit
from gems_lang.machine.kernels.layout import Fit
from gems_lang.machine.machine import Machine
from gems_lang.scoring.scores import Score
from gems_lang.search.options import SearchOptions

_PATTERN = "the pattern across conditions"


def budget_line(options: SearchOptions) -> str:
    """The search and its limits: "the archive search, 1,255,000 models a run"."""
    limits = [f"{options.budget:,} models"] if options.budget else []
    limits += [f"{options.seconds:g} s"] if options.seconds else []
    if options.search == "theories":
        return f"the search for theories, at most {' or '.join(limits)} a run"
    return f"the {options.search} search, {' or '.join(limits)} a run"


def shortfall_lines(score: Score, experiment: Experiment) -> list[str]:
    """Why a model is not good: the terms of its fitness, largest first, and any missed effects;
    then what to add to the experiment."""
    machine = Machine(experiment_for(score.program, experiment), PLAIN)
    fit = PLAIN.read(Fit, machine.score([score.program]).fits)[0]
    missed = [effect.name for effect in score.effects if not effect.matched]
    terms = {
        "accuracy": fit.accuracy_term,
        "response time": fit.time_term,
        "effects" if missed else _PATTERN: fit.effect_term,
        "size": score.fitness - misfit(fit),
    }
    ranked = sorted(terms.items(), key=lambda term: -term[1])
    parts = ", ".join(f"{value:.4f} for {name}" for name, value in ranked if value >= 0.00005)
    lines = [f"Good is {experiment.fitness.good:g} or less. Its fitness is made of {parts}."]
    if missed:
        lines.append(f"It misses {', '.join(missed)}; a model that misses an effect is never good.")
    return [*lines, *(obstacles(experiment) or _remedies(score, experiment, ranked[0][0]))]


def _remedies(score: Score, experiment: Experiment, largest: str) -> Iterator[str]:
    """`largest` names the term that adds most to the model's fitness."""
    missed = {effect.measure for effect in score.effects if not effect.matched}
    patterns = experiment.fitness.patterns
    if largest == _PATTERN:
        # Where both measures have a pattern, that of response time takes most of the weight.
        missed.add(patterns[-1] if patterns else "")
    is_noiseless = not experiment.definition.get("noise")
    if is_noiseless or "accuracy" in missed or largest == "accuracy":
        yield from filter(None, [noise_advice(experiment)])
    if "response_time" in missed:
        yield (
            "A model's time differs between conditions only if it tests something that differs, "
            "or works through a list. Check that [operators] has a step that can: "
            'effect = "is-item" or "greater" for a test, "scan-all" or "for-each" for a list.'
        )
    if largest == "response time":
        yield (
            "If people are faster than any model can be, shorten the [timings], and check that "
            "origin names the stimulus from which their time counts."
        )
