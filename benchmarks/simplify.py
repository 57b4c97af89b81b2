"""How far and how fast the simplifier's `full` level shrinks the good models of real GP runs."""

import random
import sys
import time
from pathlib import Path
from statistics import fmean

from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.machine.backends.backend import compiled
from gems_lang.rewriting.simplify import merge_duplicates, simplify_all

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from corpora import CORPORA, models_of


def timed(models, task=None):
    start = time.process_time()
    results = simplify_all(models, task)
    return results, time.process_time() - start


def corpus_table():
    print(
        "| Corpus | Models | Distinct (greedy, floor) | Size (greedy) | Rejections | ms a model |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for corpus in CORPORA:
        results, seconds = timed(models_of(corpus))
        distinct = f"{len(merge_duplicates(results))} ({corpus.greedy[0]}, {corpus.floor})"
        size = f"{fmean(result.program.size for result in results):.2f} ({corpus.greedy[1]:.2f})"
        rejections, each = sum(len(result.rejected) for result in results), seconds / len(results)
        cells = (corpus.name, len(results), distinct, size, rejections, f"{1000 * each:.2f}")
        print("|", " | ".join(map(str, cells)), "|")


def scaling_table():
    print("\n| Job | Seconds |\n|---|--:|")
    models = random.Random(1).sample(models_of(CORPORA[0]), 1000)
    for count in (250, 500, 1000):
        print(f"| {count} models | {timed(models[:count])[1]:.2f} |")
    # With instant operators and a store in each round, the whole program runs and stays live.
    times = [f"timings.{name}=0" for name in ("input", "output", "cognitive", "stm")]
    start = "(INPUT-TARGET) (PUT-STM) (WAIT-1500) (INPUT-LEFT) (PUT-STM) (COMPARE-1-2)"
    part = "(IF (PUT-STM) (PROG2 (RESPOND-LEFT) (ACCESS-STM-1)) (DOTIMES-2 (RESPOND-RIGHT)))"
    for rounds in (285, 2850):
        model = parse(f"(PROGN {start} {part * rounds})")
        seconds = timed([model], experiment("dmts", overrides=times))[1]
        print(f"| One model of {model.size:,} nodes | {seconds:.2f} |")


if __name__ == "__main__":
    compiled()
    timed(models_of(CORPORA[0])[:100])  # Loading the compiled kernels is no part of the timing.
    corpus_table()
    scaling_table()
