"""What a workflow searches: named arms, each a number of runs of one search on one experiment."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Experiment
from gems_lang.search.options import SearchOptions

_LONGEST_NAME = 40


@dataclass(frozen=True)
class Arm:
    """One setting, sweep value, participant or fold.

    The files of an arm named "" lie at the top of the results folder; the others' under arms/.
    """

    name: str
    experiment: Experiment
    options: SearchOptions
    runs: int = 1

    @property
    def by_evidence(self) -> bool:
        """Whether its search fits models to the trials, and ends in a ladder."""
        return self.options.search == "theories"


@dataclass(frozen=True)
class PlannedRun:
    """Run `number` (from 1) of an arm. `stream` counts the whole plan's runs from 0."""

    arm: Arm
    number: int
    stream: int
    folder: str


@dataclass(frozen=True)
class Plan:
    """The arms and the seed, which fix every model found, and what the workflow made them from.

    `experiment` is the one that the user chose, from which the arms' may be derived.
    `parameters` are the workflow's own JSON-able choices.
    """

    command: str
    arms: tuple[Arm, ...]
    seed: int
    experiment: Experiment
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = [arm.name for arm in self.arms]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise GemsError(f"{twice} is listed twice. Ask for more runs instead.")

    @cached_property
    def folders(self) -> tuple[str, ...]:
        """The prefix of each arm's file names: "" or, say, "arms/2-timings-1/"."""
        width = len(str(len(self.arms)))
        return tuple(
            f"arms/{number:0{width}}-{_safe(arm.name)}/" if arm.name else ""
            for number, arm in enumerate(self.arms, 1)
        )

    @cached_property
    def runs(self) -> tuple[PlannedRun, ...]:
        """Every run, arm by arm."""
        runs: list[PlannedRun] = []
        for arm, folder in zip(self.arms, self.folders, strict=True):
            first = len(runs)
            runs += [PlannedRun(arm, index + 1, first + index, folder) for index in range(arm.runs)]
        return tuple(runs)


def _safe(name: str) -> str:
    """A name that any file system takes. The number before it keeps like names apart."""
    return re.sub(r"[^A-Za-z0-9_.=-]+", "-", name)[:_LONGEST_NAME].strip("-.") or "arm"
