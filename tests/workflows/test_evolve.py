import pickle

import numpy as np
import pandas as pd
import pytest
from command import gems
from searches import LENIENT, SMALL, compare, outputs

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_humans
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.files import read
from gems_lang.runs.results import load_results
from gems_lang.scoring.scores import evaluate
from gems_lang.workflows.evolve import evolve

QUICK = ("--population", 100, "--generations", 6, "--seed", 3)
EASY = ("--set", *LENIENT)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lenient(setting="base"):
    return experiment("dmts", setting, LENIENT)


@pytest.mark.parametrize("search", ["archive", "phased"])
def test_models_are_distinct_good_and_best_first(search, tmp_path):
    found = evolve(lenient(), search=search, runs=3, jobs=1, **SMALL)
    scores = evaluate(found.models)
    assert set(found.models) == {model for run in found.runs for model in run.models}
    assert len(set(found.models)) == len(found.models) > 1
    assert scores.good.all()
    assert scores.fitness.tolist() == sorted(scores.fitness) == list(found.fitness)
    assert found.best.fitness == min(run.history[-1].best_fitness for run in found.runs)
    assert len({run.history for run in found.runs}) == 3
    assert (found.evaluations, found.finished) == (3 * 700, True)
    assert found.history.groupby("run").size().to_dict() == {1: 7, 2: 7, 3: 7}
    assert len(found.to_frame()) == len(found.models)
    assert "<table" in found._repr_html_()
    assert pickle.loads(pickle.dumps(found)).models == found.models
    assert not list(tmp_path.iterdir())


def test_a_drawn_seed_is_recorded():
    first = evolve(lenient(), population=50, generations=2)
    again = evolve(lenient(), population=50, generations=2, seed=first.seed)
    assert again.runs[0].history == first.runs[0].history


def test_the_callback_sees_each_generation_and_can_stop_the_search():
    seen = []
    found = evolve(lenient(), callback=lambda g: seen.append(g) or g.generation == 3, **SMALL)
    assert [(g.run, g.generation) for g in seen] == [(1, 0), (1, 1), (1, 2), (1, 3)]
    assert (found.evaluations, found.finished) == (400, False)
    assert found.models


def test_a_misspelt_or_mistyped_option_is_refused():
    with pytest.raises(GemsError, match="Did you mean generations"):
        evolve(generation=3)
    with pytest.raises(GemsError, match="seconds must be a number"):
        evolve(seconds="3")


def test_numpy_numbers_count_as_python_ones(tmp_path):
    plain = SMALL | {"evaluations": 500, "runs": 2, "jobs": 1}
    evolve(lenient(), out="plain", **plain)
    evolve(lenient(), out="numpy", **{name: np.int16(value) for name, value in plain.items()})
    assert outputs(tmp_path / "numpy") == outputs(tmp_path / "plain")


def test_arms_get_streams_and_safe_folders_of_their_own(tmp_path):
    from gems_lang.runs.request import Request
    from gems_lang.runs.session import open_session

    request = Request.of({"out": "out", "jobs": 1, **SMALL})
    names = ["../up", "a/b", "A:b", "…", "x" * 300]
    with open_session("test", request, [request.arm(n, lenient()) for n in names]) as session:
        found = session.search()
    assert len({one.runs[0].history for one in found}) == 5
    assert len(list(tmp_path.glob("out/arms/*/models.gems"))) == 5
    assert [one.name for one in load_results("out").evolutions] == names
    with pytest.raises(GemsError, match="base is listed twice"):
        compare(["base", "base"])


def test_the_command_names_the_task_and_writes_models_that_need_no_options(tmp_path):
    ran = gems("evolve", "--setting", "timings-1", *EASY, *QUICK, "--json")
    (folder,) = (tmp_path / "results").iterdir()
    assert all(words in ran.err for words in ("dmts", "timings-1", "95.7%", "767", "seed 3"))
    scores = gems("run", folder / "models.gems", "--json").json
    assert (ran.json["good"], ran.json["best"]) == (len(scores), scores[0])
    assert ran.json["evaluations"] == 700
    assert ran.json["seconds"] > 0
    assert pd.read_csv(folder / "history.csv").generation.tolist() == list(range(7))


