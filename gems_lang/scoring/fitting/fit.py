"""Fit a program's numbers to an experiment's data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gems_lang.experiments.experiment import MECHANISM_TIMES, Experiment
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import parse
from gems_lang.scoring.evidence.likelihood import likelihood_of
from gems_lang.scoring.evidence.paths import Paths, machine_for, paths_of, wait_name
from gems_lang.scoring.evidence.prediction import RESIDUAL, usual_values
from gems_lang.scoring.evidence.spread import PEOPLE_SHARE
from gems_lang.scoring.evidence.totals import FREE, Behaviour, behaviour_of
from gems_lang.scoring.fitting.estimates import Estimate, estimates_of
from gems_lang.scoring.fitting.parameters import QUICKEST_PACE
from gems_lang.scoring.fitting.selection import Selection, Solution

_DIGITS = 5
_WORTH_REFITTING = 1.0


@dataclass(frozen=True)
class Fitted:
    """A model with its fitted values, which `program` carries, and its score. Lower totals are
    better. `shows` counts the declared effects that it shows."""

    program: Program
    log_likelihood: float
    total: float
    estimates: tuple[Estimate, ...]
    shows: int
    experiment: Experiment = field(repr=False, compare=False)

    @cached_property
    def behaviour(self) -> Behaviour:
        return behaviour_of(self.program, self.experiment)

    @property
    def size(self) -> int:
        return self.program.size

    @property
    def parameters(self) -> dict[str, float]:
        """The free parameters' values."""
        return {one.name: one.value for one in self.estimates}

    def _record(self) -> dict[str, Any]:
        names = ("program", "size", "parameters", "log_likelihood", "total", "estimates")
        own = {"shows": self.shows, "values": self.program.own_values()}
        return {name: getattr(self, name) for name in names} | own

    @classmethod
    def from_json(cls, record: Mapping[str, Any], experiment: Experiment) -> Fitted:
        """The model that `as_json` gave this record of."""
        program = parse(record["program"]).with_values(**record["values"])
        estimates = tuple(Estimate(**one) for one in record["estimates"])
        scores = (record["log_likelihood"], record["total"], estimates, record["shows"])
        return cls(program.with_context(experiment.context), *scores, experiment)


def quickest(experiment: Experiment) -> Experiment:
    """The experiment with every step as quick as a fit may make it, and each mechanism just on.

    A model that does the task like this keeps time by waiting for the stimuli.
    """
    times = {
        name: int(name != "priming") if name in MECHANISM_TIMES else round(ms * QUICKEST_PACE)
        for name, ms in experiment.timings.items()
        if name not in experiment.fixed
    }
    return replace(experiment, timings={**experiment.timings, **times})


def fit_program(program: Program, experiment: Experiment) -> Fitted:
    """The best values for a program. Any that it has are only a place to start."""
    own = experiment_for(program.with_values(parameters={}), experiment)
    lingering = {
        name: own.timings[name] or 1 for name in ("switch", "shift") if name not in own.fixed
    }
    starts = [quickest(experiment), replace(own, timings={**own.timings, **lingering})]
    found = [paths_of(program, machine_for(program, one)) for one in starts]
    # Waits of a fixed length may need the slower steps, and brief stimuli the quicker.
    paths = max(found, key=_accuracy)
    fitted = finished(solution := Selection(paths, experiment).solve(), experiment)
    if fitted.log_likelihood > solution.point.log_likelihood - _WORTH_REFITTING:
        return fitted
    again = fitted.program.with_values(parameters={})
    paths = paths_of(again, machine_for(again, experiment_for(again, experiment)))
    refitted = finished(Selection(paths, experiment).solve(), experiment)
    return min(fitted, refitted, key=lambda one: (-one.shows, one.total))


def _accuracy(paths: Paths) -> float:
    trials = paths.experiment.trials
    right = paths.response[paths.flawless] == [trial.correct for trial in trials]
    return round(float(right @ np.array(list(map(paths.experiment.share, trials)))), 9)


def finished(solution: Solution, experiment: Experiment) -> Fitted:
    """A solution as a model: its times in whole ms, and scored afresh as if from a file."""
    paths, values = solution.parameters.paths, dict(solution.values)
    estimates = estimates_of(solution, likelihood_of(experiment))
    exact = np.array([values[name] for name in paths.columns])
    whole = dict(zip(paths.columns, np.rint(exact).astype(int).tolist(), strict=True))
    rounding = (paths.forms[paths.flawless] @ (exact - list(whole.values()))).mean()
    values[RESIDUAL] = max(0.0, values[RESIDUAL] + rounding)
    values |= {one.name: one.value for one in estimates if one.name == PEOPLE_SHARE}
    used = {time for op in paths.operators for time in (op.time, op.item_time)}
    times = {
        name: whole[name]
        for name, ms in experiment.timings.items()
        if whole[name] != ms and (name in used or name in solution.free)
    }
    # A race's usual numbers depend on the stimuli, so a model keeps them for other conditions.
    usual = usual_values(paths) | {"sensitivity": np.nan}
    parameters = {
        name: float(f"{values[name]:.{_DIGITS}g}")
        for name in usual
        if name in values and name not in paths.columns and values[name] != usual[name]
    }
    names = tuple(
        f"WAIT-{whole[wait_name(at)]}" if wait_name(at) in whole else name
        for at, name in enumerate(paths.program.names)
    )
    program = paths.program.with_nodes(names, paths.program.arities)
    program = program.with_values(times, parameters | {FREE: len(estimates)})
    program = program.with_context(experiment.context)
    behaviour = behaviour_of(program, experiment)
    scores = (behaviour.log_likelihood, behaviour.total)
    return Fitted(program, *scores, estimates, solution.shows, experiment)
