"""A user's options, checked and completed from the folder that they resume."""

from __future__ import annotations

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from gems_lang.analysis.models import shared_experiment, under_objective
from gems_lang.errors import GemsError, did_you_mean, whole_number
from gems_lang.experiments.bounds import parse_bounds
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.load import experiment as load_experiment
from gems_lang.language.files import read
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import as_programs
from gems_lang.plumbing.text import File, file_label, read_text
from gems_lang.runs.options import Options, Start
from gems_lang.runs.plan import Arm
from gems_lang.runs.saving.folder import MANIFEST
from gems_lang.runs.saving.manifest import (
    Data,
    Manifest,
    program_data,
    program_from,
    reading,
    with_grammar,
)
from gems_lang.runs.watcher import Watcher
from gems_lang.search.options import DEFAULT_GENERATIONS, SEARCHES, SearchOptions

_LIMITS = ("generations", "evaluations", "seconds")
_SEARCH = ("search", "population", *_LIMITS)
_RECORDED = (*_SEARCH, "runs", "grammar", "grammar_name", "evolve_times", "start")
_MOST = {"runs": 100_000, "jobs": 1024, "seed": (1 << 128) - 1}


@dataclass(frozen=True)
class Request:
    """`asked` holds the options that decide what is found, with their files read. One that is
    left out is the workflow's to choose. `saved` is the manifest of the folder that is resumed.
    """

    options: Options
    asked: Data
    seed: int
    out: Path | None
    saved: Manifest | None
    watcher: Watcher

    @classmethod
    def of(cls, options: Options) -> Request:
        _check(options)
        asked, saved = _asked(options), resumed(options)
        if saved:
            asked = _recalled(saved) | asked
        seed = asked.pop("seed", secrets.randbits(31))
        return cls(options, asked, seed, _out(options), saved, options.get("watcher") or Watcher())

    @property
    def allow_code(self) -> bool:
        return self.options.get("allow_code", False)

    def experiment(self, given: Experiment | File | None) -> Experiment:
        """`given`, or else the resumed folder's, the starting models', or the default one."""
        chosen = self._suited(self._named(given))
        if chosen.objective == "evidence" and "evolve_times" in self.asked:
            self.watcher.warn("--evolve-times has no effect here: every model's times are fitted.")
        return chosen

    def _suited(self, experiment: Experiment) -> Experiment:
        """The experiment under the objective of the search that was asked for."""
        if (search := self.asked.get("search")) not in SEARCHES:
            return experiment
        return under_objective(experiment, "evidence" if search == "theories" else "papers")

    def _named(self, given: Experiment | File | None) -> Experiment:
        if isinstance(given, str | os.PathLike):
            return load_experiment(os.fspath(given), allow_code=self.allow_code)
        if given is None and self.saved:
            return self.saved.experiment(allow_code=self.allow_code)
        return shared_experiment(self.asked.get("start", ()), given, allow_code=self.allow_code)

    def parameter(self, name: str, given: Any, default: Any = None) -> Any:
        """A workflow's own choice: `given`, else the resumed folder's, else `default`."""
        if given is None and self.saved:
            return self.saved.data["parameters"].get(name, default)
        return default if given is None else given

    def arm(
        self,
        name: str,
        experiment: Experiment,
        *,
        runs: int = 1,
        generations: int = DEFAULT_GENERATIONS,
    ) -> Arm:
        """An arm with these options. `runs` and `generations` stand for those not given, except
        under evidence: that search ends by itself, and hardly depends on its seed."""
        asked, experiment = self.asked, self._suited(experiment)
        chosen = {key: asked[key] for key in (*_SEARCH, "start") if key in asked}
        if experiment.objective == "evidence":
            chosen, runs, generations = {"search": "theories"} | chosen, 1, DEFAULT_GENERATIONS
        elif "evolve_times" in asked:
            chosen["time_bounds"] = parse_bounds(asked["evolve_times"], experiment)
        if chosen.keys().isdisjoint(_LIMITS):
            chosen["generations"] = generations
        experiment = with_grammar(experiment, asked.get("grammar"), asked.get("grammar_name", ""))
        return Arm(name, experiment, SearchOptions(**chosen), asked.get("runs", runs))

    def following(self, parent: Manifest) -> Request:
        """These options, with the search and budget of another folder where they give none."""
        own = ("seed", *(() if self.asked.keys().isdisjoint(_LIMITS) else _LIMITS))
        recalled = {key: value for key, value in _recalled(parent).items() if key not in own}
        return replace(self, asked=recalled | self.asked)

    def record(self) -> Data:
        """What a manifest keeps, so that a resumed search need not be given it again."""
        start = [program_data(program) for program in self.asked.get("start", ())]
        own = {"start": start, "grammar_name": Path(self.asked.get("grammar_name", "")).name}
        return {key: self.asked.get(key) for key in _RECORDED} | own


