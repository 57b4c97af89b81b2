"""Any DEAP primitive set: shrinking, and round trips."""

import itertools
import operator
import pickle
import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, gp, tools
from random_sets import agree, if_then_else, random_problem, results, safeDiv, typed_set

import gems_lang as gems
from gems_lang.interop.deap import (
    Tree,
    from_tree,
    language_of,
    primitive_set,
    shrink,
    shrinking_offspring,
    to_tree,
)
from gems_lang.rewriting.reading import parse_rules
from gems_lang.rewriting.steps import replay

GOOD = (
    "(PROG6 (INPUT-TARGET) (PUT-STM) (WAIT-1575) (INPUT-RIGHT) (PUT-STM)"
    " (IF (COMPARE-1-2) (RESPOND-RIGHT) (RESPOND-LEFT)))"
)
POINTS = [tuple(row) for row in np.random.default_rng(0).uniform(-2, 2, (30, 2)).tolist()]


pytestmark = pytest.mark.usefixtures("seeded_random")


def algebra(ephemeral=True):
    pset = gp.PrimitiveSet("main", 2)
    pset.renameArguments(ARG0="m", ARG1="M")
    for function in (operator.add, operator.sub, operator.mul, safeDiv, max):
        pset.addPrimitive(function, 2)
    pset.addPrimitive(operator.neg, 1)
    pset.addPrimitive(if_then_else, 3)
    if ephemeral:
        pset.addEphemeralConstant("constant", partial(random.randint, -2, 2))
    return pset


def is_well_typed(tree, pset):
    slots = [pset.ret]
    for node in tree:
        if not issubclass(node.ret, slots.pop()):
            return False
        slots += reversed(getattr(node, "args", ()))
    return True


def test_shrinking_keeps_the_outputs_of_random_primitive_sets():
    before = after = faulty = 0
    for seed in range(250):
        pset, tree, cases = random_problem(seed)
        text, wanted = str(tree), results(tree, pset, cases)
        smaller = shrink(tree, pset, cases, effort=0.2)
        assert agree(wanted, results(smaller, pset, cases)), (seed, text, str(smaller))
        assert len(smaller) <= len(tree) and str(tree) == text
        before, after = before + len(tree), after + len(smaller)
        faulty += any(isinstance(value, type) or value != value for value in wanted)
    assert after < 0.4 * before and faulty > 40


def test_every_step_keeps_the_outputs_and_the_steps_replay():
    for seed in range(60):
        pset, tree, cases = random_problem(seed)
        found = gems.shrink(tree, language_of(pset), cases, effort=0.2)
        program, wanted = found.original, results(tree, pset, cases)
        for step in found.steps:
            program = replay(program, [step])
            assert agree(wanted, results(to_tree(program, pset), pset, cases)), (seed, str(step))
        assert program == found.program


def test_typed_trees_stay_well_typed():
    pset, cases = typed_set(), [(*point, point[0] > 1) for point in POINTS]
    trees = [gp.PrimitiveTree(gp.genFull(pset, 2, 4)) for _ in range(40)]
    smaller = [shrink(tree, pset, cases) for tree in trees]
    for tree, small in zip(trees, smaller, strict=True):
        assert is_well_typed(small, pset), str(small)
        assert agree(results(tree, pset, cases), results(small, pset, cases))
    assert sum(map(len, smaller)) < 0.6 * sum(map(len, trees))


def test_round_trips_keep_names_types_and_ephemerals():
    typed = typed_set()
    problems = [random_problem(seed)[:2] for seed in range(60)]
    problems += [(typed, gp.PrimitiveTree(gp.genFull(typed, 1, 4))) for _ in range(60)]
    for pset, tree in problems:
        back = to_tree(pickle.loads(pickle.dumps(from_tree(tree))), pset)
        assert [(type(n), n.ret, getattr(n, "args", ())) for n in back] == [
            (type(n), n.ret, getattr(n, "args", ())) for n in tree
        ]
        assert str(back) == str(tree) == str(to_tree(str(tree), pset))
        assert str(to_tree(str(from_tree(tree)), pset)) == str(tree)


def test_constants_from_text_can_be_drawn_afresh():
    pset = algebra()
    tree = to_tree("sub(m, add(M, 7))", pset)
    assert str(from_tree(tree)) == "(sub (m) (add (M) (7)))"
    assert str(gp.mutEphemeral(tree, "all")[0]) != "sub(m, add(M, 7))"
    assert str(to_tree(gems.parse("safeDiv(1.5, True)"), pset)) == "safeDiv(1.5, True)"


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("add(sub(add(m, safeDiv(M, m)), m), mul(0, M))", 3),
        ("add(add(mul(m, mul(m, safeDiv(m, M))), 1), 2)", 9),
        ("add(mul(max(m, M), safeDiv(m, M)), mul(max(m, M), M))", 9),
        ("neg(mul(max(M, safeDiv(M, m)), sub(m, M)))", 9),
        ("max(max(m, -5), if_then_else(1, M, m))", 3),
    ],
)
def test_arithmetic_is_merged_without_rules(text, size):
    assert len(shrink(to_tree(text, algebra()), algebra(), POINTS)) == size


