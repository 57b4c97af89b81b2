"""An experiment's trials: generated, given noise, and folded into classes that behave alike.

A model can only move items and compare them, so two trials that differ by a renaming of items
behave alike, unless an operator or a confusion matrix tells those items apart.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from gems_lang.experiments import effects
from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import Key, Mistake, Table
from gems_lang.experiments.model import Condition, Operator, Trial
from gems_lang.experiments.trials.blocks import Block, Shown, blocks_of, presentations
from gems_lang.experiments.trials.conditions import (
    Levels,
    crossing,
    design,
    factors_of,
    pooled_factors,
    selection,
)
from gems_lang.experiments.trials.draws import refuse_too_many
from gems_lang.experiments.trials.noise import confusable, noise_of

ToldApart = Callable[[Item], bool]

_LARGEST_EXACT_COUNT = 2**53


def build_trials(
    definition: Table, conditions: tuple[Condition, ...], operators: Mapping[str, Operator]
) -> tuple[Trial, ...]:
    """The classes of trials, by condition; within each, those free of noise come first."""
    noise = noise_of(definition)
    told_apart = _told_apart(definition, list(operators.values()), confusable(noise))
    choices = factors_of(definition)
    choices.setdefault("condition", list(design(definition)))
    blocks = [
        (block, selection(block.entry.get("when", {}), choices, (*block.key, "when")))
        for block in blocks_of(definition)
    ]
    pooled = crossing(pooled_factors(definition))
    unpooled = {name: own for name, own in choices.items() if name not in pooled[0]}
    struck: dict[Key, dict[str, list[Item]]] = {
        ("noise", name): selection(table.get("when", {}), unpooled, ("noise", name, "when"))
        for name, table in definition.get("noise", {}).items()
    }
    trials: list[Trial] = []
    for index, condition in enumerate(conditions):
        cells = [{"condition": condition.name} | dict(condition.levels) | cell for cell in pooled]
        parts = [(block, cell) for cell in cells for block, when in blocks if _holds(when, cell)]
        if not parts:
            raise Mistake(
                f"condition {condition.name} has no trials. Add some, or check each when.",
                blocks[0][0].key[:1],
            )
        found = _merged(_presented(index, parts, definition, told_apart), told_apart, ("trials",))
        for source in (one for one in noise if _holds(struck[one.key], cells[0])):
            variants = (variant for one in found for variant in source.variants(one, condition))
            found = _merged(variants, told_apart, source.key)
        trials += found
        refuse_too_many(len(trials), ("trials",))
    return tuple(trials)


def _holds(when: Mapping[str, Collection[Item]], cell: Levels) -> bool:
    return all(cell[factor] in levels for factor, levels in when.items())


def _told_apart(definition: Table, operators: list[Operator], confused: set[Item]) -> ToldApart:
    if not definition.get("fold", True) or any(one.tells_items_apart for one in operators):
        return lambda item: True
    return told_apart_by(operators, {*confused, definition.get("true_item", "")})


def told_apart_by(operators: list[Operator], others: set[Item]) -> ToldApart:
    """Whether an item is one that these operators name or order, or one of the others."""
    named = {item for one in operators for item, _ in one.mapping} | others
    ordered = any(one.effect == effects.GREATER for one in operators)
    return lambda item: item in named or (ordered and not isinstance(item, str))


def _presented(
    condition: int, parts: list[tuple[Block, Levels]], definition: Table, told_apart: ToldApart
) -> Iterator[Trial]:
    """Each part gets its block's weight, spread evenly over its trials."""
    shares: list[tuple[Shown, int, Fraction, Fraction]] = []
    for block, levels in parts:
        found = []
        for presentation in presentations(block, levels, definition, told_apart):
            found.append(presentation)
            refuse_too_many(len(shares) + len(found), block.key)
        each = Fraction(str(block.entry.get("weight", 1))) / sum(ways for _, _, ways in found)
        shares += [(shown, correct, each * ways, each) for shown, correct, ways in found]
    scale = Fraction(math.lcm(*{each.denominator for *_, each in shares}))
    total = sum(share for _, _, share, _ in shares)
    if scale * total > _LARGEST_EXACT_COUNT:
        scale = 1 / Fraction(total)
    names = list(definition["stimuli"])
    remembered = (None,) * len(names)
    for shown, correct, share, _ in shares:
        weight = float(share * scale)
        yield Trial(condition, shown, remembered, correct, weight, _label(names, shown))


def _label(names: list[str], shown: Shown) -> str:
    parts = [
        f"{name} {' '.join(map(str, items))}"
        for name, items in zip(names, shown, strict=True)
        if items
    ]
    return ", ".join(parts) or "nothing shown"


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


def _merged(trials: Iterable[Trial], told_apart: ToldApart, key: Key) -> list[Trial]:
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
