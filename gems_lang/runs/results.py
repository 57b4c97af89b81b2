"""A results folder, read back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gems_lang.experiments.experiment import Operator
from gems_lang.plumbing.text import File
from gems_lang.runs.evolution import Evolution, evolutions_of
from gems_lang.runs.plan import Plan
from gems_lang.runs.saving.folder import locked_folder
from gems_lang.runs.saving.manifest import Manifest
from gems_lang.runs.saving.snapshots import load_snapshot
from gems_lang.runs.session import Session, open_workers
from gems_lang.runs.watcher import Watcher


@dataclass(frozen=True)
class Results:
    """A folder's plan, and what each arm has found so far."""

    manifest: Manifest
    plan: Plan
    evolutions: tuple[Evolution, ...]


def load_results(
    path: File, *, operators: Iterable[Operator] = (), allow_code: bool = False
) -> Results:
    """Read a results folder, finished or not. It needs no other file.

    Operators made with `@operator` must be passed again. The saved text of an experiment's Python
    files runs only with `allow_code`.
    """
    folder = Path(path).expanduser()
    manifest = Manifest.read(folder)
    plan = manifest.plan(operators, allow_code)
    snapshots = {run.stream: one for run in plan.runs if (one := load_snapshot(folder, run))}
    return Results(manifest, plan, evolutions_of(plan, snapshots))


@contextmanager
def reopen_session(
    results: Results,
    jobs: int | None = None,
    scheduler: str | None = None,
    watcher: Watcher | None = None,
) -> Iterator[Session]:
    """Lock a folder that has been read, to analyse its results again and rewrite their files."""
    with (
        locked_folder(results.manifest.path.parent) as folder,
        open_workers(jobs, scheduler, watcher) as workers,
    ):
        yield Session(results.plan, folder, workers)
