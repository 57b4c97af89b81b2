"""How often the chosen model has the true mechanism, and its intervals cover the true values.

python benchmarks/theories/recovery.py [--seeds 10] [--show] [THEORY ...]
"""

import argparse
import tempfile
from pathlib import Path

from studies import THEORIES

import gems_lang as gems
from gems_lang.search.options import SearchOptions
from gems_lang.search.theories.ladder import ladder_of, mechanism_of
from gems_lang.search.theories.search import TheorySearch


def chosen(task, seed):
    search = TheorySearch(gems.experiment(task, overrides={"fitness.objective": "evidence"}), SearchOptions(), seed)
    while not search.done:
        search.step()
    return ladder_of(search.models).best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("theories", nargs="*", default=list(THEORIES))
    parser.add_argument("--seeds", type=int, default=10, help="twice as many for flat data")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--show", action="store_true", help="print each model that is wrong")
    options = parser.parse_args()
    print("| Theory | Right mechanism | Interval covers the truth |\n|---|---|---|")
    for name in options.theories:
        study, right, covered = THEORIES[name], 0, []
        seeds = options.seeds * (1 if study.truth else 2)
        for seed in range(options.first, options.first + seeds):
            with tempfile.TemporaryDirectory() as folder:
                model = chosen(study.write(Path(folder), seed), seed)
            estimates = {one.name: one for one in model.estimates}
            is_right = mechanism_of(model) in study.mechanisms
            inside = [
                key in estimates and estimates[key].low <= value <= estimates[key].high
                for key, value in study.truth
            ]
            right, covered = right + is_right, covered + inside
            if options.show and not (is_right and all(inside)):
                print(seed, model.program, {k: round(v, 3) for k, v in model.parameters.items()})
        cover = f"{sum(covered)} of {len(covered)}" if covered else "–"
        print(f"| {name} | {right} of {seeds} | {cover} |", flush=True)


if __name__ == "__main__":
    main()
