"""Printing and conversion are undone by reading, up to the stated limits."""

import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gems_lang.errors import GemsError
from gems_lang.language.convert import from_nested, from_prefix, to_nested, to_prefix
from gems_lang.language.limits import MAX_DEPTH, MAX_DISTINCT_OPERATORS, MAX_NODES
from gems_lang.language.nodes import Action, Conditional, Loop, Operation, Sequence, Wait
from gems_lang.language.printing import as_calls, as_json, indented
from gems_lang.language.reading.parsing import parse, parse_all

PRINTERS = [str, indented, as_calls, as_json]

foreign = st.sampled_from(["+", "-", "-2.5", "1E-3", "A_B", "AND-", "OR_", "?X", "É", "X#", "<="])
trees = st.recursive(
    st.sampled_from(["NIL", "PUT-STM", "COMPARE-1-2", "WAIT-0", "WAIT-INPUT"]) | foreign,
    lambda child: (
        st.tuples(st.just("IF"), child, child, child)
        | st.tuples(st.just("DOTIMES-3"), child)
        | st.builds(
            lambda name, children: [name, *children],
            st.just("PROGN") | foreign,
            st.lists(child, min_size=1, max_size=4),
        )
    ),
    max_leaves=25,
)
programs = trees.map(from_nested)


def chain(depth):
    return "(PROG1 " * depth + "(A)" + ")" * depth


@pytest.mark.parametrize("printer", PRINTERS)
@given(program=programs)
def test_print_then_parse_is_the_identity(printer, program):
    assert parse(printer(program)) == program


@pytest.mark.parametrize("printer", PRINTERS)
@given(name=st.text(min_size=1, max_size=4))
def test_any_accepted_name_can_be_printed(printer, name):
    try:
        program = from_nested([name, name, name])
    except GemsError:
        return
    assert parse(printer(program)) == program


@given(programs)
def test_conversions_are_undone(program):
    assert from_nested(to_nested(program, tuple)) == program
    assert to_nested(program) == json.loads(as_json(program))
    assert from_prefix(to_prefix(program), program.arities) == program


def test_prefix_arities_are_built_in_or_given():
    program = from_prefix(["prog2", "nil", "add", "x", 0.5], {"add": 2})
    assert str(program) == "(PROG2 (NIL) (ADD (X) (0.5)))"


@pytest.mark.parametrize(
    ("convert", "value", "says"),
    [
        (from_prefix, ["IF", "A"], "needs 2 more"),
        (from_prefix, ["ADD", "X"], "node 1: the program is complete"),
        (from_prefix, ["PROGN", "X"], "Use PROGk"),
        (from_prefix, "(A)", "Use parse"),
        (from_nested, ["PROG1", ["IF", "A"]], "node 1: IF takes 3"),
        (from_nested, ["PROG1", []], "empty"),
        (from_nested, [["A"]], "not a list"),
        (from_nested, ["two words"], "not an operator's name"),
    ],
)
def test_bad_structures(convert, value, says):
    with pytest.raises(GemsError, match=says):
        convert(value)


def test_indentation_follows_the_width():
    model = parse("(IF (PROG2 (INPUT-LEFT) (PUT-STM)) (NIL) (NIL))")
    assert indented(model) == str(model)
    assert indented(model, 30).splitlines() == [
        "(IF (PROG2 (INPUT-LEFT)",
        "           (PUT-STM))",
        "    (NIL)",
        "    (NIL))",
    ]


def test_typed_nodes_match():
    match parse("(IF (PROG2 a WAIT-STM) (DOTIMES-3 WAIT-25) (ADD a a))").node:
        case Conditional(
            Sequence([Action("A"), Wait("stm")]), Loop(3, Wait(25)), Operation("ADD", [left, right])
        ):
            assert left == right
            assert (right.position, str(right.program)) == (8, "(A)")
        case other:
            pytest.fail(f"{other} did not match")


@pytest.mark.parametrize("printer", PRINTERS)
def test_the_deepest_program(printer):
    program = from_prefix(["PROG1"] * MAX_DEPTH + ["A"])
    text = printer(program)
    assert len(text) < 100 * program.size
    assert pickle.loads(pickle.dumps(parse(text))) == program
    assert from_nested(to_nested(program)) == program


def test_the_largest_program():
    assert parse("(PROGN" + " A" * (MAX_NODES - 1) + ")").size == MAX_NODES


def doubling(levels):
    return " ".join(["#0=(A)", *(f"#{n + 1}=(PROG2 #{n}# #{n}#)" for n in range(levels))])


PAST_A_LIMIT = {
    "deep": (chain(MAX_DEPTH + 1), "nested"),
    "endless": ("(" * 10**6, "nested"),
    "large": ("(PROGN" + " A" * MAX_NODES + ")", "nodes"),
    "varied": (f"(F {' '.join(f'A{n}' for n in range(MAX_DISTINCT_OPERATORS))})", "different"),
    "bomb": (f"(PROGN {doubling(200)})", "nodes"),
    "many bombs": (f"({doubling(15)}{' #15#' * 1000})", "shared structure"),
    "long name": (f"(WAIT-{'9' * 5000})", "characters"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit(case):
    text, says = PAST_A_LIMIT[case]
    with pytest.raises(GemsError, match=f"{says}.*limit|limit.*{says}"):
        parse_all(text)


def test_a_list_that_contains_itself():
    loop = ["PROG1"]
    loop.append(loop)
    with pytest.raises(GemsError, match="limit"):
        from_nested(loop)
