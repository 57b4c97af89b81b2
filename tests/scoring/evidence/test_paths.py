"""What a model means: its paths, worked out by hand, and exact scores beside large simulations."""

import numpy as np
import pytest
from theories import STUDIES, by_evidence, scanning, written

import gems_lang as gems
from gems_lang.scoring.evidence.grids import condition_grid
from gems_lang.scoring.evidence.mirrors import has_mirrors
from gems_lang.scoring.evidence.simulation import draw_trials
from gems_lang.scoring.evidence.totals import behaviour_of

SIMON = "(PROG4 (INPUT-PLACE) (RESPOND-WITH) (INPUT-LETTER) (RESPOND-WITH))"
SEARCH = "(IF (SEARCH-DISPLAY (IS-TWO)) (RESPOND-PRESENT) (RESPOND-ABSENT))"
MATCH = """(PROGN (INPUT-TARGET) (PUT-STM) (WAIT-FOR-LEFT) (INPUT-LEFT) (PUT-STM)
    (IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT)))"""
CUEING = """(PROGN (WAIT-FOR-CUE) (INPUT-CUE) (LOOK-THERE) (WAIT-FOR-LEFT) (LOOK-AT-ONSET)
    (RESPOND-HERE))"""


def figures(text, task, times=None, **parameters):
    values = {"spread": 0.05} | {name.replace("_", "-"): v for name, v in parameters.items()}
    model = gems.parse(str(text)).with_values(times or {}, values)
    return behaviour_of(model, by_evidence(task)).figures


def test_changing_a_prepared_response_costs_time_and_repeating_it_saves_some():
    _, times = figures(SIMON, "simon", {"switch": 30, "priming": 10}, residual=50)
    assert times == pytest.approx([480 + 50 - 10, 480 + 50 + 30], abs=0.2)


def test_stopping_early_answers_with_what_is_prepared():
    accuracy, _ = figures(SIMON, "simon", early_stop=0.1)
    # It can stop before each of the last two steps.
    assert accuracy == pytest.approx([1, 1 / 1.2], abs=1e-6)


def test_a_model_that_stops_with_nothing_prepared_guesses():
    accuracy, _ = figures("(PROG2 (INPUT-LETTER) (RESPOND-WITH))", "simon", guess=0.5)
    assert accuracy == pytest.approx([0.75, 0.75], abs=1e-6)


def test_only_a_step_that_matters_can_fail():
    plain = figures("(PROG2 (INPUT-LETTER) (RESPOND-WITH))", "simon", missed_look=0.25)[0]
    padded = "(PROG3 (INPUT-LETTER) (RESPOND-WITH) (INPUT-PLACE))"
    assert figures(padded, "simon", missed_look=0.25)[0] == pytest.approx(plain)
    assert plain == pytest.approx([0.9, 0.9], abs=1e-6)


def test_a_look_elsewhere_costs_the_shift_and_waiting_at_a_place_is_free():
    _, times = figures(CUEING, "posner", {"shift": 70, "input": 40, "cognitive": 10})
    assert times == pytest.approx([180, 250], abs=0.2)


def test_giving_up_misses_more_targets_in_larger_displays_and_never_invents_one():
    accuracy, times = figures(SEARCH, "visual-search", give_up=0.01)
    sizes = np.array([3, 6, 12, 18])
    found = [np.mean(1 / (1 + 0.01 * np.arange(1, size + 1))) for size in sizes]
    assert accuracy[::2] == pytest.approx(found, abs=1e-6)
    assert accuracy[1::2] == pytest.approx(1)
    assert figures(SEARCH, "visual-search")[1][1::2] == pytest.approx(140 + 70 * sizes, rel=1e-3)
    assert (times[1::2] < 140 + 70 * sizes).all()


def test_memory_fades_with_load_with_time_and_by_interference():
    quiet = {"noise.lapse.probability": 0}
    load = figures(scanning(), "sternberg", fade_load=0.02, **quiet)[0]
    assert load == pytest.approx(1 / (1 + 0.02 * np.arange(1, 7)), abs=1e-6)
    time = figures(MATCH, "dmts-delays", fade_time=0.1, **{"noise.decay.rate": 0})[0]
    lost = 0.1 * np.array([1, 3, 6])
    assert time == pytest.approx(1 - lost / (1 + lost) / 2, abs=1e-6)
    assert figures(MATCH, "dmts-distractor", interference=1)[0] == pytest.approx([1, 0.75])


