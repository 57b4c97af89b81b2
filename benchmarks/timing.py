"""Time formulas, sensitivity, fitting and equality for all times, once libraries are loaded."""

import statistics
import time

from gems_lang.analysis.timing.all_times import equal_for_all_times
from gems_lang.analysis.timing.fitting import fit_times
from gems_lang.analysis.timing.formulas import timing
from gems_lang.analysis.timing.sensitivity import sensitivity
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse

MODELS = {
    "dmts": """(PROG4 (DOTIMES-3 (PROG2
        (PROG4 (INPUT-TARGET) (WAIT-25) (INPUT-TARGET) (RESPOND-RIGHT))
        (PROG3 (INPUT-TARGET) (INPUT-LEFT) (PUT-STM))))
        (WAIT-200) (COMPARE-1-3) (IF (COMPARE-1-3) (RESPOND-LEFT) (WAIT-25)))""",
    "sternberg": """(PROGN (FOR-EACH-DIGIT (PUT-STM)) (WAIT-FOR-PROBE) (INPUT-PROBE)
        (WAIT-200) (WAIT-200) (IF (SCAN-ALL) (RESPOND-PRESENT) (RESPOND-ABSENT)))""",
}


def with_split_wait(model):
    """A model that is equal for all times at which the syntax time is 0."""
    return parse(str(model).replace("(WAIT-200)", "(DOTIMES-2 (WAIT-100))", 1))


JOBS = {
    "Formulas, inequalities and ranges": timing,
    "The same, and the mean in SymPy": lambda model, task: timing(model, task).mean.expression,
    "Sensitivity": sensitivity,
    "Fit all times within 30%": lambda model, task: fit_times(model, "30%", task),
    "Prove equal for all times within 30%": lambda model, task: equal_for_all_times(
        model, with_split_wait(model), "30%", task
    ),
}


def median_ms(job, *arguments):
    job(*arguments)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        job(*arguments)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def main():
    cases = [(parse(text), experiment(name)) for name, text in MODELS.items()]
    print("| One model | " + " | ".join(f"`{name}` (ms)" for name in MODELS) + " |")
    print("|---|" + "---:|" * len(MODELS))
    for title, job in JOBS.items():
        print(f"| {title} | " + " | ".join(f"{median_ms(job, *c):.1f}" for c in cases) + " |")


if __name__ == "__main__":
    main()
