"""How the measured figures move with times and noise rates, and so what the data can determine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from gems_lang.analysis.timing.formulas import derive
from gems_lang.experiments.bounds import RateBounds
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language.program import Program
from gems_lang.scoring.scores import score_each

# The papers' fitness minds a miss in accuracy about this much more than one of a ms.
_MS_PER_ACCURACY = 50_000
_RATE_STEP = 1e-4
_NEGLIGIBLE = 1e-6
_LARGEST_FACTOR = 1000


def misses(program: Program, experiment: Experiment) -> np.ndarray:
    """Model less human, for each measured response time and then each measured accuracy."""
    conditions = score_each([program], experiment)[0].conditions
    times = [(c.response_time, c.human_response_time, 1) for c in conditions]
    accuracies = [(c.accuracy, c.human_accuracy, _MS_PER_ACCURACY) for c in conditions]
    figures = times + accuracies
    return np.nan_to_num([k * (own - human) for own, human, k in figures if human is not None])


def slopes(
    program: Program,
    experiment: Experiment,
    names: Sequence[str],
    rates: Sequence[RateBounds],
) -> np.ndarray:
    """The change in each of `misses` for each named time, and then for each rate at its value.

    While a model's path stays the same, times move its response times alone, as its formulas say.
    """
    formulas = derive(program, experiment_for(program, experiment)).conditions
    humans = [condition.human for condition in experiment.conditions]
    timed = [
        c.formula for c, h in zip(formulas, humans, strict=True) if h.response_time is not None
    ]
    accuracies = [0.0 for human in humans if human.accuracy is not None]
    columns = [[float(formula.factor(name)) for formula in timed] + accuracies for name in names]
    for rate in rates:
        value = experiment.rates[rate.key]
        low, high = max(rate.lowest, value - _RATE_STEP), min(rate.highest, value + _RATE_STEP)
        below, above = (
            misses(program, with_overrides(experiment, {rate.key: x})) for x in (low, high)
        )
        columns.append(list((above - below) / (high - low)))
    return np.array(columns).reshape(len(columns), len(timed) + len(accuracies)).T


def determined_sums(matrix: np.ndarray, units: np.ndarray) -> list[list[Fraction]]:
    """The weighted sums of parameters that figures with these slopes fix, in reduced echelon form.

    `units` holds a small change in each parameter. A sum of one parameter means that it is fixed.
    """
    if not matrix.size:
        return []
    _, strengths, directions = np.linalg.svd(matrix * units)
    space = directions[: np.count_nonzero(strengths > _NEGLIGIBLE * max(1.0, strengths[0]))]
    leading: list[int] = []
    for column in range(len(units) if len(space) else 0):
        if np.linalg.matrix_rank(space[:, [*leading, column]], tol=_NEGLIGIBLE) > len(leading):
            leading.append(column)
    rows = np.linalg.solve(space[:, leading], space) if leading else space
    rows[np.abs(rows) < _NEGLIGIBLE] = 0
    return [_whole(row / units * units[lead]) for row, lead in zip(rows, leading, strict=True)]


def _whole(row: np.ndarray) -> list[Fraction]:
    """The same proportions in small whole numbers, if there are such."""
    simple = [Fraction(factor).limit_denominator(_LARGEST_FACTOR) for factor in row]
    scale = math.lcm(*(factor.denominator for factor in simple))
    if scale <= _LARGEST_FACTOR and all(map(math.isclose, simple, row)):
        return [factor * scale for factor in simple]
    return [Fraction(f"{factor:.6g}") for factor in row]
