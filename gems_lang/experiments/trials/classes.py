"""Classes of trials. A model can only move items and compare them, so two trials that differ by a
renaming of items behave alike, unless something tells those items apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

from gems_lang.experiments.experiment import Chance, Term, Trial
from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import Key
from gems_lang.experiments.trials.draws import refuse_too_many

ToldApart = Callable[[Item], bool]
Shown = tuple[tuple[Item, ...], ...]


def label(stimuli: Sequence[str], shown: Shown) -> str:
    """What a trial shows, in words."""
    parts = [
        f"{name} {' '.join(map(str, items))}"
        for name, items in zip(stimuli, shown, strict=True)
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


def terms(trial: Trial) -> tuple[Term, ...]:
    """The parts of a trial's weight, each with the chances that it rests on."""
    return trial.terms or ((trial.weight, ()),)


def merged(trials: Iterable[Trial], told_apart: ToldApart, key: Key) -> list[Trial]:
    """One trial for each class, with the weight of all its members. Noisy ones come last."""
    classes: dict[Hashable, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.weight > 0:
            classes[appearance(trial, told_apart), trial.correct].append(trial)
            refuse_too_many(len(classes), key)
    return sorted(map(_joined, classes.values()), key=lambda trial: bool(trial.noise))


def _joined(members: list[Trial]) -> Trial:
    first = min(members, key=lambda trial: bool(trial.noise))
    if len(members) == 1:
        return first
    total = 0.0
    parts: dict[tuple[Chance, ...], float] = defaultdict(float)
    for member in members:
        total += member.weight
        for weight, chances in terms(member):
            parts[chances] += weight
    joined = tuple((weight, chances) for chances, weight in parts.items()) if any(parts) else ()
    return replace(first, weight=total, terms=joined)
