"""Share a plan's runs between the calling process and the workers, saving each as it goes."""

from __future__ import annotations

import math
import pickle
import signal
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field, replace
from functools import partial
from queue import SimpleQueue
from time import perf_counter
from typing import TYPE_CHECKING, Any

from gems_lang import __version__
from gems_lang.errors import GemsError
from gems_lang.experiments.describing import has_targets
from gems_lang.machine.machine import check_operators
from gems_lang.runs.plan import Plan, PlannedRun
from gems_lang.runs.saving.folder import Folder
from gems_lang.runs.saving.snapshots import Snapshot, load_snapshot, load_state, save_run
from gems_lang.runs.watcher import Callback, RunGeneration
from gems_lang.runs.workers import slices
from gems_lang.runs.workers.compiling import clock_without_compiling
from gems_lang.runs.workers.local import PATIENCE, Early, Workers, submit, take
from gems_lang.runs.workers.signals import handling
from gems_lang.search.history import Generation
from gems_lang.search.population import State
from gems_lang.search.run import SearchRun

if TYPE_CHECKING:
    from gems_lang.search.theories.run import TheoryRun


def check_plan(plan: Plan) -> None:
    """Refuse a plan that cannot be searched. This compiles the search, once for all workers."""
    for arm in plan.arms:
        if not has_targets(arm.experiment):
            name = arm.experiment.name
            raise GemsError(f"{name} has no human figures to fit. Add them under [human].")
        search = slices.open_run(arm, plan.seed)
        for program in arm.options.start:
            try:
                if isinstance(search, SearchRun):
                    search.population.space.derive(program)
                else:
                    check_operators([program], arm.experiment)
            except GemsError as error:
                where = f"in {arm.name}, " if arm.name else ""
                raise GemsError(where + error.cause, error.place) from None


@dataclass(eq=False)
class _Job:
    """An unfinished run. The callback has seen its first `reported` generations."""

    run: PlannedRun
    state: State | None = None
    reported: int = 0
    seconds: float = field(default_factory=lambda: slices.interval(0))


