"""Errors and likelihoods of predictions, simulated people, and models that data cannot part."""

import numpy as np
import pandas as pd
import pytest
from known_scans import (
    CONSTANT,
    EXHAUSTIVE,
    PAPERS,
    PROBES,
    SELF_TERMINATING,
    STERNBERG,
    simulate,
    study,
    trials,
)
from textbook import textbook

from gems_lang.analysis.strategy.varying_steps import varying_steps
from gems_lang.analysis.validation.adequacy import is_adequate
from gems_lang.analysis.validation.controls import (
    claimed_effects,
    control_source,
    effect_sizes,
    shuffled,
)
from gems_lang.analysis.validation.held_out import Attempt, held_out
from gems_lang.analysis.validation.prediction import (
    error_of,
    flat_figures,
    human_figures,
    model_figures,
)
from gems_lang.analysis.validation.simulation import Sample, sample_of
from gems_lang.analysis.validation.splits import splits
from gems_lang.analysis.validation.uncertainty import rivals
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_humans, with_overrides
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.scoring.evidence.likelihood import likelihood_of
from gems_lang.scoring.evidence.totals import behaviour_of
from gems_lang.scoring.scores import evaluate

DECIDE = "(INPUT-PROBE) (IF (SCAN-AT-ONCE) (RESPOND-PRESENT) (RESPOND-ABSENT))"
STORE = "(FOR-EACH-DIGIT (PUT-STM))"


def test_the_error_averages_each_measure_as_a_share_of_the_human_mean():
    observed = np.array([[0.9, 0.7, np.nan], [400, 600, 500]])
    error = error_of(np.array([[0.8, 0.8, 0.1], [430, 570, 530]]), observed)
    assert (error.accuracy, error.response_time) == pytest.approx((0.1, 30))
    assert error.overall == pytest.approx((0.1 / 0.8 + 30 / 500) / 2)


def test_a_flat_model_is_level_but_for_where_one_can_only_guess():
    observed = np.array([[0.48, 0.9, 0.7, *[np.nan] * 3], [400, 600, 500, *[np.nan] * 3]])
    accuracy, time = flat_figures(observed, experiment("dots"))
    assert (list(accuracy), list(time)) == (pytest.approx([0.5, *[0.8] * 5]), [500] * 6)


def test_guessing_where_nothing_is_shown_is_no_prediction():
    values = {"threshold": 0.1, "drift": 40, "sensitivity": 1e4, "slip": 0.11, "residual": 380}
    model, task = textbook("dots", spread=0.2, **values), experiment("dots")
    data = simulate(model, task, Sample(20, 25, error_spread=0), 0)
    task, held = with_humans(task, data), np.arange(len(data)) < len(data) / 2
    behaviour = behaviour_of(model, task)
    assert behaviour.figures[0][:2] == pytest.approx([0.5, 0.9], abs=0.01)
    assert not held_out(task, [Attempt(behaviour, held, ~held)]).predicts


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
    assert varying_steps(model, PROBES) == mechanism


def scored(model, task, unit):
    parts = splits(task, unit, None, 1)
    return held_out(
        task, [Attempt(behaviour_of(model, task), one.rows, ~one.rows) for one in parts]
    )


@pytest.mark.parametrize("unit", ["participants", "conditions", "trials"])
def test_the_true_model_reaches_the_ceiling_on_average(unit):
    true = EXHAUSTIVE.with_values(parameters={"spread": 0.25, "slip": 0.05})
    studies = [simulate(true, STERNBERG, Sample(40, 15, error_spread=0), n) for n in range(10)]
    found = [scored(true, study(one), unit) for one in studies]
    assert all(one.predicts for one in found)
    assert np.mean([one.gain - one.possible_gain for one in found]) == pytest.approx(0, abs=6)


@pytest.mark.parametrize("unit", ["participants", "conditions", "trials"])
def test_a_flat_model_never_predicts_even_if_it_is_true(unit):
    true = CONSTANT.with_values(parameters={"spread": 0.25, "slip": 0.05})
    found = scored(true, study(simulate(true, STERNBERG, Sample(20, 10), 1)), unit)
    assert found.gain < 1e-6
    assert not found.predicts


