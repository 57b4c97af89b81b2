"""Kernels for the small edits of the archive search. None of them leaves the grammar.

An edit picks a site, and builds the piece that is to replace it at `spare`. It returns where the
piece lies, or -1 if it cannot be made there.
"""

from __future__ import annotations

from collections.abc import MutableSequence

from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.cells import span
from gems_lang.machine.kernels.layout import RAN, ROW_MASK, SPAN_SHIFT, Code
from gems_lang.search.chance import below, draw, scale
from gems_lang.search.layout import (
    BRANCHING_FORM,
    DRAW_KINDS,
    GrammarTables,
    RunStatus,
    SearchTables,
)
from gems_lang.search.variation.trees import (
    copy_cells,
    draw_form,
    find_subtree,
    graft,
    grow,
    rule_at,
)

Parts = MutableSequence[int]

MAX_PARTS = 32
_NEW = -1
_TRIES = 16

# Each edit has the lots from the one before it up to its own number.
_REGROW = 20
_CROSS = 30
_COPY = 34
_SWAP = 40
_WRAP = 50
_HOIST = 60
_RENAME = 66
_INSERT = 80
_DELETE = 90
_MOVE = 95
_ABSORB = 100


@kernel
def pick_site(code: Code, root: int, branching: bool, status: RunStatus) -> int:
    """A random node that has run, and has children if asked, unless a few tries meet none."""
    site = root
    for _ in range(_TRIES):
        site = root + below(status, span(code, root))
        if code[site] & RAN and (not branching or span(code, site) > 1):
            break
    return site


@kernel
def list_children(code: Code, node: int, parts: Parts, count: int) -> int:
    """Append a node's children to the `count` parts, as far as they fit. Returns the new count."""
    child = node + 1
    while child < node + span(code, node) and count < MAX_PARTS:
        parts[count] = child
        child, count = child + span(code, child), count + 1
    return count


@kernel
def move_part(parts: Parts, source: int, target: int) -> None:
    step, part = 1 if target > source else -1, parts[source]
    for index in range(source, target, step):
        parts[index] = parts[index + step]
    parts[target] = part


@kernel
def takes(code: Code, form: int, parts: Parts, count: int, grammar: GrammarTables) -> bool:
    """Whether these parts can be a form's children."""
    if grammar.forms[form].arity != count:
        return False
    for index in range(count):
        rule = grammar.children[grammar.forms[form].children + index]
        if parts[index] != _NEW and rule_at(code, parts[index], grammar) != rule:
            return False
    return True


@kernel
def rearrange(code: Code, site: int, lot: int, parts: Parts, status: RunStatus) -> int:
    """List the site's children with one inserted, deleted, moved or opened up. Returns how many."""
    count, bits = list_children(code, site, parts, 0), draw(status)
    if lot < _RENAME or not 0 < count < MAX_PARTS:
        return count
    one, other = scale(bits, count), scale(bits >> 32, count)
    if lot < _INSERT:
        parts[count] = _NEW
        move_part(parts, count, scale(bits, count + 1))
        return count + 1
    if lot < _MOVE and lot >= _DELETE:
        move_part(parts, one, other)
        return count
    opened = parts[one]
    move_part(parts, one, count - 1)
    if lot < _DELETE:
        return count - 1
    total = list_children(code, opened, parts, count - 1)
    for index in range(count - 1, total):
        move_part(parts, index, one + index - count + 1)
    return total


@kernel
def form_for(
    code: Code, site: int, parts: Parts, count: int, keep: bool, search: SearchTables
) -> int:
    """A form for the site that takes the parts, or -1. With `keep`, the same effect is favoured."""
    grammar, found = search.grammar, -1
    old = grammar.forms[code[site] & ROW_MASK]
    if not 0 < count <= grammar.draws[DRAW_KINDS * old.rule + BRANCHING_FORM].widest:
        return -1
    for _ in range(_TRIES):
        form = draw_form(search.status[0], grammar, old.rule, BRANCHING_FORM)
        if takes(code, form, parts, count, grammar):
            if found >= 0 or (grammar.forms[form].effect == old.effect) == keep:
                return form
            found = form
    return found


@kernel
def build(
    code: Code, site: int, lot: int, spare: int, room: int, parts: Parts, search: SearchTables
) -> int:
    """Build a piece that has a new root over old and new children."""
    status, grammar = search.status[0], search.grammar
    if lot < _WRAP:
        form = draw_form(status, grammar, rule_at(code, site, grammar), BRANCHING_FORM)
        count = min(grammar.forms[form].arity, MAX_PARTS)
        for index in range(count):
            parts[index] = _NEW
        parts[below(status, count)] = site
        form = form if takes(code, form, parts, count, grammar) else -1
    else:
        count = rearrange(code, site, lot, parts, status)
        if count == 1 and span(code, parts[0]) < span(code, site) - 1:
            return (
                parts[0] if rule_at(code, parts[0], grammar) == rule_at(code, site, grammar) else -1
            )
        form = form_for(code, site, parts, count, lot >= _RENAME and below(status, 4) > 0, search)
    if form < 0:
        return -1
    size = 1
    for index in range(count):
        if parts[index] == _NEW:
            rule = grammar.children[grammar.forms[form].children + index]
            added = grow(code, spare + size, rule, int(below(status, 6) == 0), room - size, search)
        else:
            added = span(code, parts[index]) if span(code, parts[index]) <= room - size else 0
            copy_cells(code, parts[index], spare + size, added)
        if not added:
            return -1
        size += added
    code[spare] = form | RAN | size << SPAN_SHIFT
    return spare


@kernel
def edit(
    code: Code, root: int, mate: int, target: int, spare: int, parts: Parts, search: SearchTables
) -> bool:
    """Write at `target` the tree at `root` after one random edit. False if none could be made."""
    status, grammar = search.status[0], search.grammar
    lot = below(status, _ABSORB)
    site = pick_site(code, root, lot >= _WRAP, status)
    rule, room = rule_at(code, site, grammar), status.max_size - span(code, root) + span(code, site)
    if lot < _REGROW:
        piece = spare if grow(code, spare, rule, max(0, below(status, 8) - 5), room, search) else -1
    elif lot < _SWAP:
        piece = find_subtree(code, mate if lot < _CROSS else root, rule, search)
    elif _WRAP <= lot < _HOIST:
        piece = find_subtree(code, site, rule, search)
    else:
        piece = build(code, site, lot, spare, room, parts, search)
    if piece < 0 or piece == site or span(code, piece) > room:
        return False
    if _COPY <= lot < _SWAP:
        first, second = min(site, piece), max(site, piece)
        if first + span(code, first) > second:
            return False
        graft(code, root, second, first, spare)
        graft(code, spare, spare + first - root, second, target)
    else:
        graft(code, root, site, piece, target)
    return True
