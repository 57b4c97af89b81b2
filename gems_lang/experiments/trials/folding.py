"""An experiment's trials: generated, given noise, and folded into classes that behave alike.

A model can only move items and compare them, so two trials that differ by a renaming of items
behave alike, unless an operator or a confusion matrix tells those items apart. Where the
classes would still be too many, a fixed, balanced sample stands for them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from gems_lang.experiments import effects
from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import Key, Mistake, Table
from gems_lang.experiments.limits import MOST_TRIALS
from gems_lang.experiments.model import Condition, Operator, Trial
from gems_lang.experiments.trials.blocks import (
    Block,
    Presentation,
    Shown,
    listed,
    parts_of,
    sampled,
)
from gems_lang.experiments.trials.conditions import (
    Levels,
    design,
    is_selected,
    level_choices,
    pooled_factors,
    selection,
)
from gems_lang.experiments.trials.draws import TooMany, refuse_too_many
from gems_lang.experiments.trials.noise import Confusion, Noise, confusable, noise_of, noisy

ToldApart = Callable[[Item], bool]

_LARGEST_EXACT_COUNT = 2**53
# A search's cost grows with the classes. The conditions share this many, and each gets a few.
_MOST_CLASSES = 500
_FEWEST_CLASSES = 24
_WORTH_LISTING = 1500


def build_trials(
    definition: Table, conditions: tuple[Condition, ...], operators: Mapping[str, Operator]
) -> tuple[Trial, ...]:
    """The classes of trials, by condition; within each, those free of noise come first."""
    noise = noise_of(definition)
    told_apart = _told_apart(definition, list(operators.values()))
    names = list(design(definition))
    all_parts, pooled = parts_of(definition), pooled_factors(definition)
    unpooled = {name: own for name, own in level_choices(definition).items() if name not in pooled}
    struck: dict[Key, dict[str, list[Item]]] = {
        ("noise", name): selection(table.get("when", {}), unpooled, ("noise", name, "when"))
        for name, table in definition.get("noise", {}).items()
    }
    allowed = max(_FEWEST_CLASSES, definition.get("most_classes", _MOST_CLASSES) // len(names))
    trials: list[Trial] = []
    for index, condition in enumerate(conditions):
        cell, parts = (
            {"condition": condition.name} | dict(condition.levels),
            all_parts[condition.name],
        )
        if not parts:
            raise Mistake(
                f"condition {condition.name} has no trials. Add some, or check each when.",
                ("trials" if "trials" in definition else "table",),
            )
        sources = [one for one in noise if is_selected(cell, struck[one.key])]
        recipe = _Recipe(
            definition, index, condition, parts, sources, told_apart, confusable(noise)
        )
        trials += recipe.classes(allowed) if definition.get("fold", True) else recipe.whole()
        refuse_too_many(len(trials), ("trials",))
    return tuple(trials)


@dataclass(frozen=True)
class _Recipe:
    """What one condition's trials are made from. A part is a block in one cell of the design."""

    definition: Table
    index: int
    condition: Condition
    parts: list[tuple[Block, Levels]]
    noise: list[Noise]
    told_apart: ToldApart
    confusable: set[Item]

    def classes(self, allowed: int) -> list[Trial]:
        """Every class if they are no more than `allowed`, and else those of a sample."""
        with suppress(TooMany):
            found = self.whole(min(MOST_TRIALS, max(_WORTH_LISTING, 4 * allowed)))
            if len(found) <= allowed:
                return found
        # A sample that folds well can afford to be larger, and so more exact.
        size = min(allowed, _WORTH_LISTING) // 2
        found = self._sample(size)
        while len(found) < size < min(4 * allowed, _WORTH_LISTING):
            size *= 2
            if len(larger := self._sample(size)) > allowed:
                break
            found = larger
        return found

    def whole(self, most: int = MOST_TRIALS) -> list[Trial]:
        """Every class. Raises TooMany if a step would list more than `most`."""
        shown = [listed(*part, self.definition, self._stands_out, most) for part in self.parts]
        found = merged(self._weighted(shown), self._stands_out, ("trials",))
        for source in self.noise:
            if isinstance(source, Confusion):
                refuse_too_many(sum(map(source.count, found)), source.key, most)
            variants = (
                variant for one in found for variant in source.variants(one, self.condition)
            )
            found = merged(variants, self._stands_out, source.key)
        return found

    def _sample(self, size: int) -> list[Trial]:
        each, shown, is_sample = max(1, size // len(self.parts)), [], False
        for part in self.parts:
            try:
                shown.append(listed(*part, self.definition, self._stands_out, each))
            except TooMany:
                shown.append(sampled(*part, self.definition, each))
                is_sample = True
        found = merged(self._weighted(shown), self._stands_out, ("trials",))
        for source in self.noise:
            variants, is_partial = noisy(found, source, self.condition, size)
            is_sample |= is_partial
            found = merged(variants, self._stands_out, source.key)
        # Once the noise has acted, only the operators tell items apart.
        found = merged(found, self.told_apart, ("trials",))
        return [replace(trial, sampled=is_sample) for trial in found]

    def _stands_out(self, item: Item) -> bool:
        return item in self.confusable or self.told_apart(item)

    def _weighted(self, shown: list[list[Presentation]]) -> Iterator[Trial]:
        """Each part gets its block's weight, spread evenly over its trials."""
        shares: list[tuple[Shown, int, Fraction, Fraction]] = []
        for (block, _), found in zip(self.parts, shown, strict=True):
            each = Fraction(str(block.entry.get("weight", 1))) / sum(ways for *_, ways in found)
            shares += [(items, correct, each * ways, each) for items, correct, ways in found]
        scale = Fraction(math.lcm(*{each.denominator for *_, each in shares}))
        total = sum(share for _, _, share, _ in shares)
        if scale * total > _LARGEST_EXACT_COUNT:
            scale = 1 / Fraction(total)
        names = list(self.definition["stimuli"])
        for items, correct, share, _ in shares:
            yield plain_trial(self.index, names, items, correct, float(share * scale))


def _told_apart(definition: Table, operators: list[Operator]) -> ToldApart:
    if not definition.get("fold", True) or any(one.tells_items_apart for one in operators):
        return lambda item: True
    return told_apart_by(operators, {definition.get("true_item", "")})


def told_apart_by(operators: list[Operator], others: set[Item]) -> ToldApart:
    """Whether an item is one that these operators name or order, or one of the others."""
    named = {item for one in operators for item, _ in one.mapping} | others
    ordered = any(effects.EFFECTS[one.effect].orders for one in operators)
    return lambda item: item in named or (ordered and not isinstance(item, str))


def plain_trial(
    condition: int, stimuli: list[str], shown: Shown, correct: int, weight: float
) -> Trial:
    """A trial that is free of noise."""
    parts = [
        f"{name} {' '.join(map(str, items))}"
        for name, items in zip(stimuli, shown, strict=True)
        if items
    ]
    label = ", ".join(parts) or "nothing shown"
    return Trial(condition, shown, (None,) * len(shown), correct, weight, label)


def appearance(trial: Trial, told_apart: ToldApart) -> Hashable:
    """What is left of a trial when interchangeable items lose their names."""
    aliases: dict[Item, tuple[int]] = {}
    shown = tuple(
        tuple(
            item if told_apart(item) else aliases.setdefault(item, (len(aliases),))
            for item in items
        )
        for items in trial.shown
    )
    return shown, trial.forgotten


def merged(trials: Iterable[Trial], told_apart: ToldApart, key: Key) -> list[Trial]:
    """One trial for each class, with the weight of all its members."""
    classes: dict[Hashable, Trial] = {}
    for trial in trials:
        if trial.weight <= 0:
            continue
        pattern = appearance(trial, told_apart), trial.correct
        if (known := classes.get(pattern)) is not None:
            member = trial if known.noise and not trial.noise else known
            trial = replace(member, weight=known.weight + trial.weight)
        classes[pattern] = trial
        refuse_too_many(len(classes), key)
    return sorted(classes.values(), key=lambda trial: bool(trial.noise))
