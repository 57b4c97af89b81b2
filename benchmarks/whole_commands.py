"""Time `gems discover` and the paper's study as users do, beside one run of the Lisp baseline.

    python benchmarks/whole_commands.py [--seed 1] [--repeats 3]

Each is a whole command on two cores, start-up and report included. First use starts with an empty
Numba cache, and the other times are medians. It needs sbcl, and takes about a minute.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp
from time import perf_counter

import gems_lang

LISP = Path(__file__).parent / "baselines" / "phased.lisp"
STUDY = "study", "-e", "dmts-published", "--search", "phased"


def timed(*command, **environment):
    began = perf_counter()
    words = list(map(str, command))
    subprocess.run(words, check=True, capture_output=True, env=os.environ | environment)
    return perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if shutil.which("sbcl") is None:
        sys.exit("The baseline needs sbcl on the PATH.")
    # pip does this as it installs a package, but not for an editable one.
    compileall.compile_dir(Path(gems_lang.__file__).parent, quiet=1)
    with TemporaryDirectory() as folder:

        def gems(*words):
            options = "--seed", given.seed, "--jobs", 2, "--out", mkdtemp(dir=folder)
            cache = str(Path(folder, "cache"))
            return timed(sys.executable, "-m", "gems_lang", *words, *options, NUMBA_CACHE_DIR=cache)

        seconds = {"`gems discover`, on first use": gems("discover")}
        seconds["`gems discover`"] = median(gems("discover") for _ in range(given.repeats))
        gems(*STUDY, "--settings", "base:1", "--generations", 1)
        study = median(gems(*STUDY) for _ in range(given.repeats))
    seconds["The paper's 11-run study, with its report"] = study
    lisp = seconds["One run of plain Lisp"] = timed("sbcl", "--script", LISP, 5000, 250, given.seed)
    print("| Command | Seconds | As a share of the Lisp run |\n|---|---:|---:|")
    for name, own in seconds.items():
        print(f"| {name} | {own:.1f} | {own / lisp:.2f} |")


if __name__ == "__main__":
    main()
