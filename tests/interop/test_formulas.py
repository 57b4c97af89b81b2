"""Infix printing, and SymPy."""

import operator
import random

import pytest
import sympy
from random_sets import safeDiv

import gems_lang as gems
from gems_lang.interop.infix import infix
from gems_lang.interop.sympy import from_sympy, to_sympy
from gems_lang.shrinking.shrink import outputs

FUNCTIONS = {"plus_": operator.add, "sub": operator.sub, "mul": operator.mul, "neg": operator.neg}
LANGUAGE = gems.Language(FUNCTIONS | {"safeDiv": safeDiv, "abs": abs}, ["m", "M"])
POINT = {"m": 0.37, "M": -1.91}


def random_text(draws, depth):
    if not depth:
        return draws.choice(["m", "M", "-2", "0.3"])
    name = draws.choice(list(LANGUAGE.operators))
    parts = [random_text(draws, depth - 1) for _ in range(LANGUAGE.arities[name])]
    return f"{name}({', '.join(parts)})"


def test_formulas_and_expressions_have_the_programs_value():
    draws, tried = random.Random(0), 0
    for _ in range(60):
        text = random_text(draws, 3)
        try:
            value = eval(infix(text, LANGUAGE), {}, POINT)
        except ZeroDivisionError:
            continue
        tried += 1
        expression = to_sympy(text, LANGUAGE)
        assert outputs(text, LANGUAGE, [POINT]) == [value]
        assert float(expression.subs(POINT)) == pytest.approx(value)
        back = from_sympy(expression, LANGUAGE)
        assert outputs(back, LANGUAGE, [POINT]) == [pytest.approx(value)]
    assert tried > 45


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("(* (+ x 1) (- y (- z)))", "(X + 1) * (Y - -Z)"),
        ("sub(a, sub(b, mul(c, d)))", "A - (B - C * D)"),
        ("pow(pow(-2, x), neg(sin(y)))", "((-2) ** X) ** (-SIN(Y))"),
        ("and_(not_(lt(a, b)), or_(c, d))", "not A < B and (C or D)"),
    ],
)
def test_brackets_only_where_needed(text, formula):
    assert infix(text) == formula


def test_logic_choices_and_unknown_operators():
    a, b, c = sympy.symbols("A B C")
    assert to_sympy("or_(and_(a, not_(b)), c)") == a & ~b | c
    choice = to_sympy("if_then_else(lt(a, b), add(a, 1), f(c))")
    assert choice == sympy.Piecewise((a + 1, a < b), (sympy.Function("F")(c), True))
    assert to_sympy(from_sympy(choice)) == choice
    assert to_sympy("f(a)", functions={"F": sympy.cos}) == sympy.cos(a)
    with pytest.raises(gems.GemsError, match="unknown operator cos"):
        from_sympy(sympy.cos(sympy.Symbol("m")), LANGUAGE)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("add(b, if_then_else(lt(a, b), a, b))", 5.5),
        ("add(b, if_then_else(lt(a, b), 1, 0))", 4),
        ("mul(a, gt(b, a))", 2.5),
        ("if_then_else(and_(if_then_else(lt(a, b), p, q), lt(a, b)), a, b)", 3),
    ],
)
def test_choices_and_comparisons_can_give_numbers(text, value):
    assert float(to_sympy(text).subs({"A": 2.5, "B": 3, "P": False, "Q": True})) == value


def test_a_choice_in_pure_logic_is_a_truth_value():
    assert to_sympy("if_then_else(a, b, c)") == sympy.ITE(*sympy.symbols("A B C"))
