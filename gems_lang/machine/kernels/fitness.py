"""Kernels that turn the outcomes of trials into means, and means into fitness."""

from __future__ import annotations

import math
from collections.abc import MutableSequence, Sequence

from gems_lang.machine.backends.backend import kernel, outlined_kernel
from gems_lang.machine.kernels.cells import span
from gems_lang.machine.kernels.interpreter import run_trials
from gems_lang.machine.kernels.layout import (
    Callback,
    Code,
    Constants,
    Demand,
    Fit,
    Mean,
    Ops,
    Outcome,
    Run,
    Scratch,
    Tables,
    Target,
)

# A missed contrast costs the threshold for good, and up to this much more by how far it is missed.
_MISS_SLOPE = 0.05


@kernel
def half_sigmoid(x: float) -> float:
    """The papers' squashing function, which equals tanh(x / 2)."""
    decay = math.exp(-x)
    return (1.0 - decay) / (1.0 + decay)


@kernel
def response_time(run: Run, outcome: Outcome) -> int:
    return max(0, outcome.clock - run.origin)


@kernel
def is_timed(response: int, correct: int, correct_only: int) -> bool:
    """Whether a trial counts for response time. One that is rightly withheld does not."""
    return (correct != 0) if response == correct else not correct_only


@outlined_kernel
def median_time(
    target: Target, runs: Sequence[Run], outcomes: Sequence[Outcome], only: int, timed: float
) -> float:
    """The weighted median time of a condition's timed trials (of weight `timed`), or of all."""
    below, time, lower, total = 0.0, -1, -1, timed if timed else target.total
    while below < total * (0.5 + 1e-9):
        following, weight = -1, 0.0
        for trial in range(target.start, target.stop):
            run = runs[trial]
            value = response_time(run, outcomes[trial])
            if value > time and (
                not timed or is_timed(outcomes[trial].response, run.correct, only)
            ):
                if following < 0 or value < following:
                    following, weight = value, 0.0
                weight += run.weight if value == following else 0.0
        if following < 0:
            break
        time, below = following, below + weight
        if lower < 0 and below >= total * (0.5 - 1e-9):
            lower = time
    return (lower + time) / 2


@kernel
def summarise(target: Target, tables: Tables, outcomes: Sequence[Outcome], mean: Mean) -> None:
    """One condition's accuracy and response time. If no trial is timed, all of them are."""
    constants = tables.constants[0]
    right = timed = all_time = timed_time = 0.0
    for trial in range(target.start, target.stop):
        run, outcome = tables.runs[trial], outcomes[trial]
        time = response_time(run, outcome)
        weight = run.weight * is_timed(outcome.response, run.correct, constants.correct_only)
        right += run.weight * (outcome.response == run.correct)
        timed, timed_time = timed + weight, timed_time + weight * time
        all_time += run.weight * time
    mean.accuracy = right / target.total
    if constants.median:
        runs, only = tables.runs, constants.correct_only
        mean.response_time = median_time(target, runs, outcomes, only, timed)
    else:
        mean.response_time = timed_time / timed if timed else all_time / target.total


@outlined_kernel
def pattern_miss(targets: Sequence[Target], means: Sequence[Mean], on_time: bool) -> float:
    """min(1, SD(model − human) / SD(human)) over conditions: 1 for a flat model, 0 for a match."""
    count = humans = human_squares = errors = error_squares = 0.0
    for index in range(len(targets)):
        human = targets[index].response_time if on_time else targets[index].accuracy
        if not math.isnan(human):
            error = (means[index].response_time if on_time else means[index].accuracy) - human
            count, humans, errors = count + 1, humans + human, errors + error
            human_squares, error_squares = human_squares + human**2, error_squares + error**2
    spread = count * human_squares - humans**2
    if spread <= 0:
        return 0.0
    return min(1.0, math.sqrt(max(0.0, count * error_squares - errors**2) / spread))


@kernel
def contrast_value(demand: Demand, weights: Sequence[float], means: Sequence[Mean]) -> float:
    value = 0.0
    for index in range(len(means)):
        figure = means[index].response_time if demand.on_time else means[index].accuracy
        value += weights[demand.weights + index] * figure
    return value


@kernel
def contrast_holds(value: float, human: float, tolerance: float) -> bool:
    """Whether a model shows an effect. A human effect of 0 has no sign to match."""
    signed = human == 0 or value / human > 1e-9
    return signed and abs(value - human) <= tolerance


@kernel
def effect_term(tables: Tables, means: Sequence[Mean]) -> float:
    """The charge for missing the pattern across conditions, and the declared contrasts."""
    constants, term = tables.constants[0], 0.0
    if constants.time_pattern:
        term += constants.time_pattern * pattern_miss(tables.targets, means, True)
    if constants.accuracy_pattern:
        term += constants.accuracy_pattern * pattern_miss(tables.targets, means, False)
    for index in range(len(tables.demands)):
        demand = tables.demands[index]
        value = contrast_value(demand, tables.weights, means)
        if not contrast_holds(value, demand.human, demand.tolerance):
            miss = abs(value - demand.human) / (abs(demand.human) + demand.tolerance + 1e-12)
            term += constants.good + _MISS_SLOPE * half_sigmoid(1.0 + miss)
    return term


@kernel
def judge(tables: Tables, scratch: Scratch, fit: Fit) -> None:
    """Fill `scratch.means` and `fit` from `scratch.outcomes`."""
    constants = tables.constants[0]
    accuracy = time = accuracy_error = time_error = 0.0
    for index in range(len(tables.targets)):
        target, mean = tables.targets[index], scratch.means[index]
        summarise(target, tables, scratch.outcomes, mean)
        accuracy += target.share * mean.accuracy
        time += target.share * mean.response_time
        if not math.isnan(target.accuracy):
            accuracy_error += abs(mean.accuracy - target.accuracy) / (target.accuracy or 1.0)
        if not math.isnan(target.response_time):
            gap = abs(mean.response_time - target.response_time)
            time_error += half_sigmoid(gap / constants.time_scale)
    fit.accuracy, fit.response_time = accuracy, time
    fit.accuracy_term = constants.accuracy_weight * accuracy_error
    fit.time_term = constants.time_weight * time_error
    fit.effect_term = effect_term(tables, scratch.means)


@kernel
def size_term(constants: Constants, size: int) -> float:
    gap = abs(size - constants.size_target)
    return constants.size_weight * half_sigmoid(gap / constants.size_scale)


@kernel
def misfit(fit: Fit) -> float:
    """Fitness without its size term."""
    return fit.accuracy_term + fit.time_term + fit.effect_term


@kernel
def score_batch(
    code: Code,
    starts: Sequence[int],
    ops: Ops,
    tables: Tables,
    scratch: Scratch,
    fits: Sequence[Fit],
    fitness: MutableSequence[float],
    means: Sequence[Mean],
    callback: Callback,
) -> None:
    """Score the programs at `starts`. `means` takes each one's conditions in turn."""
    conditions = len(tables.targets)
    for model in range(len(fits)):
        run_trials(code, starts[model], ops, tables, scratch, None, callback)
        judge(tables, scratch, fits[model])
        size = span(code, starts[model])
        fitness[model] = misfit(fits[model]) + size_term(tables.constants[0], size)
        for index in range(conditions):
            mean, kept = scratch.means[index], means[model * conditions + index]
            kept.accuracy, kept.response_time = mean.accuracy, mean.response_time
