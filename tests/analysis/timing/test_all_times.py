import random
from collections import Counter
from dataclasses import replace
from itertools import product

import pytest
from naive import run_naive
from random_programs import varied_program
from readable_models import FIRST

from gems_lang.analysis.timing.all_times import equal_for_all_times
from gems_lang.errors import GemsError
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse

REORDERED = str(FIRST).replace("(WAIT-200) (COMPARE-1-3)", "(WAIT-COGNITIVE) (WAIT-200)")


def differ(a, b, base, times):
    moved = base.with_timings(times)
    return any(run_naive(a, moved, t) != run_naive(b, moved, t) for t in moved.trials)


@pytest.mark.parametrize("name", ["dmts", "posner"])
def test_answers_agree_with_trying_every_time(name):
    rng, base, answers = random.Random(name), experiment(name), Counter()
    bounds = {"input": (40, 240), "syntax": (0, 1)}
    for _ in range(25):
        a = parse(f"(PROG2 (WAIT-700) {varied_program(base, rng, 22)})")
        # Swapping two leaves often keeps the total time, and moves looks across edges.
        one, other = rng.sample([i for i, arity in enumerate(a.arities) if not arity], 2)
        b = a.with_subtree(one, a.subtree(other)).with_subtree(other, a.subtree(one))
        result = equal_for_all_times(a, b, bounds, base)
        answers[result.answer] += 1
        if result:
            for point in product(*(range(low, high + 1) for low, high in bounds.values())):
                assert not differ(a, b, base, dict(zip(bounds, point, strict=True)))
        else:
            assert differ(a, b, base, result.counterexample.times)
    assert answers["yes"] > 2 and answers["no"] > 2


def test_a_masked_operator_equals_its_wait_on_every_path():
    result = equal_for_all_times(FIRST, REORDERED, "30%")
    assert result.answer == "yes" and result.regions > 2


def test_a_wait_in_ms_equals_an_operator_only_at_its_time():
    a, b = "(PROG2 (WAIT-1500) (NIL))", "(PROG2 (WAIT-1500) (WAIT-70))"
    assert equal_for_all_times(a, b, "input=50%")
    found = equal_for_all_times(a, b, "30%").counterexample
    assert found.response_times == (found.times["cognitive"], 70) != (70, 70)


def test_a_difference_at_a_single_ms_is_found():
    a = "(PROGN (WAIT-OUTPUT) (RESPOND-LEFT) (WAIT-1))"
    b = "(PROGN (WAIT-OUTPUT) (WAIT-1) (RESPOND-LEFT))"
    assert equal_for_all_times(a, b, "output=0:2000")
    found = equal_for_all_times(a, b, "output=0:2000,syntax=0:1").counterexample
    assert (found.times, found.responses) == ({"output": 749, "syntax": 1}, (None, "left"))


def test_times_without_bounds_are_each_models_own():
    slower = replace(FIRST, times=(("cognitive", 71),))
    assert equal_for_all_times(FIRST, slower, "input=10%").answer == "no"
    assert equal_for_all_times(FIRST, slower, "cognitive=10%").answer == "yes"


def test_too_little_effort_gives_unknown():
    result = equal_for_all_times(FIRST, REORDERED, "30%", effort=3)
    assert (result.answer, result.counterexample, bool(result)) == ("unknown", None, False)


def test_models_of_different_settings_are_refused():
    other = FIRST.with_context(experiment(setting="timings-1").context)
    with pytest.raises(GemsError, match="different settings"):
        equal_for_all_times(FIRST.with_context(experiment().context), other, "30%")