def resumed(options: Options) -> Manifest | None:
    """The manifest of the search that these options go on with."""
    folder = _out(options)
    if not (folder and options.get("resume")):
        return None
    if options.get("force"):
        raise GemsError("give --resume or --force, not both: one keeps results, one replaces them.")
    # A job script can always pass --resume: with options and no results yet, the search begins.
    begins = any(_is_given(options.get(key)) for key in ("seed", *_RECORDED))
    return None if begins and not (folder / MANIFEST).exists() else Manifest.read(folder)


def _out(options: Options) -> Path | None:
    return Path(out).expanduser() if (out := options.get("out")) else None


def _is_given(value: object) -> bool:
    return value is not None and not (isinstance(value, str | list | tuple | dict) and not value)


def _asked(options: Options) -> Data:
    grammar, times = options.get("grammar"), options.get("evolve_times")
    asked = {key: _plain(options.get(key)) for key in _SEARCH} | {
        "runs": whole("runs", options.get("runs"), 1),
        "seed": whole("seed", options.get("seed"), 0),
        "grammar_name": None if grammar is None else file_label(grammar),
        "start": _starting_models(options.get("start") or ()),
        "evolve_times": times if isinstance(times, str | Mapping) else list(times or ()),
    }
    texts = {} if grammar is None else {"grammar": read_text(grammar)}
    return {key: value for key, value in asked.items() if _is_given(value)} | texts


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's, and a name in lower case."""
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return value.lower() if isinstance(value, str) else value


def _recalled(saved: Manifest) -> Data:
    with reading(saved.path):
        record = saved.data["request"]
        recalled = {key: record[key] for key in _RECORDED} | {
            "seed": saved.data["seed"],
            "start": tuple(map(program_from, record["start"])),
        }
    return {key: value for key, value in recalled.items() if _is_given(value)}


def checked_jobs(jobs: int | None, scheduler: str | None) -> int | None:
    """The number of processes to use here, if one is given."""
    if jobs is not None and scheduler is not None:
        raise GemsError("give --jobs or --scheduler, not both: a cluster has its own workers.")
    return whole("jobs", jobs, 1)


def _check(options: Options) -> None:
    for name in options.keys() - Options.__annotations__:
        raise GemsError(f"there is no option {name}.{did_you_mean(name, Options.__annotations__)}")
    checked_jobs(options.get("jobs"), options.get("scheduler"))
    callback, out, resume = options.get("callback"), options.get("out"), options.get("resume")
    if callback is not None and not callable(callback):
        raise GemsError(f"callback must be a function, not {type(callback).__name__}.")
    if (resume and out is None) or out == "":
        raise GemsError("name the results folder with --out DIR.")


def whole(name: str, value: Any, lowest: int) -> int | None:
    """An option that counts something, checked."""
    return None if value is None else whole_number(name, value, lowest, _MOST[name])


def _starting_models(start: Start) -> tuple[Program, ...]:
    is_text = isinstance(start, str) and start.lstrip().startswith("(")
    if is_text or not isinstance(start, str | os.PathLike):
        return tuple(as_programs(start))  # type: ignore[arg-type]
    if models := read(start):
        return tuple(models)
    raise GemsError(f"{file_label(start)} holds no models to start from.")
