"""The search ends in the explanations that the field knows, and invents none."""

import numpy as np
import pytest
from theories import STUDIES, THEORIES, by_evidence, ladder, scanning, searched, study, written

import gems_lang as gems
from gems_lang.scoring.evidence.mirrors import is_balanced, mirror_groups
from gems_lang.scoring.fitting.fit import fit_program
from gems_lang.search.options import SearchOptions
from gems_lang.search.theories.ladder import MARGIN, mechanism_of
from gems_lang.search.theories.run import TheoryRun


def typed(task, effect="", **conditions):
    rows = "\n".join(f"{name} = {{ {figures} }}" for name, figures in conditions.items())
    return f"{task}\n[human.conditions]\n{rows}\n{effect}"


@pytest.mark.parametrize("name", [name for name in THEORIES if name != "serial search"])
def test_a_known_theory_comes_back(name, tmp_path):
    found = ladder(study(name, tmp_path))
    assert mechanism_of(found.best) in THEORIES[name].mechanisms
    assert not mechanism_of(found.rungs[0])
    assert [one.size for one in found.rungs] == sorted(one.size for one in found.rungs)


@pytest.mark.parametrize(
    ("task", "mechanism"),
    [("posner", "shift"), ("simon", "switch"), ("dots", "race"), ("choice", "race-two"),
     ("visual-search", "search"), ("sternberg", "scan-all"), ("dmts-similar", "race-to-likest")],
)  # fmt: skip
def test_bundled_tasks_get_the_fields_explanations(task, mechanism):
    experiment = by_evidence(task)
    best = ladder(experiment).best
    assert mechanism in mechanism_of(best) and "delay" not in best.parameters
    assert best.shows == len(experiment.fitness.contrasts)
    assert is_balanced(best.behaviour.paths, mirror_groups(experiment))
    assert best.size <= 16 and len(best.parameters) <= 12


def test_models_that_the_data_cannot_tell_apart_are_rivals():
    found = ladder(by_evidence("posner"))
    assert [mechanism_of(one) for one in found.rivals] == [{"switch"}]
    assert found.good[0] is found.best and found.rivals[0] in found.good


def test_the_simon_effect_comes_from_the_side_with_its_fast_errors(tmp_path):
    best = ladder(study("change of mind", tmp_path)).best
    assert best.program.names.index("INPUT-FLANKER") < best.program.names.index("INPUT-TARGET")
    trials = gems.simulate(best.program, trials=20_000, seed=1).query("condition == 'incongruent'")
    wrong, right = trials.groupby("correct").response_time.mean()
    assert wrong < right - 40


def test_with_flat_people_no_good_model_invents_an_effect(tmp_path):
    for model in ladder(study("flat memory", tmp_path, seed=2)).good:
        assert np.ptp(model.behaviour.figures[1]) < 25


def test_a_declared_effect_is_shown_however_weak_its_evidence(tmp_path):
    figures = "accuracy = 0.97, response_time = {}, response_time_error = 15"
    text = typed(STUDIES["CUEING"], valid=figures.format(340), invalid=figures.format(380))
    declared = '[effects.validity]\ndifference = ["invalid", "valid"]'
    assert not mechanism_of(ladder(written(tmp_path, text)).best)
    for model in ladder(written(tmp_path, text + declared)).good:
        assert np.diff(model.behaviour.figures[1]) == pytest.approx(40, abs=5)


def test_stroop_gets_peoples_times_with_facilitation_and_interference(tmp_path):
    times = {"congruent": 620, "neutral": 660, "incongruent": 760}
    rows = {name: f"accuracy = 0.96, response_time = {ms}" for name, ms in times.items()}
    best = ladder(written(tmp_path, typed(STUDIES["STROOP"], **rows))).best
    assert mechanism_of(best) == {"switch", "priming"}
    assert best.behaviour.figures[1] == pytest.approx(list(times.values()), abs=5)


def test_a_cue_can_choose_the_rule(tmp_path):
    rows = ", ".join(
        f'{{ rule = "{rule}", cue = "{rule}", dot = "{dot}", correct = "{key}" }}'
        for rule, keys in (("pro", ("left", "right")), ("anti", ("right", "left")))
        for dot, key in zip(("left", "right"), keys, strict=True)
    )
    task = f"""responses = ["left", "right"]
        factors.rule = ["pro", "anti"]
        stimuli = {{ cue.onset = 0, dot.onset = 600 }}
        table = [{rows}]"""
    people = {
        "pro": "accuracy = 1, response_time = 280",
        "anti": "accuracy = 1, response_time = 360",
    }
    accuracy, times = ladder(written(tmp_path, typed(task, **people))).best.behaviour.figures
    assert accuracy == pytest.approx(1) and times == pytest.approx([280, 360], abs=5)


