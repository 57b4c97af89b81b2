"""Text as other GP systems print it."""

import pytest

from gems_lang.errors import GemsError
from gems_lang.language.reading.parsing import parse, parse_all


@pytest.mark.parametrize(
    "text", ["(x0 * (x1 + 2.5))", "((a + b) * c)", "(sin (a - b))", '["a", "+", "b"]']
)
def test_a_formula_is_not_misread_as_a_prefix_form(text):
    with pytest.raises(GemsError, match=r"1:\d+: this looks like a formula"):
        parse(text)


def test_signs_are_still_operators():
    assert str(parse("(* x0 (reduce (+) xs))")) == "(* (X0) (REDUCE (+) (XS)))"


def test_gplearn_prints_lists_and_names_with_spaces():
    text = "[add(sepal length (cm), mean radius),\n X3,\n neg(-0.250)]\n"
    assert list(map(str, parse_all(text))) == [
        "(ADD (SEPAL-LENGTH-CM) (MEAN-RADIUS))",
        "(X3)",
        "(NEG (-0.250))",
    ]


def test_two_of_our_operators_side_by_side_lack_a_comma():
    with pytest.raises(GemsError, match="Is a comma missing"):
        parse("PROG2(NIL PUT_STM)")
