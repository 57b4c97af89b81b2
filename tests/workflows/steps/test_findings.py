from reports import SOLVERS
from searches import TINY

from gems_lang.analysis.strategy.families import clearest, effort
from gems_lang.analysis.timing.sensitivity import sensitivity
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.workflows.discover import discover

SCAN = "(PROGN (FOR-EACH-DIGIT (PUT-STM)) (WAIT-FOR-PROBE) (INPUT-PROBE) {})"
LAST = SCAN.format("(WAIT-350) (IF (SCAN-ALL) (RESPOND-PRESENT) (RESPOND-ABSENT))")
EARLY = SCAN.format("(RESPOND-ABSENT) (IF (SCAN-ALL) (RESPOND-PRESENT) (WAIT-600))")
TO_MATCH = SCAN.format("(WAIT-350) (IF (SCAN-TO-MATCH) (RESPOND-PRESENT) (RESPOND-ABSENT))")
CUED = """(PROG4 (WAIT-600) (INPUT-CUE) (IS-LEFT) (IF (INPUT-LEFT)
    (IF (IS-PROBE) (RESPOND-LEFT) (PROG2 (RESPOND-RIGHT) (WAIT-250))) (RESPOND-RIGHT)))"""


def found_from(models, task):
    return discover(task, start=models, runs=1, **TINY | {"generations": 0})


def test_variants_follow_the_strategies_that_differ_in_mechanism():
    task = experiment("sternberg", overrides=["fitness.objective=papers", "fitness.good=0.15"])
    found = found_from([LAST, EARLY, TO_MATCH], task)
    assert [one.variant_of for one in found.strategies] == [None, None, 1]
    first, second, _ = (one.gist for one in found.strategies)
    assert first.startswith("Response time varies with the step “scan all of STM")
    assert "until the attended item is found" in second and "each of the digits" not in second
    summary = found.summary()
    assert "Strategy 2" in summary and "Strategy 3" not in summary
    assert f"best fitness is {min(one.best.fitness for one in found.strategies):.4f}" in summary


def test_a_model_without_a_scan_opens_with_the_stimulus_that_slows_it():
    task = experiment("posner", overrides=["fitness.objective=papers"])
    [only] = found_from([CUED], task).strategies
    assert only.gist.startswith("Response time varies with the cue. ")


def test_a_straight_model_stands_in_for_a_loop_that_fits_only_a_little_better():
    knot, straight = parse("(DOTIMES-5 (NIL))"), parse("(PROG2 (NIL) (NIL))")
    for fitness, shown in ((0.033, straight), (0.05, knot)):
        scores = {knot: 0.032, straight: fitness}
        assert clearest(scores, scores.get, effort) == shown


def test_sensitivity_is_that_of_the_model_as_it_evolved():
    padded = SOLVERS[0].replace("(WAIT-1500)", "(PROG2 (WAIT-1450) (DOTIMES-3 (INPUT-RIGHT)))")
    found = found_from([padded], experiment("dmts"))
    [only] = found.strategies
    shown = found.analysis.sensitivities[1].times
    assert shown == sensitivity(padded).times != sensitivity(only.clearest.program).times
