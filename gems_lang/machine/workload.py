"""Which backend and machine suit a job, from its programs' sizes and how long they can loop."""

from __future__ import annotations

import sys
import threading
from collections.abc import Mapping, Sequence

from gems_lang.errors import GemsError
from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.machine.backends.backend import PLAIN, Backend, compiled
from gems_lang.machine.kernels.layout import MAX_STEPS
from gems_lang.machine.machine import Machine, check_operators, checked_operator

# Starting a trial and scoring it cost about as much as this many visits to a node.
VISITS_A_TRIAL = 20
# Tracing a node and reading the trace cost about this many visits.
TRACING = 6
# About as many node visits as plain Python makes while Numba loads its cache.
_WORTH_COMPILING = 400_000
_MOST_KEPT = 8

_kept = threading.local()
_plain_visits = 0
_compiled_jobs: set[tuple[int, int]] = set()


def backend_to_run(
    groups: Mapping[Experiment, Sequence[Program]], visits: int = 1, repeats: int = 1
) -> Backend:
    """The backend for running each program `repeats` times, at this many visits a node.

    Small jobs add up, so that a loop of them comes to run compiled as one batch would. A kind
    of job whose kernels have been loaded stays compiled.
    """
    global _plain_visits
    if _plain_visits > _WORTH_COMPILING or (visits, repeats) in _compiled_jobs:
        return compiled()
    worth = _WORTH_COMPILING / (50 if "gems_lang.machine.backends.jit" in sys.modules else 1)
    work = repeats * sum(
        len(e.trials) * sum(visits * program.size + VISITS_A_TRIAL for program in programs)
        for e, programs in groups.items()
    )
    # A small program can still loop for long, though simplifying soon stops that.
    steps = (len(e.trials) * _most_steps(programs, e) for e, programs in groups.items())
    if work > worth or visits * sum(steps) > worth:
        _compiled_jobs.add((visits, repeats))
        return compiled()
    _plain_visits += work
    return PLAIN


def shared_machine(experiment: Experiment, backend: Backend) -> Machine:
    """A machine that knows the operators of this thread's last few jobs already.

    A user's operator may answer differently by the next job, so those get a new one.
    """
    kept: dict[object, Machine] = vars(_kept)  # type: ignore[assignment]
    key = id(experiment), backend
    machine = kept.pop(key, None) or Machine(experiment, backend)
    if machine.callback is None:
        kept[key] = machine
    if len(kept) > _MOST_KEPT:
        del kept[next(iter(kept))]
    return machine


def _most_steps(programs: Sequence[Program], experiment: Experiment) -> int:
    """A rough bound on the nodes that the programs enter in a trial: loops end when time is up."""
    limit = max(condition.limit for condition in experiment.conditions)
    nodes = [node for p in programs for node in zip(p.names, p.arities, strict=True)]
    try:
        operators = {node: checked_operator(experiment, *node) for node in set(nodes)}
    except GemsError:
        check_operators(programs, experiment)
        raise
    subtrees: list[tuple[int, int]] = []
    for operator in map(operators.__getitem__, reversed(nodes)):
        steps = time = 0
        for _ in range(operator.arity):
            child = subtrees.pop()
            steps, time = steps + child[0], time + child[1]
        if operator.effect in (effects.LOOP, effects.REPEAT_UNTIL):
            rounds = min(operator.count or MAX_STEPS, limit // time + 1 if time else MAX_STEPS)
            steps, time = steps * rounds, time * (operator.count or 1)
        time += experiment.milliseconds(operator.time)
        subtrees.append((min(MAX_STEPS, 1 + steps), min(limit + 1, time)))
    return sum(steps for steps, _ in subtrees)
