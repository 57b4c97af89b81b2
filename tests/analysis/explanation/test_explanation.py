"""Explanations of models, on trials that were simulated from known ones."""

import pytest
from reports import SIMON, simulated_task

from gems_lang.analysis.explanation.causes import DELAY, NOISE, RACE, harm_of, share_of_trials
from gems_lang.analysis.explanation.explain import additions, explain, gains
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.scoring.evidence.totals import behaviour_of

PLAIN = "(PROG2 (INPUT-LETTER) (RESPOND-WITH))"
SCAN = """(PROG4 (FOR-EACH-DIGIT (PUT-STM)) (WAIT-FOR-PROBE) (INPUT-PROBE)
    (IF ({}) (RESPOND-PRESENT) {}))"""
EXHAUSTIVE = SCAN.format("SCAN-ALL", "(RESPOND-ABSENT)")
FROM_FIRST = SCAN.format("SCAN-FROM-FIRST", "(RESPOND-ABSENT)")
SPREAD = {"residual": 100, "spread": 0.1}
SIMON_TIME = "time: incompatible − compatible"


def behaviour(model, task, times=None, **parameters):
    return behaviour_of(parse(model).with_values(times, SPREAD | parameters), task)


def effects_of(explanation):
    return {one.name: one for one in explanation.effects}


def shares(causes):
    return {one.name: round(one.share, 2) for one in causes}


@pytest.fixture(scope="module")
def simon(tmp_path_factory):
    values = SPREAD | {"slip": 0.04, "early-stop": 0.03}
    path, model = simulated_task(
        tmp_path_factory.mktemp("simon"), "simon", SIMON, {"switch": 40}, values
    )
    return behaviour_of(model, experiment(path))


@pytest.fixture(scope="module")
def scanning(tmp_path_factory):
    """People who scan exhaustively, at 30 ms an item, with present and absent probes apart."""
    folder = tmp_path_factory.mktemp("scan")
    path, _ = simulated_task(
        folder, "sternberg", EXHAUSTIVE, {"scan": 30}, SPREAD, trials=20, apart=True
    )
    return experiment(path)


def test_a_failure_is_as_harmful_as_the_errors_that_it_adds():
    rates = {"slip": 0.1, "missed-look": 0.3, "missed-store": 0.2}
    choosing = behaviour(PLAIN, experiment("simon"), **rates)
    assert harm_of(choosing, "slip") == pytest.approx(1, abs=0.01)
    assert harm_of(choosing, "missed-look") == pytest.approx(0.5, abs=0.01)
    # An item that is not stored is missed only if it is the one that is probed.
    assert (
        0.05
        < harm_of(behaviour(EXHAUSTIVE, experiment("sternberg"), **rates), "missed-store")
        < 0.25
    )


def test_the_true_model_shows_every_effect_for_the_true_reason(simon):
    found = explain(simon)
    effects = effects_of(found)
    assert not found.missed and not found.misfits
    assert found.mechanisms == ("conflict between responses",)
    assert found.explained["response_time"] > 0.95
    assert effects[SIMON_TIME].low < effects[SIMON_TIME].model < effects[SIMON_TIME].high
    assert effects[SIMON_TIME].causes[0].name == "changing a prepared response"
    fast = effects["time: errors − correct responses"]
    assert fast.people < 0 and fast.causes[0].name == "answering early with what is prepared"
    assert all(
        sum(c.share for c in one.causes) == pytest.approx(1, abs=0.02) for one in found.effects
    )


def test_a_flat_model_misses_the_effects_that_the_true_one_buys(simon):
    flat = behaviour(PLAIN, simon.experiment, slip=0.07, residual=340)
    found = explain(flat)
    assert effects_of(found)[SIMON_TIME].verdict == "missed"
    assert found.explained["response_time"] == 0 and found.misfits and not found.mechanisms
    assert additions(simon, flat) == ["conflict between responses"]
    assert SIMON_TIME in gains(simon, flat)


def test_odds_become_shares_of_trials_and_of_errors(simon):
    slipping = behaviour(PLAIN, simon.experiment, slip=0.25)
    assert share_of_trials(slipping, "slip", 0.25) == pytest.approx(0.2)
    assert shares(explain(slipping).errors) == {"motor slips": 1}


def test_people_who_show_no_effect_give_none(tmp_path):
    path, model = simulated_task(
        tmp_path, "simon", PLAIN, {}, SPREAD | {"slip": 0.05, "people-share": 0.7}
    )
    found = explain(behaviour_of(model, experiment(path)))
    assert (found.effects, found.explained, found.misfits) == ((), {}, ())


def test_a_slope_has_its_unit_its_size_and_its_cause(scanning):
    [slope] = explain(behaviour(EXHAUSTIVE, scanning, {"scan": 30})).effects
    assert (slope.name, slope.verdict) == ("time per unit of size", "shown")
    assert slope.model == pytest.approx(30, abs=0.1) and slope.low < 30 < slope.high
    assert shares(slope.causes) == {"scanning memory": 1}


def test_a_prediction_that_people_contradict_is_a_miss(scanning):
    missed = explain(behaviour(FROM_FIRST, scanning, {"scan": 30})).missed
    [steeper] = [one for one in missed if one.per and "absent" in one.name]
    assert (steeper.verdict, abs(steeper.model)) == ("too large", pytest.approx(15, abs=0.2))


