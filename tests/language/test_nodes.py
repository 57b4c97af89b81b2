"""The typed tree: building, walking, matching and transforming."""

import copy
import pickle
import typing

import pytest

import gems_lang as gems
from gems_lang.language.limits import MAX_DEPTH
from gems_lang.language.nodes import (
    Action,
    Conditional,
    Loop,
    Node,
    Operation,
    Sequence,
    Wait,
    transform,
    walk,
)

NIL = Action("NIL")
TEXT = "(IF (PROG2 (NIL) (WAIT-STM)) (DOTIMES-3 (WAIT-25)) (REPEAT-UNTIL (WAIT-FOR-PROBE)))"
BUILT = Conditional(
    Sequence([NIL, Wait("stm")]),
    Loop(3, Wait(25)),
    Operation("REPEAT-UNTIL", [Action("WAIT-FOR-PROBE")]),
)


def test_a_built_tree_is_the_parsed_one():
    parsed = gems.parse(TEXT)
    assert (parsed.node, hash(parsed.node)) == (BUILT, hash(BUILT))
    assert (BUILT.program, str(BUILT), BUILT.size) == (parsed, TEXT, 8)
    kinds = [Conditional, Sequence, Action, Wait, Loop, Wait, Operation, Action]
    assert list(map(type, walk(parsed))) == list(map(type, walk(BUILT))) == kinds
    assert [node.position for node in walk(parsed)] == list(range(8))
    assert set(typing.get_args(Node)) == set(kinds)


@pytest.mark.parametrize(
    ("build", "says"),
    [
        (lambda: Loop(0, NIL), "1 or more"),
        (lambda: Loop(2.5, NIL), "whole number"),
        (lambda: Loop(2, "NIL"), "Parse the text first"),
        (lambda: Wait(-1), "0 or more"),
        (lambda: Wait(1.5), "whole number"),
        (lambda: Wait("for-probe"), "Build it with Action"),
        (lambda: Sequence([]), "1 or more children"),
        (lambda: Sequence(NIL), "a list of nodes"),
        (lambda: Action("IF"), "IF takes 3"),
        (lambda: Action("WAIT-5"), "Build it with Wait"),
        (lambda: Action(""), "a line of text"),
        (lambda: Operation("PROG3", [NIL]), "PROG3 takes 3"),
        (lambda: Operation("F", []), "Build it with Action"),
        (lambda: Conditional(NIL, NIL, None), "not None"),
        (lambda: BUILT.with_children([NIL]), "IF takes 3"),
        (lambda: transform(Loop(2, NIL), lambda node: []), "only a sequence"),
    ],
)
def test_a_malformed_node_cannot_be_built(build, says):
    with pytest.raises(gems.GemsError, match=says):
        build()


def test_a_node_cannot_be_changed():
    with pytest.raises(AttributeError):
        NIL.name = "IF"


def test_transform_replaces_removes_and_splices():
    def change(node):
        match node:
            case Wait(int(ms)):
                return Wait(2 * ms)
            case Action("NIL"):
                return []
            case Loop(count, body):
                return [body] * count

    model = gems.parse("(PROG3 (NIL) (DOTIMES-2 (WAIT-5)) (PROG1 (NIL)))")
    assert transform(model, change) == gems.parse("(PROGN WAIT-10 WAIT-10 (PROG1 WAIT-0))")
    assert transform(BUILT, lambda node: None) is BUILT
    assert transform(NIL, lambda node: model) == model.node


def test_parts_of_a_model_stay_in_its_experiment():
    model = gems.parse("; gems: experiment=dmts setting=timings-1\n(PROG2 (NIL) (PUT-STM))")
    last = model.node.children[1]
    kept = [last.program, Loop(2, last).program, transform(model, lambda node: NIL)]
    kept.append(pickle.loads(pickle.dumps(Loop(2, last))).program)
    assert [program.context.setting for program in kept] == ["timings-1"] * 4


def test_depth_does_not_matter():
    tree = NIL
    for _ in range(MAX_DEPTH):
        tree = Loop(1, tree)
    assert tree == tree.program.node == pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree)
    assert transform(tree, lambda node: node.body if isinstance(node, Loop) else None) == NIL
    assert len(repr(tree)) < 1000
    with pytest.raises(gems.GemsError, match="nested more than"):
        _ = Loop(1, tree).program


def test_a_tree_that_shares_its_way_past_the_limit_is_refused_at_once():
    tree = NIL
    for _ in range(100):
        tree = Sequence([tree, tree])
    with pytest.raises(gems.GemsError, match="more than 100,000 nodes"):
        _ = tree.program


@pytest.mark.parametrize(
    ("build", "says"),
    [
        (lambda: gems.Program(("IF",), (3,)), "needs 3 more"),
        (lambda: gems.Program(("IF",), (0,)), "IF takes 3"),
        (lambda: gems.Program(("A", "B"), (0, 0)), "node 1: the program is complete"),
        (lambda: gems.Program((), ()), "needs 1 more"),
        (lambda: gems.Program(("A",), (-1,)), "0 or more"),
        (lambda: gems.Program(["A"], [0]), "tuples"),
        (lambda: gems.Program(("WAIT-007",), (0,)), "as programs store it"),
        (lambda: BUILT.program.with_nodes(("A", "B"), (0,)), "1 arities for 2 names"),
        (lambda: BUILT.program.with_subtree(-1, NIL), "no node -1"),
        (lambda: BUILT.program.subtree(8), "no node 8"),
    ],
)
def test_a_malformed_program_cannot_be_built(build, says):
    with pytest.raises(gems.GemsError, match=says):
        build()
