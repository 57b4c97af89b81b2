"""Overrides: values that replace those of a definition, as KEY=VALUE texts or in a mapping."""

from __future__ import annotations

import numbers
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.experiments.keys import as_list, leaves, toml
from gems_lang.experiments.loading.layers import Layer
from gems_lang.experiments.people.options import pseudonym

Overrides = Iterable[str] | Mapping[str, Any]

_FILE_KEYS = (
    "table",
    "search.grammar",
    "human.data.file",
    "operators.*.python",
    "likeness.pictures",
    "likeness.table",
)


@dataclass(frozen=True)
class Override:
    """A key's new value, and the text by which a model file or a command gives it."""

    key: str
    value: Any
    text: str

    def shared_text(self, definition: Mapping[str, Any]) -> str:
        """The text for a model file, which may be passed on and so names no participant."""
        trials = definition.get("human", {}).get("trials")
        people = as_list((getattr(trials, "source", None) or {}).get("participant", []))
        hidden = _without_labels(_parts(self.key), self.value, people)
        return self.text if hidden == self.value else _of(self.key, hidden).text

    def layer(self) -> Layer:
        """The layer that makes the change."""
        value = self.value
        for part in reversed(_parts(self.key)):
            value = {part: value}
        return Layer(value, f"--set {self.text}")


def overrides_of(given: Overrides) -> list[Override]:
    """Some overrides, such that they mean the same from any folder."""
    if isinstance(given, Mapping):
        return [_anchored(_of(key, _plain(value))) for key, value in leaves(given)]
    return [_anchored(_parsed(text)) for text in ([given] if isinstance(given, str) else given)]


def override_texts(given: Overrides) -> tuple[str, ...]:
    """Overrides as texts that mean the same from any folder."""
    return tuple(one.text for one in overrides_of(given))


def override_layers(given: Overrides) -> list[Layer]:
    """One layer for each override."""
    return [one.layer() for one in overrides_of(given)]


def _without_labels(key: list[str], value: Any, people: list[str]) -> Any:
    if isinstance(value, dict):
        return {name: _without_labels([*key, name], one, people) for name, one in value.items()}
    match key:
        case ["human", "data", "exclude"]:
            has_labels = True
        case ["human", "data", "keep" | "drop", column]:
            from gems_lang.experiments.people.reading.software import names_people

            has_labels = names_people(column, people)
        case _:
            has_labels = False
    if not has_labels or value is False:
        return value
    return [one if one == "" else pseudonym(one) for one in as_list(value)]


def _parts(key: str) -> list[str]:
    if not set(key) & set("\"' "):
        return key.split(".")
    try:
        table, parts = tomllib.loads(f"{key} = 0"), []
    except (ValueError, RecursionError):
        return key.split(".")
    while isinstance(table, dict) and table:
        name, table = table.popitem()
        parts.append(name)
    return parts or [key]


def _parsed(text: str) -> Override:
    key, equals, value = (part.strip() for part in str(text).partition("="))
    if not (key and equals and value):
        raise GemsError(f"an override is KEY=VALUE, as in timings.input=80, not {text!r}")
    try:
        return Override(key, tomllib.loads(f"value = {value}")["value"], f"{key}={value}")
    except (ValueError, RecursionError):
        return Override(key, value, f"{key}={value}")


def _of(key: str, value: Any) -> Override:
    return Override(key, value, f"{key}={toml(value, compact=True)}")


def _anchored(override: Override) -> Override:
    value = _absolute(override.key, override.value)
    return override if value is override.value else _of(override.key, value)


def _absolute(key: str, value: Any) -> Any:
    """A value with the files in it named in full; the very same value if it names none."""
    if isinstance(value, dict):
        table = {name: _absolute(f"{key}.{name}", one) for name, one in value.items()}
        return value if table == value else table
    if not any(fnmatchcase(key, one) for one in _FILE_KEYS):
        return value
    if isinstance(value, list):
        return [_absolute(key, one) for one in value]
    return str(Path(value).absolute()) if isinstance(value, str) else value


def _plain(value: Any) -> Any:
    """A value in the types that a file would give, where it is a tuple, a path or NumPy's."""
    if isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(one) for key, one in value.items()}
    return [*map(_plain, value)] if isinstance(value, Iterable) else str(value)
