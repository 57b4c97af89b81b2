"""Running a user's programs on cases: a whole program at a time, or all the cases at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Number
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.language.nodes import Node
from gems_lang.plumbing.formatting import counted
from gems_lang.shrinking.language import Function, Language

Value = TypeVar("Value")
Case = tuple[Any, ...]
Cases = Iterable[Any]
"""A tuple of inputs for each case, or a table with a row for each."""

Run = Callable[..., Any]
"""Takes the program as a function, and then a case's values. Returns what must stay the same."""

_NUMBERS = (float, int, np.bool_, Number)
_CONTAINERS = (list, dict, set, np.ndarray)


@dataclass(frozen=True)
class Raised:
    """The output of a case on which the program raises an exception of this type."""

    kind: type


class Visit(NamedTuple):
    """A node that ran, by its prefix position, and the value that it gave."""

    position: int
    name: str
    value: Any


class TooLong(BaseException):
    """A run has used up its visits. The user's `except Exception` does not catch it."""

    def __repr__(self) -> str:
        return "no end"


def listed_cases(cases: Cases, language: Language, run: Run | None) -> Any:
    """The cases as tuples, or as one array for a vectorized language."""
    names = list(language.inputs)
    if run is None and names and _labels(cases) >= set(names):
        if hasattr(cases, "columns") and hasattr(cases, "loc"):
            cases = cases.loc[:, names]
        elif isinstance(cases, Mapping):
            with suppress(TypeError, ValueError):
                cases = list(zip(*(cases[name] for name in names), strict=True))
    if isinstance(cases, str | Mapping) or not isinstance(cases, Iterable):
        raise GemsError(f"cases are a table, or a list with a tuple for each, not {cases!r:.80}")
    wanted, is_table = len(names), hasattr(cases, "shape")
    if is_table and language.vectorized:
        rows: Any = np.asarray(cases).reshape(len(cases), -1)  # type: ignore[arg-type]
        widths = {rows.shape[1]} if len(rows) else set()
    else:
        # A table's rows keep the type of each column, as Python's own numbers.
        rows = np.asarray(cases, object).tolist() if is_table else cases
        rows = [case if type(case) is tuple else _as_case(case, names, run) for case in rows]
        widths = set(map(len, rows))
    if not widths:
        raise GemsError("there are no cases. Give at least one")
    if run is None and widths != {wanted}:
        at = next(at for at, case in enumerate(rows) if len(case) != wanted)
        has = f"case {at} has {counted(len(rows[at]), 'value')}"
        raise GemsError(f"{has}, and the language has {counted(wanted, 'input')}")
    return np.asarray(rows) if language.vectorized else rows


def _labels(given: Any) -> set[Any]:
    """The names of a table's columns, or of a row's values."""
    return set(given.keys() if hasattr(given, "keys") else getattr(given, "_fields", ()))


def _as_case(case: Any, names: list[str], run: Run | None) -> Case:
    """A row's values, by name if it has the inputs' names. Anything else is one value."""
    if run is not None:
        return (case,)
    if names and _labels(case) >= set(names):
        return tuple(getattr(case, one) if isinstance(case, tuple) else case[one] for one in names)
    if isinstance(case, Mapping) and names:
        missing = next(name for name in names if name not in case)
        advice = "A dict that is itself an input's value goes in a tuple"
        raise GemsError(f"the case {case!r:.80} has no {missing}. {advice}")
    is_row = isinstance(case, list | tuple) or getattr(case, "ndim", 0) > 0
    return tuple(case) if is_row else (case,)


def same(wanted: Any, found: Any, tolerance: float = 0, floor: float = 0) -> bool:
    """Whether two outputs are equal in value. NaN equals NaN.

    A float may be off by `tolerance` times its size, or times `floor` if that is larger.
    """
    if isinstance(wanted, _NUMBERS) and isinstance(found, _NUMBERS):
        one: Any = wanted
        other: Any = found
        if one == other or (one != one and other != other):
            return True
        if not isinstance(one, float) and isinstance(one, Integral | np.bool_):
            return False
        try:
            return abs(one - other) <= tolerance * max(abs(one), floor) < np.inf
        except (OverflowError, TypeError):
            return False
    if isinstance(wanted, np.ndarray) or isinstance(found, np.ndarray):
        if np.shape(wanted) != np.shape(found):
            return False
        wanted, found = np.asarray(wanted), np.asarray(found)
        if wanted.dtype.kind == "f" and found.dtype.kind in "fiub":
            return bool(np.isclose(found, wanted, tolerance, tolerance * floor, True).all())
        wanted, found = wanted.ravel().tolist(), found.ravel().tolist()
    if isinstance(wanted, dict) and isinstance(found, dict) and wanted.keys() == found.keys():
        wanted, found = list(wanted.values()), [found[key] for key in wanted]
    if isinstance(wanted, list | tuple) and type(found) is type(wanted):
        pairs = zip(wanted, found, strict=False)
        return len(wanted) == len(found) and all(same(*pair, tolerance, floor) for pair in pairs)
    return wanted is found or bool(wanted == found)


