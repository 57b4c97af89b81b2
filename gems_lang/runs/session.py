"""What every searching workflow runs in: a plan, its results folder and its workers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.files import format_models
from gems_lang.language.program import Context, Program
from gems_lang.runs.evolution import HISTORY_COLUMNS, Evolution, evolutions_of
from gems_lang.runs.plan import Arm, Plan
from gems_lang.runs.request import Request, checked_jobs
from gems_lang.runs.saving.folder import MANIFEST, Folder, locked_folder
from gems_lang.runs.saving.manifest import Manifest
from gems_lang.runs.saving.portable import portable
from gems_lang.runs.saving.snapshots import Snapshot
from gems_lang.runs.watcher import Callback, Watcher
from gems_lang.runs.workers.local import Early, Workers
from gems_lang.scoring.scores import score_each
from gems_lang.views.text.scoring import score_lines


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a search. `evolutions` holds what each arm had found, as does any folder."""

    def __init__(self, evolutions: tuple[Evolution, ...]) -> None:
        super().__init__(evolutions)
        self.evolutions = evolutions

    def __str__(self) -> str:
        return "the search was stopped. This error's `evolutions` holds the models found so far."


@dataclass(frozen=True)
class Session:
    """A plan with its workers and its locked folder. With no folder, it writes nothing."""

    plan: Plan
    folder: Folder | None
    workers: Workers
    callback: Callback | None = None

    @property
    def path(self) -> Path | None:
        return self.folder.path if self.folder else None

    def search(self, early: Early | None = None) -> tuple[Evolution, ...]:
        """Search what is left of the plan, and write each arm's models.gems and history.csv."""
        from gems_lang.runs.workers.searching import Searching

        searching = Searching(self.plan, self.folder, self.workers, self.callback, early)
        try:
            searching.search()
        except Exception:
            with suppress(GemsError):
                self._gather(searching.snapshots)
            raise
        evolutions = self._gather(searching.snapshots)
        if searching.interrupted:
            raise Interrupted(evolutions)
        return evolutions

    def _gather(self, snapshots: Mapping[int, Snapshot]) -> tuple[Evolution, ...]:
        evolutions = evolutions_of(self.plan, snapshots)
        for evolution, prefix in zip(evolutions, self.plan.folders, strict=True):
            if self.folder and evolution.runs:
                self.write_models(f"{prefix}models.gems", evolution.models, evolution.experiment)
                rows = (HISTORY_COLUMNS, *evolution.history_rows())
                table = "".join(",".join(map(str, row)) + "\n" for row in rows)
                self.write_text(f"{prefix}history.csv", table)
                if evolution.by_evidence:
                    self._write_ladder(evolution, prefix)
        return evolutions

    def _write_ladder(self, evolution: Evolution, prefix: str) -> None:
        ladder, experiment = evolution.ladder, evolution.experiment
        rungs, chosen = (ladder.rungs, ladder.chosen) if ladder else ((), 0)
        programs = [one.program for one in rungs]
        notes = [
            "\n".join([f"Rung {index + 1}{', chosen' * (index == chosen)}", *score_lines(score)])
            for index, score in enumerate(score_each(programs, experiment))
        ]
        self.write_models(f"{prefix}ladder.gems", programs, experiment, notes)
        only = slice(chosen, chosen + 1)
        self.write_models(f"{prefix}chosen.gems", programs[only], experiment, notes[only])

    def write_bytes(self, name: str, data: bytes) -> Path | None:
        """Write a file atomically. `name` is relative to the folder, and may hold slashes."""
        return self.folder.write(name, data) if self.folder else None

    def write_text(self, name: str, text: str) -> Path | None:
        return self.write_bytes(name, text.encode("utf-8", "backslashreplace"))

    def write_models(
        self,
        name: str,
        models: Sequence[Program],
        experiment: Experiment,
        notes: Iterable[str | None] | None = None,
    ) -> Path | None:
        """Write a model file that finds its experiment wherever the folder is moved."""
        if self.folder is None:
            return None
        beside = PurePosixPath(name).parent
        context, definition = self.save_experiment(experiment, beside)
        if definition is not None:
            context = replace(context, experiment=str(self.folder.path / context.experiment))
        text = format_models(models, context=context, notes=notes, folder=self.folder.path / beside)
        return self.write_text(name, text)

    def save_experiment(
        self, experiment: Experiment, beside: str | PurePosixPath = ""
    ) -> tuple[Context, str | None]:
        """Save a copy of an experiment in a subfolder, unless it is bundled. Gives the context
        that names it from the top of the folder, and the copy's text."""
        definition, context = portable(experiment)
        if definition is not None:
            context = replace(context, experiment=str(PurePosixPath(beside, context.experiment)))
            self.write_text(context.experiment, definition)
        return context, definition

    def begin(self, manifest: Manifest) -> None:
        """Write what a resumed search needs, the manifest last."""
        self.save_experiment(self.plan.experiment)
        for arm, prefix in zip(self.plan.arms, self.plan.folders, strict=True):
            self.save_experiment(arm.experiment, prefix)
        self.write_text(MANIFEST, manifest.text())


def open_workers(
    jobs: int | None = None, scheduler: str | None = None, watcher: Watcher | None = None
) -> closing[Workers]:
    """A context that gives workers with a `map`, for analysis with no search."""
    jobs = checked_jobs(jobs, scheduler)
    if scheduler is None:
        return closing(Workers(jobs, watcher or Watcher()))
    from gems_lang.runs.workers.dask import DaskWorkers

    return closing(DaskWorkers(scheduler, watcher or Watcher()))


@contextmanager
def open_session(
    command: str,
    request: Request,
    arms: Iterable[Arm],
    parameters: Mapping[str, Any] | None = None,
    experiment: Experiment | None = None,
    ahead: Callable[[bool], object] | None = None,
) -> Iterator[Session]:
    """Check a plan, then open its folder and workers. A plan that is refused changes no file.

    `parameters` are the workflow's own JSON-able choices, which a resumed search must share.
    `experiment` is the one that the arms' were derived from. Workers call `ahead` while the
    search is being loaded or compiled, to get ready for the analysis after it, and tell it whether
    that is by evidence.
    """
    arms, options = tuple(arms), request.options
    plan = Plan(command, arms, request.seed, experiment or arms[0].experiment, parameters or {})
    if request.saved:
        plan = request.saved.resumed_by(plan)
    out, force = request.out, options.get("force", False)
    manifest = Manifest.of(out, plan, request.record()) if out and not request.saved else None
    with ExitStack() as stack:

        def hold(path: Path) -> Folder:
            folder = stack.enter_context(locked_folder(path))
            if manifest:
                folder.check_free(manifest.data, force)
            return folder

        # A folder that is already there is tried first, so that a refusal never waits on compiling.
        folder = hold(out) if out and os.path.lexists(out) else None
        request.watcher.planned(plan)
        jobs, scheduler = options.get("jobs"), options.get("scheduler")
        workers = stack.enter_context(open_workers(jobs, scheduler, request.watcher))
        if ahead:
            workers.start(max(2, len(plan.runs)), partial(ahead, plan.arms[0].by_evidence))
        from gems_lang.runs.workers.searching import check_plan

        check_plan(plan)
        folder = folder or (hold(out) if out else None)
        session = Session(plan, folder, workers, options.get("callback"))
        if folder and manifest:
            if force:
                folder.clear()
            session.begin(manifest)
        yield session
