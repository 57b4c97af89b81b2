"""Response time as a formula in the operator times, and the inequalities under which it holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, groupby
from typing import Any

from gems_lang.analysis.timing.algebra import TrialPath, trial_paths
from gems_lang.analysis.timing.linear import (
    Form,
    Formula,
    Inequality,
    difference,
    identifier,
    value_at,
)
from gems_lang.analysis.timing.regions import essential, span_of
from gems_lang.experiments.experiment import Experiment, Trial
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.machine.kernels.fitness import NO_RESPONSE, timing_rank
from gems_lang.results import Result
from gems_lang.scoring.scores import Given

Exact = tuple[Fraction, ...]
"""A form whose coefficients may be fractions."""

_SIMPLE_DENOMINATOR = 10**6
_HALF = (0.5 - 1e-9, 0.5 + 1e-9)


@dataclass(frozen=True)
class TrialTiming:
    """The response time on one class of trials. `share` is its part of its condition."""

    trial: Trial
    share: float
    formula: Formula


@dataclass(frozen=True)
class ConditionTiming:
    """One condition's response time, by the experiment's statistic, and that of its trials."""

    name: str
    formula: Formula
    trials: tuple[TrialTiming, ...]


@dataclass(frozen=True)
class TimeRange:
    """An operator time, and the values over which the formulas hold if no other time moves."""

    name: str
    ms: int
    lowest: int
    highest: int | None


@dataclass(frozen=True)
class Timing(Result):
    """A model's response times as formulas. They are exact wherever all `inequalities` hold.

    `mean` is the response time that scoring reports: the conditions' own, by their weights. Under
    the evidence objective it is that of trials on which no step fails, and its constant holds the
    residual and the mean time of any race.
    """

    program: Program
    mean: Formula
    conditions: tuple[ConditionTiming, ...]
    inequalities: tuple[Inequality, ...]
    ranges: tuple[TimeRange, ...]
    by_evidence: bool = False

    @property
    def times(self) -> dict[str, int]:
        """The operator times under which the model was traced."""
        return {one.name: one.ms for one in self.ranges}

    def holds(self, times: Mapping[str, int]) -> bool:
        """Whether the formulas hold when some of the times are replaced by these."""
        return all(one.holds({**self.times, **times}) for one in self.inequalities)

    def _record(self) -> dict[str, Any]:
        """The formulas as `gems timing --json` prints them."""
        return {
            "program": self.program,
            "mean": self.mean,
            "response_time": float(self.mean.at(self.times)),
            "times": {identifier(name): ms for name, ms in self.times.items()},
            "conditions": [
                {"name": c.name, "mean": str(c.formula), "trials": list(map(_trial_json, c.trials))}
                for c in self.conditions
            ],
            "inequalities": self.inequalities,
            "reasons": [one.reason for one in self.inequalities],
            "ranges": self.ranges,
        }

    def _rows(self) -> list[dict[str, Any]]:
        return [{"condition": c.name} | _trial_json(t) for c in self.conditions for t in c.trials]

    def _caption(self) -> str:
        return "\n".join([f"RT = {self.mean}", *(f"  if {one}" for one in self.inequalities)])

    def _repr_latex_(self) -> str:
        return f"$\\mathrm{{RT}} = {self.mean.latex}$"


def _trial_json(one: TrialTiming) -> dict[str, Any]:
    trial, formula = one.trial, str(one.formula)
    return {"label": trial.label, "noise": trial.noise, "share": one.share, "formula": formula}


@dataclass(frozen=True)
class Derivation:
    """The conditions' formulas and their mean, with every constraint on them and its reason."""

    mean: Formula
    conditions: tuple[ConditionTiming, ...]
    edges: dict[Form, str]


