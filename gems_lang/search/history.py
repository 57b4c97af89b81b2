"""What a run reports: a record of each generation, and its result."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gems_lang.language.program import Program


@dataclass(frozen=True)
class Generation:
    """The state of a run after one generation; 0 is the first population.

    `fitness`, its three weighted terms, `accuracy`, `response_time` and `size` are those of the
    model that selection ranks first. `best_fitness` is the run's best so far. `phase` counts from
    1, and is always 3 in the archive search. `good` counts the good models held now, and
    `strategies` those seen among good models so far.

    In the search for theories, fitness is the total, and is infinite until a model has been fitted.
    The phase and all terms but that of size are 0, and strategies are told apart by mechanism.
    """

    generation: int
    evaluations: int
    phase: int
    best_fitness: float
    fitness: float
    accuracy_term: float
    time_term: float
    size_term: float
    accuracy: float
    response_time: float
    size: int
    mean_size: float
    good: int
    strategies: int


@dataclass(frozen=True)
class RunResult:
    """One run's distinct good models, best first, with the fitness of each; and its best model,
    good or not. The search for theories adds `fits`, the JSON of every model that it fitted, and
    has no best model until the first."""

    models: tuple[Program, ...]
    fitness: tuple[float, ...]
    best: Program | None
    history: tuple[Generation, ...]
    evaluations: int
    seconds: float
    fits: tuple[dict[str, Any], ...] = ()
