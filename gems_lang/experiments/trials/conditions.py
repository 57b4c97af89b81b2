"""Conditions: the crossing of an experiment's factors, each with its timeline."""

from __future__ import annotations

import ast
import itertools
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Literal

from gems_lang.experiments.definition import ConditionTable, Definition, StimulusTable, WindowTable
from gems_lang.experiments.experiment import Condition, Human
from gems_lang.experiments.items import Item, plain
from gems_lang.experiments.keys import Key, Mistake, as_list, choose, refuse_repeats, required
from gems_lang.experiments.limits import LONGEST_TIME, MOST_CONDITIONS

Levels = dict[str, Item]

_ONLY_CONDITION = "all"
_DEFAULT_DEADLINE = 10_000
_LONGEST_SUM = 200
_ANY_NAME = r"\w*"
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}


def factors_of(definition: Definition) -> dict[str, list[Item]]:
    """Each factor's levels."""
    factors = {
        name: [plain(level) for level in levels]
        for name, levels in definition.get("factors", {}).items()
    }
    for name, levels in factors.items():
        refuse_repeats(levels, ("factors", name))
    if math.prod(map(len, factors.values())) > MOST_CONDITIONS:
        raise Mistake(f"the factors cross to more than {MOST_CONDITIONS:,} cells", ("factors",))
    return factors


def crossing(factors: Mapping[str, list[Item]]) -> list[Levels]:
    """Every combination of levels; the last factor varies fastest."""
    return [dict(zip(factors, cell, strict=True)) for cell in itertools.product(*factors.values())]


def pooled_factors(definition: Definition) -> dict[str, list[Item]]:
    """The factors that vary within each condition."""
    factors = factors_of(definition)
    names = [choose(name, factors, "factor", ("pool",)) for name in definition.get("pool", [])]
    return {name: factors[name] for name in names}


def design(definition: Definition) -> dict[str, Levels]:
    """Every condition's name and levels, whether or not `keep` leaves it in."""
    pooled = pooled_factors(definition)
    factors = {name: ls for name, ls in factors_of(definition).items() if name not in pooled}
    if not factors:
        return {name: {} for name in definition.get("conditions") or [_ONLY_CONDITION]}
    cells = crossing(factors)
    refuse_repeats(map(_name, cells), ("factors",))
    return {_name(cell): cell for cell in cells}


def _name(levels: Levels) -> str:
    return "-".join(
        level if isinstance(level, str) else f"{factor}-{level}" for factor, level in levels.items()
    )


def build_conditions(definition: Definition) -> tuple[Condition, ...]:
    """The conditions with their timelines, as yet without human figures."""
    cells = design(definition)
    own = {
        choose(name, cells, "condition", ("conditions", name)): table
        for name, table in definition.get("conditions", {}).items()
    }
    kept = {choose(name, cells, "condition", ("keep",)) for name in definition.get("keep", cells)}
    return tuple(
        _Timeline(definition, name, levels, own.get(name, {})).condition()
        for name, levels in cells.items()
        if name in kept
    )


def whole_number(value: Item, levels: Levels, key: Key, most: int) -> int:
    """A count or a time: a number, a $factor, or arithmetic on them, such as "$size - 1"."""
    found = _worked_out(value, levels, key) if isinstance(value, str) else value
    if not isinstance(found, int) or not 0 <= found <= most:
        here = "" if found == value else f", which is {found} here"
        hint = " To round down, divide with //." if "/" in str(value) else ""
        raise Mistake(
            f"expected a whole number from 0 to {most:,}, or a $factor with such levels, "
            f"not {value}{here}.{hint}",
            key,
        )
    return found


def _worked_out(text: str, levels: Levels, key: Key) -> Item:
    """The value of some arithmetic on factors, or the text itself if it is none."""
    if "$" not in text or len(text) > _LONGEST_SUM:
        return text
    # A factor's name may hold a hyphen or a space, so the known names are tried first.
    names = [rf"{re.escape(name)}(?!\w)" for name in sorted(levels, key=len, reverse=True)]
    filled = re.sub(
        rf"(?i)\$({'|'.join([*names, _ANY_NAME])})",
        lambda match: repr(levels[choose(match[1], levels, "factor", key)]),
        text,
    )
    try:
        return plain(round(_value(ast.parse(filled.strip(), mode="eval").body), 9))
    except (SyntaxError, ValueError, ArithmeticError):
        return text


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(int(number) | float(number)):
            return number
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
            return _ARITHMETIC[type(sign)](_value(left), _value(right))
    raise ValueError("not arithmetic")


