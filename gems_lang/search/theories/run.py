"""One run of the search for theories, a round at a time, which can be saved and taken up again.

After the groundwork, it tries every move from the best models so far, and then random ones.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from random import Random
from time import perf_counter
from typing import Any

import numpy as np
from numba.core.event import install_timer
from threadpoolctl import ThreadpoolController

from gems_lang.experiments.experiment import Experiment
from gems_lang.results import as_json
from gems_lang.scoring.evidence.totals import node_cost
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.scoring.scores import evaluate
from gems_lang.search.grammar.productions import search_space
from gems_lang.search.history import Generation, RunResult
from gems_lang.search.options import SearchOptions
from gems_lang.search.theories.candidates import Candidates
from gems_lang.search.theories.groundwork import Groundwork
from gems_lang.search.theories.ladder import MARGIN, ladder_of, mechanism_of, standing
from gems_lang.search.theories.moves import GrammarMoves, Moves
from gems_lang.search.theories.screen import Screen, tolerated_errors
from gems_lang.search.theories.vocabulary import Sketch, Vocabulary

_LARGEST = 32
_MOST_ROUNDS = 40
_STUMBLES = 8000


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Fit with one BLAS thread. With more, the last digits would depend on the machine."""
    return _libraries().limit(limits=1)


class TheoryRun:
    """What `SearchRun` is to the papers' objective. A generation is a round.

    It ends when moves find nothing better, or sooner if its budget is spent.
    """

    def __init__(
        self,
        experiment: Experiment,
        options: SearchOptions,
        seed: int,
        run: int = 0,
        state: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.experiment, self.options, self._stream = experiment, options, f"{seed} {run}"
        space = search_space(experiment, options.start)
        own = [one.operator.name for one in space.productions if experiment.search.grammar]
        words = Vocabulary(experiment, [*own, *(n for one in options.start for n in one.names)])
        self._moves = GrammarMoves(words, space) if own else Moves(words)
        self._has_grammar = bool(own)
        usual = min(space.max_size, 4 * _LARGEST if own else _LARGEST)
        largest = max([usual, *(one.size for one in options.start)])
        self._candidates = Candidates(Screen(self._moves, largest), options.budget)
        self._groundwork = Groundwork(self._candidates, is_needed=not own)
        self._most_errors = tolerated_errors(experiment)
        self.history: list[Generation] = []
        self.seconds = 0.0
        self._fruitless_rounds = 0
        if state is not None:
            self._restore(json.loads(state["theories"].tobytes()))

    @property
    def models(self) -> list[Fitted]:
        """Every model fitted so far, once they do the task about as well as people."""
        return self._candidates.models if self._candidates.errors <= self._most_errors else []

    @property
    def evaluations(self) -> int:
        """How many models have been proposed."""
        return self._candidates.proposed

    @property
    def done(self) -> bool:
        return self._ends_after(len(self.history))

    @property
    def progress(self) -> float:
        """A guess at the share of the work that is done."""
        return 1.0 if self.done else 1 - 0.85 ** len(self.history)

    def _ends_after(self, rounds: int) -> bool:
        patience = 12 if self._has_grammar else 1
        return (
            self.evaluations >= (self.options.budget or math.inf)
            or self.seconds >= (self.options.seconds or math.inf)
            or self._fruitless_rounds >= patience
            or rounds >= _MOST_ROUNDS * patience
        )

    def step(self) -> None:
        """Propose one round of sketches, and fit the most promising."""
        with one_thread():
            with self._timed():
                self._propose(Random(f"{self._stream} {len(self.history)}"))
            if self._ends_after(len(self.history) + 1) or not self._groundwork.openings:
                with self._timed():
                    self._candidates.fit_promising()
            self.history.append(self._record())

    @contextmanager
    def _timed(self) -> Iterator[None]:
        """Count some work's seconds, without those of compiling."""
        began, compiling = perf_counter(), list[float]()
        with install_timer("numba:compiler_lock", compiling.append):
            yield
        self.seconds += perf_counter() - began - sum(compiling)

    def _propose(self, chance: Random) -> None:
        candidates = self._candidates
        if not self.history:
            candidates.offer(self._first_sketches(chance))
        if self._groundwork.openings:
            self._groundwork.advance()
        elif not self._has_grammar and (parents := candidates.take_parents()):
            for parent in parents:
                candidates.offer(self._moves.neighbours(parent))
        else:
            errors, before = candidates.errors, candidates.best_standing
            candidates.offer(self._stumbles(chance))
            candidates.fit_promising()
            if candidates.errors < errors:
                self._fruitless_rounds = 0
            is_fruitless = candidates.best_standing >= before
            self._fruitless_rounds = self._fruitless_rounds + 1 if is_fruitless else 0

    def _first_sketches(self, chance: Random) -> list[Sketch]:
        moves = self._moves
        sketches = [moves.words.sketch(one) for one in self.options.start]
        # A starting model must pass the screen like any other, and one move may mend it.
        sketches += [near for one in sketches for near in moves.neighbours(one)]
        if isinstance(moves, GrammarMoves):
            start = moves.space.start
            sketches += [moves.grown(start, 2 + n % 5, chance) for n in range(_STUMBLES)]
        return sketches

    def _stumbles(self, chance: Random) -> Iterator[Sketch]:
        """Two random moves at once, which can cross a valley that one cannot."""
        leaders = self._candidates.leaders()
        count = _STUMBLES // 4 if self._has_grammar else _STUMBLES
        for _ in range(count if leaders else 0):
            sketch = self._moves.stumble(chance.choice(leaders), chance)
            yield self._moves.stumble(sketch, chance) if chance.random() < 0.7 else sketch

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
        """The run as plain arrays."""
        record = {
            "history": [vars(one) for one in self.history],
            "seconds": self.seconds,
            "fruitless_rounds": self._fruitless_rounds,
            "candidates": self._candidates.save(),
            "groundwork": self._groundwork.save(),
        }
        return {"theories": np.frombuffer(json.dumps(record).encode(), np.uint8)}

    def _restore(self, record: dict[str, Any]) -> None:
        self.history = [Generation(**row) for row in record["history"]]
        self.seconds, self._fruitless_rounds = record["seconds"], record["fruitless_rounds"]
        self._candidates.restore(record["candidates"])
        self._groundwork.restore(record["groundwork"])
