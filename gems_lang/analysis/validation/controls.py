"""The control with shuffled labels: which effects there are to lose, and when one is claimed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gems_lang.analysis.validation.prediction import (
    Figures,
    error_of,
    flat_figures,
    human_figures,
    model_figures,
)
from gems_lang.experiments.experiment import MEASURES, Experiment
from gems_lang.experiments.items import WITHHOLD
from gems_lang.experiments.people.observed import observations
from gems_lang.language.program import Program
from gems_lang.scoring.scores import Score, evaluate

if TYPE_CHECKING:
    import pandas as pd

CLAIMED_SHARE = 0.25
"""A model shows an effect if its conditions differ by this share of what they did unshuffled."""

_OUTCOMES = ["participant", "correct", "response_time"]
# Differences between conditions that are below 1 ms, or a tenth of a point, are rounding.
_NOTHING = np.array([0.001, 1.0])


def control_source(experiment: Experiment, known: Sequence[Program]) -> tuple[int | None, Figures]:
    """Whose trials to shuffle, and their figures before shuffling.

    They are the real people's (None) if there are any, and else those of the known model that is
    least flat.
    """
    if observations(experiment):
        return None, human_figures(experiment)
    figures = [model_figures(evaluate(model, experiment)) for model in known]
    bends = [error_of(flat_figures(own, own.shape[1]), own).overall or 0 for own in figures]
    return int(np.argmax(bends)), figures[np.argmax(bends)]


def effect_sizes(figures: Figures) -> np.ndarray:
    """For each measure, the standard deviation over conditions; 0 where they do not differ."""
    sizes = np.ma.masked_invalid(figures).std(axis=1).filled(0)
    return sizes * (sizes > _NOTHING)


def claimed_effects(score: Score, unshuffled: Figures) -> tuple[str, ...]:
    """The measures in which a model of shuffled data shows an effect."""
    sizes = zip(MEASURES, effect_sizes(model_figures(score)), effect_sizes(unshuffled), strict=True)
    return tuple(name for name, own, real in sizes if own and own >= CLAIMED_SHARE * real)


def shuffled(
    trials: pd.DataFrame, experiment: Experiment, random: np.random.Generator
) -> pd.DataFrame:
    """The trials with their conditions, and what those showed, dealt out afresh: within each
    person, or between people where each did one condition. Trials on which it is right to
    withhold a response stay apart from the others."""
    trials = trials.drop(columns="response", errors="ignore").reset_index(drop=True)
    people, source = trials.groupby("participant", sort=False), np.arange(len(trials))
    if people.condition.nunique().max() > 1:
        due = {
            experiment.conditions[one.condition].name for one in experiment.trials if one.correct
        }
        withheld = ~trials.condition.isin(due) | (trials.get("correct_response", "") == WITHHOLD)
        for rows in trials.groupby(
            ["participant", withheld.to_numpy()], sort=False
        ).indices.values():
            source[rows] = random.permutation(rows)
    else:
        everyone = list(people.indices.values())
        for rows, other in zip(everyone, random.permutation(len(everyone)), strict=True):
            source[rows] = random.choice(everyone[other], len(rows))
    return trials.assign(**{c: trials[c].to_numpy()[source] for c in trials if c not in _OUTCOMES})
