"""The chosen model beside PyDDM's diffusion model: what each loses on unseen trials, and its time.

    python benchmarks/theories/prediction.py [--simulated] [FOLDER ...]

A folder holds task.toml, trials.csv (the half to fit) and held-out.csv, each table with the columns
participant, condition, correct and response_time. It needs PyDDM, and Linux or macOS.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from studies import STRANGERS

import gems_lang as gems

BASELINES = Path(__file__).parents[1] / "baselines"
GEMS = [sys.executable, "-m", "gems_lang"]


def output_of(*command):
    """A command's output, its seconds, and the most MB that it held."""
    began = time.perf_counter()
    words = list(map(str, command))
    process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    text = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return text, time.perf_counter() - began, megabytes


def discover(task, out):
    return output_of(*GEMS, "discover", "-e", task, "--seed", 1, "--out", out, "--json")


def tenfold(folder, copy):
    """The same task with each trial ten times."""
    copy.mkdir()
    (copy / "task.toml").write_text((folder / "task.toml").read_text())
    pd.concat([pd.read_csv(folder / "trials.csv")] * 10).to_csv(copy / "trials.csv", index=False)
    return copy / "task.toml"


def row(folder, scratch):
    task, out, made = folder / "task.toml", scratch / "results", scratch / "simulated.csv"
    discover(task, scratch / "warming")
    text, seconds, megabytes = discover(task, out)
    larger = discover(tenfold(folder, scratch / "tenfold"), scratch / "larger")[1]
    found = json.loads(text)
    chosen = found["ladder"][found["chosen"]]
    output_of(*GEMS, "simulate", out / "chosen.gems", "--trials", 50000, "--seed", 1, "--out", made)
    ours = output_of(sys.executable, BASELINES / "yardstick.py", folder / "held-out.csv", made)[0]
    model, experiment = gems.parse(chosen["program"]), gems.experiment(task)
    gems.fit(model, experiment)
    began = time.process_time()
    gems.fit(model, experiment)
    fit = time.process_time() - began
    theirs = output_of(sys.executable, BASELINES / "diffusion.py", folder)[0]
    pattern = r"flat (\S+), diffusion (\S+) with (\d+) parameters in (\S+) s"
    flat, loss, count, their_fit = re.search(pattern, theirs).groups()
    print(chosen["program"], file=sys.stderr)
    return (
        f"| {folder.name} | {flat} | {loss} ({count}) | {ours.strip()} "
        f"({len(chosen['parameters'])}) | {chosen['size']} | {their_fit} s | {fit:.2f} s "
        f"| {seconds:.1f} s, {megabytes:.0f} MB | {larger:.1f} s |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--simulated", action="store_true", help="add five simulated studies")
    parser.add_argument("--seed", type=int, default=1, help="of the simulated studies")
    options = parser.parse_args()
    print(
        "| Data | Flat | Diffusion (parameters) | Chosen (parameters) | Nodes | PyDDM's fit "
        "| Our fit | `discover` | With ten times the trials |\n" + "|---" * 9 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        made = [
            study.write(Path(scratch, name), options.seed, ("trials", "held-out")).parent
            for name, study in (STRANGERS.items() if options.simulated else ())
        ]
        for folder in options.folders + made:
            print(row(folder, Path(tempfile.mkdtemp(dir=scratch))), flush=True)


if __name__ == "__main__":
    main()
