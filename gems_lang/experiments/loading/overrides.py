"""Overrides: KEY=VALUE texts that change one value of a definition."""

from __future__ import annotations

import json
import numbers
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.experiments.keys import Table
from gems_lang.experiments.loading.layers import Layer

Overrides = Iterable[str] | Mapping[str, Any]

_FILE_KEYS = ("table", "search.grammar", "human.data.file", "operators.*.python")


def override_texts(overrides: Overrides) -> tuple[str, ...]:
    """Overrides as texts that mean the same from any folder."""
    if isinstance(overrides, Mapping):
        overrides = _texts(overrides)
    return tuple(map(_anchored, [overrides] if isinstance(overrides, str) else overrides))


def override_layers(texts: Iterable[str]) -> list[Layer]:
    """One layer for each override."""
    return [Layer(_table(text), f"--set {text}") for text in texts]


def _table(text: str) -> Table:
    key, value = _split(text)
    for part in reversed(_parts(key)):
        value = {part: value}
    return value


def _parts(key: str) -> list[str]:
    try:
        table, parts = tomllib.loads(f"{key} = 0"), []
    except (ValueError, RecursionError):
        return key.split(".")
    while isinstance(table, dict) and table:
        name, table = table.popitem()
        parts.append(name)
    return parts or [key]


def _split(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in str(text).partition("="))
    if not (key and equals and value):
        raise GemsError(f"an override is KEY=VALUE, as in timings.input=80, not {text!r}")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key, value


def _anchored(text: str) -> str:
    key, value = _split(text)
    if isinstance(value, str | list) and any(fnmatchcase(key, one) for one in _FILE_KEYS):
        return f"{key}={_toml(_absolute(value))}"
    return f"{key}={text.partition('=')[2].strip()}"


def _absolute(value: Any) -> Any:
    if isinstance(value, list):
        return [_absolute(one) for one in value]
    return str(Path(value).absolute()) if isinstance(value, str) else value


def _texts(values: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from _texts(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_toml(value)}"


def _toml(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, numbers.Real):
        return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_toml(str(k))}={_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, Iterable) and not isinstance(value, str):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(str(value), ensure_ascii=False)
