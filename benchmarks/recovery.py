"""Recover three ways of scanning memory from simulated studies, with a shuffled control.

    python benchmarks/recovery.py [STUDIES] [SEED]

Each study has the size of the real one: 60 people, with 10 trials in each of 12 conditions.
"""

import sys
import time
from pathlib import Path

from gems_lang.workflows.recover import recover

EXAMPLES = Path(__file__).parents[1] / "examples"
FILES = [EXAMPLES / f"{name}.gems" for name in ("exhaustive", "self-terminating", "constant-time")]


def main(repeats=10, seed=1):
    began = time.perf_counter()
    result = recover(FILES, repeats=repeats, participants=60, trials=10, seed=seed)
    print(f"{result.summary()}\n\nSeed {seed}, {time.perf_counter() - began:.0f} s.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
