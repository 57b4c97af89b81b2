"""The operators of a search as rows, sorted by the part that each can play.

A *sketch* is a program as a tuple of rows in prefix order. A *step* is a sketch that is no
sequence, and a *phrase* is a few steps that only make sense together.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from functools import cached_property

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Experiment, Operator
from gems_lang.experiments.operators.names import operator_named
from gems_lang.language.program import Program

Sketch = tuple[int, ...]
Phrase = tuple[Sketch, ...]

DELAY = "WAIT-1"
"""A wait whose length is yet to be fitted."""

_LONGEST_SEQUENCE = 16
# Deeper slots are reached by scans. Naming each pair of them would only multiply the search.
_DEEPEST_SLOT = 3
_MOST_TO_BRANCH_ON = 4
_TESTS = (effects.IS_ITEM, effects.COMPARE, effects.GREATER, effects.SPOT, effects.CUSTOM)
_LOOKS = (effects.LOOK, effects.LOOK_AT_ONSET)


class Vocabulary:
    """`operators[row]` are all that a sketch may hold: those offered, then `more`."""

    def __init__(self, experiment: Experiment, more: Iterable[str] = ()) -> None:
        self.experiment, search = experiment, experiment.search
        names = [*experiment.operators, "IF", "WAIT-0", DELAY]
        names += [f"PROG{length}" for length in range(2, _LONGEST_SEQUENCE + 1)]
        self.rows = {name: row for row, name in enumerate(dict.fromkeys([*names, *more]))}
        self.operators = [operator_named(experiment, name) for name in self.rows]
        self.arities = [op.arity for op in self.operators]
        self.nothing: Sketch = (self.rows["WAIT-0"],)
        self._offered = [
            op
            for op in experiment.operators.values()
            if search.allows(op.name) and (op.function or max(op.slots, default=0) <= _DEEPEST_SLOT)
        ]
        self._sequences = {
            op.arity: row for row, op in enumerate(self.operators) if op.effect == effects.SEQUENCE
        }

    def sketch(self, program: Program) -> Sketch:
        return tuple(map(self.rows.__getitem__, program.names))

    def program(self, sketch: Sketch) -> Program:
        operators = [self.operators[row] for row in sketch]
        return Program(tuple(op.name for op in operators), tuple(op.arity for op in operators))

    def effect(self, step: Sketch) -> int:
        return self.operators[step[0]].effect

    def joined(self, steps: Sequence[Sketch]) -> Sketch:
        """Steps in order, as one sketch. What no sequence can hold goes in an inner one."""
        if len(steps) < 2:
            return steps[0] if steps else self.nothing
        if len(steps) > _LONGEST_SEQUENCE:
            steps = [self.joined(steps[:-1]), steps[-1]]
        return sum(steps, (self._sequences[len(steps)],))

    def _steps(self, *codes: int) -> list[Sketch]:
        return [(self.rows[op.name],) for op in self._offered if op.effect in codes]

    def _around(self, code: int, bodies: list[Sketch]) -> list[Sketch]:
        return [loop + body for loop in self._steps(code) for body in bodies]

    @cached_property
    def arrivals(self) -> list[Sketch]:
        """A wait for each moment after the first at which something appears."""
        found: dict[tuple[int, ...], Sketch] = {}
        for step in self._steps(effects.WAIT_FOR):
            at = self.operators[step[0]].stimulus
            found.setdefault(tuple(one.windows[at][0] for one in self.experiment.conditions), step)
        return [step for onsets, step in found.items() if any(onsets)]

    @cached_property
    def looks(self) -> list[Sketch]:
        return self._steps(*_LOOKS)

    @cached_property
    def sources(self) -> list[Sketch]:
        """The steps that bring an item to attention."""
        return self.looks + self._steps(effects.RECALL, effects.CLEAR)

    @cached_property
    def stores(self) -> list[Sketch]:
        return self._steps(effects.STORE)

    @cached_property
    def comparisons(self) -> list[Sketch]:
        return self._steps(effects.COMPARE, effects.GREATER)

    @cached_property
    def tests(self) -> list[Sketch]:
        searches = self._around(effects.SEARCH, self._steps(effects.IS_ITEM, *effects.SCANS))
        absent = {
            at for one in self.experiment.trials for at, own in enumerate(one.shown) if not own
        }
        presence = [one for one in self.looks if self.operators[one[0]].stimulus in absent]
        return self._steps(*_TESTS, *effects.SCANS) + searches + presence

    @cached_property
    def responses(self) -> list[Sketch]:
        return self._steps(effects.RESPOND)

    @cached_property
    def cancels(self) -> list[Sketch]:
        return self._steps(effects.WITHHOLD)

    @cached_property
    def answers(self) -> list[Sketch]:
        """The steps that work a response out from what is attended."""
        return self._steps(effects.RESPOND_WITH, effects.RESPOND_HERE, *effects.RACES)

    @cached_property
    def gathering(self) -> list[Sketch]:
        """The steps that can come before a decision, and need no other to act."""
        others = self._steps(effects.LOOK_THERE, effects.CUSTOM)
        return (
            self.stores
            + self.sources
            + self.arrivals
            + others
            + self._around(effects.FOR_EACH, self.stores)
        )

    @cached_property
    def uses(self) -> list[Sketch]:
        """The steps that do something with the attended item."""
        return self.stores + self.answers + self._steps(effects.LOOK_THERE)

    @cached_property
    def preparations(self) -> list[Sketch]:
        return self._around(effects.FOR_EACH, self._steps(effects.RESPOND_WITH))

    @cached_property
    def delays(self) -> list[Sketch]:
        return [(self.rows[DELAY],)] * self.experiment.search.allows(DELAY)

    @cached_property
    def thresholds(self) -> list[Sketch]:
        return self._steps(effects.SET_THRESHOLD)

    def branchings(self, pairs: Iterable[tuple[Sketch, Sketch]]) -> list[Sketch]:
        """An IF on each test, for each pair of branches."""
        start = [(self.rows["IF"],)] * self.experiment.search.allows("IF")
        return [a + test + b + c for b, c in pairs for test in self.tests for a in start]

    @cached_property
    def decisions(self) -> list[Sketch]:
        """The steps that can settle the response."""
        ends = self.responses if len(self.responses) <= _MOST_TO_BRANCH_ON else []
        if not all(trial.correct for trial in self.experiment.trials):
            ends = [*ends, self.nothing]
        return self.answers + self.responses + self.branchings(itertools.permutations(ends, 2))

    @cached_property
    def stops(self) -> list[Sketch]:
        """The tests that cancel a response that was prepared in advance."""
        ends = [*self.cancels, self.nothing]
        return self.branchings(itertools.permutations(ends, 2))

    def alternatives(self, row: int) -> list[int]:
        """The other offered operators that write what this one writes, and take its children."""

        def part(op: Operator) -> tuple[int, int]:
            return op.arity, effects.EFFECTS[op.effect].writes

        own = self.operators[row]
        return [self.rows[op.name] for op in self._offered if op != own and part(op) == part(own)]
