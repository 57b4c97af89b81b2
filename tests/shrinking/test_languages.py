"""A user's own language: reading, running, tracing and shrinking its programs."""

import operator
import pickle
import random

import numpy as np
import pandas as pd
import pytest

import gems_lang as gems
from gems_lang.rewriting.own_rules import rule
from gems_lang.rewriting.reading import parse_rules
from gems_lang.rewriting.steps import replay
from gems_lang.shrinking.language import Primitive
from gems_lang.shrinking.running import Raised
from gems_lang.shrinking.shrink import outputs, roles, trace


def safeDiv(a, b):
    return a / b if b else 1


def when(test, yes, no):
    return yes() if test() else no()


FUNCTIONS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.lt, safeDiv]
ALGEBRA = gems.Language(FUNCTIONS, ["x_1", "α"], {"half": 0.5})
LAZY = gems.Language([*FUNCTIONS, when], ["x_1", "α"], lazy=["when"])
SQUARES = gems.Language([operator.add, operator.mul], ["x"])
CASES = [(x, y) for x in (-3.5, 0.0, 1.25, 7.0) for y in (-1.5, 2.0, 9.75)]


def test_names_and_constants_survive():
    program = ALGEBRA.parse("safeDiv(x_1, add(α, 1e-05))")
    assert str(program) == "(safeDiv (x_1) (add (α) (1e-05)))"
    assert ALGEBRA.parse(str(program)) == program == pickle.loads(pickle.dumps(program))
    assert ALGEBRA.program(gems.parse("safeDiv(x_1, add(α, 1e-05))")) == program
    spaced = gems.Language([operator.neg], ["sepal length (cm)"])
    assert spaced.parse(str(program := spaced.parse("neg(sepal length (cm))"))) == program


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: ALGEBRA.parse("add(x_1, hlaf)"), "1:10: unknown operator hlaf. Did you mean half"),
        (lambda: ALGEBRA.parse("add(x_1)"), "1:1: add takes 2 arguments and has 1"),
        (lambda: ALGEBRA.parse("add(x_1, α"), "never closed"),
        (lambda: ALGEBRA.parse("x_1 α"), "1:5: the program is complete"),
        (lambda: ALGEBRA.parse("(x_1 * α)"), "x_1 takes 0 arguments"),
        (lambda: ALGEBRA.parse("(add () α)"), "expected an operator's name"),
        (lambda: gems.Language([max]), "how many arguments does max take"),
        (lambda: gems.Language([lambda x: x]), "a name of its own"),
        (lambda: gems.Language([abs], ["abs"]), "stands for two things"),
        (lambda: gems.Language([when], lazy=["wehn"]), "Did you mean when"),
        (lambda: gems.shrink("α", ALGEBRA, [(1, 2), (3,)]), "case 1 has 1 value, and the lan"),
        (lambda: gems.shrink("α", ALGEBRA, []), "no cases"),
        (lambda: gems.shrink("α", ALGEBRA, "cases.csv"), "cases are a table"),
        (lambda: gems.shrink("α", ALGEBRA, {"x_1": [1], "α": [1, 2]}), "cases are a table"),
        (lambda: gems.shrink("x", SQUARES, [{"X": 1}]), "has no x"),
        (lambda: gems.shrink("α", ALGEBRA, CASES, effort=np.nan), "effort is a number"),
        (lambda: gems.shrink("α", None, CASES), "expected a Language"),
        (
            lambda: gems.shrink("α", ALGEBRA, CASES, rules=[rule("r", "(ad ?x ?y)", "?x")]),
            "mean add",
        ),
        (lambda: gems.shrink("f()", gems.Language({"f": random.random}), [()]), "and then"),
    ],
)
def test_faults_name_their_cause(call, says):
    with pytest.raises(gems.GemsError, match=says):
        call()


def test_cases_may_be_tables_or_records():
    table = pd.DataFrame({"x_1": [1, 2], "α": [0.5, 0.0]})
    for cases in (table, table[["α", "x_1"]], table.to_numpy(), table.to_dict("records")):
        assert outputs("truediv(x_1, α)", ALGEBRA, cases) == [2, Raised(ZeroDivisionError)]


def test_a_lazy_operator_runs_only_what_it_calls():
    text = "when(lt(x_1, 99), add(α, mul(0, x_1)), truediv(1, 0))"
    visits = [(visit.position, visit.value) for visit in trace(text, LAZY, (2, 5))]
    assert visits == [(2, 2), (3, 99), (1, True), (5, 5), (7, 0), (8, 2), (6, 0), (4, 5), (0, 5)]
    assert "".join(role[0] for role in roles(text, LAZY, CASES)) == "lmmmllmmmddd"
    assert str(gems.shrink(text, LAZY, CASES).program) == "(α)"


