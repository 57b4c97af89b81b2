"""One trial of a model, step by step: as data, and as text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gems_lang.analysis.machines import trace_of
from gems_lang.analysis.roles import Role
from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Experiment, Operator, Trial
from gems_lang.experiments.items import EMPTY, TRUE
from gems_lang.experiments.operators.names import operator_named
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.machine.kernels import layout
from gems_lang.machine.kernels.layout import SOURCE_MASK, Event
from gems_lang.machine.traces import TrialTrace, item_code
from gems_lang.plumbing.formatting import ms, printable, text_table
from gems_lang.results import Result
from gems_lang.scoring.scores import Given
from gems_lang.views.operators import depths, indent

NOTHING = "–"
_MECHANISMS = {
    "switch": "changes its mind",
    "priming": "already prepared",
    "shift": "moves attention",
}
HEADINGS = ("clock", "on screen", "operator", "attended", "STM", "response", "note")


@dataclass(frozen=True)
class TimelineStep:
    """The state after one step. `position` is the node's place in prefix order, from 0.

    A `routine` step only enters a control node, at no cost in time.
    """

    clock: int
    on_screen: tuple[str, ...]
    position: int
    operator: str
    attended: str
    stm: tuple[str, ...]
    response: str | None
    note: str
    routine: bool

    @property
    def cells(self) -> tuple[str, ...]:
        """The step as a table's row, under HEADINGS."""
        screen, stm = ", ".join(self.on_screen) or NOTHING, " ".join(self.stm)
        response = self.response or NOTHING
        return str(self.clock), screen, self.operator, self.attended, stm, response, self.note


@dataclass(frozen=True)
class Showing:
    """A stimulus's items, and its first and last ms on screen."""

    stimulus: str
    items: tuple[str, ...]
    onset: int
    offset: int


@dataclass(frozen=True)
class Timeline(Result):
    """What a model did on the class of trials `Experiment.trials[trial]`.

    `share` is how much of its condition the class makes up. A response of None is withheld.
    No step fails, and `response_time` leaves out the model's `residual`.
    """

    trial: int
    condition: str
    label: str
    noise: str
    share: float
    stimuli: tuple[Showing, ...]
    response_opens: int
    steps: tuple[TimelineStep, ...]
    response: str | None
    correct_response: str | None
    response_time: int
    timed_out: bool
    residual: float = 0.0

    @property
    def outcome(self) -> str:
        """How the trial ended, in a sentence."""
        ending = f"Responds “{self.response}”" if self.response else "No response"
        ending = "Times out with no response" if self.timed_out else ending
        verdict = "correct"
        if self.response != self.correct_response:
            wanted = f"“{self.correct_response}”" if self.correct_response else "no response"
            verdict = f"wrong: {wanted} is correct"
        more = f", plus a residual of {ms(self.residual)}" if self.residual else ""
        return f"{ending} ({verdict}). Response time {ms(self.response_time)}{more}."

    def _rows(self) -> list[dict[str, Any]]:
        shown = (step for step in self.steps if not step.routine)
        return [dict(zip(HEADINGS, (step.clock, *step.cells[1:]), strict=True)) for step in shown]

    def _caption(self) -> str:
        return f"{self.label}\n{self.outcome}"


def timelines(
    model: ProgramLike, experiment: Given = None, trials: Sequence[int] | None = None
) -> list[Timeline]:
    """A model's timeline on each class of trials, or on those with the given indices."""
    trace = trace_of(as_program(model), experiment, with_stm=True)
    chosen = range(len(trace)) if trials is None else trials
    return [_timeline(trace.program, trace.experiment, index, trace[index]) for index in chosen]


