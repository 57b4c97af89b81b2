"""An experiment's trials: generated or recorded, given noise, and folded into classes.

Where the classes would be too many, a fixed, balanced sample stands for them.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

from gems_lang.experiments import effects
from gems_lang.experiments.definition import Definition
from gems_lang.experiments.experiment import Condition, Likeness, Operator, Trial
from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import Key, Mistake
from gems_lang.experiments.limits import MOST_TRIALS
from gems_lang.experiments.trials.blocks import Part, Presentation, displays_of, parts_of
from gems_lang.experiments.trials.classes import Shown, ToldApart, appearance, label, merged
from gems_lang.experiments.trials.conditions import (
    is_selected,
    level_choices,
    pooled_factors,
    selection,
)
from gems_lang.experiments.trials.draws import TooMany, refuse_too_many
from gems_lang.experiments.trials.noise import Confusion, Noise, confusable, noise_of, noisy

if TYPE_CHECKING:
    from gems_lang.experiments.people.records import Display

_KEY = ("trials",)
_LARGEST_EXACT_COUNT = 2**53
# A search's cost grows with the classes. The conditions share this many, and each gets a few.
_MOST_CLASSES = 500
FEWEST_CLASSES = 24
_WORTH_LISTING = 1500


def build_trials(
    definition: Definition,
    conditions: tuple[Condition, ...],
    operators: Mapping[str, Operator],
    likeness: Likeness | None,
) -> tuple[tuple[Trial, ...], tuple[int, ...]]:
    """The classes of trials, by condition, with those free of noise first in each; and the class
    of each of the displays that the human data record."""
    displays, places = displays_of(definition), defaultdict(list)
    for place, display in enumerate(displays):
        places[display.condition].append(place)
    trials: list[Trial] = []
    display_trials = [-1] * len(displays)
    for recipe in _recipes(definition, conditions, list(operators.values()), likeness):
        if own := places[recipe.condition.name]:
            found, classes = recipe.recorded([displays[place] for place in own], len(trials))
            for place, presented in zip(own, classes, strict=True):
                display_trials[place] = presented
        else:
            found = recipe.classes()
        trials += found
        refuse_too_many(len(trials), _KEY)
    return tuple(trials), tuple(display_trials)


def _recipes(
    definition: Definition,
    conditions: tuple[Condition, ...],
    operators: list[Operator],
    likeness: Likeness | None,
) -> Iterator[_Recipe]:
    noise, parts, pooled = noise_of(definition), parts_of(definition), pooled_factors(definition)
    unpooled = {name: own for name, own in level_choices(definition).items() if name not in pooled}
    struck: dict[Key, dict[str, list[Item]]] = {
        ("noise", name): selection(table.get("when", {}), unpooled, ("noise", name, "when"))
        for name, table in definition.get("noise", {}).items()
    }
    allowed = max(FEWEST_CLASSES, definition.get("most_classes", _MOST_CLASSES) // len(parts))
    # Likenesses round so well that all but the smallest designs gain by it.
    exact = FEWEST_CLASSES if likeness and "most_classes" not in definition else allowed
    folds = definition.get("fold", True) and not any(one.tells_items_apart for one in operators)
    named = {definition.get("true_item", "")}
    told_apart = told_apart_by(operators, named) if folds else lambda item: True
    for index, condition in enumerate(conditions):
        cell = {"condition": condition.name} | dict(condition.levels)
        yield _Recipe(
            definition,
            index,
            condition,
            parts[condition.name],
            [one for one in noise if is_selected(cell, struck[one.key])],
            told_apart,
            confusable(noise),
            likeness,
            allowed,
            exact if definition.get("fold", True) else None,
        )


@dataclass(frozen=True)
class _Recipe:
    """What one condition's trials are made from.

    Up to `exact` classes are kept as they are, and more give way to about `allowed` at most.
    """

    definition: Definition
    index: int
    condition: Condition
    parts: list[Part]
    noise: list[Noise]
    told_apart: ToldApart
    confusable: set[Item]
    likeness: Likeness | None
    allowed: int
    exact: int | None

    def classes(self) -> list[Trial]:
        """Every class if they are few enough, and else those of a sample."""
        if not self.parts:
            raise self._no_trials()
        if self.exact is None:
            return self._whole(MOST_TRIALS)
        with suppress(TooMany):
            found = self._whole(min(MOST_TRIALS, max(_WORTH_LISTING, 4 * self.allowed)))
            if len(found) <= self.exact:
                return found
        # A sample that folds well can afford to be larger, and so more exact.
        size = min(self.allowed, _WORTH_LISTING) // 2
        found = self._sample(size)
        while len(found) < size < min(4 * self.allowed, _WORTH_LISTING):
            size *= 2
            if len(larger := self._sample(size)) > self.allowed:
                break
            found = larger
        return found

    def recorded(self, displays: list[Display], start: int) -> tuple[list[Trial], list[int]]:
        """The classes, and where each display's is, counted from `start`. They are those of the
        design if it holds every display, and else the displays' own."""
        from gems_lang.experiments.trials.recorded import recorded_trials

        designed = replace(self, noise=[]).classes() if self.parts else []
        given = recorded_trials(
            displays, designed, self.index, self.condition, self.definition, self._stands_out
        )
        classes = {self._class_of(one): one for one in designed}
        if all(self._class_of(one) in classes for one in given):
            keys = [*map(self._class_of, given)]
        else:
            keys, classes = self._own_classes(given)
        each = self.allowed // len(classes)
        variants = [(key, one) for key in classes for one in self._noisy([classes[key]], each)]
        variants.sort(key=lambda pair: bool(pair[1].noise))
        first = {key: start + at for at, (key, _) in reversed(list(enumerate(variants)))}
        trials = [replace(one, presented=first[key]) for key, one in variants]
        return trials, [first[key] for key in keys]

    def _class_of(self, trial: Trial) -> Hashable:
        return appearance(trial, self._stands_out), trial.correct

    def _own_classes(self, given: list[Trial]) -> tuple[list[Hashable], dict[Hashable, Trial]]:
        """Each trial's class, and a trial for each class. They are grouped if they are too many."""
        keys: list[Hashable] = []
        members: dict[Hashable, Trial] = {}
        for trial in given:
            keys.append(key := self._class_of(trial))
            members.setdefault(key, trial)
            if self.exact is not None and len(members) > self.exact:
                grouped = self._stand_ins(given)
                keys = [*map(id, grouped)]
                members = dict(zip(keys, grouped, strict=True))
                break
        weights: dict[Hashable, float] = defaultdict(float)
        for key, trial in zip(keys, given, strict=True):
            weights[key] += trial.weight
        stimuli = list(self.definition["stimuli"])
        return keys, {
            key: replace(one, weight=weights[key], label=label(stimuli, one.shown))
            for key, one in members.items()
        }

    def _no_trials(self) -> Mistake:
        if self.definition.get("trials") or self.definition.get("table"):
            key = "trials" if self.definition.get("trials") else "table"
            cause = "Add some, or check each when."
        elif "shown" in self.definition.get("human", {}).get("data", {}):
            key = "factors"
            cause = (
                "The data have none. If a factor applies to only some trials, give each kind of "
                'trial a level of one factor; levels = { NAME = "" } under [human.data] names an '
                "empty cell. Or list the conditions that exist under keep."
            )
        else:
            return Mistake(
                "there are no trials. Add a [[trials]] entry with show and correct, or a table, "
                "or shown under [human.data].",
                _KEY,
            )
        return Mistake(f"condition {self.condition.name} has no trials. {cause}", (key,))

    def _whole(self, most: int) -> list[Trial]:
        """Every class. Raises TooMany if a step would list more than `most`."""
        shown = [part.listed(self._stands_out, most) for part in self.parts]
        found = merged(self._weighted(shown), self._stands_out, _KEY)
        for source in self.noise:
            if isinstance(source, Confusion):
                refuse_too_many(sum(map(source.count, found)), source.key, most)
            variants = (each for one in found for each in source.variants(one, self.condition))
            found = merged(variants, self._stands_out, source.key)
        return found

    def _sample(self, size: int) -> list[Trial]:
        each, shown, is_sample = max(1, size // len(self.parts)), [], False
        for part in self.parts:
            try:
                shown.append(part.listed(self._stands_out, each))
            except TooMany:
                shown.append(part.sampled(each))
                is_sample = True
        found = merged(self._weighted(shown), self._stands_out, _KEY)
        if len(found) > (self.exact or 0) and (self.likeness or len(self.parts) > self.allowed):
            found = list(self._own_classes(found)[1].values())
        return self._noisy([replace(one, sampled=one.sampled or is_sample) for one in found], size)

    def _stand_ins(self, trials: list[Trial]) -> list[Trial]:
        from gems_lang.experiments.trials.coarsening import stand_ins

        return stand_ins(
            trials,
            lambda item: item in self.confusable or self.told_apart(item),
            self.likeness,
            [onset for onset, _ in self.condition.windows],
            self.allowed,
        )

    def _noisy(self, found: list[Trial], size: int) -> list[Trial]:
        for source in self.noise:
            found = merged(noisy(found, source, self.condition, size), self._stands_out, source.key)
        # Once the noise has acted, a confusion matrix tells no items apart.
        return merged(found, self._is_seen_apart, _KEY)

    def _is_seen_apart(self, item: Item) -> bool:
        return self.told_apart(item) or (self.likeness is not None and item in self.likeness)

    def _stands_out(self, item: Item) -> bool:
        return item in self.confusable or self._is_seen_apart(item)

    def _weighted(self, shown: list[list[Presentation]]) -> Iterator[Trial]:
        """Each part gets its entry's weight, spread evenly over its trials."""
        shares: list[tuple[Shown, int, Fraction, Fraction]] = []
        for part, found in zip(self.parts, shown, strict=True):
            each = Fraction(str(part.entry.get("weight", 1))) / sum(ways for *_, ways in found)
            shares += [(items, correct, each * ways, each) for items, correct, ways in found]
        scale = Fraction(math.lcm(*{each.denominator for *_, each in shares}))
        total = sum(share for _, _, share, _ in shares)
        if scale * total > _LARGEST_EXACT_COUNT:
            scale = 1 / Fraction(total)
        names = list(self.definition["stimuli"])
        for items, correct, share, _ in shares:
            weight, words = float(share * scale), label(names, items)
            yield Trial(self.index, items, (None,) * len(items), correct, weight, words)


def told_apart_by(operators: list[Operator], others: set[Item]) -> ToldApart:
    """Whether an item is one that these operators name or order, or one of the others."""
    named = {item for one in operators for item, _ in one.mapping} | others
    ordered = any(effects.EFFECTS[one.effect].orders for one in operators)
    return lambda item: item in named or (ordered and not isinstance(item, str))
