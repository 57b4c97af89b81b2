"""Trials of people who follow a model, as a table that an experiment can read as data."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gems_lang.analysis.machines import trace_of
from gems_lang.analysis.models import experiment_of, under_objective
from gems_lang.errors import GemsError, whole_number
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.items import Item
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.machine.machine import check_operators
from gems_lang.plumbing.arrays import Indices
from gems_lang.scoring.evidence.simulation import Draws, draw_trials
from gems_lang.scoring.evidence.totals import behaviour_of
from gems_lang.scoring.scores import Given

if TYPE_CHECKING:
    import pandas as pd

_MOST_TRIALS = 20_000_000


def simulate(
    model: ProgramLike,
    experiment: Given = None,
    *,
    trials: int = 100,
    participants: int | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """`trials` in each condition, each from a new person; or that many from each of `participants`.

    The columns are participant, condition, response, correct and response_time (whole ms), then
    each factor and stimulus. A model with no fitted values under the papers' objective has no
    spread of times. `attrs["seed"]` holds the seed, which is drawn if none is given.
    """
    program = as_program(model)
    own = experiment_of(program.context, experiment)
    own = under_objective(own, "evidence") if program.parameters else own
    check_operators([program], own)
    each = whole_number("trials", trials, 1, _MOST_TRIALS)
    people = 1 if participants is None else whole_number("participants", participants, 1, 10**6)
    if each * people * len(own.conditions) > _MOST_TRIALS:
        raise GemsError(f"a simulation has at most {_MOST_TRIALS:,} trials in all.")
    seed = secrets.randbits(31) if seed is None else whole_number("seed", seed, 0, (1 << 128) - 1)

    chance = np.random.default_rng(seed)
    conditions = np.tile(np.repeat(np.arange(len(own.conditions)), each), people)
    person = np.arange(len(conditions)) // (
        1 if participants is None else len(conditions) // people
    )
    if own.objective == "evidence":
        slowness = chance.standard_normal(person[-1] + 1)[person]
        draws = draw_trials(behaviour_of(program, own), conditions, slowness, chance)
    else:
        draws = _exact_draws(program, own, conditions, chance)
    frame = _table(own, person, conditions, draws)
    frame.attrs["seed"] = seed
    return frame


def _exact_draws(
    program: Program, experiment: Experiment, conditions: Indices, chance: np.random.Generator
) -> Draws:
    """Under the papers' objective, only the class of a trial is left to chance."""
    home = np.array([one.condition for one in experiment.trials])
    shares = np.array(list(map(experiment.share, experiment.trials)))
    drawn = np.empty(len(conditions), np.int64)
    for index in range(len(experiment.conditions)):
        rows, own = conditions == index, np.flatnonzero(home == index)
        drawn[rows] = chance.choice(own, rows.sum(), p=shares[own])
    ends = [(one.response, one.response_time) for one in trace_of(program, experiment)]
    response, time = np.array(ends, np.int64)[drawn].T
    return Draws(drawn, response, np.where(response, time, np.nan))


def _table(
    experiment: Experiment, person: Indices, conditions: Indices, draws: Draws
) -> pd.DataFrame:
    import pandas as pd

    def spread(values: Sequence[Any], indices: Indices) -> Any:
        return pd.Series(values).array.take(indices)

    right = np.array([one.correct for one in experiment.trials])[draws.trial]
    columns = {
        "participant": person + 1,
        "condition": spread([one.name for one in experiment.conditions], conditions),
        "response": spread([None, *experiment.responses], draws.response),
        "correct": (draws.response == right).astype(int),
        "response_time": np.rint(draws.time),
    }

    def add(name: str, kind: str, values: Any) -> None:
        taken = name.casefold() in map(str.casefold, columns)
        columns[f"{name}_{kind}" if taken else name] = values

    levels = [dict(one.levels) for one in experiment.conditions]
    for factor in dict.fromkeys(name for own in levels for name in own):
        add(factor, "level", spread([own.get(factor) for own in levels], conditions))
    # A trial in which a stimulus is missed still had it on screen.
    displays = {(t.condition, t.label): t.shown for t in experiment.trials if not t.noise}
    shown = [displays.get((t.condition, t.label), t.shown) for t in experiment.trials]
    for at, stimulus in enumerate(experiment.stimuli):
        add(stimulus.name, "shown", spread([_cell(own[at]) for own in shown], draws.trial))
    return pd.DataFrame(columns)


def _cell(items: Sequence[Item]) -> Item | None:
    return items[0] if len(items) == 1 else " ".join(map(str, items)) or None