def _timeline(program: Program, experiment: Experiment, index: int, trace: TrialTrace) -> Timeline:
    trial, responses = trace.trial, (None, *experiment.responses)
    condition = experiment.conditions[trial.condition]
    stimuli = [
        Showing(stimulus.name, tuple(map(str, items)), *window)
        for stimulus, items, window in zip(
            experiment.stimuli, trial.shown, condition.windows, strict=True
        )
        if items
    ]
    operators = {name: operator_named(experiment, name) for name in set(program.names)}
    steps, before = [], 0
    for event, stm in zip(trace.events, trace.stm, strict=True):
        operator = operators[program.names[event.position]]
        entered = event.kind == layout.ENTERED
        visible = (own for own in stimuli if own.onset <= event.clock <= own.offset)
        steps.append(
            TimelineStep(
                event.clock,
                tuple(f"{own.stimulus} {' '.join(own.items)}" for own in visible),
                event.position,
                NOTHING if event.kind == layout.FORGOT else operator.name,
                _item(event.current, experiment),
                tuple(_item(value, experiment) for value in stm),
                responses[event.response],
                _note(event, operator, experiment, trial),
                entered and operator.effect in effects.CONTROLS and event.clock == before,
            )
        )
        before = event.clock
    return Timeline(
        index,
        condition.name,
        trial.label,
        trial.noise,
        experiment.share(trial),
        tuple(stimuli),
        condition.response_opens,
        tuple(steps),
        responses[trace.response],
        responses[trial.correct],
        trace.response_time,
        trace.timed_out,
        experiment.parameters.get("residual", 0.0),
    )


def _item(value: int, experiment: Experiment) -> str:
    code = item_code(value)
    if code == EMPTY:
        return "no" if value & SOURCE_MASK else NOTHING
    return "yes" if code == TRUE and experiment.true_item is None else str(experiment.item(code))


def _note(event: Event, operator: Operator, experiment: Experiment, trial: Trial) -> str:
    passed = item_code(event.current) != EMPTY
    if event.kind == layout.TIMED_OUT:
        late = event.clock > experiment.conditions[trial.condition].limit
        return "out of time" if late else "too many steps"
    if event.kind == layout.FORGOT:
        return f"forgets {experiment.stimuli[event.stimulus].label}"
    if event.kind == layout.TESTED and operator.effect == effects.BRANCH:
        return "true: then" if passed else "false: else"
    if event.kind == layout.TESTED:
        return "true: stops" if passed else "false: again"
    if event.idle and event.stimulus >= 0:
        return "sees nothing"
    if event.idle:
        return "too early" if operator.effect == effects.RESPOND else "no effect"
    notes = [f"compares {event.items}"] if event.items and operator.effect in effects.SCANS else []
    notes += [f"a race of {event.items} ms on average"] * (operator.effect in effects.RACES)
    taken = {"switch": event.changed > 0, "priming": event.changed < 0, "shift": event.moved > 0}
    notes += [_MECHANISMS[name] for name in taken if taken[name] and experiment.timings.get(name)]
    return "; ".join(notes)


def timeline_lines(timeline: Timeline) -> list[str]:
    """A timeline as a table without its routine steps, and then the outcome."""
    steps = [step.cells for step in timeline.steps if not step.routine]
    width = max(len(row[0]) for row in (HEADINGS, *steps))
    rows = [(row[0].rjust(width), *map(printable, row[1:])) for row in (HEADINGS, *steps)]
    return [*text_table(rows, left=len(HEADINGS)), timeline.outcome]


def marked_lines(program: Program, roles: Sequence[Role]) -> list[str]:
    """A program with a node to a line, and a comment beside each dead or masked one."""
    levels = [*depths(program), 0]
    rows = [
        (
            f"{indent(levels[at], '  ')}({name}{')' * (levels[at] - levels[at + 1] + 1)}",
            "" if role == Role.LIVE else f"; {role}",
        )
        for at, (name, role) in enumerate(zip(program.names, roles, strict=True))
    ]
    width = min(60, max(len(code) for code, _ in rows))
    return [f"{code.ljust(width)}  {mark}".rstrip() for code, mark in rows]
