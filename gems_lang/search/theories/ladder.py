"""From the fitted models to a ladder: its rungs, the chosen one, and its rivals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.limits import SIGNIFICANCE
from gems_lang.experiments.operators.names import operator_named
from gems_lang.language.families import wait_ms
from gems_lang.language.program import Program
from gems_lang.scoring.evidence.likelihood import (
    ENOUGH_PEOPLE,
    TrialLikelihood,
    chance_of,
    likelihood_of,
)
from gems_lang.scoring.evidence.totals import node_cost
from gems_lang.scoring.fitting.fit import Fitted

CLEARLY_BETTER = 1.0
"""The nats by which a rung beats the one below it."""
MARGIN = 4.0
"""The nats by which a harder model must win to be chosen, and within which another is a rival."""

# A delay costs this many nodes more, which is more than the smallest mechanism takes.
_DELAY_NODES = 3
# A model that misses a declared effect stands behind all that show it.
_MISSED_EFFECT = 1e6
# A tie goes to the model that prepares only the response that it makes.
_CHANGE_OF_MIND = 1.0
_TIE = 0.3
_MOST_RIVALS = 3


@dataclass(frozen=True)
class Ladder:
    """`rungs` run from simple to accurate. `good` are all the models within the margin of the
    chosen one, which comes first. `rivals` are the best of those with each other mechanism."""

    rungs: tuple[Fitted, ...]
    chosen: int
    rivals: tuple[Fitted, ...]
    good: tuple[Fitted, ...]

    @property
    def best(self) -> Fitted:
        """The chosen model."""
        return self.rungs[self.chosen]


def delay_cost(program: Program, experiment: Experiment) -> float:
    return _DELAY_NODES * node_cost(experiment) * sum(bool(wait_ms(name)) for name in program.names)


def standing(model: Fitted) -> float:
    """A model's total, with the charges that decide among models that fit about as well."""
    missed = len(model.experiment.fitness.contrasts) - model.shows
    changes = bool(model.parameters.keys() & {"switch", "priming"})
    charges = delay_cost(model.program, model.experiment) + _CHANGE_OF_MIND * changes
    return model.total + charges + _MISSED_EFFECT * missed


def mechanism_of(model: Fitted) -> frozenset[str]:
    """The names of what makes a model's time depend on what is shown. A flat model has none."""
    operators = [operator_named(model.experiment, name) for name in model.program.names]
    timed = [
        effects.EFFECTS[op.effect].name
        for op in operators
        if op.effect in (*effects.RACES, effects.SEARCH, effects.SET_THRESHOLD)
        or (op.effect in effects.SCANS and op.item_time)
    ]
    # A loop's own times say no more than that it is there.
    inside = {op.item_time for op in operators} | ({"cognitive"} if "search" in timed else set())
    known = {*model.experiment.timings, "delay"} - (inside if timed else set())
    return frozenset([*timed, *(name for name in model.parameters if name in known)])


def ladder_of(models: Iterable[Fitted]) -> Ladder:
    """The ladder of some models, all fitted to one experiment."""
    distinct = sorted({one.program: one for one in models}.values(), key=_simplicity)
    kept = [one for one in distinct if not any(_is_needless(one, other) for other in distinct)]
    if not kept:
        raise GemsError(
            "the search found no model that does this task. Give it a larger budget; and if "
            "responses only count after some time, add a stimulus that a model can wait for."
        )
    rungs, chosen = [_first_of_equals(kept[0], kept)], 0
    for one in kept[1:]:
        if standing(one) < standing(rungs[-1]) - CLEARLY_BETTER:
            rungs.append(_first_of_equals(one, kept))
    for index, one in enumerate(rungs):
        if standing(one) < standing(rungs[chosen]) - MARGIN and (
            one.shows > rungs[chosen].shows or holds_across_people(one, rungs[chosen])
        ):
            chosen = index
    best = rungs[chosen]
    close = [one for one in kept if one is not best and standing(one) <= standing(best) + MARGIN]
    close.sort(key=standing)
    others = {mechanism_of(one): one for one in reversed(close)}
    rivals = [one for mechanism, one in others.items() if mechanism != mechanism_of(best)]
    return Ladder(
        tuple(rungs), chosen, tuple(sorted(rivals, key=standing)[:_MOST_RIVALS]), (best, *close)
    )


def _simplicity(model: Fitted) -> tuple[int, bool, float]:
    return model.size, bool(mechanism_of(model)), standing(model)


def _first_of_equals(model: Fitted, models: list[Fitted]) -> Fitted:
    """Of the models that tie with one, the first by its text, so that no rounding decides."""
    kind, bar = _simplicity(model)[:2], standing(model) + _TIE
    equals = (one for one in models if _simplicity(one)[:2] == kind and standing(one) <= bar)
    return min(equals, key=lambda one: str(one.program))


def _is_needless(model: Fitted, other: Fitted) -> bool:
    """Whether a model is the other with steps added that buy nothing."""

    def steps(one: Fitted) -> Counter[str]:
        return Counter(name for name in one.program.names if not name.startswith("PROG"))

    gain = other.total - model.total + (model.size - other.size) * node_cost(model.experiment)
    return gain < CLEARLY_BETTER and other.shows >= model.shows and steps(other) < steps(model)


def holds_across_people(model: Fitted, other: Fitted) -> bool:
    """Whether a model's gain over another is not the work of a few people."""
    likelihood = likelihood_of(model.experiment)
    if not isinstance(likelihood, TrialLikelihood) or likelihood.by_person.shape[0] < ENOUGH_PEOPLE:
        return True
    gains = likelihood.by_person @ np.log(model.behaviour.features / other.behaviour.features)
    return chance_of(gains) < SIGNIFICANCE
