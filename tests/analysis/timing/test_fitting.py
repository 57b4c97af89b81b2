import pickle
import random

import pytest
from readable_models import FIRST, SCANNER

from gems_lang.analysis.timing.fitting import fit_times
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_humans, with_overrides
from gems_lang.experiments.loading.load import experiment
from gems_lang.scoring.scores import evaluate
from gems_lang.workflows.simulate import simulate

BY_EVIDENCE = {"fitness.objective": "evidence"}
TASK = """
responses = ["go"]
stimuli.cue = { onset = 0 }
fitness.objective = "papers"
factors.kind = ["a", "b", "c", "d"]
trials = [{ show = { cue = "$kind" }, correct = "go" }]
noise.lapse = { missed = "cue", probability = 0.1 }
human.conditions.a = { accuracy = 1.0, response_time = 500 }

[operators]
IS-A = { effect = "is-item", items = ["a"] }
IS-B = { effect = "is-item", items = ["b"] }
IS-C = { effect = "is-item", items = ["c"] }
"""
# Each condition takes its own mix of the four times, and a missed cue gets no response.
BRANCHING = """
(IF (INPUT-CUE)
    (IF (IS-A) (RESPOND-GO)
        (IF (PROG2 (INPUT-CUE) (IS-B)) (PROG2 (PUT-STM) (RESPOND-GO))
            (IF (PROG2 (INPUT-CUE) (IS-C)) (DOTIMES-2 (RESPOND-GO))
                (PROG2 (DOTIMES-4 (NIL)) (RESPOND-GO)))))
    (WAIT-STM))
"""


def synthetic(model, base, truth):
    """The experiment, with the model's own figures under the true values as its human data."""
    conditions = evaluate(model, with_overrides(base, truth)).conditions
    figures = {
        c.name: {"accuracy": c.accuracy, "response_time": c.response_time} for c in conditions
    }
    return with_humans(base, figures)


@pytest.fixture
def task(tmp_path):
    (tmp_path / "task.toml").write_text(TASK)
    return experiment(tmp_path / "task.toml")


@pytest.mark.parametrize("seed", range(4))
def test_identifiable_times_are_recovered(task, seed):
    rng = random.Random(seed)
    truth = {name: rng.randint(ms // 2, ms * 3 // 2) for name, ms in task.timings.items() if ms}
    fit = fit_times(BRANCHING, "50%", synthetic(BRANCHING, task, {"timings": truth}))
    assert fit.values == truth
    assert fit.identifiable and not fit.combinations


def test_a_noise_rate_is_recovered_with_the_times(task):
    times, key = {"input": 83, "output": 171, "cognitive": 55, "stm": 61}, "noise.lapse.probability"
    data = synthetic(BRANCHING, task, {"timings": times, key: 0.237})
    fit = fit_times(BRANCHING, ["30%", f"{key}=0:0.5"], data)
    assert fit.values == pytest.approx(times | {key: 0.237}, abs=1e-5)
    assert fit.identifiable
    assert evaluate(fit.model).fitness == fit.score.fitness < fit.before.fitness


def test_one_mean_cannot_tell_the_times_apart():
    fit = fit_times(FIRST, "30%")
    assert fit.score.response_time == 767
    assert fit.undetermined == ("input", "output", "cognitive", "stm")
    assert [str(one.formula) for one in fit.combinations] == [
        "24*input + 7*output + 4*cognitive + 6*stm"
    ]
    assert all(abs(one.value - one.before) <= 2 for one in fit.parameters)
    assert pickle.loads(pickle.dumps(fit)) == fit == fit_times(FIRST, "30%")


def test_one_mean_determines_one_time():
    fit = fit_times(FIRST, {"cognitive": (0, 300), "input": 95})
    assert fit.values == {"input": 95, "cognitive": 100}
    assert fit.identifiable


def test_a_slope_determines_the_scan_time_alone():
    task = experiment("sternberg", overrides={"fitness.objective": "papers"})
    data = synthetic(SCANNER, task, {"timings": {"scan": 38, "input": 80}})
    fit = fit_times(SCANNER, "50%", data)
    assert fit.values["scan"] == 38
    assert fit.undetermined == ("input", "output", "cognitive", "stm")
    assert [(str(c.formula), c.value) for c in fit.combinations] == [
        ("input + output + cognitive", 290)
    ]


def test_fitting_crosses_to_another_path():
    slow = experiment(overrides={"timings.input": 40})
    fit = fit_times(FIRST, "input=10:400", slow)
    assert not fit.before.good and fit.score.good
    assert fit.values == {"input": 100}


def test_a_rate_alone():
    fit = fit_times(FIRST, "noise.lapse.probability=0.01:0.3", "dmts-lapses")
    assert fit.score.accuracy == pytest.approx(0.957, abs=1e-5)
    assert fit.identifiable and not fit.model.times


def test_a_time_that_the_model_never_takes_is_left_alone():
    fit = fit_times("(WAIT-2000)", "stm=20%")
    assert (fit.values, fit.undetermined) == ({"stm": 50}, ("stm",))


def test_by_evidence_the_trials_give_a_time_and_a_rate():
    task, key = experiment("sternberg", overrides=BY_EVIDENCE), "noise.lapse.probability"
    true = with_overrides(task, {"timings.scan": 41, key: 0.3})
    data = with_humans(task, simulate(SCANNER, true, trials=3000, seed=1))
    fit = fit_times(SCANNER, ["scan=10:60", f"{key}=0:0.5"], data)
    assert fit.values == pytest.approx({"scan": 41, key: 0.3}, rel=0.05)
    assert fit.identifiable
    assert evaluate(fit.model).fitness == fit.score.fitness < fit.before.fitness
    for scan in (fit.values["scan"] - 1, fit.values["scan"] + 1):
        assert evaluate(fit.model.with_values({"scan": scan})).fitness > fit.score.fitness


def test_by_evidence_times_that_add_up_stay_near_their_own_values():
    fit = fit_times(SCANNER, "30%", experiment("sternberg", overrides=BY_EVIDENCE))
    assert fit.values["scan"] == pytest.approx(28, abs=3)
    assert [str(one.formula) for one in fit.combinations] == ["input + output + cognitive"]
    assert fit.values["stm"] == 50


def test_by_evidence_a_rate_for_one_condition_is_not_fitted():
    task = experiment("sternberg", overrides=BY_EVIDENCE | {"noise.lapse.when.size": 6})
    with pytest.raises(GemsError, match="only some conditions"):
        fit_times(SCANNER, "noise.lapse.probability=0:0.5", task)
