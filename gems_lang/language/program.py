"""A program: an immutable tree, stored flat in prefix order."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from gems_lang.errors import Place

if TYPE_CHECKING:
    from gems_lang.language.nodes import Node

Times = tuple[tuple[str, int], ...]
Parameters = tuple[tuple[str, float], ...]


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


class Source(Protocol):
    """The text that a program was read from."""

    def place(self, position: int) -> Place:
        """Where the node at this prefix position was written."""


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
    source: Source | None = field(default=None, compare=False)
    parameters: Parameters = ()

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.names)

    @property
    def node(self) -> Node:
        """The root, as a typed node to `match` on."""
        from gems_lang.language.nodes import node_at

        return node_at(self, 0)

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

    def subtree(self, position: int) -> Program:
        """The subtree at a position, as a program of the same experiment."""
        end = position + self.spans[position]
        return self.with_nodes(self.names[position:end], self.arities[position:end])

    def with_subtree(self, position: int, new: Program) -> Program:
        """This program with the subtree at a position replaced."""
        end = position + self.spans[position]
        return self.with_nodes(
            self.names[:position] + new.names + self.names[end:],
            self.arities[:position] + new.arities + self.arities[end:],
        )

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
            own_times = tuple((name, int(ms)) for name, ms in times.items())
        if parameters is not None:
            fitted = tuple(sorted((name, float(value)) for name, value in parameters.items()))
        return Program(self.names, self.arities, own_times, self.context, self.source, fitted)

    def own_values(self) -> dict[str, Any]:
        """The "times" and "parameters" that the model has, as JSON and `with_values` take them."""
        kinds = {"times": self.times, "parameters": self.parameters}
        return {kind: dict(pairs) for kind, pairs in kinds.items() if pairs}

    def with_context(self, context: Context | None) -> Program:
        """The same program, belonging to another experiment."""
        return Program(self.names, self.arities, self.times, context, self.source, self.parameters)

    def place(self, position: int = 0) -> Place | None:
        """Where a node was written, if the program was read from text."""
        return self.source.place(position) if self.source else None

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        parts: list[str] = []
        waiting: list[int] = []
        for name, arity in zip(self.names, self.arities, strict=True):
            parts.append(f" ({name}")
            waiting.append(arity)
            while waiting and not waiting[-1]:
                waiting.pop()
                parts.append(")")
                if waiting:
                    waiting[-1] -= 1
        return "".join(parts)[1:]

    def __repr__(self) -> str:
        return f"<Program {self}>"

    def _repr_svg_(self) -> str | None:
        from gems_lang.views.notebook import program_svg

        return program_svg(self)
