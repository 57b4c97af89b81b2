"""Predictions under new conditions and data."""

import io

import pandas as pd
import pytest
from command import gems
from known_scans import (
    EXHAUSTIVE,
    FILES,
    STERNBERG,
    study,
    trials,
)

from gems_lang.experiments.deriving import with_overrides
from gems_lang.language.reading.parsing import parse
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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "-"], "no models"),
        (["predict", *FILES, "--out=a.txt"], ".csv"),
        (["predict", *FILES, "--data=missing.csv"], "missing.csv"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    finished = gems(*arguments)
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err