class _Timeline:
    """Works out one condition's times; its own table comes before the experiment's."""

    def __init__(
        self, definition: Definition, name: str, levels: Levels, own: ConditionTable
    ) -> None:
        self.definition, self.name, self.levels, self.own = definition, name, levels, own
        self.onsets: dict[str, int] = {}
        self.offsets: dict[str, int] = {}

    def condition(self) -> Condition:
        stimuli = self.definition["stimuli"]
        changes = {
            choose(name, stimuli, "stimulus", self._key("stimuli", name)): table
            for name, table in self.own.get("stimuli", {}).items()
        }
        for name, table in stimuli.items():
            self._place(name, table, changes.get(name, {}))
        origin = self._moment("origin", max(self.onsets.values()))
        opens = self._moment("response_opens", origin)
        limit = self._limit(origin)
        if limit <= max(origin, opens):
            raise Mistake(
                f"in condition {self.name} the trial ends at {limit} ms, before a response can "
                f"count (from {max(origin, opens)} ms). Allow more time.",
                self._key("limit" if "limit" in {*self.definition, *self.own} else "deadline"),
            )
        windows = tuple(
            (onset, self.offsets.get(name, max(onset, limit)))
            for name, onset in self.onsets.items()
        )
        weight = float(self.own.get("weight", 1))
        levels = tuple(self.levels.items())
        return Condition(self.name, windows, opens, origin, limit, Human(), weight, levels)

    def _key(self, *parts: str) -> Key:
        return ("conditions", self.name, *parts) if parts[0] in self.own else parts

    def _place(self, name: str, shared: StimulusTable, own: WindowTable) -> None:
        key = self._key("stimuli", name) if own else ("stimuli", name)
        table: WindowTable = shared.copy()
        if "onset" in own:
            table.pop("after", None)
            table.pop("gap", None)
        elif "after" in own:
            table.pop("onset", None)
        table |= own

        def ms(field: Literal["onset", "gap", "duration"]) -> int:
            return whole_number(table.get(field, 0), self.levels, (*key, field), LONGEST_TIME)

        if "after" in table and "onset" not in table:
            before = choose(table["after"], self.offsets, "earlier stimulus with a duration:", key)
            self.onsets[name] = self.offsets[before] + ms("gap")
        elif "after" in table or "gap" in table:
            raise Mistake("give either onset, or after with its gap", key)
        else:
            required(table, "onset", key, "0")
            self.onsets[name] = ms("onset")
        if "duration" in table:
            self.offsets[name] = self.onsets[name] + ms("duration")
        if self.offsets.get(name, self.onsets[name]) > LONGEST_TIME:
            raise Mistake(f"the stimulus ends after the limit of {LONGEST_TIME:,} ms", key)

    def _moment(self, field: Literal["origin", "response_opens"], default: int) -> int:
        value = self.own.get(field, self.definition.get(field, default))
        if isinstance(value, str) and "$" not in value:
            return self.onsets[choose(value, self.onsets, "stimulus", self._key(field))]
        return whole_number(value, self.levels, self._key(field), LONGEST_TIME)

    def _limit(self, origin: int) -> int:
        table = self.own if self.own.keys() & {"limit", "deadline"} else self.definition
        starts: dict[Literal["limit", "deadline"], int] = {"limit": 0, "deadline": origin}
        ends = [
            start + whole_number(table[field], self.levels, self._key(field), LONGEST_TIME)
            for field, start in starts.items()
            if field in table
        ]
        return min(*(ends or [origin + _DEFAULT_DEADLINE]), LONGEST_TIME)


def selection(
    when: Mapping[str, Item | list[Item]], choices: Mapping[str, list[Item]], key: Key
) -> dict[str, list[Item]]:
    """The levels that a `when` table asks for, by factor."""
    selected = {}
    for word, wanted in when.items():
        factor = choose(word, choices, "factor", (*key, word))
        selected[factor] = [
            choose(plain(level), choices[factor], factor, (*key, word)) for level in as_list(wanted)
        ]
    return selected


def level_choices(definition: Definition) -> dict[str, list[Item]]:
    """What a `when` table can ask for: each factor's levels, and the conditions by name."""
    choices = factors_of(definition)
    choices.setdefault("condition", list(design(definition)))
    return choices


def is_selected(cell: Levels, selected: Mapping[str, list[Item]]) -> bool:
    """Whether a cell of the design has the levels that `selection` gave."""
    return all(cell[factor] in levels for factor, levels in selected.items())
