"""Messages on stderr and, on a terminal, a progress bar."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from gems_lang.cli.options import say
from gems_lang.errors import for_terminal
from gems_lang.experiments.describing import describe
from gems_lang.plumbing.formatting import counted
from gems_lang.runs.plan import Plan
from gems_lang.runs.watcher import Watcher
from gems_lang.views.report.search import budget_line

if TYPE_CHECKING:
    from rich.progress import Progress

_STEPS = 100_000


class TerminalWatcher(Watcher):
    """Shows a search or an analysis to someone at the command line."""

    def __init__(self) -> None:
        self._bar: Progress | None = None

    def planned(self, plan: Plan) -> None:
        first = plan.arms[0]
        say(describe(plan.experiment))
        runs = counted(len(plan.runs), "run")
        if len(plan.arms) > 1:
            runs += f" in {len(plan.arms):,} sets"
        say(f"Fitting these figures with {runs} of {budget_line(first.options)}, seed {plan.seed}.")

    def note(self, message: str) -> None:
        say(message)

    def warn(self, message: str) -> None:
        say(message)

    def advanced(self, task: str, share: float, detail: str = "") -> None:
        if not sys.stderr.isatty():
            return
        task, detail = for_terminal(task), for_terminal(detail)
        done = int(share * _STEPS)
        if self._bar is None:
            self._bar = _bar()
            self._bar.add_task(task, total=_STEPS, completed=done, detail=detail)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=task, completed=done, detail=detail)

    def ended(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def _bar() -> Progress:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
