"""What both searches share: individuals as arrays, and their way to and from programs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program, unchecked
from gems_lang.machine.backends.backend import compiled
from gems_lang.machine.kernels.fitness import size_term
from gems_lang.machine.kernels.layout import ROW_MASK, SPAN_SHIFT
from gems_lang.machine.machine import Machine
from gems_lang.search.grammar.productions import search_space
from gems_lang.search.grammar.tables import grammar_tables
from gems_lang.search.layout import OpenNode, RunStatus, SearchTables
from gems_lang.search.options import SearchOptions
from gems_lang.search.variation.trees import grow_population

MAX_CELLS = 1 << 27
_SIGNATURES = 1 << 12
_SPECIMEN_CELLS = 1 << 13

State = dict[str, np.ndarray]


class Population(ABC):
    """The individuals of one run. `code` holds all their cells, and `models` describes each."""

    code: np.ndarray
    models: np.ndarray

    def __init__(self, experiment: Experiment, options: SearchOptions, seed: int) -> None:
        self.experiment, self.options = experiment, options
        self.space = search_space(experiment, options.start)
        self.max_size = self.space.max_size
        self.first_count = max(
            min(options.population, options.budget or 1 << 62), len(options.start)
        )
        if self.first_count * self.max_size > MAX_CELLS:
            raise GemsError(
                f"a population of {self.first_count:,} models of up to {self.max_size:,} nodes is "
                f"too large: their product may be at most {MAX_CELLS:,}."
            )
        self.backend = backend = compiled()
        self.machine = Machine(experiment, backend)
        self.machine.add_operators([production.operator for production in self.space.productions])
        self.machine.reserve(self.max_size)
        constants = self.machine.tables.constants.view(np.recarray)[0]  # type: ignore[attr-defined]
        self.search_tables = SearchTables(
            status=backend.records(
                RunStatus, [RunStatus(seed=seed, max_size=self.max_size, phase=1)]
            ),
            grammar=grammar_tables(self.space, backend),
            slots=backend.blanks(OpenNode, self.max_size + 2),
            size_terms=backend.floats(size_term(constants, n) for n in range(self.max_size + 1)),
            signatures=backend.zeros(_SIGNATURES),
            specimens=backend.zeros(_SPECIMEN_CELLS + self.max_size),
        )
        self.status: Any = self.search_tables.status[0]
        self._names = np.array([op.name for op in self.machine.operators], object)
        self._arities = np.array([op.arity for op in self.machine.operators])
        self._like = unchecked((), ()).with_context(experiment.context)

    @abstractmethod
    def begin(self) -> int:
        """Make and score the first population. Returns the index of the best model."""

    @abstractmethod
    def advance(self, proposals: int) -> int:
        """Propose and score this many models. Returns the index of the best one held."""

    @abstractmethod
    def warm_up(self) -> None:
        """Compile or load the kernels, changing nothing."""

    @abstractmethod
    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Return to a state that `save` gave."""

    def save(self) -> State:
        """Everything that the rest of the run depends on."""
        starts, sizes = self.models["start"], self.models["size"]
        return {
            "status": np.array(self.search_tables.status),
            "signatures": np.array(self.search_tables.signatures),
            "models": self.models.copy(),
            "cells": self.code[cell_positions(starts, sizes)],
        }

    def _restore_shared(self, state: Mapping[str, np.ndarray]) -> None:
        """Restore what `save` keeps, once `models` has the right length."""
        self.search_tables.status[:] = state["status"]  # type: ignore[index]
        self.search_tables.signatures[:] = state["signatures"]
        self.models[:] = state["models"]
        self.code[cell_positions(self.models["start"], self.models["size"])] = state["cells"]

    def _call(self, kernel: Any, *arguments: Any) -> Any:
        """Run a kernel that scores models."""
        machine = self.machine
        tail = (self.search_tables, machine.ops, machine.tables, machine.scratch, machine.callback)
        return self.backend.call(kernel, *arguments, *tail)

    def _seed(self, models: np.ndarray) -> None:
        """Write the starting models, then random ones, at the starts of some individuals."""
        for model, program in zip(models, self.options.start, strict=False):
            cells = np.array(self.space.derive(program)) | np.array(program.spans) << SPAN_SHIFT
            self.code[model["start"] : model["start"] + program.size] = cells
            model["size"] = program.size
        self.backend.call(
            grow_population, self.code, models[len(self.options.start) :], self.search_tables
        )

    def decode(self, cells: np.ndarray) -> Program:
        """The program that some cells hold."""
        rows = cells & ROW_MASK
        names, arities = self._names[rows].tolist(), self._arities[rows].tolist()
        return unchecked(tuple(names), tuple(arities), self._like)

    def program(self, index: int) -> Program:
        """One individual's program."""
        model = self.models[index]
        return self.decode(self.code[model["start"] : model["start"] + model["size"]])

    def distinct(self, indices: np.ndarray) -> list[int]:
        """Some individuals, in order, less those with the same nodes as an earlier one."""
        rows = self.code[
            cell_positions(*(self.models[name][indices] for name in ("start", "size")))
        ]
        packed = (rows & ROW_MASK).astype(np.uint16).tobytes()
        stops = (2 * np.cumsum(self.models["size"][indices])).tolist()
        first: dict[bytes, int] = {}
        for index, start, stop in zip(indices.tolist(), [0, *stops], stops, strict=False):
            first.setdefault(packed[start:stop], index)
        return list(first.values())

    def take_specimens(self) -> list[Program]:
        """The first good model of each signature that is new since the last call."""
        cells: Any = self.search_tables.specimens
        found, start = [], 0
        while start < self.status["specimens"]:
            stop = start + (cells[start] >> SPAN_SHIFT)
            found.append(self.decode(cells[start:stop]))
            start = stop
        self.status["specimens"] = 0
        return found


def cell_positions(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The positions of all the cells of some trees, in order."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
