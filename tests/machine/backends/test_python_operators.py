"""A Python operator means what Python says, on every path."""

import math
import pickle

import numpy as np
import pytest

import gems_lang as gems
from gems_lang.machine.backends.backend import PLAIN, compiled
from gems_lang.scoring.scores import score_each

BACKENDS = pytest.mark.parametrize("backend", [lambda: PLAIN, compiled], ids=["plain", "compiled"])
TIMED = gems.parse("(PROGN (WAIT-1500) (OWN) (RESPOND-LEFT))")
DELAY = 10
DELAYS = np.array([5.0, 6.0])


def task_with(function, **options):
    return gems.experiment(operators=[gems.operator("own", **options)(function)])


def added_time(function, backend):
    plain, own = (task_with(one) for one in (lambda _: True, function))
    first, second = (score_each([TIMED], task, backend())[0] for task in (plain, own))
    return second.response_time - first.response_time


def delayed(attended):
    return True, DELAY


@BACKENDS
def test_results_of_every_kind(backend):
    def mixed(attended):
        return True if math.isnan(attended) else attended

    def wordy(attended):
        return len(str(attended)) > 0, 25

    task = gems.experiment(operators=[gems.operator(mixed), gems.operator(wordy)])
    model = """(PROGN (WAIT-1500) (MIXED) (PUT-STM) (WORDY) (PUT-STM)
        (IF (COMPARE-1-2) (RESPOND-LEFT) (NIL)))"""
    [score] = score_each([gems.parse(model)], task, backend())
    assert (score.accuracy, score.response_time) == (0.5, 3 * 70 + 2 * 50 + 25 + 140)


@BACKENDS
def test_integers_do_not_wrap(backend):
    def huge(attended):
        number = 1
        for _ in range(70):
            number *= 2
        return True, 40 if number > 0 else 0

    assert added_time(huge, backend) == 40


@BACKENDS
def test_reading_past_an_array_is_an_error(backend):
    with pytest.raises(IndexError):
        added_time(lambda attended: (True, DELAYS[2 + math.isnan(attended)]), backend)


@BACKENDS
@pytest.mark.parametrize("result", [None, "left", 1e7, 10**400, (1, -1), (1, 2, 3), (1, math.nan)])
def test_a_result_that_is_no_item_names_its_operator(backend, result):
    with pytest.raises(gems.GemsError, match="OWN returned"):
        added_time(lambda attended: result, backend)


def test_a_changed_global_reaches_every_path(monkeypatch):
    def times():
        task = task_with(delayed)
        found = gems.evolve(
            task, start=[TIMED], population=2, generations=1, runs=1, jobs=1, seed=1
        )
        return {
            gems.evaluate(TIMED, task).response_time,
            score_each([TIMED], task, compiled())[0].response_time,
            gems.evaluate(gems.simplify(TIMED, task)).response_time,
            found.runs[0].history[0].response_time,
        }

    [before] = times()
    monkeypatch.setitem(globals(), "DELAY", 110)
    assert times() == {before + 100}


@BACKENDS
def test_a_batch_asks_about_each_item_once(backend):
    asked = []
    task = task_with(lambda attended: asked.append(attended) or True)
    score_each([gems.parse("(PROG2 (INPUT-TARGET) (DOTIMES-3 (OWN)))")] * 5, task, backend())
    assert len(asked) == len(set(asked)) > 1


def test_an_operators_file_gives_equal_experiments(tmp_path):
    (tmp_path / "ops.py").write_text('def own(item):\n    """Keep it."""\n    return item\n')
    (tmp_path / "a.toml").write_text('extends = "dmts"\noperators.OWN = { python = "ops.py:own" }')
    one, other = (gems.experiment(tmp_path / "a.toml", allow_code=True) for _ in range(2))
    assert one == other == pickle.loads(pickle.dumps(one))
    assert task_with(lambda _: True) != task_with(lambda _: False)
