"""What keeps every model from fitting an experiment, and what to add to its file."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import compress
from statistics import fmean

from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import listing
from gems_lang.experiments.model import Experiment, Trial
from gems_lang.experiments.trials.classes import ToldApart, appearance
from gems_lang.experiments.trials.folding import told_apart_by

_MOST_LINES = 8


def obstacles(experiment: Experiment) -> list[str]:
    """Differences that a model must act on, but that none of its operators can detect."""
    usable = [one for one in experiment.operators.values() if experiment.search.allows(one.name)]
    if any(one.function for one in usable):
        return []
    alike = experiment.likeness.items if experiment.likeness else ()
    told_apart = told_apart_by(usable, {experiment.definition.get("true_item", ""), *alike})
    return [*_alike_trials(experiment, told_apart), *_alike_conditions(experiment, told_apart)][:1]


def _timeline(experiment: Experiment, condition: int) -> Hashable:
    own = experiment.conditions[condition]
    return own.windows, own.origin, own.response_opens, own.limit


def _alike_trials(experiment: Experiment, told_apart: ToldApart) -> Iterator[str]:
    first: dict[Hashable, Trial] = {}
    for trial in (one for one in experiment.trials if not one.noise):
        look = _timeline(experiment, trial.condition), appearance(trial, told_apart)
        other = first.setdefault(look, trial)
        if other.correct != trial.correct and other.shown != trial.shown:
            pairs = zip(sum(other.shown, ()), sum(trial.shown, ()), strict=True)
            item = _quoted(next(a for a, b in pairs if a != b))
            yield (
                f"No model can tell the trial “{other.label}” from “{trial.label}”, though they "
                "need different responses: no operator recognises these items. Add one under "
                "[operators], and list all the items that call for the same response:\n"
                f'  IS-TARGET = {{ effect = "is-item", items = [{item}] }}'
            )


def _alike_conditions(experiment: Experiment, told_apart: ToldApart) -> Iterator[str]:
    mixes: list[dict[Hashable, float]] = [defaultdict(float) for _ in experiment.conditions]
    for trial in experiment.trials:
        mixes[trial.condition][appearance(trial, told_apart), trial.correct] += trial.weight
    looks = [(_timeline(experiment, index), _shares(mix)) for index, mix in enumerate(mixes)]
    fitness, names = experiment.fitness, [one.name for one in experiment.conditions]
    compared = [one.weights for one in fitness.contrasts if one.human]
    for weights in compared + [(1.0,) * len(names)] * bool(fitness.patterns):
        if len(set(compress(looks, weights))) == 1:
            yield (
                f"People differ between the conditions {listing(compress(names, weights))}, but "
                "no model can: to its operators, their trials are the same. Show different items "
                'in each, and add an operator with effect = "is-item" that recognises those of '
                "one; or give one its own [noise], with when."
            )


def _shares(mix: dict[Hashable, float]) -> Hashable:
    total = sum(mix.values())
    return frozenset((look, round(weight / total, 9)) for look, weight in mix.items())


def noise_advice(experiment: Experiment) -> str:
    """How to give people's errors a cause. Empty if they are too few to keep a model from being
    good."""
    fitness = experiment.fitness
    known = {c.name: c.human.accuracy for c in experiment.conditions if c.human.accuracy}
    differ = "accuracy" in (*fitness.patterns, *(one.measure for one in fitness.contrasts))
    cost = fitness.accuracy * fmean([1 / share - 1 for share in known.values()] or [0])
    if not known or not (differ or cost > fitness.good / 2):
        return ""
    cause = (
        "The noise may not give people's errors. Change its probabilities, or add more"
        if experiment.definition.get("noise")
        else "People make errors, but the experiment gives them no cause. Add one"
    )
    lines = [f"lapse = {{ {_lapse(experiment, fmean(known.values()))} }}"]
    if differ:
        cause += " for each condition, since their accuracies differ"
        lines = [
            f"errors-{number} = {{ {_mix_up(experiment, name, share) or _lapse(experiment, share)}"
            f", when.condition = {_quoted(name)} }}"
            for number, (name, share) in enumerate(known.items(), 1)
            if share < 1
        ]
    return "\n  ".join([f"{cause}. For example:", "[noise]", *lines[:_MOST_LINES]])


def _mix_up(experiment: Experiment, name: str, accuracy: float) -> str:
    """A confusion of go with no-go, if a condition is one of them. A miss gives no false alarm."""
    stimulus = _timed_stimulus(experiment)
    plain = [one for one in experiment.trials if not one.noise and len(one.shown[stimulus]) == 1]
    own = [one for one in plain if experiment.conditions[one.condition].name == name]
    others = [one for one in plain if own and bool(one.correct) != bool(own[0].correct)]
    if len(own) != 1 or not others or own[0].shown[stimulus] == others[0].shown[stimulus]:
        return ""
    item, other = (_quoted(str(one[0].shown[stimulus][0])) for one in (own, others))
    place = _quoted(experiment.stimuli[stimulus].name)
    return f"confused = {place}, matrix.{item}.{other} = {1 - accuracy:.2f}"


def _lapse(experiment: Experiment, accuracy: float) -> str:
    """Misses that give this accuracy, if a model guesses whenever it sees nothing."""
    answers = max(2, len({trial.correct for trial in experiment.trials}))
    chance = min(1.0, (1 - accuracy) / (1 - 1 / answers))
    stimulus = experiment.stimuli[_timed_stimulus(experiment)]
    return f"missed = {_quoted(stimulus.name)}, probability = {chance:.2f}"


def _quoted(item: Item) -> str:
    return json.dumps(item, ensure_ascii=False)


def _timed_stimulus(experiment: Experiment) -> int:
    """The stimulus whose onset is nearest to the start of response time; of several, the last."""
    first = experiment.conditions[0]
    gaps = [abs(onset - first.origin) for onset, _ in first.windows]
    return min(reversed(range(len(gaps))), key=gaps.__getitem__)
