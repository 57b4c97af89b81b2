"""Check a definition against the schema, and word the first fault for a psychologist."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from typing_extensions import is_typeddict

from gems_lang.errors import GemsError, did_you_mean
from gems_lang.experiments.definition import Definition, Saved
from gems_lang.experiments.keys import Key, Mistake, Table, dotted, holds, listing, required
from gems_lang.experiments.loading.layers import TOP_KEYS
from gems_lang.experiments.loading.upgrading import REMOVED_FITNESS_KEYS

_EXPECTED = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list in [brackets]",
    "dict_type": "a table",
}


@cache
def _adapter(schema: type) -> TypeAdapter[Any]:
    extra: Any = "forbid" if schema is Definition else "ignore"
    return TypeAdapter(with_config(ConfigDict(extra=extra, strict=True))(schema))


def validated(values: Table) -> Definition:
    """Some values as a definition. Refuses unknown keys, wrong types and values out of range."""
    try:
        definition = _adapter(Definition).validate_python(values)
    except ValidationError as error:
        raise _mistake(error.errors(), values) from None
    required(values, "name", (), '"my-task"')
    required(values, "stimuli", (), "{ cue = { onset = 0, duration = 500 } }")
    required(values, "responses", (), '["left", "right"]')
    return definition


def validated_saved(data: object, newest: int) -> Saved:
    """Refuse data that `to_dict` did not write."""
    if isinstance(data, Mapping) and data.get("format", newest) not in range(1, newest + 1):
        raise GemsError(
            f"the saved experiment has format {data['format']}, and this version of gems reads "
            f"formats up to {newest}. Upgrade gems-lang."
        )
    try:
        return _adapter(Saved).validate_python(dict(data) if isinstance(data, Mapping) else data)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"the saved experiment is damaged: {dotted(fault['loc'])}: {fault['msg']}"
        raise GemsError(cause) from None


def _key(location: Key, definition: Table) -> Key:
    """A location without the names of union members that pydantic puts in it."""
    key: list[str | int] = []
    value: Any = definition
    for part in location:
        if holds(value, part):
            key.append(part)
            value = value[part]
    return tuple(key)


def _mistake(errors: list[Any], definition: Table) -> Mistake:
    faults = [(_key(error["loc"], definition), error) for error in errors[:100]]
    # Of a union's members, the one that got furthest is the one that the user meant.
    key = faults[0][0]
    for other, _ in faults:
        if other[: len(key)] == key:
            key = other
    here = [error for other, error in faults if other == key]
    specific = [error for error in here if error["type"] not in _EXPECTED]
    if specific:
        return Mistake(_cause(specific[0], key), key)
    kinds = dict.fromkeys(error["type"] for error in here)
    if "float_type" in kinds:
        kinds.pop("int_type", None)
    expected = " or ".join(map(_EXPECTED.__getitem__, kinds))
    return Mistake(f"expected {expected}, not {_shown(here[0]['input'])}", key)


def _shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else reprlib.repr(value)


def _cause(error: Any, key: Key) -> str:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if kind == "extra_forbidden" and key[-2:] in [("fitness", k) for k in REMOVED_FITNESS_KEYS]:
        return (
            "this key is gone. Delete it: the evidence objective, which is the default for several "
            "conditions, scores their differences."
        )
    if kind == "extra_forbidden":
        return f"unknown key.{_key_hint(key)}"
    if kind == "missing":
        return f"{error['loc'][-1]} is missing"
    if kind == "string_pattern_mismatch":
        form = '"file.py:function"' if key[-1] == "python" else "letters, digits and hyphens"
        form = "base 64" if "thumbnails" in key else form
        return f"expected {form}, not {_shown(value)}"
    if kind == "too_long":
        return f"at most {context['max_length']:,} entries are allowed, not {len(value):,}"
    if kind == "too_short":
        return f"give at least {context['min_length']}, not {len(value)}"
    cause = f"{error['msg'].replace('Input should', 'this should')}, not {_shown(value)}."
    if kind == "literal_error":
        return cause + did_you_mean(str(value), context["expected"].split("'")[1::2])
    if context.get("le") == 1 and 1 < value <= 100:
        return f"{cause} Did you mean the proportion {value / 100:g}?"
    return cause


def _tables(annotation: Any, key: Key = ()) -> Iterator[tuple[Key, list[str]]]:
    """Each table of the schema: its key, with * for any name or index, and the keys in it."""
    if is_typeddict(annotation):
        yield key, list(annotation.__annotations__)
        for name, inner in annotation.__annotations__.items():
            yield from _tables(inner, (*key, name))
    for inner in get_args(annotation):
        yield from _tables(inner, (*key, "*") if get_origin(annotation) in (dict, list) else key)


def _key_hint(key: Key) -> str:
    word, parent = str(key[-1]), key[:-1]
    tables = dict(_tables(Definition))
    tables[()] += TOP_KEYS
    known = next(
        names
        for pattern, names in tables.items()
        if len(pattern) == len(parent)
        and all(wanted in ("*", part) for wanted, part in zip(pattern, parent, strict=True))
    )
    if word in TOP_KEYS and not parent:
        return " It can only stand at the top level of a file."
    homes = [pattern for pattern, names in tables.items() if word in names]
    if () in homes:
        return " It belongs at the top of the file, above the first [table]."
    if hint := did_you_mean(word, known):
        return hint
    if homes:
        return f" It belongs under [{dotted(homes[0]).replace('*', 'NAME')}]."
    return f" The keys here are: {listing(known)}."
