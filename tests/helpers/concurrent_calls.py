"""A caller's program, run in a fresh process: the same calls from threads and from workers."""

import multiprocessing
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

from readable_models import BLOATED, DECIDES_LAST, FIRST

import gems_lang as gems

THREADS = 4
CODES = ["PROG2", "WAIT-1500", "RESPOND-LEFT"], [0, 1, 2] * 2000, [3] * 2000


def calls(model):
    experiment = gems.experiment()
    return (
        gems.evaluate_flat(*CODES, experiment).fitness.tolist(),
        gems.evaluate([model] * 200).fitness.tolist(),
        gems.parse(f"'{model}"),
        gems.simplify(model),
        gems.strategies([model])[0].description,
    )


def main():
    models = [BLOATED, DECIDES_LAST, FIRST, BLOATED]
    together = threading.Barrier(THREADS)

    def at_once(model):
        together.wait()
        return calls(model)

    sys.setswitchinterval(1e-4)
    with ThreadPoolExecutor(THREADS) as threads:
        found = {"threads": list(threads.map(at_once, models))}
    warnings.simplefilter("ignore", DeprecationWarning)  # Forking beside a library's threads.
    for method in {"fork", "spawn"} & set(multiprocessing.get_all_start_methods()):
        with multiprocessing.get_context(method).Pool(2) as pool:
            found[method] = pool.map(calls, models)
    expected = list(map(calls, models))
    print(*sorted(name for name, results in found.items() if results == expected))


if __name__ == "__main__":
    main()
