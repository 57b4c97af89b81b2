"""The comments that say which experiment models belong to, and a model's own values.

; gems: format=2 experiment=dmts setting=timings-1 set=timings.input=80
; gems: times input=80 stm=20
; gems: parameters residual=212.5 slip=0.02
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gems_lang.errors import GemsError, closest_or_all
from gems_lang.language.limits import MAX_NUMBER
from gems_lang.language.locations import found_path, written_path
from gems_lang.language.program import Context, Program
from gems_lang.language.reading.sources import Comment, Passage
from gems_lang.plumbing.text import File

_FORMATS = ("1", "2")
_KEYS = ("format", "experiment", "setting", "set", "derived")
_PREFIX = re.compile(r";+\s*gems\s*:\s*(?:(times|parameters)(?:\s+|$))?", re.IGNORECASE)
_OPENING = re.compile(r";++\s*+(\w++)\s*+([:=]?)\s*+(?:--)?(\w*+)\s*+(=?)")
_KNOWN_PAIR = re.compile(r"\b(?:format|experiment|setting|set)\s*=", re.IGNORECASE)
_ONLY_PAIRS = re.compile(r";+\s*(?:(?:format|experiment|setting|set)=\S++\s*){2,}", re.IGNORECASE)
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_PAIR = re.compile(rf'({_QUOTED}|[^\s="]++)\s*=\s*({_QUOTED}|[^\s"]\S*+)(?:\s+|$)')
_BARE = re.compile(r"[\w./+-][\w./+=-]*|\{[!-~]*")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_NOT_IN_A_PATH = re.compile(r"[\x00\ud800-\udc7f\udd00-\udfff]")
_BAD_QUOTING = r"quoted text is a JSON string: write \\ for a backslash"
_EXAMPLE = "; gems: experiment=dmts setting=base set=timings.input=80"


def format_for(*models: Program, context: Context | None = None) -> int:
    """The earliest format that holds these models, so that older versions read all they can."""
    contexts = [context] if context else [model.context for model in models]
    is_derived = any(one and one.derived for one in contexts)
    return 2 if is_derived or any(model.parameters for model in models) else 1


def context_comment(context: Context | None, folder: File | None, version: int = 1) -> str:
    """The comment that puts later models in a context, or in none."""
    pairs = [("format", str(version))]
    if context is not None:
        pairs += [
            ("experiment", written_path(context.experiment, folder)),
            ("setting", context.setting),
        ]
        pairs += [("set", override) for override in context.overrides]
        pairs += [("derived", context.derived)] if context.derived else []
    return "; gems: " + " ".join(f"{key}={_quoted(value)}" for key, value in pairs)


def value_comments(model: Program) -> Iterator[str]:
    """The comments that go above a model to give it its own times and parameters."""
    for kind, values in model.own_values().items():
        pairs = (f"{_quoted(name, key=True)}={value}" for name, value in values.items())
        yield f"; gems: {kind} {' '.join(pairs)}"


def is_header(comment: str) -> bool:
    """Whether a comment is a header, or so like one that ignoring it would be a risk."""
    opening = _OPENING.match(comment)
    if opening is None:
        return False
    first, mark, second, equals = (part.lower() for part in opening.groups())
    if not (first.startswith("g") and get_close_matches(first[:20], ["gems"], cutoff=0.7)):
        return bool(_ONLY_PAIRS.fullmatch(comment)) or (first, mark) == ("setting", "=")
    keyed = get_close_matches(second[:20], [*_KEYS, *VALUE_READERS], cutoff=0.75)
    if mark == ":":
        return bool(equals or keyed or _KNOWN_PAIR.search(comment))
    return bool(keyed) and "=" in comment


class Headers:
    """What the `count` header comments so far say: a context, and the next model's own values."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.count = 0
        self.context: Context | None = None
        self._waiting: dict[str, tuple[dict[str, Any], Passage]] = {}

    def applied(self, program: Program) -> Program:
        """A program with what the comments above it give, unless it has its own."""
        if self.context and not program.context:
            program = program.with_context(self.context)
        if self._waiting:
            given = {kind: values for kind, (values, _) in self._waiting.items()}
            program = program.with_values(**given | program.own_values())
        return program

    def follow(
        self, items: Iterator[Program | Comment | GemsError]
    ) -> Iterator[Program | GemsError]:
        """The programs, each with the context and values that the comments above it give."""
        for item in items:
            if not isinstance(item, Comment):
                item = self.applied(item) if isinstance(item, Program) else item
                self._waiting.clear()
                yield item
            elif is_header(item.passage.text):
                yield from self._read(item)

    def unclaimed(self) -> Iterator[GemsError]:
        """The faults of the comments with values that no model has followed."""
        waiting, self._waiting = self._waiting, {}
        return (_stray(kind, passage) for kind, (_, passage) in waiting.items())

    def _read(self, comment: Comment) -> Iterator[GemsError]:
        try:
            kind, values, overrides = _contents(comment.passage)
        except GemsError as error:
            yield from (*self.unclaimed(), error)
            return
        if not kind or kind in self._waiting:
            yield from self.unclaimed()
        if not kind:
            self.context = context_of(values, overrides, self.folder)
        elif comment.alone:
            self._waiting[kind] = values, comment.passage
        else:
            yield _stray(kind, comment.passage)
            return
        self.count += 1


