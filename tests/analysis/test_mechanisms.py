"""Strategies, formulas, roles and equality for models with mechanisms and failures."""

import random

import pytest
from naive import run_naive
from textbook import TEXTBOOK, textbook, variation

import gems_lang as gems
from gems_lang.analysis.attention import attention
from gems_lang.analysis.strategy.varying_steps import varying_steps
from gems_lang.experiments.loading.load import experiment_for

TIMES = {"switch": 30, "shift": 40, "input": 40}


def like(model, text):
    other = gems.parse(f"(PROGN {text})")
    return model.with_nodes(other.names, other.arities)


@pytest.mark.parametrize(
    ("name", "mechanism", "words"),
    [
        ("simon", ("switch",), "prepared response, depending on the letter and the letter"),
        ("posner", ("shift",), "move attention to another place"),
        ("dots", ("RACE-LEFT-RIGHT",), "answers by the evidence from the motion"),
        ("sternberg", ("SCAN-FROM-FIRST",), "from its oldest item"),
        ("visual-search", ("SEARCH-DISPLAY",), "Checks the display up to 18 times"),
        ("dmts-similar", ("RACE-TO-LIKEST",), "from the target, the left picture and the right"),
    ],
)
def test_each_mechanism_is_named_and_described(name, mechanism, words):
    model = textbook(name, TIMES)
    assert varying_steps(model) == mechanism
    assert words in gems.strategies(model)[0].description


def test_a_mechanism_that_takes_no_time_is_no_part_of_the_strategy():
    direct = "(WAIT-FOR-LETTER) (INPUT-LETTER) (RESPOND-WITH)"
    for times, count in (({}, 1), (TIMES, 2)):
        model = textbook("simon", times)
        assert len(gems.strategies([model, like(model, direct)])) == count


def test_a_race_among_places_attends_to_them():
    assert "gnores" not in attention(textbook("dmts-similar")).description


@pytest.mark.parametrize("name", TEXTBOOK)
def test_formulas_hold_wherever_their_inequalities_do(name):
    draws, moves = random.Random(name), 0
    for model in (variation(name, draws) for _ in range(8)):
        result = gems.timing(model)
        trials = [one for condition in result.conditions for one in condition.trials]
        assert result.holds({})
        for one in result.ranges:
            for ms in {one.lowest, one.ms + 300 if one.highest is None else one.highest}:
                times, moves = result.times | {one.name: ms}, moves + (ms != one.ms)
                moved = model.with_values(times)
                for timed in draws.sample(trials, 2):
                    naive = run_naive(moved, experiment_for(moved), timed.trial)
                    assert timed.formula.at(times) == naive[1], (model, times)
    assert moves > 40


def test_a_formula_has_the_mechanisms_times_and_the_residual():
    result = gems.timing(textbook("simon", TIMES, residual=120.5))
    formulas = {str(one.formula) for one in result.conditions}
    assert {("switch" in text, "priming" in text) for text in formulas} == {(1, 0), (0, 1)}
    assert all(text.endswith("+ 241/2") for text in formulas)


def test_a_backup_is_masked_only_while_nothing_can_fail():
    text = "(WAIT-FOR-LETTER) (INPUT-LETTER) (INPUT-LETTER) (RESPOND-WITH)"
    assert gems.roles(like(textbook("simon"), text))[2] == "masked"
    assert gems.roles(like(textbook("simon", slip=0.1), text))[2] == "masked"
    assert gems.roles(like(textbook("simon", missed_look=0.1), text))[2] == "live"


def test_a_branch_that_only_a_failure_reaches_is_not_dead():
    text = "(WAIT-FOR-LETTER) (IF (INPUT-LETTER) (RESPOND-WITH) (PROG2 (NIL) (RESPOND-LEFT)))"
    assert gems.roles(like(textbook("simon"), text))[-3:] == ("dead",) * 3
    fallible = like(textbook("simon", missed_look=0.1), text)
    assert gems.roles(fallible)[-3:] == ("live", "masked", "live")


def test_equal_models_have_the_same_distributions():
    twice, once = (
        f"(WAIT-FOR-LETTER) {first} (INPUT-LETTER) (RESPOND-WITH)"
        for first in ("(INPUT-LETTER)", "(WAIT-INPUT)")
    )
    assert gems.equal(*(like(textbook("simon", slip=0.1), text) for text in (twice, once)))
    found = gems.equal(*(like(textbook("simon", missed_look=0.25), t) for t in (twice, once)))
    assert "has a chance of 0% in the first and 10% in the second" in str(found.difference)


def test_models_with_chance_are_not_said_to_be_equal_for_all_times():
    assert gems.equal_for_all_times(textbook("simon"), textbook("simon"), "30%")
    with pytest.raises(gems.GemsError, match="failure rates"):
        gems.equal_for_all_times(textbook("simon"), textbook("simon", slip=0.1), "30%")


def test_sensitivity_ends_where_the_total_has_risen_by_two_nats():
    model = textbook("simon", {"switch": 22, "input": 20, "output": 20}, residual=350, free=2)
    [switch] = (one for one in gems.sensitivity(model).times if one.name == "switch")
    times = (switch.lowest, switch.highest, switch.highest + 1)
    moved = [model.with_values(dict(model.times) | {"switch": ms}) for ms in times]
    rises = gems.evaluate(moved).fitness - gems.evaluate(model).fitness
    assert [rise > 2 for rise in rises] == [False, False, True]


def test_a_timeline_says_what_the_mechanisms_add():
    found = gems.timelines(textbook("simon", TIMES, residual=100))
    assert {one.steps[-1].note for one in found} == {"", "changes its mind"}
    assert found[0].outcome.endswith("plus a residual of 100 ms.")


def test_values_count_towards_equality():
    assert not gems.equal(textbook("dots"), textbook("dots", threshold=1.21))
    assert not gems.equal(textbook("simon", residual=100), textbook("simon", residual=101))
    assert "spread = 0.3" in str(
        gems.equal(textbook("simon", spread=0.3), textbook("simon")).difference
    )
    waiting = like(textbook("simon"), f"{TEXTBOOK['simon']} (WAIT-100)")
    assert gems.equal(waiting, textbook("simon", residual=100))
