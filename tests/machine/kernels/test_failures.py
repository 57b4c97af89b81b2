"""Both backends and the naive tree-walker agree on the mechanisms, and on each single failure."""

import random

import pytest
from naive import naive_failures, run_naive
from textbook import TEXTBOOK, variation

from gems_lang.experiments import effects as fx
from gems_lang.experiments.loading.load import experiment, experiment_for
from gems_lang.language.reading.parsing import parse
from gems_lang.machine.backends.backend import PLAIN, compiled
from gems_lang.machine.machine import Machine
from gems_lang.scoring.evidence.paths import paths_of

# A step that matters is always liable to these. The other two need a delay, or a search.
ALWAYS = (fx.MISSED_LOOK, fx.MISSED_STORE, fx.WRONG_TEST)


def endings_of(paths, trial):
    values = paths.times | {"priming": min(paths.times["priming"], paths.times["output"])}
    times = paths.forms @ [values[name] for name in paths.columns] + paths.constant
    return {
        (kind, max(0, response), time if response > 0 else 0)
        for own, kind, response, time in zip(
            paths.trial, paths.kind, paths.response, times, strict=True
        )
        if own == trial and kind <= fx.FADED
    }


def check(model, draws, idlers=()):
    """Returns the kinds of failure that changed an ending."""
    task, telling = experiment_for(model), set()
    plain, fast = (Machine(task, backend) for backend in (PLAIN, compiled()))
    trace, paths = fast.trace(model), paths_of(model, fast)
    ends = [[(one.response, one.clock) for one in m.endings(model)] for m in (plain, fast)]
    assert ends[0] == ends[1] == [(one.response, one.clock) for one in trace.endings]
    for index in draws.sample(range(len(trace)), min(5, len(trace))):
        trial, own = task.trials[index], trace[index]
        assert (own.response, own.response_time) == run_naive(model, task, trial), model
        naive, found = naive_failures(model, task, trial), endings_of(paths, index)
        [flawless] = (ending[1:] for ending in naive if not ending[0])
        changed = {ending for ending in naive if ending[1:] != flawless}
        assert found <= naive, model
        # A step does not matter by what it might put before a scan of an empty memory.
        if flawless[0] and not any(name.startswith(idlers) for name in model.names):
            assert {ending for ending in changed if ending[0] in ALWAYS} <= found, model
        telling |= {ending[0] for ending in changed & found}
    return telling


@pytest.mark.parametrize("name", TEXTBOOK)
def test_on_variations_of_the_textbook_models(name):
    draws = random.Random(name)
    idlers = ("SCAN",) if name == "visual-search" else ()
    telling = set().union(*(check(variation(name, draws), draws, idlers) for _ in range(25)))
    assert fx.MISSED_LOOK in telling
    assert (fx.GIVE_UP in telling) >= (name == "visual-search")
    assert (fx.FADED in telling) >= name.startswith("dmts")


@pytest.mark.parametrize("name", ["simon", "dmts-distractor"])
def test_both_backends_list_the_same_paths(name):
    draws = random.Random(name)
    for model in (variation(name, draws) for _ in range(10)):
        one, other = (
            paths_of(model, Machine(experiment_for(model), backend))
            for backend in (PLAIN, compiled())
        )
        for field in ("kind", "exposure", "response", "forms", "constant"):
            assert getattr(one, field).tolist() == getattr(other, field).tolist()


def test_a_branch_chooses_the_threshold_of_a_race_by_likeness():
    declared = [
        'operators.ALIKE={effect="race-alike", responses=["right", "left"], criterion=0.9}',
        'operators.CAREFUL={effect="set-threshold", level=1}',
    ]
    task = experiment("dmts-similar", overrides=declared)
    start = "(INPUT-TARGET) (PUT-STM) (WAIT-FOR-LEFT) (INPUT-LEFT) (PUT-STM)"
    text = f"(PROGN {start} (IF (COMPARE-1-2) (CAREFUL) (NIL)) (INPUT-RIGHT) (ALIKE))"
    model = parse(text).with_context(task.context).with_values(parameters={"threshold-2": 2.0})
    assert check(model, random.Random(1)) >= {fx.WRONG_TEST}