def test_a_wait_in_a_branch_is_an_unexplained_delay(scanning):
    slow = SCAN.format("SCAN-ALL", "(PROG2 (WAIT-80) (RESPOND-ABSENT))")
    found = explain(behaviour(slow, scanning, {"scan": 30}))
    [wrong] = found.missed
    assert abs(wrong.model) == pytest.approx(80, abs=0.5) and shares(wrong.causes) == {DELAY: 1}
    assert f"pauses for 80 ms ({DELAY}) and answers “absent”" in found.sentences[-1]


def test_what_was_shown_gives_the_effect_of_position(tmp_path):
    shown = 'shown = { digit = "digit", probe = "probe" }\n'
    path, model = simulated_task(
        tmp_path, "sternberg", FROM_FIRST, {"scan": 30}, SPREAD, shown, 20, True
    )
    effects = effects_of(explain(behaviour_of(model, experiment(path))))
    position = effects["time per position: the match in the digits"]
    assert position.model == pytest.approx(30, abs=0.2) and position.low < 30 < position.high


def test_a_race_and_declared_noise_are_told_apart():
    race = behaviour_of(parse("(PROG2 (INPUT-MOTION) (RACE-LEFT-RIGHT))"), experiment("dots"))
    assert {one.causes[0].name for one in explain(race).effects if one.causes} == {RACE}
    lapse = "noise.lapse={missed='letter', probability=0.2, when.side='incompatible'}"
    found = explain(behaviour(PLAIN, experiment("simon", overrides=[lapse])))
    [accuracy] = [one for one in found.effects if one.measure == "accuracy"]
    assert accuracy.model == pytest.approx(-0.2, abs=0.002)
    assert shares(accuracy.causes) == shares(found.errors) == {NOISE: 1}


def test_a_model_is_told_in_sentences(simon, scanning):
    assert explain(simon).sentences == (
        "The model first prepares the response that goes with the letter's side.",
        "The letter then confirms or replaces that response.",
    )
    assert explain(behaviour(EXHAUSTIVE, scanning)).sentences == (
        "The model holds the digits in memory.",
        "It compares the probe with every item in memory in turn, even after a match.",
        "If there is a match, it answers “present”; otherwise it answers “absent”.",
    )


def test_a_model_that_never_responds_explains_nothing(scanning):
    assert explain(behaviour("(NIL)", scanning)).explained["response_time"] == 0


def test_conflict_that_costs_only_errors_is_still_conflict(simon):
    hasty = behaviour(SIMON, simon.experiment, **{"early-stop": 0.05})
    assert explain(hasty).mechanisms == ("conflict between responses",)


LEXICAL = """
responses = ["word", "nonword"]
factors.kind = ["common", "rare", "made-up"]
stimuli.letters = { onset = 0 }
table = [
    { kind = "common", letters = "house", correct = "word" },
    { kind = "rare", letters = "fjord", correct = "word" },
    { kind = "made-up", letters = "blorp", correct = "nonword" },
]
[human.conditions]
common = { accuracy = 0.95, response_time = 560, response_time_error = 5 }
rare = { accuracy = 0.95, response_time = 640, response_time_error = 5 }
made-up = { accuracy = 0.95, response_time = 700, response_time_error = 5 }
"""


@pytest.fixture
def expecting_words(tmp_path):
    (path := tmp_path / "lexical.toml").write_text(LEXICAL)
    model = "(PROG3 (RESPOND-WORD) (INPUT-LETTERS) (RESPOND-WITH))"
    return explain(behaviour(model, experiment(path), {"switch": 120}, slip=0.05))


def test_a_model_is_held_to_the_middle_level_of_a_factor_too(expecting_words):
    effects = effects_of(expecting_words)
    assert effects["time: made-up − common"].verdict == "shown"
    assert effects["time: rare − common"].verdict == "missed"


def test_replacing_a_default_response_is_not_called_a_conflict(expecting_words):
    assert expecting_words.mechanisms == ("a default response, prepared in advance",)


def test_the_sources_of_errors_make_a_whole_beside_a_failure_that_does_no_harm(simon):
    hesitant = """(PROG5 (INPUT-PLACE) (PUT-STM) (INPUT-LETTER) (RESPOND-WITH)
        (PROG2 (PUT-STM) (IF (COMPARE-1-2) (WAIT-0) (WAIT-35))))"""
    failures = {"slip": 0.05, "missed-look": 0.1, "missed-store": 0.5}
    errors = explain(behaviour(hesitant, simon.experiment, **failures)).errors
    assert {one.name for one in errors} == {"motor slips", "missed looks"}
    assert sum(one.share for one in errors) == pytest.approx(1)


def test_many_added_steps_are_counted_and_a_few_are_named(simon):
    nothing, plain = (behaviour(one, simon.experiment) for one in ("(RESPOND-LEFT)", PLAIN))
    storing = behaviour(f"(PROG3 (INPUT-PLACE) (PUT-STM) {PLAIN})", simon.experiment)
    assert additions(plain, nothing)[0] == "the step “look at the letter”"
    assert additions(storing, nothing) == ["4 more steps"]
