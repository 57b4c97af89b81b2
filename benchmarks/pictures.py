"""Whether the evidence finds the layer whose likenesses made the trials, and at what cost.

    python benchmarks/pictures.py [DOTS]

It draws 200 pictures and simulates 20,000 trials from one layer of the default network, which needs
the extra `vision`. A quarter of the pairs are held out. DOTS is the experiment whose search is
timed beside it: by default the bundled `dots`. Times are CPU seconds for the whole command, once
the likenesses are saved and the kernels compiled.
"""

from __future__ import annotations

import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gems_lang as gems

EXAMPLE = Path(__file__).parents[1] / "examples" / "pictures"
TRUE_LAYER = {"likeness.layer": "encoder.layer.8"}
ACCOUNTS = {
    "the true layer": TRUE_LAYER,
    "an early layer": {"likeness.layer": "encoder.layer.1"},
    "plain pixels": {"likeness.model": "pixels"},
    "no likeness": {"likeness": "false"},
}


def simulate(folder: Path) -> None:
    """Write the task, its pictures, and trials for the fitted and the held-out pairs."""
    maker, chance = runpy.run_path(str(EXAMPLE / "make_data.py")), np.random.default_rng(1)
    shutil.copy(EXAMPLE / "task.toml", folder)
    maker["draw_pictures"](folder / "pictures", 200, chance)
    seen = folder / "seen.toml"
    seen.write_text('extends = "dmts"\nlikeness.pictures = "pictures"\n')
    started = time.process_time()
    likeness = gems.experiment(seen, overrides=TRUE_LAYER).likeness
    print(f"Seeing 200 pictures, once: {time.process_time() - started:.1f} s")
    pairs = chance.permutation(np.transpose(np.triu_indices(200, 1)))
    for name, some, count in (("trials", pairs[5000:], 20_000), ("held-out", pairs[:5000], 5000)):
        drawn = chance.permuted(chance.choice(some, count), axis=1)
        unlikeness = 1 - np.array(likeness.values)
        trials = maker["made_up_trials"](likeness.items, unlikeness, drawn, chance)
        trials.to_csv(folder / f"{name}.csv", index=False)


def discovered(source: Path | str, changes: dict[str, str], out: Path) -> tuple[object, float]:
    """The chosen model of a whole `gems discover`, and the command's cost."""
    options = [f"--set={key}={value}" for key, value in changes.items()]
    options += ["-e", str(source), "--seed", "1", "--jobs", "1", "--out", str(out)]
    before = sum(os.times()[2:4])
    command = [sys.executable, "-m", "gems_lang", "discover", *options]
    subprocess.run(command, check=True, capture_output=True)
    return gems.read(out / "chosen.gems")[0], sum(os.times()[2:4]) - before


def main(dots: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        simulate(folder)
        task = folder / "task.toml"
        discovered(dots, {}, folder / "warm-dots")
        discovered(task, TRUE_LAYER, folder / "warm-pictures")
        print(f"{dots}: {discovered(dots, {}, folder / 'dots')[1]:.1f} s\n")
        print("| Likeness | Classes | Total | Held-out log likelihood a trial | Seconds | Chosen |")
        print("|---|---|---|---|---|---|")
        for name, changes in ACCOUNTS.items():
            texts = [f"{key}={value}" for key, value in changes.items()]
            fitted = gems.experiment(task, overrides=texts)
            model, seconds = discovered(task, changes, folder / name)
            held = gems.experiment(
                task, overrides=[*texts, f"human.data.file={folder}/held-out.csv"]
            )
            total = gems.evaluate(model, fitted).fitness
            each = gems.evaluate(model, held).log_likelihood / 5000
            cells = (
                name,
                len(fitted.trials),
                f"{total:,.0f}",
                f"{each:.3f}",
                f"{seconds:.1f}",
                model,
            )
            print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "dots")
