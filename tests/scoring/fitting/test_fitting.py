"""Fits find true values, leave alone what the data cannot determine, and score as they say."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from theories import CONFLICT, STUDIES, by_evidence, scanning, study, written

import gems_lang as gems
from gems_lang.experiments.deriving import with_conditions
from gems_lang.scoring.evidence.likelihood import CONTAMINANTS
from gems_lang.scoring.evidence.ticks import ticks_of
from gems_lang.scoring.evidence.totals import behaviour_of, node_cost
from gems_lang.scoring.fitting.fit import fit_program

FLAT = gems.parse("(PROG2 (INPUT-TARGET) (RESPOND-WITH))")


def with_times(folder, times, longest=2000, **columns):
    table = pd.DataFrame({"response_time": times, "correct": 1, "participant": 1} | columns)
    table["condition"] = np.resize(["congruent", "incongruent"], len(table))
    table.to_csv(folder / "trials.csv", index=False)
    return written(folder, STUDIES["FLANKER"] + STUDIES["DATA"].format(longest=longest))


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    return study("exhaustive scan", tmp_path_factory.mktemp("memory"))


def test_the_likelihood_is_that_of_the_trials_inside_the_kept_range(tmp_path):
    law = stats.lognorm(0.2, scale=500 * math.exp(-0.02))
    times = law.rvs(2000, random_state=1)
    experiment = with_times(tmp_path, times, longest=600)
    kept = times[times <= 600]
    exact = np.log(law.pdf(kept) / (law.cdf(600) - law.cdf(150))).sum()
    score = gems.evaluate(FLAT.with_values({}, {"residual": 260}), experiment)
    assert score.log_likelihood == pytest.approx(exact - CONTAMINANTS * len(kept) / 2, abs=6)
    costs = math.log(len(kept)) / 2 + 3 * node_cost(experiment)
    assert score.fitness == pytest.approx(costs - score.log_likelihood)


def test_trimmed_data_give_the_untrimmed_values(tmp_path):
    times = stats.lognorm(0.25, scale=520 * math.exp(-(0.25**2) / 2)).rvs(6000, random_state=2)
    fitted = fit_program(FLAT, with_times(tmp_path, times, longest=600))
    assert fitted.parameters["base-time"] == pytest.approx(520, abs=12)
    assert fitted.parameters["spread"] == pytest.approx(0.25, abs=0.02)


def test_a_fit_finds_the_true_time_and_its_file_scores_the_same(memory, tmp_path):
    fitted = fit_program(scanning(), memory)
    [scan] = [one for one in fitted.estimates if one.name == "scan"]
    assert scan.low < 38 < scan.high < scan.low + 15
    gems.write([fitted.program], tmp_path / "model.gems")
    assert gems.evaluate(gems.read(tmp_path / "model.gems")[0]).fitness == fitted.total


def test_times_that_only_add_up_keep_their_values_and_are_given_as_a_sum(memory):
    fitted = fit_program(scanning(), memory)
    assert dict(fitted.program.times).keys() <= {"scan"}
    assert fitted.estimates[0].sum_of == "residual + input + output + cognitive"
    assert fitted.behaviour.free_parameters == len(fitted.estimates) < 9


def test_intervals_allow_for_differences_between_people(memory):
    base = fit_program(scanning(), memory).estimates[0]
    # People differ by 57 ms, and there are 24 of them. The trials alone would give about 9 ms.
    assert 15 < base.high - base.value < 40


def test_steps_shrink_for_fast_responses_and_the_residual_stays_at_zero_or_above(tmp_path):
    fitted = fit_program(gems.parse(CONFLICT), study("change of mind", tmp_path))
    assert dict(fitted.program.times)["output"] < 140
    assert dict(fitted.program.parameters).get("residual", 0) >= 0
    assert fitted.parameters["switch"] == pytest.approx(40, abs=12)


def test_a_time_that_the_file_gives_is_not_fitted(tmp_path):
    path = STUDIES["THEORIES"]["exhaustive scan"].write(tmp_path, 1)
    fitted = fit_program(scanning(), by_evidence(path, **{"timings.scan": 20}))
    assert "scan" not in fitted.parameters and "scan" not in dict(fitted.program.times)


def test_a_wait_in_a_branch_is_fitted_and_called_a_delay(tmp_path):
    text = """(PROGN (INPUT-FLANKER) (PUT-STM) (INPUT-TARGET) (PUT-STM)
        (IF (COMPARE-1-2) (WAIT-0) (WAIT-5)) (INPUT-TARGET) (RESPOND-WITH))"""
    fitted = fit_program(gems.parse(text), study("change of mind", tmp_path))
    assert fitted.parameters["delay"] == pytest.approx(40, abs=15)
    assert f"WAIT-{round(fitted.parameters['delay'])}" in fitted.program.names


def test_a_model_fitted_on_three_set_sizes_predicts_a_fourth(memory):
    small = with_conditions(memory, [c.name for c in memory.conditions if "size-6" not in c.name])
    _, times = behaviour_of(fit_program(scanning(), small).program, memory).figures
    people = [one.human.response_time for one in memory.conditions]
    # The gap has a standard error of 10 ms, and size 6 lies 140 ms above the others' mean.
    assert times[-2:].mean() == pytest.approx(np.mean(people[-2:]), abs=30)


def test_times_recorded_once_a_screen_refresh_are_binned_between_the_ticks(tmp_path):
    smooth = stats.lognorm(0.18, scale=420).rvs(3000, random_state=3)
    assert ticks_of(with_times(tmp_path, smooth.round())) is None
    coarse = with_times(tmp_path, (np.round(smooth / (50 / 3)) * (50 / 3)).round())
    assert ticks_of(coarse).period == pytest.approx(50 / 3, abs=0.02)
    assert fit_program(FLAT, coarse).parameters.keys() == {"base-time", "spread"}


def test_data_without_times_fit_only_the_errors(tmp_path):
    table = pd.DataFrame({"condition": ["congruent", "incongruent"] * 500})
    table.assign(correct=np.arange(1000) % 10 > 1).astype({"correct": int}).to_csv(
        tmp_path / "a.csv"
    )
    data = '[human.data]\nfile = "a.csv"\ncondition = "condition"\ncorrect = "correct"\n'
    fitted = fit_program(FLAT, written(tmp_path, STUDIES["FLANKER"] + data))
    assert fitted.parameters == {"slip": pytest.approx(0.25, abs=0.01)}


def test_a_model_that_fits_typed_means_badly_still_lies_among_them():
    flat = gems.parse("(IF (SPOT-TWO) (RESPOND-PRESENT) (RESPOND-ABSENT))")
    assert 900 < fit_program(flat, by_evidence("visual-search")).parameters["base-time"] < 1400


def test_memory_is_not_said_to_fade_with_time_where_the_delay_never_varies(tmp_path):
    rows = "\n".join(
        f"size-{size}-{answer} = {{ accuracy = {accuracy}, response_time = {600 + 30 * size} }}"
        for size in (1, 2, 4, 6)
        for answer, accuracy in (("present", 0.85), ("absent", 1))
    )
    fitted = fit_program(
        scanning(), written(tmp_path, f"{STUDIES['MEMORY']}[human.conditions]\n{rows}")
    )
    assert "fade-time" not in fitted.parameters
    assert fitted.behaviour.figures[0] == pytest.approx([0.85, 1] * 4, abs=0.005)


def test_unequal_errors_do_not_push_a_flat_model_outside_the_means(tmp_path):
    people = {"congruent": (600, 40), "incongruent": (800, 10)}
    rows = "".join(
        f"{name} = {{ response_time = {ms}, response_time_error = {error} }}\n"
        for name, (ms, error) in people.items()
    )
    fitted = fit_program(FLAT, written(tmp_path, f"{STUDIES['FLANKER']}[human.conditions]\n{rows}"))
    assert 600 < fitted.parameters["base-time"] < 800
