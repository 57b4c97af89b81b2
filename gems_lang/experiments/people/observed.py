"""People's trials as arrays that line up with an experiment's conditions, trials and responses."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gems_lang.experiments.model import Experiment

UNKNOWN = -1
NO_RESPONSE = 0


@dataclass(frozen=True, eq=False)
class Observations:
    """One entry of each array for each trial that a person did.

    ========= ==========================================================================
    person    counts from 0
    condition indexes `Experiment.conditions`
    trial     indexes `Experiment.trials`: the noise-free class that was shown, or UNKNOWN
    response  counts `Experiment.responses` from 1; or NO_RESPONSE, or UNKNOWN
    correct   1, 0 or UNKNOWN
    time      in ms; NaN without a response, or where none was recorded
    ========= ==========================================================================

    `kept` is the range of times that trimming let through. `timed` says that times were recorded,
    and `has_misses` that trials without a response are in the data, rather than left out.
    """

    person: NDArray[np.int64]
    condition: NDArray[np.int64]
    trial: NDArray[np.int64]
    response: NDArray[np.int64]
    correct: NDArray[np.int64]
    time: NDArray[np.float64]
    kept: tuple[float, float]
    timed: bool
    has_misses: bool


@lru_cache(maxsize=16)
def observations(experiment: Experiment) -> Observations | None:
    """The experiment's human trials, or None if its figures were typed in."""
    human = experiment.definition.get("human", {})
    if "trials" not in human:
        return None
    trials = human["trials"]
    places = {one.name: index for index, one in enumerate(experiment.conditions)}
    time = np.array(trials["response_time"], dtype=float)
    correct = np.nan_to_num(np.array(trials["correct"], dtype=float), nan=UNKNOWN)
    timed = bool(np.isfinite(time).any())
    missed = np.isnan(time) & timed
    low, high = human.get("data", {}).get("trim", (0, math.inf))
    return Observations(
        person=np.unique(trials["participant"], return_inverse=True)[1].astype(np.int64),
        condition=np.array([places[name] for name in trials["condition"]], dtype=np.int64),
        trial=np.full(len(time), UNKNOWN, dtype=np.int64),
        response=np.where(missed, NO_RESPONSE, UNKNOWN).astype(np.int64),
        correct=correct.astype(np.int64),
        time=time,
        kept=(float(low), float(high)),
        timed=timed,
        has_misses=bool(missed.any()),
    )
