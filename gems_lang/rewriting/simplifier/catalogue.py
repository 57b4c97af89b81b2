"""An experiment's operators, as the simplifier asks about them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Operator
from gems_lang.experiments.operators.names import operator_named, spelled
from gems_lang.language.program import Program, unchecked
from gems_lang.machine.machine import Machine


@dataclass(frozen=True, slots=True)
class Entry:
    """An operator, with its own `time` in ms and the name of the `wait` that takes as long."""

    operator: Operator
    effect: int
    arity: int
    time: int
    wait: str


class Catalogue(dict[str, Entry]):
    """A machine's operators by name. A wait of `too_long` ms times any trial out.

    Where times are `symbolic` they may be fitted, so a wait for one has no length in ms.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine, self.experiment = machine, machine.experiment
        self.syntax_time = self.experiment.timings["syntax"]
        self.symbolic = self.experiment.objective == "evidence"
        self.too_long = self.experiment.too_long

    @cached_property
    def fallible(self) -> bool:
        """Whether the model has rates for some failures."""
        if not self.symbolic:
            return False
        from gems_lang.analysis.distributions import can_fail

        return can_fail(self.experiment)

    def __missing__(self, name: str) -> Entry:
        op = operator_named(self.experiment, name)
        time = self.experiment.milliseconds(op.time)
        self[name] = Entry(op, op.effect, op.arity, time, f"WAIT-{spelled(op.time)}")
        return self[name]

    def wait_time(self, name: str) -> int | None:
        """The ms of a wait whose length is not fitted, or None for any other operator."""
        entry = self[name]
        fixed = entry.effect == effects.WAIT and not self.experiment.is_fitted(entry.operator.time)
        return entry.time if fixed else None

    def program(self, names: Iterable[str]) -> Program:
        """The program with these operators in prefix order."""
        listed = tuple(names)
        return unchecked(listed, tuple([self[name].arity for name in listed]))
