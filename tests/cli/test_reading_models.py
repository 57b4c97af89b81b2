from pathlib import Path

import pytest
from command import gems
from readable_models import BLOATED, DECIDES_LAST, FIGURE_5, FIRST, FOREIGN, SECOND

from gems_lang.language.reading.parsing import parse_all

REFUSED = sorted((Path(__file__).parents[1] / "data" / "inputs" / "refused").iterdir())
TIMINGS_1 = f"; gems: setting=timings-1\n{SECOND}"


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("style", [[], ["--one-line"], ["--calls"], ["--json"]])
def test_show_prints_a_model_file_that_keeps_each_context(style):
    models = parse_all(gems("show", FIGURE_5, "-", *style, stdin=TIMINGS_1).out)
    assert models == [FIRST, SECOND, SECOND]
    assert [model.context and model.context.setting for model in models] == [
        None,
        None,
        "timings-1",
    ]


def test_show_as_pseudocode():
    out = gems("show", FIGURE_5, "-", "--pseudocode", "--model", 3, stdin=TIMINGS_1).out
    assert "setting=timings-1\nModel 3\n    repeat 5 times:" in out
    assert gems("show", FIGURE_5, "--pseudocode", "--json").status == 2


@pytest.mark.parametrize("command", ["show", "trace", "strategies", "cluster", "draw --out a.svg"])
def test_bad_files_are_refused_and_empty_ones_are_not(command):
    for file in REFUSED:
        result = gems(*command.split(), file)
        assert (result.status, result.out) == (2, "")
        assert f"{file.name}:" in result.err
    assert gems(*command.split(), "-").status == 0


@pytest.mark.parametrize("command", ["show", "show --pseudocode", "cluster", "draw --out a.svg"])
def test_foreign_operators_need_the_option(command):
    refused = gems(*command.split(), "-", stdin=FOREIGN)
    assert (refused.status, "--any-operators" in refused.err) == (2, True)
    result = gems(*command.split(), "-", "--any-operators", stdin=FOREIGN)
    assert "MUL" in (result.out or Path("a.svg").read_text())


def test_trace_shows_marks_and_the_chosen_trial():
    out = gems("trace", "-", "--model", 2, "--trial", 2, stdin=f"(NIL) {BLOATED}").out
    assert "1 dead" in out
    assert "Trial 2: target A, left B, right A" in out
    assert "Trial 1" not in out
    assert "there are 2 trials" in gems("trace", FIGURE_5, "--trial", 3).err
    assert gems("trace", FIGURE_5, "--model", 0).status == 2


def test_trace_keeps_a_large_experiment_short():
    assert gems("trace", "-", "-e", "sternberg", stdin="(NIL)").out.count("\nTrial ") == 2


def test_trace_as_json():
    data = gems("trace", FIGURE_5, "--json").json
    assert [trial["response_time"] for trial in data["trials"]] == [825, 710]
    assert [node["role"] for node in data["nodes"]].count("masked") == 3


def test_strategies_follow_each_files_setting():
    groups = gems("strategies", FIGURE_5, "-", "--json", stdin=f"{TIMINGS_1} {SECOND}").json
    assert [(group["count"], group["members"]) for group in groups] == [
        (2, [2, 3]),
        (1, [0]),
        (1, [1]),
    ]
    assert groups[0]["best"]["response_time"] == 755
    assert "Decides last" in gems("strategies", "-", stdin=DECIDES_LAST).out


def test_cluster_compares_files_and_saves_figures():
    Path("a.gems").write_text(f"{FIRST}\n" * 3)
    Path("b.gems").write_text(f"{SECOND}\n" * 2)
    figures = ("--out", "map.svg", "--heat-map", "heat.pdf")
    data = gems("cluster", "a.gems", "b.gems", "--json", *figures).json
    assert data["labels"] == [0, 0, 0, 1, 1]
    assert data["files"]["against_rest"] == [1, 1]
    assert "a (3)" in Path("map.svg").read_text()
    assert "already exists" in gems("cluster", "a.gems", *figures).err
    assert "between files" in gems("cluster", "a.gems", "a.gems").out


def test_draw_pairs_models_and_spares_existing_files():
    assert gems("draw", FIGURE_5, "--out", "a.svg", "--simplified", "--mark").status == 0
    assert "Model 2, after" in Path("a.svg").read_text()
    assert "already exists" in gems("draw", FIGURE_5, "--out", "a.svg").err
    assert ".svg, .png, .pdf, .dot" in gems("draw", FIGURE_5, "--out", "a.jpg").err
    assert "one for each" in gems("draw", FIGURE_5, "--out", "b.svg", "--after", "-").err
