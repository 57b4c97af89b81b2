"""Models as JSON objects: {"program": ..., "experiment": ..., "setting": ..., "times": ...}."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from gems_lang.errors import GemsError, did_you_mean
from gems_lang.language.headers import VALUE_READERS, checked_field, context_of
from gems_lang.language.program import Program
from gems_lang.language.reading.data import Datum
from gems_lang.language.reading.reader import Reader
from gems_lang.language.reading.sources import Passage


@dataclass
class JsonReader(Reader):
    """Reads objects and strings too. `parse` reads the program in a string."""

    folder: Path | None
    parse: Callable[[Passage], Program]

    def is_record(self, datum: Datum) -> bool:
        return datum.members is not None or "(" in datum.token

    def model(self, root: Datum) -> Program:
        """The model that an array, object or string holds. Keys such as scores are ignored."""
        if not self.is_record(root):
            return self.program(root)
        members = {"program": root} if root.members is None else self._members(root)
        if "program" not in members:
            hint = ' Is "program" misspelt?' if did_you_mean("program", members) else ""
            raise self.fault(f'this JSON object has no "program".{hint}', root.token)
        fields: dict[str, str] = {
            key: self._value(members[key].token, partial(checked_field, key))
            for key in ("format", "experiment", "setting", "derived")
            if key in members
        }
        overrides = members.get("overrides", Datum(None, items=()))
        if overrides.items is None:
            raise self.fault('"overrides" is a list of "KEY=VALUE" strings', overrides.token)
        sets = [self._value(item.token, partial(checked_field, "set")) for item in overrides.items]
        own = {kind: self._values(kind, members[kind]) for kind in VALUE_READERS if kind in members}
        program = self._program(members["program"])
        context = context_of(fields, sets, self.folder) or program.context
        return program.with_context(context).with_values(**own)

    def _values(self, kind: str, datum: Datum) -> dict[str, Any]:
        if datum.members is None:
            raise self.fault(f'"{kind}" is an object of names and numbers', datum.token)
        members = self._members(datum, keep_nulls=kind == "parameters")
        return {name: self._value(one.token, VALUE_READERS[kind]) for name, one in members.items()}

    def _program(self, datum: Datum) -> Program:
        token = datum.token
        if not token.startswith('"'):
            return self.program(datum)
        # Line breaks in the string are not lines of the file.
        text = self._value(token)
        if "\n" in text and ";" not in text:
            text = text.replace("\n", "  ")
        return self.parse(self.passage.part(text, token.line, token.column + 1))

    def _members(self, record: Datum, keep_nulls: bool = False) -> dict[str, Datum]:
        found = {}
        for token, value in record.members or ():
            if (key := self._value(token)) in found:
                raise self.fault(f"{token} is given twice", token)
            if keep_nulls or value.token != "null":
                found[key] = value
        return found

    def _value(self, token: Any, read: Callable[[str], Any] = str) -> Any:
        """What `read` makes of a string's or a number's text."""
        if token.type != "NAME":
            raise self.fault("expected a string or a number", token)
        try:
            return read(json.loads(token) if token.startswith('"') else str(token))
        except json.JSONDecodeError as error:
            raise self.fault(f"this is not a JSON string: {error.msg}", token) from None
        except GemsError as error:
            raise self.fault(error.cause, token) from None