def test_a_model_without_values_keeps_its_accuracy_and_times():
    papers = gems.evaluate(scanning(), by_evidence("sternberg", **{"fitness.objective": "papers"}))
    evidence = gems.evaluate(scanning(), by_evidence("sternberg"))
    assert evidence.conditions == papers.conditions
    assert evidence.good is None and evidence.free_parameters == 0


def test_an_unknown_or_impossible_parameter_is_refused():
    with pytest.raises(gems.GemsError, match=r"no parameter called slipp\. Did you mean slip"):
        figures(SIMON, "simon", slipp=0.1)
    with pytest.raises(gems.GemsError, match="residual must be from 0"):
        figures(SIMON, "simon", residual=-5)


@pytest.mark.parametrize(
    ("task", "mirrored"),
    [("simon", True), ("posner", True), ("dots", True), ("choice", True), ("dmts-similar", True),
     ("sternberg", False), ("visual-search", False)],
)  # fmt: skip
def test_mirrors_are_found_where_the_responses_can_be_swapped(task, mirrored):
    assert has_mirrors(by_evidence(task)) == mirrored


SHAPE = {"spread": 0.15, "slow-tail": 0.2, "fast-tail": 0.1, "spread-growth": -0.5, "floor": 150}
FAILING = dict.fromkeys(
    ["slip", "early-stop", "guess", "give-up", "fade-time", "fade-load", "wrong-test"], 0.02
) | {"missed-look": 0.03, "missed-store": 0.03, "interference": 0.1, "people-share": 0.4}
STOP = "(PROGN (RESPOND-GO) (INPUT-SHAPE) (IF (IS-SQUARE) (WITHHOLD) (WAIT-0)))"
GO = """responses = ["go"]
deadline = 700
stimuli.shape.onset = 0
table = [{ shape = "circle", correct = "go" }, { shape = "square", correct = "none" }]
human = { accuracy = 0.9, response_time = 500 }
"""
CASES = {
    "simon": SIMON,
    "sternberg": scanning("SCAN-FROM-FIRST"),
    "visual-search": SEARCH,
    "dmts-distractor": MATCH,
    "dots": "(PROG2 (INPUT-MOTION) (RACE-LEFT-RIGHT))",
    "choice": "(PROG4 (INPUT-LEFT) (PUT-STM) (INPUT-RIGHT) (RACE-TWO-LEFT-RIGHT))",
    "dmts-choices": "(PROG3 (INPUT-TARGET) (WAIT-FOR-LEFT) (RACE-TO-LIKEST))",
    GO: STOP,
    STUDIES["STROOP"]: "(PROG4 (INPUT-WORD) (RESPOND-WITH) (INPUT-INK) (RESPOND-WITH))",
}


@pytest.mark.parametrize("task", CASES, ids=lambda task: task[:22])
def test_exact_chances_agree_with_a_large_simulation(task, tmp_path):
    experiment = written(tmp_path, task) if "\n" in task else by_evidence(task)
    values = SHAPE | FAILING | {"residual": 160, "drift": 0.8, "compression": 0.8}
    behaviour = behaviour_of(
        gems.parse(str(CASES[task])).with_values({"switch": 40}, values), experiment
    )
    grid, chance, count = condition_grid(experiment), np.random.default_rng(1), 100_000
    conditions = np.repeat(np.arange(len(experiment.conditions)), count)
    drawn = draw_trials(behaviour, conditions, chance.standard_normal(len(conditions)), chance)
    right = drawn.response == np.array([one.correct for one in experiment.trials])[drawn.trial]
    bins = np.where(drawn.response, np.searchsorted(grid.edges, drawn.time) - 1, -1)
    seen = np.zeros(grid.allowed.shape)
    np.add.at(seen, (conditions, right.astype(int), bins), 1 / count)
    assert np.abs((seen - behaviour.table(grid)).cumsum(axis=-1)).max() < 0.007
