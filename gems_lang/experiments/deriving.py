"""Experiments derived from another: other values, other people, or fewer conditions."""

from __future__ import annotations

import json
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from gems_lang.errors import GemsError
from gems_lang.experiments.definition import Definition, FiguresTable, Row
from gems_lang.experiments.experiment import Experiment, Human
from gems_lang.experiments.items import WITHHOLD
from gems_lang.experiments.keys import Table, choose
from gems_lang.experiments.loading.layers import Layer
from gems_lang.experiments.loading.overrides import Override, Overrides, overrides_of
from gems_lang.experiments.loading.resolving import Resolver
from gems_lang.experiments.people.figures import saveable
from gems_lang.experiments.trials.blocks import displays_of
from gems_lang.language.program import Context

if TYPE_CHECKING:
    from pandas import DataFrame

Keys = TypeVar("Keys", bound=Mapping[str, object])

_METHOD = ("statistic", "correct_only")
_DERIVED = {"human", "keep"}


def _rebuilt(
    experiment: Experiment, definition: Mapping[str, Any], overrides: Sequence[Override] = ()
) -> Experiment:
    given = {name: one for name, one in experiment.operators.items() if one.function}
    # An override of [human.data] or [likeness] reads the files again.
    values, human = dict(definition), definition.get("human", {})
    if "data" in human and (source := getattr(human.get("trials"), "source", None)):
        values["human"] = human | {"data": source}
    if experiment.likeness:
        values["likeness"] = {**values["likeness"], **experiment.likeness.files}
    resolver = Resolver([Layer(values, experiment.name), *(one.layer() for one in overrides)])
    built = resolver.experiment(experiment.origin, experiment.settings, given, allow_code=False)
    return noting(built, overrides)


def noting(experiment: Experiment, overrides: Sequence[Override]) -> Experiment:
    """The experiment, with an origin that tells of some overrides that went into it."""
    origin, texts = experiment.origin, [one.shared_text(experiment.definition) for one in overrides]
    told = replace(origin, overrides=(*origin.overrides, *texts))
    return replace(experiment, origin=told) if texts else experiment


def _with_own_trials(experiment: Experiment) -> Definition:
    """The definition, with a trial table if only the human data say what was shown. So other
    people meet the same trials, and a condition that they did not do still has some."""
    definition = experiment.definition
    if not experiment.display_trials or definition.keys() & {"trials", "table"}:
        return definition
    weights: Counter[int] = Counter()
    for display, at in zip(displays_of(definition), experiment.display_trials, strict=True):
        weights[at] += display.count
    responses = (WITHHOLD, *experiment.responses)
    rows: list[Row] = []
    for at, weight in sorted(weights.items()):
        trial = experiment.trials[at]
        row: Row = {
            s.name: list(own) for s, own in zip(experiment.stimuli, trial.shown, strict=True)
        }
        name = experiment.conditions[trial.condition].name
        rows.append(
            row | {"condition": name, "correct": responses[trial.correct], "weight": weight}
        )
    return definition | {"table": rows}


def derived_tables(experiment: Experiment) -> list[str]:
    """The tables in which an experiment departs from the one that its origin names."""
    return sorted(json.loads(experiment.origin.derived or "{}").keys() - {"after"})


def marked_as_derived(experiment: Experiment, tables: Iterable[str]) -> Experiment:
    """The experiment, with these tables in its origin, so that a model file can hold them."""
    own: Table = {name: experiment.definition.get(name, {}) for name in sorted(tables)}
    if not own:
        return experiment
    if "human" in own:
        own["human"] = {key: value for key, value in own["human"].items() if key != "credit"}
        own = saveable(own)
    text = json.dumps({"after": len(experiment.origin.overrides)} | own, separators=(",", ":"))
    return replace(experiment, origin=replace(experiment.origin, derived=text))