class Searching:
    """One sitting's work on a plan. `snapshots` holds each run by its stream, as last saved."""

    def __init__(
        self,
        plan: Plan,
        folder: Folder | None,
        workers: Workers,
        callback: Callback | None,
        early: Early | None = None,
    ) -> None:
        self._early = early
        self._plan, self._folder, self._workers, self._callback = plan, folder, workers, callback
        self._watcher = workers.watcher
        self.snapshots: dict[int, Snapshot] = {}
        self.interrupted = self._stopped = False
        self._waiting = deque(job for run in plan.runs if (job := self._recall(run)))
        self._away: dict[Executor, _Job] = {}
        self._returned: SimpleQueue[tuple[Executor, Future[Any]]] = SimpleQueue()
        self._packed: dict[str, bytes] = {}
        self._own: tuple[_Job, SearchRun | TheoryRun] | None = None
        self._shares = {stream: one.progress for stream, one in self.snapshots.items()}
        self._best = min(
            (one.result.history[-1].best_fitness for one in self.snapshots.values()),
            default=math.inf,
        )
        self._due = self._shown = self._clock = 0.0
        self._now: Callable[[], float] = perf_counter

    def _recall(self, run: PlannedRun) -> _Job | None:
        if self._folder is None:
            return _Job(run)
        try:
            snapshot = load_snapshot(self._folder.path, run)
        except GemsError as error:
            self._watcher.warn(f"{error} That run starts again.")
            return _Job(run)
        if snapshot is None:
            return _Job(run)
        self.snapshots[run.stream] = snapshot
        if snapshot.finished:
            return None
        try:
            state = load_state(self._folder.path, run)
        except GemsError as error:
            self._watcher.warn(f"Run {run.number} starts again: {error}.")
            return _Job(run)
        return _Job(run, state, len(snapshot.result.history) if state else 0)

    def _rescore_earlier_versions(self) -> None:
        """New runs are ranked together with the saved ones, so all need the same fitness."""
        for run in self._plan.runs:
            saved = self.snapshots.get(run.stream)
            if self._folder and saved and saved.version != __version__ and not run.arm.by_evidence:
                self.snapshots[run.stream] = saved.rescored(run.arm.experiment)
                save_run(self._folder, run, self.snapshots[run.stream], None)

    def search(self) -> None:
        """Work until every run is over, the callback says stop, or a signal does."""
        if self._waiting:
            self._rescore_earlier_versions()
            first = self._pack(self._waiting[0].run)
            self._workers.hire(len(self._waiting), partial(slices.prepare, first))
        try:
            with (
                handling(self._interrupt, signal.SIGINT, signal.SIGTERM),
                clock_without_compiling() as self._now,
            ):
                self._clock = self._now()
                while (self._waiting or self._away or self._own) and not self._stopped:
                    self._turn()
                self._save_own()
                self._collect(0)
        finally:
            self._watcher.ended()

    def _interrupt(self, *_: object) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = self._stopped = True

    def _turn(self) -> None:
        if self._workers.caller_works and not self._own and self._waiting:
            job = self._waiting.popleft()
            run = job.run
            self._own = job, slices.open_run(run.arm, self._plan.seed, run.stream, job.state)
            self._due = perf_counter() + job.seconds
        self._send()
        if self._own:
            self._step(*self._own)
        self._collect(
            0 if self._own or (self._workers.caller_works and self._waiting) else PATIENCE
        )
        self._show()

    def _step(self, job: _Job, search: SearchRun | TheoryRun) -> None:
        search.step()
        self._shares[job.run.stream] = search.progress
        try:
            self._report(job, search.history)
        except Exception:
            self._save_own()
            raise
        if search.done or (self._folder and perf_counter() > self._due):
            self._save_own()

    def _save_own(self) -> None:
        if self._own and self._own[1].history:
            (job, search), began = self._own, perf_counter()
            self._own = None if search.done else self._own
            state = search.state() if self._folder and not search.done else None
            self._keep(job.run, Snapshot.of(search), state)
            self._due = perf_counter() + slices.interval(perf_counter() - began)

    def _pack(self, run: PlannedRun) -> bytes:
        if run.arm.name not in self._packed:
            start = tuple(replace(p, context=None, source=None) for p in run.arm.options.start)
            bare = replace(run.arm, options=replace(run.arm.options, start=start))
            self._packed[run.arm.name] = pickle.dumps(bare)
        return self._packed[run.arm.name]

    def _send(self) -> None:
        for lane in self._workers.lanes():
            if self._waiting and lane not in self._away and not self._stopped:
                job = self._away[lane] = self._waiting.popleft()
                run = (self._pack(job.run), self._plan.seed, job.run.stream, job.state)
                future = submit(lane, slices.search_slice, __version__, *run, job.seconds)
                future.add_done_callback(partial(self._hand_in, lane))
            elif lane not in self._away:
                self._workers.occupy(lane)

    def _hand_in(self, lane: Executor, future: Future[Any]) -> None:
        self._returned.put((lane, future))

    def _collect(self, seconds: float) -> None:
        if not self._away and not self._waiting:
            return
        while returned := take(self._returned, seconds):
            job, seconds = self._away.pop(returned[0]), 0
            snapshot, job.state, cost = self._workers.result(returned[1])
            if not snapshot.finished:
                job.seconds = slices.interval(cost)
                self._waiting.appendleft(job)
            # The last run left is the caller's, which needs no slices.
            if self._own or not self._workers.caller_works or len(self._waiting) > 1:
                self._send()
            self._keep(job.run, snapshot.within(job.run.arm.experiment.context), job.state)
            self._report(job, snapshot.result.history)
            if self._stopped:
                return

    def _keep(self, run: PlannedRun, snapshot: Snapshot, state: State | None) -> None:
        earlier, now = self.snapshots.get(run.stream), self._now()
        wall = (earlier.wall if earlier else 0.0) + now - self._clock
        self.snapshots[run.stream], self._clock = replace(snapshot, wall=wall), now
        self._shares[run.stream] = snapshot.progress
        if self._early and snapshot.finished:
            self._workers.spare.extend(self._early(run.arm, snapshot.result.models))
        if self._folder:
            save_run(self._folder, run, self.snapshots[run.stream], state)

    def _report(self, job: _Job, history: Sequence[Generation]) -> None:
        self._best = min(self._best, history[-1].best_fitness)
        fresh, job.reported = history[job.reported :], len(history)
        for record in fresh:
            if self._callback and not self._stopped:
                labelled = RunGeneration(**vars(record), arm=job.run.arm.name, run=job.run.number)
                if self._callback(labelled):
                    self._stopped = True

    def _show(self) -> None:
        if perf_counter() > self._shown + PATIENCE:
            self._shown, runs = perf_counter(), len(self._plan.runs)
            done = sum(share >= 1 for share in self._shares.values())
            details = [f"{done:,} of {runs:,} runs"] * (runs > 1)
            details += [f"best fitness {self._best:.6g}"] if self._best < math.inf else []
            share = sum(self._shares.values()) / runs
            self._watcher.advanced("Searching", share, ", ".join(details))
