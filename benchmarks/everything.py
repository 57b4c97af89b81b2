"""Time every command and public function, on small and large inputs made from a new seed.

    python benchmarks/everything.py [--seed N] [--experiment dmts] [--cold] [JOB ...]

Model files come from the experiment, which must use the papers' objective. Trials come from a
simulated flanker study, and every job on them has its default budget.

Each job runs in a process of its own, once as a command and once in Python, where it is called
twice: the first call pays for imports and for loading compiled code, and the second is warm.
--cold also runs each small command with an empty Numba cache. It takes about ten minutes on two
cores, and needs Linux or macOS.
"""

from __future__ import annotations

import argparse
import os
import random
import shlex
import subprocess
import sys
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import gems_lang as gems


@dataclass(frozen=True)
class Scale:
    """The models in a file, the people in a data file, and the generations of a search."""

    models: int
    people: int
    generations: int


SCALES = {"small": Scale(1, 20, 250), "large": Scale(10_000, 200, 2500)}

# A job's command and its Python. In both, {g} is the generations; a job of many searches gets a
# fifth, {few}. In Python, `models` are read already, and `some` are a hundredth of them.
JOBS = {
    "list": ("list", ""),
    "new": ("new {out}.toml", ""),
    "check": ("check task.toml", "gems.experiment('task.toml')"),
    "read": ("", "gems.read('models.gems')"),
    "read-list": ("", "gems.read('list.lisp')"),
    "parse": ("", "[gems.parse(str(model)) for model in models]"),
    "show": ("show models.gems", "gems.write(models, out)"),
    "pseudocode": ("show models.gems --pseudocode", "list(map(gems.pseudocode, models))"),
    "run": ("run models.gems --json", "gems.evaluate(models)"),
    "trace": ("trace some.gems", "list(map(gems.timelines, some))"),
    "roles": ("", "list(map(gems.roles, models))"),
    "simplify": ("simplify models.gems", "list(map(gems.simplify, models))"),
    "forms": ("simplify models.gems --forms", "gems.forms(models)"),
    "rewrite": ("", "[gems.rewrite(model, 'own.rules') for model in models]"),
    "equal": ("equal models.gems models.gems", "[gems.equal(model, model) for model in models]"),
    "equal-for-all-times": (
        "equal some.gems some.gems --bounds 10%",
        "[gems.equal_for_all_times(model, model, '10%') for model in some]",
    ),
    "strategies": ("strategies models.gems", "gems.strategies(models)"),
    "similarity": ("", "[gems.similarity(models[0], model) for model in models]"),
    "cluster": ("cluster models.gems --out {out}.svg", "gems.cluster(models)"),
    "draw": ("draw some.gems --out {out}.svg", "gems.draw(some, out + '.svg')"),
    "timing": ("timing some.gems", "list(map(gems.timing, some))"),
    "sensitivity": ("timing some.gems --sensitivity", "list(map(gems.sensitivity, some))"),
    "fit-times": ("timing some.gems --fit 20%", "[gems.fit_times(model, '20%') for model in some]"),
    "predict": ("predict models.gems --out {out}.csv", "gems.predict(models)"),
    "design": (
        "design models.gems --offer deadline=400,800",
        "gems.design(models, ['deadline=400,800'])",
    ),
    "evolve": ("evolve {search} --generations {g}", "gems.evolve(task, generations={g}, **how)"),
    "discover": (
        "discover {search} --generations {g}",
        "gems.discover(task, generations={g}, **how)",
    ),
    "report": ("report found", "gems.report('found')"),
    "load-results": ("", "gems.load_results('found')"),
    "study": (
        "study {search} --sweep timings.stm=30,50,70 --generations {few}",
        "gems.study(task, sweep={{'timings.stm': [30, 50, 70]}}, generations={few}, **how)",
    ),
    "discover-trials": ("discover {data}", "gems.discover('task.toml', **how)"),
    "fit": ("fit theory.gems -e task.toml", "gems.fit(gems.read('theory.gems'), 'task.toml')"),
    "simulate": (
        "simulate theory.gems --trials {g}00 --out {out}.csv",
        "gems.simulate(gems.read('theory.gems')[0], trials={g}00)",
    ),
    "validate": ("validate {data}", "gems.validate('task.toml', **how)"),
    "recover": ("recover theory.gems {data}", "gems.recover('theory.gems', 'task.toml', **how)"),
    "individuals": ("individuals {data}", "gems.individuals('task.toml', **how)"),
}
IN_PYTHON = """
import gems_lang as gems
from time import perf_counter
models, some, task = gems.read("models.gems"), gems.read("some.gems"), {task!r}
for out in ("{out}-first", "{out}-second"):
    how, began = dict(seed={seed}, out=out), perf_counter()
    {call}
    print(perf_counter() - began)
"""


