"""The five guarantees, at each level, on real corpora and on random programs and experiments."""

import pickle
import random
from statistics import fmean

import pytest
from corpora import CORPORA, models_of
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import run_naive
from random_experiments import count_up, experiments
from random_programs import deciding_program, random_program
from textbook import TEXTBOOK, variation

from gems_lang.analysis.equivalence import conducts_of, equal
from gems_lang.analysis.timing.formulas import timing
from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.load import experiment, experiment_for
from gems_lang.language.reading.parsing import parse
from gems_lang.machine.backends.backend import compiled
from gems_lang.machine.machine import Machine
from gems_lang.rewriting.forms import forms
from gems_lang.rewriting.simplifier import levels
from gems_lang.rewriting.simplifier.catalogue import Catalogue
from gems_lang.rewriting.simplifier.levels import LEVELS
from gems_lang.rewriting.simplifier.scene import Scene
from gems_lang.rewriting.simplifier.stages import STAGES, Stage
from gems_lang.rewriting.simplify import merge_duplicates, simplify_all
from gems_lang.rewriting.steps import Stop, replay
from gems_lang.scoring.scores import evaluate

TIMES = ("input", "output", "cognitive", "stm", "syntax")


def guaranteed(models, level, task=None):
    """The results, once all five guarantees are seen to hold."""
    results = simplify_all(models, task, level, explain=True)
    programs = [result.program for result in results]
    assert [result.rejected for result in results if result.rejected] == []
    assert conducts_of(programs, task) == conducts_of(models, task)
    again = simplify_all(programs, task, level)
    for model, result, second in zip(models, results, again, strict=True):
        assert result.program.size <= model.size
        assert second.program == result.program
        assert replay(model, result.steps) == result.program
    assert [r.program for r in simplify_all(models[::-7], task, level)] == programs[::-7]
    return results


def check_random(task, draws, count):
    makers = (random_program, deciding_program, deciding_program)
    models = [makers[index % 3](task, draws) for index in range(count)]
    # A repeat in which no time passes runs to the step limit, which has tests of its own.
    models = [
        m for m in models if task.timings["syntax"] or "REPEAT-UNTIL" not in m.names or short(m)
    ]
    for level in LEVELS:
        results = guaranteed(models, level, task)
    for result in results:
        assert result.stop_reason in (Stop.FINISHED, Stop.TRIAL_STEP_LIMIT)
        stages = [result.original]
        for step in result.steps:
            stages.append(replay(stages[-1], [step]))
        assert len(set(conducts_of(stages, task))) == 1, result.original
    for result in results[:6]:
        for trial in task.trials[:6]:
            assert run_naive(result.program, task, trial) == run_naive(result.original, task, trial)


def short(model):
    """Whether each repeat starts with something that takes time."""
    timeless = ("WAIT-0", "WAIT-SYNTAX", "PROG", "IF", "DOTIMES", "REPEAT", "FOR-EACH", "EACH")
    after = [b for a, b in zip(model.names, model.names[1:], strict=False) if a == "REPEAT-UNTIL"]
    return not any(name.startswith(timeless) for name in after)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("corpus", CORPORA, ids=lambda corpus: corpus.name)
def test_on_the_corpora(corpus, level):
    results = guaranteed(models_of(corpus), level)
    distinct, size = len(merge_duplicates(results)), fmean(r.program.size for r in results)
    assert {result.stop_reason for result in results} == {Stop.FINISHED}
    if level == "dead":
        assert (distinct, round(size, 2)) == corpus.dead
    if level == "full":
        assert corpus.floor <= distinct <= 1.05 * corpus.floor
        assert size < corpus.greedy[1]


@pytest.mark.parametrize("name", bundled_names())
def test_on_the_bundled_experiments_with_random_timings(name):
    draws = random.Random(name)
    check_random(experiment(name), draws, 15)
    for objective in ("papers", experiment(name).objective):
        times = [f"timings.{time}={draws.choice([10, 50, 50, 100, 140])}" for time in TIMES]
        task = experiment(name, overrides=[*times, f"fitness.objective={objective}"])
        check_random(task, draws, 15)


@settings(max_examples=25)
@given(experiments(), st.integers(0, 2**32))
def test_on_random_experiments(drawn, seed):
    check_random(drawn.load(), random.Random(seed), 9)


