"""Kernels that grow, copy and graft trees without leaving the grammar.

All code lies in one array, and a tree is known by the position of its root.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.cells import span
from gems_lang.machine.kernels.layout import ROW_MASK, SPAN_MASK, SPAN_SHIFT, Code
from gems_lang.search.chance import LOW_HALF, below, draw, scale
from gems_lang.search.layout import (
    ANY_FORM,
    DRAW_KINDS,
    SMALLEST_FORM,
    GrammarTables,
    Individual,
    RunStatus,
    SearchTables,
)

_TRIES = 12


@kernel
def rule_at(code: Code, position: int, grammar: GrammarTables) -> int:
    """The rule that the node at a position was derived from."""
    return grammar.forms[code[position] & ROW_MASK].rule


@kernel
def draw_form(status: RunStatus, grammar: GrammarTables, rule: int, kind: int) -> int:
    weighted, bits = grammar.draws[DRAW_KINDS * rule + kind], draw(status)
    entry = grammar.entries[weighted.start + scale(bits, weighted.count)]
    return entry.form if (bits >> 32) & LOW_HALF < entry.below else entry.other


@kernel
def unsigned(position: int) -> Any:
    """An index that spares Numba's check for negative ones, which would stop vectorising."""
    return np.uint64(position)


@kernel
def copy_cells(code: Code, source: int, target: int, count: int) -> None:
    for index in range(count):
        code[unsigned(target + index)] = code[unsigned(source + index)]


@kernel
def grow(code: Code, target: int, rule: int, depth: int, room: int, search: SearchTables) -> int:
    """Write a random tree of a rule at `target`. Returns its size, or 0 if it needs more room.

    Below `depth` levels, only the forms that finish soonest are drawn. `search.slots` holds the
    nodes that still lack children.
    """
    status, grammar, parents = search.status[0], search.grammar, search.slots
    level = 0
    for size in range(1, room + 1):
        form = draw_form(status, grammar, rule, ANY_FORM if level < depth else SMALLEST_FORM)
        code[target + size - 1] = form | 1 << SPAN_SHIFT
        parents[level].start, parents[level].filled = target + size - 1, 0
        while True:
            parent = parents[level]
            row = code[parent.start] & ROW_MASK
            if parent.filled < grammar.forms[row].arity:
                rule = grammar.children[grammar.forms[row].children + parent.filled]
                parent.filled += 1
                level += 1
                break
            code[parent.start] = row | (target + size - parent.start) << SPAN_SHIFT
            if level == 0:
                return size
            level -= 1
    return 0


@kernel
def find_subtree(code: Code, root: int, rule: int, search: SearchTables) -> int:
    """A random subtree that was derived from a rule, or -1 if a few tries meet none."""
    for _ in range(_TRIES):
        position = root + below(search.status[0], span(code, root))
        if rule_at(code, position, search.grammar) == rule:
            return position
    return -1


@kernel
def graft(code: Code, root: int, site: int, piece: int, target: int) -> None:
    """Write at `target` the tree at `root`, with the subtree at `site` replaced by `piece`."""
    before, old, new = site - root, span(code, site), span(code, piece)
    growth = (new - old) << SPAN_SHIFT
    for index in range(before):
        cell = code[unsigned(root + index)]
        above = index + ((cell & SPAN_MASK) >> SPAN_SHIFT) > before
        code[unsigned(target + index)] = cell + (growth if above else 0)
    copy_cells(code, piece, target + before, new)
    copy_cells(code, site + old, target + before + new, span(code, root) - before - old)


@kernel
def grow_population(code: Code, models: Sequence[Individual], search: SearchTables) -> None:
    """Write a random model at each individual's start, with depths from 2 to 6 in turn."""
    for index in range(len(models)):
        model, depth = models[index], 2 + index % 5
        while not grow(code, model.start, 0, depth, search.status[0].max_size, search):
            depth -= 1
        model.size = span(code, model.start)