def test_a_set_without_constants_gets_none():
    pset = algebra(ephemeral=False)
    assert len(shrink(to_tree("sub(mul(m, M), mul(M, m))", pset), pset, POINTS)) == 3


def test_logic_is_factored():
    pset = gp.PrimitiveSet("main", 8, "x")
    pset.addPrimitive(operator.and_, 2)
    pset.addPrimitive(operator.or_, 2)
    terms = [f"and_(x{a}, x{b})" for a in range(3) for b in range(3, 6)]
    text = "".join(f"or_({term}, " for term in terms) + "and_(x6, x7)" + ")" * len(terms)
    cases = list(itertools.product((0, 1), repeat=8))
    assert len(shrink(to_tree(text, pset), pset, cases)) == 15


def test_a_rule_on_a_name_with_underscores_fires():
    rules = parse_rules("same: (if_then_else ?test ?x ?x) => ?x\nzero: (ADD ?x 0) => ?x")
    text = "if_then_else(m, add(M, 0.0), add(M, 0))"
    assert str(gems.rewrite(text, rules).program) == "(M)"
    tree = to_tree(text.replace("M", "safeDiv(m, M)"), algebra())
    assert str(gems.rewrite(tree, rules).program) == "(safeDiv (m) (M))"


def test_the_copy_keeps_its_class_and_loses_a_stale_fitness():
    pset, state = algebra(), random.getstate()
    tree = to_tree("add(m, add(1, 2))", pset)
    tree.fitness.values = (1.0,)
    smaller = shrink(tree, pset, np.array(POINTS))
    assert (type(smaller), smaller.fitness.valid, tree.fitness.valid) == (Tree, False, True)
    assert (str(smaller), smaller[2].name) == ("add(m, 3)", "constant")
    assert random.getstate() == state


def test_shrinking_as_a_step_in_a_run():
    pset, toolbox = algebra(), base.Toolbox()
    toolbox.register("evaluate", lambda tree: (-len(tree),))
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutNodeReplacement, pset=pset)
    toolbox.decorate("mate", shrinking_offspring(pset, POINTS, over=5))
    bloated = to_tree("add(sub(m, m), add(neg(neg(M)), mul(0, m)))", pset)
    population = [Tree(bloated) for _ in range(10)]
    algorithms.eaSimple(population, toolbox, 1, 0, 1, verbose=False)
    assert max(map(len, population)) < len(bloated)
    assert pickle.loads(pickle.dumps(toolbox.mate))


def test_deaps_ant_needs_a_run():
    log = []
    pset = gp.PrimitiveSet("main", 0)
    pset.addPrimitive(lambda a, b: lambda: (a(), b()), 2, "prog2")
    pset.addPrimitive(lambda a, b: lambda: a() if len(log) < 99 else b(), 2, "if_fresh")
    pset.addTerminal(lambda: log.append("move"), "move")
    pset.addTerminal(lambda: None, "rest")
    tree = to_tree("prog2(if_fresh(move, prog2(move, move)), prog2(rest, move))", pset)

    def walk(routine, rounds):
        log.clear()
        while len(log) < rounds:
            routine()
        return list(log)

    assert str(shrink(tree, pset, [1, 5], run=walk)) == "prog2(move, move)"
    with pytest.raises(gems.GemsError, match="`run`"):
        shrink(tree, pset, [()])


def test_trees_are_taken_where_programs_are():
    pset = algebra()
    trees = [Tree(gp.genFull(pset, 2, 3)) for _ in range(12)]
    assert len(gems.cluster(trees).labels) == 12
    assert gems.similarity(to_tree("neg(m)", pset), to_tree("neg(M)", pset)) == 0.2
    ours = to_tree(GOOD, primitive_set())
    assert gems.evaluate(ours).fitness == gems.evaluate(GOOD).fitness
    found = gems.evolve(start=[ours], population=10, generations=1, seed=1, jobs=1)
    assert min(gems.evaluate(found.models).fitness) <= gems.evaluate(ours).fitness


def test_a_handwritten_set_of_our_operators_still_gives_models():
    pset = gp.PrimitiveSet("main", 0)
    pset.addPrimitive(None, 2, "prog2")
    pset.addTerminal(None, "input_left")
    tree = gp.PrimitiveTree.from_string("prog2(input_left, input_left)", pset)
    assert from_tree(tree) == gems.parse("(PROG2 (INPUT-LEFT) (INPUT-LEFT))")
    assert to_tree(from_tree(tree), pset) == tree
