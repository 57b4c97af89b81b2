"""The control with shuffled labels: which effects there are to lose, and when one is claimed.

The task itself sets some conditions apart: one can only be guessed, or calls for no response. Every
model differs there, so labels are shuffled, and effects measured, among conditions of one kind.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from gems_lang.analysis.validation.prediction import (
    Figures,
    demands,
    error_of,
    human_figures,
    model_figures,
    row_means,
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
    bends = [error_of(_levelled(own, experiment), own).overall or 0 for own in figures]
    return int(np.argmax(bends)), figures[np.argmax(bends)]


def _kinds(experiment: Experiment) -> np.ndarray:
    """A number for each condition, shared by those whose displays allow the same accuracy and
    call for withholding as often."""
    return np.unique(demands(experiment).round(1), axis=1, return_inverse=True)[1].ravel()


def _levelled(figures: Figures, experiment: Experiment) -> Figures:
    """In each condition, the mean figure of its kind."""
    kinds = _kinds(experiment)
    return row_means(np.where(kinds[:, None] == kinds, figures[:, None], np.nan))


def effect_sizes(figures: Figures, experiment: Experiment) -> np.ndarray:
    """For each measure, the standard deviation over conditions of a kind; 0 if they are alike."""
    sizes = np.nan_to_num(row_means((figures - _levelled(figures, experiment)) ** 2)) ** 0.5
    return sizes * (sizes > _NOTHING)


def claimed_effects(score: Score, unshuffled: Figures, experiment: Experiment) -> tuple[str, ...]:
    """The measures in which a model of shuffled data shows an effect."""
    own, real = (effect_sizes(one, experiment) for one in (model_figures(score), unshuffled))
    return tuple(compress(MEASURES, (own > 0) & (own >= CLAIMED_SHARE * real)))


def shuffled(
    trials: pd.DataFrame, experiment: Experiment, random: np.random.Generator
) -> pd.DataFrame:
    """The trials with their conditions, and what those showed, dealt out afresh: within each
    person, or between people where each did one condition. Trials on which it is right to
    withhold a response stay apart from the others."""
    trials = trials.drop(columns="response", errors="ignore").reset_index(drop=True)
    kinds = dict(zip((one.name for one in experiment.conditions), _kinds(experiment), strict=True))
    keyed = trials.assign(
        kind=trials.condition.map(kinds), withheld=trials.get("correct_response", "") == WITHHOLD
    )
    source, withheld = np.arange(len(trials)), keyed.withheld.to_numpy()
    if trials.groupby("participant").condition.nunique().max() > 1:
        for rows in keyed.groupby(["participant", "kind", "withheld"], sort=False).indices.values():
            source[rows] = random.permutation(rows)
    else:
        for _, alike in keyed.groupby("kind"):
            people = list(alike.groupby("participant", sort=False).groups.values())
            for rows, other in zip(people, random.permutation(len(people)), strict=True):
                for own in (rows[withheld[rows]], rows[~withheld[rows]]):
                    like = people[other][np.isin(withheld[people[other]], withheld[own])]
                    source[own] = random.choice(like, len(own)) if len(like) else own
    return trials.assign(**{c: trials[c].to_numpy()[source] for c in trials if c not in _OUTCOMES})
