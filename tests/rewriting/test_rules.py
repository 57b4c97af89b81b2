"""Rule files, the engine, and users' own rules."""

import pickle
import random
from importlib.resources import files
from itertools import combinations_with_replacement

import pytest

from gems_lang.analysis.equivalence import equal
from gems_lang.errors import GemsError
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.machine.backends.backend import PLAIN
from gems_lang.machine.machine import Machine
from gems_lang.rewriting.engine import LIMITS, Limits, RulePass, RuleSet
from gems_lang.rewriting.notation import ModelNotation
from gems_lang.rewriting.patterns import matches
from gems_lang.rewriting.reading import bundled_rules, parse_rules
from gems_lang.rewriting.rewriter import rewrite
from gems_lang.rewriting.simplifier.catalogue import Catalogue
from gems_lang.rewriting.simplifier.scene import Scene
from gems_lang.rewriting.simplifier.stages import STAGES
from gems_lang.rewriting.simplify import simplify, simplify_all
from gems_lang.rewriting.steps import Stop, replay

BUNDLED = [rule for stage in STAGES for rule in bundled_rules(stage)]
FILES = sorted((f for f in files("gems_lang.rules").iterdir() if ".rules" in f.name), key=str)
MODEL = (
    "(PROGN (INPUT-TARGET) (PUT-STM) (WAIT-1500) (INPUT-LEFT) (PUT-STM) (COMPARE-1-2)"
    " (IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT)))"
)
ARITHMETIC = parse_rules("""
    plus-zero: (ADD ?x 0) => ?x
    cancel: (SUB ?x ?x) => 0
    spread: (SUM ?a... (SUM ?b...) ?c...) => (SUM ?a... ?b... ?c...)
""")


def test_every_rule_file_is_a_stage():
    assert {file.name for file in FILES} == {f"{stage}.rules" for stage in STAGES}


@pytest.mark.parametrize("rule", BUNDLED, ids=lambda rule: rule.name)
def test_each_bundled_rule_has_a_reason_and_does_what_its_examples_show(rule):
    assert rule.reason and rule.examples
    for example in rule.examples:
        name, *overrides = example.setting or ["dmts"]
        task = experiment(name, overrides=overrides)
        scene = Scene(Catalogue(Machine(task, PLAIN)), example.before)
        sweep = RulePass(RuleSet([rule], ModelNotation(scene.catalogue.wait_time)), scene, LIMITS)
        assert sweep.run(scene.nodes[0]) == example.after
        verdict = equal(example.before, example.after, task)
        assert verdict and verdict.same_strategy


def test_the_matcher_finds_exactly_the_ways_that_trying_all_cuts_finds():
    [rule], draws = parse_rules("r: (F ?a... ?x ?b... ?x ?a... ?c...) => ?x"), random.Random(1)
    total = 0
    for _ in range(200):
        word = "".join(draws.choices("AB", k=draws.randint(0, 7)))
        expected = [
            (i, j - i - 1)
            for i, j in combinations_with_replacement(range(len(word)), 2)
            if i < j and word[i] == word[j] and word[j + 1 :].startswith(word[:i])
        ]
        found = matches(rule.pattern, parse(f"(F {' '.join(word)})").node, ModelNotation())
        assert [(len(b["?a"].nodes), len(b["?b"].nodes)) for b in found if b] == expected
        total += len(expected)
    assert total > 200


def test_foreign_programs_are_rewritten_but_not_verified():
    result = rewrite("(SUM (ADD (ADD X (SUB Y Y)) 0) (SUM Y Z))", ARITHMETIC)
    assert (result.program, result.verified) == (parse("(SUM X Y Z)"), False)
    assert replay(result.original, [step.to_json() for step in result.steps]) == result.program
    assert pickle.loads(pickle.dumps((result, ARITHMETIC))) == (result, ARITHMETIC)


def test_a_step_that_fails_the_callers_check_is_not_taken():
    result = rewrite("(ADD (SUB Y Y) 0)", ARITHMETIC, lambda old, new: "Y" in new.names)
    assert (result.program, result.verified) == (parse("(SUB Y Y)"), True)
    assert [rejection.rule for rejection in result.rejected] == ["cancel"]


@pytest.mark.parametrize(
    ("rule", "stop"),
    [("count: (WAIT ?n) => (WAIT ?n+1)", Stop.WORK_LIMIT), ("grow: X => (F X)", Stop.SIZE_LIMIT)],
)
def test_rules_that_never_end_meet_a_limit(rule, stop):
    assert rewrite("(ADD X WAIT-1)", parse_rules(rule), None, Limits(50, 5000)).stop_reason == stop


def test_rules_that_lead_round_in_a_circle_give_one_of_its_programs():
    rules = parse_rules("swap: (ADD ?x ?y) => (ADD ?y ?x)")
    assert {str(rewrite(text, rules).program) for text in ("(ADD X Y)", "(ADD Y X)")} == {
        "(ADD (X) (Y))"
    }


def test_numbers_in_rules():
    rules = parse_rules("join: (F (WAIT ?m) (WAIT ?n)) => (WAIT ?m*2-?n) when ?m != 7")
    texts = ["(F (WAIT-5) (WAIT-3))", "(F (WAIT-7) (WAIT-3))", "(F (WAIT-1) (WAIT-3))"]
    assert [str(rewrite(text, rules).program) for text in texts] == ["(WAIT-7)", *texts[1:]]


