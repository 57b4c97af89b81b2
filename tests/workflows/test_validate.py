"""Validation: the splits, the errors, and that held-out data never reach the search."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from command import gems
from known_scans import CONSTANT, EVIDENCE, PAPERS, STERNBERG, saved_study, simulate, study, trials

from gems_lang.analysis.validation.controls import shuffled
from gems_lang.analysis.validation.prediction import human_figures
from gems_lang.analysis.validation.simulation import Sample
from gems_lang.analysis.validation.splits import splits, usual_unit
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import (
    human_trials,
    with_conditions,
    with_humans,
    with_overrides,
)
from gems_lang.experiments.loading.load import experiment
from gems_lang.workflows.evolve import evolve
from gems_lang.workflows.predict import predict
from gems_lang.workflows.validate import validate

ONCE, ONCE_OPTIONS = {"seed": 1, "jobs": 1}, ["--seed=1", "--jobs=1"]


def found(validation, fold):
    evolution = validation.evolutions[fold]
    return evolution.models, evolution.fitness, validation.folds[fold].fitted.score


@pytest.mark.parametrize(
    ("unit", "people", "options"),
    [("participants", 4, "trim_sd = 2"), ("conditions", 4, "trim_sd = 2"), ("trials", 1, "")],
)
def test_changing_held_out_data_leaves_the_discovered_models_the_same(
    tmp_path, unit, people, options
):
    data = trials(people)
    task = saved_study(tmp_path, data, options)
    before = validate(task, hold_out=unit, folds=2, **ONCE)
    test = human_trials(before.folds[0].split.test)
    held = data.participant.isin(test.participant) & data.condition.isin(test.condition)
    if unit == "trials":
        held = before.folds[0].split.rows
    data.loc[held, "response_time"] = 3000 - data.response_time * 1.5
    data.loc[held, "correct"] = np.arange(held.sum()) % 3 > 0
    after = validate(saved_study(tmp_path, data, options), hold_out=unit, folds=2, **ONCE)

    assert before.evolutions[0].models
    assert found(after, 0) == found(before, 0)
    assert after.evolutions[0].experiment == before.evolutions[0].experiment
    assert after.folds[0].prediction.conditions != before.folds[0].prediction.conditions
    assert found(after, 1) != found(before, 1)


def test_changing_a_typed_figure_leaves_its_folds_search_the_same():
    changed = with_overrides(STERNBERG, {"human.conditions.size-6.response_time": 1400})
    before, after = (splits(task, "conditions", None, 1) for task in (STERNBERG, changed))
    same = [
        a.training.definition == b.training.definition for a, b in zip(before, after, strict=True)
    ]
    assert same == [part.held_out == ("size-6",) for part in before]
    assert sum(same) == 1


def test_filters_that_look_at_held_out_rows_are_refused(tmp_path):
    task = experiment(saved_study(tmp_path, trials(), "min_accuracy = 0.5\ntrim_sd = 3"))
    assert len(splits(task, "participants", None, 1)) == 5
    for unit in ("conditions", "trials"):
        with pytest.raises(GemsError, match="min_accuracy"):
            splits(task, unit, None, 1)


def test_each_participant_is_held_out_once_and_groups_are_shared_out():
    data = trials(12)
    data = data[data.condition == np.where(data.participant.astype(int) > 9, "size-1", "size-6")]
    parts = splits(study(data), "participants", 3, 5)
    assert sorted(int(name) for one in parts for name in one.held_out) == list(range(1, 13))
    assert all(human_trials(one.test).condition.nunique() == 2 for one in parts)


def test_the_unit_is_the_first_that_there_are_several_of():
    alone = study(trials(1))
    tasks = study(), alone, STERNBERG, with_conditions(alone, ["size-1"])
    assert list(map(usual_unit, tasks)) == ["participants", "conditions", "conditions", "trials"]


def test_the_references_come_from_the_training_part():
    result = validate(study(trials(2)), **ONCE)
    one, other = (human_figures(fold.split.test)[1] for fold in result.folds)
    flat = np.concatenate([one - other.mean(), other - one.mean()])
    data = result.to_json()
    assert data["flat_response_time_error"] == pytest.approx(np.sqrt((flat**2).mean()))
    assert data["ceiling_response_time_error"] == pytest.approx(
        np.sqrt(((one - other) ** 2).mean())
    )
    assert pickle.loads(pickle.dumps(result)).held_out_error == result.held_out_error


def test_models_of_the_bundled_means_predict_better_than_a_flat_one(tmp_path):
    options = ["--folds", 2, *ONCE_OPTIONS, "--json"]
    result = gems("validate", "-e", "sternberg", *options, "--out", tmp_path).json
    assert result["validated"]
    assert result["held_out_error"] < result["flat_error"]
    assert result["held_out_log_likelihood"] > result["flat_log_likelihood"] + 50
    assert gems("report", tmp_path, "--json").json == result
    assert "conditions better than a flat model" in (tmp_path / "report.html").read_text()


def test_the_papers_objective_is_validated_by_its_errors():
    result = validate(with_overrides(STERNBERG, PAPERS), folds=2, generations=30, **ONCE)
    assert result.likelihood is None
    assert result.validated
    assert result.held_out_error < result.flat_error


def test_each_fold_has_its_own_estimates_and_flat_people_validate_nothing():
    result = validate(study(simulate(CONSTANT, STERNBERG, Sample(12, 20), 1)), folds=3, **ONCE)
    assert len({fold.fitted.fit.parameters["base-time"] for fold in result.folds}) == 3
    assert not result.validated
    assert "no better than a flat model" in result.finding


def test_withholding_on_cue_is_no_prediction_but_false_alarms_are(tmp_path):
    (tmp_path / "task.toml").write_text(
        'responses = ["go"]\nstimuli.cue = { onset = 0 }\nfactors.kind = ["x", "y", "o"]\ntable = ['
        '{ kind = "x", cue = "x", correct = "go" }, { kind = "y", cue = "y", correct = "go" }, '
        '{ kind = "o", cue = "o", correct = "none" }]'
    )
    task, random = experiment(tmp_path / "task.toml"), np.random.default_rng(0)
    kind, right = np.tile(["x", "y", "o"], 300), random.random(900) < 0.95
    time = np.where((kind != "o") == right, random.lognormal(6, 0.2, 900).round(), np.nan)
    data = pd.DataFrame({"condition": kind, "correct": right, "response_time": time})
    assert not validate(with_humans(task, data), **ONCE).validated
    rash = (kind == "o") & (random.random(900) < 0.25)
    time = np.where(rash, random.lognormal(6, 0.2, 900).round(), time)
    hasty = with_humans(task, data.assign(correct=right & ~rash, response_time=time))
    assert validate(hasty, hold_out="trials", folds=2, **ONCE).validated
    mixed = shuffled(data.assign(participant="1"), task, random)
    assert ((mixed.condition == "o") == (kind == "o")).all()


def test_a_shuffle_between_people_leaves_each_trial_its_go_or_no_go(tmp_path):
    rows = [
        f'{{ group = "{group}", cue = "{cue}", correct = "{due}" }}'
        for group in "ab"
        for cue, due in (("x", "go"), ("o", "none"))
    ]
    (tmp_path / "task.toml").write_text(
        'responses = ["go"]\nstimuli.cue = { onset = 0 }\nfactors.group = ["a", "b"]\n'
        f"table = [{', '.join(rows)}]"
    )
    people = np.repeat(range(10), 20)
    data = pd.DataFrame({"participant": people, "condition": np.where(people < 5, "a", "b")})
    data = data.assign(correct_response=["go", "none"] * 100, correct=True, response_time=400.0)
    mixed = shuffled(data, experiment(tmp_path / "task.toml"), np.random.default_rng(0))
    assert (mixed.correct_response == data.correct_response).all()
    assert (mixed.condition != data.condition).any()


def test_a_model_of_set_sizes_1_2_and_4_predicts_size_6():
    few = with_conditions(STERNBERG, ["size-1", "size-2", "size-4"])
    [six] = predict(evolve(few, **ONCE).models[0], with_conditions(STERNBERG, ["size-6"])).scores
    # People took 828 ms, with a standard error of 20; their mean at the three sizes is 725.
    assert six.response_time == pytest.approx(828, abs=30)


@pytest.mark.parametrize("objective", [EVIDENCE, PAPERS])
def test_a_rate_set_for_each_condition_predicts_no_held_out_one(objective):
    errors = {"size-1": 0.05, "size-2": 0.3, "size-3": 0.15}
    changes = {"noise.lapse": False, "effects": False, **objective}
    for name, error in errors.items():
        when = {"size": int(name[-1])}
        changes[f"noise.{name}"] = {"missed": "probe", "probability": 2 * error, "when": when}
    figures = {name: {"accuracy": 1 - e, "response_time": 700} for name, e in errors.items()}
    task = with_humans(with_overrides(with_conditions(STERNBERG, errors), changes), figures)
    result = validate(task, generations=10, **ONCE)
    assert result.to_json()["held_out_accuracy_error"] > 0.1
    assert not result.validated
    assert "[noise.size-1]" in result.finding


def test_people_are_dealt_out_alike_once_their_labels_are_gone(tmp_path):
    data = trials(4).replace({"participant": {"1": "zoe", "2": "ana", "3": "max", "4": "bo"}})
    result = validate(saved_study(tmp_path, data), folds=4, out=tmp_path / "out", **ONCE)
    assert gems("report", tmp_path / "out", "--json").json == result.to_json()


def test_a_folds_model_file_scores_as_it_did_in_the_search(tmp_path):
    task, out = saved_study(tmp_path, trials()), tmp_path / "out"
    result = gems("validate", "-e", task, "--folds=2", *ONCE_OPTIONS, "--out", out, "--json").json
    task.unlink()
    again = gems("run", out / "arms" / "1-fold-1" / "models.gems", "--json").json[0]
    assert again["fitness"] == result["folds"][0]["score"]["fitness"]
    assert "Fitted to the data of fold 1" in (out / "fitted.gems").read_text()
    whole = gems("run", out / "fitted.gems", "--json").json[0]["conditions"]
    assert [one["human_response_time"] for one in whole] == pytest.approx(human_figures(study())[1])
    assert gems("validate", "--resume", "--out", out, "--json").json == result


def test_a_discover_report_shows_its_own_validation_and_no_other(tmp_path):
    search = ["-e", saved_study(tmp_path, trials(20, 20)), "--evaluations=90000", "--jobs=1"]
    out = tmp_path / "out"
    assert gems("discover", *search, "--seed=1", "--out", out).status == 0
    assert "have not been validated" in (out / "report.html").read_text()
    result = gems("validate", out, "--folds=2", *ONCE_OPTIONS, "--json").json
    assert (
        f"The chosen model is validated. {result['finding']}" in (out / "report.html").read_text()
    )
    manifest = json.loads((out / "validation" / "manifest.json").read_text())
    assert manifest["arms"][0]["options"]["evaluations"] == 90000
    assert gems("validate", out, "--resume", "--json").json == result

    for size, words in ((99, "others are chosen"), (1, "but a plainer one is: 2 of 2 folds")):
        another = {"mechanism": "another", "rivals": []}
        folds = [f | another | {"score": f["score"] | {"size": size}} for f in result["folds"]]
        (out / "validation" / "result.json").write_text(json.dumps(result | {"folds": folds}))
        assert words in " ".join(gems("report", out).out.split())
    assert gems("discover", *search, "--seed=2", "--force", "--out", out).status == 0
    assert "have not been validated" in (out / "report.html").read_text()


def test_a_model_with_misses_is_validated_only_in_part(tmp_path):
    data = trials(20, 20)
    data.loc[data.condition == "size-3", "response_time"] += 80
    task, out = saved_study(tmp_path, data), tmp_path / "out"
    assert gems("discover", "-e", task, *ONCE_OPTIONS, "--out", out).status == 0
    assert gems("validate", out, "--folds=2", "--jobs=1", "--json").json["validated"]
    assert "The chosen model is validated only in part" in (out / "report.html").read_text()


def test_a_model_that_does_not_predict_is_not_called_validated(tmp_path):
    # Either condition alone says nothing of the difference between them.
    assert gems("discover", "-e", "posner", *ONCE_OPTIONS, "--out", tmp_path).status == 0
    assert not gems("validate", tmp_path, "--jobs=1", "--json").json["validated"]
    assert "The chosen model is not validated." in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "there is nothing to hold out"),
        (["-e", "sternberg", "--folds", 7], "from 2 to 6"),
        (["-e", "sternberg", "--hold-out", "participants"], "Hold out conditions instead"),
        (["-e", "sternberg", "--hold-out", "condition"], "Did you mean conditions?"),
        (["nowhere"], "no such folder"),
        (["nowhere", "-e", "posner"], "not both"),
    ],
)
def test_what_cannot_be_validated_is_refused(tmp_path, arguments, message):
    finished = gems("validate", *arguments, "--out", tmp_path / "out")
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err
    assert not (tmp_path / "out").exists()