def test_a_gain_that_one_person_makes_is_not_consistent():
    true = EXHAUSTIVE.with_values(parameters={"spread": 0.1})
    data = simulate(CONSTANT, STERNBERG, Sample(6, 1, 0.1, 0, 0, 0), 1)
    one = simulate(true, STERNBERG, Sample(1, 100, error_spread=0), 1).assign(participant="x")
    found = scored(true, study(pd.concat([data, one])), "trials")
    assert found.gain > 20
    assert not found.predicts


def test_a_few_trials_seldom_reject_the_true_model_and_many_reject_a_false_one():
    def passes(model, trials, seed):
        person = study(simulate(EXHAUSTIVE, STERNBERG, Sample(1, trials, 0.2, 0, 0, 0), seed))
        return is_adequate(behaviour_of(model, person))

    assert sum(passes(EXHAUSTIVE, 4, seed) for seed in range(30)) >= 26
    assert not passes(CONSTANT, 100, 1)
    assert not passes(EXHAUSTIVE.with_values(parameters={"slip": 0.6}), 40, 1)


def test_typed_means_are_scored_given_the_others():
    from scipy.stats import multivariate_normal

    likelihood, model = likelihood_of(STERNBERG), behaviour_of(EXHAUSTIVE, STERNBERG)
    misses, seen = likelihood.means - np.ravel(model.figures), np.arange(12) % 6 > 0
    every = multivariate_normal(cov=likelihood.covariance, allow_singular=False).logpdf(misses)
    rest = multivariate_normal(cov=likelihood.covariance[np.ix_(seen, seen)]).logpdf(misses[seen])
    assert scored(EXHAUSTIVE, STERNBERG, "conditions").model[0] == pytest.approx(every - rest)


@pytest.mark.parametrize("objective", ["papers", "evidence"])
def test_many_simulated_people_give_the_models_own_figures(objective):
    task = with_overrides(PROBES, {"fitness.objective": objective})
    people = with_humans(task, simulate(EXHAUSTIVE, task, Sample(1000, 4), 1))
    error = error_of(model_figures(evaluate(EXHAUSTIVE, task)), human_figures(people))
    assert error.accuracy < 0.012
    assert error.response_time < 12


def test_a_model_keeps_its_fitted_spread_unless_another_is_asked_for():
    narrow = CONSTANT.with_values(parameters={"spread": 0.05})
    samples = sample_of(STERNBERG), sample_of(STERNBERG, trial_spread=0.2, participant_spread=0)
    found = [np.log(simulate(narrow, STERNBERG, one, 1).response_time).std() for one in samples]
    assert found == pytest.approx([0.05, 0.204], rel=0.05)


def test_the_spreads_of_data_are_measured_and_their_design_is_kept():
    data = simulate(EXHAUSTIVE, STERNBERG, Sample(150, 20, 0.25, 0.1, 0.08, 0.6), 4)[7:]
    found = sample_of(study(data))
    spreads = found.trial_spread, found.participant_spread, found.condition_spread
    assert spreads == pytest.approx((0.25, 0.1, 0.08), abs=0.015)
    assert found.error_spread == pytest.approx(0.6, abs=0.12)
    again = simulate(CONSTANT, STERNBERG, found, 1)
    assert again.value_counts(["participant", "condition"]).to_dict() == (
        data.value_counts(["participant", "condition"]).to_dict()
    )
    assert (
        len(simulate(CONSTANT, STERNBERG, sample_of(study(data), participants=2), 1)) == 2 * 6 * 20
    )


@pytest.mark.parametrize("bad", [{"trials": 0}, {"trial_spread": 30}, {"error_spread": np.nan}])
def test_an_impossible_sample_is_refused(bad):
    with pytest.raises(GemsError, match=r"whole number|share of the mean"):
        Sample(**bad)


def test_shuffling_removes_the_effect_and_keeps_each_persons_design():
    data = trials(30, 20)
    mixed = shuffled(data, STERNBERG, np.random.default_rng(0))
    assert set(mixed.value_counts(["participant", "condition"])) == {20}
    assert study(data).fitness.contrasts[0].human > 20
    assert abs(study(mixed).fitness.contrasts[0].human) < 6


