"""Whether one person's trials could have come from a model."""

from __future__ import annotations

import numpy as np
from scipy.special import bdtr, bdtrc, chdtrc

from gems_lang.scoring.evidence.grids import WRONG
from gems_lang.scoring.evidence.likelihood import TrialLikelihood, likelihood_of
from gems_lang.scoring.evidence.totals import Behaviour

_CHANCE = 0.05


def is_adequate(behaviour: Behaviour) -> bool:
    """False if the conditions' times or errors depart from the model's, at the 5% level.

    The model says how much trials vary, since a condition may have too few to show that.
    """
    likelihood = likelihood_of(behaviour.experiment)
    assert isinstance(likelihood, TrialLikelihood)
    chances = behaviour.features.reshape(likelihood.shape)
    cell, score, time = np.unravel_index(likelihood.entry, likelihood.shape)
    condition = np.unique(likelihood.grid.conditions[cell], return_inverse=True)[1]
    tests = []
    if likelihood.timed:
        shares = chances.sum(axis=1)[:, :-1]
        shares /= shares.sum(axis=1, keepdims=True)
        ranks, timed = shares.cumsum(axis=1) - shares / 2 - 0.5, time < shares.shape[1]
        sums = np.bincount(condition[timed], ranks[cell[timed], time[timed]])
        counts = np.bincount(condition[timed])
        # A rank between 0 and 1 has a variance of 1/12.
        tests.append(chdtrc((counts > 0).sum(), (12 * sums**2 / np.maximum(counts, 1)).sum()))
    if likelihood.scored:
        counts, errors = np.bincount(condition), np.bincount(condition, score == WRONG).astype(int)
        rates = np.bincount(condition, chances[cell, WRONG].sum(axis=1)).clip(0, counts) / counts
        tails = np.minimum(bdtr(errors, counts, rates), bdtrc(errors - 1, counts, rates))
        tests.append(2 * len(tails) * tails.min())
    return bool(min(tests, default=1) * len(tests) >= _CHANCE)
