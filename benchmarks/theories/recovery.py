"""How often the chosen model has the true mechanism, and its intervals cover the true values.

python benchmarks/theories/recovery.py [--seeds 10] [--show] [THEORY ...]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from choosing import ladder
from studies import THEORIES

import gems_lang as gems
from gems_lang.experiments.deriving import with_conditions
from gems_lang.search.theories.ladder import mechanism_of


def experiments(study, seeds):
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            yield seed, gems.experiment(study.write(Path(folder), seed))


def recovery(name, seeds, show):
    study, right, covered = THEORIES[name], 0, []
    for seed, experiment in experiments(study, seeds):
        model = ladder(experiment, seed).best
        estimates = {one.name: one for one in model.estimates}
        is_right = mechanism_of(model) in study.mechanisms
        inside = [
            key in estimates and estimates[key].low <= value <= estimates[key].high
            for key, value in study.truth
        ]
        right, covered = right + is_right, covered + inside
        if show and not (is_right and all(inside)):
            print(seed, model.program, {k: round(v, 3) for k, v in model.parameters.items()})
    cover = f"{sum(covered)} of {len(covered)}" if covered else "–"
    print(f"| {name} | {right} of {len(seeds)} | {cover} |", flush=True)


def extrapolation(seeds):
    """The error at set size 6 of the model chosen on sizes 1, 2 and 4, and of a flat one."""
    misses = []
    for seed, whole in experiments(THEORIES["exhaustive scan"], seeds):
        names = [one.name for one in whole.conditions]
        model = ladder(with_conditions(whole, names[:-2]), seed).best
        scored = gems.evaluate(model.program, whole).conditions
        people = [one.human_response_time for one in scored]
        own = np.mean([one.response_time for one in scored[-2:]])
        misses.append(np.abs([own, np.mean(people[:-2])] - np.mean(people[-2:])))
    print(
        "\nSize 6 is missed by {:.0f} ms; a flat model misses by {:.0f}.".format(
            *np.mean(misses, 0)
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("theories", nargs="*", default=list(THEORIES))
    parser.add_argument("--seeds", type=int, default=10, help="twice as many for flat data")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--show", action="store_true", help="print each model that is wrong")
    options = parser.parse_args()
    print("| Theory | Right mechanism | Interval covers the truth |\n|---|---|---|")
    for name in options.theories:
        # Each theory has its own people, so that one odd sample does not count many times.
        first = options.first + 1000 * list(THEORIES).index(name)
        count = options.seeds * (1 if THEORIES[name].truth else 2)
        recovery(name, range(first, first + count), options.show)
    extrapolation(range(options.first, options.first + options.seeds))


if __name__ == "__main__":
    main()
