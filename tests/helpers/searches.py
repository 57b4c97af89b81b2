"""Small searches for tests, in this process or in one that can be signalled."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from gems_lang.experiments.loading.load import experiment
from gems_lang.runs.request import Request
from gems_lang.runs.session import open_session

# Most models are good under this threshold, so no test depends on what a seed happens to find.
LENIENT = ["fitness.good=0.6"]
SMALL = {"population": 100, "generations": 6, "seed": 3}
SETTINGS = ("base", "timings-1")
# Too small to find anything: for tests of what surrounds the search.
TINY = {"population": 200, "generations": 3, "seed": 2, "jobs": 1}
_OFTEN = "from gems_lang.runs.workers import slices; slices.SHORTEST = slices.LONGEST = 0.01\n"
TINY_OPTIONS = [f"--{name}={value}" for name, value in TINY.items()]


def compare(settings=SETTINGS, **options):
    """A workflow with one arm for each setting."""
    request = Request.of(options)
    arms = [request.arm(name, experiment("dmts", name, LENIENT), runs=2) for name in settings]
    with open_session("compare", request, arms, {"settings": settings}) as session:
        return session.search()


def outputs(folder):
    """The bytes of every model file and history in a results folder."""
    files = [*folder.rglob("*.gems"), *folder.rglob("history.csv")]
    assert files
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)


@contextmanager
def started(code, *arguments, prelude=_OFTEN):
    """Python code in a process group of its own, with checkpoints every few milliseconds."""
    process = subprocess.Popen(
        [sys.executable, "-c", prelude + code, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        process.communicate()
