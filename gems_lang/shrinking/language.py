"""A user's own language: operators as Python functions, inputs, constants and their types."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any

from gems_lang.errors import GemsError, did_you_mean
from gems_lang.language.foreign import Constant, literal, loosely_named
from gems_lang.language.nodes import Node, make
from gems_lang.language.program import Program, unchecked
from gems_lang.language.reading.known import read_known
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.plumbing.formatting import counted

Function = Callable[..., Any]
_LARGEST_FOLDED = 10**15


@dataclass(frozen=True)
class Primitive:
    """An operator whose function does not tell all: its `arity`, or the types in a typed language.

    Without an `arity` or `takes`, it has as many children as the function needs arguments.
    """

    function: Function
    arity: int | None = None
    takes: tuple[type, ...] = ()
    gives: type = object


class Language:
    """Operators, with the inputs and constants that can be leaves. Names are kept as they are.

    `operators` are functions, or map names to them. Those named in `lazy` get their children as
    functions to call, as often as they like. `inputs` name the values of a case, in order, and may
    map them to types. `constants` are values, or map names to them. `folds` are the types that new
    constants may have, and `gives` is the type of a whole program. With `vectorized`, functions
    take and return NumPy arrays that hold all the cases. With `deferred`, nodes give functions
    that `run` calls later, as in DEAP's artificial ant.
    """

    def __init__(
        self,
        operators: Mapping[str, Function | Primitive] | Iterable[Function],
        inputs: Mapping[str, type] | Iterable[str] = (),
        constants: Mapping[str, Any] | Iterable[Any] = (),
        *,
        lazy: Collection[str] = (),
        folds: Iterable[type] = (object,),
        gives: type = object,
        vectorized: bool = False,
        deferred: bool = False,
    ) -> None:
        if not isinstance(operators, Mapping):
            operators = _by_name(list(operators))
        self.operators = {name: _completed(name, given) for name, given in operators.items()}
        names = [inputs] if isinstance(inputs, str) else list(inputs)
        self.inputs = dict(inputs) if isinstance(inputs, Mapping) else dict.fromkeys(names, object)
        if isinstance(constants, Mapping):
            self.constants = {name: _constant(value) for name, value in constants.items()}
        else:
            self.constants = {name: name for name in map(_constant, constants)}
        self.lazy = frozenset([lazy] if isinstance(lazy, str) else lazy)
        self.folds, self.gives, self.vectorized = tuple(folds), gives, vectorized
        self.deferred = deferred
        slots = {slot for known in self.operators.values() for slot in known.takes}
        self.typed = slots | {gives} != {object}
        self.arities = dict.fromkeys([*self.inputs, *self.constants], 0)
        self.arities |= {name: len(known.takes) for name, known in self.operators.items()}
        names += [*self.constants, *self.operators]
        if len(names) != len(self.arities):
            twice = next(name for name in names if names.count(name) > 1)
            raise GemsError(f"the name {twice} stands for two things in this language")
        for name in filter(literal, self.inputs):
            raise GemsError(f"an input cannot be named {name}, which is a constant")
        for name in self.lazy - self.operators.keys():
            raise GemsError(f"{name} is lazy, but no operator.{did_you_mean(name, self.operators)}")
        if vectorized and self.has_effects:
            raise GemsError("vectorized operators cannot be lazy, and each needs an argument")

    @property
    def has_effects(self) -> bool:
        """Whether a part can do more than give a value, so that only whole programs can be run."""
        return bool(self.lazy) or not all(known.takes for known in self.operators.values())

    def parse(self, text: str) -> Program:
        """The program in an S-expression or in call syntax, with its names as they are."""
        return read_known(text, self.arities, self.stored_name)

    def program(self, model: ProgramLike) -> Program:
        """A program in any form, under this language's names and checked against it."""
        if isinstance(model, str):
            return self.parse(model)
        given = as_program(model)
        return unchecked(tuple(map(self.stored_name, given.names, given.arities)), given.arities)

    def stored_name(self, written: str, arity: int | None = None) -> str:
        """The name as this language spells it. Case matters only where it tells two apart."""
        name: str | None = written
        if type(written) is not Constant and written not in self.arities:
            name = literal(written) or loosely_named(written, self.arities)
        if name is None:
            raise GemsError(f"unknown operator {written}.{did_you_mean(written, self.arities)}")
        if arity is not None and arity != (wanted := self.arities.get(name, 0)):
            raise GemsError(f"{name} takes {counted(wanted, 'argument')} and has {arity}")
        return name

    def constant(self, name: str) -> Any:
        """The value of a leaf that is not an input or an operator."""
        return (name if isinstance(name, Constant) else self.constants[name]).value

    def leaves(self) -> list[Node]:
        """Every leaf that the language offers."""
        return [make(name) for name, arity in self.arities.items() if not arity]

    def folded(self, value: Any) -> list[Node]:
        """The leaves for a new constant: one for each type that the language lets it have."""
        value = value.item() if getattr(value, "shape", None) == () else value
        is_number = type(value) in (bool, int, float)
        if not (
            isfinite(value) if is_number and abs(value) < _LARGEST_FOLDED else type(value) is str
        ):
            return []
        leaves = []
        for kind in self.folds:
            own = kind(value) if is_number and kind in (bool, int, float) else value
            if own == value and (isinstance(own, kind) or kind.__module__ != "builtins"):
                leaves.append(make(Constant(own, kind)))
        return leaves

    def type_of(self, name: str) -> type | None:
        """The type that a node gives. None for a literal that has no declared type."""
        if isinstance(name, Constant):
            return name.kind
        if name in self.operators:
            return self.operators[name].gives
        return self.inputs.get(name) or self.constants[name].kind

    def fits(self, node: Node, slot: type) -> bool:
        """Whether a subtree is well typed, and gives the type that a slot takes."""
        waiting = [(node, slot)]
        while waiting:
            node, slot = waiting.pop()
            kind = self.type_of(node.name) or type(self.constant(node.name))
            if not issubclass(kind, slot):
                return False
            if node.children:
                waiting += zip(node.children, self.operators[node.name].takes, strict=True)
        return True


def _constant(value: Any) -> Constant:
    return value if isinstance(value, Constant) else Constant(value)


def _by_name(functions: list[Any]) -> dict[str, Function]:
    named = {getattr(function, "__name__", "<lambda>"): function for function in functions}
    if len(named) < len(functions) or "<lambda>" in named:
        raise GemsError('each operator needs a name of its own. Map names to them: {"add": …}')
    return named


def _completed(name: str, given: Function | Primitive) -> Primitive:
    """The primitive with a type for each of its children."""
    primitive = given if isinstance(given, Primitive) else Primitive(given)
    if not callable(primitive.function):
        raise GemsError(f"the operator {name} must be a function, not {primitive.function!r}")
    if primitive.takes:
        return primitive
    arity = _arguments(name, primitive.function) if primitive.arity is None else primitive.arity
    return replace(primitive, takes=(object,) * arity)


def _arguments(name: str, function: Function) -> int:
    if isinstance(count := getattr(function, "nin", None), int):
        return count
    unclear = GemsError(f"how many arguments does {name} take? Give it as Primitive({name}, 2)")
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        raise unclear from None
    if any(one.kind is one.VAR_POSITIONAL for one in parameters):
        raise unclear
    return sum(one.default is one.empty and one.kind < one.VAR_POSITIONAL for one in parameters)
