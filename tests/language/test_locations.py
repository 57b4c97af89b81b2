"""A model file finds its experiment, and does not say where the user keeps it."""

import shutil
from pathlib import Path

import pytest
from command import gems

from gems_lang import experiment, parse, read, write

TASK = 'extends = "dmts"\nhuman.response_time = {}\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "alice" / "private"
    (folder / "out").mkdir(parents=True)
    (folder / "task.toml").write_text(TASK.format(500))
    monkeypatch.chdir(folder)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder.parent))
    return folder


def printed(*options):
    return gems("run", "-", *options, stdin="(RESPOND-LEFT)").out


def human_time(file, *options, stdin=""):
    ran = gems("run", file, *options, stdin=stdin)
    return ran.out.partition(" ms (human ")[2].partition(" ms")[0] or ran.err


@pytest.mark.parametrize("name", ["m.gems", "out/m.gems", "out/m.json"])
def test_a_written_file_moves_with_its_project(name, project, tmp_path, monkeypatch):
    write([parse("(NIL)")], name, context=experiment(project / "task.toml").context)
    assert "private" not in Path(name).read_text()
    monkeypatch.chdir(tmp_path)
    moved = project.rename(tmp_path / "theirs")
    assert read(moved / name)[0].context.experiment == str(moved / "task.toml")


@pytest.mark.parametrize("name", ["m.gems", "out/m.gems"])
def test_printed_models_can_be_piped_or_saved_anywhere_in_a_project(name, project, monkeypatch):
    text = printed("-e", project / "task.toml")
    assert "private" not in text
    assert human_time("-", stdin=text) == "500"
    Path(name).write_text(text)
    assert human_time(name) == "500"
    monkeypatch.chdir(project.parent)
    assert human_time(project / name) == "500"


def test_from_outside_the_home_folder_its_name_is_not_told(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = printed("-e", project / "task.toml")
    assert "alice" not in text
    assert human_time("-", stdin=text) == "500"


def test_an_experiment_in_doubt_is_never_guessed(project):
    Path("out/m.gems").write_text(printed("-e", "task.toml", "--set", "human.response_time=600"))
    Path("out/task.toml").write_text(TASK.format(900))
    assert "Name its file with -e" in human_time("out/m.gems")
    assert human_time("out/m.gems", "-e", "task.toml") == "600"
    Path("out/task.toml").unlink()
    shutil.move("task.toml", "renamed.toml")
    assert "Name its file with -e" in human_time("out/m.gems")
