"""Errors of prediction, mechanisms, simulated people, and models that data cannot tell apart."""

import numpy as np
import pytest
from known_scans import CONSTANT, EXHAUSTIVE, PROBES, SELF_TERMINATING, STERNBERG, study, trials

from gems_lang.analysis.strategy.mechanism import mechanism_of
from gems_lang.analysis.validation.controls import claimed_effects, control_source
from gems_lang.analysis.validation.prediction import (
    error_of,
    flat_figures,
    human_figures,
    model_figures,
)
from gems_lang.analysis.validation.simulation import Sample, sample_of, shuffled, simulate
from gems_lang.analysis.validation.uncertainty import rivals
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import figures_only, with_humans, with_overrides
from gems_lang.language.reading.parsing import parse
from gems_lang.scoring.scores import evaluate

DECIDE = "(INPUT-PROBE) (IF (SCAN-AT-ONCE) (RESPOND-PRESENT) (RESPOND-ABSENT))"
STORE = "(FOR-EACH-DIGIT (PUT-STM))"


def test_the_error_averages_each_measure_as_a_share_of_the_human_mean():
    observed = np.array([[0.9, 0.7, np.nan], [400, 600, 500]])
    error = error_of(np.array([[0.8, 0.8, 0.1], [430, 570, 530]]), observed)
    assert (error.accuracy, error.response_time) == pytest.approx((0.1, 30))
    assert error.overall == pytest.approx((0.1 / 0.8 + 30 / 500) / 2)
    assert flat_figures(observed, 2) == pytest.approx(np.array([[0.8, 0.8], [500, 500]]))


def test_a_measure_without_figures_is_left_out():
    error = error_of(np.array([[1.0], [550]]), np.array([[np.nan], [500]]))
    assert (error.overall, error.accuracy) == (pytest.approx(0.1), None)


@pytest.mark.parametrize(
    ("model", "mechanism"),
    [
        (EXHAUSTIVE, ("SCAN-ALL",)),
        (SELF_TERMINATING, ("SCAN-TO-MATCH",)),
        (CONSTANT, ()),
        (f"(PROGN {STORE} (SCAN-ALL) (WAIT-FOR-PROBE) {DECIDE})", ()),
        (f"(PROGN {STORE} (WAIT-FOR-PROBE) (SCAN-ALL) (WAIT-FOR-PROBE) {DECIDE})", ("SCAN-ALL",)),
        (f"(PROGN {STORE} (WAIT-3200) {DECIDE})", ("FOR-EACH-DIGIT",)),
        ("(PROGN (WAIT-FOR-PROBE) (INPUT-PROBE) (PUT-STM) (SCAN-ALL) (RESPOND-ABSENT))", ()),
    ],
)
def test_a_mechanism_holds_only_steps_whose_varying_time_reaches_the_response(model, mechanism):
    assert mechanism_of(model, PROBES) == mechanism


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_many_simulated_people_give_the_models_own_figures(statistic):
    task = with_overrides(PROBES, {"human.statistic": statistic})
    people = with_humans(task, simulate(EXHAUSTIVE, task, Sample(1000, 4), 1))
    error = error_of(model_figures(evaluate(EXHAUSTIVE, task)), human_figures(people))
    assert error.accuracy < 0.012
    assert error.response_time < 12


def test_the_spreads_of_data_are_measured_and_their_design_is_kept():
    data = simulate(EXHAUSTIVE, STERNBERG, Sample(150, 20, 0.25, 0.1, 0.08, 0.6), 4)[7:]
    found = sample_of(study(data))
    spreads = found.trial_spread, found.participant_spread, found.condition_spread
    assert spreads == pytest.approx((0.25, 0.1, 0.08), abs=0.015)
    assert found.error_spread == pytest.approx(0.6, abs=0.12)
    again = simulate(CONSTANT, study(data), seed=1)
    assert again.value_counts(["participant", "condition"]).to_dict() == (
        data.value_counts(["participant", "condition"]).to_dict()
    )
    assert len(simulate(CONSTANT, STERNBERG, sample_of(study(data), participants=2))) == 2 * 6 * 20


@pytest.mark.parametrize("bad", [{"trials": 0}, {"trial_spread": 30}, {"error_spread": np.nan}])
def test_an_impossible_sample_is_refused(bad):
    with pytest.raises(GemsError, match=r"whole number|share of the mean"):
        Sample(**bad)


def test_shuffling_removes_the_effect_and_keeps_each_persons_design():
    data = trials(30, 20)
    mixed = shuffled(data, np.random.default_rng(0))
    assert set(mixed.value_counts(["participant", "condition"])) == {20}
    assert study(data).fitness.contrasts[0].human > 20
    assert abs(study(mixed).fitness.contrasts[0].human) < 6


def test_people_who_did_one_condition_each_are_shuffled_between_conditions():
    data = trials(12)
    data = data[data.condition.str[-1].astype(int) == data.participant.astype(int) % 6 + 1]
    mixed = shuffled(data, np.random.default_rng(0))
    assert (mixed.groupby("participant").condition.nunique() == 1).all()
    assert (mixed.condition != data.condition).any()


def test_a_good_model_with_a_slope_counts_as_a_claim_on_flat_data():
    source, unshuffled = control_source(STERNBERG, [CONSTANT, EXHAUSTIVE])
    figures = {one.name: {"accuracy": 0.92, "response_time": 755} for one in STERNBERG.conditions}
    flat = with_humans(STERNBERG, figures)
    assert source == 1
    assert claimed_effects(evaluate(EXHAUSTIVE, flat), unshuffled) == ["set-size"]
    assert claimed_effects(evaluate(CONSTANT, flat), unshuffled) == []


def test_a_model_may_not_invent_an_effect_that_the_data_reliably_lack():
    mixed = shuffled(trials(30, 20), np.random.default_rng(0))
    task = with_humans(STERNBERG, mixed, reliable_only=True)
    assert [evaluate(model, task).good for model in (EXHAUSTIVE, CONSTANT)] == [False, True]


def survivors(sample, task, seed=0):
    people = with_humans(task, simulate(EXHAUSTIVE, task, sample, seed))
    found = rivals([EXHAUSTIVE, SELF_TERMINATING, CONSTANT], people)
    return {mechanism_of(one.score.program) for one in found if one.tied}


def test_a_large_study_tells_the_scans_apart_and_a_small_one_does_not():
    assert survivors(Sample(200, 20, participant_spread=0.05), PROBES) == {("SCAN-ALL",)}
    small = [survivors(Sample(5, 5), PROBES, seed) for seed in range(10)]
    assert sum(one >= {("SCAN-ALL",), ("SCAN-TO-MATCH",)} for one in small) >= 7


def test_a_slower_copy_is_not_told_apart_where_people_differ_in_speed():
    slower = parse(f"(PROG2 {EXHAUSTIVE} (WAIT-30))")
    people = study(simulate(EXHAUSTIVE, STERNBERG, Sample(40, 30), 3))
    shift = round(human_figures(people)[1].mean() - 758)
    both = [parse(str(one).replace("350", str(350 + shift))) for one in (EXHAUSTIVE, slower)]
    assert [one.tied for one in rivals(both, people)] == [2]


def test_without_standard_errors_nothing_is_told_apart():
    found = rivals(["(RESPOND-LEFT)", "(PROG2 (WAIT-1500) (RESPOND-RIGHT))"], "dmts")
    assert all(one.tied == one.count and one.distance is None for one in found)


def test_figures_alone_score_as_the_trials_do():
    people = study()
    assert figures_only(people).fitness == people.fitness
    assert figures_only(people).conditions == people.conditions