def _stray(kind: str, comment: Passage) -> GemsError:
    return comment.fault(f"a {kind} comment goes on its own line, directly above its model", 0)


def _contents(comment: Passage) -> tuple[str, dict[str, Any], list[str]]:
    """A header's kind ("times", "parameters", or "" for a context), values and overrides."""
    prefix = _PREFIX.match(comment.text)
    if prefix is None:
        cause = f"this looks like a comment that names an experiment. Write it as: {_EXAMPLE}"
        raise comment.fault(cause, 0, len(comment.text))
    kind, values, overrides, offset = (prefix[1] or "").lower(), {}, [], prefix.end()
    while offset < len(comment.text):
        pair = _PAIR.match(comment.text, offset)
        if pair is None:
            cause = f"expected KEY=VALUE, with any spaces in double quotes, as in: {_EXAMPLE}"
            raise comment.fault(cause, offset)
        try:
            key, value = (json.loads(part) if part[0] == '"' else part for part in pair.groups())
            if (key := key if kind else key.lower()) in values:
                raise GemsError(f"{key} is given twice")
            if key == "set" and not kind:
                overrides.append(checked_field(key, value))
            else:
                values[key] = VALUE_READERS[kind](value) if kind else checked_field(key, value)
        except (GemsError, json.JSONDecodeError) as error:
            cause = getattr(error, "cause", _BAD_QUOTING)
            raise comment.fault(cause, offset, len(pair[0].rstrip())) from None
        offset = pair.end()
    return kind, values, overrides


def context_of(fields: dict[str, str], overrides: list[str], folder: Path | None) -> Context | None:
    """The context that checked fields give, or None if they name nothing."""
    if not overrides and not fields.keys() - {"format"}:
        return None
    experiment = found_path(fields.get("experiment", Context.experiment), folder)
    setting = fields.get("setting", Context.setting)
    return Context(experiment, setting, tuple(overrides), fields.get("derived", ""))


def checked_field(key: str, value: str) -> str:
    """The value of one field of a context. Refuses what this format cannot hold."""
    if key not in _KEYS:
        hint = closest_or_all(key, _KEYS, "keys")
        raise GemsError(f"unknown key {key!r} in a gems comment.{hint}")
    if key == "format" and value.removesuffix(".0") not in _FORMATS:
        raise GemsError(
            f"this is model file format {value!r}, and this gems reads up to {_FORMATS[-1]}. "
            "A later format needs a newer gems-lang"
        )
    if key == "set" and "=" not in value:
        raise GemsError("an override is KEY=VALUE, as in set=timings.input=80")
    if not value or (key == "experiment" and _NOT_IN_A_PATH.search(value)):
        raise GemsError(f"{value!r} cannot be the {key}")
    return value


def _checked_time(value: str) -> int:
    """One of a model's own times."""
    whole = re.fullmatch(r"([0-9]{1,18})(?:\.0+)?", value)
    if not whole or int(whole[1]) > MAX_NUMBER:
        raise GemsError(f"a time is a whole number of ms from 0 to {MAX_NUMBER:,}, not {value!r}")
    return int(whole[1])


def _checked_parameter(value: str) -> float:
    if not _NUMBER.fullmatch(value) or not math.isfinite(float(value)):
        raise GemsError(f"a parameter is a finite number, such as 0.02, not {value!r}")
    return float(value)


VALUE_READERS: dict[str, Callable[[str], Any]] = {
    "times": _checked_time,
    "parameters": _checked_parameter,
}


def _quoted(value: str, key: bool = False) -> str:
    if _BARE.fullmatch(value) and not (key and ("=" in value or '"' in value)):
        return value
    return json.dumps(value, ensure_ascii=not value.isprintable())
