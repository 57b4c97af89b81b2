"""Validation: the splits, the errors, and that held-out data never reach the search."""

import json
import pickle

import numpy as np
import pytest
from command import gems
from known_scans import STERNBERG, saved_study, study, trials
from searches import TINY, TINY_OPTIONS

from gems_lang.analysis.validation.prediction import human_figures
from gems_lang.analysis.validation.splits import splits, usual_unit
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import human_trials, with_conditions, with_overrides
from gems_lang.experiments.loading.load import experiment
from gems_lang.workflows.validate import validate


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
    before = validate(task, hold_out=unit, folds=2, **TINY)
    test = human_trials(before.folds[0].split.test)
    held = data.participant.isin(test.participant) & data.condition.isin(test.condition)
    if unit == "trials":
        held = data.response_time.round(6).isin(test.response_time.round(6))
    data.loc[held, "response_time"] = 3000 - data.response_time * 1.5
    data.loc[held, "correct"] = np.arange(held.sum()) % 3 > 0
    after = validate(saved_study(tmp_path, data, options), hold_out=unit, folds=2, **TINY)

    assert before.evolutions[0].models
    assert found(after, 0) == found(before, 0)
    assert after.evolutions[0].experiment.definition == before.evolutions[0].experiment.definition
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
    result = validate(study(trials(2)), **TINY)
    one, other = (human_figures(fold.split.test)[1] for fold in result.folds)
    flat = np.concatenate([one - other.mean(), other - one.mean()])
    data = result.to_json()
    assert data["flat_response_time_error"] == pytest.approx(np.sqrt((flat**2).mean()))
    assert data["ceiling_response_time_error"] == pytest.approx(
        np.sqrt(((one - other) ** 2).mean())
    )
    assert "no better than a flat model" in result.summary()
    assert pickle.loads(pickle.dumps(result)).held_out_error == result.held_out_error


def test_models_of_the_bundled_means_predict_better_than_a_flat_one(tmp_path):
    options = ["--folds", 2, "--generations", 30, "--seed", 1, "--jobs", 1, "--json"]
    result = gems("validate", "-e", "sternberg", *options, "--out", tmp_path).json
    assert result["held_out_error"] < result["flat_error"]
    assert gems("report", tmp_path, "--json").json == result
    assert "better than a flat model" in (tmp_path / "report.html").read_text()


def test_a_folds_model_file_scores_as_it_did_in_the_search(tmp_path):
    task, out = saved_study(tmp_path, trials()), tmp_path / "out"
    result = gems("validate", "-e", task, "--folds=2", *TINY_OPTIONS, "--out", out, "--json").json
    task.unlink()
    again = gems("run", out / "arms" / "1-fold-1" / "models.gems", "--json").json[0]
    assert again["fitness"] == result["folds"][0]["score"]["fitness"]
    assert "Fitted to the data of fold 1" in (out / "fitted.gems").read_text()
    whole = gems("run", out / "fitted.gems", "--json").json[0]["conditions"]
    assert [one["human_response_time"] for one in whole] == pytest.approx(human_figures(study())[1])
    assert gems("validate", "--resume", "--out", out, "--json").json == result


def test_a_discover_report_shows_its_own_validation_and_no_other(tmp_path):
    search = [
        "-e",
        "posner",
        "--set=fitness.good=5",
        "--set=effects=false",
        "--runs=1",
        "--population=40",
    ]
    search += ["--generations=1", "--jobs=1", "--out", tmp_path]
    page = tmp_path / "report.html"
    assert gems("discover", *search, "--seed=1").status == 0
    assert "have not been validated" in page.read_text()
    result = gems("validate", tmp_path, "--jobs=1", "--json").json
    assert result["finding"] in page.read_text()
    assert "have not been validated" not in page.read_text()
    manifest = json.loads((tmp_path / "validation" / "manifest.json").read_text())
    assert manifest["arms"][0]["options"]["population"] == 40
    assert gems("validate", tmp_path, "--resume", "--json").json == result
    assert gems("discover", *search, "--seed=2", "--force").status == 0
    assert "have not been validated" in page.read_text()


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
