"""Rules with Python in them, numbers that compare by value, and costs."""

import pytest

import gems_lang as gems
from gems_lang.language.nodes import Action, Operation, walk
from gems_lang.rewriting.engine import Limits
from gems_lang.rewriting.own_rules import rule
from gems_lang.rewriting.reading import parse_rules
from gems_lang.rewriting.steps import replay


def test_guards_and_results_in_python():
    rules = [
        rule(
            "fold",
            "(add ?a ?b)",
            lambda a, b: a.value + b.value,
            when=lambda it: None not in [child.value for child in it.children],
        ),
        rule("count", "(sum ?xs...)", lambda xs: Operation("TOTAL", [Action(str(len(xs)))])),
        rule("positive", "(abs ?x)", "?x", when=lambda x: (x.value or 0) > 0),
    ]
    found = gems.rewrite("(f (abs (add 1 2.5)) (abs -1) (add x 1) (sum a b c))", rules)
    assert found.program == gems.parse("(f 3.5 (abs -1) (add x 1) (total 3))")
    with pytest.raises(gems.GemsError, match=r"does not bind \?y"):
        rule("r", "(abs ?x)", lambda y: y)


def test_numbers_compare_by_value():
    rules = parse_rules("zero: (ADD ?x 0) => ?x\ncancel: (SUB ?x ?x) => 0")
    found = gems.rewrite("(F (ADD X 0.0) (ADD X (SUB (G 1) (G 1.00))) (ADD X 0.1))", rules)
    assert found.program == gems.parse("(F X X (ADD X 0.1))")


def test_a_cost_lets_rules_lead_both_ways():
    rules = parse_rules("""
        swap: (ADD ?a ?b) => (ADD ?b ?a)
        open: (MUL ?a (ADD ?b ?c)) => (ADD (MUL ?a ?b) (MUL ?a ?c))
        factor: (ADD (MUL ?a ?b) (MUL ?a ?c)) => (MUL ?a (ADD ?b ?c))
        cancel: (MUL ?a (INV ?a)) => 1
    """)
    found = gems.rewrite("(MUL X (ADD Y (INV X)))", rules, cost=lambda root: root.size)
    assert found.program == gems.parse("(ADD (MUL X Y) 1)")
    assert replay(found.original, found.steps) == found.program

    def leaves_of_x(root):
        return -sum(node.name == "X" for node in walk(root))

    opened = gems.rewrite("(MUL X (ADD Y Z))", rules, cost=leaves_of_x)
    assert opened.program == gems.parse("(ADD (MUL X Y) (MUL X Z))")
    refused = gems.rewrite("(MUL X (ADD Y Z))", rules, lambda old, new: False, cost=leaves_of_x)
    assert (refused.steps, refused.rejected[0].rule) == ((), "open")


def test_a_list_of_nodes_is_no_result():
    with pytest.raises(gems.GemsError, match="one node, not a list"):
        gems.rewrite("(f a b)", [rule("r", "(f ?parts...)", lambda parts: parts)])


def test_the_cheapest_program_says_that_a_limit_was_met():
    grow = [rule("r", "(f ?a)", "(f (g ?a))")]
    found = gems.rewrite("(f a)", grow, limits=Limits(20), cost=lambda root: -root.size)
    assert (found.program.size, found.stop_reason) == (20, "size limit")
