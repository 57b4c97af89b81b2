"""`gems report`: make a results folder's report again."""

from __future__ import annotations

from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.cli.progress import TerminalWatcher
from gems_lang.workflows.report import report


def command(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A results folder.")],
    as_json: options.JsonOption = False,
    jobs: options.JobsOption = None,
    scheduler: options.SchedulerOption = None,
    allow_code: options.AllowCodeOption = False,
) -> None:
    """Rebuild the report, tables and figures of a results folder, without searching again."""
    made = report(
        folder, jobs=jobs, scheduler=scheduler, allow_code=allow_code, watcher=TerminalWatcher()
    )
    options.print_outcome(made, as_json)
