import pickle
import shlex
import shutil
from types import SimpleNamespace

import pytest
from command import gems
from reports import SOLVERS, commands_in, files_of, start_file
from searches import TINY, TINY_OPTIONS

from gems_lang.analysis.strategy.decisions import strategies_of
from gems_lang.errors import GemsError
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.files import read
from gems_lang.rewriting.simplify import simplify_all
from gems_lang.scoring.scores import evaluate
from gems_lang.workflows.discover import discover
from gems_lang.workflows.evolve import evolve
from gems_lang.workflows.report import report


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    out = tmp_path_factory.mktemp("discover") / "out"
    task = experiment("dmts", overrides=["search.exclude=['COMPARE-1-3', 'NIL']"])
    return SimpleNamespace(out=out, found=discover(task, start=SOLVERS, out=out, runs=2, **TINY))


def test_the_funnel_counts_what_the_simplifier_gives(made):
    models, funnel = read(made.out / "models.gems"), made.found.funnel
    assert funnel["good"] == len(models) > funnel["full"]
    for level in ("dead", "mask", "full"):
        simplified = {one.program for one in simplify_all(models, level=level)}
        assert funnel[level] == len(simplified)
    assert set(read(made.out / "simplified.gems")) == simplified
    assert funnel["strategies"] == len(set(strategies_of(models))) >= 4


def test_each_strategy_counts_its_models_and_shows_a_good_one(made):
    found = made.found
    every = strategies_of(found.models)
    for one in found.strategies:
        assert one.best.good
        assert one.best.fitness == evaluate(one.best.program).fitness
        assert one.count == every.count(strategies_of([one.best.program])[0])
        assert one.best.fitness <= one.clearest.fitness <= one.best.fitness + 0.01
        assert strategies_of([one.clearest.program]) == strategies_of([one.best.program])
    lowest = min(one.best.fitness for one in found.strategies)
    family = [one for one in found.strategies if 1 in (one.number, one.variant_of)]
    assert min(one.best.fitness for one in family) < lowest + 0.002
    assert f"best fitness is {lowest:.4f}" in found.summary()


def test_simplified_models_note_their_score_strategy_and_sources(made):
    frame, text = made.found.to_frame(), (made.out / "simplified.gems").read_text("utf-8")
    assert frame.sources.sum() == len(made.found.models)
    assert frame.fitness.is_monotonic_increasing
    first = frame.iloc[0]
    assert f"; fitness {first.fitness:.4f}" in text.splitlines()[1]
    assert f"; strategy {first.strategy}, from {first.sources} model" in text.splitlines()[2]


def test_the_report_says_how_to_validate_and_how_to_repeat_it(made, tmp_path, monkeypatch):
    html = made.found.html
    assert "not been validated" in html and "not response time distributions" in html
    [again] = map(shlex.split, commands_in(html))
    assert "Validation needs trial-level data" in html
    assert "search.exclude=['COMPARE-1-3', 'NIL']" in again
    monkeypatch.chdir(tmp_path)
    start_file(tmp_path)
    done = gems(*again[1:], "--out", "again", "--jobs", 2)
    assert done.status == 0, done.err
    assert files_of(tmp_path / "again") == files_of(made.out)
    assert "(human 767 ms)" in done.out and "again/report.html" in done.out.replace("\\", "/")


def test_a_moved_folder_gives_the_same_files_again(made, tmp_path):
    moved = shutil.copytree(made.out, tmp_path / "moved")
    shutil.rmtree(moved / "figures")
    for name in ("report.html", "simplified.gems"):
        (moved / name).unlink()
    printed = gems("report", moved, "--json", "--jobs", 1).json
    assert files_of(moved) == files_of(made.out)
    assert printed["funnel"] == made.found.funnel
    assert {"figures/curves.pdf", "figures/map.svg", "figures/fit.pdf"} <= set(files_of(moved))


def test_a_result_pickles_and_shows_in_a_notebook(made):
    assert pickle.loads(pickle.dumps(made.found)).funnel == made.found.funnel
    assert made.found._repr_html_().count("<") == 2


def test_no_good_model_is_a_result_with_its_reasons(tmp_path):
    done = gems("discover", "--setting", "no-stm", "--runs", 1, *TINY_OPTIONS, "--out", tmp_path)
    assert done.status == 0
    html = (tmp_path / "report.html").read_text("utf-8")
    for text in (done.out, html):
        assert "No good model" in text and "for accuracy" in text
    assert read(tmp_path / "simplified.gems") == []


def test_a_strategy_whose_simplified_forms_are_not_good_is_shown_as_it_evolved():
    padded = f"(PROG2 {SOLVERS[0]} (PROG9 {'(WAIT-25) ' * 9}))"
    task = experiment("dmts", overrides=["fitness.size_target=21", "fitness.size_scale=2"])
    found = discover(task, start=[padded], runs=1, **TINY | {"generations": 0})
    [only] = found.strategies
    assert only.best.good and not only.simplified
    assert not any(one.score.good for one in found.findings.models)
    assert "as evolved" in found.summary() and "as it evolved" in found.html


def test_models_show_their_own_times():
    found = discover(start=SOLVERS[:1], evolve_times="20%", runs=1, **TINY)
    times = dict(found.strategies[0].best.program.times)
    assert f"input {times['input']} ms" in found.summary()
    assert f"input {times['input']} ms" in found.html
    assert "--evolve-times input=80:120" in commands_in(found.html)[-1]


def test_rules_are_checked_first_and_kept_with_the_results(tmp_path):
    rules, out = tmp_path / "my.rules", tmp_path / "out"
    options = "--rules", rules, "--from", start_file(tmp_path), "--out", out, *TINY_OPTIONS
    rules.write_text("misspelt: (INPUT-LFET) => (NIL)")
    refused = gems("discover", *options)
    assert refused.status == 2 and "INPUT-LEFT" in refused.err and not out.exists()
    rules.write_text("swap: (RESPOND-LEFT) => (RESPOND-RIGHT)")
    assert "swap is unsound" in gems("discover", *options, "--generations", 0).err
    rules.unlink()
    assert "swap is unsound" in gems("discover", "--resume", "--out", out, "--jobs", 1).err


def test_a_search_that_was_stopped_is_reported_as_such(tmp_path):
    evolve(start=SOLVERS, out=tmp_path, callback=lambda record: True, **TINY)
    html = report(tmp_path, jobs=1).html
    assert "stopped before its end" in html
    assert commands_in(html)[-1].startswith("gems evolve")


def test_report_needs_a_results_folder(tmp_path):
    with pytest.raises(GemsError, match="not a results folder"):
        report(tmp_path)
