"""One run of a search, a generation at a time, which can be saved and taken up again."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import astuple
from time import perf_counter

import numpy as np

from gems_lang.analysis.strategy.decisions import Strategy, strategy_in
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import parse
from gems_lang.machine.machine import Machine
from gems_lang.search.archive.search import Archive
from gems_lang.search.history import Generation, RunResult
from gems_lang.search.options import SearchOptions
from gems_lang.search.phased.search import Phased
from gems_lang.search.population import Population, State

_SEARCHES: dict[str, type[Population]] = {"archive": Archive, "phased": Phased}
_LEADER_FIGURES = ("fitness", "accuracy_term", "time_term", "accuracy", "response_time", "size")


class SearchRun:
    """Run number `run` of a seed. Making one checks the options and loads the compiled code.

    Call `step` until `done`, then take the `result`. With the `state` of another run of the same
    arguments, it goes on exactly as that one would.
    """

    def __init__(
        self,
        experiment: Experiment,
        options: SearchOptions,
        seed: int,
        run: int = 0,
        state: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.experiment, self.options = experiment, options
        stream = np.random.SeedSequence(seed, spawn_key=(run,)).generate_state(1, np.uint64)
        self.population = _SEARCHES[options.search](
            experiment, options, int(stream.view(np.int64)[0])
        )
        self.population.warm_up()
        self._tracer = Machine(experiment, self.population.backend)
        self.history: list[Generation] = []
        self.seconds = 0.0
        self._best: Program | None = None
        self._strategies: dict[Strategy, Program] = {}
        if state is not None:
            self._restore(state)

    @property
    def evaluations(self) -> int:
        """How many models have been proposed."""
        return self.history[-1].evaluations if self.history else 0

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        budget, seconds = self.options.budget, self.options.seconds
        shares = (
            self.evaluations / budget if budget else 0,
            self.seconds / seconds if seconds else 0,
        )
        return min(1.0, max(shares))

    @property
    def done(self) -> bool:
        return self.progress >= 1

    def step(self) -> Generation:
        """Make one more generation, and return its record."""
        began, population, budget = perf_counter(), self.population, self.options.budget
        if self.history:
            proposals = population.first_count
            proposals = min(proposals, budget - self.evaluations) if budget else proposals
            best = population.advance(proposals)
        else:
            proposals, best = population.first_count, population.begin()
        best_fitness = float(population.models[best]["fitness"])
        if self.history and self.history[-1].best_fitness <= best_fitness:
            best_fitness = self.history[-1].best_fitness
        else:
            self._best = population.program(best)
        self._classify(population.take_specimens())
        self.history.append(self._record(self.evaluations + proposals, best_fitness))
        self.seconds += perf_counter() - began
        return self.history[-1]

    def _classify(self, specimens: list[Program]) -> None:
        for program in specimens:
            self._strategies.setdefault(strategy_in(self._tracer.glance(program)), program)

    def _record(self, evaluations: int, best_fitness: float) -> Generation:
        population, status = self.population, self.population.status
        leader = population.models[status["leader"]]
        figures = dict(zip(leader.dtype.names, leader.item(), strict=True))
        return Generation(
            generation=len(self.history),
            evaluations=evaluations,
            phase=int(status["phase"]),
            best_fitness=best_fitness,
            size_term=float(population.search_tables.size_terms[figures["size"]]),
            mean_size=int(status["nodes"]) / len(population.models),
            good=int(status["good"]),
            strategies=len(self._strategies),
            **{name: figures[name] for name in _LEADER_FIGURES},
        )

    def result(self) -> RunResult:
        """The good models held now. At least one generation must have been made."""
        assert self._best is not None
        began, good = perf_counter(), self.experiment.fitness.good
        fitness = self.population.models["fitness"]
        order = np.argsort(fitness, kind="stable")[: np.count_nonzero(fitness <= good)]
        best_fitness = self.history[-1].best_fitness
        found = {self._best: best_fitness} if best_fitness <= good else {}
        for index in self.population.distinct(order):
            found.setdefault(self.population.program(index), float(fitness[index]))
        seconds = self.seconds + perf_counter() - began
        history, scores = tuple(self.history), tuple(found.values())
        return RunResult(tuple(found), scores, self._best, history, self.evaluations, seconds)

    def state(self) -> State:
        """The run as plain arrays, after at least one generation."""
        assert self._best is not None
        kept = [(str(p), p.times, p.parameters) for p in (self._best, *self._strategies.values())]
        return self.population.save() | {
            "history": np.array([astuple(record) for record in self.history]),
            "seconds": np.array(self.seconds),
            "kept": np.frombuffer(json.dumps(kept).encode(), np.uint8),
        }

    def _restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.population.restore(state)
        kinds: list[type] = [
            int if kind == "int" else float for kind in Generation.__annotations__.values()
        ]
        self.history = [
            Generation(*(kind(value) for kind, value in zip(kinds, row, strict=True)))
            for row in state["history"].tolist()
        ]
        self.seconds = float(state["seconds"])
        context = self.experiment.context
        self._best, *specimens = (
            parse(text).with_context(context).with_values(*map(dict, values))
            for text, *values in json.loads(state["kept"].tobytes())
        )
        self._classify(specimens)
