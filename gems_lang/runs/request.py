"""The options that every searching workflow takes, written once."""

from __future__ import annotations

import functools
import inspect
import os
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from gems_lang.analysis.models import experiment_of
from gems_lang.errors import GemsError, did_you_mean, whole_number
from gems_lang.experiments.bounds import Bounds, parse_bounds
from gems_lang.experiments.loading.load import experiment as load_experiment
from gems_lang.experiments.model import Experiment
from gems_lang.language.files import read
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import as_program
from gems_lang.language.text import File, file_label, read_text
from gems_lang.runs.folder import MANIFEST
from gems_lang.runs.manifest import (
    Data,
    Manifest,
    program_data,
    program_from,
    reading,
    with_grammar,
)
from gems_lang.runs.plan import Arm
from gems_lang.runs.watcher import Callback, Watcher
from gems_lang.search.options import DEFAULT_GENERATIONS, SearchOptions

Result = TypeVar("Result")

_LIMITS = ("generations", "evaluations", "seconds")
_SEARCH = ("search", "population", *_LIMITS)
_RECORDED = (*_SEARCH, "runs", "grammar", "grammar_name", "evolve_times", "arguments")
_MOST = {"runs": 100_000, "jobs": 1024, "seed": (1 << 128) - 1}


@dataclass(frozen=True)
class Request:
    """A user's options, with files read and a seed drawn. None leaves a choice to the workflow.

    `saved` is the manifest of the folder that is resumed; it has filled in the options left out.
    `arguments` are the command line's other options, kept for a later --resume.
    """

    seed: int
    search: str | None = None
    population: int | None = None
    generations: int | None = None
    evaluations: int | None = None
    seconds: float | None = None
    runs: int | None = None
    grammar: str | None = None
    grammar_name: str = ""
    start: tuple[Program, ...] = ()
    evolve_times: Bounds = ()
    jobs: int | None = None
    scheduler: str | None = None
    callback: Callback | None = None
    out: Path | None = None
    force: bool = False
    saved: Manifest | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    watcher: Watcher = field(default_factory=Watcher)

    def experiment(self, given: Experiment | File | None, allow_code: bool = False) -> Experiment:
        """`given`, or else the resumed folder's, the starting models', or the default one."""
        if isinstance(given, str | os.PathLike):
            return load_experiment(os.fspath(given), allow_code=allow_code)
        if given is None and self.saved:
            return self.saved.experiment(allow_code=allow_code)
        contexts = list(dict.fromkeys(p.context for p in self.start if p.context))
        if given is None and len(contexts) > 1:
            raise GemsError("the starting models belong to different settings. Name one to search.")
        return experiment_of(contexts[0] if contexts else None, given, allow_code=allow_code)

    def parameter(self, name: str, given: Any, default: Any = None) -> Any:
        """A workflow's own choice: `given`, else the resumed folder's, else `default`."""
        if given is None and self.saved:
            return self.saved.data["parameters"].get(name, default)
        return default if given is None else given

    def arm(self, name: str, experiment: Experiment, **defaults: Any) -> Arm:
        """An arm with these options. `defaults`, such as runs=5, stand for those not given."""
        given = {key: value for key in _SEARCH if (value := getattr(self, key)) is not None}
        runs = self.runs or defaults.get("runs", 1)
        limited = not given.keys().isdisjoint(_LIMITS)
        dropped = ("runs", *_LIMITS) if limited else ("runs",)
        chosen = {key: value for key, value in defaults.items() if key not in dropped} | given
        if chosen.keys().isdisjoint(_LIMITS):
            chosen["generations"] = DEFAULT_GENERATIONS
        if self.evolve_times:
            chosen["time_bounds"] = parse_bounds(self.evolve_times, experiment)
        experiment = with_grammar(experiment, self.grammar, self.grammar_name)
        return Arm(name, experiment, SearchOptions(**chosen, start=self.start), runs)

    def following(self, parent: Manifest) -> Request:
        """These options, with the search and budget of another folder where they give none."""
        recalled = _recalled(parent)
        limited = any(getattr(self, key) is not None for key in _LIMITS)
        own = ("seed", "arguments", *(_LIMITS if limited else ()))
        unset = [key for key in recalled if key not in own and getattr(self, key) in (None, (), "")]
        return replace(self, **{key: recalled[key] for key in unset})

    def record(self) -> Data:
        """What a manifest keeps, so that a resumed search need not be given it again."""
        start = [program_data(program) for program in self.start]
        return {key: getattr(self, key) for key in _RECORDED} | {"start": start}


