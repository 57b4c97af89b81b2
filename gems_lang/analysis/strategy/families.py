"""Which model stands for a strategy, and which strategy for those that differ only in detail."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from gems_lang.analysis.machines import machines_for
from gems_lang.analysis.strategy.decisions import Sources, Strategy
from gems_lang.analysis.strategy.varying_steps import VaryingSteps
from gems_lang.language.families import loop_count
from gems_lang.language.program import Program

Candidate = TypeVar("Candidate")

# A clearer model may stand in for the best one if its fitness is at most this much worse.
_NEARLY_AS_GOOD = 0.01
_WORTH_OF_A_NODE = 0.002
# Fitness charges for size, so evolution packs steps into counted loops that are hard to follow.
_NODES_IN_A_LOOP = 4


def effort(program: Program) -> int:
    """How hard a program is to read, in nodes."""
    loops = sum(loop_count(name) is not None for name in program.names)
    return program.size + _NODES_IN_A_LOOP * loops


def intricacy(strategy: Strategy) -> int:
    """The most tests on a trial, and the steps whose time depends on the data."""
    return max(len(one.tests) for one in strategy.decisions) + len(strategy.timed)


def clearest(
    candidates: Iterable[Candidate],
    fitness: Callable[[Candidate], float],
    nodes: Callable[[Candidate], int],
) -> Candidate:
    """Of those that fit nearly as well as the best, the best trade of fit against reading."""
    ranked = sorted(candidates, key=fitness)
    near = [one for one in ranked if fitness(one) <= fitness(ranked[0]) + _NEARLY_AS_GOOD]
    return min(near, key=lambda one: fitness(one) + _WORTH_OF_A_NODE * nodes(one))


def influences(program: Program) -> Sources:
    """The stimuli for which changing nothing else changes the time of the same response."""
    [machine] = machines_for([program], None)
    experiment, endings = machine.experiment, machine.endings(program)
    times: dict[tuple[int, Hashable], set[int]] = defaultdict(set)
    for index in experiment.plain_trials:
        trial, outcome = experiment.trials[index], endings[index]
        condition = experiment.conditions[trial.condition]
        for stimulus in range(len(trial.shown)) if outcome.response else ():
            others = trial.shown[:stimulus], trial.shown[stimulus + 1 :]
            alike = others, condition.windows, condition.origin, outcome.response
            times[stimulus, alike].add(outcome.clock)
    return tuple(sorted({stimulus for (stimulus, _), own in times.items() if len(own) > 1}))


def family_of(strategy: Strategy, varying: VaryingSteps, slowing: Sources) -> Hashable:
    """What strategies share if they are variants of one theory: the scans and loops that their
    response time varies with; or else the stimuli that they draw on and that are `slowing` them,
    and whether they prepare early."""
    decisions = strategy.decisions
    return varying or (
        slowing,
        frozenset(stimulus for one in decisions for test in one.tests for stimulus in test),
        frozenset(stimulus for one in decisions for stimulus in one.response_sources),
        any(one.early for one in decisions),
    )
