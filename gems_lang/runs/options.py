"""The keywords that every searching workflow takes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypedDict

from gems_lang.experiments.bounds import Bounds
from gems_lang.language.reading.parsing import ProgramLike
from gems_lang.plumbing.text import File
from gems_lang.runs.watcher import Callback, Watcher
from gems_lang.search.options import Search

Start = File | ProgramLike | Iterable[ProgramLike]


class Options(TypedDict, total=False):
    """The keywords of `discover`, `evolve`, `study`, `validate`, `recover` and `individuals`.

    search        "phased" for the papers' algorithm; by default, the best search that there is
    population    models proposed in each generation (5000)
    generations, evaluations, seconds
                  limits on each run, which ends at the first that it meets (250 generations)
    runs, seed    independent runs, and the seed of them all (drawn if not given)
    grammar       a search grammar file
    start         models to start from, or their file
    evolve_times  bounds in which operator times evolve too: "30%", or ["input=80:120", "stm=20%"]
    jobs          processes to use (all cores); the models found do not depend on it
    scheduler     the address of a Dask scheduler, whose workers then do the searching
    callback      called with each generation's record; a true result stops the search
    watcher       is told of progress and of waits
    out           a results folder; without one, nothing is written
    resume, force go on with the search in `out`, or replace it
    allow_code    run the Python operators that the experiment names
    """

    search: Search | None
    population: int | None
    generations: int | None
    evaluations: int | None
    seconds: float | None
    runs: int | None
    seed: int | None
    grammar: File | None
    start: Start
    evolve_times: Bounds | None
    jobs: int | None
    scheduler: str | None
    callback: Callback | None
    watcher: Watcher | None
    out: File | None
    resume: bool
    force: bool
    allow_code: bool