def search_request(
    *,
    search: str | None = None,
    population: int | None = None,
    generations: int | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    runs: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    grammar: File | None = None,
    start: File | Program | Iterable[Program | str] = (),
    evolve_times: Bounds | None = None,
    callback: Callback | None = None,
    out: File | None = None,
    resume: bool = False,
    force: bool = False,
) -> Request:
    """
    search        "archive" (the default), or "phased" for the papers' algorithm
    population    models proposed in each generation (5000)
    generations, evaluations, seconds
                  limits on each run, which ends at the first that it meets (250 generations)
    runs, seed    independent runs, and the seed of them all (drawn if not given)
    jobs          processes to use (all cores); the models found do not depend on it
    scheduler     the address of a Dask scheduler, whose workers then do the searching
    grammar       a search grammar file
    start         models to start from, or their file
    evolve_times  bounds in which operator times evolve too: "30%", or ["input=80:120", "stm=20%"]
    callback      called with each generation's record; a true result stops the search
    out           a results folder; without one, nothing is written
    resume, force go on with the search in `out`, or replace it
    """
    jobs = checked_jobs(jobs, scheduler)
    _check_running(callback, out, resume, force)
    times = evolve_times if isinstance(evolve_times, str | Mapping) else list(evolve_times or ())
    chosen = {
        "search": search.lower() if isinstance(search, str) else search,
        "population": population,
        "generations": generations,
        "evaluations": evaluations,
        "seconds": seconds,
        "runs": whole("runs", runs, 1),
        "seed": whole("seed", seed, 0),
        "grammar": None if grammar is None else read_text(grammar),
        "grammar_name": None if grammar is None else file_label(grammar),
        "start": _starting_models(start) or None,
        "evolve_times": times or None,
    }
    given: Data = {key: value for key, value in chosen.items() if value is not None}
    folder = None if out is None else Path(out).expanduser()
    # A job script can always pass --resume: with options and no results yet, the search begins.
    resumed = resume and folder and (not given or (folder / MANIFEST).exists())
    saved = Manifest.read(folder) if folder and resumed else None
    recalled = _recalled(saved) if saved else {"seed": secrets.randbits(31)}
    request = Request(**recalled | given, jobs=jobs, scheduler=scheduler)
    return replace(request, callback=callback, out=folder, force=force, saved=saved)


def _recalled(saved: Manifest) -> Data:
    with reading(saved.path):
        record = saved.data["request"]
        return {key: record[key] for key in _RECORDED} | {
            "seed": saved.data["seed"],
            "start": tuple(map(program_from, record["start"])),
        }


def checked_jobs(jobs: int | None, scheduler: str | None) -> int | None:
    """The number of processes to use here, if one is given."""
    if jobs is not None and scheduler is not None:
        raise GemsError("give --jobs or --scheduler, not both: a cluster has its own workers.")
    return whole("jobs", jobs, 1)


def _check_running(callback: object, out: object, resume: bool, force: bool) -> None:
    if callback is not None and not callable(callback):
        raise GemsError(f"callback must be a function, not {type(callback).__name__}.")
    if resume and force:
        raise GemsError("give --resume or --force, not both: one keeps results, one replaces them.")
    if (resume and out is None) or out == "":
        raise GemsError("name the results folder with --out DIR.")


def whole(name: str, value: Any, lowest: int) -> int | None:
    """An option that counts something, checked."""
    return None if value is None else whole_number(name, value, lowest, _MOST[name])


def _starting_models(start: File | Program | Iterable[Program | str]) -> tuple[Program, ...]:
    if isinstance(start, Program) or (isinstance(start, str) and start.lstrip().startswith("(")):
        return (as_program(start),)
    if not isinstance(start, str | os.PathLike):
        return tuple(map(as_program, start))
    if models := read(start):
        return tuple(models)
    raise GemsError(f"{file_label(start)} holds no models to start from.")


def takes_search_options(workflow: Callable[..., Result]) -> Callable[..., Result]:
    """Give a workflow the keywords of `search_request` in place of its keyword `request`.

    A caller that already has a Request passes it as `request=`.
    """
    own, shared = inspect.signature(workflow), inspect.signature(search_request).parameters
    kept = [parameter for name, parameter in own.parameters.items() if name != "request"]
    signature = own.replace(parameters=[*kept, *shared.values()])

    @functools.wraps(workflow)
    def wrapper(*arguments: Any, **keywords: Any) -> Result:
        if "request" in keywords:
            return workflow(*arguments, **keywords)
        for name in keywords.keys() - signature.parameters:
            hint = did_you_mean(name, signature.parameters)
            raise GemsError(f"{workflow.__name__} has no option {name}.{hint}")
        options = {name: keywords.pop(name) for name in shared if name in keywords}
        return workflow(*arguments, **keywords, request=search_request(**options))

    wrapper.__signature__ = signature  # type: ignore[attr-defined]
    wrapper.__doc__ = f"{inspect.getdoc(workflow)}\n\n{inspect.getdoc(search_request)}"
    return wrapper
