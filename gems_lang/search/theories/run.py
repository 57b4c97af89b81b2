"""The search for theories as a run, with a record of each round and a result that can be saved."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from numba.core.event import install_timer
from threadpoolctl import ThreadpoolController

from gems_lang.experiments.model import Experiment
from gems_lang.results import as_json
from gems_lang.scoring.evidence.fitting import Fitted
from gems_lang.scoring.evidence.totals import node_cost
from gems_lang.scoring.scores import evaluate
from gems_lang.search.history import Generation, RunResult
from gems_lang.search.options import SearchOptions
from gems_lang.search.theories.ladder import MARGIN, ladder_of, mechanism_of, standing
from gems_lang.search.theories.search import TheorySearch


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Fit with one BLAS thread. With more, the last digits would depend on the machine."""
    return _libraries().limit(limits=1)


class TheoryRun(TheorySearch):
    """What `SearchRun` is to the papers' objective. A generation is a round."""

    def __init__(
        self,
        experiment: Experiment,
        options: SearchOptions,
        seed: int,
        run: int = 0,
        state: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        super().__init__(experiment, options, seed, run, state)
        rows = [] if state is None else json.loads(state["history"].tobytes())
        self.history = [Generation(**row) for row in rows]

    def step(self) -> None:
        with one_thread(), install_timer("numba:compiler_lock", self._discount):
            super().step()
            self.history.append(self._record())

    def _discount(self, compiling: float) -> None:
        self._at.seconds = max(0.0, self._at.seconds - compiling)

    def _record(self) -> Generation:
        figures: dict[str, Any] = dict.fromkeys(Generation.__annotations__, 0)
        figures |= {"generation": len(self.history), "evaluations": self.evaluations}
        figures |= {"best_fitness": math.inf, "fitness": math.inf}
        if self.models:
            leader = min(self.models, key=standing)
            close = [one for one in self.models if standing(one) <= standing(leader) + MARGIN]
            score = evaluate(leader.program, self.experiment)
            figures |= {
                "best_fitness": leader.total,
                "fitness": leader.total,
                "size_term": leader.size * node_cost(self.experiment),
                "accuracy": score.accuracy,
                "response_time": score.response_time,
                "size": leader.size,
                "mean_size": sum(one.size for one in self.models) / len(self.models),
                "good": len(close),
                "strategies": len(set(map(mechanism_of, close))),
            }
        return Generation(**figures)

    def result(self) -> RunResult:
        """The models of this run's own ladder, and every fit that it has made."""
        with one_thread():
            good: tuple[Fitted, ...] = ladder_of(self.models).good if self.models else ()
        models, totals = tuple(one.program for one in good), tuple(one.total for one in good)
        figures = (tuple(self.history), self.evaluations, self.seconds, tuple(as_json(self.models)))
        return RunResult(models, totals, models[0] if models else None, *figures)

    def state(self) -> dict[str, np.ndarray]:
        rows = json.dumps([vars(record) for record in self.history])
        return super().state() | {"history": np.frombuffer(rows.encode(), np.uint8)}
