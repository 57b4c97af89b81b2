"""Read a trace as algebra: each trial's response time, and the constraints that fix its path."""

from __future__ import annotations

from dataclasses import dataclass

from gems_lang.analysis.machines import trace_of
from gems_lang.analysis.timing.linear import Form, negated, shifted
from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Experiment, Operator, Time, Trial
from gems_lang.language.program import Program, unchecked
from gems_lang.machine.kernels.layout import ENTERED, NEVER, NEXT_ITEM, TESTED, Event
from gems_lang.machine.traces import Trace, TrialTrace, item_code

_BLIND_TO_MEMORY = effects.WAITS | effects.CONTROLS | {effects.RESPOND, effects.SET_THRESHOLD}


@dataclass(frozen=True)
class TrialPath:
    """What a model does on one trial, under all times that keep each of `edges` at 0 or above.

    Forms are over the experiment's timings, in order. Each edge has its reason. No step fails, and
    a race takes its mean time.
    """

    trial: Trial
    response: int
    response_time: int
    form: Form
    edges: dict[Form, str]


def trial_paths(program: Program, experiment: Experiment) -> list[TrialPath]:
    """A program's path on each class of trials, under the experiment's times."""
    trace = trace_of(unchecked(program.names, program.arities, None, program.source), experiment)
    return [_Reader(trace, trial).path() for trial in trace]


class _Reader:
    """Follows one trial with a clock that is a form, noting each edge that a step tested.

    The form only grows, so of all moments before an edge only the last counts, and of those after
    it only the first. Waiting for a stimulus restarts the form, and with it that reckoning.
    """

    def __init__(self, trace: Trace, own: TrialTrace) -> None:
        self.experiment, self.operators, self.own = trace.experiment, trace.operators, own
        self.condition = self.experiment.conditions[own.trial.condition]
        self.columns = {name: column for column, name in enumerate(self.experiment.timings)}
        self.zero: Form = (0,) * (len(self.columns) + 1)
        self.form, self.clock = list(self.zero), 0
        self.losses = [(i, at) for i, at in enumerate(own.trial.forgotten) if at is not None]
        self.before: dict[int, tuple[Form, str]] = {}
        self.after: dict[int, tuple[Form, str]] = {}
        self.edges: dict[Form, str] = {}

    def path(self) -> TrialPath:
        own = self.own
        for event in own.events:
            if event.kind in (ENTERED, NEXT_ITEM):
                self._step(event, self.operators[event.row])
            elif event.kind == TESTED:
                self._use_memory("a test")
        form = self._time_out(own.events[-1]) if own.timed_out else self._finish()
        self._close_stretch()
        return TrialPath(own.trial, own.response, own.response_time, form, self.edges)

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

    def _step(self, event: Event, operator: Operator) -> None:
        self._spend(operator.time if event.kind == ENTERED else operator.item_time)
        if operator.effect not in _BLIND_TO_MEMORY or event.kind == NEXT_ITEM:
            self._use_memory(operator.name)
        if event.earliest > -NEVER:
            self._at_least(event.earliest, self._reason(event, operator, event.earliest, True))
        if event.latest < NEVER:
            self._at_most(event.latest, self._reason(event, operator, event.latest + 1, False))
        if event.clock > self.clock and operator.effect == effects.WAIT_FOR:
            self._close_stretch()
            self.form, self.clock = list(shifted(self.zero, event.clock)), event.clock
        elif event.kind == ENTERED:
            self._add_extras(event, operator)

    def _add_extras(self, event: Event, operator: Operator) -> None:
        """The time that a step adds once it has acted."""
        if event.moved > 0 and "shift" in self.columns:
            self._spend("shift")
        if event.changed > 0 and "switch" in self.columns:
            self._spend("switch")
        if event.changed < 0 and "priming" in self.columns:
            self._prime(operator)
        if operator.effect in effects.RACES and event.clock == self.condition.limit:
            reason = f"{operator.name} is cut short by the end of the trial"
            self._at_least(self.clock, reason)
            self._at_most(self.clock, reason)
        self._spend(1 if operator.effect == effects.CUSTOM else operator.item_time, event.items)

    def _prime(self, operator: Operator) -> None:
        """Confirming a response saves the priming time, but never more than its own."""
        less, more = sorted(("priming", operator.time), key=self.experiment.milliseconds)
        self._spend(less, -1)
        gap = list(self.zero)
        for time, sign in ((more, 1), (less, -1)):
            gap[self.columns.get(str(time), -1)] += sign * (time if isinstance(time, int) else 1)
        self.edges.setdefault(tuple(gap), f"priming saves no more than {operator.name} takes")

    def _reason(self, event: Event, operator: Operator, edge: int, passed: bool) -> str:
        """Words for being past, or short of, the clock at which something starts or has ended."""
        name = operator.name
        if operator.effect == effects.WAIT_FOR:
            return f"{name} has {'no need ' * passed}to wait"
        responds = effects.EFFECTS[operator.effect].writes == effects.WRITES_RESPONSE
        if responds and edge == self.condition.response_opens:
            return f"{name} comes {'in' if passed else 'before'} the response window"
        shown = [index for index, items in enumerate(self.own.trial.shown) if items]
        for stimulus in sorted(shown, key=lambda index: index != event.stimulus):
            (onset, offset), label = self.condition.windows[stimulus], self._label(stimulus)
            if edge == onset:
                return f"{name} is {'late enough to see' if passed else 'too early for'} {label}"
            if edge == offset + 1:
                return f"{name} is {'too late for' if passed else 'in time to see'} {label}"
        return f"{name} comes {'at or after' if passed else 'before'} {edge} ms"

    def _label(self, stimulus: int) -> str:
        return self.experiment.stimuli[stimulus].label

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

    def _time_out(self, event: Event) -> Form:
        # Timing out sooner ends the same way, so nothing bounds the clock from above.
        limit, operator = self.condition.limit, self.operators[event.row]
        if event.clock > limit:
            if self.clock <= limit:
                self._spend(operator.item_time if self._is_looping(event) else operator.time)
            self._at_least(limit + 1, "the trial times out")
        return shifted(self.zero, max(0, limit - self.condition.origin))

    def _is_looping(self, last: Event) -> bool:
        """Whether a trial timed out on a list's next item, and not on entering the node."""
        operator, left = self.operators[last.row], 0
        if not operator.arity or "stimulus" not in effects.EFFECTS[operator.effect].takes:
            return False
        for event in self.own.events[:-1]:
            if event.position == last.position and event.kind == ENTERED:
                left = len(self.own.trial.shown[operator.stimulus])
            elif event.position == last.position and event.kind == NEXT_ITEM:
                left = 0 if event.idle else left - 1
            elif event.position == last.position and event.kind == TESTED:
                left = 0 if item_code(event.current) else left
        return left > 0
