"""How a model decides, whatever its timing: what it tests, what it answers, and in which order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import chain
from operator import attrgetter, or_
from typing import NamedTuple

from gems_lang.analysis.machines import machines_for
from gems_lang.analysis.strategy.decisive import (
    DECISIVE,
    DELAY,
    PRIMING,
    RESPONSE,
    SHIFT,
    SWITCH,
    marks_of,
)
from gems_lang.language.reading.parsing import Models, as_programs
from gems_lang.machine.machine import Machine
from gems_lang.machine.traces import Trace
from gems_lang.scoring.scores import Given

Sources = tuple[int, ...]
"""Indices into `Experiment.stimuli`, in rising order."""

Landmark = tuple[int, int, int, str]
"""What a strategy takes from a mark: its trial, kind and sources, and a delay's operator."""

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
    """A model's decisions on the experiment's `plain_trials`, and its timed operators by name."""

    decisions: tuple[Decision, ...]
    timed: tuple[Timed, ...] = ()


@lru_cache(maxsize=1024)
def _sources(bits: int) -> Sources:
    return tuple(index for index in range(bits.bit_length()) if bits >> index & 1)


def _decision(trial: int, response: int, marks: Sequence[Landmark]) -> Decision:
    tests = [_sources(sources) for _, kind, sources, _ in marks if kind == DECISIVE]
    for index, (_, kind, sources, _) in enumerate(marks):
        if kind == RESPONSE and response:
            early = any(later[1] == DECISIVE for later in marks[index:])
            return Decision(trial, tuple(tests), response, early, _sources(sources))
    return Decision(trial, tuple(tests), 0, False)


@lru_cache(maxsize=1024)
def _strategy(
    responses: tuple[tuple[int, int], ...], marks: tuple[Landmark, ...], costly: tuple[int, ...]
) -> Strategy:
    """Thousands of models come to a few strategies. `costly` has the mechanisms that take time."""
    course: dict[int, list[Landmark]] = {trial: [] for trial, _ in responses}
    slow = defaultdict[str, int](int)
    for mark in marks:
        course[mark[0]].append(mark)
        if mark[1] == DELAY:
            slow[mark[3]] |= mark[2]
    for kind in costly:
        own = [[mark[2] for mark in its if mark[1] == kind] for its in course.values()]
        if len(set(map(len, own))) > 1:
            slow[_MECHANISMS[kind]] = reduce(or_, chain(*own))
    decisions = [_decision(trial, response, course[trial]) for trial, response in responses]
    timed = [Timed(name, _sources(slow[name])) for name in sorted(slow)]
    return Strategy(tuple(decisions), tuple(timed))


def strategy_in(trace: Trace) -> Strategy:
    """The strategy that a trace shows."""
    experiment, operators = trace.experiment, trace.operators
    responses = trace.backend.column(trace.outcomes, "response")
    marks = [
        (
            mark.trial,
            mark.kind,
            mark.sources,
            operators[mark.row].name if mark.kind == DELAY else "",
        )
        for mark in sorted(marks_of(trace), key=attrgetter("event"))
    ]
    return _strategy(
        tuple([(trial, responses[trial]) for trial in experiment.plain_trials]),
        tuple(marks),
        tuple([kind for kind, name in _MECHANISMS.items() if experiment.timings.get(name)]),
    )


def strategies_of(programs: Models, experiment: Given = None) -> list[Strategy]:
    """Each model's strategy, in order. By default each runs under the experiment it remembers."""
    models = as_programs(programs)
    return list(map(strategy_in, map(Machine.glance, machines_for(models, experiment), models)))
