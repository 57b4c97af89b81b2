"""Models as JSON objects: {"program": ..., "experiment": ..., "setting": ..., "times": ...}."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from gems_lang.errors import GemsError, did_you_mean
from gems_lang.language.headers import VALUE_READERS, checked_field, context_of
from gems_lang.language.program import Program
from gems_lang.language.reading.data import Datum
from gems_lang.language.reading.reader import Reader
from gems_lang.language.reading.sources import Passage

T = TypeVar("T")


def read_record(
    record: Datum, reader: Reader, folder: Path | None, parse: Callable[[Passage], Program]
) -> Program:
    """The model that a JSON object or string holds. Other keys, such as scores, are ignored."""
    members = {"program": record} if record.members is None else _members(record, reader)
    if "program" not in members:
        hint = ' Is "program" misspelt?' if did_you_mean("program", members) else ""
        raise reader.fault(f'this JSON object has no "program".{hint}', record.token)
    fields: dict[str, str] = {
        key: _value(members[key], reader, checked_field, key)
        for key in ("format", "experiment", "setting", "derived")
        if key in members
    }
    overrides = members.get("overrides")
    if overrides and overrides.items is None:
        raise reader.fault('"overrides" is a list of "KEY=VALUE" strings', overrides.token)
    sets = [_value(item, reader, checked_field, "set") for item in _items(overrides)]
    own = {kind: _own_values(kind, members.get(kind), reader) for kind in VALUE_READERS}
    program = _program(members["program"], reader, parse)
    return program.with_context(context_of(fields, sets, folder)).with_values(**own)


def _own_values(kind: str, datum: Datum | None, reader: Reader) -> dict[str, Any]:
    if datum is None:
        return {}
    if datum.members is None:
        raise reader.fault(f'"{kind}" is an object of names and numbers', datum.token)
    members = _members(datum, reader, keep_nulls=kind == "parameters")
    return {name: _value(value, reader, VALUE_READERS[kind]) for name, value in members.items()}


def _program(datum: Datum, reader: Reader, parse: Callable[[Passage], Program]) -> Program:
    token = datum.token
    if not token.startswith('"'):
        return reader.program(datum)
    # Line breaks in the string are not lines of the file.
    text = _text(datum, reader)
    if "\n" in text and ";" not in text:
        text = text.replace("\n", "  ")
    return parse(reader.passage.part(text, token.line, token.column + 1))


def _items(datum: Datum | None) -> list[Datum]:
    return list(datum.items or ()) if datum else []


def _members(record: Datum, reader: Reader, keep_nulls: bool = False) -> dict[str, Datum]:
    found = {}
    for token, value in record.members or ():
        key = _text(Datum(token), reader)
        if key in found:
            raise reader.fault(f"{token} is given twice", token)
        if keep_nulls or value.token != "null":
            found[key] = value
    return found


def _value(datum: Datum, reader: Reader, check: Callable[..., T], *key: str) -> T:
    text = _text(datum, reader)
    try:
        return check(*key, text)
    except GemsError as error:
        raise reader.fault(error.cause, datum.token) from None


def _text(datum: Datum, reader: Reader) -> str:
    token = datum.token
    if token.type != "NAME":
        raise reader.fault("expected a string or a number", token)
    try:
        return json.loads(token) if token.startswith('"') else str(token)
    except json.JSONDecodeError as error:
        raise reader.fault(f"this is not a JSON string: {error.msg}", token) from None
