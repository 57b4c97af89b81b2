"""Mirrored trials: those that swapping responses, with their items and places, makes alike."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache

import numpy as np

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Experiment, Trial
from gems_lang.experiments.items import Item
from gems_lang.experiments.people.observed import UNKNOWN, Observations, observations
from gems_lang.plumbing.arrays import Indices
from gems_lang.scoring.evidence.likelihood import ENOUGH_PEOPLE, chance_of
from gems_lang.scoring.evidence.paths import Paths, distinct

_SIDES_DIFFER = 0.002


@lru_cache(maxsize=16)
def mirror_groups(experiment: Experiment) -> Indices:
    """For each class of trials, the first of its mirror images in the same condition.

    No trial has one where the data record the side and show a difference.
    """
    shape, members = _Shapes(experiment), defaultdict(list)
    for index, trial in enumerate(experiment.trials):
        if trial.correct and not trial.noise:
            members[shape(trial)].append(index)
    groups = np.arange(len(experiment.trials))
    for group in members.values():
        if len({experiment.trials[index].correct for index in group}) > 1:
            groups[group] = group[0]
    people = observations(experiment)
    differ = people is not None and _sides_differ(experiment, people, groups)
    return np.arange(len(groups)) if differ else groups


def has_mirrors(experiment: Experiment) -> bool:
    groups = mirror_groups(experiment)
    return bool((groups != np.arange(len(groups))).any())


def is_balanced(paths: Paths, groups: Indices) -> bool:
    """Whether mirrored trials are equal in accuracy and time on their failure-free paths."""
    at = paths.flawless
    correct = np.array([trial.correct for trial in paths.experiment.trials])
    own = np.where(paths.race[at], paths.drives[at, correct - 1], paths.response[at] == correct)
    _, which = distinct(np.column_stack([paths.forms[at], paths.constant[at], own.round(9)]))
    return bool((which == which[groups]).all())


class _Shapes:
    """What is left of a trial when its responses lose their names."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, operators = experiment, list(experiment.operators.values())
        names = [name.casefold() for name in experiment.responses]
        self.places = {
            index: names.index(one.name.casefold()) + 1
            for index, one in enumerate(experiment.stimuli)
            if one.name.casefold() in names
        }
        self.keys: dict[Item, int] = {}
        for op in operators:
            self.places |= dict(op.places) if op.effect != effects.LOOK_AT_ONSET else {}
        for op in operators:
            if op.effect == effects.RESPOND_WITH:
                self.keys = dict(op.mapping) | self.keys
            elif op.effect == effects.LOOK_THERE:
                pointed = {item: self.places[at] for item, at in op.mapping if at in self.places}
                self.keys = pointed | self.keys
        self.named = {item for op in operators for item, _ in op.mapping}
        self.compares = experiment.has_effect(effects.RACE_TWO, effects.GREATER)
        self.criteria = [op.criterion for op in operators if op.effect == effects.RACE]

    def __call__(self, trial: Trial) -> Hashable:
        sides: dict[int, int] = {trial.correct: 0}
        aliases: dict[Item, int] = {}
        numbers: list[float] = []

        def form(item: Item) -> Hashable:
            if not isinstance(item, str) and (self.compares or self.criteria):
                numbers.append(item if self.compares else round(abs(item - self.criteria[0]), 9))
                return "number"
            if item in self.keys:
                return "key", sides.setdefault(self.keys[item], len(sides))
            return item if item in self.named else ("alias", aliases.setdefault(item, len(aliases)))

        fixed = [at for at in range(len(trial.shown)) if at not in self.places]
        placed = sorted(self.places, key=lambda at: self.places[at] != trial.correct)
        shown = [tuple(map(form, trial.shown[at])) for at in (*fixed, *placed)]
        alike = []
        if table := self.experiment.likeness:
            pairs = itertools.combinations(itertools.chain(*trial.shown), 2)
            alike = sorted(round(table.between(*pair), 6) for pair in pairs)
        return trial.condition, tuple(shown), tuple(sorted(numbers)), tuple(alike)


def _sides_differ(experiment: Experiment, people: Observations, groups: Indices) -> bool:
    """Whether the trials of some response are reliably slower, or less accurate, than their
    mirror images: across people where there are enough, and else across trials."""
    known = (people.trial != UNKNOWN) & (np.bincount(groups)[groups[people.trial]] > 1)
    side = np.array([trial.correct for trial in experiment.trials])[people.trial]
    for measure in (
        np.log(np.maximum(people.time, 1)),
        np.where(people.correct < 0, np.nan, people.correct),
    ):
        rows = np.flatnonzero(known & np.isfinite(measure))
        group = groups[people.trial[rows]]
        means = np.bincount(group, measure[rows]) / np.maximum(1, np.bincount(group))
        left = measure[rows] - means[group]
        enough = len(np.unique(people.person[rows])) >= ENOUGH_PEOPLE
        unit = people.person[rows] if enough else np.arange(len(rows))
        for response in np.unique(side[rows]):
            own = side[rows] == response
            sums = np.bincount(unit, left * (own - own.mean()))[np.unique(unit)]
            if sums.std() > 0 and 2 * min(chance_of(sums), chance_of(-sums)) < _SIDES_DIFFER:
                return True
    return False
