"""A model's total as it stands, with no fitting, and the figures that it predicts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gems_lang.errors import GemsError, did_you_mean
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.trials.rates import rate_weights
from gems_lang.language.program import Program
from gems_lang.machine.races import THRESHOLDS
from gems_lang.plumbing.arrays import Floats
from gems_lang.scoring.evidence.grids import Grid, condition_grid, figures
from gems_lang.scoring.evidence.likelihood import likelihood_of
from gems_lang.scoring.evidence.paths import FAILURES, Paths, machine_for, paths_of
from gems_lang.scoring.evidence.prediction import RESIDUAL, Predictor, batch_of, usual_values
from gems_lang.scoring.evidence.spread import PEOPLE_SHARE

FREE = "free"
"""Among a fitted model's parameters: how many of its numbers the fit was free to move."""

_FAMILIES = ("IF", "PROG2", "WAIT-100")
_RANGES = {
    **dict.fromkeys([*FAILURES.values(), RESIDUAL, FREE, "drift"], (0, 1e9)),
    **dict.fromkeys([*THRESHOLDS, "sensitivity", "compression", "spread"], (1e-12, 1e12)),
    **dict.fromkeys(["slow-tail", "fast-tail", PEOPLE_SHARE], (0, 1)),
    **dict.fromkeys(["criterion", "spread-growth", "floor"], (-1e9, 1e9)),
}


def node_cost(experiment: Experiment) -> float:
    """The nats that a node costs: the logarithm of the number of operators to choose from."""
    names = {*experiment.operators, *experiment.search.include, *_FAMILIES}
    return math.log(max(2, sum(map(experiment.search.allows, names))))


def parameter_cost(experiment: Experiment) -> float:
    return math.log(max(2, likelihood_of(experiment).trials)) / 2


def total_of(log_likelihood: float, free: int, size: int, experiment: Experiment) -> float:
    return free * parameter_cost(experiment) + size * node_cost(experiment) - log_likelihood


@dataclass(frozen=True, eq=False)
class Behaviour:
    """What a model does under its own values. `experiment` lacks those, and holds the data."""

    experiment: Experiment
    paths: Paths
    values: dict[str, float]

    def table(self, grid: Grid) -> Floats:
        """The chance of each outcome in each cell."""
        return Predictor(self.paths, grid)(batch_of(self.values))[0]

    @cached_property
    def figures(self) -> tuple[Floats, Floats]:
        """Each condition's accuracy and response time, reckoned as people's are."""
        grid = condition_grid(self.experiment)
        return figures(self.table(grid), grid)

    @cached_property
    def trial_weights(self) -> Floats:
        """Each class of trials' share of its condition, under the model's noise rates."""
        rates, _, reweigh = rate_weights(self.experiment)
        return reweigh(np.array([[self.values[name] for name in rates]]))[0]

    @cached_property
    def features(self) -> Floats:
        likelihood = likelihood_of(self.experiment)
        return likelihood.features(self.table(likelihood.grid)[None])[0]

    @property
    def log_likelihood(self) -> float:
        return float(likelihood_of(self.experiment).log_likelihood(self.features))

    @property
    def free_parameters(self) -> int:
        """As the fit counted them. Of a model written by hand, every number that it gives counts,
        and every wait that only some trials take."""
        program, paths = self.paths.program, self.paths
        if FREE in dict(program.parameters):
            return int(dict(program.parameters)[FREE])
        waits = paths.forms[paths.flawless, len(paths.experiment.timings) :]
        return (
            len(program.times)
            + len(program.parameters)
            + int(np.ptp(waits, axis=0).astype(bool).sum())
        )

    @property
    def total(self) -> float:
        size = self.paths.program.size
        return total_of(self.log_likelihood, self.free_parameters, size, self.experiment)


def behaviour_of(program: Program, experiment: Experiment) -> Behaviour:
    """A model's behaviour. A value that it lacks means no failures, no residual and the usual
    spread."""
    own = _checked(program, experiment)
    machine = machine_for(program, experiment_for(program, experiment))
    paths = paths_of(program, machine, fallible=any(own.get(name) for name in FAILURES.values()))
    values = usual_values(paths) | own
    values["priming"] = min(values["priming"], values["output"])
    return Behaviour(experiment, paths, values)


def _checked(program: Program, experiment: Experiment) -> dict[str, float]:
    ranges = _RANGES | dict.fromkeys(experiment.rates, (0, 1))
    for name, value in program.parameters:
        if name not in ranges:
            hint = did_you_mean(name, ranges)
            raise GemsError(f"a model has no parameter called {name}.{hint}", program.place())
        if not ranges[name][0] <= value <= ranges[name][1]:
            lowest, highest = ranges[name]
            span = f"from {lowest:g} to {highest:g}"
            raise GemsError(f"the parameter {name} must be {span}, not {value:g}.", program.place())
    return dict(program.parameters)
