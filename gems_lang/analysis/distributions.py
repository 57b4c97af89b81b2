"""Under the evidence objective, each trial's distribution of response and time."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gems_lang.experiments.experiment import MECHANISM_TIMES, Experiment
from gems_lang.language.program import Program
from gems_lang.machine.machine import Machine
from gems_lang.machine.races import THRESHOLDS
from gems_lang.scoring.evidence.path_kernels import ANY_RESPONSE, FLAWLESS, SLIPPED
from gems_lang.scoring.evidence.paths import FAILURES, paths_of
from gems_lang.scoring.evidence.prediction import batch_of, odds_by_kind, path_times, race_drifts
from gems_lang.scoring.evidence.spread import PEOPLE_SHARE, SPREAD
from gems_lang.scoring.evidence.totals import behaviour_of

_DIGITS = 9


def can_fail(experiment: Experiment) -> bool:
    """Whether the model whose values an experiment holds has a rate for any failure."""
    return any(experiment.parameters.get(name) for name in FAILURES.values())


def fingerprint(program: Program, machine: Machine) -> bytes:
    """What two programs share if they have the same distributions under the same values, and still
    do when those values move. Failures and mechanisms whose value is 0 are left out."""
    experiment = machine.experiment
    paths = paths_of(program, machine, fallible=can_fail(experiment))
    kinds = [kind for kind, name in FAILURES.items() if experiment.parameters.get(name)]
    unfitted = {"syntax", *(name for name in MECHANISM_TIMES if not experiment.timings[name])}
    named = [at for at, name in enumerate(experiment.timings) if name not in unfitted]
    fixed = np.array([paths.times[name] for name in paths.columns])
    fixed[named] = 0
    timing = np.column_stack([paths.forms[:, named], paths.forms @ fixed + paths.constant])
    races = np.column_stack([(1 + paths.level) * (paths.race > 0), np.nan_to_num(paths.drives)])
    answered = (paths.response != 0)[:, None]
    rows = np.column_stack([paths.trial, paths.kind, paths.response, timing * answered, races])
    kept = np.isin(paths.kind, [FLAWLESS, *kinds])
    # Adding 0 turns -0.0 into 0.0.
    rows, which = np.unique(rows[kept].round(_DIGITS) + 0.0, axis=0, return_inverse=True)
    return rows.tobytes() + np.bincount(which.ravel(), paths.exposure[kept]).round(6).tobytes()


class Ending(NamedTuple):
    """A way in which a trial can end, before its time is spread.

    A `response` of 0 is none. With a `race`, which is its threshold and each response's drift, the
    race starts at `ms` and chooses the response; and if it `slips`, another key is pressed.
    """

    response: int
    ms: float = 0.0
    race: tuple[float, ...] = ()
    slips: bool = False


class EndingChances(NamedTuple):
    """For each class of trials, the chance of each ending; and the values that they all share."""

    endings: list[dict[Ending, float]]
    shared: dict[str, float]


def distributions_of(program: Program, experiment: Experiment) -> EndingChances:
    """What a model does under its own values."""
    behaviour = behaviour_of(program, experiment)
    paths, values, keys = behaviour.paths, batch_of(behaviour.values), len(experiment.responses)
    weights = paths.exposure * odds_by_kind(values)[0, paths.kind]
    weights /= np.bincount(paths.trial, weights)[paths.trial]
    times = path_times(paths.forms, paths.constant, paths, values)[0].round(_DIGITS)
    if paths.race.any():
        drifts = race_drifts(paths.drives, paths.leanings, paths, values)[0].round(_DIGITS)
    endings: list[dict[Ending, float]] = [defaultdict(float) for _ in experiment.trials]
    for at in np.flatnonzero(weights).tolist():
        response, ms, slips = int(paths.response[at]), float(times[at]), paths.kind[at] == SLIPPED
        if paths.race[at]:
            threshold = behaviour.values[THRESHOLDS[paths.level[at]]]
            race = (threshold, *np.nan_to_num(drifts[at], nan=-np.inf).tolist())
            ways = [Ending(ANY_RESPONSE, ms, race, bool(slips))]
        elif slips or response == ANY_RESPONSE:
            ways = [Ending(key, ms) for key in range(1, keys + 1) if key != response]
        else:
            ways = [Ending(response, ms)] if response else []
        for way in ways or [Ending(0)]:
            endings[paths.trial[at]][way] += float(weights[at]) / max(1, len(ways))
    shared = {name: behaviour.values[name] for name in (*SPREAD, PEOPLE_SHARE, *experiment.rates)}
    return EndingChances(endings, shared)


def widest_gap(one: dict[Ending, float], other: dict[Ending, float]) -> Ending | None:
    """The ending whose chance differs most, if any does."""
    gaps = {way: abs(one.get(way, 0) - other.get(way, 0)) for way in (*one, *other)}
    way = max(gaps, key=gaps.__getitem__)
    return way if gaps[way] > 10**-_DIGITS else None


def ending_words(ending: Ending, experiment: Experiment) -> str:
    if ending.race:
        threshold, *drifts = ending.race
        rates = ", ".join(f"{drift:.3g}" for drift in drifts if drift > -1e300)
        words = f"a race from {ending.ms:g} ms, with threshold {threshold:.3g} and drifts {rates}"
        return words + ", and then a slip" * ending.slips
    if not ending.response:
        return "no response"
    return f"the response {experiment.responses[ending.response - 1]} at about {ending.ms:g} ms"
