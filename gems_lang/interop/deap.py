"""DEAP: any set's trees converted and made smaller, and its loops run on our machine.

Trees are read as data, so `gp.compile` and its `eval` are never needed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sized
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from operator import attrgetter
from typing import Any, Unpack

import numpy as np
from deap import base, gp

from gems_lang.analysis.models import experiment_of
from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.interop.primitive_sets import NodesByType, SetLanguage, nodes_for
from gems_lang.language.convert import from_prefix
from gems_lang.language.families import built_in_arity
from gems_lang.language.foreign import from_deap
from gems_lang.language.names import CallName, from_call_name, to_call_name
from gems_lang.language.program import Program
from gems_lang.language.reading.known import read_known
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.rewriting.reading import Rules
from gems_lang.rewriting.simplifier.levels import Level
from gems_lang.rewriting.simplify import simplify
from gems_lang.scoring.scores import Given, Scores, evaluate, evaluate_flat
from gems_lang.search.grammar.productions import search_space
from gems_lang.shrinking import shrink as shrinking
from gems_lang.shrinking.language import Language
from gems_lang.shrinking.running import Cases
from gems_lang.shrinking.shrink import ShrinkOptions


class LowerIsBetter(base.Fitness):
    """One value, and lower is better."""

    weights = (-1.0,)


class Tree(gp.PrimitiveTree):
    """An individual. It needs no `creator`, pickles anywhere, and is quick to clone."""

    def __init__(self, content: Iterable[Any]) -> None:
        self.extend(content)
        self.fitness = LowerIsBetter()

    def __deepcopy__(self, memo: dict[int, Any]) -> Tree:
        if len(vars(self)) > 1 or type(self.fitness) is not LowerIsBetter:
            return super().__deepcopy__(memo)
        clone = type(self)(self)
        clone.fitness.wvalues = self.fitness.wvalues
        return clone


def primitive_set(experiment: Given = None) -> gp.PrimitiveSet:
    """The operators that an experiment's search may use, named as in call syntax: INPUT_LEFT.

    DEAP combines them freely and evenly, so a search grammar's structure and weights do not apply.
    """
    productions = search_space(experiment_of(None, experiment)).productions
    primitives = gp.PrimitiveSet("MODEL", 0)
    for name, arity in {p.operator.name: p.operator.arity for p in productions}.items():
        if arity:
            primitives.addPrimitive(None, arity, name=CallName(to_call_name(name)))
        else:
            primitives.addTerminal(None, name=CallName(to_call_name(name)))
    primitives.primitives = NodesByType(primitives.primitives[object], sequences=True)
    primitives.terminals = NodesByType(primitives.terminals[object], sequences=False)
    return primitives


def from_tree(tree: Iterable[Any], experiment: Given | gp.PrimitiveSetTyped = None) -> Program:
    """The program that any DEAP tree spells. It remembers the experiment, if one is given.

    Names and constants stay as they are, unless the tree is a model: then input_left is INPUT-LEFT.
    With its primitive set in place of an experiment, a tree is never taken for a model.
    """
    if experiment is not None and not isinstance(experiment, gp.PrimitiveSetTyped):
        return _as_ours(tree).with_context(experiment_of(None, experiment).context)
    program = from_deap(_nodes(tree))
    with suppress(GemsError):
        if experiment is None and (ours := _as_ours(program)) != program and _is_model(ours):
            return ours
    return program


def to_tree(model: ProgramLike, primitives: gp.PrimitiveSetTyped) -> Tree:
    """A model as a tree of a set's nodes. Operators that the set lacks get nodes of their own."""
    if isinstance(model, str) and not isinstance(primitives.primitives, NodesByType):
        model = read_known(model, primitives.mapping, lambda name, arity: name)
    return Tree(nodes_for(as_program(model), primitives))


def language_of(primitives: gp.PrimitiveSetTyped) -> Language:
    """A primitive set as a language, for steps, traces, roles and formulas."""
    return SetLanguage(primitives)


def shrink(
    tree: Any, pset: gp.PrimitiveSetTyped, cases: Cases, **options: Unpack[ShrinkOptions]
) -> Any:
    """A copy of a tree, no larger, with the same output on each tuple of arguments.

    It says nothing about other arguments. `run(compiled, *case)` gives a case's output where
    calling the compiled tree does not. The other options are those of `gems.shrink`.
    """
    found = shrinking.shrink(from_deap(_nodes(tree)), SetLanguage(pset), cases, **options)
    smaller = deepcopy(tree) if isinstance(tree, gp.PrimitiveTree) else gp.PrimitiveTree(tree)
    if found.steps:
        _refill(smaller, nodes_for(found.program, pset))
    return smaller


