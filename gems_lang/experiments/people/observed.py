"""People's trials as arrays that line up with an experiment's conditions, trials and responses."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.people.records import NO_RESPONSE, UNKNOWN, HumanTrials
from gems_lang.plumbing.arrays import Floats, Indices

_MANY = 20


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

    person: Indices
    condition: Indices
    trial: Indices
    response: Indices
    correct: Indices
    time: Floats
    kept: tuple[float, float]
    timed: bool
    has_misses: bool


@lru_cache(maxsize=16)
def observations(experiment: Experiment) -> Observations | None:
    """The experiment's human trials, or None if its figures were typed in."""
    human = experiment.definition.get("human", {})
    if "trials" not in human:
        return None
    trials: HumanTrials = human["trials"]
    places = {one.name: index for index, one in enumerate(experiment.conditions)}
    indices = [places.get(name, UNKNOWN) for name in trials.conditions]
    condition = np.array(indices)[trials.condition]
    trial = np.array([*experiment.display_trials, UNKNOWN])[trials.display]
    timed = not np.isnan(trials.time).all()
    response = _responses(experiment, trials, condition, trial, timed)
    return Observations(
        person=trials.person,
        condition=condition,
        trial=trial,
        response=response,
        correct=trials.correct,
        time=trials.time,
        kept=trials.kept,
        timed=timed,
        has_misses=bool((response == NO_RESPONSE).any()),
    )


def _responses(
    experiment: Experiment, trials: HumanTrials, condition: Indices, trial: Indices, timed: bool
) -> Indices:
    """Each response as it was recorded, or as it follows from its score and the correct one."""
    codes = {name: code for code, name in enumerate(experiment.responses, 1)}
    known = [NO_RESPONSE, *(codes.get(name, UNKNOWN) for name in trials.responses), UNKNOWN]
    recorded = np.array(known)[trials.response]
    answers: list[set[int]] = [set() for _ in experiment.conditions]
    for one in experiment.trials:
        answers[one.condition].add(one.correct)
    sole = np.array([min(own) if len(own) == 1 else UNKNOWN for own in answers])
    own = np.array([one.correct for one in experiment.trials])
    due = np.where(trial == UNKNOWN, sole[condition], own[trial])
    may_withhold = np.array([NO_RESPONSE in own for own in answers])[condition]
    right, wrong, untimed = trials.correct == 1, trials.correct == 0, np.isnan(trials.time) & timed
    if len(codes) > 1 and (wrong & (recorded == UNKNOWN)).sum() >= _MANY and untimed[wrong].all():
        # So many errors cannot all be timeouts: only correct responses had their times kept.
        untimed = untimed & ~wrong
    rules = (
        (recorded != UNKNOWN, recorded),
        (right & (due != UNKNOWN), due),
        (untimed & (~right | may_withhold) & ~(wrong & (due == NO_RESPONSE)), NO_RESPONSE),
        ((len(codes) == 1) & (~np.isnan(trials.time) | (wrong & (due == NO_RESPONSE))), 1),
        ((len(codes) == 1) & wrong & (due == 1), NO_RESPONSE),
        ((len(codes) == 2) & wrong & (due > NO_RESPONSE), 3 - due),
    )
    return np.select([when for when, _ in rules], [then for _, then in rules], UNKNOWN)
