"""The control with shuffled labels: which effects there are to lose, and when one is claimed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gems_lang.analysis.validation.prediction import (
    error_of,
    flat_figures,
    human_figures,
    model_figures,
)
from gems_lang.experiments.deriving import human_trials, with_humans
from gems_lang.experiments.model import MEASURES, Contrast, Experiment, Human
from gems_lang.language.program import Program
from gems_lang.scoring.scores import Score, evaluate

# A model shows an effect if it has at least this share of the unshuffled one, in either direction.
CLAIMED_SHARE = 0.25


def control_source(
    experiment: Experiment, known: Sequence[Program]
) -> tuple[int | None, Experiment]:
    """Whose trials to shuffle, and an experiment with their figures before shuffling.

    They are the real people's (None) if there are any, and else those of the known model whose
    times are least flat.
    """
    if human_trials(experiment) is not None:
        return None, experiment
    scores = [evaluate(model, experiment) for model in known]
    figures = [model_figures(score) for score in scores]
    bends = [error_of(flat_figures(own, own.shape[1]), own) for own in figures]
    index = max(range(len(known)), key=lambda i: (bends[i].response_time, bends[i].accuracy))
    humans = {one.name: Human(one.accuracy, one.response_time) for one in scores[index].conditions}
    return index, with_humans(experiment, humans)


def _effects(experiment: Experiment) -> list[Contrast]:
    return [one for one in experiment.fitness.contrasts if one.human]


def has_effects(experiment: Experiment) -> bool:
    return bool(_effects(experiment) or experiment.fitness.patterns)


def claimed_effects(score: Score, unshuffled: Experiment) -> list[str]:
    """The effects that a good model of shuffled data shows or is said to match.

    They are those that the experiment declares, or else its patterns across conditions.
    """
    if not score.good:
        return []
    model = dict(zip(MEASURES, model_figures(score), strict=True))
    human = dict(zip(MEASURES, human_figures(unshuffled), strict=True))
    declared, patterns = _effects(unshuffled), unshuffled.fitness.patterns
    shares = {one.name: np.dot(one.weights, model[one.measure]) / one.human for one in declared}
    shares = shares or {
        f"{one} pattern": model[one].std() / np.nanstd(human[one]) for one in patterns
    }
    shown = [name for name, share in shares.items() if abs(share) >= CLAIMED_SHARE]
    matched = [one.name for one in score.effects if one.matched and one.human]
    return list(dict.fromkeys([*shown, *matched]))
