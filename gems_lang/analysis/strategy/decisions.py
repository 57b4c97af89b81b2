"""How a model decides, whatever its timing: what it tests, what it answers, and in which order."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import chain
from operator import or_
from typing import NamedTuple

from gems_lang.analysis.machines import traces_of
from gems_lang.analysis.strategy.decisive import (
    DECISIVE,
    DELAY,
    PRIMING,
    RESPONSE,
    SHIFT,
    SWITCH,
    Mark,
    marks_of,
)
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.reading.parsing import Models, as_programs
from gems_lang.machine.traces import Trace
from gems_lang.scoring.scores import Given

Sources = tuple[int, ...]
"""Indices into `Experiment.stimuli`, in rising order."""


_MECHANISMS = {SWITCH: "switch", PRIMING: "priming", SHIFT: "shift"}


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
    """An operator or loop whose duration depends on data, and the sources of those data.

    In place of an operator there may be one of MECHANISM_TIMES, which some trials take more often.
    """

    operator: str
    sources: Sources


@dataclass(frozen=True)
class Strategy:
    """A model's decisions on the trials of `plain_trials`, and its timed operators by name."""

    decisions: tuple[Decision, ...]
    timed: tuple[Timed, ...] = ()


Course = dict[int, list[Mark]]
"""The marks of each plain trial."""


def plain_trials(experiment: Experiment) -> list[int]:
    """The trials that a strategy covers: in each condition, those without noise, if it has any.

    Whether an item is forgotten in time depends on the clock, so noise would part models that
    differ only in their waits.
    """
    trials = experiment.trials
    clean = {trial.condition for trial in trials if not trial.noise}
    return [i for i, trial in enumerate(trials) if not trial.noise or trial.condition not in clean]


def course_of(trace: Trace) -> Course:
    """The few events of a trace on which its strategy rests."""
    course: Course = {trial: [] for trial in plain_trials(trace.experiment)}
    for mark in marks_of(trace, list(course)):
        course[mark.trial].append(mark)
    return course


@lru_cache(maxsize=1024)
def _sources(bits: int) -> Sources:
    return tuple(index for index in range(bits.bit_length()) if bits >> index & 1)


def _decision(trial: int, marks: list[Mark], response: int) -> Decision:
    decisive = [mark for mark in marks if mark.kind == DECISIVE]
    tests = tuple([_sources(mark.sources) for mark in decisive])
    for mark in marks:
        if mark.kind == RESPONSE and response:
            early = bool(decisive) and mark.event < decisive[-1].event
            return Decision(trial, tests, response, early, _sources(mark.sources))
    return Decision(trial, tests, 0, False)


def strategy_in(trace: Trace, course: Course | None = None) -> Strategy:
    """The strategy that a trace shows. `course` spares working that out."""
    decisions, slow = [], defaultdict[str, int](int)
    course = course or course_of(trace)
    for trial, marks in course.items():
        decisions.append(_decision(trial, marks, trace.endings[trial].response))
        for mark in marks:
            if mark.kind == DELAY:
                slow[trace.operators[mark.row].name] |= mark.sources
    for kind, name in _MECHANISMS.items():
        if trace.experiment.timings.get(name):
            own = [
                [mark.sources for mark in marks if mark.kind == kind] for marks in course.values()
            ]
            if len(set(map(len, own))) > 1:
                slow[name] = reduce(or_, chain(*own))
    timed = [Timed(name, _sources(slow[name])) for name in sorted(slow)]
    return Strategy(tuple(decisions), tuple(timed))


def strategies_of(programs: Models, experiment: Given = None) -> list[Strategy]:
    """Each model's strategy, in order. By default each runs under the experiment it remembers."""
    return [strategy_in(trace) for trace in traces_of(as_programs(programs), experiment)]
