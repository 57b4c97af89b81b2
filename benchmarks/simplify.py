"""How far and how fast the simplifier's `full` level shrinks the good models of real searches.

With `--against PYTHON`, the interpreter of another installation is timed on the same models.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

import gems_lang as gems
from gems_lang.rewriting.simplify import merge_duplicates, simplify_all

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "helpers"))
from corpora import CORPORA, models_of

# Each timing has a process of its own, since a simplifier remembers its work.
_TIMED = """
import json, sys, time
import gems_lang as gems
from gems_lang.rewriting.simplify import simplify_all
name, way, texts, warm_up = json.load(sys.stdin)
task, models = gems.experiment(name), [gems.parse(text) for text in texts]
simplify_all(warm_up, gems.experiment(name, overrides=["timings.input=99"]))
start = time.process_time()
if way == "loop":
    results = [gems.simplify(model, task) for model in models]
else:
    results = [result.program for result in simplify_all(models, task)]
print(json.dumps([time.process_time() - start, list(map(str, results))]))
"""


def timed(python, name, way, models):
    """The ms that a model takes, once the compiled kernels are loaded, and the results."""
    warm_up = list(map(str, models_of(CORPORA[0])))
    given = json.dumps([name, way, list(map(str, models)), warm_up])
    with tempfile.TemporaryDirectory() as elsewhere:
        output = subprocess.check_output(
            [python, "-c", _TIMED], input=given, text=True, cwd=elsewhere
        )
    seconds, results = json.loads(output)
    return 1000 * seconds / len(models), results


def search_table(against):
    print("| Default search | Models | ms a model | In a loop | The other | Same results |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in ("dmts", "dmts-lapses"):
        models = gems.evolve(gems.experiment(name), seed=1, jobs=1).models
        batch, results = timed(sys.executable, name, "batch", models)
        cells = [f"{batch:.2f}", f"{timed(sys.executable, name, 'loop', models)[0]:.2f}", "", ""]
        if against:
            other, theirs = timed(against, name, "batch", models)
            same = sum(map(str.__eq__, results, theirs))
            cells[2:] = f"{other:.2f} ({other / batch:.1f} times)", str(same)
        print("|", " | ".join([name, str(len(models)), *cells]), "|")


def corpus_table():
    print("\n| Corpus | Models | Distinct (greedy, floor) | Forms | Size (greedy) | ms a model |")
    print("|---|--:|--:|--:|--:|--:|")
    simplify_all(models_of(CORPORA[0]), level="mask")
    for corpus in CORPORA:
        start = time.process_time()
        results = simplify_all(models_of(corpus))
        each = 1000 * (time.process_time() - start) / len(results)
        distinct = f"{len(merge_duplicates(results))} ({corpus.greedy[0]}, {corpus.floor})"
        size = f"{fmean(result.program.size for result in results):.2f} ({corpus.greedy[1]:.2f})"
        forms = len(gems.forms(models_of(corpus)))
        cells = (corpus.name, len(results), distinct, forms, size, f"{each:.2f}")
        print("|", " | ".join(map(str, cells)), "|")


def scaling_table():
    print("\n| One model of | Seconds |\n|---|--:|")
    # With instant operators and a store in each round, the whole program runs and stays live.
    times = [f"timings.{name}=0" for name in ("input", "output", "cognitive", "stm")]
    start = "(INPUT-TARGET) (PUT-STM) (WAIT-1500) (INPUT-LEFT) (PUT-STM) (COMPARE-1-2)"
    part = "(IF (PUT-STM) (PROG2 (RESPOND-LEFT) (ACCESS-STM-1)) (DOTIMES-2 (RESPOND-RIGHT)))"
    for rounds in (285, 2850):
        model, began = gems.parse(f"(PROGN {start} {part * rounds})"), time.process_time()
        gems.simplify(model, gems.experiment("dmts", overrides=times))
        print(f"| {model.size:,} nodes | {time.process_time() - began:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="PYTHON")
    search_table(parser.parse_args().against)
    corpus_table()
    scaling_table()
