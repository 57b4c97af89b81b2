"""A search grammar applied to an experiment: a flat list of productions, one operator each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.experiment import Experiment, Operator
from gems_lang.experiments.operators.names import operator_named
from gems_lang.language.program import Program
from gems_lang.language.search_grammar import (
    Alternative,
    SearchGrammar,
    default_grammar_text,
    parse_grammar,
)
from gems_lang.machine.machine import MAX_ROWS, check_operators, checked_operator


@dataclass(frozen=True)
class Production:
    """One way to fill a place of kind `rule`. A production of weight 0 is never drawn."""

    rule: str
    operator: Operator
    children: tuple[str, ...]
    weight: float


@dataclass(frozen=True)
class Space:
    """The programs that evolution may build. `smallest` is the least size for each rule."""

    start: str
    productions: tuple[Production, ...]
    smallest: dict[str, int]
    max_size: int

    def derive(self, program: Program) -> list[int]:
        """The production at each node of a program. Refuses one that is outside the space."""
        by_name: dict[str, list[int]] = {}
        for index, production in enumerate(self.productions):
            by_name.setdefault(production.operator.name, []).append(index)
        fits: list[dict[str, int]] = [{} for _ in program.names]
        for position in reversed(range(program.size)):
            name, children = program.names[position], program.children(position)
            for index in by_name.get(name, ()):
                production = self.productions[index]
                pairs = zip(production.children, children, strict=True)
                if all(rule in fits[child] for rule, child in pairs):
                    fits[position].setdefault(production.rule, index)
            if not fits[position] or (position == 0 and self.start not in fits[0]):
                how = "with these children here" if name in by_name else "at all"
                cause = f"this model is outside the search grammar, which has no {name} {how}."
                raise GemsError(cause, program.place(position))
        chosen = [fits[0][self.start]] * program.size
        for position in range(program.size):
            rules = self.productions[chosen[position]].children
            for rule, child in zip(rules, program.children(position), strict=True):
                chosen[child] = fits[child][rule]
        return chosen


def search_space(experiment: Experiment, start: Sequence[Program] = ()) -> Space:
    """The space that an experiment's search grammar allows.

    The default grammar also admits the waits, sequences and loops of the starting models, so that
    a search can go on from simplified ones.
    """
    search = experiment.search
    file = Place(search.grammar_name)
    text = default_grammar_text() if search.grammar is None else search.grammar
    grammar = parse_grammar(text, search.grammar_name)
    productions = _productions(grammar, experiment)
    smallest = _smallest(productions)
    if grammar.start not in smallest:
        cause = (
            f"{grammar.start} can build no finished program: each of its choices is excluded, "
            "matches no operator, or never ends in an operator without children."
        )
        raise GemsError(cause, grammar.rules[grammar.start][0].place)
    productions = [p for p in productions if all(child in smallest for child in p.children)]
    check_operators(start, experiment)
    if search.grammar is None:
        productions += _admitted(start, productions, experiment, grammar.start)
    if len(productions) > MAX_ROWS:
        raise GemsError(f"a search grammar may have at most {MAX_ROWS:,} productions.", file)
    max_size = max([search.max_size, *(program.size for program in start)])
    if smallest[grammar.start] > max_size:
        least = smallest[grammar.start]
        cause = f"the smallest program has {least:,} nodes, but search.max_size is {max_size}."
        raise GemsError(cause, file)
    return Space(grammar.start, tuple(productions), smallest, max_size)


def _operators(choice: Alternative, experiment: Experiment) -> Iterator[Operator]:
    """The operators that a choice names. Only a bare * may match none."""
    name, arity = choice.operator or "", len(choice.children)
    if "*" in name:
        included = (operator_named(experiment, name) for name in experiment.search.include)
        own = {op.name: op for op in (*experiment.operators.values(), *included)}
        found = [op for op in own.values() if fnmatchcase(op.name, name) and op.arity == arity]
        if not found and name != "*":
            cause = f"none of the experiment's operators with {arity} children matches {name}."
            raise GemsError(cause, choice.place)
    else:
        try:
            found = [
                checked_operator(experiment, f"PROG{arity}" if name == "PROGN" else name, arity)
            ]
        except GemsError as error:
            raise GemsError(error.cause, choice.place) from None
    return (op for op in found if experiment.search.allows(op.name))


def _productions(grammar: SearchGrammar, experiment: Experiment) -> list[Production]:
    """The productions of the start rule and of each rule that is some operator's child."""
    borrows = {
        name: [choice.children[0] for choice in choices if choice.operator is None]
        for name, choices in grammar.rules.items()
    }
    try:
        order = list(TopologicalSorter(borrows).static_order())
    except CycleError as error:
        cycle = error.args[1]
        cause = f"{' and '.join(cycle[1:])} can stand for itself with no operator in between."
        raise GemsError(cause, grammar.rules[cycle[0]][0].place) from None
    flat: dict[str, list[Production]] = {}
    for name in order:
        merged: dict[object, Production] = {}
        for choice in grammar.rules[name]:
            if choice.operator is None:
                drawn = flat[choice.children[0]]
            else:
                drawn = [
                    Production(name, op, choice.children, 1)
                    for op in _operators(choice, experiment)
                ]
            for production in drawn:
                key = (production.operator.name, production.children)
                weight = production.weight * choice.weight + (
                    merged[key].weight if key in merged else 0
                )
                merged[key] = replace(production, rule=name, weight=weight)
        total = sum(production.weight for production in merged.values())
        flat[name] = [replace(p, weight=p.weight / total) for p in merged.values()]
    used = [grammar.start, *(child for rule in flat.values() for p in rule for child in p.children)]
    return [production for name in dict.fromkeys(used) for production in flat[name]]


def _smallest(productions: Sequence[Production]) -> dict[str, int]:
    """The size of the smallest program of each rule that has one."""
    smallest: dict[str, int] = {}
    changed = True
    while changed:
        changed = False
        for production in reversed(productions):
            if all(child in smallest for child in production.children):
                size = 1 + sum(smallest[child] for child in production.children)
                if size < smallest.get(production.rule, size + 1):
                    smallest[production.rule], changed = size, True
    return smallest


def _admitted(
    start: Sequence[Program], known: Sequence[Production], experiment: Experiment, rule: str
) -> list[Production]:
    names = {name for program in start for name in program.names}
    names -= {production.operator.name for production in known}
    operators = [
        operator_named(experiment, n) for n in sorted(names) if experiment.search.allows(n)
    ]
    return [Production(rule, op, (rule,) * op.arity, 0.0) for op in operators]
