"""Recover three ways of scanning memory from simulated studies, with a shuffled control.

    python benchmarks/recovery.py [STUDIES] [SEED]

Each study has the size of the real one: 60 people, with 10 trials in each of 12 conditions.
"""

import sys
import time
from pathlib import Path

from gems_lang.views.document.tables import Table
from gems_lang.workflows.recover import recover

EXAMPLES = Path(__file__).parents[1] / "examples"
FILES = [EXAMPLES / f"{name}.gems" for name in ("exhaustive", "self-terminating", "constant-time")]


def main(repeats=10, seed=1):
    began = time.perf_counter()
    result = recover(FILES, repeats=repeats, participants=60, trials=10, seed=seed)
    mechanisms, strategies = result.recovered("mechanism"), result.recovered("strategy")
    rows = [(name, mechanisms[name], strategies[name]) for name in mechanisms]
    note = (
        f"With shuffled labels, an effect was claimed in {result.false_claims} of {repeats}. "
        f"Seed {seed}, {time.perf_counter() - began:.0f} s."
    )
    header = ("known model", "mechanism", "exact strategy")
    print(Table(f"Recovered, of {repeats} studies", header, rows, note).to_markdown())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
