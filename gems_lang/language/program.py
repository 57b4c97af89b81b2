"""A program: an immutable tree, stored flat in prefix order."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from math import isfinite
from typing import TYPE_CHECKING, Any

from gems_lang.errors import GemsError, Place, whole_number
from gems_lang.language.families import checked_name
from gems_lang.language.limits import MAX_NUMBER, broken_limit
from gems_lang.language.names import printed_name

if TYPE_CHECKING:
    from gems_lang.language.nodes import Node
    from gems_lang.language.reading.sources import Written

Times = tuple[tuple[str, int], ...]
Parameters = tuple[tuple[str, float], ...]

FORMS: dict[str, Callable[[Program], Any]] = {}
"""A program as a "node" and as "svg". Those build on this module, so the package supplies them."""


@dataclass(frozen=True)
class Context:
    """The experiment that a model belongs to, as a model file's leading comment gives it.

    `experiment` is a bundled name or a file's path. `overrides` are KEY=VALUE texts.
    `derived` says, in JSON, how an experiment made in Python departs from the one so named.
    """

    experiment: str = "dmts"
    setting: str = "base"
    overrides: tuple[str, ...] = ()
    derived: str = ""

    @property
    def label(self) -> str:
        """What messages call it: "dmts, base, timings.input=80"."""
        derived = ["with other people or conditions"] if self.derived else []
        return ", ".join((self.experiment, self.setting, *self.overrides, *derived))


@dataclass(frozen=True)
class Program:
    """A model. Nodes are known by their position in prefix order; the root is 0.

    `times` are the model's own operator times, which replace its experiment's. `parameters`
    are its other fitted values, in order of name. Two programs are equal when their nodes, times
    and parameters are.
    """

    names: tuple[str, ...]
    arities: tuple[int, ...]
    times: Times = ()
    context: Context | None = field(default=None, compare=False)
    source: Written | None = field(default=None, compare=False)
    parameters: Parameters = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.names, tuple) and isinstance(self.arities, tuple)):
            raise GemsError("a program's names and arities are tuples. For text, use parse")
        for name, arity in set(zip(self.whole().names, self.arities, strict=True)):
            if not isinstance(name, str) or not name or checked_name(str(name), arity) != name:
                raise GemsError(f"{name!r} is not an operator's name as programs store it")

    def whole(self) -> Program:
        """This program, unless its arities do not make exactly one tree of its names."""
        arities = self.arities
        if len(arities) != len(self.names):
            raise GemsError(f"there are {len(arities)} arities for {len(self.names)} names")
        if not all(hasattr(arity, "__index__") and arity >= 0 for arity in set(arities)):
            raise GemsError("an arity is a whole number, 0 or more")
        missing = list(accumulate([arity - 1 for arity in arities], initial=1))
        if 0 in missing[:-1]:
            cause = (
                "the program is complete before this node. Give the arities of your own operators"
            )
            raise GemsError(f"node {missing.index(0)}: {cause}")
        if missing[-1]:
            cause = f"the sequence ends while the program needs {missing[-1]} more of its nodes"
            raise GemsError(cause)
        return self

    def within_limits(self) -> Program:
        """This program, unless it is too large, deep or varied."""
        if cause := broken_limit(self.names, self.arities):
            raise GemsError(cause)
        return self

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.names)

    @property
    def node(self) -> Node:
        """The root, as a typed node to `match` on."""
        return FORMS["node"](self)

    @cached_property
    def spans(self) -> tuple[int, ...]:
        """The size of the subtree at each position."""
        spans = [1] * len(self.arities)
        for position in range(len(spans) - 1, -1, -1):
            for _ in range(self.arities[position]):
                spans[position] += spans[position + spans[position]]
        return tuple(spans)

    def children(self, position: int = 0) -> list[int]:
        """The positions of a node's children."""
        found, child = [], position + 1
        for _ in range(self.arities[position]):
            found.append(child)
            child += self.spans[child]
        return found

    def reduced(self, combine: Callable[[str, list[Any]], Any]) -> Any:
        """The root's value, where `combine` gives a node's from its name and its children's."""
        done: list[Any] = []
        for name, arity in zip(self.names[::-1], self.arities[::-1], strict=True):
            if arity:
                done[-arity:] = [combine(name, done[: -arity - 1 : -1])]
            else:
                done.append(combine(name, []))
        return done[0]

    def subtree(self, position: int) -> Program:
        """The subtree at a position, as a program of the same experiment."""
        end = self._end(position)
        return unchecked(self.names[position:end], self.arities[position:end], self)

    def with_subtree(self, position: int, new: Program | Node) -> Program:
        """This program with the subtree at a position replaced."""
        end, part = self._end(position), getattr(new, "program", new)
        if not isinstance(part, Program):
            raise GemsError(f"expected a program or a node, not {new!r}")
        names = self.names[:position] + part.names + self.names[end:]
        return unchecked(names, self.arities[:position] + part.arities + self.arities[end:], self)

    def _end(self, position: int) -> int:
        if not 0 <= position < self.size:
            raise GemsError(f"there is no node {position}. They run from 0 to {self.size - 1}")
        return position + self.spans[position]

    def with_nodes(self, names: tuple[str, ...], arities: tuple[int, ...]) -> Program:
        """Another program of the same experiment, times and parameters."""
        return Program(names, arities, self.times, self.context, None, self.parameters)

    def with_values(
        self,
        times: Mapping[str, int] | None = None,
        parameters: Mapping[str, float] | None = None,
    ) -> Program:
        """The same program with these times and parameters in place of its own. None keeps them."""
        own_times, fitted = self.times, self.parameters
        if times is not None:
            own_times = tuple((name, _whole_ms(name, ms)) for name, ms in times.items())
        if parameters is not None:
            fitted = tuple(sorted((name, float(value)) for name, value in parameters.items()))
            for name, value in fitted:
                if not isfinite(value):
                    raise GemsError(f"the parameter {name} must be a finite number, not {value}.")
        return self._with(times=own_times, parameters=fitted)

    def own_values(self) -> dict[str, Any]:
        """The "times" and "parameters" that the model has, as JSON and `with_values` take them."""
        kinds = {"times": self.times, "parameters": self.parameters}
        return {kind: dict(pairs) for kind, pairs in kinds.items() if pairs}

    def with_context(self, context: Context | None) -> Program:
        """The same program, belonging to another experiment."""
        return self._with(context=context)

    def _with(self, **changes: Any) -> Program:
        program = object.__new__(Program)
        vars(program).update(vars(self), **changes)
        return program

    def place(self, position: int = 0) -> Place | None:
        """Where a node was written, if the program was read from text."""
        return self.source.place(position) if self.source else None

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        parts, waiting = list(map(printed_name, self.names)), [0]
        for position, arity in enumerate(self.arities):
            if arity:
                waiting.append(arity)
                continue
            closed = ")"
            while waiting[-1] == 1:
                closed += ")"
                waiting.pop()
            waiting[-1] -= 1
            parts[position] += closed
        return "(" + " (".join(parts)

    def __repr__(self) -> str:
        return f"<Program {self}>"

    def _repr_svg_(self) -> str | None:
        return FORMS["svg"](self)


def _whole_ms(name: str, ms: float) -> int:
    is_whole = isinstance(ms, float) and ms.is_integer()
    return whole_number(f"the time {name}", int(ms) if is_whole else ms, 0, MAX_NUMBER)


def unchecked(
    names: tuple[str, ...],
    arities: tuple[int, ...],
    like: Program | None = None,
    source: Written | None = None,
) -> Program:
    """A program whose form the caller vouches for, with the experiment and values of `like`."""
    fields: dict[str, object] = {"names": names, "arities": arities, "source": source}
    if like is not None:
        fields.update(times=like.times, context=like.context, parameters=like.parameters)
    program = object.__new__(Program)
    object.__setattr__(program, "__dict__", fields)
    return program
