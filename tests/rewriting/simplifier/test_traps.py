"""Rewrites that look right and are not, and what the simplifier does instead."""

import threading
from dataclasses import replace

import pytest

from gems_lang.analysis.equivalence import equal
from gems_lang.errors import GemsError
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.rewriting.reading import bundled_rules, parse_rules
from gems_lang.rewriting.simplifier import levels
from gems_lang.rewriting.simplifier.stages import STAGES, Stage
from gems_lang.rewriting.simplify import merge_duplicates, simplify, simplify_all
from gems_lang.rewriting.steps import Stop
from gems_lang.scoring.scores import evaluate

DECIDE = "(IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT))"
STORE = "(INPUT-TARGET) (PUT-STM) (WAIT-1500) (INPUT-LEFT) (PUT-STM)"
INSTANT = [f"timings.{name}=0" for name in ("input", "output", "cognitive", "stm")]


def simplified(text, level="full", task=None):
    [result] = simplify_all([text], task, level)
    assert not result.rejected
    return result.program


def test_a_look_at_a_blank_screen_does_not_mask_the_look_before():
    model = (
        f"(PROGN (INPUT-TARGET) (INPUT-LEFT) (PUT-STM) (WAIT-1500) (INPUT-LEFT) (PUT-STM) {DECIDE})"
    )
    assert simplified(model, "mask").names[1:3] == ("INPUT-TARGET", "WAIT-INPUT")


def test_flattening_and_removing_an_if_keep_their_syntax_time():
    model = "(PROG2 (PROG2 (WAIT-1500) (NIL)) (IF (NIL) (NIL) (RESPOND-LEFT)))"
    task = experiment("dmts", "timings-1")
    assert simplified(model, task=task) == parse("(PROG2 (WAIT-1880) (RESPOND-LEFT))")


@pytest.mark.parametrize("pushed", ["(INPUT-LEFT)", "(NIL)"])
def test_a_store_that_only_shifts_the_others_is_live(pushed):
    start = f"(INPUT-TARGET) (PUT-STM) (WAIT-1500) {pushed} (PUT-STM) (INPUT-LEFT) (PUT-STM)"
    model = f"(PROGN {start} {DECIDE.replace('1-2', '1-3')})"
    assert simplified(model, "mask").names.count("PUT-STM") == 3
    assert simplified(model).names.count("PUT-STM") == 2
    assert "COMPARE-1-2" not in simplified(model, task=experiment("dmts", "no-cmp-1-2")).names


def test_of_two_identical_looks_one_stays():
    assert simplified(f"(PROGN (INPUT-TARGET) {STORE} {DECIDE})").names.count("INPUT-TARGET") == 1


def test_no_wait_carries_a_look_out_of_its_window():
    result = simplified(f"(PROGN {STORE} (WAIT-3000) {DECIDE})")
    assert [name for name in result.names if name.startswith("WAIT")] == ["WAIT-3250", "WAIT-1250"]


def test_a_timeout_leaves_dead_nodes_that_are_no_branches():
    model = "(PROG3 (RESPOND-LEFT) (WAIT-20000) (RESPOND-RIGHT))"
    assert simplified(model, "dead") == parse("(PROG2 (RESPOND-LEFT) (WAIT-20000))")
    assert simplified(model) == parse("(WAIT-10001)")


def test_trials_that_end_before_the_response_window_are_all_alike():
    assert (
        simplified("(DOTIMES-3 (INPUT-TARGET))") == simplified("(WAIT-1500)") == parse("(WAIT-0)")
    )


def test_folding_does_not_undo_a_step_limit_timeout():
    model = "(PROG3 (WAIT-1500) (RESPOND-LEFT) (DOTIMES-100000 (WAIT-0)))"
    assert simplified(model) == parse("(WAIT-10001)")
    assert simplified(model.replace("100000", "90000")) == parse(
        "(PROG2 (WAIT-1500) (RESPOND-LEFT))"
    )


def test_a_step_limit_that_only_some_trials_reach_stops_the_rewriting():
    model = f"(PROGN {STORE} (IF (COMPARE-1-2) (RESPOND-LEFT) (NIL)) (DOTIMES-9 (WAIT-0)))"
    model = model.replace("(NIL)", "(DOTIMES-99985 (WAIT-0))")
    [result] = simplify_all([model])
    assert (result.stop_reason, result.rejected) == (Stop.TRIAL_STEP_LIMIT, ())
    assert "DOTIMES-99985" in result.program.names


def test_a_decisive_test_with_identical_branches_keeps_its_place_before_the_response():
    # The decision falls at the first test, so the response after it is not early.
    model = f"(PROGN {STORE} (IF (COMPARE-1-2) (WAIT-5) (WAIT-5)) (RESPOND-RIGHT) {DECIDE})"
    model = model.replace("(RESPOND-LEFT) (RESPOND-RIGHT))", "(RESPOND-LEFT) (WAIT-0))")
    factored = model.replace("(IF (COMPARE-1-2) (WAIT-5) (WAIT-5))", "(WAIT-75)")
    assert equal(model, factored) and not equal(model, factored).same_strategy
    assert equal(model, simplified(model)).same_strategy
    assert simplified(model) != simplified(factored)


