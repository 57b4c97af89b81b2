import importlib
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from readable_models import BLOATED, DECIDES_LAST, FIGURE_5, FIRST, FOREIGN, SECOND

import gems_lang as gems
from gems_lang.rewriting.reading import parse_rules
from gems_lang.rewriting.simplify import simplify_all

ROOT = Path(__file__).parents[1]
SMALL = {"population": 1000, "generations": 40, "seed": 1, "jobs": 1}


@gems.operator
def unchanged(value):
    return value


RESULTS = {
    "score": lambda: gems.evaluate(FIRST),
    "score by condition": lambda: gems.evaluate("(NIL)", "posner"),
    "scores": lambda: gems.evaluate([FIRST, SECOND]),
    "flat scores": lambda: gems.evaluate_flat(["NIL"], [0], [1], gems.experiment()),
    "strategies": lambda: gems.strategies([FIRST, DECIDES_LAST, BLOATED]),
    "clustering": lambda: gems.cluster([FIRST, SECOND, FOREIGN]),
    "equality": lambda: gems.equal(DECIDES_LAST, BLOATED),
    "all times": lambda: gems.equal_for_all_times(DECIDES_LAST, BLOATED, "10%"),
    "timing": lambda: gems.timing(FIRST),
    "sensitivity": lambda: gems.sensitivity(FIRST),
    "fit": lambda: gems.fit_times(FIRST, "10%"),
    "timeline": lambda: gems.timelines(FIRST)[0],
    "simplified": lambda: simplify_all([BLOATED])[0],
    "rewritten": lambda: gems.rewrite(FOREIGN, parse_rules("drop: (MUL ?a ?b) => ?a")),
    "evolution": lambda: gems.evolve("dmts", start=[DECIDES_LAST], **SMALL),
}
TINY = {"population": 50, "generations": 2, "seed": 1, "jobs": 1, "runs": 1}
REPORTS = {
    "discovery": lambda: gems.discover(start=[FIRST], **TINY),
    "study": lambda: gems.study(settings=["base", "no-cmp-1-2"], **TINY),
    "validation": lambda: gems.validate("sternberg", folds=2, seed=1, jobs=1),
    "prediction": lambda: gems.predict([FIRST], "dmts-delays"),
}
OTHER_VALUES = {
    "program": lambda: gems.read(FIGURE_5)[0],
    "bound program": lambda: gems.simplify(BLOATED),
    "node": lambda: FIRST.node,
    "roles": lambda: gems.roles(BLOATED),
    "rules": lambda: parse_rules("drop: (PROG2 ?a ?b) => ?a when dead(?b)"),
    "experiment": lambda: gems.experiment("sternberg"),
}
FAILURES = {
    "one model": lambda: gems.parse("(PROG2 (NIL)"),
    "several models": lambda: gems.evaluate(["(ONE)", "(OTHER)"]),
    "experiment": lambda: gems.experiment("dmts", overrides=["timings.inptu=3"]),
    "key": lambda: gems.experiment().with_timings({"inptu": 3}),
    "rule": lambda: parse_rules("broken: (NIL) => ?unbound"),
    "file": lambda: gems.read("absent.gems"),
}


def copied(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("name", gems.__all__)
def test_every_public_name_is_documented_and_pickles(name):
    value = getattr(gems, name)
    assert value.__doc__
    assert copied(value) is value
    assert re.search(rf"`{name}\b", (ROOT / "docs" / "python.md").read_text("utf-8"))


def test_each_module_in_the_manual_is_the_home_of_its_names():
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    rows = page.partition("| Module | Names |\n|---|---|\n")[2].partition("\n\n")[0].splitlines()
    assert len(rows) > 5
    for row in rows:
        paths, names = (re.findall(r"`([\w.]+)`", cell) for cell in row.split("|")[1:3])
        folder = paths[0].rpartition(".")[0]
        paths = [f"gems_lang.{folder * path.startswith('.')}{path}" for path in paths]
        modules = list(map(importlib.import_module, paths))
        assert [name for name in names if not any(hasattr(one, name) for one in modules)] == []


def test_the_manual_uses_only_public_names():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    assert set(re.findall(r"(?<![\w./-])gems\.([A-Za-z]\w+)", text)) <= set(gems.__all__)


@pytest.mark.parametrize("name", RESULTS)
def test_results_pickle_and_show_as_tables(name):
    result = RESULTS[name]()
    frame, html = result.to_frame(), result._repr_html_()
    assert isinstance(frame, pd.DataFrame)
    assert len(frame)
    assert "<table" in html
    pd.testing.assert_frame_equal(copied(result).to_frame(), frame)


def test_users_names_stay_text_in_a_notebook(tmp_path):
    (tmp_path / "a.toml").write_text('extends = "dmts"\nconditions."<B>" = {}')
    untouched = gems.rewrite(FOREIGN, parse_rules("drop: (MUL ?a ?b) => ?a"))
    for result in (gems.evaluate(FIRST, tmp_path / "a.toml"), untouched):
        assert "&lt;B&gt;" in result._repr_html_()
        assert "<B>" not in result._repr_html_()


@pytest.mark.parametrize("name", REPORTS)
def test_reports_pickle_and_convert_to_tables(name):
    result = REPORTS[name]()
    assert copied(result)._repr_html_() == result._repr_html_()
    assert len(result.to_frame())
    pd.testing.assert_frame_equal(copied(result).to_frame(), result.to_frame())


def test_saved_results_pickle(tmp_path):
    found = gems.evolve(start=[FIRST], out=tmp_path / "saved", **TINY)
    assert copied(gems.load_results(tmp_path / "saved")).evolutions[0].models == found.models


@pytest.mark.parametrize("result", [gems.evaluate, gems.strategies, gems.cluster])
def test_no_models_make_an_empty_table(result):
    assert result([]).to_frame().empty
    assert "<table" in result([])._repr_html_()


@pytest.mark.parametrize("name", OTHER_VALUES)
def test_other_values_pickle(name):
    value = OTHER_VALUES[name]()
    assert repr(copied(value)) == repr(value)


def test_a_model_takes_its_python_operators_along():
    model = gems.parse("(UNCHANGED)").with_context(gems.experiment(operators=[unchanged]).context)
    assert gems.evaluate(copied(model)) == gems.evaluate(model)


@pytest.mark.parametrize("name", FAILURES)
def test_errors_pickle(name):
    with pytest.raises(gems.GemsError) as caught:
        FAILURES[name]()
    error, copy = caught.value, copied(caught.value)
    assert (type(copy), str(copy), copy.place) == (type(error), str(error), error.place)


@pytest.mark.parametrize("command", ["run -", "run --stream", "simplify -", "show -"])
def test_one_model_loads_no_heavy_library(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "gems_lang", *command.split()]
    done = subprocess.run(arguments, input=DECIDES_LAST, text=True, capture_output=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "gems_lang.machine.machine" in loaded
    assert not loaded & {"numpy", "numba", "pandas", "sympy", "matplotlib", "rich", "joblib"}
