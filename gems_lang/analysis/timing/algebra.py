"""Read a trace as algebra: each trial's response time, and the constraints that fix its path."""

from __future__ import annotations

from dataclasses import dataclass, replace

from gems_lang.analysis.machines import trace_of
from gems_lang.analysis.timing.linear import Form, negated, shifted
from gems_lang.experiments import effects
from gems_lang.experiments.model import Experiment, Operator, Time, Trial
from gems_lang.experiments.operators import operator_named
from gems_lang.language.program import Program
from gems_lang.machine.kernels.layout import ENTERED, NEXT_ITEM, TESTED, TIMED_OUT, Event
from gems_lang.machine.traces import TrialTrace, item_code

_BLIND_TO_MEMORY = effects.WAITS | effects.CONTROLS | {effects.RESPOND}


@dataclass(frozen=True)
class TrialPath:
    """What a model does on one trial, under all times that keep each of `edges` at 0 or above.

    Forms are over the experiment's timings, in order. Each edge has its reason.
    """

    trial: Trial
    response: int
    response_time: int
    form: Form
    edges: dict[Form, str]


def trial_paths(program: Program, experiment: Experiment) -> list[TrialPath]:
    """A program's path on each class of trials, under the experiment's times."""
    traces = trace_of(replace(program, times=()), experiment)
    named = {name: operator_named(experiment, name) for name in set(program.names)}
    operators = [named[name] for name in program.names]
    return [_Reader(experiment, trace).path(operators) for trace in traces]


class _Reader:
    """Follows one trace with a clock that is a form, noting each side of an edge that it is on.

    The form only grows, so of all moments before an edge only the last counts, and of those after
    it only the first. Waiting for a stimulus restarts the form, and with it that reckoning.
    """

    def __init__(self, experiment: Experiment, trace: TrialTrace) -> None:
        self.experiment, self.trace, self.trial = experiment, trace, trace.trial
        self.condition = experiment.conditions[trace.trial.condition]
        self.columns = {name: column for column, name in enumerate(experiment.timings)}
        self.zero: Form = (0,) * (len(self.columns) + 1)
        self.form, self.clock = list(self.zero), 0
        self.losses = [(i, at) for i, at in enumerate(self.trial.forgotten) if at is not None]
        self.before: dict[int, tuple[Form, str]] = {}
        self.after: dict[int, tuple[Form, str]] = {}
        self.edges: dict[Form, str] = {}
        self.items_left: dict[int, int] = {}

    def path(self, operators: list[Operator]) -> TrialPath:
        events = self.trace.events
        for event in events:
            if event.kind == ENTERED:
                self._enter(event, operators[event.position])
            elif event.kind == NEXT_ITEM:
                self._next_item(event, operators[event.position])
            elif event.kind == TESTED:
                self._use_memory("a test")
        last = events[-1]
        timed_out = last.kind == TIMED_OUT
        form = self._time_out(last, operators[last.position]) if timed_out else self._finish()
        self._close_stretch()
        return TrialPath(
            self.trial, self.trace.response, self.trace.response_time, form, self.edges
        )

    def _spend(self, time: Time, count: int = 1) -> None:
        if isinstance(time, str):
            self.form[self.columns[time]] += count
        else:
            self.form[-1] += count * time
        self.clock += count * self.experiment.milliseconds(time)

    def _at_most(self, ms: int, reason: str) -> None:
        self.before[ms] = (tuple(self.form), reason)

    def _at_least(self, ms: int, reason: str) -> None:
        self.after.setdefault(ms, (tuple(self.form), reason))

    def _close_stretch(self) -> None:
        for ms, (form, reason) in self.after.items():
            self.edges.setdefault(shifted(form, -ms), reason)
        for ms, (form, reason) in self.before.items():
            self.edges.setdefault(shifted(negated(form), ms), reason)
        self.before, self.after = {}, {}

    def _label(self, stimulus: int) -> str:
        return self.experiment.stimuli[stimulus].label

    def _enter(self, event: Event, operator: Operator) -> None:
        self._spend(operator.time)
        effect = operator.effect
        if effect not in _BLIND_TO_MEMORY:
            self._use_memory(operator.name)
        if effect == effects.WAIT_FOR:
            self._wait_for(event.stimulus, operator.name)
        elif event.stimulus >= 0:
            self._look(event.stimulus, operator.name)
        elif effect == effects.RESPOND or self._finds_response(event, operator):
            self._respond(operator.name)
        elif effect == effects.FOR_EACH:
            self.items_left[event.position] = len(self.trial.shown[operator.stimulus])
        elif event.items:
            self._spend(1 if effect == effects.CUSTOM else operator.item_time, event.items)

    def _next_item(self, event: Event, operator: Operator) -> None:
        self._spend(operator.item_time)
        self._use_memory(operator.name)
        self._look(event.stimulus, operator.name)
        self.items_left[event.position] = 0 if event.idle else self.items_left[event.position] - 1

    def _look(self, stimulus: int, name: str) -> None:
        if not self.trial.shown[stimulus]:
            return
        (onset, offset), label = self.condition.windows[stimulus], self._label(stimulus)
        if self.clock < onset:
            self._at_most(onset - 1, f"{name} is too early for {label}")
        elif self.clock > offset:
            self._at_least(offset + 1, f"{name} is too late for {label}")
        else:
            self._at_least(onset, f"{name} is late enough to see {label}")
            self._at_most(offset, f"{name} is in time to see {label}")

    def _finds_response(self, event: Event, operator: Operator) -> bool:
        return operator.effect == effects.RESPOND_WITH and any(
            self.experiment.code(item) == item_code(event.current) for item, _ in operator.mapping
        )

    def _respond(self, name: str) -> None:
        opens = self.condition.response_opens
        if self.clock < opens:
            self._at_most(opens - 1, f"{name} comes before the response window")
        else:
            self._at_least(opens, f"{name} comes in the response window")

    def _wait_for(self, stimulus: int, name: str) -> None:
        onset = self.condition.windows[stimulus][0]
        if self.clock >= onset:
            self._at_least(onset, f"{name} has no need to wait")
            return
        self._at_most(onset, f"{name} has to wait")
        self._close_stretch()
        self.form, self.clock = list(shifted(self.zero, onset)), onset

    def _use_memory(self, name: str) -> None:
        for stimulus, at in self.losses:
            loss = f"{self._label(stimulus)} may be forgotten at {at} ms"
            if self.clock < at:
                self._at_most(at - 1, f"{name} comes before {loss}")
            else:
                self._at_least(at, f"{name} comes after {loss}")

    def _finish(self) -> Form:
        origin = self.condition.origin
        self._at_most(self.condition.limit, "the trial does not time out")
        if self.clock < origin:
            self._at_most(origin, "the model ends before response time starts to count")
            return self.zero
        self._at_least(origin, "the model ends after response time starts to count")
        return shifted(tuple(self.form), -origin)

    def _time_out(self, event: Event, operator: Operator) -> Form:
        # Timing out sooner ends the same way, so nothing bounds the clock from above.
        limit = self.condition.limit
        if event.clock > limit:
            if self.clock <= limit:
                looping = self.items_left.get(event.position)
                self._spend(operator.item_time if looping else operator.time)
            self._at_least(limit + 1, "the trial times out")
        return shifted(self.zero, max(0, limit - self.condition.origin))
