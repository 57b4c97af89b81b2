"""DEAP's loops on our machine: trees, a primitive set, batch scoring and simplification.

Trees are read as data, so `gp.compile` and its `eval` are never needed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from deap import base, gp

from gems_lang.analysis.models import experiment_of
from gems_lang.errors import GemsError
from gems_lang.experiments.model import Experiment
from gems_lang.language.convert import from_prefix
from gems_lang.language.names import from_call_name, to_call_name
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.rewriting.reading import Rules
from gems_lang.rewriting.simplify import simplify
from gems_lang.scoring.scores import Given, Scores, evaluate, evaluate_flat
from gems_lang.search.grammar.productions import search_space


class Fitness(base.Fitness):
    """One value, and lower is better."""

    weights = (-1.0,)


class Tree(gp.PrimitiveTree):
    """An individual. It needs no `creator`, pickles anywhere, and is quick to clone."""

    def __init__(self, content: Iterable[Any]) -> None:
        self.extend(content)
        self.fitness = Fitness()

    def __deepcopy__(self, memo: dict[int, Any]) -> Tree:
        if len(vars(self)) > 1 or type(self.fitness) is not Fitness:
            return super().__deepcopy__(memo)
        clone = type(self)(self)
        clone.fitness.wvalues = self.fitness.wvalues
        return clone


class _ByType(dict[Any, list[Any]]):
    """A primitive set's nodes, by the type that they return.

    `mutNodeReplacement` fails on a node that no primitive of its type can replace. So a node such
    as PROG7 has its arity as its type, and that type has all the usual nodes and PROG7 too.
    """

    def __init__(self, usual: list[Any], sequences: bool) -> None:
        super().__init__({object: usual})
        self.sequences = sequences

    def __missing__(self, arity: int) -> list[Any]:
        own = [gp.Primitive(f"PROG{arity}", [object] * arity, arity)] if self.sequences else []
        return self[object] + own


def primitive_set(experiment: Given = None) -> gp.PrimitiveSet:
    """The operators that an experiment's search may use, named as in call syntax: INPUT_LEFT.

    DEAP combines them freely and evenly, so a search grammar's structure and weights do not apply.
    """
    productions = search_space(experiment_of(None, experiment)).productions
    primitives = gp.PrimitiveSet("MODEL", 0)
    for name, arity in {p.operator.name: p.operator.arity for p in productions}.items():
        if arity:
            primitives.addPrimitive(None, arity, name=to_call_name(name))
        else:
            primitives.addTerminal(None, name=to_call_name(name))
    primitives.primitives = _ByType(primitives.primitives[object], sequences=True)
    primitives.terminals = _ByType(primitives.terminals[object], sequences=False)
    return primitives


def from_tree(tree: Iterable[Any], experiment: Given = None) -> Program:
    """The program that any DEAP tree spells. It remembers the experiment, if one is given."""
    nodes = list(tree)
    if not all(isinstance(node, gp.Primitive | gp.Terminal) for node in nodes):
        raise GemsError("expected a DEAP tree: a sequence of primitives and terminals")
    program = from_prefix(map(_stored_name, nodes), [node.arity for node in nodes])
    return (
        program
        if experiment is None
        else program.with_context(experiment_of(None, experiment).context)
    )


def to_tree(model: ProgramLike, primitives: gp.PrimitiveSetTyped) -> Tree:
    """A model as a tree of a set's nodes. Operators that the set lacks get nodes of their own."""
    program = as_program(model)
    known = {
        (_stored_name(node), node.arity): node
        for node in primitives.mapping.values()
        if not isinstance(node, type)
    }
    nodes, wanted = [], [primitives.ret]
    for key in zip(program.names, program.arities, strict=True):
        kind = wanted.pop()
        nodes.append(known.get(key) or _new_node(*key, kind, primitives))
        wanted += reversed(getattr(nodes[-1], "args", ()))
    return Tree(nodes)


def _stored_name(node: Any) -> str:
    return from_call_name(node.name if node.arity else str(node.value))


def _new_node(name: str, arity: int, kind: Any, primitives: gp.PrimitiveSetTyped) -> Any:
    if arity:
        own = primitives.primitives
        alone = isinstance(own, _ByType) and all(node.arity != arity for node in own[object])
        return gp.Primitive(to_call_name(name), [kind] * arity, arity if alone else kind)
    for number in (int, float):
        with suppress(ValueError):
            return gp.Terminal(number(name), False, kind)
    return gp.Terminal(to_call_name(name), True, kind)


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
        return (evaluate(from_tree(tree), self.experiment).fitness,)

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
        return evaluate(map(from_tree, listed), self.experiment)

    def map(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        """The built-in `map`, but `evaluate` over a population runs as one compiled batch."""
        registered = isinstance(function, partial) and not function.args and not function.keywords
        if (function.func if registered else function) != self.evaluate:  # type: ignore[attr-defined]
            return list(map(function, *iterables))
        return list(zip(self.scores(*iterables).fitness.tolist(), strict=True))

    def simplify(self, tree: Any, level: str = "full", rules: Rules = None) -> tuple[Any]:
        """A mutation that simplifies a tree in place, unless that adds an excluded operator."""
        before = from_tree(tree)
        after = simplify(before, self.experiment, level, rules)
        added = set(after.names) - set(before.names)
        if after != before and all(map(self.experiment.search.allows, added)):
            tree[0 : len(tree)] = to_tree(after, self.primitives)
            with suppress(AttributeError):
                del tree.fitness.values
        return (tree,)