class Memo(Generic[Value]):
    """A value for each node, worked out once from its children's."""

    def __init__(self, compute: Callable[[Node, list[Value]], Value]) -> None:
        self._compute = compute
        # The entry keeps its node alive, so that no other can take its id.
        self.known: dict[int, tuple[Node, Value]] = {}

    def __call__(self, root: Node) -> Value:
        known = self.known
        if entry := known.get(id(root)):
            return entry[1]
        missing = [root]
        for node in missing:
            for child in node.children:
                if id(child) not in known:
                    missing.append(child)
        for node in reversed(missing):
            value = self._compute(node, [known[id(child)][1] for child in node.children])
            known[id(node)] = node, value
        return value

    def forget(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self.known.pop(id(node), None)


class _Faulty(list[Any]):
    """A column that holds a `Raised`."""


class ColumnRunner:
    """Runs a language without effects on all its cases at once: a column of values for a node."""

    def __init__(self, language: Language, cases: Any) -> None:
        self.language, self.count = language, len(cases)
        columns = cases.T if language.vectorized else map(list, zip(*cases, strict=True))
        self.inputs = dict(zip(language.inputs, columns, strict=True))

    @staticmethod
    def can_run(language: Language, cases: Any) -> bool:
        """Whether parts can be run by themselves, with no value that an operator could change."""
        if language.vectorized or language.has_effects:
            return language.vectorized
        kinds = {type(value) for case in cases for value in case}
        kinds |= {type(constant.value) for constant in language.constants.values()}
        return not any(issubclass(kind, _CONTAINERS) for kind in kinds)

    def column(self, name: str, children: list[Any]) -> Any:
        language = self.language
        if children:
            return applied(language.operators[name].function, children, language.vectorized)
        if name in self.inputs:
            return self.inputs[name]
        value = language.constant(name)
        return np.full(self.count, value) if language.vectorized else [value] * self.count

    def original(self, name: str, children: list[Any]) -> Any:
        """A column of the user's own program. An exception on arrays is no one case's output."""
        if children and self.language.vectorized:
            return self.language.operators[name].function(*children)
        return self.column(name, children)


def applied(function: Function, columns: list[Any], vectorized: bool = False) -> Any:
    """A function's value on each row of some columns, or the exception that comes first."""
    if _Faulty not in map(type, columns):
        try:
            return function(*columns) if vectorized else list(map(function, *columns))
        except Exception as error:
            if vectorized:
                return _Faulty([Raised(type(error))] * len(columns[0]))
    if vectorized:
        return next(column for column in columns if type(column) is _Faulty)
    return _Faulty(
        next((value for value in row if type(value) is Raised), None) or _caught(function, *row)
        for row in zip(*columns, strict=True)
    )


def _caught(function: Function, *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except RecursionError:
        raise GemsError("the program is nested too deeply for Python to run it") from None
    except Exception as error:
        return Raised(type(error))


class Interpreter:
    """Runs a whole program on one case, in the order that its operators choose.

    In a deferred language, a node runs when the function that it gives is called.
    """

    def __init__(self, language: Language, run: Run | None) -> None:
        self.language, self.run, self.deferred = language, run, language.deferred and bool(run)
        self.visits: list[Visit] | None = None
        self.count, self.most = 0, np.inf

    def output(self, root: Node, case: Case, most: float = np.inf) -> Any:
        """What a case gives. Raises `TooLong` after `most` visits; `count` has those made."""
        self.count, self.most = 0, most
        case = tuple(map(_unshared, case))

        def program(*values: Any) -> Any:
            return self._value(root, dict(zip(self.language.inputs, values, strict=True)))

        def started(run: Run) -> Any:
            return run(program() if self.deferred and not self.language.inputs else program, *case)

        return _caught(program, *case) if self.run is None else _caught(started, self.run)

    def trace(self, root: Node, case: Case) -> tuple[Any, list[Visit]]:
        """What a case gives, and the visits on the way, each as it ends."""
        visits: list[Visit] = []
        self.visits = visits
        try:
            return self.output(root, case), visits
        finally:
            self.visits = None

    def _value(self, node: Node, inputs: dict[str, Any]) -> Any:
        language, name = self.language, node.name
        if name in inputs:
            return self._visit(node, inputs.get, name)
        if name not in language.operators:
            function, arguments = _unshared, [language.constant(name)]
        elif name in language.lazy:
            arguments = [partial(self._value, child, inputs) for child in node.children]
            function = language.operators[name].function
        else:
            arguments = [self._value(child, inputs) for child in node.children]
            function = language.operators[name].function
        if not self.deferred:
            return self._visit(node, function, *arguments)
        value = function(*arguments)
        if callable(value):
            return partial(self._visit, node, value)
        return self._visit(node, _unshared, value)

    def _visit(self, node: Node, function: Function, *arguments: Any) -> Any:
        self.count += 1
        if self.count > self.most:
            raise TooLong
        if self.visits is None:
            return function(*arguments)
        try:
            value = function(*arguments)
        except Exception as error:
            self.visits.append(Visit(node.position, node.name, Raised(type(error))))
            raise
        self.visits.append(Visit(node.position, node.name, value))
        return value


def _unshared(value: Any) -> Any:
    return deepcopy(value) if isinstance(value, _CONTAINERS) else value
