"""Split the human data into folds: a part to fit, and a part that the fit never sees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import figures_only, human_trials, with_conditions, with_humans
from gems_lang.experiments.keys import listing
from gems_lang.experiments.model import Experiment

if TYPE_CHECKING:
    import pandas as pd

UNITS = ("participants", "conditions", "trials")

_USUAL_FOLDS = {"participants": 5, "conditions": 6, "trials": 5}
# These filters judge a row by other rows, which may be held out.
_LEAKS = {"participants": (), "conditions": ("min_accuracy",), "trials": ("trim_sd",)}


@dataclass(frozen=True)
class Split:
    """`held_out` names the participants or conditions of `test`; it is empty for trials."""

    held_out: tuple[str, ...]
    training: Experiment
    test: Experiment


def possible_units(experiment: Experiment) -> list[str]:
    """What the human data have several of."""
    return [unit for unit in UNITS if len(_members(experiment, unit)) > 1]


def usual_unit(experiment: Experiment) -> str:
    """Participants where there are several, else conditions, else one person's trials."""
    if units := possible_units(experiment):
        return units[0]
    raise GemsError(
        f"there is nothing to hold out: {experiment.name} has no trial-level data, and human "
        "figures for at most one condition. Name the trials under [human.data], add conditions, "
        "or try -e sternberg."
    )


def _members(experiment: Experiment, unit: str) -> list[str] | list[int]:
    if unit == "conditions":
        humans = ((one.name, one.human) for one in experiment.conditions)
        return [name for name, one in humans if (one.accuracy, one.response_time) != (None, None)]
    trials = human_trials(experiment)
    if trials is None:
        return []
    return sorted(trials.participant.unique()) if unit == "participants" else list(trials.index)


def splits(experiment: Experiment, unit: str, folds: int | None, seed: int) -> list[Split]:
    """Each member is held out once. Who goes where depends on the seed, never on the results."""
    members = _members(experiment, unit)
    if len(members) < 2:
        raise GemsError(
            f"{experiment.name} has data of fewer than two {unit}, so none can be held out. "
            f"Hold out {usual_unit(experiment)} instead."
        )
    folds = min(_USUAL_FOLDS[unit], len(members)) if folds is None else folds
    if not (hasattr(folds, "__index__") and 2 <= folds <= len(members)):
        raise GemsError(
            f"folds must be from 2 to {len(members):,}, the number of {unit}, not {folds}."
        )
    _refuse_leaks(experiment, unit)
    order = np.random.default_rng(seed).permutation(len(members))
    trials = human_trials(experiment)
    if unit == "conditions" or trials is None:
        parts = sorted(sorted(order[fold::folds]) for fold in range(folds))
        return [_by_conditions(experiment, members, [members[i] for i in one]) for one in parts]
    keys = trials.participant if unit == "participants" else trials.index.to_series()
    # Dealing out each group in turn gives every fold its share of every condition.
    groups = trials.condition.groupby(keys).agg(lambda own: "\n".join(sorted(set(own))))
    dealt = sorted((members[index] for index in order), key=groups.__getitem__)
    return [
        _by_rows(experiment, trials, keys.isin(dealt[fold::folds]), unit) for fold in range(folds)
    ]


def _refuse_leaks(experiment: Experiment, unit: str) -> None:
    options = experiment.definition.get("human", {}).get("data", {})
    leaks = _LEAKS[unit] + (_LEAKS["conditions"] if unit == "trials" else ())
    if used := [key for key in leaks if options.get(key)]:
        raise GemsError(
            f"{listing(used)} under [human.data] would let held-out {unit} decide which rows are "
            "fitted. Use a fixed rule instead: trim for times, and exclude for participants."
        )


def _by_conditions(experiment: Experiment, names: Sequence, held: Sequence) -> Split:
    training = with_conditions(experiment, [name for name in names if name not in held])
    source = f"{experiment.name} without {listing(held)}"
    return Split(tuple(held), figures_only(training, source), with_conditions(experiment, held))


def _by_rows(experiment: Experiment, trials: pd.DataFrame, held: pd.Series, unit: str) -> Split:
    labels = experiment.definition["human"]["trials"].labels if unit == "participants" else ()
    out = set(trials.participant[held])
    people = tuple(str(number) for number, label in enumerate(labels, 1) if label in out)
    source = f"{experiment.name} without the held-out {unit}"
    training = figures_only(with_humans(experiment, trials[~held]), source)
    return Split(people, training, with_humans(experiment, trials[held]))
