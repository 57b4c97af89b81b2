import pickle
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_experiments import experiments
from readable_models import DECIDES_LAST, FIRST, SECOND, matching
from shorthand import strategy_of

from gems_lang.analysis.attention import Gaze, attention
from gems_lang.analysis.strategy.descriptions import describe_all
from gems_lang.analysis.strategy.groups import strategies
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.scoring.scores import evaluate

MEMORISE = "(FOR-EACH-DIGIT (PUT-STM)) (WAIT-FOR-PROBE) (INPUT-PROBE)"
WEIGH = "(INPUT-LEFT) (PUT-STM) (INPUT-RIGHT) (PUT-STM)"


def describe(strategy, task):
    return describe_all([strategy], task)[0]


def said(model, name="dmts", setting="base"):
    loaded = experiment(name, setting)
    return describe(strategy_of(model, loaded), loaded)


def test_figure_5_is_told_apart_as_in_the_paper():
    assert said(FIRST) == (
        "Compares the target with the left picture. "
        "Prepares “right” in advance and switches to “left” when they match."
    )
    assert said(SECOND, setting="timings-1") == (
        "Compares the target with the right picture. "
        "Decides last: answers “right” when they match, and otherwise answers “left”."
    )


@pytest.mark.parametrize(
    ("name", "model", "words"),
    [
        ("dmts", "(NIL)", "Never responds."),
        ("dmts", matching("(RESPOND-LEFT)"), "Always answers “left”."),
        ("dmts", matching("(IF (COMPARE-1-2) (RESPOND-LEFT) (NIL))"), "otherwise does not respond"),
        (
            "dmts",
            matching("(RESPOND-LEFT) (IF (COMPARE-1-2) (NIL) (RESPOND-RIGHT))"),
            "switches to “right” when they differ",
        ),
        ("dmts-lapses", DECIDES_LAST, "Unless a stimulus is missed, decides last"),
        ("dmts-delays", matching("(WAIT-500) (RESPOND-LEFT)"), "“left” when delay is 1000"),
        (
            "dmts-published",
            "(PROGN (COMPARE-1-2) (PUT-STM) (INPUT-TARGET) (PUT-STM) (WAIT-1500)"
            " (IF (COMPARE-1-2) (RESPOND-LEFT) (NIL)))",
            "“left” when the target shows 1",
        ),
        ("posner", "(PROG3 (WAIT-500) (INPUT-CUE) (RESPOND-WITH))", "it read from the cue"),
        (
            "posner",
            "(PROG2 (WAIT-650) (IF (INPUT-LEFT) (RESPOND-LEFT) (RESPOND-RIGHT)))",
            "“left” when the left side shows something",
        ),
        (
            "sternberg",
            f"(PROGN {MEMORISE} (IF (SCAN-ALL) (RESPOND-PRESENT) (RESPOND-ABSENT)))",
            "“present” when the probe is among the digits",
        ),
        (
            "sternberg",
            "(PROGN (FOR-EACH-DIGIT (PUT-STM)) (PUT-STM) (PUT-STM) (WAIT-FOR-PROBE) (INPUT-PROBE)"
            " (IF (SCAN-ALL) (RESPOND-PRESENT) (RESPOND-ABSENT)))",
            "“present” mostly when the probe is among the digits",
        ),
        ("sternberg", f"(PROGN {MEMORISE} (SCAN-TO-MATCH))", "until the attended item is found"),
        (
            "choice",
            f"(PROGN {WEIGH} (IF (GREATER-2-1) (RESPOND-LEFT) (RESPOND-RIGHT)))",
            "“left” when the left option exceeds the right option",
        ),
    ],
)
def test_what_is_said(name, model, words):
    assert words in said(model, name)


def test_following_a_pointer_is_not_called_a_comparison():
    test = "(PROG3 (INPUT-CUE) (LOOK-THERE) (IS-PROBE))"
    text = said(f"(PROG2 (WAIT-550) (IF {test} (RESPOND-LEFT) (NIL)))", "posner")
    assert "draws on the cue" in text
    assert "ompares" not in text


def random_models(loaded, seed, count, start=""):
    chance = random.Random(seed)
    named = [own for own in loaded.operators.values() if max(own.slots, default=0) <= 3]
    leaves = [own.name for own in named if not own.arity] + ["PUT-STM", "WAIT-200"]
    parents = [("IF", 3), ("PROG3", 3), *((own.name, own.arity) for own in named if own.arity)]

    def grown(depth):
        if not depth or chance.random() < 0.15:
            return f"({chance.choice(leaves)})"
        name, arity = chance.choice(parents)
        return f"({name} {' '.join(grown(depth - 1) for _ in range(arity))})"

    return [f"(PROGN {start} {grown(3)})" for _ in range(count)]


@pytest.mark.parametrize(
    "name",
    ["dmts", "dmts-delays", "dmts-lapses", "dmts-published", "posner", "sternberg", "choice"],
)
def test_descriptions_are_distinct_and_short(name):
    starts = {"posner": "(WAIT-450) (INPUT-CUE)", "sternberg": MEMORISE, "choice": WEIGH}
    loaded = experiment(name)
    models = random_models(loaded, 1, 150, starts.get(name, matching("(WAIT-400)")))
    descriptions = [group.description for group in strategies(models, loaded)]
    assert len(set(descriptions)) == len(descriptions) > 3
    assert max(map(len, descriptions)) < 600


@settings(max_examples=40)
@given(experiments(), st.integers(0, 100))
def test_any_experiment_gets_distinct_descriptions(drawn, seed):
    loaded = drawn.load()
    groups = strategies(random_models(loaded, seed, 25), loaded)
    assert len({group.description for group in groups}) == len(groups)
    assert sorted(index for group in groups for index in group.members) == list(range(25))


def test_groups_name_their_best_and_clearest_members():
    slower = matching("(WAIT-400) (IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT))")
    larger, lone = strategies([FIRST, DECIDES_LAST, slower])
    assert (larger.members, lone.members, larger.count) == ((1, 2), (0,), 2)
    assert larger.best.fitness == evaluate(slower).fitness < evaluate(DECIDES_LAST).fitness
    assert larger.clearest == parse(DECIDES_LAST)
    assert pickle.loads(pickle.dumps(larger)) == larger
    assert strategies([]) == []


def test_models_run_with_their_own_times_and_settings():
    model = parse(DECIDES_LAST)
    late = replace(model, times=(("input", 1200),))
    other = model.with_context(experiment("dmts", "timings-2").context)
    assert [group.members for group in strategies([model, late, other])] == [(0, 2), (1,)]
    assert len(strategies([model, late], "dmts")) == 2


def test_strategies_of_different_tasks_never_merge():
    models = [parse("(NIL)").with_context(experiment(n).context) for n in ("dmts", "posner")]
    assert len(strategies(models)) == 2


def test_attention_tells_scanning_from_looking_in_turn():
    assert attention(FIRST).scans
    in_turn = attention(DECIDES_LAST)
    assert not in_turn.scans
    assert in_turn.gazes == (Gaze("target", 100, 100), Gaze("left", 1650, 1650))
    assert in_turn.description == (
        "Looks at the target, then the left picture. Ignores the right picture."
    )
    assert "Never catches the left picture" in attention("(INPUT-LEFT)").description
    assert attention("(WAIT-FOR-PROBE)", "sternberg").description == "Looks at nothing."
