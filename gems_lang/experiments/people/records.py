"""People's trials as an experiment holds and saves them."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.experiments.items import WITHHOLD, written
from gems_lang.experiments.keys import Table, choose
from gems_lang.experiments.people.columns import Column, combinations
from gems_lang.experiments.people.options import MEASURE_KEYS
from gems_lang.plumbing.arrays import Floats, Indices, Mask

if TYPE_CHECKING:
    from pandas import DataFrame

UNKNOWN = -1
NO_RESPONSE = 0

_CODES = ("person", "condition", "correct", "response", "display")
_NO_TIME = -1


@dataclass(frozen=True)
class Display:
    """What was on screen in `count` trials of a condition: the cell of each stimulus, and the
    correct response, which is "none" for withholding one, or None if the data never tell."""

    condition: str
    cells: tuple[tuple[str, str], ...]
    correct: str | None
    count: int


@dataclass(frozen=True, eq=False, repr=False)
class HumanTrials:
    """One entry of each array for each trial.

    ========= ==========================================================================
    person    counts from 0, in the order in which people appear
    condition indexes `conditions`
    correct   1, 0 or UNKNOWN
    response  counts `responses` from 1; or NO_RESPONSE, or UNKNOWN
    display   indexes `displays`; UNKNOWN if there are none
    time      in ms; NaN without a response, or where none was recorded
    ========= ==========================================================================

    `kept` is the range of times that trimming let through. `labels` says what the files call each
    person, and `source` is the whole of [human.data]. Since these two name people and folders,
    they are never saved or compared; trials that were loaded again have the labels 1, 2, 3…
    """

    person: Indices
    condition: Indices
    correct: Indices
    response: Indices
    display: Indices
    time: Floats
    conditions: tuple[str, ...]
    responses: tuple[str, ...] = ()
    displays: tuple[Display, ...] = ()
    kept: tuple[float, float] = (0.0, math.inf)
    labels: tuple[str, ...] = ()
    source: Mapping[str, object] | None = None

    def __len__(self) -> int:
        return len(self.person)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HumanTrials) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<{len(self)} human trials {self.digest[:16]}>"

    def __deepcopy__(self, memo: object) -> HumanTrials:
        return self

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the content."""
        names = (self.conditions, self.responses, self.displays, self.kept)
        digest = hashlib.sha256(repr(names).encode())
        for name in _CODES:
            digest.update(getattr(self, name).astype("<i4").tobytes())
        digest.update(np.nan_to_num(self.time, nan=_NO_TIME).astype("<f8").tobytes())
        return digest.hexdigest()

    def select(self, chosen: Mask) -> HumanTrials:
        """Some of the trials, with the people and displays that are left numbered afresh."""
        arrays = {name: getattr(self, name)[chosen] for name in (*_CODES, "time")}
        first, person = combinations(arrays["person"])
        labels = tuple(self.labels[one] for one in arrays["person"][first])
        arrays["person"] = person
        some = replace(self, **arrays, labels=labels)
        if not self.displays:
            return some
        first, display = combinations(some.display)
        counts = zip(some.display[first].tolist(), np.bincount(display).tolist(), strict=True)
        displays = tuple(replace(self.displays[one], count=count) for one, count in counts)
        return replace(some, display=display, displays=displays)

    def within(self, names: Collection[str]) -> HumanTrials:
        """The trials of some conditions."""
        chosen = np.array([name in names for name in self.conditions], dtype=bool)[self.condition]
        return self if chosen.all() else self.select(chosen)

    def showing(self, shown: Mapping[str, Column], answer: Indices) -> HumanTrials:
        """The trials with each stimulus's cells, and the correct responses, coded as `response` is.
        A trial whose correct response is unknown takes that of another with the same cells."""
        if not shown:
            return self
        _, screen = combinations(self.condition, *(one.codes for one in shown.values()))
        told = np.full(len(self), UNKNOWN)
        told[screen[answer != UNKNOWN]] = answer[answer != UNKNOWN]
        answer = np.where(answer == UNKNOWN, told[screen], answer)
        first, display = combinations(screen, answer)
        names = (WITHHOLD, *self.responses, None)
        displays = tuple(
            Display(
                self.conditions[self.condition[row]],
                tuple((name, column[row].strip()) for name, column in shown.items()),
                names[answer[row]],
                count,
            )
            for row, count in zip(first.tolist(), np.bincount(display).tolist(), strict=True)
        )
        return replace(self, display=display, displays=displays)

    def to_json(self) -> Table:
        """The trials as data that JSON and TOML can hold. Each array is one text of numbers, since
        both formats would give each entry of a list a line, and read it slowly."""
        saved: Table = {"conditions": list(self.conditions), "responses": list(self.responses)}
        saved |= {name: _as_text(getattr(self, name)) for name in _CODES}
        saved["time"] = _as_text(np.nan_to_num(self.time, nan=_NO_TIME))
        saved["displays"] = [
            [one.condition, [list(pair) for pair in one.cells], one.correct or "", one.count]
            for one in self.displays
        ]
        return saved | ({"kept": list(self.kept)} if math.isfinite(self.kept[1]) else {})

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> HumanTrials:
        """The trials that `to_json` saved, or those of a table of named columns."""
        try:
            return _from_columns(saved) if "person" not in saved else _restored(saved)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise GemsError(f"these trials are damaged: {error}") from None

    def to_frame(self) -> DataFrame:
        """A row for each trial. Responses and stimuli have columns only where they are known."""
        import pandas as pd

        def names(options: Sequence[str | None], codes: Indices) -> Any:
            return np.array(options, dtype=object)[codes]

        known = self.correct != UNKNOWN
        columns = {
            "participant": names(self.labels, self.person),
            "condition": names(self.conditions, self.condition),
            "correct": self.correct == 1 if known.all() else np.where(known, self.correct, np.nan),
            "response_time": self.time,
        }
        if (self.response > NO_RESPONSE).any():
            columns["response"] = names((WITHHOLD, *self.responses, None), self.response)
        if self.displays:
            columns["correct_response"] = names([d.correct for d in self.displays], self.display)
            for at, (name, _) in enumerate(self.displays[0].cells):
                cells = [one.cells[at][1] for one in self.displays]
                columns.setdefault(name, names(cells, self.display))
        frame = pd.DataFrame(columns)
        frame.attrs["kept"] = self.kept
        return frame


