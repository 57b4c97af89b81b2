"""Group given trials that fold into too many classes, losing as little as can be.

Trials that differ only in the size of their numbers, or in the likeness of their items, are
grouped by nearness, and the member nearest to a group's middle stands for it. If that is not
enough, lists keep only their length and the places of the items that stand out.
"""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gems_lang.experiments.experiment import Likeness, Trial
from gems_lang.experiments.items import Item
from gems_lang.experiments.trials.classes import ToldApart, appearance

# Groups are split until they hide only this share of the variance between trials.
_LIKENESS_LOST = 0.01
_NUMBERS_LOST = 0.001

Array = np.ndarray
_Plan = tuple[tuple[int, ...], tuple[tuple[int, int], ...], tuple[int, ...]]


class _Reading(NamedTuple):
    """A trial as its `form`, which is kept exactly, and `sizes`, which may be rounded. Trials of
    one `family` are rounded together, so that mirror images stay mirror images."""

    form: int
    family: Hashable
    sizes: tuple[float, ...]
    pictures: tuple[Item, ...]


def stand_ins(
    trials: Sequence[Trial],
    told_apart: ToldApart,
    likeness: Likeness | None,
    onsets: Sequence[int],
    allowed: int,
) -> list[Trial]:
    """For each of one condition's trials, the trial that stands for its group."""
    for keeps_numbers, keeps_lists in ((True, True), (False, True), (False, False)):
        reader = _TrialReader(trials, told_apart, likeness, onsets, keeps_numbers, keeps_lists)
        readings = [reader.reading(trial) for trial in trials]
        if len({one.form for one in readings}) <= allowed:
            break
    weights = np.array([trial.weight for trial in trials])
    lost = _LIKENESS_LOST if likeness else _NUMBERS_LOST
    found = list(trials)
    for members, middle in _groups(readings, weights, allowed, lost):
        by_form = {readings[middle].form: replace(trials[middle], sampled=True)}
        for index in members:
            own = readings[index]
            if own.form not in by_form:
                swap = dict(zip(own.pictures, readings[middle].pictures, strict=True))
                shown = tuple(tuple(swap.get(a, a) for a in some) for some in trials[index].shown)
                by_form[own.form] = replace(trials[index], shown=shown, sampled=True)
            found[index] = by_form[own.form]
    return found


class _TrialReader:
    def __init__(
        self,
        trials: Sequence[Trial],
        told_apart: ToldApart,
        likeness: Likeness | None,
        onsets: Sequence[int],
        keeps_numbers: bool,
        keeps_lists: bool,
    ) -> None:
        self.between = (likeness or Likeness((), ())).between
        self.onsets, self.keeps_lists = onsets, keeps_lists
        self.plans: dict[Hashable, tuple[int, _Plan]] = {}
        items = {item for trial in trials for some in trial.shown for item in some}
        named = set(filter(told_apart, items))
        self.numbers = set() if keeps_numbers else {a for a in named if not isinstance(a, str)}
        self.named = named - self.numbers
        self.pictures = items.intersection(likeness.items if likeness else ()) - named
        lists = [] if keeps_lists else [Counter(some) for one in trials for some in one.shown]
        self.common = {item for counts in lists for item, count in counts.items() if count > 1}

    def reading(self, trial: Trial) -> _Reading:
        if not self.keeps_lists:
            trial = self._outline(trial)
        form = appearance(trial, self.named.__contains__), trial.correct
        items = [item for some in trial.shown for item in some]
        kinds = form, tuple([(item in self.pictures, item in self.numbers) for item in items])
        if kinds not in self.plans:
            self.plans[kinds] = len(self.plans), self._plan(trial)
        number, (firsts, pairs, places) = self.plans[kinds]
        pictures = tuple([items[at] for at in firsts])
        sizes = [self.between(pictures[a], pictures[b]) for a, b in pairs]
        sizes += [float(trial.shown[at][0]) for at in places]
        return _Reading(number, number if places else (len(firsts), pairs), tuple(sizes), pictures)

    def _plan(self, trial: Trial) -> _Plan:
        """Where trials of this form first show each picture, which pairs of pictures count, and
        which stimuli are numbers to round."""
        times: dict[Item, set[int]] = defaultdict(set)
        for onset, some in zip(self.onsets, trial.shown, strict=True):
            for item in filter(self.pictures.__contains__, some):
                times[item].add(onset)
        onsets, items = list(times.values()), sum(trial.shown, ())
        pairs = tuple(itertools.combinations(range(len(times)), 2))
        # Where pictures come one after another, it is those that a model must compare.
        apart = tuple((a, b) for a, b in pairs if len(onsets[a] | onsets[b]) > 1)
        singles = {at: some[0] for at, some in enumerate(trial.shown) if len(some) == 1}
        places = tuple(at for at, item in singles.items() if item in self.numbers)
        return tuple(map(items.index, times)), apart or pairs, places

    def _outline(self, trial: Trial) -> Trial:
        """The trial with a blank for each item of a list that is neither rare nor shown twice."""
        places = Counter(item for some in trial.shown for item in set(some))

        def kept(item: Item) -> Item:
            is_rare = item in self.named and item not in self.common
            return item if is_rare or places[item] > 1 else ""

        shown = tuple(tuple(map(kept, some)) if len(some) > 1 else some for some in trial.shown)
        return replace(trial, shown=shown)


class _TrialGroup:
    """Some trials of one family, by their places in the list, with their sizes and weights."""

    def __init__(self, members: Array, sizes: Array, weights: Array, forms: Array) -> None:
        self.members, self.sizes, self.weights, self.forms = members, sizes, weights, forms
        self.offsets = sizes - weights @ sizes / weights.sum()
        self.variances = weights @ self.offsets**2
        self.variance = float(self.variances.sum())
        self.classes = len(np.unique(forms))

    def halves(self) -> list[_TrialGroup]:
        """The trials above and below the mean of the size that varies most."""
        is_high = self.offsets[:, self.variances.argmax()] > 0
        return [
            _TrialGroup(self.members[side], self.sizes[side], self.weights[side], self.forms[side])
            for side in (is_high, ~is_high)
            if side.any()
        ]


def _groups(
    readings: list[_Reading], weights: Array, allowed: int, lost: float
) -> Iterator[tuple[list[int], int]]:
    """Each group's members, and the one nearest its middle. The group with the most variance is
    split for as long as that is worth its classes."""
    families = defaultdict(list)
    for index, one in enumerate(readings):
        families[one.family].append(index)
    forms = np.array([one.form for one in readings])
    groups = [
        _TrialGroup(
            np.array(own), np.array([readings[at].sizes for at in own]), weights[own], forms[own]
        )
        for own in families.values()
    ]
    enough = lost * sum(one.variance for one in groups) + np.finfo(float).eps
    while sum(one.variance for one in groups) > enough:
        widest = max(groups, key=lambda one: one.variance)
        split = [*(one for one in groups if one is not widest), *widest.halves()]
        if len(split) == len(groups) or sum(one.classes for one in split) > allowed:
            break
        groups = split
    for group in groups:
        yield group.members.tolist(), int(group.members[(group.offsets**2).sum(axis=1).argmin()])
