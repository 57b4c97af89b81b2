"""Make a results folder's report again, from the folder alone."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.experiment import Operator
from gems_lang.plumbing.text import File
from gems_lang.runs.results import load_results, reopen_session
from gems_lang.runs.watcher import Watcher

# Each has a module in workflows/, whose `conclude(session, evolutions)` ends its work.
_JOBS = ("discover", "study", "validate", "recover", "individuals")


def report(
    folder: File,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    operators: Iterable[Operator] = (),
    allow_code: bool = False,
    watcher: Watcher | None = None,
) -> Any:
    """Analyse a folder's runs again, finished or not, and rewrite its report, tables and figures.

    The result is what the command that made the folder gives; for `evolve`, what `discover` does.
    Operators made with `@operator` must be passed again.
    """
    results = load_results(folder, operators=operators, allow_code=allow_code)
    command = results.plan.command
    job = "discover" if command == "evolve" else command
    if job not in _JOBS:
        raise GemsError(f"there is no report for the results of {command}.", Place(str(folder)))
    conclude = import_module(f"gems_lang.workflows.{job}").conclude
    with reopen_session(results, jobs, scheduler, watcher) as session:
        return conclude(session, results.evolutions)
