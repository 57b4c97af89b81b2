"""Strategies, the roles of nodes, and equality."""

import pickle
import random
from pathlib import Path

import pytest
from corpora import CORPORA, models_of
from random_programs import deciding_program
from shorthand import strategy_of

from gems_lang.analysis.equivalence import conducts_of, equal
from gems_lang.analysis.machines import trace_of
from gems_lang.analysis.roles import roles
from gems_lang.analysis.strategy.decisions import Decision, Timed, strategies_of
from gems_lang.errors import GemsError
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.files import read
from gems_lang.language.reading.parsing import parse
from gems_lang.machine.kernels.layout import SOURCE_SHIFT, TESTED
from gems_lang.machine.traces import item_code

STORE = "(INPUT-TARGET) (PUT-STM) (WAIT-{}) (INPUT-LEFT) (PUT-STM)"
DECIDE = "(IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT))"


@pytest.mark.parametrize("corpus", CORPORA, ids=lambda corpus: corpus.name)
def test_the_corpora_have_the_known_numbers_of_strategies_and_conducts(corpus):
    assert len(set(strategies_of(models_of(corpus)))) == corpus.strategies
    assert len(set(conducts_of(models_of(corpus)))) == corpus.floor


def sources(value):
    return [index for index in range(32) if value >> (SOURCE_SHIFT + index) & 1]


def test_the_two_published_models_decide_differently():
    first, second = read(Path(__file__).parents[2] / "data" / "figure-5.gems")
    one, other = strategy_of(first), strategy_of(second, experiment("dmts", "timings-1"))
    assert one.decisions == (Decision(0, ((0, 1),), 1, False), Decision(1, ((0, 1),), 2, True))
    assert other.decisions == (Decision(0, ((0, 2),), 1, False), Decision(1, ((0, 2),), 2, False))
    assert pickle.loads(pickle.dumps(one)) == one


def decisive_tests(program, task):
    """Each trial's decisive tests, straight from their definition."""
    traces = trace_of(program, task)
    tests = [[e.current for e in trace.events if e.kind == TESTED] for trace in traces]
    ways = [[bool(item_code(value)) for value in own] for own in tests]

    def decisive(own, k):
        alike = [t for t, way in enumerate(ways) if len(way) > k and way[:k] == own[:k]]
        return len({ways[t][k] for t in alike}) > 1 < len({traces[t].response for t in alike})

    return [
        tuple(tuple(sources(value)) for k, value in enumerate(own) if decisive(way, k))
        for own, way in zip(tests, ways, strict=True)
    ]


@pytest.mark.parametrize("name", ["dmts-published", "posner"])
def test_decisive_tests_follow_their_definition(name):
    task, draws = experiment(name), random.Random(name)
    programs = [deciding_program(task, draws) for _ in range(150)]
    found = [[d.tests for d in strategy.decisions] for strategy in strategies_of(programs)]
    assert found == [decisive_tests(program, task) for program in programs]
    assert sum(map(any, found)) > 3


def test_three_kinds_of_scan_are_three_strategies():
    start = "(FOR-EACH-DIGIT (PUT-STM)) (WAIT-FOR-PROBE) (INPUT-PROBE)"
    scans = ["SCAN-ALL", "SCAN-TO-MATCH", "SCAN-AT-ONCE"]
    models = [f"(PROGN {start} (IF ({s}) (RESPOND-PRESENT) (RESPOND-ABSENT)))" for s in scans]
    every, to_match, at_once = strategies_of(models, "sternberg")
    assert every.decisions == to_match.decisions == at_once.decisions
    assert at_once.timed == (Timed("FOR-EACH-DIGIT", (0,)),)
    assert [s.timed[1] for s in (every, to_match)] == [Timed(name, (0, 1)) for name in scans[:2]]


def test_a_repeat_counts_only_if_it_splits_the_trials():
    steady = "(PROG2 (REPEAT-UNTIL (INPUT-LEFT)) (RESPOND-LEFT))"
    varying = "(REPEAT-UNTIL (PROG2 (INPUT-LEFT) (IS-3)))"
    assert strategy_of(steady, "choice").timed == ()
    assert strategy_of(varying, "choice").timed == (Timed("REPEAT-UNTIL", (0,)),)


def test_a_computed_response_has_sources():
    strategy = strategy_of("(PROG3 (WAIT-500) (INPUT-CUE) (RESPOND-WITH))", "posner")
    assert {decision.response_sources for decision in strategy.decisions} == {(0,)}


def test_noise_does_not_part_models_that_differ_only_in_their_waits():
    task = experiment("dmts-delays")
    start = "(INPUT-TARGET) (PUT-STM) (WAIT-FOR-LEFT) (INPUT-LEFT) (PUT-STM)"
    quick, slow = (f"(PROGN {start} (WAIT-{ms}) {DECIDE})" for ms in (0, 1200))
    one, other = conducts_of([parse(quick), parse(slow)], task)
    assert [b.response for b in one.behaviour] != [b.response for b in other.behaviour]
    assert one.strategy == other.strategy
    assert len(one.strategy.decisions) == len(task.plain_trials) == 6


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("(IF (INPUT-TARGET) (NIL) (PUT-STM))", "dmts", "llmd"),
        ("(PROG4 (RESPOND-LEFT) (WAIT-1500) (RESPOND-LEFT) (RESPOND-RIGHT))", "dmts", "lmlml"),
        ("(PROG4 (WAIT-1500) (RESPOND-LEFT) (WAIT-9000) (NIL))", "dmts", "llmld"),
        (
            "(PROG5 (PUT-STM) (INPUT-TARGET) (PUT-STM) (NIL) (IF (ACCESS-STM-2) (NIL) (NIL)))",
            "dmts",
            "llmlmlldm",
        ),
        ("(PROG3 (FOR-EACH-DIGIT (PUT-STM)) (SCAN-ALL) (SCAN-AT-ONCE))", "sternberg", "llllm"),
        (
            "(PROG5 (WAIT-500) (INPUT-CUE) (LOOK-THERE) (IS-PROBE) (RESPOND-WITH))",
            "posner",
            "llmmmm",
        ),
    ],
)
def test_roles(text, name, expected):
    assert "".join(role[0] for role in roles(text, name)) == expected


def test_a_counterexample_names_a_trial_without_noise_if_it_can():
    model = f"(PROGN {STORE.format(1500)} {DECIDE})"
    verdict = equal(model, f"(PROGN {STORE.format(1501)} {DECIDE})", "dmts-lapses")
    difference = verdict.difference
    assert not verdict and verdict.same_strategy and not difference.trial.noise
    assert difference.second.response_time - difference.first.response_time == 1


def test_models_of_different_settings_are_not_compared():
    one, other = (
        parse("(NIL)").with_context(experiment("dmts", s).context) for s in ("base", "no-stm")
    )
    with pytest.raises(GemsError, match="different settings"):
        equal(one, other)
