import json

import pytest

from gems_lang.cli.app import main
from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.load import experiment


@pytest.fixture
def gems(capsys):
    def gems(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return gems


def test_list(gems):
    assert [line.split()[0] for line in gems("list")[1].splitlines()] == bundled_names()
    assert [one["name"] for one in json.loads(gems("list", "--json")[1])] == bundled_names()
    status, out, _ = gems("list", "-e", "dmts", "--setting", "timings-1")
    assert status == 0
    assert "fitness-abc" in out
    assert "10 ms (input)" in out


def test_a_new_file_checks_and_is_not_overwritten(gems, tmp_path):
    path = tmp_path / "mine.toml"
    assert gems("new", path)[0] == 0
    status, out, err = gems("check", path)
    assert status == 0
    assert all(part in out for part in ("570.0 ms", "middle on screen", "sides left, middle right"))
    assert "base, fast-eyes" in err
    assert len(json.loads(gems("check", path, "--json")[1])["conditions"]) == 2
    path.write_text("mine")
    assert gems("new", path)[0] == 2
    assert path.read_text() == "mine"
    assert gems("new", path, "--force")[0] == 0


@pytest.mark.parametrize("name", bundled_names())
def test_a_copy_of_a_bundled_experiment_is_the_same(gems, tmp_path, name):
    path = tmp_path / "copy.toml"
    gems("new", path, "-e", name)
    assert gems("check", path)[0] == 0
    assert experiment(path).trials == experiment(name).trials


def test_check_finds_a_mistake_in_any_setting(gems, write):
    status, out, err = gems("check", write('extends = "dmts"\n[settings.odd]\nstm_slot = 2'))
    assert (status, out) == (2, "")
    assert "task.toml:3:1: settings.odd.stm_slot: unknown key. Did you mean stm_slots?" in err


def test_help_names_no_type_beside_a_flag(gems):
    _, shown, _ = gems("check", "--help")
    assert "--all-trials" in shown and "<bool>" not in shown
