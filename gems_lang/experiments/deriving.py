"""Experiments derived from another: other values, other people, or fewer conditions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from gems_lang.errors import GemsError
from gems_lang.experiments.keys import Table, choose
from gems_lang.experiments.loading.layers import Layer
from gems_lang.experiments.loading.overrides import Overrides, override_layers, override_texts
from gems_lang.experiments.loading.resolving import Assembly
from gems_lang.experiments.model import Experiment, Human

if TYPE_CHECKING:
    from pandas import DataFrame

_METHOD = ("statistic", "correct_only")


def _rebuilt(
    experiment: Experiment, definition: Table, overrides: tuple[str, ...] = ()
) -> Experiment:
    origin = replace(experiment.origin, overrides=experiment.origin.overrides + overrides)
    given = {name: one for name, one in experiment.operators.items() if one.function}
    assembly = Assembly([Layer(definition, experiment.name), *override_layers(overrides)])
    return assembly.experiment(origin, experiment.settings, given, allow_code=False)


def with_overrides(experiment: Experiment, overrides: Overrides) -> Experiment:
    """The experiment with some values changed, by KEY=VALUE texts or a mapping."""
    texts = override_texts(overrides)
    return _rebuilt(experiment, experiment.definition, texts) if texts else experiment


def human_trials(experiment: Experiment) -> DataFrame | None:
    """The trials behind the human figures, if the experiment has them: a row for each, with
    participant, condition, correct and response_time (in ms; NaN where there was no response)."""
    columns = experiment.definition.get("human", {}).get("trials")
    if columns is None:
        return None
    from gems_lang.experiments.people.statistics import as_frame

    return as_frame(columns)


def with_humans(
    experiment: Experiment,
    humans: Mapping[str, Human | Mapping[str, float]] | DataFrame,
    *,
    reliable_only: bool = False,
) -> Experiment:
    """The experiment fitted to other people.

    `humans` gives figures by condition, or is a table like that of `human_trials`. Conditions
    that it leaves out get no figures. With `reliable_only`, a declared effect or forced pattern
    is demanded only if the new data show it reliably. Otherwise a good model may show no more of
    the effect than those data allow.
    """
    names = [one.name for one in experiment.conditions]
    old = experiment.definition.get("human", {})
    human = {key: old[key] for key in _METHOD if key in old}
    if isinstance(humans, Mapping):
        human["conditions"] = {
            choose(name, names, "condition"): _figures(one) for name, one in humans.items()
        }
    else:
        from gems_lang.experiments.people.statistics import as_columns

        human["trials"] = as_columns(humans, names)
    definition = experiment.definition | {"human": human}
    if not reliable_only:
        return _rebuilt(experiment, definition)
    fitness = {k: v for k, v in definition.get("fitness", {}).items() if k != "patterns"}
    return _with_reliable_effects(_rebuilt(experiment, definition | {"fitness": fitness}))


def figures_only(experiment: Experiment, credit: str = "") -> Experiment:
    """The experiment without its trials, and with the same fitness. `credit` says whose figures
    they are."""
    human = {key: getattr(experiment, key) for key in _METHOD}
    human |= {"credit": credit} if credit else {}
    human["conditions"] = {one.name: _figures(one.human) for one in experiment.conditions}
    patterns = {"patterns": list(experiment.fitness.patterns)}
    fitness = experiment.definition.get("fitness", {}) | patterns
    return _rebuilt(experiment, experiment.definition | {"human": human, "fitness": fitness})


def _figures(human: Human | Mapping[str, float]) -> Table:
    figures: Mapping[str, Any] = asdict(human) if isinstance(human, Human) else human
    return {name: float(value) for name, value in figures.items() if value is not None}


def _with_reliable_effects(experiment: Experiment) -> Experiment:
    """Merely dropping an unreliable effect would let a model invent it at no cost."""
    from gems_lang.experiments.people.statistics import contrast_noise

    effects = {}
    for one in experiment.fitness.contrasts:
        table, noise = experiment.definition["effects"][one.name], contrast_noise(one, experiment)
        is_reliable = one.measure in experiment.fitness.patterns and abs(one.human) > (noise or 0)
        if is_reliable or "at_most" in table:
            effects[one.name] = table
        elif noise:
            form = {k: value for k, value in table.items() if k not in ("tolerance", "margin")}
            effects[one.name] = form | {"at_most": abs(one.human) + noise}
    if effects == experiment.definition.get("effects", {}):
        return experiment
    return _rebuilt(experiment, experiment.definition | {"effects": effects})


def with_conditions(experiment: Experiment, names: Iterable[str]) -> Experiment:
    """The experiment with only these conditions, in its own order. The human data of the others
    are gone, and patterns, effects and the time scale come from what is left."""
    known = {one.name: one.human for one in experiment.conditions}
    wanted = {choose(name, known, "condition") for name in names}
    kept = [name for name in known if name in wanted]
    if not kept:
        raise GemsError("keep at least one condition")
    old = experiment.definition.get("human", {})
    human = {key: old[key] for key in (*_METHOD, "credit", "illustrative") if key in old}
    if "trials" in old:
        human["trials"] = old["trials"]
    else:
        human["conditions"] = {name: _figures(known[name]) for name in kept}
    return _rebuilt(experiment, experiment.definition | {"human": human, "keep": kept})
