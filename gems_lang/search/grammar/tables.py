"""Lay a search space out as the tables that kernels draw from."""

from __future__ import annotations

from collections.abc import Sequence

from gems_lang.machine.backends.backend import Backend
from gems_lang.search.grammar.productions import Space
from gems_lang.search.layout import AliasEntry, GrammarTables, ProductionRow, WeightedDraw


def grammar_tables(space: Space, backend: Backend) -> GrammarTables:
    """The tables of a space. Forms are in the order of its productions."""
    names = dict.fromkeys([space.start, *(production.rule for production in space.productions)])
    rules = {name: index for index, name in enumerate(names)}
    forms, children = [], list[int]()
    drawn: list[list[int]] = [[] for _ in rules]
    for index, production in enumerate(space.productions):
        rule, arity = rules[production.rule], len(production.children)
        least = min(1 + sum(space.smallest[c] for c in production.children), space.max_size + 1)
        forms.append(
            ProductionRow(
                rule, production.operator.effect, arity, len(children), least, production.weight
            )
        )
        children += [rules[child] for child in production.children]
        drawn[rule] += [index] * (production.weight > 0)
    draws, entries = [], list[AliasEntry]()
    for choices in drawn:
        least = min(forms[index].smallest for index in choices)
        smallest = [index for index in choices if forms[index].smallest == least]
        branching = [index for index in choices if forms[index].arity]
        for kind in (choices, smallest, branching or choices):
            draws.append(WeightedDraw(len(entries), len(kind), max(forms[i].arity for i in kind)))
            entries += _alias_entries(kind, [forms[index].weight for index in kind])
    return GrammarTables(
        backend.records(ProductionRow, forms),
        backend.integers(children),
        backend.records(WeightedDraw, draws),
        backend.records(AliasEntry, entries),
    )


def _alias_entries(forms: Sequence[int], weights: Sequence[float]) -> list[AliasEntry]:
    """Walker's alias table: each light form shares its entry with a heavy one."""
    total = sum(weights)
    shares = [weight * len(forms) / total for weight in weights]
    entries = [AliasEntry(1 << 32, form, form) for form in forms]
    light = [index for index, share in enumerate(shares) if share < 1]
    heavy = [index for index, share in enumerate(shares) if share >= 1]
    while light and heavy:
        small, large = light.pop(), heavy.pop()
        entries[small] = AliasEntry(int(shares[small] * (1 << 32)), forms[small], forms[large])
        shares[large] -= 1 - shares[small]
        (light if shares[large] < 1 else heavy).append(large)
    return entries
