"""Group given trials that fold into too many classes, losing as little as can be.

Trials that differ only in the size of their numbers, or in the likeness of their items, are
grouped by nearness, and the member nearest to a group's middle stands for it. If that is not
enough, lists keep only their length and the places of the items that stand out.
"""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gems_lang.experiments.items import Item
from gems_lang.experiments.model import Likeness, Trial
from gems_lang.experiments.trials.classes import ToldApart, appearance, label

# Groups are split until they hide only this share of the variance between trials.
_LIKENESS_LOST = 0.01
_NUMBERS_LOST = 0.001


@dataclass(frozen=True)
class _Reading:
    """A trial as its `form`, which is kept exactly, and `sizes`, which may be rounded. Trials of
    one `family` are rounded together, so that mirror images stay mirror images."""

    form: Hashable
    family: Hashable
    sizes: tuple[float, ...]
    pictures: tuple[Item, ...]


def stand_ins(
    trials: Sequence[Trial],
    told_apart: ToldApart,
    likeness: Likeness | None,
    onsets: Sequence[int],
    stimuli: Sequence[str],
    allowed: int,
) -> list[Trial]:
    """For each of one condition's trials, the trial that stands for its group."""
    for keeps_numbers, keeps_lists in ((True, True), (False, True), (False, False)):
        reader = _Reader(trials, told_apart, likeness, onsets, keeps_numbers, keeps_lists)
        readings = [reader.reading(trial) for trial in trials]
        if len({one.form for one in readings}) <= allowed:
            break
    weights = np.array([trial.weight for trial in trials])
    lost = _LIKENESS_LOST if likeness else _NUMBERS_LOST
    found = list(trials)
    for members in _groups(readings, weights, allowed, lost):
        middle = members[int(_distances(readings, weights, members).sum(axis=1).argmin())]
        by_form = {readings[middle].form: trials[middle]}
        for index in members:
            own = readings[index]
            if own.form not in by_form:
                swap = dict(zip(own.pictures, readings[middle].pictures, strict=True))
                shown = tuple(tuple(swap.get(a, a) for a in some) for some in trials[index].shown)
                by_form[own.form] = replace(trials[index], shown=shown, label=label(stimuli, shown))
            found[index] = by_form[own.form]
    return found


class _Reader:
    def __init__(
        self,
        trials: Sequence[Trial],
        told_apart: ToldApart,
        likeness: Likeness | None,
        onsets: Sequence[int],
        keeps_numbers: bool,
        keeps_lists: bool,
    ) -> None:
        self.likeness, self.onsets, self.keeps_lists = likeness, onsets, keeps_lists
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
        times: dict[Item, set[int]] = defaultdict(set)
        for onset, some in zip(self.onsets, trial.shown, strict=True):
            for item in filter(self.pictures.__contains__, some):
                times[item].add(onset)
        pairs = list(itertools.combinations(range(len(times)), 2))
        pictures = tuple(times)
        # Where pictures come one after another, it is those that a model must compare.
        apart = [(a, b) for a, b in pairs if len(times[pictures[a]] | times[pictures[b]]) > 1]
        pairs = apart or pairs
        between = self.likeness.between if self.likeness else None
        sizes = [between(pictures[a], pictures[b]) for a, b in pairs] if between else []
        singles = {at: some[0] for at, some in enumerate(trial.shown) if len(some) == 1}
        places = [at for at, item in singles.items() if item in self.numbers]
        sizes += [float(singles[at]) for at in places]
        family = (len(pictures), tuple(pairs), tuple(places), form if places else None)
        return _Reading(form, family, tuple(sizes), pictures)

    def _outline(self, trial: Trial) -> Trial:
        """The trial with a blank for each item of a list that is neither rare nor shown twice."""
        places = Counter(item for some in trial.shown for item in set(some))

        def kept(item: Item) -> Item:
            is_rare = item in self.named and item not in self.common
            return item if is_rare or places[item] > 1 else ""

        shown = tuple(tuple(map(kept, some)) if len(some) > 1 else some for some in trial.shown)
        return replace(trial, shown=shown)


def _distances(readings: list[_Reading], weights: np.ndarray, members: list[int]) -> np.ndarray:
    """Each member's squared distance from the members' mean, in each of their sizes."""
    sizes = np.array([readings[index].sizes for index in members])
    return (sizes - weights[members] @ sizes / weights[members].sum()) ** 2


def _groups(
    readings: list[_Reading], weights: np.ndarray, allowed: int, lost: float
) -> list[list[int]]:
    """Split the group with the most variance at its mean, for as long as that is worth a class."""

    def measured(members: list[int]) -> tuple[float, int, list[int]]:
        variance = float((weights[members] @ _distances(readings, weights, members)).sum())
        return variance, len({readings[index].form for index in members}), members

    families = defaultdict(list)
    for index, one in enumerate(readings):
        families[one.family].append(index)
    groups = sorted(map(measured, families.values()))
    enough = lost * sum(variance for variance, _, _ in groups) + np.finfo(float).eps
    while sum(variance for variance, _, _ in groups) > enough:
        members = groups[-1][2]
        widest = int((weights[members] @ _distances(readings, weights, members)).argmax())
        sizes = np.array([readings[index].sizes[widest] for index in members])
        is_high = sizes > np.average(sizes, weights=weights[members])
        halves = [list(itertools.compress(members, side)) for side in (is_high, ~is_high)]
        split = sorted([*groups[:-1], *map(measured, filter(None, halves))])
        if len(split) == len(groups) or sum(classes for _, classes, _ in split) > allowed:
            break
        groups = split
    return [members for _, _, members in groups]
