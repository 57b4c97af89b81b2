import math
import pickle
import random
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import run_naive
from random_experiments import experiments
from random_programs import varied_program
from readable_models import FIRST, SCANNER

from gems_lang.analysis.timing.formulas import derive, timing
from gems_lang.analysis.timing.linear import value_at
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.scoring.scores import evaluate


def wander(rng, result):
    """Times that meet the inequalities, often on their very edge."""
    times = result.times
    for _ in range(6):
        name, step = rng.choice(list(times)), rng.choice([-1, 1]) * rng.choice([8, 64, 4096])
        while step:
            moved = times | {name: times[name] + step}
            if moved[name] >= 0 and result.holds(moved):
                times = moved
            step = int(step / 2)
        yield times


def check_formulas(rng, model, base):
    result = timing(model, base)
    assert result.holds({})
    edges = derive(model, base).edges
    trials = [one for condition in result.conditions for one in condition.trials]
    responses = [run_naive(model, base, one.trial)[0] for one in trials]
    for times in [result.times, *wander(rng, result)]:
        moved = base.with_timings(times)
        assert all(value_at(edge, list(times.values())) >= 0 for edge in edges)
        for one, response in zip(trials, responses, strict=True):
            assert (response, one.formula.at(times)) == run_naive(model, moved, one.trial), times
        score = evaluate(model, moved)
        formulas = [result.mean, *(one.formula for one in result.conditions)]
        for formula, scored in zip(formulas, [score, *score.conditions], strict=True):
            if not math.isnan(scored.response_time):
                assert float(formula.at(times)) == pytest.approx(scored.response_time, abs=1e-8)


@pytest.mark.parametrize(
    ("name", "count"), [("dmts", 120), ("posner", 60), ("sternberg", 15), ("dmts-delays", 15)]
)
def test_formulas_give_the_interpreters_times_wherever_the_inequalities_hold(name, count):
    rng, base = random.Random(name), experiment(name)
    for _ in range(count):
        check_formulas(rng, varied_program(base, rng, 20), base)


@settings(max_examples=80)
@given(experiments(), st.integers(0, 10**6))
def test_formulas_hold_in_any_experiment(drawn, seed):
    rng, base = random.Random(seed), drawn.load()
    for _ in range(2):
        check_formulas(rng, varied_program(base, rng), base)


DELICATE = {
    "forgetting": (
        "dmts-delays",
        {},
        """(PROGN (INPUT-TARGET) (PUT-STM) (DOTIMES-20 (WAIT-OUTPUT))
                  (IF (ACCESS-STM-1) (WAIT-FOR-LEFT) (DOTIMES-50 (WAIT-STM))))""",
    ),
    "median": (
        "dmts-lapses",
        {"human.statistic": "median"},
        """(PROGN (INPUT-TARGET) (PUT-STM) (WAIT-1500) (INPUT-LEFT) (PUT-STM)
                  (IF (COMPARE-1-2) (WAIT-OUTPUT) (IF (ACCESS-STM-2) (WAIT-STM) (WAIT-200))))""",
    ),
    "mapped response": ("posner", {}, "(PROGN (WAIT-500) (INPUT-CUE) (RESPOND-WITH) (WAIT-500))"),
    "timeout at an item": (
        "sternberg",
        {"timings.input": 200, "timings.stm": 0},
        "(FOR-EACH-DIGIT (PROG2 (WAIT-FOR-PROBE) (WAIT-2900)))",
    ),
}


@pytest.mark.parametrize("case", DELICATE)
def test_formulas_hold_where_random_models_rarely_go(case):
    name, overrides, text = DELICATE[case]
    rng, base = random.Random(case), experiment(name, overrides=overrides)
    for _ in range(8):
        check_formulas(rng, parse(text), base)


def test_the_published_model():
    result = timing(FIRST)
    assert str(result.mean) == "12*input + 7*output/2 + 2*cognitive + 3*stm + 12*syntax - 2425/2"
    assert result.mean.at(result.times) == Fraction(1535, 2)
    assert len(result.inequalities) == 6
    assert pickle.loads(pickle.dumps(result)) == result


def test_ranges_end_exactly_where_an_inequality_breaks():
    result = timing(FIRST)
    for one in result.ranges:
        assert result.holds({one.name: one.lowest}) and result.holds({one.name: one.highest})
        assert not result.holds({one.name: one.highest + 1})
        assert one.lowest == 0 or not result.holds({one.name: one.lowest - 1})


def test_an_inequality_that_two_others_imply_is_dropped():
    result = timing("(PROGN (INPUT-TARGET) (WAIT-1500) (WAIT-STM) (INPUT-LEFT) (WAIT-INPUT))")
    assert [str(one) for one in result.inequalities] == [
        "input + syntax <= 1000",
        "2*input + stm + syntax <= 2000",
    ]


def test_a_scan_adds_its_item_time_for_each_digit():
    result = timing(SCANNER, "sternberg")
    assert [one.formula.factor("scan") for one in result.conditions] == [1, 2, 3, 4, 5, 6]
    assert result.mean.factor("stm") == 0


def test_a_trial_that_times_out_has_a_constant_time():
    result = timing("(DOTIMES-200 (NIL))")
    assert str(result.mean) == "8500"
    assert [str(one) for one in result.inequalities] == ["143*cognitive + syntax >= 10001"]


def test_a_step_limit_does_not_depend_on_the_times():
    result = timing("(DOTIMES-1000 (DOTIMES-1000 (WAIT-0)))")
    assert (str(result.mean), result.inequalities) == ("8500", ())


def test_a_deep_model():
    model = parse("(PROG1 " * 5000 + "(WAIT-2000)" + ")" * 5000)
    assert str(timing(model).mean) == "5000*syntax + 500"


def test_sympy_forms_agree_with_the_text():
    result = timing(FIRST)
    symbols = {name: sympy.Symbol(name) for name in result.times}
    assert result.mean.expression == sympy.sympify(str(result.mean), symbols)
    for one in result.inequalities:
        assert one.expression == sympy.sympify(str(one), symbols)
    assert r"12 t_{\mathrm{input}}" in result.mean.latex


def test_awkward_timing_names_stay_python():
    waits = {"search.include": ["WAIT-EYE-MOVE", "WAIT-LAMBDA"]}
    base = experiment(overrides={"timings.eye-move": 30, "timings.lambda": 5} | waits)
    data = timing("(PROG3 (WAIT-1500) (WAIT-EYE-MOVE) (WAIT-LAMBDA))", base).to_json()
    assert eval(data["mean"], data["times"]) == 35
