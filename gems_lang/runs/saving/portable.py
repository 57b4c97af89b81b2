"""A user's experiment as one TOML text, so that a results folder needs no file outside it."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath

from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.layers import (
    BUNDLED,
    Layer,
    find_file,
    merged,
    read_layers,
    with_setting,
)
from gems_lang.experiments.loading.overrides import override_layers
from gems_lang.experiments.loading.resolving import Resolver
from gems_lang.experiments.loading.saving import toml_text
from gems_lang.experiments.loading.upgrading import COPY
from gems_lang.language.program import Context
from gems_lang.machine.tables import user_operators

_NOT_COMPARED = ("name", "description", "origin", "settings", "definition", "search")


def portable(experiment: Experiment) -> tuple[str | None, Context]:
    """A TOML text, and the context that names its file and scores models as `experiment` does.

    The text is None if a bundled experiment serves. It keeps the file's other settings if it can;
    for an experiment derived in Python, or whose file has since changed, it holds this one alone.
    """
    text, context = _portable(experiment, replace(experiment.origin, derived=""))
    return text, context if text is None else replace(context, experiment=_name_of(text))


def _name_of(text: str) -> str:
    return f"experiment-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}.toml"


@lru_cache(maxsize=256)
def _portable(experiment: Experiment, origin: Context) -> tuple[str | None, Context]:
    with suppress(GemsError):
        path = find_file(origin.experiment)
        files = [*read_layers(path), Layer({"name": experiment.name}, str(path))]
        if path.parent == BUNDLED and _gives(files, experiment):
            return None, origin
        if path.match(COPY):
            # This may have come with someone else's results, so nothing that it names is read.
            is_whole = len(files) == 2 and path.name == _name_of(files[0].text)
            if is_whole and _gives(files, experiment):
                return files[0].text, origin
            return _alone(experiment)
        if _has_left_its_data(files, experiment):
            return _alone(experiment)
        settings = merged([Layer({"settings": f.values.get("settings", {})}, "") for f in files])
        shared = {key: one for key, one in settings["settings"].items() if not _is_private(one)}
        whole = _assemble(files, Context(), experiment).definition
        if _gives([Layer({**whole, "settings": shared}, str(path), path.parent)], experiment):
            return toml_text(whole, shared), origin
    return _alone(experiment)


def _is_private(values: object) -> bool:
    """Whether a setting names people's data or a full path, neither of which can be shared."""
    if isinstance(values, dict):
        return "data" in (values.get("human") or ()) or any(map(_is_private, values.values()))
    return isinstance(values, str) and PurePath(values).is_absolute()


def _has_left_its_data(files: Sequence[Layer], experiment: Experiment) -> bool:
    """Whether the files name human data that the experiment does not use. This spares a study
    from reading them again for each participant."""
    origin = experiment.origin
    layers = with_setting(files, origin.setting)[0] + override_layers(origin.overrides)
    named, used = (one.get("human", {}) for one in (merged(layers), experiment.definition))
    return "data" in named and "data" not in used


def _alone(experiment: Experiment) -> tuple[str, Context]:
    origin = experiment.origin
    text = toml_text(experiment.definition, {origin.setting: {}})
    return text, Context(origin.experiment, origin.setting)


def _gives(files: Sequence[Layer], experiment: Experiment) -> bool:
    """Whether some layers give an experiment without reading any file."""
    try:
        built = _assemble(files, experiment.origin, experiment, saved=True)
    except GemsError:
        return False
    compared = (name for name in Experiment.__annotations__ if name not in _NOT_COMPARED)
    return all(getattr(built, name) == getattr(experiment, name) for name in compared)


def _assemble(
    files: Sequence[Layer], origin: Context, like: Experiment, saved: bool = False
) -> Experiment:
    layers, settings, _ = with_setting(files, origin.setting)
    given = {one.name: one for one in user_operators(like)}
    resolver = Resolver(layers + override_layers(origin.overrides), saved)
    return resolver.experiment(origin, settings, given, allow_code=False)