def shrinking_offspring(
    pset: gp.PrimitiveSetTyped, cases: Cases, *, over: int = 0, **options: Unpack[ShrinkOptions]
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator for a toolbox's `mate` or `mutate`. It shrinks children of `over` nodes."""
    listed = cases if isinstance(cases, Sized) else list(cases)
    options = {"effort": 0.2, **options}
    # Partial functions pickle, as a toolbox must for a pool of workers.
    return partial(partial, _varied, partial(shrink, pset=pset, cases=listed, **options), over)


def _varied(
    smaller: Callable[[Any], Any], over: int, vary: Callable[..., Any], /, *parents: Any, **own: Any
) -> tuple[Any, ...]:
    return tuple(smaller(child) if len(child) > over else child for child in vary(*parents, **own))


def _nodes(tree: Any) -> list[Any]:
    nodes = list(tree) if isinstance(tree, Iterable) else [tree]
    if not all(isinstance(node, gp.Primitive | gp.Terminal) for node in nodes):
        raise GemsError("expected a DEAP tree: a sequence of primitives and terminals")
    return nodes


def _as_ours(tree: Any) -> Program:
    program = tree if isinstance(tree, Program) else from_deap(_nodes(tree))
    return from_prefix([from_call_name(str(name)) for name in program.names], program.arities)


def _is_model(program: Program) -> bool:
    """Whether every node is an operator of the bundled experiments."""
    return all(
        built_in_arity(name) is not None or name.startswith("WAIT-") or name in _bundled_operators()
        for name in program.names
    )


@cache
def _bundled_operators() -> set[str]:
    return {name for one in bundled_names() for name in experiment_of(None, one).operators}


def _refill(tree: Any, nodes: list[Any]) -> None:
    tree[0 : len(tree)] = nodes
    with suppress(AttributeError):
        del tree.fitness.values


@dataclass(frozen=True, init=False)
class Evaluator:
    """An experiment for a DEAP toolbox: register its `evaluate`, `map` and `simplify`."""

    experiment: Experiment
    primitives: gp.PrimitiveSet

    def __init__(self, experiment: Given = None) -> None:
        found = experiment_of(None, experiment)
        vars(self).update(experiment=found, primitives=primitive_set(found))

    def evaluate(self, tree: Iterable[Any]) -> tuple[float]:
        """One tree's fitness, as DEAP wants it."""
        return (evaluate(_as_ours(tree), self.experiment).fitness,)

    def scores(self, trees: Iterable[Any]) -> Scores:
        """Many trees' fitness, accuracy, response time and size, as arrays."""
        listed = list(trees)
        # Nodes' names are the short way. Ephemeral constants and faults need the whole trees.
        with suppress(GemsError, AttributeError):
            names = list(map(attrgetter("name"), chain.from_iterable(listed)))
            rows = {name: row for row, name in enumerate(dict.fromkeys(names))}
            codes = np.fromiter(map(rows.__getitem__, names), np.uint32, len(names))
            operators, sizes = list(map(from_call_name, rows)), list(map(len, listed))
            return evaluate_flat(operators, codes, sizes, self.experiment)
        return evaluate(map(_as_ours, listed), self.experiment)

    def map(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        """The built-in `map`, but `evaluate` over a population runs as one compiled batch."""
        registered = isinstance(function, partial) and not function.args and not function.keywords
        if (function.func if registered else function) != self.evaluate:  # type: ignore[attr-defined]
            return list(map(function, *iterables))
        return list(zip(self.scores(*iterables).fitness.tolist(), strict=True))

    def simplify(self, tree: Any, level: Level = "full", rules: Rules = None) -> tuple[Any]:
        """A mutation that simplifies a tree in place, unless that adds an excluded operator."""
        before = from_tree(tree, self.experiment)
        after = simplify(before, self.experiment, level, rules)
        added = set(after.names) - set(before.names)
        if after != before and all(map(self.experiment.search.allows, added)):
            _refill(tree, nodes_for(after, self.primitives))
        return (tree,)
