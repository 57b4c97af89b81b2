"""Kernels that share the archive search's effort among the models that it holds."""

from __future__ import annotations

import math
from collections.abc import MutableSequence, Sequence

from gems_lang.machine.backends.backend import kernel
from gems_lang.search.layout import FamilyTotals, Individual

FAMILIES = 1 << 13

# The parts of the effort that go to exploring, to refining the fit and to shrinking.
_EXPLORE, _REFINE, _SHRINK = 0.2, 0.2, 0.6
# Each weight below is 1 / (distance + slack): the less slack, the more the front runner gets.
_TRIES_SLACK = 50
_FAMILY_SLACK = 0.02
_FITNESS_SLACK = 0.003
_SIZE_SLACK = 1.5
_SMALL_FITNESS_SLACK = 0.3


@kernel
def family_of(model: Individual, families: Sequence[FamilyTotals]) -> FamilyTotals:
    return families[model.family & (FAMILIES - 1)]


@kernel
def claims(model: Individual, family: FamilyTotals) -> tuple[float, float]:
    """A model's weights inside its family: for refining, and for shrinking."""
    lag, excess = model.fitness - family.fitness, model.size - family.size + _SIZE_SLACK
    return 1 / (lag + _FITNESS_SLACK) ** 2, 1 / (excess**4 * (lag + _SMALL_FITNESS_SLACK))


@kernel
def sum_families(models: Sequence[Individual], families: Sequence[FamilyTotals]) -> float:
    """Fill in the families' figures. Returns the best fitness."""
    best = math.inf
    for index in range(len(models)):
        family = family_of(models[index], families)
        family.fitness = family.size = math.inf
        family.members = family.fit = family.small = 0.0
    for index in range(len(models)):
        model, family = models[index], family_of(models[index], families)
        family.fitness, family.size = (
            min(family.fitness, model.fitness),
            min(family.size, model.size),
        )
        best = min(best, model.fitness)
    for index in range(len(models)):
        family = family_of(models[index], families)
        fit, small = claims(models[index], family)
        family.members, family.fit, family.small = (
            family.members + 1,
            family.fit + fit,
            family.small + small,
        )
    return best


@kernel
def weigh(
    models: Sequence[Individual],
    families: Sequence[FamilyTotals],
    able: float,
    shares: MutableSequence[float],
) -> None:
    """Leave each model's share of the children in the first third of `shares`.

    Exploring favours the families that have had the fewest children. Refining and shrinking favour
    the families that fit best, whatever their number of members. Inside a family, refining goes
    to the fittest models, and shrinking to the smallest of those that can do the task, however
    badly timed: the best small models are seldom a step away from the best large ones.
    """
    count, best = len(models), sum_families(models, families)
    explore = refine = shrink = 1e-300
    for index in range(count):
        model, family = models[index], family_of(models[index], families)
        standing = 1 / (family.fitness - best + _FAMILY_SLACK) ** 3
        fit, small = claims(model, family)
        new = shares[index] = 1 / ((family.tries + _TRIES_SLACK) * family.members)
        fit = shares[count + index] = standing * fit / family.fit
        small = shares[2 * count + index] = (
            standing * small / family.small * (model.accuracy_term <= able)
        )
        explore, refine, shrink = explore + new, refine + fit, shrink + small
    for index in range(count):
        shares[index] *= _EXPLORE / explore
        shares[index] += _REFINE / refine * shares[count + index]
        shares[index] += _SHRINK / shrink * shares[2 * count + index]