def prepare(folder: Path, task: str, scale: Scale, seed: int) -> None:
    """Write good models, a results folder, simulated trials, and the model chosen for those."""
    from theories.studies import THEORIES

    draws = random.Random(seed)
    gems.discover(
        task, seed=seed, generations=max(60, scale.generations // 10), out=folder / "found"
    )
    models = list(gems.read(folder / "found" / "models.gems"))
    while len(models) < scale.models:
        models += gems.evolve(task, seed=draws.randrange(10**9), runs=2).models
    models = draws.sample(models, scale.models)
    for name, count in (("models", scale.models), ("some", scale.models // 100)):
        gems.write(models[: max(1, count)], folder / f"{name}.gems")
    (folder / "list.lisp").write_text("(" + "\n ".join(map(str, models)) + ")\n")
    trials = replace(THEORIES["change of mind"], people=scale.people).write(folder, seed)
    theory = gems.discover(trials, seed=seed, out=folder / "theories").models[0]
    gems.write([theory], folder / "theory.gems")
    (folder / "own.rules").write_text("twice: (DOTIMES-2 ?x) => (PROG2 ?x ?x)\n")


def measure(arguments: list[str], folder: Path, **environment: str) -> tuple[float, int, str]:
    """A process's seconds, the peak MB of it or of its largest worker, and its last two lines."""
    with (folder / "out").open("w+") as out, (folder / "err").open("w+") as err:
        began = perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            stdout=out,
            stderr=err,
            env=os.environ | environment,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = perf_counter() - began, os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{arguments} failed:\n{(folder / 'err').read_text()}")
    peak = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    with (folder / "out").open() as out:
        return seconds, peak, "".join(deque(out, 2))


def cells(job: str, folder: Path, task: str, scale: Scale, seed: int, cold: bool) -> list[str]:
    command, call = JOBS[job]
    sizes = {"g": scale.generations, "few": scale.generations // 5}
    shown = ["–", "–"]

    def launch(out: str, **environment: str) -> tuple[float, int, str]:
        rest = f"--seed {seed} --out {out}"
        where = {"search": f"-e {task} {rest}", "data": f"-e task.toml {rest}", "out": out}
        words = shlex.split(command.format(**sizes, **where))
        return measure(["-m", "gems_lang", *words], folder, **environment)

    if command:
        seconds, peak, _ = launch(job)
        shown[0] = f"{seconds:.2f} s, {peak} MB"
        if cold:
            uncached = launch(f"{job}-cold", NUMBA_CACHE_DIR=str(folder / f"{job}-cache"))[0]
            shown[0] += f" (cold {uncached:.1f} s)" * (uncached > seconds + 0.5)
    if call:
        script = IN_PYTHON.format(task=task, out=job, seed=seed, call=call.format(**sizes))
        _, peak, printed = measure(["-c", script], folder)
        first, second = map(float, printed.split()[-2:])
        shown[1] = f"{first:.2f}, {second:.3f} s, {peak} MB"
    return shown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--experiment", default="dmts")
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--prepare", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    task, seed = given.experiment, given.seed
    if given.prepare:
        return prepare(Path(given.prepare[0]), task, SCALES[given.prepare[1]], seed)
    with TemporaryDirectory() as name:
        folders = {size: Path(name, size) for size in SCALES}
        for size, folder in folders.items():
            # A child starts with its parent's peak memory, so this process stays small.
            folder.mkdir()
            options = ["--experiment", task, "--seed", str(seed), "--prepare", str(folder), size]
            measure([str(Path(__file__).resolve()), *options], folder)
        print(f"`{task}`, seed {seed}. In Python: the first call, then the second.\n")
        print("| Job | Small: command | Small: Python | Large: command | Large: Python |")
        print("|---|---|---|---|---|")
        for job in given.jobs or JOBS:
            row = [job]
            for size, folder in folders.items():
                row += cells(job, folder, task, SCALES[size], seed, given.cold and size == "small")
            print(f"| {' | '.join(row)} |", flush=True)
    return None


if __name__ == "__main__":
    main()