def test_people_who_did_one_condition_each_are_shuffled_between_conditions():
    data = trials(12)
    data = data[data.condition.str[-1].astype(int) == data.participant.astype(int) % 6 + 1]
    mixed = shuffled(data, STERNBERG, np.random.default_rng(0))
    assert (mixed.groupby("participant").condition.nunique() == 1).all()
    assert (mixed.condition != data.condition.to_numpy()).any()


def test_a_model_with_a_slope_counts_as_a_claim():
    source, unshuffled = control_source(STERNBERG, [CONSTANT, EXHAUSTIVE])
    assert source == 1
    for model, claimed in ((EXHAUSTIVE, ("response_time",)), (CONSTANT, ())):
        assert claimed_effects(evaluate(model, STERNBERG), unshuffled, STERNBERG) == claimed


@pytest.mark.parametrize("forced", [["left", "right"], ["none"]])
@pytest.mark.parametrize("participant", [np.arange(90) // 30, np.arange(90) % 9])
def test_what_the_task_forces_is_neither_shuffled_nor_a_claim(tmp_path, forced, participant):
    rows = [(kind, due, due) for kind in "xy" for due in ("left", "right")]
    rows += [("o", "blank", due) for due in forced]
    table = ", ".join(f'{{ kind = "{k}", cue = "{c}", correct = "{due}" }}' for k, c, due in rows)
    (tmp_path / "task.toml").write_text(
        'responses = ["left", "right"]\nstimuli.cue = { onset = 0 }\n'
        f'factors.kind = ["x", "y", "o"]\ntable = [{table}]'
    )
    task, kind = experiment(tmp_path / "task.toml"), np.tile(["x", "y", "o"], 30)
    data = pd.DataFrame({"participant": participant, "condition": kind})
    mixed = shuffled(data, task, np.random.default_rng(0)).condition
    assert ((mixed == "o") == (kind == "o")).all()
    assert (mixed != kind).any()
    assert not effect_sizes(np.array([[0.9, 0.9, 0.5], [400, 400, 800]]), task).any()
    assert effect_sizes(np.array([[0.9, 0.8, 0.5], [400, 450, 800]]), task).all()


def survivors(sample, task, seed=0):
    people = with_humans(with_overrides(task, PAPERS), simulate(EXHAUSTIVE, task, sample, seed))
    found = rivals([EXHAUSTIVE, SELF_TERMINATING, CONSTANT], people)
    return {varying_steps(one.score.program) for one in found if one.tied}


def test_a_large_study_tells_the_scans_apart_and_a_small_one_does_not():
    assert survivors(Sample(200, 20, participant_spread=0.05), PROBES) == {("SCAN-ALL",)}
    small = [survivors(Sample(5, 5), PROBES, seed) for seed in range(10)]
    assert sum(one >= {("SCAN-ALL",), ("SCAN-TO-MATCH",)} for one in small) >= 7


def test_a_slower_copy_is_not_told_apart_where_people_differ_in_speed():
    slower = parse(f"(PROG2 {EXHAUSTIVE} (WAIT-30))")
    people = study(simulate(EXHAUSTIVE, STERNBERG, Sample(40, 30), 3))
    people = with_overrides(people, PAPERS)
    shift = round(human_figures(people)[1].mean() - 758)
    both = [parse(str(one).replace("350", str(350 + shift))) for one in (EXHAUSTIVE, slower)]
    assert [one.tied for one in rivals(both, people)] == [2]


def test_without_standard_errors_nothing_is_told_apart():
    found = rivals(["(RESPOND-LEFT)", "(PROG2 (WAIT-1500) (RESPOND-RIGHT))"], "dmts")
    assert all(one.tied == one.count and one.distance is None for one in found)


def test_a_model_that_never_responds_leaves_the_others_told_apart():
    task, models = with_overrides(STERNBERG, PAPERS), [EXHAUSTIVE, CONSTANT]
    *others, silent = rivals([*models, parse("(WAIT-0)")], task)
    assert (silent.tied, silent.score.size) == (0, 1)
    assert [one.tied for one in others] == [one.tied for one in rivals(models, task)] == [1, 0]