def test_a_guard_that_asks_the_trace_needs_an_experiment():
    with pytest.raises(GemsError, match="1:22: dead needs an experiment"):
        rewrite("(F X)", parse_rules("r: (F ?x) => ?x when dead(?x)"))


def test_steps_do_not_replay_on_another_program():
    with pytest.raises(GemsError, match="step 1 does not fit"):
        replay(parse("(ADD Y 0)"), rewrite("(ADD X 0)", ARITHMETIC).steps)


def test_a_users_sound_rule_is_applied_and_explained():
    rules = parse_rules(
        "; Taste.\nmine: (PROGN ?a... (IF ?t ?x ?y)) => (IF (PROGN ?a... ?t) ?x ?y)"
    )
    [result] = simplify_all([MODEL], rules=rules)
    assert (result.program.names[0], result.program.size) == ("IF", 10)
    assert (result.steps[-1].rule, result.steps[-1].reason) == ("mine", "Taste.")
    assert simplify(result.program, rules=rules) == result.program


@pytest.mark.parametrize(
    ("rule", "objection"),
    [
        ("(PROGN ?a... ?x (IF ?x ?y ?z)) => (PROGN ?a... (IF ?x ?y ?z))", "responds left (510 ms)"),
        ("(IF ?t ?x ?y) => (IF ?t ?y ?x)", "but with this rule it responds right"),
        (
            "(PROGN ?a... (IF ?t ?x ?y)) => (PROGN ?a... ?y (IF ?t ?x (WAIT-0)))",
            "On the trial [target A",
        ),
    ],
)
def test_a_users_unsound_rule_is_reported_and_not_applied(rule, objection):
    with pytest.warns(UserWarning, match="the rule mine is unsound") as caught:
        assert simplify(MODEL, rules=parse_rules(f"mine: {rule}")) == simplify(MODEL)
    assert objection in str(caught[0].message)


def test_a_rule_that_changes_only_the_strategy_is_unsound():
    rules = parse_rules("""early: (PROGN ?a... ?x (IF ?x ?y ?z))
        => (PROGN ?a... ?z (IF ?x ?y (WAIT-OUTPUT)))""")
    [result] = simplify_all(
        [MODEL], experiment("dmts", overrides=["timings.output=70"]), rules=rules
    )
    assert "changes how the model decides" in str(result.rejected[0])


@pytest.mark.parametrize(
    "rule",
    ["?x => (PROG1 ?x)", "(PROGN ?a... (WAIT ?m) ?x ?b...) => (PROGN ?a... ?x (WAIT ?m) ?b...)"],
)
def test_restless_rules_still_give_a_small_equal_model(rule):
    [result] = simplify_all([MODEL], rules=parse_rules(f"restless: {rule}"))
    assert result.program.size == 10 and equal(MODEL, result.program)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("r: (IF ?a ?b ?c) => ?d", "1:21: the pattern does not bind ?d"),
        ("r: (IF ?a ?b) => ?a", "1:5: IF takes 3"),
        ("r: ?x => (NIL) when daed(?x)", "1:21: unknown guard daed. Did you mean dead?"),
        ("r: ?x => @flatened(?x)", "Did you mean flattened?"),
        ("r: (PROGN ?a...) => ?a", "?a stands for several subtrees in the pattern"),
        ("r: (WAIT ?m+1) => (NIL)", "a pattern cannot do arithmetic"),
        ("r: (NIL) => (NIL)\nr: (NIL) => (NIL)", "2:1: there is a rule r already"),
        ("(NIL) => (NIL)", "1:1: expected a rule's name"),
        ("r: (NIL) -> (NIL)", "1:10: expected =>"),
        ("r: (NIL) => (PROG1 (NIL)", "the file ends inside a rule"),
        ("r: ?x => (NIL) when same(?x)", "same takes 2 variables and has 1"),
        ("r: (INPUT-LFET) => (NIL)", "1:5: unknown operator INPUT-LFET. Did you mean INPUT-LEFT?"),
        ("r: " + "(F " * 5000 + ")" * 5000 + " => X", "nested 100 deep at most"),
    ],
    ids=range(13),
)
def test_faults_in_rules_name_their_place(text, message):
    with pytest.raises(GemsError) as raised:
        simplify("(NIL)", rules=parse_rules(text))
    assert message in str(raised.value)


def test_damaged_rule_files_load_and_run_or_fail_with_a_position():
    draws, failures = random.Random(3), 0
    texts = [part for file in FILES for part in file.read_text("utf-8").split("\n\n")]
    pieces = [*"()?@:,;[]|#-+*.0 \n\0é²٣", "...", "=>", "when ", "not ", "?it", "WAIT", "9" * 5000]
    for _ in range(2000):
        text = draws.choice(texts)
        for _ in range(draws.randint(1, 2)):
            at = draws.randrange(len(text) + 1)
            piece = draws.choice([draws.choice(pieces), "", text[at // 2 :][:9]])
            text = text[:at] + piece + text[at + draws.choice([0, 1, 4]) :]
        try:
            rules = parse_rules(text)
            if draws.random() < 0.15:
                assert equal(MODEL, simplify_all([MODEL], None, "dead", rules)[0].program)
        except GemsError as error:
            assert error.place and error.place.line and error.place.column, text
            failures += 1
    assert 500 < failures < 1900
