"""Get an experiment: by name, from a file, for a model, from saved data, or from another one."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.experiments.custom import declaration
from gems_lang.experiments.deriving import derive_again, derived_tables, marked_as_derived
from gems_lang.experiments.keys import Table
from gems_lang.experiments.loading.layers import (
    BUNDLED,
    Layer,
    bundled_names,
    find_file,
    read_layers,
    with_setting,
)
from gems_lang.experiments.loading.overrides import Overrides, override_layers, override_texts
from gems_lang.experiments.loading.resolving import Assembly
from gems_lang.experiments.model import Experiment, LoadedContext, Operator
from gems_lang.experiments.people.figures import saveable
from gems_lang.language.program import Context, Parameters, Program, Times

_DEFAULT = Context()
_FORMAT = 1
# A small file is compared by content, since two quick edits can share a time stamp.
_SMALL_FILE = 1 << 16


def experiment(
    source: str | Path = _DEFAULT.experiment,
    setting: str = _DEFAULT.setting,
    overrides: Overrides = (),
    *,
    operators: Iterable[Operator] = (),
    allow_code: bool = False,
) -> Experiment:
    """A bundled experiment or a TOML file, under one of its settings.

    `overrides` are KEY=VALUE texts or a mapping, such as {"timings.input": 80}. `operators` are
    made with `@operator`. Python files that the experiment names run only with `allow_code`.
    """
    return _load(source, setting, override_texts(overrides), list(operators), allow_code)[0]


def _load(
    source: str | Path,
    setting: str,
    overrides: tuple[str, ...],
    operators: list[Operator],
    allow_code: bool,
) -> tuple[Experiment, list[Path]]:
    path = find_file(source)
    files = read_layers(path)
    own = {"name": path.stem, "description": ""} | files[-1].values
    layers, settings, setting = with_setting([*files[:-1], replace(files[-1], values=own)], setting)
    declared = [declaration(one) for one in operators]
    given = {one.name: one for one in operators}
    if operators:
        entries = {one.name: entry for one, entry in zip(operators, declared, strict=True)}
        layers.append(Layer({"operators": entries}, "operators=[...]"))
    origin = Context(path.stem if path.parent == BUNDLED else str(path), setting, overrides)
    assembly = Assembly(layers + override_layers(overrides))
    loaded = assembly.experiment(origin, settings, given, allow_code)
    read = [*(Path(layer.name) for layer in files), *assembly.files]
    return loaded, [file for file in read if file.parent != BUNDLED]


def experiment_for(
    program: Program, given: Experiment | str | Path | None = None, *, allow_code: bool = False
) -> Experiment:
    """The experiment to run a model in: `given`, or else the model's own, or else the default;
    with the model's own operator times and parameters, if it has any."""
    context = program.context or _DEFAULT
    if isinstance(given, Experiment):
        found = given
    elif isinstance(given, str | Path):
        found = _current(Context(str(given)), allow_code)
    elif given is not None:
        raise GemsError(f"expected an experiment, its name or its file, not {type(given).__name__}")
    else:
        found = (
            context.loaded if isinstance(context, LoadedContext) else _current(context, allow_code)
        )
    if program.times or program.parameters:
        return _with_values(found, found.origin, program.times, program.parameters)
    return found


@lru_cache(maxsize=256)
def _with_values(
    base: Experiment, origin: Context, times: Times, parameters: Parameters
) -> Experiment:
    # The values belong to the model, so they are no part of where the experiment came from.
    return replace(base.with_timings(dict(times)), origin=origin, parameters=dict(parameters))


@lru_cache(maxsize=64)
def _cache_entry(*request: object) -> dict[str, Any]:
    return {}


def _current(context: Context, allow_code: bool) -> Experiment:
    """A cached experiment, loaded again if any of its files has changed."""
    is_bundled = context.experiment in _bundled() and not context.overrides
    entry = _cache_entry(context, allow_code, is_bundled or Path.cwd())
    if not entry or any(_stamp(file) != stamp for file, stamp in entry["stamps"]):
        files: list[Path] = []

        def named(overrides: tuple[str, ...]) -> Experiment:
            texts = override_texts(overrides)
            loaded, read = _load(context.experiment, context.setting, texts, [], allow_code)
            files.extend(read)
            return loaded

        loaded = derive_again(context, named) if context.derived else named(context.overrides)
        entry.update(experiment=loaded, stamps=[(file, _stamp(file)) for file in files])
    return entry["experiment"]


@lru_cache(maxsize=1)
def _bundled() -> frozenset[str]:
    return frozenset(bundled_names())


def _stamp(file: Path) -> object:
    try:
        status = file.stat()
        if file.is_file() and status.st_size <= _SMALL_FILE:
            return file.read_bytes()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def to_dict(experiment: Experiment) -> Table:
    """An experiment as JSON-able data, from which `from_dict` rebuilds it with no other file."""
    origin, tables = experiment.origin, derived_tables(experiment)
    return ({"derived": tables} if tables else {}) | {
        "format": _FORMAT,
        "experiment": origin.experiment,
        "setting": origin.setting,
        "overrides": list(origin.overrides),
        "settings": list(experiment.settings),
        "definition": copy.deepcopy(saveable(experiment.definition)),
    }


def from_dict(
    data: Mapping[str, Any], *, operators: Iterable[Operator] = (), allow_code: bool = False
) -> Experiment:
    """The experiment that `to_dict` saved. Operators made with `@operator` must be passed again;
    the saved text of Python files runs only with `allow_code`."""
    from gems_lang.experiments.loading.validation import validate_saved

    validate_saved(data, _FORMAT)
    origin = Context(data["experiment"], data["setting"], tuple(data["overrides"]))
    assembly = Assembly([Layer(data["definition"], "the saved experiment")], saved=True)
    given = {one.name: one for one in operators}
    built = assembly.experiment(origin, tuple(data["settings"]), given, allow_code)
    return marked_as_derived(built, data.get("derived", ()))
