"""Whether a program gives the outputs of an original, and what each node of it does for them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, islice, product, repeat
from statistics import median
from typing import Any

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.language.nodes import Node, bare_program, make, walk
from gems_lang.language.program import Program
from gems_lang.shrinking.language import Language
from gems_lang.shrinking.running import (
    Cases,
    ColumnRunner,
    Interpreter,
    Run,
    TooLong,
    listed_cases,
    same,
)

# A program may visit this many times as many nodes as the original before it counts as endless.
_LONGER, _SPARE_VISITS = 10, 1_000
_NEAR_ZERO = 1e-3
_MOST_FORMS = 60


class Checker:
    """The original's outputs, and a guide that runs each proposal as a whole program."""

    all_cases = None

    def __init__(
        self, original: Program, language: Language, cases: Cases, run: Run | None, tolerance: float
    ) -> None:
        if run is not None and language.vectorized:
            raise GemsError("a vectorized language runs all its cases at once, so it takes no run")
        if not 0 <= tolerance < 1:
            raise GemsError(f"tolerance is a share from 0 to 1, not {tolerance!r}")
        self.original, self.language, self._tolerance = original, language, tolerance
        self.cases = listed_cases(cases, language, run)
        self._interpreter = Interpreter(language, run)
        self._order = list(range(len(self.cases)))
        self._visits: list[int] = []
        self.columns = None
        if run is None and ColumnRunner.can_run(language, self.cases):
            self.columns = ColumnRunner(language, self.cases)
            self.outputs = original.reduced(self.columns.original)
        else:
            root, self.outputs = original.node, []
            for case in self.cases:
                self.outputs.append(self._interpreter.output(root, case))
                self._visits.append(self._interpreter.count)

    def require_repeatable(self) -> None:
        if (found := self._difference(self.original)) is not None:
            at, output = found
            advice = "Seed any chance and reset any state in `run`, which returns what to compare"
            raise GemsError(
                f"the program gives {self.outputs[at]!r:.80} and then {output!r:.80} "
                f"on case {at}. {advice}."
            )

    def keeps(self, column: Any) -> bool:
        """Whether a column holds the original's outputs."""
        if self.language.vectorized:
            return same(self.outputs, column, self._tolerance, self._floor)
        return all(map(same, self.outputs, column, repeat(self._tolerance), repeat(self._floor)))

    def objection(self, program: Program) -> str | None:
        """How a program falls short, if it does."""
        program = self.language.program(program)
        if self.language.typed and not self.language.fits(program.node, self.language.gives):
            return "With it, the program is not well typed."
        if (found := self._difference(program)) is None:
            return None
        at, output = found
        outputs = f"the output is {self.outputs[at]!r:.200}, but with this rule {output!r:.200}"
        return f"On case {at}, {self.cases[at]!r:.200}, {outputs}."

    def is_kept_by(self, root: Node) -> bool:
        return self._difference(bare_program(root)) is None

    def narrowed(self, care: None, parent: Node, index: int) -> None:
        return None

    def accepts(self, old: list[Node], new: list[Node]) -> bool:
        return self.is_kept_by(new[-1])

    def values_given(self, program: Program) -> dict[int, list[Any]]:
        """The first few different values of each node that runs, by its position."""
        root, found = program.node, dict[int, list[Any]]()
        for case in self.cases:
            for position, _, value in self._interpreter.trace(root, case)[1]:
                values = found.setdefault(position, [value])
                if len(values) < 2 and not same(values[0], value):
                    values.append(value)
        return found

    def proposals(self, node: Node, values: list[Any]) -> list[Node]:
        """Leaves, descendants, and operators over a few of those. `values` are the node's."""
        leaves = self.language.leaves()
        folded = self.language.folded(values[0]) if len(values) == 1 else []
        forms = islice((f for f in self._forms(node, leaves) if f.size < node.size), _MOST_FORMS)
        found = dict.fromkeys([*leaves, *folded, *walk(node), *forms])
        return sorted(found, key=lambda part: part.size)

    def _forms(self, node: Node, leaves: list[Node]) -> Iterator[Node]:
        own = node.children
        rows = [own, *(own[:at] + one.children + own[at + 1 :] for at, one in enumerate(own))]
        arities = {name: arity for name, arity in self.language.arities.items() if arity}
        for row, (name, arity) in product(rows, arities.items()):
            yield from (make(name, children) for children in combinations(row, arity))
        for name, arity in arities.items():
            yield from (make(name, children) for children in product(leaves, repeat=arity))

    @cached_property
    def _floor(self) -> float:
        """The size below which an output's own size is no measure of its rounding error."""
        values = self.outputs.tolist() if isinstance(self.outputs, np.ndarray) else self.outputs
        sizes = [abs(one) for one in values if isinstance(one, float) and 0 < abs(one) < np.inf]
        return _NEAR_ZERO * min(1, median(sizes)) if sizes else 0

    def _difference(self, program: Program) -> tuple[int, Any] | None:
        """A case on which a program's output is not the original's, and that output."""
        if self.columns is not None:
            if self.keeps(column := program.reduced(self.columns.column)):
                return None
            pairs = enumerate(zip(self.outputs, column, strict=True))
            return next((at, pair[1]) for at, pair in pairs if not self._same(*pair))
        root = program.node
        for at in self._order:
            try:
                most = _LONGER * self._visits[at] + _SPARE_VISITS
                output = self._interpreter.output(root, self.cases[at], most)
            except TooLong as error:
                output = error
            if not self._same(self.outputs[at], output):
                # The case that undid one proposal is the likeliest to undo the next.
                self._order.insert(0, self._order.pop(self._order.index(at)))
                return at, output
        return None

    def _same(self, wanted: Any, found: Any) -> bool:
        return same(wanted, found, self._tolerance, self._floor)
