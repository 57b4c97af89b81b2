"""Keys of an experiment's definition, and mistakes that are known by their key."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from gems_lang.errors import GemsError, did_you_mean

Table = dict[str, Any]
"""Values that are not yet, or no longer, a typed definition: as files and JSON hold them."""

Key = tuple[str | int, ...]
Name = TypeVar("Name")

_MOST_LISTED = 12


class Mistake(GemsError):
    """A fault at a key. Loading turns it into an error at the file and line that set the key."""

    def __init__(self, cause: str, key: Key = ()) -> None:
        super().__init__(cause)
        self.key = key


def dotted(key: Key) -> str:
    """A key as users read it. Entries of a list count from 1: trials[2].show."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key)
    return "".join(parts).removeprefix(".")


def holds(value: object, part: str | int) -> bool:
    """Whether a table or list has an entry of this name or index."""
    if isinstance(value, list):
        return part in range(len(value))
    return isinstance(value, dict) and part in value


def listing(names: Iterable[object]) -> str:
    """The first few names, with commas."""
    words = [str(name) for name in names]
    return ", ".join(words[:_MOST_LISTED]) + (", …" if len(words) > _MOST_LISTED else "")


def suggestion(word: object, known: Collection[object]) -> str:
    """A sentence to append: the closest known word, or else the choices."""
    if not known:
        return " There are none."
    return did_you_mean(str(word), map(str, known)) or f" Choose from: {listing(known)}."


def choose(name: object, known: Collection[Name], what: str, key: Key = ()) -> Name:
    """The known name that `name` stands for, whatever its letter case."""
    alike = [one for one in known if str(one).casefold() == str(name).casefold()]
    if alike:
        return next((one for one in alike if one == name), alike[0])
    cause = f"unknown {what} {name}.{suggestion(name, known)}"
    raise Mistake(cause, key) if key else GemsError(cause)


def required(table: Mapping[str, object], name: str, key: Key, example: str) -> Any:
    """The value of a key that must be there."""
    if name not in table:
        raise Mistake(f"{name} is missing. Add it, as in: {name} = {example}", key)
    return table[name]


def only_one(table: Mapping[str, object], names: tuple[str, ...], key: Key) -> str:
    """Which of several alternative keys a table has."""
    given = [name for name in names if name in table]
    if len(given) != 1:
        raise Mistake(f"give exactly one of: {listing(names)}", key)
    return given[0]


def refuse_others(
    table: Mapping[str, object], allowed: Collection[str], key: Key, kind: str
) -> None:
    """Refuse keys that would have no effect on this kind of entry."""
    for name in table:
        if name not in allowed:
            raise Mistake(f"{kind} takes no {name}. It takes: {listing(allowed)}.", (*key, name))


def refuse_repeats(names: Iterable[object], key: Key) -> None:
    """Refuse a list that holds a name twice."""
    seen = set()
    for name in names:
        if name in seen:
            raise Mistake(f"{name} is there twice. Remove or rename one.", key)
        seen.add(name)


def as_list(value: Any) -> list[Any]:
    """A value that may be written alone or as a list."""
    return value if isinstance(value, list) else [value]


def leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of some nested tables, under its dotted key. An empty table is a value."""
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def toml(value: object, compact: bool = False) -> str:
    """A value as a line of an experiment file holds it; or without spaces, as a model file does."""
    if isinstance(value, dict) and compact:
        return "{" + ",".join(f"{toml(k)}={toml(v, compact)}" for k, v in value.items()) + "}"
    if isinstance(value, dict):
        pairs = (f"{_toml_key(str(name))} = {toml(one)}" for name, one in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return "[" + ("," if compact else ", ").join(toml(one, compact) for one in value) + "]"
    if isinstance(value, float):
        return str(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _toml_key(name: str) -> str:
    """A name as it stands before an equals sign."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml(name)
