"""Searches under the evidence objective, through the commands and their folders."""

import json
import os

import pytest
from command import gems
from searches import outputs, started, wait_for

from gems_lang import evaluate, evolve, load_results, read
from gems_lang.runs.workers import slices
from gems_lang.scoring.fitting.selection import Selection

SIMON = {"seed": 1, "runs": 2, "jobs": 1}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    evolve("simon", out=out, **SIMON)
    return outputs(out)


def test_discover_writes_the_ladder_and_its_report_needs_no_fit(tmp_path, monkeypatch):
    found = gems("discover", "-e", "simon", "--seed", 1, "--out", tmp_path, "--json").json
    rungs, [chosen] = read(tmp_path / "ladder.gems"), read(tmp_path / "chosen.gems")
    assert [rung["program"] for rung in found["ladder"]] == list(map(str, rungs))
    assert [rung["total"] for rung in found["ladder"]] == pytest.approx(evaluate(rungs).fitness)
    assert {"size", "parameters", "log_likelihood"} <= found["ladder"][0].keys()
    assert chosen == rungs[found["chosen"]] == read(tmp_path / "models.gems")[0]
    assert chosen.parameters
    assert chosen == read(tmp_path / "simplified.gems")[0]
    assert (found["best"]["program"], found["runs"]) == (str(chosen), 1)
    assert load_results(tmp_path).evolutions[0].ladder.best.program == chosen
    before = outputs(tmp_path)
    monkeypatch.setattr(Selection, "solve", None)
    assert gems("report", tmp_path, "--jobs", 1, "--json").json == found
    assert outputs(tmp_path) == before


@pytest.mark.parametrize("stop", [(1, 0), (1, 3), (2, 2)])
def test_a_stopped_search_goes_on_to_the_same_bytes(stop, whole, tmp_path):
    part = evolve("simon", out=tmp_path, callback=lambda g: (g.run, g.generation) == stop, **SIMON)
    assert not part.finished
    assert load_results(tmp_path).evolutions[0].runs == part.runs
    json.loads((tmp_path / "runs" / "1.json").read_bytes(), parse_constant=pytest.fail)
    assert gems("report", tmp_path, "--jobs", 1).status == 0
    evolve(out=tmp_path, resume=True, jobs=1)
    assert outputs(tmp_path).items() >= whole.items()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_killed_search_resumes_to_the_same_bytes(whole, tmp_path):
    code = f"""
import sys, time, gems_lang
gems_lang.evolve("simon", out=sys.argv[1], callback=lambda _: time.sleep(0.2), **{SIMON})
"""
    with started(code, tmp_path) as process:
        wait_for(lambda: process.poll() is not None or (tmp_path / "runs" / "2.npz").exists())
        process.kill()
    assert not (tmp_path / "chosen.gems").exists()
    assert gems("evolve", "--resume", "--out", tmp_path).status == 0
    assert outputs(tmp_path) == whole


def test_a_dask_cluster_gives_the_same_bytes(whole, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(slices, "LONGEST", 0.001)
    local = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", scheduler_kwargs=local
    ) as cluster:
        evolve("simon", out=tmp_path, seed=1, runs=2, scheduler=cluster.scheduler_address)
    assert outputs(tmp_path) == whole


def test_a_budget_too_small_for_any_model_is_a_result(tmp_path):
    found = gems("discover", "-e", "simon", "--evaluations", 1, "--out", tmp_path, "--json").json
    assert (found["best"], found["ladder"], found["chosen"]) == (None, [], None)
    assert read(tmp_path / "chosen.gems") == []


def test_the_papers_search_brings_its_own_objective(tmp_path):
    options = ("--search", "phased", "--population", 20, "--generations", 1, "--out", tmp_path)
    found = gems("evolve", "-e", "simon", *options, "--json").json
    assert found["closest"]["good"] is not None
    assert load_results(tmp_path).plan.experiment.objective == "papers"
    assert gems("evolve", "-e", "simon", *options, "--resume").status == 0


def test_bounds_on_times_are_said_to_be_needless():
    with pytest.warns(UserWarning, match="every model's times are fitted"):
        evolve("simon", evaluations=1, evolve_times="30%")


def test_a_study_compares_its_settings_chosen_models(tmp_path):
    sweep = ("--sweep", "search.max_size=3,20")
    found = gems("study", "-e", "simon", *sweep, "--jobs", 1, "--out", tmp_path, "--json").json
    small, free = (one["ladder"][one["chosen"]] for one in found["settings"])
    assert small["size"] <= 3 < free["size"]
    assert "depends on the setting" in found["verdict"]
    assert len(list(tmp_path.glob("arms/*/chosen.gems"))) == 2