def test_finding_nothing_is_a_result_with_its_reasons():
    ran = gems("evolve", "-e", "posner", "--population", 2, "--generations", 0, "--seed", 1,
               "--set", "fitness.good=0.001", "--search", "archive", "--out", "out")  # fmt: skip
    assert ran.status == 0
    assert "No good model was found" in ran.out
    assert "for accuracy" in ran.out
    assert "fitness.objective=evidence" in ran.out
    assert read("out/models.gems") == []
    assert gems("evolve", "--resume", "--out", "out", "--json").json["best"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--search", "phasd"], "Did you mean phased"),
        (["--population", 1], "population must"),
        (["--seconds", "nan"], "seconds must"),
        (["--runs", 0], "runs must"),
        (["--jobs", 0], "jobs must"),
        (["--seed", -1], "seed must"),
        (["--grammar", "missing"], "no such file"),
        (["--grammar", "odd.grammar"], "INPUT-LEFT"),
        (["--from", "odd.gems"], "INPUT-LEFT"),
        (["--from", "empty.gems"], "no models"),
        (["--from", "wait.gems", "--grammar", "small.grammar"], "outside the search grammar"),
        (["--evolve-times", "imput=20%"], "input"),
        (["--scheduler", "tpc://127.0.0.1:1"], "tcp://HOST:PORT"),
        (["--resume"], "--out"),
        (["--resume", "--out", "typo"], "no such folder"),
        (["--resume", "--force", "--out", "out"], "not both"),
        (["--out", "odd.gems"], "this is a file"),
    ],
)
def test_bad_options_are_refused_before_any_folder_is_made(arguments, message, tmp_path):
    (tmp_path / "odd.grammar").write_text("<m> ::= (INPUT-LFET)")
    (tmp_path / "small.grammar").write_text("<m> ::= (INPUT-LEFT)")
    (tmp_path / "odd.gems").write_text("(INPUT-LFET)")
    (tmp_path / "wait.gems").write_text("(WAIT-25)")
    (tmp_path / "empty.gems").write_text("")
    ran = gems("evolve", *arguments)
    assert ran.status == 2
    assert message in ran.err
    assert not any(path.is_dir() for path in tmp_path.iterdir())


def test_the_grammar_and_starting_models_outlive_their_files(tmp_path):
    grammar, start = tmp_path / "own.grammar", tmp_path / "start.gems"
    grammar.write_text("<m> ::= (RESPOND-*) | (WAIT-1000) | (PROG2 <m> <m>)")
    model = "(PROG2 (PROG2 (WAIT-1000) (WAIT-1000)) (RESPOND-LEFT))"
    start.write_text(f"; gems: setting=timings-2 set={LENIENT[0]}\n{model}")
    given = {"grammar": grammar, "start": start, **SMALL}
    whole = evolve(**given)
    evolve(**given, out="out", callback=lambda record: record.generation == 2)
    grammar.unlink()
    start.unlink()
    assert gems("evolve", "--resume", "--out", "out").status == 0
    models = read("out/models.gems")
    assert tuple(models) == whole.models
    assert models[0].context.setting == "timings-2"
    assert whole.runs[0].history[0].best_fitness <= evaluate(model, whole.experiment).fitness
    allowed = {"PROG2", "WAIT-1000", "RESPOND-LEFT", "RESPOND-RIGHT"}
    assert {name for model in models for name in model.names} <= allowed


def test_evolved_times_survive_the_files():
    ran = gems("evolve", *EASY, *QUICK, "--evolve-times", "input=80:120", "--out", "out", "--json")
    assert 80 <= ran.json["best"]["times"]["input"] <= 120
    assert gems("run", "out/models.gems", "--json").json[0] == ran.json["best"]
    assert list(load_results("out").evolutions[0].models) == read("out/models.gems")


def test_a_moved_folder_needs_no_experiment_file_and_keeps_its_settings(tmp_path):
    own = tmp_path / "own.toml"
    own.write_text('extends = "dmts"\nhuman.response_time = 500\nfitness.good = 0.6\n')
    choice = ("-e", own, "--setting", "timings-1", "--set", "timings.stm=9")
    best = gems("evolve", *choice, *QUICK, "--out", "out", "--json").json["best"]
    other = gems("run", "out/models.gems", *choice[:2], "--json").json
    own.unlink()
    (tmp_path / "out").rename("moved")
    assert gems("run", "moved/models.gems", "--json").json[0] == best
    assert gems("run", "moved/models.gems", "--setting", "base", "--set", "timings.stm=50",
                "--json").json == other  # fmt: skip
    before = outputs(tmp_path / "moved")["history.csv"]
    assert gems("evolve", "--resume", "--out", "moved", "--json").json["best"] == best
    assert gems("run", "moved/models.gems", "--json").json[0] == best
    assert outputs(tmp_path / "moved")["history.csv"] == before


def test_models_of_an_experiment_derived_in_python_score_the_same_from_their_file():
    trials = pd.DataFrame({"correct": [1, 1, 0, 1], "response_time": [400, 500, None, 650]})
    found = evolve(with_humans(lenient("timings-1"), trials), out="out", **SMALL)
    assert evaluate(read("out/models.gems")).fitness.tolist() == list(found.fitness)
