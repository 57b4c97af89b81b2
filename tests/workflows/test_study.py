import csv
import shlex
import shutil
from statistics import fmean
from types import SimpleNamespace

import pytest
from command import gems
from reports import FORMULA, SOLVERS, TAG, awkward_experiment, commands_in, files_of, start_file
from searches import TINY, TINY_OPTIONS
from shorthand import silhouette

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_humans
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.files import read
from gems_lang.scoring.scores import evaluate
from gems_lang.workflows.study import study


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    task, out = awkward_experiment(folder), folder / "out"
    task.write_text(task.read_text("utf-8") + "[settings.hopeless]\nfitness.good = 0.001\n")
    return SimpleNamespace(out=out, task=task, found=study(task, start=SOLVERS, out=out, **TINY))


def test_the_first_setting_has_five_runs_and_each_has_its_models(made):
    evolutions = made.found.evolutions
    runs = {name: len(one.runs) for name, one in evolutions.items()}
    assert runs == {"base": 5, TAG: 1, FORMULA: 1, "hopeless": 1}
    files = sorted(made.out.glob("arms/*/models.gems"))
    for file, one in zip(files, evolutions.values(), strict=True):
        assert tuple(read(file)) == one.models


def test_table_1_sums_up_each_settings_models(made):
    table = made.found.to_frame().set_index("setting")
    fitness = evaluate(made.found.evolutions["base"].models).fitness
    assert len(fitness) > 50
    for own, columns in ((fitness, table.columns[:5]), (fitness[:50], table.columns[5:])):
        expected = [len(own), own.min(), own.max(), own.mean(), own.std(ddof=1)]
        assert list(table.loc["base", columns]) == pytest.approx(expected)
    assert table.loc["hopeless", "good"] == 0
    assert "hopeless has no good model" in made.found.html


def test_tables_2_and_3_compare_the_top_fifties(made):
    tables, evolutions = made.found.tables, made.found.evolutions
    base, tag, formula = (evolutions[name].models[:50] for name in ("base", TAG, FORMULA))
    assert tables["table-2"].rows[0] == ("base", pytest.approx(silhouette([base, tag + formula])))
    pairs = [silhouette([base, other]) for other in (tag, formula)]
    assert tables["table-3"].rows[0][1:] == pytest.approx([1, *pairs])
    assert len(tables["table-3"].rows) == 3


def test_repeated_runs_are_compared_as_settings_are(made):
    runs = [run.models[:50] for run in made.found.evolutions["base"].runs]
    repeats = fmean(silhouette([runs[i], runs[j]]) for j in range(5) for i in range(j))
    assert made.found.tables["runs"].rows[0][:3] == ("base", 5, pytest.approx(repeats))
    assert f"one setting have {repeats:.2f}" in made.found.verdict


def test_every_good_model_counts_under_one_strategy(made):
    frame = made.found.tables["strategies"].to_frame()
    for name, one in made.found.evolutions.items():
        assert frame[name].sum() == len(one.models)


def test_names_stay_text_in_every_file(made):
    with (made.out / "tables/table-3.csv").open(encoding="utf-8") as file:
        assert next(csv.reader(file)) == ["setting", "base", TAG, f"'{FORMULA}"]
    for name, data in files_of(made.out).items():
        if name.endswith((".html", ".svg", ".md", ".tex")):
            assert TAG.encode() not in data, name


def test_a_study_needs_only_its_folder_to_resume_or_report(made, tmp_path):
    moved = shutil.copytree(made.out, tmp_path / "moved")
    made.task.unlink()
    for command in (["report", moved], ["study", "--resume", "--out", moved]):
        shutil.rmtree(moved / "tables")
        done = gems(*command, "--jobs", 1)
        assert done.status == 0 and "Table 3" in done.out, done.err
        for name, data in files_of(made.out).items():
            if name.endswith(".gems"):
                scores = (evaluate(read(folder / name)).fitness for folder in (moved, made.out))
                assert list(next(scores)) == list(next(scores))
            else:
                assert (moved / name).read_bytes() == data


def test_a_sweep_crosses_settings_and_its_report_repeats_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = study(
        settings={"base": 2, "time-rt": 1},
        sweep={"timings.stm": [30, 70]},
        start=start_file(tmp_path),
        **TINY | {"generations": 1},
    )
    arms = [(e.experiment.timings["stm"], len(e.runs)) for e in found.evolutions.values()]
    assert arms == [(30, 2), (70, 2), (30, 1), (70, 1)]
    assert found.evolutions["time-rt, timings.stm=70"].experiment.fitness.time_scale == 100
    again = gems(*shlex.split(commands_in(found.html)[-1])[1:], "--json", "--jobs", 1).json
    assert again["tables"] == found.to_json()["tables"]


def test_a_study_with_no_good_model_has_its_rows(tmp_path):
    printed = gems("study", "--settings", "no-stm", *TINY_OPTIONS, "--out", tmp_path, "--json").json
    assert [row["good"] for row in printed["tables"]["table-1"]] == [0]
    assert "No setting gave a good model" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--settings", "timing-1"], "timings-1"),
        (["--settings", "base,base"], "listed twice"),
        (["--settings", "base:0"], "whole number"),
        (["--settings", "base:x"], "whole number"),
        (["--sweep", "timings.stm"], "KEY=VALUE,VALUE"),
        (["--sweep", "timings.stn=1,2"], "stm"),
        (["--sweep", "timings.stm=1", "--sweep", "timings.stm=2"], "swept twice"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(options, message, tmp_path):
    done = gems("study", *options, "--out", tmp_path / "out")
    assert done.status == 2 and message in done.err
    assert not (tmp_path / "out").exists()


def test_changes_made_in_python_are_never_dropped():
    changed = with_humans(experiment("dmts"), {"all": {"accuracy": 0.8, "response_time": 500}})
    with pytest.raises(GemsError, match="has been changed"):
        study(changed, **TINY)
