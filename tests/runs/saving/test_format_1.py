"""Folders that version 0.1.0 wrote, beside what it printed for them."""

import json
import tarfile
from pathlib import Path

import pytest
from command import gems

from gems_lang import evaluate, evolve, load_results, read

ARCHIVE = Path(__file__).parents[2] / "data" / "format-1" / "folders.tar.xz"
# Version 0.1.0 charged these for their pattern across conditions, so only their fitness has moved.
WITH_CONDITIONS = ("conditions", "validate", "individuals")


@pytest.fixture(params=["discover", "timed", "study", *WITH_CONDITIONS])
def folder(request, tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / request.param


def test_each_model_keeps_its_scores(folder):
    keys = ["program", "times", "accuracy", "response_time"]
    keys += [] if folder.name in WITH_CONDITIONS else ["fitness"]
    pairs = [
        pair
        for file in folder.rglob("*.gems")
        for pair in zip(
            gems("run", file, "--json").json,
            json.loads(Path(f"{file}.scores").read_bytes()),
            strict=True,
        )
    ]
    assert pairs
    for now, then in pairs:
        assert [now.get(key) for key in keys] == [pytest.approx(then.get(key)) for key in keys]


def test_the_runs_open_whole(folder):
    results = load_results(folder)
    assert any(one.models for one in results.evolutions)
    for found, arm in zip(results.evolutions, results.plan.folders, strict=True):
        then = json.loads((folder / arm / "models.gems.scores").read_bytes())
        assert found.finished
        assert list(found.models) == read(folder / arm / "models.gems")
        assert list(found.fitness) == pytest.approx([score["fitness"] for score in then])
        assert len(found.history) == len((folder / arm / "history.csv").read_text().split()) - 1


def test_it_resumes_with_the_same_models_and_gives_a_report(folder):
    def models():
        return {file: read(file) for file in folder.rglob("models.gems")}

    before, command = models(), load_results(folder).plan.command
    for arguments in ([command, "--resume", "--out"], ["report"]):
        ran = gems(*arguments, folder, "--jobs", 1)
        assert ran.status == 0, ran.err
    assert models() == before
    assert "/tmp/study" not in (folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize("folder", ["conditions"], indirect=True)
def test_new_runs_are_ranked_with_old_ones_by_one_fitness(folder):
    [before] = load_results(folder).evolutions
    assert list(before.fitness) != pytest.approx(list(evaluate(before.models).fitness))
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["request"]["runs"] = manifest["arms"][0]["runs"] = 2
    (folder / "manifest.json").write_text(
        json.dumps(manifest | {"command": "evolve", "parameters": {}})
    )
    resumed = evolve(out=folder, resume=True, jobs=1)
    for found in (resumed, *load_results(folder).evolutions):
        assert len(found.runs) == 2 and set(before.models) <= set(found.runs[0].models)
        assert list(found.fitness) == pytest.approx(list(evaluate(found.models).fitness))
