"""Operators written in Python: the decorator, and functions that an experiment file names."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import overload

from gems_lang.errors import GemsError
from gems_lang.experiments import effects
from gems_lang.experiments.definition import OperatorTable
from gems_lang.experiments.experiment import Operator, Time
from gems_lang.experiments.keys import Key, Mistake, Table, as_list, refuse_others, suggestion
from gems_lang.experiments.limits import MOST_READS
from gems_lang.experiments.operators.names import spelled

Function = Callable[..., object]

_SLOT = re.compile(r"(?:STM|SLOT)?-?([1-9]\d{0,5})")
_KEYS = ("python", "source", "given", "reads", "time", "tells_items_apart", "description")


@overload
def operator(name: Function) -> Operator: ...
@overload
def operator(
    name: str | None = None,
    *,
    reads: Sequence[str | int] = ...,
    time: Time = ...,
    tells_items_apart: bool = ...,
    description: str | None = ...,
) -> Callable[[Function], Operator]: ...
def operator(
    name: Function | str | None = None,
    *,
    reads: Sequence[str | int] = ("current",),
    time: Time = "cognitive",
    tells_items_apart: bool = True,
    description: str | None = None,
) -> Operator | Callable[[Function], Operator]:
    """Make an operator of a function, to pass in `experiment(operators=[...])`.

    The function gets one float for each of `reads` ("current", "stm-1", "stm-2", …): a number's
    value, NaN for empty or false, 1.0 for true, and an opaque value above 2e6 for a symbol. It
    returns the new attended item: a bool, a number (NaN for empty) or one of its arguments; or a
    pair of that and the extra ms that it took. Pass `tells_items_apart=False` if it only moves
    items and tests them for equality, so that trials can still be folded.
    """

    def declare(function: Function) -> Operator:
        word = spelled(name if isinstance(name, str) else getattr(function, "__name__", ""))
        slots = _slots([reads] if isinstance(reads, str | int) else reads)
        _check_signature(function, word, len(slots))
        summary = (
            (inspect.unwrap(function).__doc__ or "").strip().partition("\n")[0].removesuffix(".")
        )
        phrase = description or summary[:1].lower() + summary[1:] or f"apply {word}"
        return Operator(
            word,
            effects.CUSTOM,
            time,
            slots=slots,
            function=function,
            description=phrase,
            tells_items_apart=tells_items_apart,
        )

    return declare(name) if callable(name) else declare


def _slots(reads: Sequence[str | int]) -> tuple[int, ...]:
    if len(reads) > MOST_READS:
        raise GemsError(f"an operator reads at most {MOST_READS} values, not {len(reads)}")
    slots = []
    for word in map(spelled, reads):
        match = _SLOT.fullmatch(word)
        if not match and word != "CURRENT":
            hint = suggestion(word, ("current", "stm-1", "stm-2", "stm-3"))
            raise GemsError(f"an operator cannot read {word.lower()}.{hint}")
        slots.append(int(match[1]) if match else 0)
    return tuple(slots)


def _check_signature(function: Function, name: str, count: int) -> None:
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError) as error:
        raise GemsError(
            f"the function of {name} must take one argument for each read ({count}): {error}"
        ) from error


def declaration(given: Operator) -> tuple[str, OperatorTable]:
    """The name and entry that stand in a definition for an operator passed from Python."""
    if not isinstance(given, Operator) or given.function is None:
        raise GemsError(
            f"{given!r} is not a Python operator. Decorate its function with @operator."
        )
    return given.name, {
        "given": True,
        "reads": [f"stm-{slot}" if slot else "current" for slot in given.slots],
        "time": given.time,
        "tells_items_apart": given.tells_items_apart,
        "description": given.description,
    }


def python_operator(name: str, table: OperatorTable, key: Key, given: Operator | None) -> Operator:
    """The operator that an entry declares, around the function of `given`."""
    refuse_others(table, _KEYS, key, "a Python operator")
    if given is None or given.function is None:
        raise Mistake(
            f"the operator {name} was defined in Python. Pass it again, in operators=[...].", key
        )
    entry = declaration(given)[1] | table
    try:
        declare = operator(
            name,
            reads=as_list(entry["reads"]),
            time=entry["time"],
            tells_items_apart=entry["tells_items_apart"],
            description=entry["description"],
        )
        return declare(given.function)
    except GemsError as error:
        raise Mistake(error.cause, key) from error


@dataclass(frozen=True)
class _Loaded:
    """A function from a file. Each run of the file makes a new one, but they are all equal."""

    source: str
    name: str
    __wrapped__: Function = field(compare=False)

    def __call__(self, *values: float) -> object:
        return self.__wrapped__(*values)


def run_source(name: str, table: OperatorTable, key: Key) -> Operator:
    """Run the file that an entry names, whose text is its `source`, and take the function."""
    file, _, attribute = table["python"].rpartition(":")
    namespace: Table = {"__name__": "gems_user_operators", "__file__": file}
    try:
        exec(compile(table["source"], file, "exec", dont_inherit=True), namespace)
    except Exception as error:
        raise Mistake(f"{file} failed with {error!r}", (*key, "python")) from error
    found = namespace.get(attribute)
    if not isinstance(found, Operator):
        found = Operator(
            name, effects.CUSTOM, "cognitive", slots=(0,), function=found, tells_items_apart=True
        )
    if not callable(found.function):
        functions = [word for word, value in namespace.items() if callable(value)]
        hint = suggestion(attribute, functions)
        raise Mistake(f"{file} has no function {attribute}.{hint}", (*key, "python"))
    return replace(found, name=name, function=_Loaded(table["source"], attribute, found.function))
