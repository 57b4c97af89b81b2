"""What trial-level data cost: a million rows, and a small file beside typed figures.

    python benchmarks/human_data.py

It takes under a minute, and gives CPU time.
"""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

TYPED = 'extends = "posner"\n'
DATA = '[human.data]\nfile = "{}"\ncorrect = "key.corr"\nresponse_time = "key.rt"\nunit = "s"\n'


def trials(count: int) -> pd.DataFrame:
    """Ten columns as PsychoPy saves them, with a thousand trials for each person."""
    random, row = np.random.default_rng(1), np.arange(count)
    missed, right = random.random(count) < 0.02, random.random(count) < 0.9
    answer = random.integers(2, size=count)
    sides = np.array(["left", "right"])
    return pd.DataFrame(
        {
            "participant": row // 1000,
            "block": np.where(row % 1000 < 20, "practice", "test"),
            "trials.thisN": row % 1000,
            "validity": random.choice(["valid", "invalid"], count),
            "corrAns": sides[answer],
            "key.keys": np.where(missed, "None", sides[answer ^ ~right]),
            "key.corr": (right & ~missed).astype(int),
            "key.rt": np.where(missed, np.nan, random.lognormal(-0.8, 0.3, count)),
            "key.started": row * 2.5,
            "expName": "cueing",
        }
    )


def seconds(task: Path, text: str, repeats: int) -> float:
    """The least CPU time of a command that loads the experiment."""
    task.write_text(text)
    command = [Path(sys.executable).with_name("gems"), "list", "-e", task]
    times = []
    for _ in range(repeats):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


def main(folder: Path) -> None:
    task, million = folder / "task.toml", trials(1_000_000)
    million[:5000].to_csv(folder / "small.csv", index=False)
    million.to_csv(folder / "million.csv", index=False)
    for person, own in million.groupby("participant"):
        own.to_csv(folder / f"person-{person}.csv", index=False)
    print("| Human data | `gems list -e` (s) |\n|---|---|")
    for name, text, repeats in (
        ("Typed figures", TYPED, 5),
        ("5,000 rows", TYPED + DATA.format("small.csv"), 5),
        ("A million rows", TYPED + DATA.format("million.csv"), 1),
        ("A million rows in 1,000 files", TYPED + DATA.format("person-*.csv"), 1),
    ):
        print(f"| {name} | {seconds(task, text, repeats):.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
