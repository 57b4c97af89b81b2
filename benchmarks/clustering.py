"""Time and memory of clustering and mapping many models: python benchmarks/clustering.py"""

import random
import resource
import sys
import time

from gems_lang.analysis.similarity.clusters import cluster
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse

FAMILIES = 8
LEAVES = [*experiment().operators, "WAIT-25", "WAIT-50", "WAIT-100", "WAIT-200"]
PARENTS = [("IF", 3), ("PROG2", 2), ("PROG3", 3), ("PROG4", 4), ("DOTIMES-3", 1)]


def grown(chance, depth):
    if not depth:
        return f"({chance.choice(LEAVES)})"
    name, arity = chance.choice(PARENTS)
    return f"({name} {' '.join(grown(chance, depth - 1) for _ in range(arity))})"


def relatives(count):
    """Mutants of a few ancestors, as several runs of a search leave them."""
    chance = random.Random(1)
    ancestors = [parse(f"(PROG2 {grown(chance, 2)} {grown(chance, 3)})") for _ in range(FAMILIES)]
    for _ in range(count):
        model = chance.choice(ancestors)
        yield model.with_subtree(chance.randrange(2, model.size), parse(grown(chance, 2)))


def main():
    cluster(relatives(10))
    print("| Models | Clusters | Exceptions | Seconds | Peak memory (MB) |\n|---|---|---|---|---|")
    for count in (1_000, 5_000, 20_000):
        models = list(relatives(count))
        start = time.perf_counter()
        found = cluster(models)
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
        sizes = f"{count:,} | {len(found.clusters)} | {len(found.exceptions)}"
        print(f"| {sizes} | {seconds:.1f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
