"""What keeps every model from fitting an experiment, and what to add to its file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import compress

from gems_lang.experiments.experiment import Experiment, Trial
from gems_lang.experiments.keys import listing, toml
from gems_lang.experiments.trials.classes import ToldApart, appearance
from gems_lang.experiments.trials.folding import told_apart_by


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
            item = toml(next(a for a, b in pairs if a != b))
            yield (
                f"No model can tell the trial “{other.label}” from “{trial.label}”, though they "
                "need different responses: no operator recognises these items. If people judge a "
                "property of them, such as a letter's name, show it as a further stimulus. Or add "
                "this under [operators], with all the items that call for the same response:\n"
                f'  IS-TARGET = {{ effect = "is-item", items = [{item}] }}'
            )


def _alike_conditions(experiment: Experiment, told_apart: ToldApart) -> Iterator[str]:
    mixes: list[dict[Hashable, float]] = [defaultdict(float) for _ in experiment.conditions]
    for trial in experiment.trials:
        mixes[trial.condition][appearance(trial, told_apart), trial.correct] += trial.weight
    looks = [(_timeline(experiment, index), _shares(mix)) for index, mix in enumerate(mixes)]
    fitness, names = experiment.fitness, [one.name for one in experiment.conditions]
    figures = {(one.human.accuracy, one.human.response_time) for one in experiment.conditions}
    compared = [one.weights for one in fitness.contrasts if one.human]
    for weights in compared + [(1.0,) * len(names)] * (len(figures - {(None, None)}) > 1):
        if len(set(compress(looks, weights))) == 1:
            yield (
                f"People differ between the conditions {listing(compress(names, weights))}, but "
                "no model can: to its operators, their trials are the same. Show different items "
                'in each, and add an operator with effect = "is-item" that recognises those of '
                "one."
            )


def _shares(mix: dict[Hashable, float]) -> Hashable:
    total = sum(mix.values())
    return frozenset((look, round(weight / total, 9)) for look, weight in mix.items())