def from_frame(
    frame: DataFrame, conditions: Sequence[str], responses: Sequence[str], shown: Sequence[str] = ()
) -> HumanTrials:
    """The trials of a table like that of `to_frame`, with the cells of the stimuli in `shown`."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise GemsError("expected figures by condition, or a DataFrame with a row for each trial")
    known = ("participant", "condition", *MEASURE_KEYS, *shown)
    spellings = {name.casefold(): name for name in known if name not in frame}
    frame = frame.rename(columns=lambda name: spellings.pop(str(name).casefold(), name))
    for name in (*["condition"] * (len(conditions) > 1), *shown):
        choose(name, list(frame.columns), "column")
    if not {"correct", "response_time"} & set(frame.columns):
        raise GemsError("the trials need a column correct or response_time, or both")

    def text(name: str, default: str = "") -> Column:
        codes, cells = pd.factorize(frame.get(name, pd.Series(default, index=frame.index)))
        return Column([*map(str, cells), ""], codes % (len(cells) + 1))

    def coded(name: str) -> Indices:
        names = {str(written(one)).casefold(): at for at, one in enumerate((WITHHOLD, *responses))}
        return text(name).map(lambda cell: names.get(str(written(cell)).casefold(), UNKNOWN))

    try:
        correct, time = frame.reindex(columns=["correct", "response_time"]).astype(float).T.values
    except (TypeError, ValueError) as error:
        raise GemsError(f"correct and response_time must hold numbers: {error}") from None
    condition = text("condition", conditions[0]).map(
        lambda cell: conditions.index(choose(cell, conditions, "condition"))
    )
    trials = collected(text("participant", "1"), Column(conditions, condition), correct, time)
    kept = frame.attrs.get("kept", trials.kept)
    if ((time < kept[0]) | (time > kept[1])).any():
        kept = trials.kept
    trials = replace(trials, response=coded("response"), responses=tuple(responses), kept=kept)
    return trials.showing({name: text(name) for name in shown}, coded("correct_response"))


def collected(people: Column, condition: Column, correct: Floats, time: Floats) -> HumanTrials:
    """Trials with no record of responses or displays. `correct` is NaN where it is unknown."""
    if not len(people.codes) == len(condition.codes) == len(correct) == len(time):
        raise GemsError("the columns differ in length")
    if not np.isin(correct[~np.isnan(correct)], (0, 1)).all():
        raise GemsError("correct must be 1 or 0 on each trial")
    if (time < 0).any() or np.isinf(time).any():
        raise GemsError("response_time must be a number of ms, from 0 up, or missing")
    first, person = combinations(people.codes)
    unknown = np.full(len(time), UNKNOWN)
    scores = np.nan_to_num(correct, nan=UNKNOWN).astype(np.int64)
    labels = tuple(people[row] for row in first)
    names = tuple(condition.cells)
    return HumanTrials(
        person, condition.codes, scores, unknown, unknown, time, names, labels=labels
    )


def _from_columns(saved: Mapping[str, Any]) -> HumanTrials:
    people, condition = (Column.of(map(str, saved[n])) for n in ("participant", "condition"))
    correct, time = (np.array(saved[name], dtype=float) for name in ("correct", "response_time"))
    return collected(people, condition, correct, time)


def _as_text(values: Indices | Floats) -> str:
    return " ".join(map(repr, values.tolist()))


def _restored(saved: Mapping[str, Any]) -> HumanTrials:
    time = np.array(str(saved["time"]).split(), dtype=float)
    codes: Table = {name: np.array(str(saved[name]).split(), dtype=np.int64) for name in _CODES}
    displays = tuple(
        Display(str(name), tuple((str(a), str(b)) for a, b in cells), correct or None, int(count))
        for name, cells, correct, count in saved["displays"]
    )
    ranges = {
        "person": (0, len(time) - 1),
        "condition": (0, len(saved["conditions"]) - 1),
        "correct": (UNKNOWN, 1),
        "response": (UNKNOWN, len(saved["responses"])),
        "display": (0 if displays else UNKNOWN, len(displays) - 1),
    }
    for name, (low, high) in ranges.items():
        if codes[name].shape != (len(time),) or ((codes[name] < low) | (codes[name] > high)).any():
            raise ValueError(f"{name} does not fit the other columns")
    shortest, longest = map(float, saved.get("kept", HumanTrials.kept))
    return HumanTrials(
        **codes,
        time=np.where(time < 0, np.nan, time),
        conditions=tuple(map(str, saved["conditions"])),
        responses=tuple(map(str, saved["responses"])),
        displays=displays,
        kept=(shortest, longest),
        labels=tuple(str(one + 1) for one in range(codes["person"].max(initial=-1) + 1)),
    )
