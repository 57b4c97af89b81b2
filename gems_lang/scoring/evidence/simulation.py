"""Trials drawn at random from a model's paths. Nothing else in scoring is random."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gems_lang.machine.races import THRESHOLDS
from gems_lang.plumbing.arrays import Floats, Indices
from gems_lang.scoring.evidence.mirrors import is_balanced, mirror_groups
from gems_lang.scoring.evidence.path_kernels import ANY_RESPONSE, SLIPPED
from gems_lang.scoring.evidence.prediction import batch_of, odds_by_kind, path_times, race_drifts
from gems_lang.scoring.evidence.spread import draw_times
from gems_lang.scoring.evidence.ticks import ticks_of
from gems_lang.scoring.evidence.totals import Behaviour


@dataclass(frozen=True, eq=False)
class Draws:
    """For each trial: its class, its response (0 for none) and its time in ms (NaN for none)."""

    trial: Indices
    response: Indices
    time: Floats


def draw_trials(
    behaviour: Behaviour, conditions: Indices, slowness: Floats, chance: np.random.Generator
) -> Draws:
    """One trial in each of `conditions`, from people of this standard normal `slowness`."""
    paths, values, experiment = behaviour.paths, batch_of(behaviour.values), behaviour.experiment
    weights = behaviour.trial_weights
    of_trial = np.array([one.condition for one in experiment.trials])
    correct = np.array([one.correct for one in experiment.trials])
    trial = source = _pick(of_trial, weights, conditions, chance)
    if is_balanced(paths, groups := mirror_groups(experiment)):
        source = _pick(groups, weights, groups[trial], chance)
    path = _pick(paths.trial, paths.exposure * odds_by_kind(values)[0, paths.kind], source, chance)

    response, ms = paths.response[path], path_times(paths.forms, paths.constant, paths, values)
    ms, raced = ms[0, path], paths.race[path] > 0
    if raced.any():
        drifts = race_drifts(paths.drives, paths.leanings, paths, values)[0, path[raced]]
        thresholds = np.array([behaviour.values[name] for name in THRESHOLDS])
        finishes = _finishes(drifts, thresholds[paths.level[path[raced]], None], chance)
        response[raced] = finishes.argmin(axis=1) + 1
        ms[raced] += finishes.min(axis=1)
    keys = len(experiment.responses)
    response = np.where(response == ANY_RESPONSE, chance.integers(1, keys + 1, len(ms)), response)
    other = (response - 1 + chance.integers(1, max(2, keys), len(ms))) % keys + 1
    response = np.where(paths.kind[path] == SLIPPED, other * (keys > 1), response)
    own, mirrored = correct[trial], correct[source]
    response = np.where(response == mirrored, own, np.where(response == own, mirrored, response))

    time = draw_times(np.minimum(ms, 1e12), slowness, values, chance)
    time = ticks.nearest(time) if (ticks := ticks_of(experiment)) else time
    deadlines = np.array([one.deadline for one in experiment.conditions])
    response[time > deadlines[conditions]] = 0
    return Draws(trial, response, np.where(response, time, np.nan))


def _pick(
    groups: Indices, weights: Floats, wanted: Indices, chance: np.random.Generator
) -> Indices:
    """A member of each wanted group, by weight."""
    order = np.argsort(groups, kind="stable")
    order = order[weights[order] > 0]
    ends = np.cumsum(weights[order])
    first = np.searchsorted(groups[order], wanted)
    last = np.searchsorted(groups[order], wanted, "right") - 1
    at = chance.uniform((ends - weights[order])[first], ends[last])
    return order[np.clip(np.searchsorted(ends, at), first, last)]


def _finishes(drifts: Floats, thresholds: Floats, chance: np.random.Generator) -> Floats:
    """Each accumulator's time in ms. One that drifts away may never arrive."""
    speeds = np.maximum(np.abs(np.nan_to_num(drifts)), 1e-6)
    ms = 1000 * chance.wald(thresholds / speeds, thresholds**2)
    arrives = chance.random(drifts.shape) < np.exp(2 * thresholds * np.minimum(drifts, 0))
    return np.where(arrives, ms, np.inf)
