import math
import pickle
import subprocess
import sys
from statistics import fmean

import numpy as np
import pytest
from command import gems as command

import gems_lang as gems
from gems_lang.machine.backends.backend import PLAIN, compiled

PLAIN_MODEL = """(PROGN (INPUT-TARGET) (PUT-STM) (WAIT-1300) (INPUT-LEFT) (PUT-STM)
    (IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT)) (WAIT-457))"""
BACKENDS = pytest.mark.parametrize("backend", [lambda: PLAIN, compiled], ids=["plain", "compiled"])


def test_one_model_and_a_batch_agree():
    models = [gems.parse(PLAIN_MODEL), gems.parse("(NIL)")]
    batch = gems.evaluate(models)
    assert batch.fitness.tolist() == [gems.evaluate(model).fitness for model in models]
    assert batch.size.tolist() == [11, 1]
    assert batch.good.tolist() == [True, False]
    assert list(batch.to_frame()["program"]) == [str(model) for model in models]
    assert len(gems.evaluate([])) == 0


def test_flat_arrays_score_like_programs():
    model, task = gems.parse(PLAIN_MODEL), gems.experiment()
    names = sorted(set(model.names))
    codes = [names.index(name) for name in model.names] * 2
    scores = gems.evaluate_flat(names, codes, [11, 11], task)
    assert scores.fitness.tolist() == [gems.evaluate(model).fitness] * 2
    for bad_codes, sizes in [
        (codes, [10, 12]),
        (codes, [11]),
        ([99], [1]),
        ([0.5], [1]),
        ([], [0]),
    ]:
        with pytest.raises(gems.GemsError):
            gems.evaluate_flat(names, bad_codes, sizes, task)


def test_a_batch_may_use_more_operators_than_a_table_holds():
    models = [gems.parse(f"(WAIT-{1500 + ms})") for ms in range(17_000)]
    assert np.array_equal(gems.evaluate(models).response_time, np.minimum(np.arange(17_000), 8500))


def test_own_times_replace_the_experiments():
    slow = gems.parse(f"; gems: times output=200\n{PLAIN_MODEL}")
    scores = gems.evaluate([slow, gems.parse(PLAIN_MODEL)], gems.experiment())
    assert scores.response_time.tolist() == [827, 767]


FLAT = {
    "posner": """(PROGN (WAIT-700)
        (IF (PROG2 (INPUT-LEFT) (IS-PROBE)) (RESPOND-LEFT) (RESPOND-RIGHT)) (WAIT-100))""",
    "sternberg": """(PROGN (FOR-EACH-DIGIT (PUT-STM)) (WAIT-FOR-PROBE) (INPUT-PROBE)
        (IF (SCAN-AT-ONCE) (RESPOND-PRESENT) (RESPOND-ABSENT)) (WAIT-446))""",
    "choice": """(PROGN (INPUT-RIGHT) (PUT-STM) (INPUT-LEFT) (PUT-STM)
        (IF (GREATER-1-2) (RESPOND-LEFT) (RESPOND-RIGHT)) (WAIT-1150))""",
}


@pytest.mark.parametrize("name, flat", FLAT.items(), ids=FLAT)
def test_a_flat_model_misses_the_effect_and_pays_only_the_papers_three_terms(name, flat):
    task = gems.experiment(name, overrides=["fitness.objective=papers"])
    declared = gems.evaluate(flat, task)
    assert declared.accuracy > 0.8
    assert len({round(condition.response_time) for condition in declared.conditions}) == 1
    assert not declared.effects[0].matched
    conditions, scale = declared.conditions, task.fitness.time_scale
    accuracy = [abs(one.accuracy / one.human_accuracy - 1) for one in conditions]
    time = [math.tanh(abs(c.response_time - c.human_response_time) / scale / 2) for c in conditions]
    size = math.tanh(abs(declared.size - 10) / 50 / 2)
    assert declared.fitness == pytest.approx(0.7 * fmean(accuracy) + 0.2 * fmean(time) + 0.1 * size)


@pytest.mark.parametrize(
    ("name", "overrides", "objective"),
    [
        ("dmts", [], "papers"),
        ("dmts-lapses", [], "papers"),
        ("dmts-delays", [], "evidence"),
        ("posner", [], "evidence"),
        ("sternberg", ["factors.size=[6]"], "evidence"),
        ("posner", ["fitness.time=0.3"], "papers"),
    ],
)
def test_the_default_objective(name, overrides, objective):
    assert gems.experiment(name, overrides=overrides).objective == objective


def test_flat_programs_take_an_experiment_by_its_name():
    flat = gems.evaluate_flat(["RESPOND-LEFT"], [0], [1], "dmts-delays")
    assert flat.fitness[0] == pytest.approx(gems.evaluate("(RESPOND-LEFT)", "dmts-delays").fitness)


def test_unknown_operators_are_refused_with_their_places():
    done = command(
        "run", "-", stdin="(NIL)\n(PROG2 (INPUT-LFET) (NIL))\n(COMPARE-1-4)\n(NIL (NIL))"
    )
    assert (done.status, done.out) == (2, "")
    assert "<stdin>:2:9: unknown operator INPUT-LFET. Did you mean INPUT-LEFT?" in done.err
    assert "STM has 3 slots" in done.err
    assert "NIL takes no children" in done.err


def test_a_file_is_run_under_its_own_setting_unless_told_otherwise():
    text = f"; gems: experiment=dmts setting=timings-1\n{PLAIN_MODEL}"
    own = gems.evaluate(PLAIN_MODEL, gems.experiment("dmts", "timings-1")).response_time
    assert command("run", "-", "--json", stdin=text).json[0]["response_time"] == own != 767
    assert (
        command("run", "-", "--json", "--setting", "base", stdin=text).json[0]["response_time"]
        == 767
    )
    printed = command("run", "-", stdin=text).out
    assert "human 767 ms" in printed
    assert gems.evaluate(gems.parse(printed)).response_time == own


def test_scores_pickle():
    score = gems.evaluate(PLAIN_MODEL)
    assert pickle.loads(pickle.dumps(score)) == score


def test_one_model_needs_no_heavy_library():
    script = (
        "import sys\nfrom gems_lang.cli.app import main\n"
        "try: main(['run', '-'])\n"
        "finally: print({'numpy', 'numba', 'sympy', 'pandas', 'rich'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input="(NIL)", text=True, capture_output=True
    )
    assert done.returncode == 0
    assert done.stdout.endswith("set()\n")


@pytest.mark.parametrize("call", ["evaluate", "strategies", "cluster", "forms", "draw"])
@pytest.mark.parametrize("given", [None, 3, [None]])
def test_what_is_no_model_is_refused(call, given):
    with pytest.raises(gems.GemsError, match="a model must be a program or its text"):
        getattr(gems, call)(given)
