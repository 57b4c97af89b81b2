"""The default search: an archive of the best model of each kind, from which parents are drawn."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gems_lang.errors import GemsError, did_you_mean
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.search.archive.effort import FAMILIES, weigh
from gems_lang.search.archive.niches import index_niches, propose
from gems_lang.search.layout import (
    ArchiveTables,
    EvolvingTime,
    FamilyTotals,
    Individual,
    TaskStandard,
    TimeColumns,
)
from gems_lang.search.options import SearchOptions
from gems_lang.search.phased.search import LAST_PHASE, PHASE_THRESHOLD
from gems_lang.search.population import Population, State
from gems_lang.search.variation.edits import MAX_PARTS

_LEAST_KEPT = 2000
_RECENT = 1 << 16
_GOLDEN = 0.6180339887498949


class Archive(Population):
    """Each model has a fixed stretch of `code`. The archive is cut back when it could overflow."""

    def __init__(self, experiment: Experiment, options: SearchOptions, seed: int) -> None:
        super().__init__(experiment, options, seed)
        backend, self._kept = self.backend, max(self.first_count, _LEAST_KEPT)
        capacity = self._kept + self._kept // 4 + self.first_count
        self.code = np.zeros((capacity + 4) * self.max_size, np.uint32)
        self._all = backend.blanks(Individual, capacity + 1)
        self._all["start"] = np.arange(capacity + 1) * self.max_size
        self._evolving = [name for name, *_ in options.time_bounds]
        for name in self._evolving:
            if name not in experiment.timings:
                hint = did_you_mean(name, experiment.timings)
                raise GemsError(f"{experiment.name} has no operator time called {name}.{hint}")
        self._times = np.zeros((capacity + 1, len(self._evolving)), np.int64)
        column = {name: index for index, name in enumerate(self._evolving)}
        timed = [
            TimeColumns(column.get(str(op.time), -1), column.get(str(op.item_time), -1))
            for op in self.machine.operators
        ]
        timed_conditions = [c for c in experiment.conditions if c.human.response_time is not None]
        human_time = sum(c.weight * (c.human.response_time or 0) for c in timed_conditions)
        human_time /= sum(c.weight for c in timed_conditions) or 1
        # A model can do the task when it would end the first phase of phased evolution.
        self._able = PHASE_THRESHOLD * experiment.fitness.accuracy
        self.archive_tables = ArchiveTables(
            models=self._all,
            niches=np.zeros(1 << (2 * capacity).bit_length(), np.int32),  # type: ignore[arg-type]
            recent=np.zeros(_RECENT, np.int32),  # type: ignore[arg-type]
            parts=backend.zeros(MAX_PARTS + 1),
            standard=backend.records(TaskStandard, [TaskStandard(self._able, human_time)]),
            times=self._times.reshape(-1),  # type: ignore[arg-type]
            timings=backend.records(
                EvolvingTime, [EvolvingTime(*bounds[1:]) for bounds in options.time_bounds]
            ),
            timed=backend.records(TimeColumns, timed if column else []),
        )
        self._families = backend.blanks(FamilyTotals, FAMILIES)
        self._tries = self._families["tries"]
        self._offset = 0.0
        self.models = self._all[:0]
        self.status["phase"] = LAST_PHASE

    def warm_up(self) -> None:
        self._seed(self._all[:0])
        self._shares()
        self.backend.call(index_niches, 0, self.archive_tables)
        self._call(propose, self.code, np.zeros(0, np.int64), False, self.archive_tables)

    def begin(self) -> int:
        self._seed(self._all[: self.first_count])
        for column, (name, lowest, highest) in enumerate(self.options.time_bounds):
            usual = self.experiment.timings[name]
            own = [dict(program.times).get(name, usual) for program in self.options.start]
            own += [usual] * (len(self._times) - len(own))
            self._times[:, column] = np.clip(own, lowest, highest)
        return self._offer(np.arange(self.first_count), as_they_are=True)

    def advance(self, proposals: int) -> int:
        shares = self._shares()
        if len(self.models) + proposals >= len(self._all):
            shares = self._cut_back(shares)
        # Evenly spaced draws give each model its share of children, and read the archive in order.
        self._offset = (self._offset + _GOLDEN) % 1
        edges = np.cumsum(shares)
        edges = edges * (proposals / edges[-1]) + self._offset
        edges = np.minimum(edges, proposals).astype(np.int64)
        edges[-1] = proposals
        children = np.diff(edges, prepend=0)
        self._tries += np.bincount(self.models["family"] & (FAMILIES - 1), children, FAMILIES)
        return self._offer(np.repeat(np.arange(len(children)), children), as_they_are=False)

    def _shares(self) -> np.ndarray:
        shares = np.empty(3 * len(self.models))
        self.backend.call(weigh, self.models, self._families, self._able, shares)
        return shares[: len(self.models)]

    def _offer(self, parents: np.ndarray, *, as_they_are: bool) -> int:
        self._call(propose, self.code, parents, as_they_are, self.archive_tables)
        self.models = self._all[: self.status["count"]]
        fitness = np.ascontiguousarray(self.models["fitness"])
        self.status["leader"] = fitness.argmin()
        self.status["good"] = np.count_nonzero(fitness <= self.experiment.fitness.good)
        self.status["nodes"] = self.models["size"].sum()
        return int(self.status["leader"])

    def _cut_back(self, shares: np.ndarray) -> np.ndarray:
        """Keep the models that get most effort, and the best. Returns their shares."""
        worth = shares.copy()
        worth[self.status["leader"]] = np.inf
        least = np.sort(worth)[-self._kept :][0]
        keep = worth > least
        keep[np.flatnonzero(worth == least)[: self._kept - keep.sum()]] = True
        # Those kept beyond the new end change places with those dropped before it.
        order = np.arange(len(shares))
        holes, movers = (
            np.flatnonzero(~keep[: self._kept]),
            self._kept + np.flatnonzero(keep[self._kept :]),
        )
        order[holes], order[movers] = movers, holes
        moved = np.concatenate((holes, movers))
        self._all[moved], self._times[moved] = self._all[order[moved]], self._times[order[moved]]
        self._hold(min(self._kept, len(shares)))
        return shares[order[: self._kept]]

    def _hold(self, count: int) -> None:
        self.status["count"] = count
        self.models = self._all[:count]
        self.backend.call(index_niches, count, self.archive_tables)

    def program(self, index: int) -> Program:
        times = tuple(sorted(zip(self._evolving, self._times[index].tolist(), strict=True)))
        program = super().program(index)
        return replace(program, times=times) if times else program

    def save(self) -> State:
        return super().save() | {
            "starts": self._all["start"].copy(),
            "times": self._times[: len(self.models)].copy(),
            "recent": np.array(self.archive_tables.recent),
            "tries": self._tries.copy(),
            "offset": np.array(self._offset),
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._all["start"] = state["starts"]
        self.models = self._all[: len(state["models"])]
        self._restore_shared(state)
        self._times[: len(self.models)] = state["times"]
        self.archive_tables.recent[:] = state["recent"]
        self._tries[:], self._offset = state["tries"], float(state["offset"])
        self._hold(len(self.models))
