"""`shrink` beside a greedy simplifier on evolved DEAP trees, and beside SymPy on gplearn's.

python benchmarks/shrinking.py [SEED ...]    about 10 s a seed; the default seeds are 1 to 4

Times are CPU time. Ours include building the bank of small expressions, afresh for each row.
"""

import sys
import time
from statistics import mean

import numpy as np
import sympy
from baselines import foreign_trees as baseline
from gplearn.genetic import SymbolicRegressor

from gems_lang.interop import gplearn
from gems_lang.interop.deap import shrink
from gems_lang.interop.sympy import from_sympy, to_sympy
from gems_lang.shrinking import logic, values


def timed(simplify, trees, *given):
    start = time.process_time()
    results = [simplify(tree, *given) for tree in trees]
    return results, (time.process_time() - start) / len(trees)


def row(name, seed):
    pset, cases, _ = baseline.PROBLEMS[name]
    trees = baseline.evolved(name, seed)
    logic._bank.cache_clear()
    values._bank.cache_clear()
    theirs, their_time = timed(baseline.greedy, trees, pset, cases)
    ours, our_time = timed(shrink, trees, pset, cases)
    for pair in zip(trees, ours, strict=True):
        assert baseline.same(*(baseline.outputs(tree, pset, cases) for tree in pair))
    before, greedy, after = (mean(map(len, group)) for group in (trees, theirs, ours))
    return (
        f"| {name} | {seed} | {before:.1f} | {greedy:.1f} | {after:.1f} | {after / greedy:.3f} "
        f"| {our_time * 1000:.1f} | {our_time / their_time:.2f} |"
    )


def by_sympy(program, X):
    simplified = sympy.simplify(to_sympy(program))
    return gplearn.to_program(from_sympy(simplified, gplearn.language_of(program)), program)


def gplearn_rows():
    X = np.random.default_rng(0).uniform(-2, 2, (200, 2))
    y = X[:, 0] ** 3 + X[:, 0] * X[:, 1] - 2.5 * X[:, 1] + 0.5
    settings = {"population_size": 200, "generations": 15, "parsimony_coefficient": 0.002}
    programs = [SymbolicRegressor(**settings, random_state=n).fit(X, y)._program for n in range(10)]
    yield f"| As evolved | {mean(one.length_ for one in programs):.1f} | | |"
    for name, simplify in (("`shrink`", gplearn.shrink), ("`sympy.simplify`", by_sympy)):
        results, each = timed(simplify, programs, X)
        pairs = zip(programs, results, strict=True)
        changed = sum(not baseline.same(old.execute(X), new.execute(X)) for old, new in pairs)
        size = mean(one.length_ for one in results)
        yield f"| {name} | {size:.1f} | {changed} of {len(programs)} | {each * 1000:.0f} |"


if __name__ == "__main__":
    print("| Problem | Seed | Nodes | Greedy | `shrink` | Size ratio | ms a tree | Time ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in baseline.PROBLEMS:
        for seed in map(int, sys.argv[1:] or range(1, 5)):
            print(row(name, seed), flush=True)
    print("\n| gplearn's programs | Nodes | Outputs changed | ms a program |\n|---|--:|--:|--:|")
    print(*gplearn_rows(), sep="\n")
