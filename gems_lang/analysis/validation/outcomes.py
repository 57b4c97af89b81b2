"""What models do: on each class of trials, and how far apart that sets them in each condition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gems_lang.analysis.machines import machines_for
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.machine.traces import response_time_of
from gems_lang.plumbing.arrays import Floats
from gems_lang.scoring.evidence.grids import RIGHT, WRONG, Grid, condition_grid
from gems_lang.scoring.evidence.likelihood import CONTAMINANTS
from gems_lang.scoring.evidence.totals import Behaviour, behaviour_of

ANOTHER = -1
"""Any of several wrong responses."""

_RARE = 1e-9


class TrialOutcome(NamedTuple):
    """A response, or 0 for none, on a class of trials; its share of the condition, and mean ms."""

    trial: int
    response: int
    weight: float
    response_time: float | None


def outcomes(program: Program, experiment: Experiment) -> Iterator[TrialOutcome]:
    """One for each class of trials, or several where chance has a part in the model."""
    if experiment.objective == "evidence":
        behaviour = behaviour_of(program, experiment)
        if program.parameters or behaviour.paths.race.any():
            yield from _by_chance(behaviour)
            return
    endings = machines_for([program], experiment)[0].endings(program)
    for at, (trial, one) in enumerate(zip(experiment.trials, endings, strict=True)):
        timed = one.response or experiment.objective == "papers"
        time = response_time_of(one, trial, experiment) if timed else None
        yield TrialOutcome(at, one.response, experiment.share(trial), time)


def _by_chance(behaviour: Behaviour) -> Iterator[TrialOutcome]:
    experiment, keys = behaviour.experiment, len(behaviour.experiment.responses)
    weights = behaviour.trial_weights
    grid = Grid(experiment, np.arange(len(weights)), False, condition_grid(experiment).inner)
    for at, table in enumerate(behaviour.table(grid) * weights[:, None, None]):
        due = experiment.trials[at].correct
        others = [key for key in range(1, keys + 1) if key != due]
        for row, response in ((RIGHT, due), (WRONG, others[0] if len(others) == 1 else ANOTHER)):
            if (share := float(table[row, :-1].sum())) > _RARE:
                yield TrialOutcome(
                    at, response, share, float(table[row, :-1] @ grid.middles) / share
                )
        if (share := float(table[:, -1].sum())) > _RARE:
            yield TrialOutcome(at, 0, share, None)


def separations(models: Sequence[Program], experiment: Experiment) -> Floats:
    """For each pair of models and each condition: the nats that one trial is expected to give to
    whichever of the two is true, at the least."""
    grid = replace(condition_grid(experiment), kept=(0.0, np.inf), has_misses=True)
    tables = np.array([behaviour_of(one, experiment).table(grid) for one in models])
    chances = tables.reshape(*tables.shape[:2], -1)
    chances = (1 - CONTAMINANTS) * chances + CONTAMINANTS / chances.shape[-1]
    crossed = np.einsum("acb,dcb->adc", chances, np.log(chances))
    divergences = np.einsum("aac->ac", crossed)[:, None] - crossed
    first, second = np.triu_indices(len(models), 1)
    return np.minimum(divergences[first, second], divergences[second, first]).clip(0)
