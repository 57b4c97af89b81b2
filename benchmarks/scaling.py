"""How a long study scales: two cores against one, the cost of saving, and memory over a long run.

    python benchmarks/scaling.py [--runs 40] [--generations 100]

--generations 250 is the papers' budget, which takes about two minutes. Needs Linux or macOS.
"""

import argparse
import json
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

from gems_lang.runs.workers import searching
from gems_lang.workflows.evolve import evolve

USUAL = 250


def study(out, runs, generations, jobs):
    """The seconds of the whole command, and of its search."""
    options = {"runs": runs, "generations": generations, "jobs": jobs, "seed": 1, "out": out}
    command = [sys.executable, "-m", "gems_lang", "evolve", "--json"]
    command += [f"--{name}={value}" for name, value in options.items()]
    began = perf_counter()
    printed = subprocess.run(command, check=True, capture_output=True).stdout
    return perf_counter() - began, json.loads(printed)["seconds"]


@contextmanager
def timing(owner, name):
    """The seconds of each call of a function. Timing whole searches would drown them in noise."""
    function, calls = getattr(owner, name), []

    def timed(*arguments):
        began = perf_counter()
        function(*arguments)
        calls.append(perf_counter() - began)

    with patch.object(owner, name, timed):
        yield calls


def long_run(out):
    """The share of time in checkpoints, and peak memory at the usual length and at ten times it."""
    peaks = []

    def measure(record):
        if record.generation in (USUAL, 10 * USUAL):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            peaks.append(peak / (1 << 20 if sys.platform == "darwin" else 1 << 10))

    with timing(searching.Searching, "_save_own") as saves:
        found = evolve(seed=1, generations=10 * USUAL, callback=measure, out=out)
    return sum(saves) / found.seconds, peaks


def short_runs(out):
    """The share of time in saving each run as it ends."""
    with timing(searching, "save_run") as saves:
        found = evolve(seed=1, runs=3, jobs=1, out=out)
    return sum(saves) / found.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--generations", type=int, default=100)
    given = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        study(folder / "warm", 1, 1, 1)
        share, peaks = long_run(folder / "long")
        saving = short_runs(folder / "short")
        one, two = (study(folder / str(n), given.runs, given.generations, n) for n in (1, 2))
        same = len({(folder / n / "models.gems").read_bytes() for n in "12"}) == 1
    print("| Measure | Result |\n|---|---|")
    for part, slow, fast in zip(("whole command", "search"), one, two, strict=True):
        print(
            f"| {given.runs} runs of {given.generations} generations, {part} | "
            f"{slow:.1f} s on one core, {fast:.1f} s on two: {slow / fast:.2f} times |"
        )
    print(f"| Same models on one core and two | {'yes' if same else 'NO'} |")
    print(f"| Checkpoints in a run of {10 * USUAL:,} generations | {share:.1%} of its time |")
    print(f"| Saving runs of {USUAL} generations | {saving:.1%} of their time |")
    print(
        f"| Peak memory | {peaks[0]:.0f} MB after {USUAL} generations, "
        f"{peaks[1]:.0f} MB after {10 * USUAL:,} |"
    )


if __name__ == "__main__":
    main()
