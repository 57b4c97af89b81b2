"""What a search is asked to do, as a value."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from gems_lang.errors import GemsError, closest_or_all, whole_number
from gems_lang.language.limits import MAX_NUMBER
from gems_lang.language.program import Program

Search = Literal["archive", "phased", "theories"]
SEARCHES = get_args(Search)
DEFAULT_GENERATIONS = 250
MAX_POPULATION = 1_000_000


@dataclass(frozen=True)
class SearchOptions:
    """The search, its budget and its starting point.

    A run ends at the first limit that it meets. With none given, that is 250 generations after
    the first population. `time_bounds` holds (timing, lowest, highest) for each operator time that
    evolves with the programs.
    """

    search: Search = "archive"
    population: int = 5000
    generations: int | None = None
    evaluations: int | None = None
    seconds: float | None = None
    start: tuple[Program, ...] = ()
    time_bounds: tuple[tuple[str, int, int], ...] = ()

    def __post_init__(self) -> None:
        if self.search not in SEARCHES:
            hint = closest_or_all(str(self.search), SEARCHES, "searches")
            raise GemsError(f"unknown search {self.search}.{hint}")
        whole_number("population", self.population, 2, MAX_POPULATION)
        if self.generations is not None:
            whole_number("generations", self.generations, 0, MAX_NUMBER)
        if self.evaluations is not None:
            whole_number("evaluations", self.evaluations, 1, MAX_NUMBER * MAX_POPULATION)
        seconds = self.seconds
        if seconds is not None and not (isinstance(seconds, Real) and 0 < seconds < math.inf):
            raise GemsError(f"seconds must be a number above 0, not {seconds!r}.")
        if self.time_bounds and self.search == "phased":
            raise GemsError(
                "the papers' phased search keeps operator times fixed; use the default."
            )
        for name, lowest, highest in self.time_bounds:
            whole_number(f"the lowest {name} time", lowest, 0, MAX_NUMBER)
            whole_number(f"the highest {name} time", highest, lowest, MAX_NUMBER)

    @property
    def budget(self) -> int | None:
        """How many models a run proposes, or None if only time limits it."""
        generations = self.generations
        if generations is None and self.evaluations is None and self.seconds is None:
            generations = DEFAULT_GENERATIONS
        by_generations = None if generations is None else self.population * (generations + 1)
        return min(filter(None, (by_generations, self.evaluations)), default=None)
