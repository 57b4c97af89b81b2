"""The papers' search: generational GP whose fitness gains its terms one at a time."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from gems_lang.experiments.experiment import Experiment
from gems_lang.search.layout import Individual
from gems_lang.search.options import SearchOptions
from gems_lang.search.phased.generation import UNSCORED, assess, breed
from gems_lang.search.population import Population, State

LAST_PHASE = 3
# The phase moves on when the leader's phased fitness is under this.
PHASE_THRESHOLD = 0.1


class Phased(Population):
    """Parents lie in one half of `code`, and their children are written to the other."""

    def __init__(self, experiment: Experiment, options: SearchOptions, seed: int) -> None:
        super().__init__(experiment, options, seed)
        count, fitness = self.first_count, experiment.fitness
        self._half = count * self.max_size
        self.code = np.zeros(2 * self._half + self.max_size, np.uint32)
        self.models, self._children = (self.backend.blanks(Individual, count) for _ in range(2))
        self._ranks, self._work = np.zeros(count), np.zeros(3 * count, np.int32)
        in_use = accumulate((fitness.accuracy, fitness.time, fitness.size))
        self._scales = np.array([1 / (weight or 1) for weight in in_use])

    def warm_up(self) -> None:
        nobody = self.models[:0]
        self._seed(nobody)
        self._breed(nobody, 0, 0)
        self._call(assess, self.code, nobody, self._ranks, self._scales)

    def begin(self) -> int:
        self.models["start"] = np.arange(len(self.models)) * self.max_size
        self.models["fitness"] = UNSCORED
        self._seed(self.models)
        return self._call(assess, self.code, self.models, self._ranks, self._scales)

    def advance(self, proposals: int) -> int:
        if self._ranks[self.status["leader"]] < PHASE_THRESHOLD:
            self.status["phase"] = min(LAST_PHASE, self.status["phase"] + 1)
        target = 0 if self.models[0]["start"] else self._half
        self._breed(self._children, target, proposals)
        self.models, self._children = self._children, self.models
        return self._call(assess, self.code, self.models, self._ranks, self._scales)

    def _breed(self, children: np.ndarray, target: int, fresh: int) -> None:
        parents = (self.code, self.models, self._ranks)
        self.backend.call(breed, *parents, children, target, fresh, self._work, self.search_tables)

    def save(self) -> State:
        return super().save() | {"ranks": self._ranks.copy()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._restore_shared(state)
        self._ranks[:] = state["ranks"]