def derive_again(origin: Context, load: Callable[[tuple[str, ...]], Experiment]) -> Experiment:
    """The derived experiment of a model file. `load` gives the named one, under some overrides."""
    try:
        tables = json.loads(origin.derived)
        after = operator.index(tables.pop("after"))
        if not tables.keys() <= _DERIVED or tables.get("human", {}).keys() & {"data", "columns"}:
            raise KeyError
        kept = list(map(str.strip, tables.get("keep", ())))
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        raise GemsError("the value of derived is damaged, or was not written by gems") from None
    base = load(origin.overrides[:after])
    if tables.keys() == {"keep"}:
        built = with_conditions(base, kept)
    else:
        built = _rebuilt(base, {**_with_own_trials(base), **tables})
    changed = with_overrides(built, origin.overrides[after:])
    return replace(changed, origin=replace(changed.origin, derived=origin.derived))


def with_overrides(experiment: Experiment, overrides: Overrides) -> Experiment:
    """The experiment with some values changed, by KEY=VALUE texts or a mapping."""
    changes = overrides_of(overrides)
    if not changes:
        return experiment
    # Without its human data, an experiment that took its trials from them would have none.
    drops_data = any(one.key == "human" and one.value is False for one in changes)
    definition = _with_own_trials(experiment) if drops_data else experiment.definition
    return _rebuilt(experiment, definition, changes)


def human_trials(experiment: Experiment) -> DataFrame | None:
    """The trials behind the human figures, if the experiment has them: a row for each, with
    participant, condition, correct and response_time (in ms; NaN where there was no response)."""
    trials = experiment.definition.get("human", {}).get("trials")
    return None if trials is None else trials.to_frame()


def with_humans(
    experiment: Experiment,
    humans: Mapping[str, Human | Mapping[str, float]] | DataFrame,
) -> Experiment:
    """The experiment fitted to other people.

    `humans` gives figures by condition, or is a table like that of `human_trials`. Conditions
    that it leaves out get no figures.
    """
    names = [one.name for one in experiment.conditions]
    old = experiment.definition.get("human", {})
    human = _part(old, *_METHOD)
    if isinstance(humans, Mapping):
        human["conditions"] = {
            choose(name, names, "condition"): _figures(one) for name, one in humans.items()
        }
    else:
        from gems_lang.experiments.people.records import from_frame

        displays = old["trials"].displays if "trials" in old else ()
        shown = [name for one in displays[:1] for name, _ in one.cells]
        human["trials"] = from_frame(humans, names, experiment.responses, shown)
    definition = _with_own_trials(experiment) | {"human": human}
    return marked_as_derived(
        _rebuilt(experiment, definition), {*derived_tables(experiment), "human"}
    )


def _part(table: Keys, *keys: str) -> Keys:
    """A table with only these of its keys."""
    return cast(Keys, {key: value for key, value in table.items() if key in keys})


def _figures(human: Human | Mapping[str, float]) -> FiguresTable:
    figures: Mapping[str, Any] = asdict(human) if isinstance(human, Human) else human
    given = {name: float(value) for name, value in figures.items() if value is not None}
    return cast(FiguresTable, given)


def with_conditions(experiment: Experiment, names: Iterable[str]) -> Experiment:
    """The experiment with only these conditions, in its own order. The human data of the others
    are gone, and effects and the time scale come from what is left."""
    known = {one.name: one.human for one in experiment.conditions}
    wanted = {choose(name, known, "condition") for name in names}
    kept = [name for name in known if name in wanted]
    if not kept:
        raise GemsError("keep at least one condition")
    old = experiment.definition.get("human", {})
    human = _part(old, *_METHOD, "credit", "illustrative")
    if "trials" in old:
        human["trials"] = old["trials"]
    else:
        human["conditions"] = {name: _figures(known[name]) for name in kept}
    built = _rebuilt(experiment, experiment.definition | {"human": human, "keep": kept})
    return marked_as_derived(built, {*derived_tables(experiment), "keep"})
