"""The keys of [human.data]: which files hold people's trials, and how to read them."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gems_lang.experiments.definition import Values
from gems_lang.experiments.keys import as_list

KEY = ("human", "data")
MEASURE_KEYS = ("correct", "response", "correct_response", "response_time")

Names = str | list[str]


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """A `DataTable` with its defaults filled in. A measure that lies in several columns goes by
    the first, and `several` lists them all under its key."""

    file: Names | None = None
    sheet: Names | None = None
    columns: list[str] | None = None
    participant: Names | None = None
    condition: str | dict[str, str] | None = None
    levels: dict[str, Values] = field(default_factory=dict)
    shown: dict[str, Names] = field(default_factory=dict)
    items: dict[str, dict[str, Values]] = field(default_factory=dict)
    correct: str | None = None
    codes: dict[str, Values] = field(default_factory=dict)
    response: str | None = None
    correct_response: str | None = None
    keys: dict[str, Values] = field(default_factory=dict)
    response_time: str | None = None
    unit: Literal["ms", "s"] = "ms"
    decimal: Literal[".", ","] | None = None
    press: Literal["first", "last"] | None = None
    timeout: Values | None = None
    keep: dict[str, Values] = field(default_factory=dict)
    drop: dict[str, Values] = field(default_factory=dict)
    exclude: Values = field(default_factory=list)
    min_accuracy: float | None = None
    trim: list[float] | None = None
    trim_sd: float | None = None
    several: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> DataOptions:
        """The options that a file's table gives."""
        named = {key: as_list(table[key]) for key in MEASURE_KEYS if key in table}
        several = {key: names for key, names in named.items() if len(names) > 1}
        return cls(**{**table, **{key: names[0] for key, names in named.items()}}, several=several)

    @property
    def measures(self) -> list[str]:
        """The columns that say what a person did, or should have done."""
        return [name for key in MEASURE_KEYS if (name := getattr(self, key))]

    @property
    def stimuli(self) -> list[str]:
        """The columns that say what was on screen."""
        return [name for names in self.shown.values() for name in as_list(names)]


def is_pseudonym(label: object) -> bool:
    return re.fullmatch("person-[0-9a-f]{8}", str(label)) is not None


def pseudonym(label: object) -> str:
    """What stands for a participant's label in a model file. A pseudonym stands for itself."""
    from gems_lang.experiments.people.columns import meaning

    if is_pseudonym(label):
        return str(label)
    return "person-" + hashlib.sha256(str(meaning(label)).encode()).hexdigest()[:8]
