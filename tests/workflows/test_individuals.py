"""One fit for each participant."""

import numpy as np
import pandas as pd
import pytest
from command import gems
from known_scans import (
    CONSTANT,
    EXHAUSTIVE,
    STERNBERG,
    saved_study,
    simulate,
    study,
    trials,
)

from gems_lang.analysis.validation.simulation import Sample
from gems_lang.workflows.individuals import individuals

ONCE, ONCE_OPTIONS = {"seed": 1, "jobs": 1}, ["--seed=1", "--jobs=1"]


def test_people_are_sorted_by_their_own_mechanisms():
    def person(name, model):
        return simulate(model, STERNBERG, Sample(1, 2000, 0.1, 0, 0, 0), 2).assign(participant=name)

    erratic = person("cy", CONSTANT)
    erratic.loc[erratic.condition.isin(["size-2", "size-5"]), "response_time"] += 333
    erratic["correct"] = erratic.index % 4 > 0
    data = pd.concat([person("ana", EXHAUSTIVE), person("ben", CONSTANT), erratic])
    result = individuals(study(data), **ONCE)
    groups = {name: kind for kind, names in result.mechanisms.items() for name in names}
    assert "scan" in groups["ana"]
    assert (groups["ben"], groups["cy"]) == ("a parallel match against memory", "no good model")
    assert result.to_frame().scan[0] > 20


def test_individual_fits_resume_to_the_same_result(tmp_path):
    data = trials(3).replace({"participant": {"1": "=1+1", "2": "../b"}})
    task, out = saved_study(tmp_path, data), tmp_path / "out"
    whole = individuals(task, **ONCE)
    stopped = individuals(task, out=out, callback=lambda one: one.arm == "person 3", **ONCE)
    assert "stopped early" in stopped.summary()
    assert len(stopped.people) == 2
    resumed = gems("individuals", "--resume", "--out", out, "--jobs=1", "--json").json
    assert resumed["participants"] == whole.to_json()["participants"]
    assert {one["participant"] for one in resumed["participants"]} == {"=1+1", "../b", "3"}
    one = gems("individuals", "-e", task, "--participant=3", *ONCE_OPTIONS, "--out", out, "--force")
    assert "Of 1 participant," in one.out


@pytest.mark.parametrize(("asked", "labels"), [(np.array([3, 1]), ["1", "3"]), (2, ["2"])])
def test_participants_are_chosen_as_a_table_gives_them(asked, labels):
    found = individuals(study(trials(3)), participants=asked, **ONCE)
    assert [one.participant for one in found.people] == labels


def test_typed_figures_have_no_individuals(tmp_path):
    finished = gems("individuals", "-e", "sternberg", "--out", tmp_path / "out")
    assert finished.status == 2
    assert "no trial-level data" in finished.err
