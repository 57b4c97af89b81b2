"""Get an experiment: by name, from a file, or for a model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import derive_again, noting
from gems_lang.experiments.experiment import Experiment, LoadedContext, Operator
from gems_lang.experiments.loading.layers import (
    BUNDLED,
    Layer,
    bundled_names,
    find_file,
    read_layers,
    with_setting,
)
from gems_lang.experiments.loading.overrides import Override, Overrides, overrides_of
from gems_lang.experiments.loading.resolving import Resolver
from gems_lang.experiments.operators.custom import declaration
from gems_lang.language.program import Context, Parameters, Program, Times

_DEFAULT = Context()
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
    return _load(source, setting, overrides_of(overrides), list(operators), allow_code)[0]


def _load(
    source: str | Path,
    setting: str,
    overrides: list[Override],
    operators: list[Operator],
    allow_code: bool,
) -> tuple[Experiment, list[Path]]:
    path = find_file(source)
    files = read_layers(path)
    own = {"name": path.stem, "description": "", **files[-1].values}
    layers, settings, setting = with_setting([*files[:-1], replace(files[-1], values=own)], setting)
    if entries := dict(map(declaration, operators)):
        layers.append(Layer({"operators": entries}, "operators=[...]"))
    given = {one.name: one for one in operators}
    origin = Context(path.stem if path.parent == BUNDLED else str(path), setting)
    resolver = Resolver(layers + [one.layer() for one in overrides])
    loaded = noting(resolver.experiment(origin, settings, given, allow_code), overrides)
    if not all(layer.is_bundled for layer in resolver.layers):
        resolver.check_origin(loaded)
    read = [*(Path(layer.name) for layer in files), *resolver.files]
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
    is_bundled = context.experiment in bundled_names() and not context.overrides
    entry = _cache_entry(context, allow_code, is_bundled or Path.cwd())
    if not entry or any(_stamp(file) != stamp for file, stamp in entry["stamps"]):
        files: list[Path] = []

        def named(overrides: tuple[str, ...]) -> Experiment:
            changes = overrides_of(overrides)
            loaded, read = _load(context.experiment, context.setting, changes, [], allow_code)
            files.extend(read)
            return loaded

        loaded = derive_again(context, named) if context.derived else named(context.overrides)
        entry.update(experiment=loaded, stamps=[(file, _stamp(file)) for file in files])
    return entry["experiment"]


def _stamp(file: Path) -> object:
    try:
        status = file.stat()
        if file.is_file() and status.st_size <= _SMALL_FILE:
            return file.read_bytes()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
