import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from command import gems
from searches import LENIENT, SMALL, compare, outputs

from gems_lang.errors import GemsError
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.files import read
from gems_lang.runs.results import load_results, reopen_session
from gems_lang.runs.saving.folder import locked_folder
from gems_lang.scoring.scores import evaluate
from gems_lang.workflows.evolve import evolve

FORMAT_1 = Path(__file__).parents[2] / "data" / "format-1"


def search(out, stop=None, **options):
    options = (
        SMALL
        | {"runs": 2, "jobs": 1, "callback": lambda g: (g.run, g.generation) == stop}
        | options
    )
    return evolve(experiment("dmts", overrides=LENIENT), out=out, **options)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    search(out)
    return outputs(out)


@pytest.mark.parametrize("kind", ["archive", "phased"])
@pytest.mark.parametrize("stop", [(1, 0), (1, 6), (2, 3)])
def test_a_stopped_search_is_readable_and_goes_on_where_it_was(kind, stop, tmp_path):
    search(tmp_path / "whole", search=kind)
    part = search(tmp_path / "out", stop, search=kind)
    (loaded,) = load_results(tmp_path / "out").evolutions
    assert (loaded.runs, loaded.models, loaded.finished) == (part.runs, part.models, False)
    seen = []
    rest = evolve(out=tmp_path / "out", resume=True, jobs=1, callback=seen.append)
    assert len(seen) == 14 - len(part.history)
    assert rest.finished
    assert rest.seconds > part.seconds
    assert outputs(tmp_path / "out") == outputs(tmp_path / "whole")
    assert not list(tmp_path.rglob("*.npz"))


@pytest.mark.parametrize(
    ("arguments", "difference"),
    [
        (["--seed", 4], "seed was 3, and is now 4"),
        (["--population", 200], "population was 100, and is now 200"),
        (["--runs", 3], "runs was 2, and is now 3"),
        (["--search", "phased"], "search was archive, and is now phased"),
        (["--seconds", 1], "seconds was not set, and is now 1.0"),
        (["--setting", "no-stm"], "setting was base, and is now no-stm"),
        (["-e", "posner"], "experiment was dmts, and is now posner"),
        (["--set", *LENIENT, "--set", "timings.input=80"], "timings.input was 100, and is now 80"),
    ],
)
def test_resuming_with_other_options_names_the_difference(arguments, difference, tmp_path):
    search(tmp_path, (1, 2))
    before = outputs(tmp_path)
    ran = gems("evolve", "--resume", "--out", tmp_path, *arguments)
    assert ran.status == 2
    assert difference in ran.err
    assert outputs(tmp_path) == before


def test_resuming_with_other_arms_or_another_command_is_refused(tmp_path):
    compare(out=tmp_path, jobs=1, **SMALL)
    with pytest.raises(GemsError, match=r"settings was \['base', 'timings-1'\]"):
        compare(["base"], out=tmp_path, resume=True)
    assert "gems compare" in gems("evolve", "--resume", "--out", tmp_path).err


@pytest.mark.parametrize("fault", ["version", "checkpoint", "results"])
def test_a_run_that_cannot_be_taken_up_starts_again_with_a_message(fault, whole, tmp_path):
    search(tmp_path, (2, 3))
    checkpoint = tmp_path / "runs" / "2.npz"
    if fault == "version":
        with np.load(checkpoint) as arrays:
            state = dict(arrays)
        np.savez(checkpoint, **state | {"version": np.array("0.0.1")})
    else:
        file = checkpoint if fault == "checkpoint" else checkpoint.with_suffix(".json")
        file.write_bytes(file.read_bytes()[:500])
    with pytest.warns(UserWarning, match="starts again"):
        search(tmp_path, resume=True)
    assert outputs(tmp_path) == whole