@pytest.mark.parametrize("name", ["dmts", "dmts-lapses", "dmts-delays", "sternberg"])
@pytest.mark.parametrize("objective", ["papers", "evidence"])
def test_the_short_cuts_change_no_result(name, objective, monkeypatch):
    task, draws = (
        experiment(name, overrides=[f"fitness.objective={objective}"]),
        random.Random(name),
    )
    models = [(random_program, deciding_program)[index % 2](task, draws) for index in range(150)]
    models += models_of(CORPORA[0])[::20] if name != "sternberg" else []

    def results():
        simplifier = levels.Simplifier(Catalogue(Machine(task, compiled())), "full", (), False)
        return [simplifier.simplify(model.with_context(None))[0].program for model in models]

    quick = results()
    for stage in STAGES:
        monkeypatch.setitem(
            STAGES, stage, Stage(-1, lambda scene, _: range(-1, scene.program.size))
        )

    class Unbounded(Scene):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.least, self.skeleton = 0, object()

    monkeypatch.setattr(levels, "Scene", Unbounded)
    assert results() == quick


@pytest.mark.parametrize("rates", [0, 4])
@pytest.mark.parametrize("name", TEXTBOOK)
def test_with_mechanisms_and_failures(name, rates):
    draws = random.Random(f"{name}{rates}")
    models = [variation(name, draws, rates) for _ in range(5)]
    for level in LEVELS:
        results = guaranteed(models, level)
    assert sum(one.original.size - one.program.size for one in results) > 0
    for result in results:
        before, after = result.original, result.program
        assert equal(before, after)
        assert evaluate(after).response_time == pytest.approx(
            evaluate(before).response_time, nan_ok=True
        )
        assert evaluate(after).accuracy == pytest.approx(evaluate(before).accuracy)
        for one in timing(before).ranges:
            moved = dict(before.times) | {one.name: min(one.ms + 9, one.highest or one.ms + 9)}
            task = experiment_for(before.with_values(moved))
            if one.name != "syntax" and one.ms and timing(before).holds(moved):
                trial = draws.choice(task.trials)
                assert run_naive(after.with_values(moved), task, trial) == run_naive(
                    before.with_values(moved), task, trial
                )


def test_fitted_times_stay_symbolic():
    text = "(PROGN (WAIT-FOR-LETTER) (PUT-STM) (WAIT-5) (WAIT-6) (INPUT-LETTER) (RESPOND-WITH))"
    wanted = "(PROG5 (WAIT-FOR-LETTER) (WAIT-STM) (WAIT-11) (INPUT-LETTER) (RESPOND-WITH))"
    assert str(simplify_all([text], "simon")[0].program) == wanted


@pytest.mark.parametrize(
    ("corpus", "count", "under_base"),
    [*zip(CORPORA, (19, 10, 19, 17), (19, 15, 6, 12), strict=True)],
)
def test_the_corpora_come_to_a_few_forms(corpus, count, under_base):
    models = models_of(corpus)
    found, programs = forms(models), [one.program for one in simplify_all(models)]
    assert (len(found), len(forms(models, "dmts"))) == (count, under_base)
    assert sorted(index for form in found for index in form.members) == [*range(len(models))]
    for position, shortest, longest in found[0].waits:
        lengths = [int(programs[index].names[position][5:]) for index in found[0].members]
        assert (shortest, longest) == (min(lengths), max(lengths))


def test_with_a_users_operator_that_takes_time():
    task = experiment("choice", operators=[count_up])
    look = "(INPUT-LEFT) (PUT-STM) (NIL) (PUT-STM) (INPUT-RIGHT) (PUT-STM)"
    [result] = guaranteed([parse(f"(PROGN {look} (COUNT-UP) (RESPOND-LEFT))")], "full", task)
    assert "COUNT-UP" in result.program.names
    assert "INPUT-LEFT" not in result.program.names


def test_a_result_pickles_and_still_explains_itself():
    [result] = simplify_all(models_of(CORPORA[1])[:1])
    copy = pickle.loads(pickle.dumps(result))
    assert copy.program.context.setting == "timings-1"
    assert replay(copy.original, copy.steps) == result.program
    assert pickle.loads(pickle.dumps(result.steps)) == copy.steps