def test_a_match_that_shows_at_once_ends_the_trial_early(tmp_path):
    pairs = [(one, other) for one in "AaBb" for other in "AaBb"]
    kinds = {
        (a, b): "alike" if a == b else "namesakes" if a.lower() == b.lower() else "unlike"
        for a, b in pairs
    }
    rows = ", ".join(
        f'{{ pair = "{kind}", left = {ord(a)}, right = {ord(b)}, left-name = {ord(a) % 32}, '
        f'right-name = {ord(b) % 32}, correct = "{"no" if kind == "unlike" else "yes"}" }}'
        for (a, b), kind in kinds.items()
    )
    task = f"""responses = ["yes", "no"]
        factors.pair = ["alike", "namesakes", "unlike"]
        stimuli = {{ left.onset = 0, right.onset = 0, left-name.onset = 0, right-name.onset = 0 }}
        table = [{rows}]"""
    times = {"alike": 460, "namesakes": 545, "unlike": 545}
    people = {name: f"accuracy = 1, response_time = {ms}" for name, ms in times.items()}
    best = ladder(written(tmp_path, typed(task, **people))).best
    assert "(IF (COMPARE-1-2) (RESPOND-YES) (PROG5 (INPUT-LEFT-NAME)" in str(best.program)
    assert best.behaviour.figures[1] == pytest.approx(list(times.values()), abs=5)


def test_a_model_that_cannot_do_the_task_is_no_result(tmp_path):
    (tmp_path / "own.grammar").write_text("<model> ::= (PROG2 (INPUT-PLACE) (RESPOND-WITH))")
    with pytest.raises(gems.GemsError, match="no model that does this task"):
        ladder(by_evidence("simon", **{"search.grammar": str(tmp_path / "own.grammar")}))


def test_no_textbook_model_beats_the_chosen_one():
    experiment = by_evidence("visual-search")
    textbook = gems.parse("(IF (SEARCH-DISPLAY (IS-TWO)) (RESPOND-PRESENT) (RESPOND-ABSENT))")
    assert ladder(experiment).best.total < fit_program(textbook, experiment).total + MARGIN


def test_excluded_operators_are_left_out():
    found = searched(by_evidence("sternberg", **{"search.exclude": ["SCAN-ALL", "SCAN-TO-*"]}))
    names = {name for one in found.models for name in one.program.names}
    assert "SCAN-FROM-FIRST" in names and not names & {"SCAN-ALL", "SCAN-TO-MATCH"}


def test_a_grammar_confines_the_search(tmp_path):
    (tmp_path / "own.grammar").write_text("""<model> ::= (PROG2 <pair> <pair>) | <pair>
        <pair> ::= (PROG2 <look> <act>)
        <look> ::= (INPUT-*)
        <act> ::= (RESPOND-*)""")
    best = ladder(by_evidence("simon", **{"search.grammar": str(tmp_path / "own.grammar")})).best
    assert str(best.program) == (
        "(PROG2 (PROG2 (INPUT-PLACE) (RESPOND-WITH)) (PROG2 (INPUT-LETTER) (RESPOND-WITH)))"
    )


def test_a_small_budget_is_kept_and_still_ends_in_a_model():
    search = searched(by_evidence("simon"), evaluations=200)
    assert search.evaluations == 200 and search.models


def test_a_saved_search_goes_on_exactly():
    experiment, state = by_evidence("posner"), None
    while not (search := TheoryRun(experiment, SearchOptions(), 1, 0, state)).done:
        search.step()
        state = search.state()
    whole = searched(experiment)
    assert (search.models, search.evaluations) == (whole.models, whole.evaluations)


def test_a_starting_model_with_a_stopwatch_is_not_kept():
    padded = scanning("SCAN-AT-ONCE", after="(SCAN-ALL)")
    found = searched(by_evidence("sternberg"), start=(padded,))
    assert found.models and padded.names not in [one.program.names for one in found.models]
