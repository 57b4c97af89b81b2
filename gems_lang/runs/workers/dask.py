"""A Dask cluster as the workers."""

from __future__ import annotations

import asyncio
import logging
import pkgutil
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait

from gems_lang import __version__
from gems_lang.errors import GemsError
from gems_lang.runs.watcher import Watcher
from gems_lang.runs.workers.local import PATIENCE, Result, Workers, submit

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 1.0
_GO_ON = "Anything saved is intact: go on with --resume."
# Asked for through the standard library, since a process without gems can unpickle nothing of ours.
_VERSION = pkgutil.resolve_name, "gems_lang.runs.workers.slices:__version__"
_LOGGERS = ("tornado.application", "distributed.client", "distributed.utils")


def _is_news(record: logging.LogRecord) -> bool:
    """Dask logs tracebacks when a connection ends; the user gets one clear message instead."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, OSError | asyncio.CancelledError)


def _check_installed(process: str, answer: object) -> None:
    """Dask would wait for ever on a process that cannot read its task."""
    if answer != __version__:
        has = f"has gems {answer}" if isinstance(answer, str) else f"cannot load gems ({answer})"
        raise GemsError(f"{process} {has}. Install gems-lang {__version__} there, as here.")


class DaskWorkers(Workers):
    """Workers may come and go: Dask gives a lost worker's task to another."""

    caller_works = False

    def __init__(self, address: str, watcher: Watcher) -> None:
        super().__init__(None, watcher)
        try:
            from distributed import Client
            from distributed.comm import get_address_host_port
        except ImportError:
            cause = "--scheduler needs Dask. In a clone of gems-lang, run: pip install '.[dask]'"
            raise GemsError(cause) from None
        self._address, self._counted = address, 0.0
        self._lanes: list[Executor] = []
        self._threads: int | None = None
        self._checked: set[str] = set()
        try:
            # A client made from a malformed address hangs as the process ends.
            get_address_host_port(address)
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise GemsError(
                f"cannot reach a Dask scheduler at {address} ({error}). Check that it is running, "
                "and give its address as tcp://HOST:PORT."
            ) from None
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(_is_news)
        try:
            self._check_scheduler()
            self._recount()
        except GemsError:
            self.close()
            raise

    def _check_scheduler(self) -> None:
        try:
            answer = self._client.run_on_scheduler(*_VERSION)
        except Exception as error:
            answer = error
        _check_installed(f"the Dask scheduler at {self._address}", answer)

    def hire(self, tasks: int, prepare: Callable[[], object]) -> None:
        """Wait until one of the cluster's workers is ready, so that start-up is not timed."""
        while tasks and not self.lanes():
            time.sleep(PATIENCE)
        starting = [submit(lane, prepare) for lane in self.lanes()]
        while starting and not wait(starting, PATIENCE, FIRST_COMPLETED).done:
            self.lanes()

    def lanes(self) -> list[Executor]:
        if time.monotonic() > self._counted + _RECOUNT_SECONDS:
            self._recount()
        return self._lanes[: self._threads]

    def _recount(self) -> None:
        if self._client.status != "running":
            raise self._lost()
        try:
            workers = self._client.nthreads()
            new = [address for address in workers if address not in self._checked]
            answers = self._client.run(*_VERSION, workers=new, on_error="return") if new else {}
        except (OSError, CancelledError):
            raise self._lost() from None
        for address, answer in answers.items():
            # A worker that has just left gives an OSError.
            if not isinstance(answer, OSError):
                _check_installed(f"the Dask worker at {address}", answer)
                self._checked.add(address)
        threads = sum(workers.values())
        if not threads and self._threads != 0:
            self.watcher.note(f"Waiting for workers to join {self._address}.")
        self._threads, self._counted = threads, time.monotonic()
        while len(self._lanes) < threads:
            self._lanes.append(self._client.get_executor(pure=False))

    def _lost(self) -> GemsError:
        return GemsError(f"lost the Dask scheduler at {self._address}. {_GO_ON}")

    def result(self, future: Future[Result]) -> Result:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            cause = f"one task ended several Dask workers, perhaps for want of memory. {_GO_ON}"
            raise GemsError(cause) from None
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise self._lost() from None
            raise

    def close(self) -> None:
        try:
            self._client.close()
        finally:
            for name in _LOGGERS:
                logging.getLogger(name).removeFilter(_is_news)
