"""Where a model looks, and when."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from gems_lang.analysis.machines import trace_of
from gems_lang.analysis.strategy.decisive import places_weighed
from gems_lang.experiments.effects import WAIT_FOR
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.layout import ENTERED, NEXT_ITEM, Event, Ops, Outcome
from gems_lang.machine.traces import Trace
from gems_lang.plumbing.formatting import sentence
from gems_lang.scoring.scores import Given


@dataclass
class Tally:
    """The looks at one stimulus. `follows` has a bit for each one looked at before its first."""

    first: int = 0
    last: int = 0
    trials: int = 0
    follows: int = 0
    returns: int = 0
    seen: int = 0
    blank: int = 0


@dataclass(frozen=True)
class Gaze:
    """A stimulus that a model looks at, and the clock of its earliest and latest look."""

    stimulus: str
    first: int
    last: int


@dataclass(frozen=True)
class Attention:
    """A model's looks on the trials without noise. `description` leaves the exact times out.

    A model `scans` if it goes back to a place after looking elsewhere.
    """

    description: str
    scans: bool
    gazes: tuple[Gaze, ...]


@kernel
def tally_look(tally: Tally, event: Event, own: int, visited: int, previous: int) -> None:
    """The last three have a bit for this stimulus, for those seen before, and for the last."""
    tally.first = min(tally.first, event.clock) if tally.trials else event.clock
    tally.last = max(tally.last, event.clock)
    if not visited & own:
        tally.trials += 1
        tally.follows |= visited
    elif not previous & own:
        tally.returns = 1
    tally.blank |= event.idle
    tally.seen |= 1 - event.idle


@kernel
def tally_looks(
    events: Sequence[Event],
    outcomes: Sequence[Outcome],
    trials: Sequence[int],
    ops: Ops,
    places: Sequence[int],
    tallies: Sequence[Tally],
) -> None:
    for trial in trials:
        visited = previous = 0
        for index in range(outcomes[trial - 1].events if trial else 0, outcomes[trial].events):
            event = events[index]
            if event.kind not in (ENTERED, NEXT_ITEM) or ops[event.row].effect == WAIT_FOR:
                continue
            looked = places[event.position] | (1 << event.stimulus if event.stimulus >= 0 else 0)
            for stimulus in range(len(tallies) if looked else 0):
                if looked >> stimulus & 1:
                    tally_look(tallies[stimulus], event, 1 << stimulus, visited, previous)
            visited, previous = visited | looked, looked or previous


def attention_in(trace: Trace) -> Attention:
    """The attention that a trace shows."""
    backend, experiment = trace.backend, trace.experiment
    trials, room = experiment.plain_trials, backend.blanks(Tally, len(experiment.stimuli))
    backend.call(
        tally_looks,
        trace.events,
        trace.outcomes,
        backend.integers(trials),
        trace.ops,
        places_weighed(trace),
        room,
    )
    in_order = sorted(enumerate(backend.read(Tally, room)), key=lambda entry: entry[1].first)
    tallies = {stimulus: tally for stimulus, tally in in_order if tally.trials}
    scans = any(tally.returns for tally in tallies.values())
    gazes = [Gaze(experiment.stimuli[i].name, own.first, own.last) for i, own in tallies.items()]
    return Attention(_described(experiment, tallies, scans, len(trials)), scans, tuple(gazes))


def attention(model: ProgramLike, experiment: Given = None) -> Attention:
    """Where a model looks, and when."""
    return attention_in(trace_of(as_program(model), experiment))


def _described(experiment: Experiment, tallies: dict[int, Tally], scans: bool, trials: int) -> str:
    if not tallies:
        return "Looks at nothing."
    if scans:
        course = f"moves back and forth among {experiment.stimuli_named(sorted(tallies))}"
        course = course.replace(" among ", " between ", len(tallies) == 2)
    else:
        course = f"looks at {_in_turn(experiment, tallies, trials)}"
    if any(tally.blank and tally.seen for tally in tallies.values()):
        course += ", even when there is nothing to see" if scans else "; some looks find nothing"
    parts = [course]
    if unseen := [stimulus for stimulus in sorted(tallies) if not tallies[stimulus].seen]:
        parts.append(f"never catches {experiment.stimuli_named(unseen, 'or')} on screen")
    if ignored := [index for index in range(len(experiment.stimuli)) if index not in tallies]:
        parts.append(f"ignores {experiment.stimuli_named(ignored)}")
    return " ".join(map(sentence, parts))


def _in_turn(experiment: Experiment, tallies: dict[int, Tally], trials: int) -> str:
    def named(stimulus: int) -> str:
        sometimes = tallies[stimulus].trials < trials
        return experiment.stimuli[stimulus].label + " (on some trials)" * sometimes

    text = named(next(iter(tallies)))
    for one, other in pairwise(tallies):
        later = tallies[other].follows >> one & 1 and not tallies[one].follows >> other & 1
        text += (", then " if later else " and ") + named(other)
    return text
