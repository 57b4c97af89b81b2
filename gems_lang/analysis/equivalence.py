"""Whether two models behave alike, and a trial that tells them apart if they do not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gems_lang.analysis.machines import traces_of
from gems_lang.analysis.models import shared_experiment
from gems_lang.analysis.strategy.decisions import Course, Strategy, strategy_in
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.model import Experiment, Trial
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import as_program
from gems_lang.machine.traces import Trace, response_time_of
from gems_lang.results import Result, record_of
from gems_lang.scoring.scores import Given


class Behaviour(NamedTuple):
    """What a model does on one trial: its response, or None, and its response time in ms."""

    response: str | None
    response_time: int

    def __str__(self) -> str:
        answer = "gives no response" if self.response is None else f"responds {self.response}"
        return f"{answer} ({self.response_time} ms)"


class Conduct(NamedTuple):
    """All that simplifying must keep: the behaviour on each class of trials, and the strategy."""

    behaviour: tuple[Behaviour, ...]
    strategy: Strategy


@dataclass(frozen=True)
class Difference:
    """A trial on which two models behave differently. `condition` is None if there is only one."""

    trial: Trial
    condition: str | None
    first: Behaviour
    second: Behaviour

    @property
    def where(self) -> str:
        """The trial in words."""
        notes = [self.condition and f"condition {self.condition}", self.trial.noise]
        return "; ".join(filter(None, [self.trial.label, *notes]))

    def _record(self) -> dict[str, Any]:
        trial = {"trial": self.trial.label, "condition": self.condition, "noise": self.trial.noise}
        return trial | record_of(self, "first", "second")

    def __str__(self) -> str:
        return f"On the trial [{self.where}] the first {self.first} and the second {self.second}."


@dataclass(frozen=True)
class Equality(Result):
    """True if two models behave alike on every trial. Equal models can differ in strategy."""

    difference: Difference | None
    same_strategy: bool

    def __bool__(self) -> bool:
        return self.difference is None

    def _record(self) -> dict[str, Any]:
        return {"equal": bool(self)} | record_of(self, "same_strategy", "difference")

    def _rows(self) -> list[dict[str, Any]]:
        return [self.to_json() | {"difference": self.difference and str(self.difference)}]


def conduct_in(trace: Trace, marks: Course | None = None) -> Conduct:
    """The behaviour and strategy that a trace shows. `marks` spares working its course out."""
    experiment, names = trace.experiment, (None, *trace.experiment.responses)
    behaviour = [
        Behaviour(names[ending.response], response_time_of(ending, trial, experiment))
        for trial, ending in zip(experiment.trials, trace.endings, strict=True)
    ]
    return Conduct(tuple(behaviour), strategy_in(trace, marks))


def conducts_of(programs: Sequence[Program], experiment: Given = None) -> list[Conduct]:
    """Each model's behaviour and strategy, in order."""
    return [conduct_in(trace) for trace in traces_of(programs, experiment)]


def compare(first: Conduct, second: Conduct, experiment: Experiment) -> Equality:
    """Compare two conducts. The clearest counterexample has no noise, and differs in response."""
    pairs = zip(experiment.trials, first.behaviour, second.behaviour, strict=True)
    differing = [(trial, one, other) for trial, one, other in pairs if one != other]
    if not differing:
        return Equality(None, first.strategy == second.strategy)
    trial, one, other = min(differing, key=lambda d: (bool(d[0].noise), d[1][0] == d[2][0]))
    conditions = experiment.conditions
    condition = conditions[trial.condition].name if len(conditions) > 1 else None
    return Equality(Difference(trial, condition, one, other), first.strategy == second.strategy)


def equal(first: Program | str, second: Program | str, experiment: Given = None) -> Equality:
    """Whether two models give the same response and response time on every trial."""
    models = [as_program(first), as_program(second)]
    experiment = shared_experiment(models, experiment)
    one, other = conducts_of(models, experiment)
    return compare(one, other, experiment_for(models[0], experiment))
