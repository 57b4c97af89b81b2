"""How a model decides, whatever its timing: what it tests, what it answers, and in which order."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from gems_lang.analysis.machines import machines_for
from gems_lang.analysis.models import Models, as_programs
from gems_lang.analysis.strategy.decisive import DECISIVE, DELAY, RESPONSE, Mark, marks_of
from gems_lang.experiments.model import Experiment
from gems_lang.machine.kernels.layout import Outcome
from gems_lang.machine.machine import Machine
from gems_lang.scoring.scores import Given

Sources = tuple[int, ...]
"""Indices into `Experiment.stimuli`, in rising order."""


class Decision(NamedTuple):
    """How a model decides on the class of trials `Experiment.trials[trial]`.

    `tests` has the sources of each decisive test, in order. Responses count from 1, and 0 is
    none. `response_sources` is empty unless the response is computed from data.
    """

    trial: int
    tests: tuple[Sources, ...]
    response: int
    early: bool
    response_sources: Sources = ()


class Timed(NamedTuple):
    """An operator or loop whose duration depends on data, and the sources of those data."""

    operator: str
    sources: Sources


@dataclass(frozen=True)
class Strategy:
    """A model's decisions on the trials of `plain_trials`, and its timed operators by name."""

    decisions: tuple[Decision, ...]
    timed: tuple[Timed, ...] = ()


class Course(NamedTuple):
    """How each trial ended, and the marks of each plain trial."""

    outcomes: list[Outcome]
    marks: dict[int, list[Mark]]


def plain_trials(experiment: Experiment) -> list[int]:
    """The trials that a strategy covers: in each condition, those without noise, if it has any.

    Whether an item is forgotten in time depends on the clock, so noise would part models that
    differ only in their waits.
    """
    trials = experiment.trials
    clean = {trial.condition for trial in trials if not trial.noise}
    return [i for i, trial in enumerate(trials) if not trial.noise or trial.condition not in clean]


def course_of(machine: Machine) -> Course:
    """The course of the program that a machine traced last."""
    outcomes = machine.backend.read(Outcome, machine.scratch.outcomes)
    marks: dict[int, list[Mark]] = {trial: [] for trial in plain_trials(machine.experiment)}
    for mark in marks_of(machine, list(marks)):
        marks[mark.trial].append(mark)
    return Course(outcomes, marks)


@lru_cache(maxsize=1024)
def _sources(bits: int) -> Sources:
    return tuple(index for index in range(bits.bit_length()) if bits >> index & 1)


def _decision(trial: int, marks: list[Mark], response: int) -> Decision:
    decisive = [mark for mark in marks if mark.kind == DECISIVE]
    tests = tuple([_sources(mark.sources) for mark in decisive])
    for mark in marks:
        if mark.kind == RESPONSE:
            early = bool(decisive) and mark.event < decisive[-1].event
            return Decision(trial, tests, response, early, _sources(mark.sources))
    return Decision(trial, tests, 0, False)


def strategy_in(machine: Machine, course: Course) -> Strategy:
    """The strategy of a course that this machine has just run."""
    decisions, slow = [], defaultdict[str, int](int)
    for trial, marks in course.marks.items():
        decisions.append(_decision(trial, marks, course.outcomes[trial].response))
        for mark in marks:
            if mark.kind == DELAY:
                slow[machine.operators[mark.row].name] |= mark.sources
    timed = [Timed(name, _sources(slow[name])) for name in sorted(slow)]
    return Strategy(tuple(decisions), tuple(timed))


def strategies_of(programs: Models, experiment: Given = None) -> list[Strategy]:
    """Each model's strategy, in order. By default each runs under the experiment it remembers."""
    models = as_programs(programs)
    strategies = []
    for model, machine in zip(models, machines_for(models, experiment), strict=True):
        machine.trace(model)
        strategies.append(strategy_in(machine, course_of(machine)))
    return strategies
