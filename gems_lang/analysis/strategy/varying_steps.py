"""The steps that make a model's response time depend on what was shown.

This is a coarser grain than the strategy. It ignores the order of tests and responses, and any
step whose time is soaked up by a later wait for a stimulus.
"""

from __future__ import annotations

from collections import Counter

from gems_lang.analysis.machines import trace_of
from gems_lang.experiments.effects import REPEAT_UNTIL, WAIT_FOR
from gems_lang.experiments.experiment import MECHANISM_TIMES
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.machine.kernels.flow import added_time
from gems_lang.machine.kernels.layout import ENTERED, NEXT_ITEM, TESTED
from gems_lang.machine.traces import Trace, TrialTrace
from gems_lang.scoring.scores import Given

VaryingSteps = tuple[str, ...]
"""Names of operators and of MECHANISM_TIMES, in alphabetical order."""


def varying_steps(model: ProgramLike, experiment: Given = None) -> VaryingSteps:
    """The steps whose share of response time differs between trials."""
    trace = trace_of(as_program(model), experiment)
    trials = map(trace.__getitem__, trace.experiment.plain_trials)
    tallies = [_steps(trace, trial) for trial in trials if not trial.timed_out]
    names = set().union(*tallies)
    return tuple(sorted(name for name in names if len({tally[name] for tally in tallies}) > 1))


def _steps(trace: Trace, trial: TrialTrace) -> Counter[str]:
    """How many items or rounds each operator took since the model last had time to spare."""
    steps: Counter[str] = Counter()
    condition = trace.experiment.conditions[trial.trial.condition]
    timings = trace.experiment.timings
    for event in trial.events:
        operator = trace.operators[event.row]
        if event.kind == ENTERED and operator.effect == WAIT_FOR:
            if event.clock == condition.windows[operator.stimulus][0]:
                steps.clear()
        elif event.kind == ENTERED:
            taken = (event.changed > 0, event.changed < 0, event.moved > 0)
            steps.update(
                n for n, own in zip(MECHANISM_TIMES, taken, strict=True) if own and timings.get(n)
            )
            if added_time(event, trace.node_ops[event.position]):
                steps[operator.name] += event.items
        elif event.kind == NEXT_ITEM or (event.kind == TESTED and operator.effect == REPEAT_UNTIL):
            steps[operator.name] += 1
    return steps
