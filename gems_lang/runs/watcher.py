"""How a search tells its caller what is going on."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass

from gems_lang.runs.plan import Plan
from gems_lang.search.history import Generation


@dataclass(frozen=True)
class RunGeneration(Generation):
    """A generation's record, with the name of its arm and the number of its run, from 1."""

    arm: str
    run: int


Callback = Callable[[RunGeneration], object]
"""Called for each generation of each run. A true result stops the whole search."""


class Watcher:
    """Shows nothing but warnings. The command line has a watcher that shows it all."""

    def planned(self, plan: Plan) -> None:
        """The plan is about to be checked and searched."""

    def note(self, message: str) -> None:
        """Something that explains a wait."""

    def warn(self, message: str) -> None:
        """Something that costs the user work."""
        warnings.warn(message, stacklevel=2)

    def advanced(self, task: str, share: float, detail: str = "") -> None:
        """A share of a task is done."""

    def ended(self) -> None:
        """The task has finished or stopped."""
