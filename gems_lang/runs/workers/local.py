"""Other processes that take tasks: loky's on this machine, or a Dask cluster's."""

from __future__ import annotations

import gc
import os
import signal
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from gems_lang.errors import GemsError
from gems_lang.language.program import Program
from gems_lang.runs.plan import Arm
from gems_lang.runs.watcher import Watcher
from gems_lang.runs.workers.signals import handling

Item = TypeVar("Item")
Result = TypeVar("Result")

Spare = Iterable[tuple[Any, Callable[[], Any]]]
"""Tasks that are worth starting early if a worker is idle, each after a key."""

Early = Callable[[Arm, Sequence[Program]], Spare]
"""What may be done with a finished run's models while other runs go on."""

PATIENCE = 0.1
"""The longest wait, in seconds, between looks at whether to stop."""

_PLENTY = 4
# One task each, so the libraries' own thread pools would only compete.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Workers:
    """The calling process and up to `jobs` - 1 others, which start when there is work for them.

    The caller works too, and a process gets tasks only once it is ready. So a short job never
    waits for one to start.
    """

    caller_works = True

    def __init__(self, jobs: int | None, watcher: Watcher) -> None:
        self._jobs, self.watcher = jobs, watcher
        self._pools: list[Any] = []
        self._starting: list[Future[Any]] = []
        self._lifeline: tuple[Any, ...] = ()
        self.spare: deque[tuple[Any, Callable[[], Any]]] = deque()
        self._early: dict[Executor, list[tuple[Any, Future[Any]]]] = defaultdict(list)

    def hire(self, tasks: int, prepare: Callable[[], object]) -> None:
        """Get workers for these tasks. Any that are new first call `prepare`."""
        self.start(tasks, prepare)

    def start(self, tasks: int, prepare: Callable[[], object]) -> None:
        """Start as many processes here as these tasks can use, and do not wait for them."""
        if tasks < 2 or self._jobs == 1 or not self.caller_works:
            return
        from multiprocessing import Pipe

        from loky import ProcessPoolExecutor, cpu_count

        self._lifeline = self._lifeline or Pipe(duplex=False)
        # A process inherits this, so Ctrl-C reaches only the caller, even during start-up.
        with handling(signal.SIG_IGN, signal.SIGINT):
            while len(self._pools) < min(tasks, self._jobs or cpu_count()) - 1:
                pool = ProcessPoolExecutor(
                    1,
                    initializer=_follow,
                    initargs=(self._lifeline[0], gc.get_threshold()),
                    env=_ONE_THREAD,
                )
                self._pools.append(pool)
                self._starting.append(pool.submit(prepare))

    def lanes(self) -> list[Executor]:
        """An executor for each task that can be under way now. Later calls keep the order."""
        started = zip(self._pools, self._starting, strict=True)
        return [pool for pool, start in started if start.done()]

    def occupy(self, lane: Executor) -> None:
        """Give an idle lane the next of the `spare` tasks."""
        started = self._early[lane]
        if self.spare and (not started or started[-1][1].done()):
            key, task = self.spare.popleft()
            started.append((key, submit(lane, task)))

    def done_early(self) -> list[tuple[Any, Any]]:
        """The keys and results of the spare tasks that have succeeded. The others are dropped."""
        started = [pair for pairs in self._early.values() for pair in pairs]
        self._early.clear()
        self.spare.clear()
        ended = ((key, one) for key, one in started if one.done() and not one.cancelled())
        return [(key, one.result()) for key, one in ended if not one.exception()]

    def result(self, future: Future[Result]) -> Result:
        """A finished task's result."""
        try:
            return future.result()
        except BrokenExecutor:
            raise GemsError(
                "a worker process was killed, perhaps for want of memory. Anything saved is "
                "intact: go on with --resume and fewer --jobs."
            ) from None

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(kill_workers=True)
        for end in self._lifeline:
            end.close()

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        task: str = "Analysing",
        meanwhile: Callable[[], object] | None = None,
        helping: bool = True,
    ) -> list[Result]:
        """`function` of each item, in order. Both must pickle. `task` labels the progress bar. If
        there are any items, the caller first does `meanwhile`, once the workers are under way.
        Without `helping`, it takes no item itself if a worker is ready."""
        work, takes = list(items), self.caller_works and (helping or not self.lanes())
        # This task does nothing, but its arrival imports what the function needs.
        self.hire(len(work), partial(callable, function))
        waiting: SimpleQueue[int] = SimpleQueue()
        for index in range(len(work)):
            waiting.put(index)
        returned: SimpleQueue[tuple[int, Future[Result]]] = SimpleQueue()

        def feed(lane: Executor, spare: bool = False) -> None:
            # This runs as each task ends, so workers go on while the caller is busy with its own.
            with suppress(Empty):
                index = waiting.get_nowait()
                future = submit(lane, function, work[index])
                future.add_done_callback(lambda _: hand_in(lane, index, future, spare))

        def hand_in(lane: Executor, index: int, future: Future[Result], spare: bool) -> None:
            returned.put((index, future))
            is_wanted = not spare or waiting.qsize() > _PLENTY * len(fed)
            if is_wanted and not future.cancelled() and future.exception() is None:
                feed(lane, spare)

        results: dict[int, Result] = {}
        fed: set[Executor] = set()
        try:
            while len(results) < len(work):
                self.watcher.advanced(task, len(results) / len(work))
                for lane in (lanes := set(self.lanes())) - fed:
                    fed.add(lane)
                    feed(lane)
                    # A second task saves the wait for a busy caller, until the tasks run short.
                    if waiting.qsize() > _PLENTY * len(lanes):
                        feed(lane, spare=True)
                if meanwhile:
                    meanwhile()
                    meanwhile = None
                elif takes and returned.empty() and (own := take(waiting)) is not None:
                    results[own] = function(work[own])
                elif done := take(returned, PATIENCE):
                    results[done[0]] = self.result(done[1])
        finally:
            while take(waiting) is not None:
                pass
            self.watcher.ended()
        return [results[index] for index in range(len(work))]


def submit(lane: Executor, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
    """Start a task. A lane that has failed gives a future that holds its error."""
    try:
        return lane.submit(function, *arguments)
    except Exception as error:
        failed: Future[Result] = Future()
        failed.set_exception(error)
        return failed


def take(queue: SimpleQueue[Item], seconds: float = 0) -> Item | None:
    """The next item, or None if none comes in time."""
    try:
        return queue.get(timeout=seconds)
    except Empty:
        return None


def _follow(lifeline: Any, collecting: tuple[int, ...]) -> None:
    """End this worker when its parent ends, even by a signal that allows no tidying up.

    Only the parent holds the other end of the pipe, which every system closes when it ends.
    """
    # loky restarts a worker whose memory has grown, and that one inherits no ignoring of Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*collecting)

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
