"""Words for a set of trials, such as "when the target matches the left picture"."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from itertools import combinations, permutations, product
from typing import NamedTuple

from gems_lang.experiments.effects import GREATER, IS_ITEM
from gems_lang.experiments.experiment import Experiment, Stimulus, Trial
from gems_lang.experiments.items import Item
from gems_lang.plumbing.formatting import listed

# Pairs of facts are tried among this many, which bounds the time that a large design takes.
_MOST_PAIRED = 120
# A fact "mostly" picks out some trials if its exceptions are at most this share of them.
_FEW = 0.2

Claim = tuple[str, str, tuple[int, ...], Callable[[Trial], bool]]
"""A statement, its denial, the stimuli that it is about, and its truth on a trial."""


class Fact(NamedTuple):
    """A statement, the stimuli that it is about, and the trials on which it holds."""

    words: str
    about: tuple[int, ...]
    trials: frozenset[int]


class TrialSets:
    """Finds exact words for sets of an experiment's plain trials.

    A class of trials stands for all of its renamings, so an item is named only if an operator
    can tell it from the others.
    """

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.trials = frozenset(experiment.plain_trials)
        statements, denials = [], []
        for words, denial, about, holds in _claims(experiment):
            true = frozenset(index for index in self.trials if holds(experiment.trials[index]))
            if true and true != self.trials:
                statements.append(Fact(words, about, true))
                denials.append(Fact(denial, about, self.trials - true))
        self._facts = statements + denials

    def ranked(
        self, trials: frozenset[int], tested: Collection[tuple[int, ...]]
    ) -> tuple[int, str]:
        """The plainest words for some trials, after a rank that is lower for plainer ones.

        Facts about the sets of stimuli in `tested` come first.
        """
        used = {stimulus for sources in tested for stimulus in sources}
        facts = sorted(
            self._facts,
            key=lambda fact: (fact.about not in tested, not (fact.about and used >= {*fact.about})),
        )
        for rank, fact in enumerate(facts):
            if fact.trials == trials:
                return rank, f"when {fact.words}"
        plainest = facts[:_MOST_PAIRED]
        for one, other in combinations(plainest, 2):
            if one.trials & other.trials == trials:
                return len(facts), f"when {one.words} and {other.words}"
            if one.trials | other.trials == trials:
                return len(facts), f"when {one.words} or {other.words}"
        misses = [(self.share(fact.trials ^ trials), rank) for rank, fact in enumerate(plainest)]
        if misses and min(misses)[0] <= _FEW * min(self.share(trials), 1 - self.share(trials)):
            return len(facts) + 1, f"mostly when {facts[min(misses)[1]].words}"
        share = min(max(self.share(trials), 0.01), 0.99)
        return len(facts) + 2, f"on about {share:.0%} of trials"

    def share(self, trials: Collection[int]) -> float:
        """The share of the plain trials that these are."""
        conditions = self.experiment.conditions
        totals, parts = [0.0] * len(conditions), [0.0] * len(conditions)
        for index in self.trials:
            trial = self.experiment.trials[index]
            totals[trial.condition] += trial.weight
            parts[trial.condition] += trial.weight * (index in trials)
        weighted = zip(conditions, parts, totals, strict=True)
        found = sum(c.weight * part / total for c, part, total in weighted if total)
        return found / sum(condition.weight for condition in conditions)


def _claims(experiment: Experiment) -> Iterator[Claim]:
    stimuli = range(len(experiment.stimuli))
    for one, other in combinations(stimuli, 2):
        yield _match(experiment, one, other)
    if any(operator.effect == GREATER for operator in experiment.operators.values()):
        single = [index for index in stimuli if not experiment.stimuli[index].is_list]
        yield from (_exceeds(experiment, *pair) for pair in permutations(single, 2))
    yield from (_shown(experiment, stimulus) for stimulus in stimuli)
    for items, stimulus in product(_nameable(experiment), stimuli):
        yield _shows(experiment, stimulus, items)
    levels = [level for condition in experiment.conditions for level in condition.levels]
    yield from (_level(experiment, *level) for level in dict.fromkeys(levels))
    numeric = [(factor, level) for factor, level in levels if isinstance(level, int | float)]
    yield from (_up_to(experiment, *level) for level in dict.fromkeys(numeric))
    yield from (_condition(experiment, index) for index in range(len(experiment.conditions)))
    yield from (_correct(experiment, index) for index in range(len(experiment.responses) + 1))


def _nameable(experiment: Experiment) -> list[tuple[Item, ...]]:
    """The sets of items that some operator treats alike, and unlike the rest."""
    sets: list[tuple[Item, ...]] = [] if experiment.true_item is None else [(experiment.true_item,)]
    for operator in experiment.operators.values():
        alike: dict[int, list[Item]] = {}
        for item, meaning in operator.mapping:
            alike.setdefault(0 if operator.effect == IS_ITEM else meaning, []).append(item)
        sets += map(tuple, alike.values())
    return list(dict.fromkeys(sets))


def _match(experiment: Experiment, one: int, other: int) -> Claim:
    first, second = sorted((experiment.stimuli[one], experiment.stimuli[other]), key=_is_list)
    verbs = ("is among", "is not among") if second.is_list else ("matches", "does not match")
    verbs = ("share an item with", "share no item with") if first.is_list else verbs
    words, denial = (f"{first.label} {verb} {second.label}" for verb in verbs)
    return words, denial, (one, other), lambda t: bool({*t.shown[one]} & {*t.shown[other]})


def _is_list(stimulus: Stimulus) -> bool:
    return stimulus.is_list


def _exceeds(experiment: Experiment, one: int, other: int) -> Claim:
    def holds(trial: Trial) -> bool:
        pairs = zip(trial.shown[one], trial.shown[other], strict=False)
        return any(not isinstance(a, str) and not isinstance(b, str) and a > b for a, b in pairs)

    first, second = experiment.stimuli[one].label, experiment.stimuli[other].label
    about = (min(one, other), max(one, other))
    return f"{first} exceeds {second}", f"{first} does not exceed {second}", about, holds


def _shown(experiment: Experiment, stimulus: int) -> Claim:
    label = experiment.stimuli[stimulus].label
    words, denial = (f"{label} shows {what}" for what in ("something", "nothing"))
    return words, denial, (stimulus,), lambda trial: bool(trial.shown[stimulus])


def _shows(experiment: Experiment, stimulus: int, items: tuple[Item, ...]) -> Claim:
    shown = experiment.stimuli[stimulus]
    names = listed((f"“{item}”" if isinstance(item, str) else f"{item:g}" for item in items), "or")
    words, denial = (f"{shown.label} {verb} {names}" for verb in ("shows", "does not show"))
    if shown.is_list:
        words, denial = (f"{names} {verb} in {shown.label}" for verb in ("is", "is not"))
    return words, denial, (stimulus,), lambda trial: bool({*trial.shown[stimulus]} & {*items})


def _level(experiment: Experiment, factor: str, level: object) -> Claim:
    words, denial = f"{factor} is {level}", f"{factor} is not {level}"
    return words, denial, (), lambda t: (factor, level) in experiment.conditions[t.condition].levels


def _up_to(experiment: Experiment, factor: str, most: float) -> Claim:
    def holds(trial: Trial) -> bool:
        level = dict(experiment.conditions[trial.condition].levels).get(factor)
        return isinstance(level, int | float) and level <= most

    return f"{factor} is at most {most}", f"{factor} is above {most}", (), holds


def _condition(experiment: Experiment, index: int) -> Claim:
    name = experiment.conditions[index].name
    words, denial = f"the condition is {name}", f"the condition is not {name}"
    return words, denial, (), lambda trial: trial.condition == index


def _correct(experiment: Experiment, response: int) -> Claim:
    answer = f"“{experiment.responses[response - 1]}”" if response else "withholding"
    return f"{answer} is correct", f"{answer} is wrong", (), lambda t: t.correct == response
