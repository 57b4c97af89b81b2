"""Every public function that takes a program takes a node, and gives the same answer."""

import inspect
import operator
import re

import pytest

import gems_lang as gems
from gems_lang.analysis.attention import attention
from gems_lang.analysis.similarity.segments import segments, similarity_matrix
from gems_lang.interop.infix import infix
from gems_lang.language.convert import to_nested, to_prefix
from gems_lang.language.files import format_models
from gems_lang.language.nodes import Action, Conditional, Sequence, Wait
from gems_lang.results import as_json
from gems_lang.rewriting.own_rules import rule
from gems_lang.rewriting.simplify import simplify_all
from gems_lang.rewriting.steps import replay

FIRST, SECOND, STORE = map(Action, ["INPUT-TARGET", "INPUT-LEFT", "PUT-STM"])
CHOICE = Conditional(Action("COMPARE-1-2"), Action("RESPOND-LEFT"), Action("RESPOND-RIGHT"))
NODE = Sequence([FIRST, STORE, Wait(1600), SECOND, STORE, CHOICE])
OTHER = "(PROG2 (WAIT-2000) (RESPOND-LEFT))"
BUDGET = {"population": 10, "generations": 1, "seed": 1, "jobs": 1}
CALLS = {
    "cluster": lambda one: gems.cluster([one, OTHER]),
    "design": lambda one: gems.design([one, OTHER], "timings.input=80"),
    "draw": lambda one: gems.draw(one, after=one).to_svg(),
    "equal": lambda one: gems.equal(one, one),
    "equal_for_all_times": lambda one: gems.equal_for_all_times(one, one, "10%"),
    "evaluate": lambda one: (gems.evaluate(one), gems.evaluate([one, one])),
    "evolve": lambda one: gems.evolve(start=one, **BUDGET).models,
    "fit": gems.fit,
    "fit_times": lambda one: gems.fit_times(one, "input=90:110"),
    "forms": gems.forms,
    "predict": gems.predict,
    "pseudocode": gems.pseudocode,
    "recover": lambda one: gems.recover(one, repeats=1, **BUDGET).to_frame().to_dict(),
    "rewrite": lambda one: gems.rewrite(one, [rule("r", "(PUT-STM)", "(NIL)")]),
    "roles": gems.roles,
    "sensitivity": gems.sensitivity,
    "similarity": lambda one: gems.similarity(one, OTHER),
    "simplify": gems.simplify,
    "simulate": lambda one: gems.simulate(one, trials=3, seed=1).to_dict(),
    "strategies": gems.strategies,
    "timelines": lambda one: list(map(str, gems.timelines(one))),
    "timing": gems.timing,
}
OTHERS = [attention, format_models, infix, similarity_matrix, simplify_all, to_nested, to_prefix]
CALLS |= {function.__name__: function for function in OTHERS}
CALLS |= {"segments": lambda one: sorted(segments(one)), "replay": lambda one: replay(one, [])}


@pytest.mark.parametrize("name", CALLS)
def test_a_node_does_as_well_as_its_program(name):
    assert as_json(CALLS[name](NODE)) == as_json(CALLS[name](NODE.program))


def test_a_node_can_be_written(tmp_path):
    gems.write(NODE, tmp_path / "own.gems")
    assert gems.read(tmp_path / "own.gems") == [NODE.program]


def test_a_node_can_be_shrunk():
    language = gems.Language([operator.add], ["x"])
    node = language.parse("add(x, 0)").node
    assert gems.shrink(node, language, [1, 2]).program.node == Action("x")


def test_no_function_that_takes_a_program_is_left_out():
    functions = filter(inspect.isfunction, (getattr(gems, name) for name in gems.__all__))
    takers = {
        function.__name__
        for function in functions
        for parameter in inspect.signature(function).parameters.values()
        if re.search(r"\b(Program|ProgramLike|Models|Known)\b", str(parameter.annotation))
    }
    assert takers - CALLS.keys() == {"write", "shrink"}
