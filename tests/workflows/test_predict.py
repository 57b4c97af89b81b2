"""Predictions under new conditions and data, and the choice of the next experiment."""

import io

import numpy as np
import pandas as pd
import pytest
from command import gems
from known_scans import (
    CONSTANT,
    EXHAUSTIVE,
    FILES,
    PAPERS,
    SELF_TERMINATING,
    STERNBERG,
    study,
    trials,
)

from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.workflows.design import design
from gems_lang.workflows.predict import predict


def test_weighted_trials_add_up_to_each_models_figures():
    rows = pd.read_csv(io.StringIO(gems("predict", *FILES, "--model=2", "--out", "-").out))
    [score] = gems("predict", FILES[1], "--json").json["models"]
    assert set(rows.model) == {2}
    for condition in score["conditions"]:
        own = rows[rows.condition == condition["name"]]
        right = own[own.correct == 1]
        assert own.weight.sum() == pytest.approx(1)
        assert right.weight.sum() == pytest.approx(condition["accuracy"])
        time = (right.weight * right.response_time).sum() / right.weight.sum()
        assert time == pytest.approx(condition["response_time"])


def test_a_fitted_models_trials_hold_its_failures_and_its_own_rates():
    values = {"slip": 0.1, "residual": 30, "noise.lapse.probability": 0.4}
    result = predict(EXHAUSTIVE.with_values(parameters=values), STERNBERG)
    rows = result.to_frame().query("condition == 'size-2'")
    right, two = rows[rows.correct == 1], result.scores[0].conditions[1]
    assert rows.weight.sum() == pytest.approx(1)
    assert rows.weight[rows.noise != ""].sum() == pytest.approx(0.4)
    assert right.weight.sum() == pytest.approx(two.accuracy)
    assert right.weight @ right.response_time / two.accuracy == pytest.approx(two.response_time)
    assert "gain (nats)" in result.summary()


def test_new_conditions_are_predicted_without_human_figures():
    result = predict(EXHAUSTIVE, with_overrides(STERNBERG, {"factors.size": [6, 7]}))
    six, seven = result.scores[0].conditions
    assert (seven.response_time - six.response_time, seven.human_accuracy) == (
        pytest.approx(28),
        None,
    )
    assert result.errors[0].response_time == pytest.approx(0.46)


def test_new_data_replace_the_old(tmp_path):
    data = trials()
    data.assign(size=data.condition.str[-1]).to_csv(tmp_path / "new.csv", index=False)
    result = gems("predict", FILES[0], "-e", "sternberg", "--data", tmp_path / "new.csv", "--json")
    assert result.json["models"][0]["error"] == pytest.approx(
        vars(predict(EXHAUSTIVE, study()).errors[0])
    )


def test_a_models_own_times_hold_in_its_trials():
    slow = parse(str(EXHAUSTIVE))
    slow = type(slow)(slow.names, slow.arities, (("scan", 50),))
    frame = predict([EXHAUSTIVE, slow], STERNBERG).to_frame()
    times = frame[frame.factor_size == 2].groupby("model").response_time.max()
    assert times[2] - times[1] == 2 * (50 - 28)


def test_items_stay_text_in_a_spreadsheet_and_no_file_is_replaced(tmp_path):
    task, out = tmp_path / "odd.toml", tmp_path / "out.csv"
    task.write_text(
        'responses = ["go"]\nstimuli.cue = { onset = 0 }\nfold = false\n'
        'table = [{ cue = "=SUM(A1)", correct = "go" }, { cue = -2, correct = "none" }]'
    )
    arguments = ["predict", "-", "-e", task, "--out", out]
    assert "no human figures" in gems(*arguments, stdin="(RESPOND-GO)").out
    rows = pd.read_csv(out)
    assert list(rows.stimulus_cue) == ["'=SUM(A1)", "-2"]
    assert list(rows.correct_response) == ["go", "none"]
    assert "--force" in gems(*arguments, stdin="(RESPOND-GO)").err


@pytest.mark.parametrize("objective", [{}, PAPERS])
def test_present_probes_in_long_lists_part_the_two_scans_best(objective):
    stopping = parse(str(SELF_TERMINATING).replace("365", "350"))
    task = with_overrides(STERNBERG, objective)
    result = design([EXHAUSTIVE, stopping], "pool=[]", task, all_strategies=True)
    assert result.candidates[0].condition == "size-6-present with pool=[]"
    assert result.candidates[0].told_apart == 1
    absent = [one.disagreement for one in result.candidates if "absent" in one.condition]
    assert absent == pytest.approx([0] * 6)


def test_the_trials_needed_follow_from_the_distance_between_two_models():
    task = with_overrides(STERNBERG, {"noise.lapse": False})
    [seven] = design([EXHAUSTIVE, CONSTANT], "size=7", task, all_strategies=True).candidates
    # Each is log-normal with a spread of 0.2.
    nats = (np.diff(np.log(seven.response_time)).item() / 0.2) ** 2 / 2
    assert seven.trials == pytest.approx(4 / nats, abs=1.5)


def test_only_surviving_strategies_are_compared():
    result = design([EXHAUSTIVE, CONSTANT], ["size=7", experiment("sternberg")], STERNBERG)
    assert [one.score.program for one in result.compared] == [EXHAUSTIVE]
    assert "nothing to tell apart" in result.summary()


def test_offers_are_levels_values_or_files(tmp_path):
    (tmp_path / "next.toml").write_text('extends = "sternberg"\nkeep = ["size-2"]')
    offers = ["--offer=SIZE=[7]", "--offer=deadline=700,900", "--offer", tmp_path / "next.toml"]
    page = tmp_path / "design.html"
    result = gems(
        "design", *FILES, "-e", "sternberg", "--all", *offers, "--out", page, "--json"
    ).json
    names = {one["condition"] for one in result["conditions"]}
    assert len(names) == 14
    assert names >= {"size-7", "size-3 with deadline=700", "size-2 with next"}
    assert result["finding"] in page.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["design", *FILES, "--all"], "offer some conditions"),
        (["design", *FILES, "--all", "--offer=sise=7"], "Did you mean size?"),
        (["design", *FILES, "--all", "--offer=size="], "has no values"),
        (
            [
                "design",
                FILES[2],
                "--set=fitness.objective=papers",
                "--set=fitness.good=0",
                "--offer=size=7",
            ],
            "none of these models is good",
        ),
        (["predict", "-"], "no models"),
        (["predict", *FILES, "--out=a.txt"], ".csv"),
        (["predict", *FILES, "--data=missing.csv"], "missing.csv"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    finished = gems(*arguments)
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err
