"""Split the human data into folds: a part to fit, and a part that the fit never sees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import human_trials, with_humans, with_overrides
from gems_lang.experiments.experiment import Experiment, Human
from gems_lang.experiments.keys import listing
from gems_lang.experiments.people.observed import observations

UNITS = ("participants", "conditions", "trials")

_USUAL_FOLDS = {"participants": 5, "conditions": 6, "trials": 5}
# These filters judge a row by other rows, which may be held out.
_LEAKS = {"conditions": ("min_accuracy",), "trials": ("trim_sd", "min_accuracy")}


@dataclass(frozen=True)
class Split:
    """The same task twice, each with its part of the data.

    `held_out` names the conditions of `test`, or numbers its participants; it is empty for trials.
    `rows` marks its trials among all, or its conditions if the figures were typed.
    """

    held_out: tuple[str, ...]
    training: Experiment
    test: Experiment
    rows: np.ndarray = field(repr=False, compare=False)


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


def noise_by_condition(experiment: Experiment) -> list[str]:
    """The [noise] tables that hold in some conditions only. Such a rate restates those conditions'
    data, and would hand a fold its answer."""
    tables = experiment.definition.get("noise", {})
    return [name for name, table in tables.items() if table.get("when")]


def without_leaks(experiment: Experiment) -> Experiment:
    """The experiment as every fold has it."""
    return with_overrides(experiment, {f"noise.{n}": False for n in noise_by_condition(experiment)})


def _members(experiment: Experiment, unit: str) -> Sequence[int]:
    if unit == "conditions":
        return [at for at, one in enumerate(experiment.conditions) if one.human != Human()]
    if (people := observations(experiment)) is None:
        return ()
    return range(people.person.max() + 1 if unit == "participants" else len(people.person))


def splits(
    experiment: Experiment, unit: str, folds: int | None, seed: int, *, by_label: bool = False
) -> list[Split]:
    """Each member is held out once. Who goes where depends on the seed, never on the results.

    People are dealt out by their numbers, or `by_label`, as in a folder of format 1.
    """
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
    if by_label and unit == "participants":
        members = sorted(members, key=experiment.definition["human"]["trials"].labels.__getitem__)
    order = np.random.default_rng(seed).permutation(members).tolist()
    experiment, people = without_leaks(experiment), observations(experiment)
    names = [one.name for one in experiment.conditions]
    if unit == "conditions" or people is None:
        keys = people.condition if people else np.arange(len(names))
        parts = sorted(sorted(order[fold::folds]) for fold in range(folds))
        return [_split(experiment, np.isin(keys, one), [names[at] for at in one]) for one in parts]
    keys = people.person if unit == "participants" else np.arange(len(people.person))
    done: list[set[str]] = [set() for _ in order]
    for key, condition in zip(keys.tolist(), people.condition.tolist(), strict=True):
        done[key].add(names[condition])
    # Dealing out each group in turn gives every fold its share of every condition.
    order.sort(key=lambda member: sorted(done[member]))
    parts = [sorted(order[fold::folds]) for fold in range(folds)]
    named = unit == "participants"
    return [_split(experiment, np.isin(keys, p), [str(n + 1) for n in p if named]) for p in parts]


def _refuse_leaks(experiment: Experiment, unit: str) -> None:
    options = experiment.definition.get("human", {}).get("data", {})
    if used := [key for key in _LEAKS.get(unit, ()) if options.get(key)]:
        raise GemsError(
            f"{listing(used)} under [human.data] would let held-out {unit} decide which rows are "
            "fitted. Use a fixed rule instead: trim for times, and exclude for participants."
        )


def _split(experiment: Experiment, held: np.ndarray, names: Sequence[str]) -> Split:
    trials = human_trials(experiment)

    def part(rows: np.ndarray) -> Experiment:
        if trials is not None:
            return with_humans(experiment, trials[rows])
        pairs = zip(experiment.conditions, rows, strict=True)
        return with_humans(experiment, {one.name: one.human for one, kept in pairs if kept})

    return Split(tuple(names), part(~held), part(held), held)
