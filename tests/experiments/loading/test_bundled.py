import json
import pickle
import subprocess
import sys

import pytest

from gems_lang.errors import GemsError
from gems_lang.experiments import effects
from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.loading.saving import from_dict, to_dict
from gems_lang.experiments.operators.names import operator_named
from gems_lang.scoring.scores import evaluate


@pytest.mark.parametrize("name", bundled_names())
def test_every_setting_validates_and_survives_saving(name):
    for setting in experiment(name).settings:
        loaded = experiment(name, setting)
        saved = from_dict(json.loads(json.dumps(to_dict(loaded), allow_nan=False)))
        for copy in (saved, pickle.loads(pickle.dumps(loaded))):
            assert vars(copy) == vars(loaded)
        assert len(loaded.trials) <= 60
        assert loaded.definition["human"]["credit"]


def test_dmts_is_the_papers_task():
    dmts = experiment()
    (condition,) = dmts.conditions
    assert condition.windows == ((0, 1000), (1500, 3500), (1500, 3500))
    assert (condition.response_opens, condition.origin, condition.limit) == (1500, 1500, 10_000)
    assert [trial.weight for trial in dmts.trials] == [30, 30]
    assert [trial.weight for trial in experiment(overrides=["fold=false"]).trials] == [1] * 60
    assert len(dmts.settings) == 7
    assert dmts.fitness.time_scale == 767
    assert experiment(setting="timings-1").timings["syntax"] == 50
    assert experiment(setting="no-stm").search.exclude == ("PUT-STM",)


def test_published_picture_one_is_true():
    published = experiment("dmts-published")
    assert sorted(trial.weight for trial in published.trials) == [5, 5, 5, 5, 20, 20]
    assert published.code(1) == 1
    assert [published.item(published.code(item)) for item in (1, 2, 0, -2.5)] == [1, 2, 0, -2.5]
    assert published.item(0) is None


def test_sternberg_crosses_with_the_answer():
    crossed = experiment("sternberg", overrides=["pool=[]"])
    assert [one.name for one in crossed.conditions[:2]] == ["size-1-present", "size-1-absent"]
    assert {(t.condition % 2, t.correct) for t in crossed.trials} == {(0, 1), (1, 2)}
    assert {one.human.accuracy for one in crossed.conditions} == {None}


def test_unfolded_sternberg_is_refused():
    with pytest.raises(GemsError, match="more than 100,000 distinct trials"):
        experiment("sternberg", overrides=["fold=false", 'keep=["size-6"]'])


def test_operator_families():
    sternberg = experiment("sternberg")
    assert operator_named(sternberg, "WAIT-SCAN").time == "scan"
    assert operator_named(sternberg, "WAIT-0").time == 0
    assert operator_named(sternberg, "PROG7").arity == 7
    assert operator_named(sternberg, "DOTIMES-4").count == 4
    assert operator_named(sternberg, "FOR-EACH-DIGIT").effect == effects.FOR_EACH
    assert "INPUT-DIGIT" not in sternberg.operators


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("COMPARE-1-4", "STM has 3 slots"),
        ("ACCESS-STM-9", "STM has 3 slots"),
        ("COMPARE-2-1", "Did you mean COMPARE-1-2"),
        ("INPUT-LFET", "Did you mean INPUT-LEFT"),
    ],
)
def test_unknown_operators_get_a_hint(name, hint):
    with pytest.raises(GemsError, match=hint):
        operator_named(experiment(), name)


def test_bundled_experiments_load_no_heavy_library():
    script = (
        "import sys; from gems_lang.experiments.loading.load import *\n"
        "[experiment(name) for name in bundled_names()]\n"
        "print({'numpy', 'pandas', 'scipy', 'pydantic', 'bs4'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


ANSWER = "(IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT))"


def test_the_plain_strategy_errs_like_people():
    def plain(wait):
        return f"(PROGN (INPUT-TARGET) (PUT-STM) ({wait}) (INPUT-LEFT) (PUT-STM) {ANSWER})"

    assert evaluate(plain("WAIT-1500"), "dmts-lapses").accuracy == pytest.approx(0.957)
    delays = experiment("dmts-delays")
    found = [one.accuracy for one in evaluate(plain("WAIT-FOR-LEFT"), delays).conditions]
    assert found == pytest.approx([one.human.accuracy for one in delays.conditions], abs=0.005)
