"""Whether two models behave alike, and a trial that tells them apart if they do not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gems_lang.analysis.machines import machines_for
from gems_lang.analysis.models import shared_experiment
from gems_lang.analysis.strategy.decisions import Strategy, strategy_in
from gems_lang.experiments.experiment import Experiment, Trial
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.machine.machine import Machine
from gems_lang.machine.traces import Trace
from gems_lang.results import Result, record_of
from gems_lang.scoring.scores import Given


class Reply(NamedTuple):
    """What a model does on one trial: its response, or None, and its response time in ms."""

    response: str | None
    response_time: int

    def __str__(self) -> str:
        answer = "gives no response" if self.response is None else f"responds {self.response}"
        return f"{answer} ({self.response_time} ms)"


class Conduct(NamedTuple):
    """All that simplifying must keep: the behaviour on each class of trials, and the strategy.

    Under the evidence objective, `paths` stands for the trials' distributions.
    """

    behaviour: tuple[Reply, ...]
    strategy: Strategy
    paths: bytes = b""


@dataclass(frozen=True)
class Disagreement:
    """A trial on which two models behave differently. `condition` is None if there is only one.

    Where that shows only in their distributions, `detail` says how.
    """

    trial: Trial
    condition: str | None
    first: Reply
    second: Reply
    detail: str = ""

    @property
    def where(self) -> str:
        """The trial in words."""
        notes = [self.condition and f"condition {self.condition}", self.trial.noise]
        return "; ".join(filter(None, [self.trial.label, *notes]))

    def _record(self) -> dict[str, Any]:
        trial = {"trial": self.trial.label, "condition": self.condition, "noise": self.trial.noise}
        return trial | record_of(self, "first", "second", *["detail"] * bool(self.detail))

    def __str__(self) -> str:
        words = self.detail or f"the first {self.first} and the second {self.second}"
        return f"On the trial [{self.where}] {words}."


@dataclass(frozen=True)
class Equality(Result):
    """True if two models behave alike on every trial. Equal models can differ in strategy."""

    difference: Disagreement | None
    same_strategy: bool

    def __bool__(self) -> bool:
        return self.difference is None

    def _record(self) -> dict[str, Any]:
        return {"equal": bool(self)} | record_of(self, "same_strategy", "difference")

    def _rows(self) -> list[dict[str, Any]]:
        return [self.to_json() | {"difference": self.difference and str(self.difference)}]


def conduct_in(trace: Trace, machine: Machine) -> Conduct:
    """The conduct of a program that this machine has traced."""
    experiment, names = trace.experiment, (None, *trace.experiment.responses)
    conditions, column = experiment.conditions, trace.backend.column
    responses, clocks = column(trace.outcomes, "response"), column(trace.outcomes, "clock")
    behaviour = [
        Reply(names[response], max(0, clock - conditions[trial.condition].origin))
        for trial, response, clock in zip(experiment.trials, responses, clocks, strict=True)
    ]
    # A glance lasts only until the machine's next run, which a fingerprint takes.
    conduct = Conduct(tuple(behaviour), strategy_in(trace))
    if experiment.objective != "evidence":
        return conduct
    from gems_lang.analysis.distributions import fingerprint

    return conduct._replace(paths=fingerprint(trace.program, machine))


def conducts_of(programs: Sequence[Program], experiment: Given = None) -> list[Conduct]:
    """Each model's conduct, in order."""
    pairs = zip(programs, machines_for(programs, experiment), strict=True)
    return [conduct_in(machine.glance(program), machine) for program, machine in pairs]


def disagreement(first: Conduct, second: Conduct, experiment: Experiment) -> Disagreement | None:
    """A trial on which two behaviours differ, if there is one."""
    pairs = enumerate(zip(first.behaviour, second.behaviour, strict=True))
    return _clearest({at: "" for at, (a, b) in pairs if a != b}, first, second, experiment)


def _clearest(
    details: dict[int, str], first: Conduct, second: Conduct, experiment: Experiment
) -> Disagreement | None:
    """Of some trials, one that has no noise and differs in response, if there is one."""
    if not details:
        return None
    ones, others, trials = first.behaviour, second.behaviour, experiment.trials
    at = min(details, key=lambda i: (bool(trials[i].noise), ones[i].response == others[i].response))
    conditions = experiment.conditions
    condition = conditions[trials[at].condition].name if len(conditions) > 1 else None
    return Disagreement(trials[at], condition, ones[at], others[at], details[at])


def equal(first: ProgramLike, second: ProgramLike, experiment: Given = None) -> Equality:
    """Whether two models give the same response and response time on every trial; or, under the
    evidence objective, the same distribution of those."""
    models = [as_program(first), as_program(second)]
    shared = shared_experiment(models, experiment)
    one, other = conducts_of(models, shared)
    if shared.objective == "evidence":
        found = _clearest(_unlike_distributions(models, shared), one, other, shared)
    else:
        found = disagreement(one, other, shared)
    return Equality(found, one.strategy == other.strategy)


def _unlike_distributions(models: Sequence[Program], experiment: Experiment) -> dict[int, str]:
    """The trials on which two models' distributions differ, each with the largest difference."""
    from gems_lang.analysis.distributions import distributions_of, ending_words, widest_gap

    one, other = (distributions_of(model, experiment) for model in models)
    details = {}
    for at, (own, theirs) in enumerate(zip(one.endings, other.endings, strict=True)):
        if (way := widest_gap(own, theirs)) is not None:
            chances = (f"{100 * chances.get(way, 0):.4g}%" for chances in (own, theirs))
            words = "{} has a chance of {} in the first and {} in the second"
            details[at] = words.format(ending_words(way, experiment), *chances)
    answered = (at for at, own in enumerate(one.endings) if any(way.response for way in own))
    for name, value in one.shared.items():
        if not details and value != other.shared[name]:
            words = f"the first has {name} = {value:g} and the second {other.shared[name]:g}"
            details = dict.fromkeys(answered, words)
    return details