@pytest.mark.parametrize("language", [ALGEBRA, LAZY], ids=["eager", "lazy"])
def test_constants_fold_and_the_steps_say_so(language):
    found = gems.shrink("mul(truediv(x_1, α), add(20, add(3, 4)))", language, CASES)
    assert str(found.program) == "(mul (truediv (x_1) (α)) (27))"
    assert [(step.rule, step.position) for step in found.steps] == [("constant", 4)]
    assert replay(found.original, found.to_json()["steps"], language.parse) == found.program


def test_an_exception_is_an_output_to_keep():
    found = gems.shrink("add(α, mul(0, truediv(α, x_1)))", ALGEBRA, CASES).program
    assert outputs(found, ALGEBRA, [(0.0, 2.0), (7.0, 2.0)]) == [Raised(ZeroDivisionError), 2]


def test_rounding_is_allowed_only_within_the_tolerance():
    text, cases = "sub(add(x_1, α), α)", [(0.1, 0.7), (0.3, 0.6), (0.7, 0.2)]
    assert gems.shrink(text, ALGEBRA, cases).program.size == 1
    exact = gems.shrink(text, ALGEBRA, cases, tolerance=0).program
    assert outputs(exact, ALGEBRA, cases) == outputs(text, ALGEBRA, cases)
    tiny = [(x * 1e-20, y * 1e-20) for x, y in cases]
    assert gems.shrink("add(x_1, α)", ALGEBRA, tiny).program.size == 3


def test_rules_are_checked_on_the_cases():
    rules = parse_rules("cancel: (truediv ?x ?x) => 1\n; Adding nothing.\nzero: (add ?x 0) => ?x")
    found = gems.shrink("add(truediv(x_1, x_1), 0.0)", ALGEBRA, CASES, rules=rules)
    assert [(step.rule, step.reason) for step in found.steps] == [("zero", "Adding nothing.")]
    assert "On case 3, (0.0, -1.5)" in str(found.rejected[0])


def test_no_result_costs_more():
    def cost(root):
        return root.size + 10 * str(root).count("mul")

    text = "add(add(x_1, x_1), x_1)"
    assert "mul" in str(gems.shrink(text, ALGEBRA, CASES).program)
    assert cost(gems.shrink(text, ALGEBRA, CASES, cost=cost).program.node) <= 5


def test_side_effects_are_kept_and_endless_proposals_dropped():
    path = []

    def until_far(body):
        while len(path) < 6:
            body()

    operators = {"go": lambda: path.append("go"), "turn": lambda: path.append("turn")}
    operators |= {"rest": lambda: None, "until_far": until_far}
    operators |= {f"prog{n}": Primitive(lambda *parts: None, n) for n in (2, 3)}
    language = gems.Language(operators, lazy=["until_far"])

    def run(program):
        path.clear()
        program()
        return list(path)

    text = "until_far(prog2(prog3(go, rest, go), prog2(rest, turn)))"
    found = gems.shrink(text, language, [()], run=run).program
    assert found == language.parse("until_far(prog3(go, go, turn))")


def test_a_deep_program_of_arrays():
    language = gems.Language([np.add, np.negative], ["x"], vectorized=True)
    text = "negative(" * 2000 + "add(x, x)" + ")" * 2000
    assert gems.shrink(text, language, np.linspace(0, 1, 1000)).program.size == 3


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table,
        lambda table: table.itertuples(),
        lambda table: table[["x"]].itertuples(index=False),
        lambda table: [row for _, row in table.iterrows()],
        lambda table: table.to_dict("records"),
        lambda table: table.to_dict("list"),
        lambda table: table["x"],
    ],
)
def test_a_table_gives_the_same_cases_in_every_form(form):
    table = pd.DataFrame({"y": [0.0, 0.0], "x": [2.0, 3.0]})
    assert outputs("add(x, mul(x, x))", SQUARES, form(table)) == [6, 12]


def test_an_output_may_be_a_dict_of_arrays():
    def run(program, x):
        return {"values": np.array([program(x), np.nan])}

    assert str(gems.shrink("add(x, mul(x, 0))", SQUARES, [1.0, 2.0], run=run).program) == "(x)"


def test_array_operators_need_not_take_floats():
    gates = {"and": np.bitwise_and, "or": np.bitwise_or, "not": np.invert}
    language = gems.Language(gates, ["a", "b"], vectorized=True)
    rows = np.array([(a, b) for a in (False, True) for b in (False, True)])
    assert str(gems.shrink("or(and(a, b), and(a, not(b)))", language, rows).program) == "(a)"
    with pytest.raises(TypeError, match="bitwise_and"):
        gems.shrink("and(a, b)", language, rows / 2)