@pytest.mark.parametrize("hidden_files_lost", [False, True])
def test_only_force_replaces_results_and_it_spares_other_files(hidden_files_lost, whole, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    search(tmp_path, seed=9, runs=3)
    if hidden_files_lost:
        (tmp_path / ".files").unlink()
    with pytest.raises(GemsError, match="already holds results"):
        search(tmp_path)
    with pytest.raises(GemsError, match="population must"):
        search(tmp_path, force=True, population=0)
    assert load_results(tmp_path).plan.seed == 9
    search(tmp_path, force=True)
    assert outputs(tmp_path) == whole
    assert sorted(os.listdir(tmp_path / "runs")) == ["1.json", "2.json"]  # noqa: PTH208
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("earlier", ["none", "results", "copied results"])
def test_force_spares_files_that_are_only_named_like_results(earlier, whole, tmp_path):
    if earlier != "none":
        search(tmp_path, seed=9)
    if earlier == "copied results":
        (tmp_path / ".files").unlink()
    theirs = ["runs/7.json", "runs/2024-05.npz", "arms/left/runs/1.json", "report.html", ".draft"]
    for name in theirs:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    search(tmp_path, force=True)
    assert outputs(tmp_path) == whole
    assert {(tmp_path / name).read_text() for name in theirs} == {"mine"}


@pytest.mark.parametrize(
    "name", ["runs/1.json", "runs/2.npz", "models.gems", "manifest.json", ".files", ".lock"]
)
@pytest.mark.parametrize("option", ["--force", "--resume", "--json"])
def test_a_file_in_the_way_is_refused_before_the_search(name, option, tmp_path):
    (tmp_path / "runs").mkdir()
    for file in (name, "notes.txt"):
        (tmp_path / file).write_text("notes.txt")
    ran = gems("evolve", "--runs", 2, "--out", tmp_path, option)
    assert ran.status == 2
    assert str(tmp_path / name) in ran.err
    assert "Fitting" not in ran.err
    assert (tmp_path / name).read_text() == (tmp_path / "notes.txt").read_text() == "notes.txt"


def test_a_copy_without_hidden_files_can_be_resumed_and_then_reported(tmp_path):
    options = ("--out", tmp_path, "--jobs", 1)
    assert gems("discover", "--population", 20, "--generations", 1, *options).status == 0
    (tmp_path / ".files").unlink()
    with reopen_session(load_results(tmp_path)) as session:
        session.write_text("history.csv", "")
    assert gems("report", *options[1:]).status == 0


def test_files_of_the_user_are_not_overwritten(tmp_path):
    search(tmp_path / "b")
    (tmp_path / "b" / "table.csv").write_text("mine")
    with reopen_session(load_results(tmp_path / "b")) as session:
        with pytest.raises(GemsError, match="left alone"):
            session.write_text("table.csv", "theirs")
        with pytest.raises(GemsError, match="outside"):
            session.write_text("../escaped", "theirs")
    assert (tmp_path / "b/table.csv").read_text() == "mine"


def test_two_commands_cannot_write_one_folder(tmp_path):
    with locked_folder(tmp_path):
        ran = gems("evolve", "--out", tmp_path, "--force")
    assert ran.status == 2
    assert "another gems command" in ran.err


@pytest.mark.parametrize("writes", [3, 4, 5])
def test_a_full_disk_is_a_clear_error_that_loses_nothing(writes, whole, tmp_path, monkeypatch):
    room = iter(range(writes))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(GemsError, match=r"No space left.*--resume"):
        patch.setattr(os, "fsync", fsync)
        search(tmp_path)
    assert load_results(tmp_path).evolutions[0].models
    assert not (tmp_path / ".draft").exists()
    search(tmp_path, resume=True)
    assert outputs(tmp_path) == whole


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 3}, "newer gems-lang"), ({"arms": [1]}, "damaged"), ({"seed": None}, "damaged")],
)
def test_a_manifest_that_cannot_be_read_is_refused(change, message, tmp_path):
    data = json.loads((FORMAT_1 / "results" / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(data | change))
    with pytest.raises(GemsError, match=message):
        load_results(tmp_path)


def test_format_1_still_opens(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "results", tmp_path / "results")
    results = load_results(folder)
    (found,) = results.evolutions
    assert (results.plan.command, found.seed, found.finished) == ("evolve", 1, True)
    assert (len(found.runs), found.experiment.origin.setting) == (2, "timings-1")
    assert list(found.models) == read(folder / "models.gems")
    assert evaluate(found.models).fitness == pytest.approx(found.fitness, abs=1e-12)
    assert gems("evolve", "--resume", "--out", folder, "--json").json["good"] == len(found.models)
    assert read(folder / "models.gems") == list(found.models)
    scores = gems("run", FORMAT_1 / "models.gems", "--json").json
    assert [score["response_time"] for score in scores] == [770, 200]
