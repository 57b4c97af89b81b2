"""Tracing a model's effects and errors to their causes, by taking one cause away after another.

A cause's share is what goes when it does, so the shares add up to the whole. Where two causes act
together, the earlier takes the credit.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gems_lang.experiments import effects
from gems_lang.machine.races import THRESHOLDS
from gems_lang.plumbing.arrays import Floats
from gems_lang.scoring.evidence.paths import FAILURES, Paths
from gems_lang.scoring.evidence.prediction import batch_of, odds_by_kind
from gems_lang.scoring.evidence.totals import Behaviour

DELAY = "an unexplained delay"
NOISE = "noise that the experiment declares"
RACE = "the race of evidence"
FAILURE_NAMES = {
    "slip": "motor slips",
    "early-stop": "answering early with what is prepared",
    "give-up": "giving up the search",
    "fade-time": "memory fading with time",
    "fade-load": "memory failing under load",
    "interference": "interference with memory",
    "forgetting": "forgetting",
    "wrong-test": "misjudged tests",
    "missed-look": "missed looks",
    "missed-store": "failures to store",
    "guess": "fast guesses",
}
_TIME_NAMES = {
    "switch": "changing a prepared response",
    "priming": "having the response ready",
    "shift": "moving attention",
}
_LOOPS = (effects.SEARCH, effects.FOR_EACH, effects.REPEAT_UNTIL)
_LEAST_SHARE = 0.005

Removal = tuple[str, Callable[[Behaviour], Behaviour]]


@dataclass(frozen=True)
class Cause:
    """A cause, and its share of an effect. One that works against the effect has a negative one."""

    name: str
    share: float


def _setting(values: dict[str, float]) -> Callable[[Behaviour], Behaviour]:
    return lambda old: replace(old, values=old.values | values)


def _levelling(column: int) -> Callable[[Behaviour], Behaviour]:
    """Every path spends the mean of what they spent on one time."""

    def level(old: Behaviour) -> Behaviour:
        forms = old.paths.forms.copy()
        forms[:, column] = forms[old.paths.flawless, column].mean()
        return replace(old, paths=replace(old.paths, forms=forms))

    return level


def time_name(name: str, paths: Paths) -> str:
    """What it is about a model that makes trials differ in how much of a time they take."""
    if name not in paths.experiment.timings:
        return DELAY
    if any(op.effect in effects.SCANS and op.item_time == name for op in paths.operators):
        return "scanning memory"
    has_loop = any(op.effect in _LOOPS for op in paths.operators)
    return _TIME_NAMES.get(name, "going through the items" if has_loop else "extra steps")


def varying_times(behaviour: Behaviour) -> list[str]:
    """The times above 0 that some failure-free responses take more often than others."""
    paths = behaviour.paths
    if not len(clean := paths.clean[paths.response[paths.clean] != 0]):
        return []
    spans = zip(paths.columns, np.ptp(paths.forms[clean], axis=0), strict=True)
    return [name for name, span in spans if span and behaviour.values[name]]


def has_noise(behaviour: Behaviour) -> bool:
    """Whether any of the experiment's own noise acts on a model, at a given or a fitted rate."""
    return any(behaviour.values[name] for name in behaviour.experiment.rates)


def _quietened(old: Behaviour) -> Behaviour:
    experiment = old.paths.experiment
    trials = tuple(
        replace(one, weight=1e-12 * (one.weight or 1), terms=()) if one.noise else one
        for one in experiment.trials
    )
    return replace(old, paths=replace(old.paths, experiment=replace(experiment, trials=trials)))


def _failures(behaviour: Behaviour) -> Iterator[Removal]:
    if has_noise(behaviour):
        yield NOISE, _quietened
    for name in reversed(FAILURES.values()):
        if behaviour.values[name]:
            yield FAILURE_NAMES[name], _setting({name: 0.0})


