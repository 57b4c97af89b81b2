"""How well a fitted model accounts for people: each effect, its causes, and what is left over."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import fdtrc

from gems_lang.analysis.explanation.causes import (
    FAILURE_NAMES,
    Cause,
    causes_of,
    causes_of_errors,
)
from gems_lang.analysis.explanation.gauges import Gauge, condition_gauges, gradients
from gems_lang.analysis.explanation.phenomena import Phenomenon, phenomena
from gems_lang.analysis.explanation.words import mechanisms, sentences
from gems_lang.experiments.experiment import MEASURES, Experiment, Measure
from gems_lang.experiments.limits import SIGNIFICANCE
from gems_lang.plumbing.arrays import Floats
from gems_lang.results import Result, record_of
from gems_lang.scoring.evidence.totals import Behaviour

Verdict = Literal["shown", "too small", "too large", "missed"]

TOLERANCE = 0.35
"""A model shows an effect if it lies in people's 95% interval, or within this share of theirs."""

_TRACE = 0.1
_MOST_MISFITS = 3
_MOST_STEPS = 2
# A fall in a sum of squared standard errors that is worth naming.
_NOTABLE = 4.0


@dataclass(frozen=True)
class TracedEffect:
    """An effect in people, with its 95% interval, and in a model, with its causes.

    Sizes are in ms or in shares of trials, for each `per` if it is a slope. `reliable` says that
    the interval leaves out 0. `weights` are those of the conditions, if it lies between them.
    """

    name: str
    measure: Measure
    per: str
    people: float
    low: float
    high: float
    reliable: bool
    declared: bool
    model: float
    verdict: Verdict
    causes: tuple[Cause, ...]
    weights: tuple[float, ...]


@dataclass(frozen=True)
class Misfit:
    """A condition in which a model reliably departs from people, by so many standard `errors`."""

    condition: str
    measure: Measure
    model: float
    people: float
    errors: float


@dataclass(frozen=True)
class Explanation(Result):
    """`explained` gives, for each measure in which people's conditions reliably differ, the share
    of that variance that the model accounts for. `errors` are the causes of its errors."""

    mechanisms: tuple[str, ...]
    sentences: tuple[str, ...]
    effects: tuple[TracedEffect, ...]
    errors: tuple[Cause, ...]
    explained: dict[Measure, float]
    misfits: tuple[Misfit, ...]

    @property
    def missed(self) -> list[TracedEffect]:
        """The effects that the model does not show as people do."""
        return [one for one in self.effects if one.verdict != "shown"]

    def _rows(self) -> list[dict[str, Any]]:
        keys = ("name", "measure", "per", "people", "low", "high", "model", "verdict")
        return [record_of(one, *keys) for one in self.effects]

    def _caption(self) -> str:
        return " ".join(self.sentences)


def _figures(behaviour: Behaviour, gauges: Iterable[Gauge]) -> dict[Gauge, Floats]:
    gauges = list(gauges)
    tables = {grid: behaviour.table(grid) for grid in {one.grid for one in gauges}}
    return {one: one.read(tables[one.grid]) for one in gauges}


def _sizes(behaviour: Behaviour) -> Floats:
    found = phenomena(behaviour.experiment)
    figures = _figures(behaviour, (one.gauge for one in found))
    return np.array([one.size(figures[one.gauge]) for one in found])


def explain(behaviour: Behaviour) -> Explanation:
    """What a model, with the values that it has, says about its experiment's data."""
    experiment = behaviour.experiment
    found = zip(phenomena(experiment), _sizes(behaviour), causes_of(behaviour, _sizes), strict=True)
    by_condition = [condition_gauges(experiment)[one] for one in MEASURES]
    pooled = by_condition
    if len(experiment.conditions) == 1 and gradients(experiment):
        pooled = list(gradients(experiment)[0].gauges)
    figures = _figures(behaviour, [*by_condition, *pooled])
    shares = {m: _explained(one, figures[one]) for m, one in zip(MEASURES, pooled, strict=True)}
    misfits = [
        misfit
        for measure, one in zip(MEASURES, by_condition, strict=True)
        for misfit in _misfits(experiment, measure, one, figures[one])
    ]
    return Explanation(
        tuple(mechanisms(behaviour)),
        tuple(sentences(behaviour)),
        tuple(_effect(one, size, causes) for one, size, causes in found if one.matters(size)),
        causes_of_errors(behaviour),
        {measure: share for measure, share in shares.items() if share is not None},
        tuple(sorted(misfits, key=lambda one: -one.errors)[:_MOST_MISFITS]),
    )


def _verdict(one: Phenomenon, model: float) -> Verdict:
    people, gap = one.people, abs(model - one.people)
    if one.declared:
        is_shown = one.declared.is_shown_by(model)
        people = one.declared.human
    else:
        is_shown = gap <= max(one.gauge.critical(SIGNIFICANCE) * one.error, TOLERANCE * abs(people))
    if is_shown:
        return "shown"
    if not people or (abs(model) > abs(people) and (model * people > 0 or not one.departs_from(0))):
        return "too large"
    return "missed" if model / people < _TRACE else "too small"


