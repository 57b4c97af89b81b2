import copy
import operator
import pickle
import random
from functools import partial

import pytest
from deap import base, gp, tools
from readable_models import BLOATED, DECIDES_LAST, matching

import gems_lang as gems
from gems_lang.interop.deap import Evaluator, Tree, from_tree, primitive_set, to_tree

DMTS = Evaluator("dmts")


pytestmark = pytest.mark.usefixtures("seeded_random")


def trees(primitives, count=100):
    return [Tree(gp.genHalfAndHalf(primitives, 0, 4)) for _ in range(count)]


def test_the_primitive_set_is_what_the_search_may_use():
    usual = set(DMTS.primitives.mapping)
    assert {"INPUT_LEFT", "IF", "PROG4", "DOTIMES_5", "WAIT_1500"} < usual
    without = primitive_set(gems.experiment("dmts", "no-cmp-1-2"))
    assert usual - set(without.mapping) == {"COMPARE_1_2"}
    assert (
        "WAIT_7"
        in primitive_set(gems.experiment("dmts", overrides=['search.include=["WAIT-7"]'])).mapping
    )


@pytest.mark.parametrize("name", ["dmts", "sternberg", "choice"])
def test_trees_convert_both_ways_and_score_as_their_programs(name):
    evaluator = Evaluator(name)
    population = trees(evaluator.primitives)
    programs = [from_tree(tree, name) for tree in population]
    assert [to_tree(program, evaluator.primitives) for program in programs] == population
    assert [gems.parse(str(tree)) for tree in population] == programs
    expected = [(pytest.approx(fitness),) for fitness in gems.evaluate(programs).fitness]
    assert evaluator.map(evaluator.evaluate, population) == expected
    assert list(map(evaluator.evaluate, population)) == expected


def test_map_batches_the_registered_evaluate_and_respects_other_functions(monkeypatch):
    toolbox, population = base.Toolbox(), trees(DMTS.primitives, 5)
    toolbox.register("evaluate", DMTS.evaluate)
    assert DMTS.map(toolbox.evaluate, []) == []
    with monkeypatch.context() as patched:
        patched.delattr("gems_lang.interop.deap.from_tree")
        assert len(DMTS.map(toolbox.evaluate, iter(population))) == 5
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda tree: False, 9.0))
    assert DMTS.map(toolbox.evaluate, population) == [(9.0,)] * 5
    assert DMTS.map(operator.add, [1, 2], [3, 4]) == [4, 6]


def test_an_unknown_operator_is_named():
    with pytest.raises(gems.GemsError, match="Did you mean INPUT-LEFT"):
        DMTS.scores([to_tree("(PROG2 (NIL) (INPUT-LFET))", DMTS.primitives)])
    with pytest.raises(gems.GemsError, match="expected a DEAP tree"):
        DMTS.scores(["(NIL)"])


def test_simplifying_keeps_behaviour_and_clears_the_fitness():
    tree = to_tree(BLOATED, DMTS.primitives)
    tree.fitness.values = DMTS.evaluate(tree)
    assert DMTS.simplify(tree)[0] is tree
    assert from_tree(tree) == gems.simplify(BLOATED) != gems.parse(BLOATED)
    assert not tree.fitness.valid


def test_simplifying_adds_no_excluded_operator():
    evaluator = Evaluator(gems.experiment("dmts", overrides=['search.exclude=["WAIT-*"]']))
    text = "(PROG2 (INPUT-LEFT) (INPUT-LEFT))"
    [tree] = evaluator.simplify(to_tree(text, evaluator.primitives))
    assert not any(name.startswith("WAIT") for name in from_tree(tree).names)


@pytest.mark.parametrize(
    "vary",
    [
        lambda tree: gp.cxOnePoint(tree, copy.deepcopy(tree)),
        lambda tree: gp.cxOnePoint(tree, *trees(DMTS.primitives, 1)),
        lambda tree: gp.cxOnePointLeafBiased(tree, copy.deepcopy(tree), 0.1),
        partial(gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=DMTS.primitives),
        partial(gp.mutNodeReplacement, pset=DMTS.primitives),
        partial(gp.mutInsert, pset=DMTS.primitives),
        gp.mutShrink,
    ],
)
def test_deap_varies_operators_that_the_set_lacks(vary):
    original = to_tree(matching(f"(DOTIMES-7 {DECIDES_LAST})"), DMTS.primitives)
    children = [child for _ in range(150) for child in vary(copy.deepcopy(original))]
    assert any(child != original for child in children)
    assert [gems.parse(str(child)) for child in children] == list(map(from_tree, children))
    assert pickle.loads(pickle.dumps(children)) == children
    assert len(DMTS.scores(children)) == len(children)


def test_clones_share_nothing_that_changes():
    [tree] = trees(DMTS.primitives, 1)
    tree.fitness.values = (0.5,)
    clone = copy.deepcopy(tree)
    del tree.fitness.values
    assert (clone, clone.fitness.values) == (tree, (0.5,))
    tree.parents = [1]
    assert copy.deepcopy(tree).parents == [1]
    assert copy.deepcopy(tree).parents is not tree.parents


def test_an_evaluator_pickles():
    [tree] = trees(DMTS.primitives, 1)
    restored = pickle.loads(pickle.dumps(DMTS))
    assert restored.evaluate(tree) == DMTS.evaluate(tree)
    assert restored.primitives.primitives[7] == DMTS.primitives.primitives[7]


def test_another_systems_trees_come_back_ready_to_compile():
    primitives = gp.PrimitiveSet("MAIN", 1)
    primitives.renameArguments(ARG0="x")
    primitives.addPrimitive(operator.add, 2)
    primitives.addPrimitive(operator.mul, 2, name="times_by")
    primitives.addEphemeralConstant("constant", partial(random.uniform, -1e-4, 1e-4))
    for tree in trees(primitives, 30):
        back = to_tree(from_tree(tree), primitives)
        assert str(back) == str(tree)
        assert gp.compile(back, primitives)(3) == gp.compile(tree, primitives)(3)
