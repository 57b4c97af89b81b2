"""Example trials that show how a model works: one for each side of an effect, as named bars."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

from gems_lang.analysis.machines import trace_of
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.operators.names import operator_named
from gems_lang.language.program import Program
from gems_lang.machine.traces import response_time_of
from gems_lang.plumbing.formatting import counted, printable
from gems_lang.scoring.scores import Score
from gems_lang.views.document.blocks import Block, Columns, Foldout, Lane, Lanes, Note, Span
from gems_lang.views.document.tables import Table
from gems_lang.views.text.timeline import HEADINGS, NOTHING, Timeline, timelines
from gems_lang.views.trees.nodes import tree_of

_MOST_STEPS = 150
_MOST_LANES = 24
_MOST_TICKS = 3
# The time before the origin gets at most this percentage of a chart, however long it is.
_BEFORE = 30
_SHOWN = "#dfe4ea", "#aab2bd"


def example_trials(score: Score, weights: Sequence[float] = ()) -> list[int]:
    """Two trials that differ as the model's conditions do; with one condition, the fastest and
    the slowest. They are free of noise, and answered correctly if any are. `weights` are
    the conditions' in the effect to show."""
    trace = trace_of(score.program, None)
    experiment, trials = trace.experiment, trace.experiment.trials
    kinds: dict[int, dict[tuple[bool, int, int], int]] = defaultdict(dict)
    for index in experiment.plain_trials:
        trial, ending = trials[index], trace.endings[index]
        time = response_time_of(ending, trial, experiment)
        kind = ending.response != trial.correct, trial.correct, time
        kinds[trial.condition].setdefault(kind, index)
    sides = _sides(score, experiment, weights)
    means = [score.conditions[side].response_time for side in sides]

    def standing(pair: Sequence[tuple[bool, int, int]]) -> tuple[float, ...]:
        (wrong, response, time), (also_wrong, other_response, other_time) = pair
        hides_effect = means[0] != means[1] and (other_time - time) * (means[1] - means[0]) <= 0
        # Across conditions, all else should be equal; within one, the response should differ.
        muddled = (response == other_response) == (sides[0] == sides[1])
        atypical = abs(time - means[0]) + abs(other_time - means[1])
        distorted = abs(other_time - time - (means[1] - means[0]))
        if sides[0] == sides[1]:
            return wrong + also_wrong, time - other_time, muddled
        return wrong + also_wrong, hides_effect, muddled, 2 * distorted + atypical

    best = min(product(*(kinds[side] for side in sides)), key=standing)
    return list(dict.fromkeys(kinds[side][kind] for side, kind in zip(sides, best, strict=True)))


def _sides(score: Score, experiment: Experiment, given: Sequence[float]) -> tuple[int, int]:
    """The conditions at the two ends of the first effect on time, or else the model's own ends."""
    timed = (one for one in experiment.fitness.contrasts if one.measure == "response_time")
    times = [one.response_time if one.response_time > 0 else 0 for one in score.conditions]
    weights = given or next((one.weights for one in timed if one.human), times)
    places = range(len(weights))
    return min(places, key=weights.__getitem__), max(places, key=weights.__getitem__)


def trial_blocks(
    score: Score, weights: Sequence[float] = (), residual: int = 0, remark: str = ""
) -> list[Block]:
    """The example trials on one scale, and each of them step by step. `residual` is the time that
    no step accounts for."""
    program = score.program
    shown = timelines(program, trials=example_trials(score, weights))
    experiment = trace_of(program, None).experiment
    origins = {one.name: one.origin for one in experiment.conditions}
    before = max(origins[one.condition] for one in shown)
    after = residual + max(1, *(one.steps[-1].clock - origins[one.condition] for one in shown))
    zero = min(_BEFORE, 100 * before / (before + after))

    def place(time: float) -> float:
        stretch = zero / before if time < 0 else (98 - zero) / after
        return round(min(100, zero + time * stretch), 2)

    ticks = {f"{tick:,}": place(tick) for tick in _ticks(after)}
    ticks |= {f"−{before:,}": 0.0} if zero == _BEFORE else {}
    charts, tables = [], []
    for number, one in enumerate(shown, 1):
        title = one.condition if len(origins) > 1 else f"Trial {number}"
        noise = f" ({one.noise})" if one.noise else ""
        whole = replace(one, response_time=one.response_time + residual)
        caption = f"Shown: {printable(one.label, 120)}{noise}. {whole.outcome}"
        lanes = _lanes(program, experiment, one, origins[one.condition], place)
        if residual:
            left, right = place(one.response_time), place(whole.response_time)
            span = Span(left, round(right - left, 2))
            lanes.append(Lane("time that no step accounts for", [span], f"{residual:,}", *_SHOWN))
        charts.append([Lanes(title, caption, lanes, ticks, round(zero, 2))])
        tables.append(_steps_table(title, one))
    note = "Response time counts from 0" + "; the time before it is compressed" * (zero == _BEFORE)
    note += ". The top rows show what is on screen, and the figures each step’s total time."
    return [
        Columns(charts),
        Note(f"{note} {remark}".rstrip()),
        Foldout("These trials, step by step", tables),
    ]


def _lanes(
    program: Program,
    experiment: Experiment,
    timeline: Timeline,
    origin: int,
    place: Callable[[float], float],
) -> list[Lane]:
    """A lane for each stimulus, and for each node that takes time, in order of first running."""

    def span(start: int, stop: int, text: str = "") -> Span:
        left = place(start - origin)
        return Span(left, round(place(stop - origin) - left, 2), text)

    labels = {one.name: one.label for one in experiment.stimuli}
    lanes = [
        Lane(labels[one.stimulus], [span(one.onset, one.offset, " ".join(one.items))], "", *_SHOWN)
        for one in timeline.stimuli
        if one.onset <= timeline.steps[-1].clock
    ]
    stretches: dict[int, list[tuple[int, int]]] = defaultdict(list)
    start = 0
    for step in timeline.steps:
        if step.operator != NOTHING and step.clock > start:
            stretches[step.position].append((start, step.clock))
            start = step.clock
    looks = tree_of(program, None, False).looks
    for position, own in list(stretches.items())[:_MOST_LANES]:
        operator, look = operator_named(experiment, program.names[position]), looks[position]
        name = printable(operator.description or operator.name, 100)
        name += f" (×{len(own):,})" * (len(own) > 1)
        total = f"{sum(stop - start for start, stop in own):,}"
        lanes.append(
            Lane(name, [span(*one) for one in own[:_MOST_STEPS]], total, look.fill, look.stroke)
        )
    if rest := list(stretches.values())[_MOST_LANES:]:
        spans = [span(*one) for own in rest for one in own][:_MOST_STEPS]
        lanes.append(Lane(counted(len(rest), "more step"), spans, "", *_SHOWN))
    return lanes


def _ticks(end: int) -> range:
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    return range(0, end + 1, next(step for step in steps if step * _MOST_TICKS > end))


def _steps_table(title: str, timeline: Timeline) -> Table:
    rows = [step.cells for step in timeline.steps if not step.routine]
    note = ""
    if len(rows) > _MOST_STEPS:
        note = f"The first {_MOST_STEPS} of {len(rows):,} steps; gems trace shows them all."
    return Table(title, HEADINGS, rows[:_MOST_STEPS], note, left=len(HEADINGS))