def _effect(one: Phenomenon, model: float, causes: tuple[Cause, ...]) -> TracedEffect:
    reach, grid = one.gauge.critical(SIGNIFICANCE) * one.error, one.gauge.grid
    between = one.gauge in (condition_gauges(grid.experiment)[name] for name in MEASURES)
    return TracedEffect(
        one.label,
        "accuracy" if one.gauge.reading == "accuracy" else "response_time",
        one.per,
        one.people,
        one.people - reach,
        one.people + reach,
        reliable=abs(one.people) > reach,
        declared=one.declared is not None,
        model=float(model),
        verdict=_verdict(one, model),
        causes=causes if abs(model) >= _TRACE * abs(one.people) else (),
        weights=tuple(one.weights.tolist()) if between else (),
    )


def _centring(gauge: Gauge) -> Floats:
    """A row of weights for each cell, which takes the mean of all the cells from its figure."""
    shares = gauge.trials / max(gauge.trials.sum(), 1e-300)
    return (np.eye(len(shares)) - shares) * gauge.measured[:, None]


def _gaps(gauge: Gauge, model: Floats) -> Floats:
    return np.nan_to_num(model - gauge.people)


def _explained(gauge: Gauge, model: Floats) -> float | None:
    """Of the variance between cells, less that of noise. None unless they reliably differ."""
    rows, cells = _centring(gauge), int(gauge.measured.sum())
    whole = gauge.trials @ (rows @ np.nan_to_num(gauge.people)) ** 2
    noise = gauge.trials @ np.array([gauge.error(row) for row in rows]) ** 2
    if (
        cells < 2
        or fdtrc(cells - 1, min(gauge.freedom * (cells - 1), 1e6), whole / noise) > SIGNIFICANCE
    ):
        return None
    if np.isnan(model[gauge.measured > 0]).any():
        return 0.0
    left = gauge.trials @ (rows @ _gaps(gauge, model)) ** 2
    return float(np.clip((whole - left) / (whole - noise), 0, 1))


def _departures(gauge: Gauge, model: Floats) -> Floats:
    """How many standard errors each cell is off: by itself, or beside the other cells, whichever
    is more. The second allows for people who are slow or careless throughout."""
    gaps, rows = _gaps(gauge, model), _centring(gauge)
    alone = np.abs(gaps) / np.maximum([gauge.error(row) for row in np.eye(len(gaps))], 1e-12)
    # A cell is not blamed for being nearer to people than the others are.
    beside = np.minimum(np.abs(rows @ gaps), np.abs(gaps))
    return np.maximum(alone, beside / np.maximum([gauge.error(row) for row in rows], 1e-12))


def _misfits(
    experiment: Experiment, measure: Measure, gauge: Gauge, model: Floats
) -> Iterator[Misfit]:
    errors = _departures(gauge, model)
    critical = gauge.critical(SIGNIFICANCE / max(1, gauge.measured.sum()))
    for at in np.flatnonzero(errors > critical):
        figures = (float(one[at]) for one in (model, gauge.people, errors))
        yield Misfit(experiment.conditions[at].name, measure, *figures)


def _ingredients(behaviour: Behaviour) -> list[str]:
    """A model's mechanisms, and its other sources of errors."""
    failures = [words for name, words in FAILURE_NAMES.items() if behaviour.values.get(name)]
    return list(dict.fromkeys([*mechanisms(behaviour), *failures]))


def additions(behaviour: Behaviour, simpler: Behaviour) -> list[str]:
    """What a model has that a simpler one lacks: mechanisms if there are any, or else steps."""
    for parts in (mechanisms, _ingredients):
        before = parts(simpler)
        if new := [one for one in parts(behaviour) if one not in before]:
            return new
    ours, theirs = (
        Counter(op.description for op in one.paths.operators if op.description and not op.arity)
        for one in (behaviour, simpler)
    )
    steps = [f"the step “{words}”" for words in ours - theirs]
    if len(steps) > _MOST_STEPS:
        return [f"{(ours - theirs).total()} more steps"]
    return steps or ["another order of the steps"]


def gains(behaviour: Behaviour, simpler: Behaviour) -> list[str]:
    """The features of the data that a model fits notably better than a simpler one, best first."""
    experiment = behaviour.experiment
    found = phenomena(experiment)
    people, errors = np.array([(one.people, one.error) for one in found]).reshape(-1, 2).T
    now, before = (((_sizes(one) - people) / errors) ** 2 for one in (behaviour, simpler))
    names = [
        found[at].label
        for at in np.argsort(now - before)
        if before[at] - now[at] > _NOTABLE or (found[at].declared and before[at] > 2 * now[at])
    ]
    if names:
        return names
    gauges = [condition_gauges(experiment)[one] for one in MEASURES]
    ours, theirs = (_figures(one, gauges) for one in (behaviour, simpler))
    for gauge, words in zip(gauges, ("accuracy", "time"), strict=True):
        now, before = (_departures(gauge, one[gauge]) ** 2 for one in (ours, theirs))
        names += [f"each condition’s {words}"] * bool((before - now).sum() > _NOTABLE)
    return names or ["the finer pattern of times and errors"]
