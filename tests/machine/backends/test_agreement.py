"""The compiled kernel, the same code as plain Python and a naive tree-walker agree."""

import math
import random
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import run_naive
from random_experiments import count_up, experiments, same_as_stored
from random_programs import random_program

from gems_lang.analysis.machines import trace_of
from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.machine.backends.backend import PLAIN, compiled
from gems_lang.machine.kernels.layout import ENTERED
from gems_lang.machine.machine import Machine
from gems_lang.scoring.scores import score_each


def naive_means(program, task):
    means = []
    for index in range(len(task.conditions)):
        trials = [trial for trial in task.trials if trial.condition == index]
        runs = [(trial, *run_naive(program, task, trial)) for trial in trials]
        right = [run for run in runs if run[1] == run[0].correct]
        ended = [run for run in runs if run[1] or task.fitness.time_omissions]
        answered = [run for run in ended if run[1] or run[0].correct]
        timed = [run for run in answered if run in right or not task.correct_only] or ended
        times, weights = [run[2] for run in timed], [run[0].weight for run in timed]
        average = weighted_median if task.statistic == "median" else statistics.fmean
        accuracy = sum(run[0].weight for run in right) / sum(trial.weight for trial in trials)
        means += [accuracy, average(times, weights) if times else math.nan]
    return means


def weighted_median(values, weights):
    def outweighed(beyond):
        return (
            sum(w for v, w in zip(values, weights, strict=True) if beyond(v))
            > sum(weights) * 0.500000001
        )

    middle = [x for x in values if not outweighed(x.__lt__) and not outweighed(x.__gt__)]
    return (min(middle) + max(middle)) / 2


def is_brief(program, task):
    return max(ending.steps for ending in Machine(task, compiled()).endings(program)) < 500


def check(programs, folded, unfolded):
    # Endless repeats take the naive walker seconds each, so they have one test of their own.
    programs = [program for program in programs if is_brief(program, folded)]
    plain, fast = (score_each(programs, folded, backend) for backend in (PLAIN, compiled()))
    for program, one, other in zip(programs, plain, fast, strict=True):
        expected = pytest.approx(naive_means(program, unfolded), abs=1e-7, nan_ok=True)
        for score in (one, other):
            means = [figure for c in score.conditions for figure in (c.accuracy, c.response_time)]
            assert means == expected, program
        assert one.fitness == pytest.approx(other.fitness, abs=1e-12)
        traced = [(trace.response, trace.response_time) for trace in trace_of(program, folded)]
        assert traced == [run_naive(program, folded, trial) for trial in folded.trials], program


@pytest.mark.parametrize("name", bundled_names())
def test_on_the_bundled_experiments(name):
    papers = ["fitness.objective=papers"]
    folded, draws = experiment(name, overrides=papers), random.Random(name)
    # These two have too many unfolded trials.
    unfolded = folded
    if name not in ("sternberg", "dmts-choices"):
        unfolded = experiment(name, overrides=[*papers, "fold=false"])
    count = max(4, 3000 // len(unfolded.trials))
    check([random_program(folded, draws) for _ in range(min(count, 60))], folded, unfolded)


@settings(max_examples=80)
@given(experiments(), st.integers(0, 10**6))
def test_on_random_experiments(drawn, seed):
    folded, draws = drawn.load(), random.Random(seed)
    check([random_program(folded, draws, 3) for _ in range(5)], folded, drawn.load(fold=False))


def test_an_endless_repeat_times_out_by_its_steps():
    task = experiment(overrides=['operators.AGAIN.effect="repeat-until"'])
    program = parse("(PROG3 (WAIT-1500) (RESPOND-LEFT) (AGAIN (WAIT-0)))")
    assert run_naive(program, task, task.trials[0]) == (0, 8500)
    for backend in (PLAIN, compiled()):
        [score] = score_each([program], task, backend)
        assert (score.accuracy, score.response_time) == (0, 8500)


@pytest.mark.parametrize("backend", [lambda: PLAIN, compiled])
def test_a_trace_outlasts_later_runs(backend):
    machine = Machine(experiment(), backend())
    first = machine.trace(parse("(PROG2 (WAIT-1500) (RESPOND-LEFT))"), with_stm=True)
    machine.trace(parse("(PROG2 (INPUT-TARGET) (PUT-STM))"), with_stm=True)
    assert (first[-1].response, first[-1].response_time) == (1, 140)
    assert [event.clock for event in first[0].events if event.kind == ENTERED] == [0, 1500, 1640]
    assert set(first[0].stm) == {(0, 0, 0)}


def test_with_python_operators():
    papers, own = ["fitness.objective=papers"], [same_as_stored, count_up]
    task, draws = experiment("choice", overrides=papers, operators=own), random.Random(1)
    programs = [random_program(task, draws) for _ in range(40)]
    assert sum("COUNT-UP" in p.names and "SAME-AS-STORED" in p.names for p in programs) >= 5
    check(programs, task, task)
