"""A run as it stands, in memory and in its two files: its results, and its checkpoint."""

from __future__ import annotations

import io
import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

from gems_lang import __version__
from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Context
from gems_lang.results import as_json
from gems_lang.runs.plan import PlannedRun
from gems_lang.runs.saving.folder import Folder
from gems_lang.runs.saving.manifest import program_data, program_from, reading
from gems_lang.scoring.scores import score_each
from gems_lang.search.history import Generation, RunResult

if TYPE_CHECKING:
    from gems_lang.search.population import State
    from gems_lang.search.run import SearchRun
    from gems_lang.search.theories.run import TheoryRun

# JSON has only null for these.
_ABSENT = {"fitness": math.inf, "best_fitness": math.inf}


@dataclass(frozen=True)
class Snapshot:
    """A run's result so far.

    `progress` is the share of its budget that is spent. `wall` is its part of the whole search's
    wall time, so that the parts add up however many runs went on at once. `version` is that of
    the gems that scored it.
    """

    result: RunResult
    progress: float
    wall: float = 0.0
    version: str = __version__

    @classmethod
    def of(cls, search: SearchRun | TheoryRun) -> Snapshot:
        return cls(search.result(), search.progress)

    @property
    def finished(self) -> bool:
        return self.progress >= 1

    def within(self, context: Context | None) -> Snapshot:
        """The snapshot, with programs that remember another experiment or none."""
        result = self.result
        best = result.best and result.best.with_context(context)
        models = (model.with_context(context) for model in result.models)
        return replace(self, result=replace(result, best=best, models=tuple(models)))

    def rescored(self, experiment: Experiment) -> Snapshot:
        """The run with its models judged and ranked by this version's fitness."""
        found = dict.fromkeys(filter(None, (self.result.best, *self.result.models)))
        scores = sorted(score_each(list(found), experiment), key=lambda one: one.fitness)
        good = {one.program: one.fitness for one in scores if one.good}
        result = replace(
            self.result, models=tuple(good), fitness=tuple(good.values()), best=scores[0].program
        )
        return Snapshot(result, self.progress, self.wall)


def _name(run: PlannedRun, suffix: str) -> str:
    return f"{run.folder}runs/{run.number:0{len(str(run.arm.runs))}}.{suffix}"


def save_run(folder: Folder, run: PlannedRun, snapshot: Snapshot, state: State | None) -> None:
    """Write a run's results, and its checkpoint for as long as it has a `state`."""
    import numpy as np

    if state is not None:
        buffer = io.BytesIO()
        np.savez(buffer, **state, version=np.array(__version__))  # type: ignore[arg-type]
        folder.write(_name(run, "npz"), buffer.getvalue())
    result = snapshot.result
    data = {
        "version": __version__,
        "stream": run.stream,
        "progress": snapshot.progress,
        "evaluations": result.evaluations,
        "seconds": result.seconds,
        "wall": snapshot.wall,
        "best": result.best and program_data(result.best),
        "models": [program_data(model) for model in result.models],
        "fitness": result.fitness,
        "history": {
            name: as_json([getattr(record, name) for record in result.history])
            for name in Generation.__annotations__
        },
    } | ({"fits": result.fits} if result.fits else {})
    folder.write(_name(run, "json"), json.dumps(data).encode() + b"\n")
    if state is None:
        folder.remove(_name(run, "npz"))


def load_snapshot(folder: Path, run: PlannedRun) -> Snapshot | None:
    """A run's saved results, or None if it has none yet."""
    path, context = folder / _name(run, "json"), run.arm.experiment.context
    if not path.exists():
        return None
    with reading(path):
        data = json.loads(path.read_bytes())
        best = data["best"] and program_from(data["best"], context)
        models = (program_from(one, context) for one in data["models"])
        columns = (
            [_ABSENT.get(name, math.nan) if one is None else one for one in data["history"][name]]
            for name in Generation.__annotations__
        )
        history = tuple(Generation(*row) for row in zip(*columns, strict=True))
        figures = (data["evaluations"], data["seconds"], tuple(data.get("fits", ())))
        result = RunResult(tuple(models), tuple(data["fitness"]), best, history, *figures)
        return Snapshot(result, float(data["progress"]), data["wall"], data["version"])


def load_state(folder: Path, run: PlannedRun) -> State | None:
    """A run's checkpoint, or None if it has none. Refuses one that this version cannot use."""
    import numpy as np

    path = folder / _name(run, "npz")
    if not path.exists():
        return None
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            state = dict(arrays)
        version = str(state.pop("version"))
    except (OSError, ValueError, KeyError, EOFError, TypeError, BadZipFile):
        raise GemsError(f"the checkpoint {path} is damaged") from None
    if version != __version__:
        raise GemsError(f"the checkpoint {path} is from gems {version}, and this is {__version__}")
    return state
