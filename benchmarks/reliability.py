"""How surely each search finds good models, the best ones, and every kind.

    python benchmarks/reliability.py [settings|optimum|times ...]

It runs on all cores. The three parts take about 2, 1 and 1 minutes on two.
"""

from __future__ import annotations

import sys
from statistics import median

from joblib import Parallel, delayed

import gems_lang as gems
from gems_lang.search.history import Generation

OPTIMUM = 0.0318445
SEEDS = range(1, 21)


def one_run(name: str, setting: str, seed: int, **options: object) -> tuple[bool, float, int]:
    """Whether a run found a good model, its best fitness, and its good models' strategies."""
    found = gems.evolve(gems.experiment(name, setting), seed=seed, jobs=1, **options)
    return bool(found.models), found.closest.fitness, len(gems.strategies(found.models))


def row(name: str, setting: str, seeds: range, **options: object) -> str:
    runs = Parallel(-1)(delayed(one_run)(name, setting, seed, **options) for seed in seeds)
    good, fitness, strategies = zip(*runs, strict=True)
    return f"{sum(good)}/{len(seeds)} | {median(fitness):.4f} | {median(strategies):g}"


def settings() -> None:
    columns = "runs with a good model | median best fitness | median strategies"
    print(f"| Setting | Default: {columns} | Phased: {columns} |\n|{'---|' * 7}")
    for setting in gems.experiment().settings:
        cells = [row("dmts", setting, SEEDS, search=search) for search in ("archive", "phased")]
        print(f"| `{setting}` | {' | '.join(cells)} |", flush=True)


def seconds_to_optimum(search: str, seed: int) -> float | None:
    def reached(record: Generation) -> bool:
        return record.best_fitness <= OPTIMUM

    found = gems.evolve(search=search, seconds=30, seed=seed, jobs=1, callback=reached)
    return found.seconds if found.closest.fitness <= OPTIMUM else None


def optimum() -> None:
    print("| Search | Seeds that reach 0.031844 in 30 s | Their median time |\n|---|---|---|")
    for search, seeds in (("archive", SEEDS), ("phased", SEEDS[:4])):
        times = Parallel(-1)(delayed(seconds_to_optimum)(search, seed) for seed in seeds)
        reached = [seconds for seconds in times if seconds is not None]
        typical = f"{median(reached):.1f} s" if reached else "–"
        print(f"| {search} | {len(reached)}/{len(seeds)} | {typical} |", flush=True)


def times() -> None:
    runs = Parallel(-1)(delayed(one_run)("dmts", "base", s, evolve_times="30%") for s in SEEDS)
    best = sorted(fitness for _, fitness, _ in runs)
    print(f"Times within ±30%: {sum(f <= 0.0315 for f in best)}/{len(best)} runs reach 0.0315;")
    print(f"best {best[0]:.6f}, median {median(best):.6f}, worst {best[-1]:.6f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (settings, optimum, times)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
        print()