def timing(model: ProgramLike, experiment: Given = None) -> Timing:
    """A model's response time as formulas in the operator times."""
    program = as_program(model)
    found = experiment_for(program, experiment)
    derived, times = derive(program, found), list(found.timings.values())
    edges = sorted(essential(derived.edges), key=lambda form: sum(map(abs, form[:-1])))
    inequalities = (Inequality.of(found.timings, form, derived.edges[form]) for form in edges)
    ranges = (
        TimeRange(name, times[column], *span_of(edges, times, column))
        for column, name in enumerate(found.timings)
    )
    parts = derived.mean, derived.conditions, tuple(inequalities), tuple(ranges)
    return Timing(program, *parts, found.objective == "evidence")


def derive(program: Program, experiment: Experiment) -> Derivation:
    """A program's formulas under an experiment's own times."""
    names, times = list(experiment.timings), list(experiment.timings.values())
    edges: dict[Form, str] = {}
    conditions = []
    weighted: list[tuple[Exact, float]] = []
    silent: list[tuple[Exact, float]] = []
    residual = _fraction(experiment.parameters.get("residual", 0))

    def formula(form: Form | Exact) -> Formula:
        return Formula.of(names, (*form[:-1], form[-1] + residual))

    for index, group in groupby(trial_paths(program, experiment), lambda p: p.trial.condition):
        paths, condition = list(group), experiment.conditions[index]
        counted, rank = _counted(paths, experiment)
        if experiment.statistic == "median":
            counted, order = _middle(counted, times)
            edges |= dict.fromkeys(order, f"the same trials give the median of {condition.name}")
        for path in reversed(paths):
            edges |= path.edges
        mean = _mean(counted)
        formulas = {form: formula(form) for form in {path.form for path in paths}}
        trials = (TrialTiming(p.trial, experiment.share(p.trial), formulas[p.form]) for p in paths)
        conditions.append(ConditionTiming(condition.name, formula(mean), tuple(trials)))
        (silent if rank == NO_RESPONSE else weighted).append((mean, condition.weight))
    return Derivation(formula(_mean(weighted or silent)), tuple(conditions), edges)


def _counted(
    paths: Sequence[TrialPath], experiment: Experiment
) -> tuple[list[tuple[Form, float]], int]:
    """The forms and weights of the trials that count, and their rank. Where the model never
    responds, they say when it stops."""
    rules = experiment.correct_only, experiment.fitness.time_omissions
    ranked = [
        (timing_rank(p.response, p.trial.correct, *rules), p) for p in paths if p.trial.weight
    ]
    best = max(rank for rank, _ in ranked)
    return [(path.form, path.trial.weight) for rank, path in ranked if rank == best], best


def _middle(
    weighted: Sequence[tuple[Form, float]], times: Sequence[int]
) -> tuple[list[tuple[Form, float]], list[Form]]:
    """The two forms whose mean is the weighted median, and the constraints that keep them so."""
    ranked = sorted(weighted, key=lambda pair: (value_at(pair[0], times), pair[0]))
    forms, sums = [form for form, _ in ranked], list(accumulate(weight for _, weight in ranked))
    low, high = (next(i for i, s in enumerate(sums) if s >= sums[-1] * half) for half in _HALF)
    order = [difference(forms[low], form) for form in forms[:low]]
    order += [difference(form, forms[high]) for form in forms[high:]]
    order.append(difference(forms[high], forms[low]))
    return [(forms[low], 1.0), (forms[high], 1.0)], order


def _mean(weighted: Iterable[tuple[Form | Exact, float]]) -> Exact:
    """A weighted mean whose shares add up to exactly 1, so that common terms stay as they are."""
    weights: dict[Form | Exact, float] = defaultdict(float)
    for form, weight in weighted:
        weights[form] += weight
    total = sum(weights.values())
    shares = [_fraction(weight / total) for weight in weights.values()]
    shares[shares.index(max(shares))] += 1 - sum(shares)
    return tuple(
        sum((share * factor for share, factor in zip(shares, column, strict=True)), Fraction(0))
        for column in zip(*weights, strict=True)
    )


def _fraction(share: float) -> Fraction:
    """The simple fraction that a float stands for, or else its decimal digits."""
    simple = Fraction(share).limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if abs(simple - share) < 1e-15 else Fraction(f"{share:.15g}")
