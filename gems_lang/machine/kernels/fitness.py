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
    Fit,
    Mean,
    Ops,
    Outcome,
    Run,
    Scratch,
    Tables,
    Target,
)

# How well a trial can stand for a response time. A condition is timed on its best kind of trial.
NO_RESPONSE = 0
FAILING_OTHERS = 1
TIMED = 2


@kernel
def half_sigmoid(x: float) -> float:
    """The papers' squashing function, which equals tanh(x / 2)."""
    decay = math.exp(-x)
    return (1.0 - decay) / (1.0 + decay)


@kernel
def response_time(run: Run, outcome: Outcome) -> int:
    return max(0, outcome.clock - run.origin)


@kernel
def timing_rank(response: int, correct: int, correct_only: int, time_omissions: int) -> int:
    """People have a time only where they respond. The papers time a model on every trial."""
    if not (response or time_omissions):
        return NO_RESPONSE
    counts = (correct != 0) if response == correct else not correct_only
    return TIMED if counts else FAILING_OTHERS


@kernel
def rank_of(run: Run, outcome: Outcome, constants: Constants) -> int:
    only, omissions = constants.correct_only, constants.time_omissions
    return timing_rank(outcome.response, run.correct, only, omissions)


@outlined_kernel
def median_time(
    target: Target,
    runs: Sequence[Run],
    outcomes: Sequence[Outcome],
    constants: Constants,
    rank: int,
    total: float,
) -> float:
    """The weighted median time of a condition's trials of one rank, which weigh `total`."""
    below, time, lower = 0.0, -1, -1
    while below < total * (0.5 + 1e-9):
        following, weight = -1, 0.0
        for trial in range(target.start, target.stop):
            run = runs[trial]
            value = response_time(run, outcomes[trial])
            if value > time and rank_of(run, outcomes[trial], constants) == rank:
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
    """One condition's accuracy and response time. The time is NaN if there is no response."""
    constants, runs = tables.constants[0], tables.runs
    right = timed = timed_time = others = other_time = 0.0
    for trial in range(target.start, target.stop):
        run, outcome = runs[trial], outcomes[trial]
        time, rank = response_time(run, outcome), rank_of(run, outcome, constants)
        weight, spare = run.weight * (rank == TIMED), run.weight * (rank == FAILING_OTHERS)
        right += run.weight * (outcome.response == run.correct)
        timed, timed_time = timed + weight, timed_time + weight * time
        others, other_time = others + spare, other_time + spare * time
    mean.accuracy = right / target.total
    rank, total, time_sum = (
        (TIMED, timed, timed_time) if timed else (FAILING_OTHERS, others, other_time)
    )
    if not total:
        mean.response_time = math.nan
    elif constants.median:
        mean.response_time = median_time(target, runs, outcomes, constants, rank, total)
    else:
        mean.response_time = time_sum / total


@kernel
def judge(tables: Tables, scratch: Scratch, fit: Fit) -> None:
    """Fill `scratch.means` and `fit` from `scratch.outcomes`.

    A model that never responds where people do has the whole of that condition's time error.
    """
    constants = tables.constants[0]
    accuracy = time = timed = accuracy_error = time_error = 0.0
    for index in range(len(tables.targets)):
        target, mean = tables.targets[index], scratch.means[index]
        summarise(target, tables, scratch.outcomes, mean)
        accuracy += target.share * mean.accuracy
        responds = not math.isnan(mean.response_time)
        if responds:
            time, timed = time + target.share * mean.response_time, timed + target.share
        if not math.isnan(target.accuracy):
            accuracy_error += abs(mean.accuracy - target.accuracy) / (target.accuracy or 1.0)
        if not math.isnan(target.response_time):
            gap = abs(mean.response_time - target.response_time)
            time_error += half_sigmoid(gap / constants.time_scale) if responds else 1.0
    fit.accuracy, fit.response_time = accuracy, time / timed if timed else math.nan
    fit.accuracy_term = constants.accuracy_weight * accuracy_error
    fit.time_term = constants.time_weight * time_error


@kernel
def size_term(constants: Constants, size: int) -> float:
    gap = abs(size - constants.size_target)
    return constants.size_weight * half_sigmoid(gap / constants.size_scale)


@kernel
def misfit(fit: Fit) -> float:
    """Fitness without its size term."""
    return fit.accuracy_term + fit.time_term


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
