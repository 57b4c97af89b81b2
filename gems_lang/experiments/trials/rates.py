"""How the weights of an experiment's trials follow its noise rates, so that those can be fitted."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.trials.classes import terms
from gems_lang.plumbing.arrays import Floats


def rate_weights(
    experiment: Experiment,
) -> tuple[tuple[str, ...], tuple[float, ...], Callable[[Floats], Floats]]:
    """The noise rates that a fit may move, their present values, and a function from rows of such
    rates to rows of weights: one for each class of trials, adding up to 1 in each condition."""
    parts = [(at, *term) for at, trial in enumerate(experiment.trials) for term in terms(trial)]
    used = {one for _, _, chances in parts for one in chances if one.rate not in experiment.fixed}
    chances = sorted(used)
    names = tuple(dict.fromkeys(one.rate for one in chances))
    present = tuple(experiment.rates[name] for name in names)
    column = np.array([names.index(one.rate) for one in chances], dtype=int)
    scale, power, complement = (np.array([one[at] for one in chances]) for at in (1, 2, 3))
    counts = np.array([[own.count(one) for _, _, own in parts] for one in chances], dtype=float)
    counts = counts.reshape(len(chances), len(parts))
    starts = np.flatnonzero(np.diff([at for at, _, _ in parts], prepend=-1))
    conditions = np.array([trial.condition for trial in experiment.trials])
    firsts = np.flatnonzero(np.diff(conditions, prepend=-1))

    def logs(rates: Floats) -> Floats:
        kept = np.maximum(1 - scale * rates[:, column], 0) ** power
        return np.log(np.maximum(np.where(complement, 1 - kept, kept), 1e-300)) @ counts

    base = np.log([max(weight, 1e-300) for _, weight, _ in parts]) - logs(np.array([present]))

    def weights(rates: Floats) -> Floats:
        found = np.add.reduceat(np.exp(base + logs(np.asarray(rates))), starts, axis=1)
        return found / np.add.reduceat(found, firsts, axis=1)[:, conditions]

    return names, present, weights
