import io
import json

import pandas as pd
import pytest
from command import gems
from readable_models import DECIDES_LAST

from gems_lang import evaluate, experiment, parse, write
from gems_lang.workflows.fit import fit
from gems_lang.workflows.simulate import simulate

TWO_ROUTES = "(PROG4 (INPUT-PLACE) (RESPOND-WITH) (INPUT-LETTER) (RESPOND-WITH))"
COLUMNS = ["participant", "condition", "response", "correct", "response_time"]
AS_DATA = """
extends = "simon"
[human.data]
file = "trials.csv"
participant = "participant"
condition = "condition"
correct = "correct"
response_time = "response_time"
"""
NEW_TASK = """
responses = ["go"]
deadline = 400
factors.response = [-1]
stimuli.light = { onset = 0, duration = 400 }
[[trials]]
show = { light = "=on" }
correct = "go"
"""


@pytest.fixture(scope="module")
def model():
    return fit(TWO_ROUTES, "simon").best.program


def test_trials_have_the_models_own_figures(model):
    trials = simulate(model, trials=20_000, seed=1)
    assert list(trials)[:5] == COLUMNS
    assert trials.participant.is_unique
    for condition in evaluate(model).conditions:
        own = trials[trials.condition == condition.name]
        assert len(own) == 20_000
        assert own.correct.mean() == pytest.approx(condition.accuracy, abs=0.006)
        time = own.response_time[own.correct == 1].mean()
        assert time == pytest.approx(condition.response_time, abs=3)
    assert set(trials.groupby("letter").response.agg(lambda one: one.mode()[0])) == set(
        experiment("simon").responses
    )


def test_a_seed_repeats_and_a_drawn_one_is_kept(model):
    first = simulate(model, trials=5, participants=3)
    assert first.groupby(["participant", "condition"]).size().tolist() == [5] * 6
    assert first.equals(simulate(model, trials=5, participants=3, seed=first.attrs["seed"]))


def test_people_differ_in_speed_only_if_the_model_says_so(model):
    def between(share):
        own = model.with_values(parameters=dict(model.parameters) | {"people-share": share})
        trials = simulate(own, trials=100, participants=40, seed=1)
        return trials.groupby("participant").response_time.mean().std()

    assert between(0.5) > 4 * between(0)


@pytest.mark.parametrize("people", [[], ["--participants", 6]])
def test_the_file_reads_back_as_data(people, model, tmp_path):
    write([model], tmp_path / "m.gems")
    options = ("--trials", 150, "--seed", 2, "--out", tmp_path / "trials.csv", *people)
    assert gems("simulate", tmp_path / "m.gems", *options).status == 0
    assert "already exists" in gems("simulate", tmp_path / "m.gems", *options).err
    (tmp_path / "task.toml").write_text(AS_DATA)
    trials = pd.read_csv(tmp_path / "trials.csv")
    assert gems("check", tmp_path / "task.toml", "--json").json["participants"] == (
        trials.participant.nunique()
    )
    accuracies = {
        one.name: one.human.accuracy for one in experiment(tmp_path / "task.toml").conditions
    }
    assert accuracies == pytest.approx(trials.groupby("condition").correct.mean().to_dict())


def test_new_conditions_need_no_human_figures_and_a_late_trial_has_no_response(tmp_path):
    (tmp_path / "new.toml").write_text(NEW_TASK)
    text = json.dumps([{"program": "(RESPOND-GO)", "parameters": {"residual": 260}}])
    ran = gems("simulate", "-", "-e", tmp_path / "new.toml", "--seed", 1, stdin=text)
    trials = pd.read_csv(io.StringIO(ran.out))
    assert list(trials) == [*COLUMNS, "response_level", "light"]
    assert 10 < trials.response.isna().sum() < 90
    assert trials.response.isna().equals(trials.response_time.isna())
    assert trials.response_time.max() <= 400
    assert set(trials.light) == {"'=on"}
    assert set(trials.response_level) == {-1}


def test_under_the_papers_objective_only_the_noise_is_drawn():
    trials = simulate(parse(str(DECIDES_LAST)), "dmts-lapses", trials=20_000, seed=1)
    score = evaluate(DECIDES_LAST, "dmts-lapses")
    assert trials.correct.mean() == pytest.approx(score.accuracy, abs=0.006)
    assert trials.correct.mean() < 0.99
    assert trials.response_time.mean() == pytest.approx(score.response_time, abs=1)
    assert trials.target.notna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--trials", 0], "trials must"),
        (["--model", 2], "no model 2"),
        (["--out", "a.txt"], ".csv"),
    ],
)
def test_bad_options_are_refused(options, message):
    ran = gems("simulate", "-", *options, stdin="(NIL)")
    assert (ran.status, message in ran.err) == (2, True)