def _mechanisms(behaviour: Behaviour) -> Iterator[Removal]:
    paths, values = behaviour.paths, behaviour.values
    for name in varying_times(behaviour):
        yield time_name(name, paths), _levelling(paths.columns.index(name))
    if paths.race.any():
        used = [values[THRESHOLDS[level]] for level in np.unique(paths.level[paths.race > 0])]
        if len(used) > 1:
            yield (
                "the choice of threshold",
                _setting(dict.fromkeys(THRESHOLDS, float(np.mean(used)))),
            )
        yield RACE, _setting({"sensitivity": 1e-12, "drift": max(1.0, values["drift"])})


def _traced(
    behaviour: Behaviour,
    removals: Sequence[Removal],
    read: Callable[[Behaviour], Floats],
    rest: str,
) -> list[tuple[Cause, ...]]:
    whole = left = read(behaviour)
    parts: dict[str, Floats] = defaultdict(lambda: np.zeros(len(whole)))
    for name, remove in removals:
        behaviour = remove(behaviour)
        now = read(behaviour)
        parts[name], left = parts[name] + left - now, now
    parts[rest] += left
    found = []
    for index, total in enumerate(whole):
        causes = [Cause(name, float(own[index] / total)) for name, own in parts.items() if total]
        kept = (one for one in causes if abs(one.share) >= _LEAST_SHARE)
        found.append(tuple(sorted(kept, key=lambda one: -one.share)))
    return found


def causes_of(behaviour: Behaviour, read: Callable[[Behaviour], Floats]) -> list[tuple[Cause, ...]]:
    """The causes of each of the effects whose sizes `read` gives, largest first."""
    failures, slips = list(_failures(behaviour)), FAILURE_NAMES["slip"]
    # Slips are as fast as correct responses. They go last, as the baseline for other errors.
    removals = [one for one in failures if one[0] != slips] + list(_mechanisms(behaviour))
    removals += [one for one in failures if one[0] == slips]
    rest = RACE if behaviour.paths.race.any() else "the program’s fixed steps"
    return _traced(behaviour, removals, read, rest)


def _errors(behaviour: Behaviour) -> float:
    weights = [one.weight for one in behaviour.experiment.conditions]
    return float(np.average(1 - behaviour.figures[0], weights=weights))


def causes_of_errors(behaviour: Behaviour) -> tuple[Cause, ...]:
    """Where a model's errors come from. Nothing if it makes none."""
    rest = (
        "noise in the evidence"
        if behaviour.paths.race.any()
        else "wrong or late answers of the program"
    )
    traced = _traced(
        behaviour, list(_failures(behaviour)), lambda one: np.round([_errors(one)], 4), rest
    )[0]
    # A trial has at most one failure, so one that does little harm seems to prevent errors.
    harmful = [one for one in traced if one.share > 0]
    return tuple(Cause(one.name, one.share / sum(c.share for c in harmful)) for one in harmful)


def share_of_trials(behaviour: Behaviour, failure: str, odds: float) -> float:
    """On what share of the trials a failure would happen at these odds."""
    paths, experiment = behaviour.paths, behaviour.paths.experiment
    chances = odds_by_kind(batch_of(behaviour.values | {failure: odds})).T * paths.exposures
    kind = next(kind for kind, name in FAILURES.items() if name == failure)
    weights = [
        experiment.share(t) * experiment.conditions[t.condition].weight for t in experiment.trials
    ]
    return float(np.average(chances[kind] / chances.sum(axis=0), weights=weights))


def harm_of(behaviour: Behaviour, failure: str) -> float:
    """The errors that a failure adds, as a share of the trials on which it happens."""
    flawless = _setting(dict.fromkeys(FAILURES.values(), 0.0))(behaviour)
    odds = behaviour.values[failure]
    added = _errors(_setting({failure: odds})(flawless)) - _errors(flawless)
    return max(0.0, added) / (share_of_trials(flawless, failure, odds) or 1)
