"""A worker's task: take a run up, go on with it for a few seconds, and hand it back."""

from __future__ import annotations

import pickle
from functools import lru_cache
from time import perf_counter
from typing import TYPE_CHECKING

from gems_lang import __version__
from gems_lang.errors import GemsError
from gems_lang.runs.plan import Arm
from gems_lang.runs.saving.snapshots import Snapshot
from gems_lang.search.population import State
from gems_lang.search.run import SearchRun

if TYPE_CHECKING:
    from gems_lang.search.theories.run import TheoryRun

SHORTEST, LONGEST = 2.0, 60.0
"""The least and the most time, in seconds, between a run's checkpoints."""

_WORK_PER_COST = 50


def interval(cost: float) -> float:
    """How long to search before the next checkpoint, if the last one cost this many seconds."""
    return min(max(SHORTEST, _WORK_PER_COST * cost), LONGEST)


def open_run(
    arm: Arm, seed: int, stream: int = 0, state: State | None = None
) -> SearchRun | TheoryRun:
    """A run of an arm's search, new or as it was saved."""
    if not arm.by_evidence:
        return SearchRun(arm.experiment, arm.options, seed, stream, state)
    from gems_lang.search.theories.run import TheoryRun

    return TheoryRun(arm.experiment, arm.options, seed, stream, state)


@lru_cache(maxsize=8)
def _unpacked(packed: bytes) -> Arm:
    """The same arm each time, so that a user's operators are compiled once in each worker."""
    arm = pickle.loads(packed)
    open_run(arm, 0)
    return arm


def prepare(packed: bytes) -> None:
    """Load the compiled code that a pickled arm needs."""
    _unpacked(packed)


def search_slice(
    version: str, packed: bytes, seed: int, stream: int, state: State | None, seconds: float
) -> tuple[Snapshot, State | None, float]:
    """Search for a while. Returns the run, its state unless it is over, and the seconds lost."""
    if version != __version__:
        raise GemsError(f"a worker has gems {__version__}; install {version} there, as here.")
    arm = _unpacked(packed)
    began = perf_counter()
    search = open_run(arm, seed, stream, state)
    before = search.seconds
    while not search.done and search.seconds < before + seconds:
        search.step()
    snapshot, state = Snapshot.of(search).within(None), None if search.done else search.state()
    return snapshot, state, perf_counter() - began - (search.seconds - before)