def test_a_for_each_that_times_out_on_its_first_item_stays():
    model = "(PROG3 (WAIT-6000) (RESPOND-ABSENT) (FOR-EACH-DIGIT (PUT-STM)))"
    assert "FOR-EACH-DIGIT" in simplified(model, "dead", "sternberg").names


def test_a_wait_for_a_stimulus_absorbs_the_wait_before_it():
    start = "(INPUT-TARGET) (PUT-STM) {} (WAIT-FOR-LEFT) (INPUT-LEFT) (PUT-STM)"
    padded, bare = (f"(PROGN {start.format(wait)} {DECIDE})" for wait in ("(WAIT-300)", ""))
    assert simplified(padded, task="dmts-delays") == parse(bare)


@pytest.mark.parametrize(
    "waiting",
    ["(WAIT-FOR-LEFT) (INPUT-LEFT)", "(WAIT-1400) (WAIT-FOR-LEFT) (INPUT-LEFT)"],
)
def test_a_model_stays_tied_to_the_stimuli(waiting):
    declared = ['operators.WAIT-FOR-LEFT={effect="wait-for", stimulus="left"}']
    model = f"(PROGN (INPUT-TARGET) (PUT-STM) {waiting} (PUT-STM) {DECIDE})"
    result = simplified(model, task=experiment("dmts", overrides=declared))
    delayed = [f"stimuli.{side}.gap=1500" for side in ("left", "right")]
    later = experiment("dmts", overrides=declared + delayed)
    assert evaluate(result, later).accuracy == evaluate(model, later).accuracy == 1


def test_a_repeat_that_watches_stays_though_it_runs_once():
    model = "(PROG3 (WAIT-700) (REPEAT-UNTIL (INPUT-LEFT)) (RESPOND-LEFT))"
    assert "REPEAT-UNTIL" in simplified(model, task="choice").names


def test_a_wait_before_a_wait_for_a_stimulus_is_as_short_as_it_can_be():
    model = "(PROGN (WAIT-520) (INPUT-CUE) (WAIT-FOR-LEFT) (RESPOND-WITH))"
    waits = ['operators.WAIT-FOR-LEFT={effect="wait-for", stimulus="left"}', "timings.cognitive=10"]
    waits.append("fitness.objective=papers")
    result = simplified(model, task=experiment("posner", overrides=waits))
    assert result.names[1:3] == ("WAIT-400", "INPUT-CUE")


def test_a_model_keeps_its_own_times():
    model = replace(parse("(PROG3 (NIL) (WAIT-1500) (RESPOND-LEFT))"), times=(("cognitive", 5),))
    result = simplify(model)
    assert (str(result), result.times) == ("(PROG2 (WAIT-1505) (RESPOND-LEFT))", model.times)


def test_duplicates_merge_within_a_setting_and_remember_their_inputs():
    models = [parse(text) for text in ("(NIL)", "(WAIT-2000)", "(PUT-STM)")]
    models.append(models[0].with_context(experiment("dmts", "timings-1").context))
    merged = merge_duplicates(simplify_all(models))
    assert [group.members for group in merged] == [(0, 2), (1,), (3,)]
    assert merged[0].originals == (models[0], models[2])


def test_an_unsound_bundled_rule_would_be_caught(monkeypatch):
    wrong = parse_rules("wrong: (RESPOND-LEFT) => (RESPOND-RIGHT)")
    monkeypatch.setattr(levels, "bundled_rules", lambda stage: wrong + bundled_rules(stage))
    monkeypatch.setitem(STAGES, "mask", Stage(-1, lambda scene, _: range(scene.program.size)))
    monkeypatch.setattr("gems_lang.rewriting.simplify._kept", threading.local())
    [result] = simplify_all([f"(PROGN (NIL) {STORE} {DECIDE})"])
    assert [rejection.rule for rejection in result.rejected] == ["wrong"]
    assert equal(result.program, result.original) and result.program.size == 10


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("(DOTIMES-2 " * 4999 + "(WAIT-0)" + ")" * 4999, 1),
        ("(PROG1 " * 4990 + f"(PROGN {STORE} {DECIDE})" + ")" * 4990, 10),
        (
            "(IF " * 4990
            + f"(PROGN {STORE} (COMPARE-1-2))"
            + " (RESPOND-LEFT) (RESPOND-RIGHT))" * 4990,
            10,
        ),
        ("(PROGN " + "(WAIT-0) (NIL) " * 49_999 + ")", 1),
    ],
    ids=["loops", "sequences", "tests", "wide"],
)
def test_programs_at_the_limits(text, size):
    assert simplified(text, task=experiment("dmts", overrides=INSTANT)).size == size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("(NIL)", None, "ful"), "Did you mean full?"),
        (("(PROG1 (INPUT-LFET))",), "1:9: unknown operator INPUT-LFET"),
        (("(NIL)", None, "full", "a: (NIL) => (NIL)"), "parse_rules"),
        (("(NIL)", None, "full", 3), "rules must be"),
    ],
)
def test_bad_calls(arguments, message):
    with pytest.raises(GemsError) as raised:
        simplify(*arguments)
    assert message in str(raised.value)
