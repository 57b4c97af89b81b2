"""Score one model under many sets of operator times at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.machine.backends.backend import compiled
from gems_lang.machine.machine import MAX_ROWS, Machine

_MOST_CELLS = 1 << 20


class Sweep:
    """A model's fitness as a function of some of its times.

    Each set of times gets its own copy of the operators' rows, so a batch of copies of the program
    runs through the ordinary scoring kernel.
    """

    def __init__(self, program: Program, experiment: Experiment) -> None:
        self._machine = Machine(experiment, compiled())
        self._code = self._machine.rows([program])
        self._ops = self._machine.ops
        self._batch = max(1, min(MAX_ROWS // len(self._ops), _MOST_CELLS // program.size))

    def uses(self, name: str) -> bool:
        """Whether any of the program's operators takes this time."""
        return any(name in (op.time, op.item_time) for op in self._machine.operators)

    def fitness(self, names: Sequence[str], points: np.ndarray) -> np.ndarray:
        """The fitness at each row of `points`, whose columns hold the named times."""
        starts = range(0, len(points), self._batch)
        return np.concatenate([self._score(names, points[i : i + self._batch]) for i in starts])

    def _score(self, names: Sequence[str], points: np.ndarray) -> np.ndarray:
        count, machine = len(points), self._machine
        ops = np.tile(self._ops, (count, 1))
        for row, operator in enumerate(machine.operators):
            for field, time in (("time", operator.time), ("item_time", operator.item_time)):
                if time in names:
                    ops[field][:, row] = points[:, names.index(time)]
        firsts = np.arange(count, dtype=self._code.dtype)[:, None] * len(self._ops)
        bounds = np.arange(count + 1, dtype=np.int64) * len(self._code)
        return machine.score_rows((firsts + self._code).ravel(), bounds, ops.ravel()).fitness
