"""An experiment as plain data, from which it is rebuilt with no other file."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from gems_lang.experiments.definition import Definition, Saved
from gems_lang.experiments.deriving import derived_tables, marked_as_derived
from gems_lang.experiments.experiment import Experiment, Operator
from gems_lang.experiments.keys import Table
from gems_lang.experiments.loading.build import STANDARD_TIMINGS, default_objective
from gems_lang.experiments.loading.layers import Layer, bundled_names
from gems_lang.experiments.loading.resolving import Resolver
from gems_lang.experiments.loading.upgrading import COPY_HEADING, from_format_1
from gems_lang.experiments.people.figures import saveable
from gems_lang.experiments.trials.folding import FEWEST_CLASSES
from gems_lang.language.program import Context

_FORMAT = 2
_NAME = "the saved experiment"


def to_dict(experiment: Experiment) -> Table:
    """An experiment as JSON-able data, from which `from_dict` rebuilds it with no other file."""
    origin, tables = experiment.origin, derived_tables(experiment)
    return ({"derived": tables} if tables else {}) | {
        "format": _FORMAT,
        "experiment": origin.experiment,
        "setting": origin.setting,
        "overrides": list(origin.overrides),
        "settings": list(experiment.settings),
        "definition": saveable(copy.deepcopy(experiment.definition)),
    }


def from_dict(
    data: Mapping[str, Any], *, operators: Iterable[Operator] = (), allow_code: bool = False
) -> Experiment:
    """The experiment that `to_dict` saved. Operators made with `@operator` must be passed again;
    the saved text of Python files runs only with `allow_code`."""
    from gems_lang.experiments.loading.validation import validated_saved

    saved = validated_saved(data, _FORMAT)
    origin = Context(saved["experiment"], saved["setting"], tuple(saved["overrides"]))
    values = from_format_1(saved["definition"]) if saved["format"] == 1 else saved["definition"]
    given = {one.name: one for one in operators}
    built = Resolver([Layer(values, _NAME)], saved=True).experiment(
        origin, (*saved["settings"],), given, allow_code
    )
    if saved["format"] == 1:
        built = _upgraded(built, saved)
    return marked_as_derived(built, saved.get("derived", ()))


def _upgraded(built: Experiment, saved: Saved) -> Experiment:
    """An experiment of format 1, stated as today's would be, so that the two can be equal."""
    definition, fixed = copy.copy(built.definition), built.fixed
    if len(built.trials) <= FEWEST_CLASSES:
        del definition["most_classes"]
    if default_objective(definition) == built.objective:
        definition["fitness"] = definition["fitness"].copy()
        del definition["fitness"]["objective"]
    if saved["experiment"] in bundled_names() and "timings" in definition:
        times = definition["timings"].items()
        definition["fitted"] = [name for name, ms in times if STANDARD_TIMINGS.get(name) == ms]
        fixed -= set(definition["fitted"])
    return replace(built, definition=definition, fixed=fixed)


def toml_text(definition: Definition, settings: Mapping[str, Table]) -> str:
    """An experiment file that holds a definition whole, with some settings of it."""
    import tomli_w

    own = {"settings": {name: _with_long_draws(one) for name, one in settings.items()}}
    whole = _with_long_draws(saveable(definition)) | (own if settings else {})
    return COPY_HEADING + tomli_w.dumps(whole)


def _with_long_draws(values: Table) -> Table:
    """The order of draws matters, and TOML writes a table's plain values before its subtables."""

    def long(entry: Table) -> Table:
        draws = entry.get("draw", {}).items()
        tables = {name: one if isinstance(one, dict) else {"from": one} for name, one in draws}
        return entry | {"draw": tables} if tables else entry

    if values and isinstance(values.get("trials"), list):
        return values | {"trials": [long(entry) for entry in values["trials"]]}
    return values
