"""Open a program up in one step, where syntax takes no time and all its loops are counted.

Its trace already has each step that the open program would take. So each event is given the cell
that its step has there, the cells that matter are found as nodes are, and only those are written.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gems_lang.experiments.effects import SEQUENCE, WAIT
from gems_lang.experiments.items import EMPTY
from gems_lang.language.program import Program
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.flow import Flags, flag_nodes, is_masked
from gems_lang.machine.kernels.layout import (
    ENTERED,
    FORGOT,
    ITEM_MASK,
    ROW_MASK,
    TESTED,
    Code,
    Event,
    Ops,
    Outcome,
    Run,
)
from gems_lang.rewriting.simplifier.routes import MAX_FORKS
from gems_lang.rewriting.simplifier.scene import Scene
from gems_lang.rewriting.simplifier.structure import Usages, digested, op_at
from gems_lang.rewriting.simplifier.tokens import (
    Numbers,
    Subtree,
    add_node,
    begin_subtree,
    end_subtree,
    program_of,
    put_token,
)
from gems_lang.rewriting.simplifier.usage import (
    COUNTED_LOOP,
    DECLARED_LOOP,
    DOUBLED,
    NEAR_STEP_LIMIT,
    STRAIGHT,
    TIMES_OUT,
    UNSET,
)

MAX_UNROLLED = 600
_MOST_CELLS = 3000
_OBSTACLES = DECLARED_LOOP | TIMES_OUT | NEAR_STEP_LIMIT

# How far a program is opened.
_MERGED = 0
_PLAIN_LOOPS = 1
_FULLY = 2


@dataclass
class Leg:
    """Cells that run one after another, and then the IF at `fork`, unless that is UNSET.

    It starts with the `branch` of an IF that has `depth` others above it. `twin` is the leg
    that starts with the other branch, if that came first.
    """

    start: int = 0
    stop: int = 0
    fork: int = 0
    branch: int = 0
    depth: int = 0
    twin: int = 0


class Opening(NamedTuple):
    """A program being opened up. `nodes` has each cell's node."""

    code: Code
    ops: Ops
    nodes: Numbers
    flags: Flags
    tokens: Numbers


@kernel
def time_only(opening: Opening, cell: int) -> int:
    """A cell's ms if it does nothing that matters, or else UNSET."""
    op = op_at(opening.code, opening.nodes[cell], opening.ops)
    if op.arity or not opening.flags[cell]:
        return 0
    return op.time if op.effect == WAIT or is_masked(opening.flags[cell], op) else UNSET


@kernel
def add_cells(opening: Opening, subtree: Subtree, start: int, stop: int) -> None:
    for cell in range(start, stop):
        time = time_only(opening, cell)
        if time == UNSET:
            add_node(opening.tokens, subtree, opening.nodes[cell])
        else:
            subtree.pause += time


@kernel
def branch_digest(opening: Opening, leg: Leg, usages: Usages) -> int:
    """A hash of what a leg's branch comes to. 0 unless that is straight, and more follows."""
    stop, digest, pause = leg.start + usages[leg.branch].unrolled, 0, 0
    if not usages[leg.branch].facts & STRAIGHT or stop == leg.stop:
        return 0
    for cell in range(leg.start, stop):
        time = time_only(opening, cell)
        if time == UNSET:
            digest = digested(digested(digest, pause), opening.code[opening.nodes[cell]] & ROW_MASK)
        pause = 0 if time == UNSET else pause + time
    return digested(digest, pause) | 1


@kernel
def step_together(
    opening: Opening, cell: int, level: int, events: Sequence[Event], walks: Numbers
) -> int:
    """Give the next event of each trial on a level the same cell. Returns 1 if they part there,
    and those that pass go up a level; UNSET if they have ended; and otherwise 0.

    `walks` has each trial's level, its next event, and the end of its events.
    """
    ways = 0
    for walk in range(0, len(walks), 3):
        if walks[walk] == level:
            at = walks[walk + 1]
            while at < walks[walk + 2] and events[at].kind == FORGOT:
                events[at].position, at = 0, at + 1
            walks[walk + 1] = at + 1
            if at == walks[walk + 2]:
                walks[walk], ways = UNSET, UNSET
            else:
                event = events[at]
                opening.nodes[cell], event.position = event.position, cell
                ways |= (2 if event.current & ITEM_MASK else 1) if event.kind == TESTED else 0
    for walk in range(0, len(walks) if ways > 0 else 0, 3):
        if walks[walk] == level:
            event = events[walks[walk + 1] - 1]
            if ways != 3:
                event.kind = FORGOT  # A test that parts no trials goes, and so reads nothing.
            elif event.current & ITEM_MASK != EMPTY:
                walks[walk] += 1
    return UNSET if ways < 0 else int(ways == 3)


@kernel
def follow_trials(
    opening: Opening,
    usages: Usages,
    events: Sequence[Event],
    outcomes: Sequence[Outcome],
    walks: Numbers,
    legs: Sequence[Leg],
) -> int:
    """Lay the trials out as a tree of legs in prefix order. Returns how many, or 0 if it is
    too large. A level waits in `legs`, counted from the end, until those above are done."""
    for trial in range(len(outcomes)):
        walks[3 * trial + 1] = outcomes[trial - 1].events if trial else 0
        walks[3 * trial + 2] = outcomes[trial].events
    level = count = cell = 0
    root = legs[len(legs) - 1]
    root.branch = root.depth = root.twin = 0
    while level >= 0:
        leg, due, parted = legs[count], legs[len(legs) - 1 - level], 0
        leg.start, leg.branch, leg.depth = cell, due.branch, due.depth
        leg.twin, count = due.twin, count + 1
        while not parted:
            if cell == len(opening.nodes) or leg.depth > MAX_FORKS:
                return 0
            parted = step_together(opening, cell, level, events, walks)
            cell += int(parted != UNSET)
        leg.stop, leg.fork = cell, opening.nodes[cell - 1] if parted == 1 else UNSET
        level += parted
        if parted == 1:
            first = legs[len(legs) - 1 - level]
            first.branch, first.twin = leg.fork + 1 + usages[leg.fork + 1].size, 0
            due.branch, due.twin = first.branch + usages[first.branch].size, count
            first.depth = due.depth = leg.depth + 1
    return count


@kernel
def write_legs(
    opening: Opening, usages: Usages, legs: Sequence[Leg], count: int, subtree: Subtree
) -> bool:
    for index in range(count):
        leg = legs[index]
        # An IF whose branches come to the same may go, and then what follows it need not be copied.
        digest = branch_digest(opening, leg, usages) if leg.twin else 0
        if digest and digest == branch_digest(opening, legs[leg.twin], usages):
            return False
        if leg.fork != UNSET:
            put_token(opening.tokens, leg.fork)
        begin_subtree(opening.tokens, subtree, 0)
        add_cells(opening, subtree, leg.start, leg.stop)
        end_subtree(opening.tokens, subtree)
    return True


@kernel
def place_plain_loops(
    opening: Opening, usages: Usages, events: Sequence[Event], firsts: Numbers
) -> bool:
    """Give each node its first cell, and each event its own. A straight subtree has a cell for each
    step. Returns whether there is a loop in one."""
    cell = stop = 0
    loops = False
    for node in range(len(usages)):
        usage = usages[node]
        loops |= usage.facts & (STRAIGHT | COUNTED_LOOP) == STRAIGHT | COUNTED_LOOP
        firsts[node] = cell if node >= stop else UNSET
        if node >= stop:
            cell += usage.unrolled if usage.facts & STRAIGHT else 1
            stop = node + (usage.size if usage.facts & STRAIGHT else 1)
    for index in range(len(events)):
        event = events[index]
        if event.kind == ENTERED:
            cell = cell + 1 if firsts[event.position] == UNSET else firsts[event.position]
            opening.nodes[cell], event.position = event.position, cell
        else:
            event.position = max(0, firsts[event.position]) if event.kind == TESTED else 0
    return loops


@kernel
def write_nodes(
    opening: Opening, usages: Usages, firsts: Numbers, subtrees: Sequence[Subtree]
) -> None:
    node = depth = 0
    begin_subtree(opening.tokens, subtrees[0], len(usages))
    subtrees[0].parent_stop = 0
    while depth >= 0:
        subtree = subtrees[depth]
        if node == subtree.stop:
            end_subtree(opening.tokens, subtree)
            if node < subtree.parent_stop:
                begin_subtree(opening.tokens, subtree, node + usages[node].size)
            else:
                depth -= 1
        elif usages[node].pause != UNSET:
            subtree.pause, node = subtree.pause + usages[node].pause, node + usages[node].size
        elif len(firsts) and usages[node].facts & STRAIGHT:
            add_cells(opening, subtree, firsts[node], firsts[node] + usages[node].unrolled)
            node += usages[node].size
        else:
            if op_at(opening.code, node, opening.ops).effect != SEQUENCE:
                add_node(opening.tokens, subtree, node)
                if usages[node].size > 1:
                    depth += 1
                    subtrees[depth].parent_stop = node + usages[node].size
                    begin_subtree(opening.tokens, subtrees[depth], node + 1 + usages[node + 1].size)
            node += 1


@kernel
def open_up(
    how_far: int,
    opening: Opening,
    usages: Usages,
    events: Sequence[Event],
    outcomes: Sequence[Outcome],
    runs: Sequence[Run],
    work: Numbers,
    legs: Sequence[Leg],
    subtrees: Sequence[Subtree],
) -> bool:
    """Write the open program's tokens if there is one, and spoil the events."""
    count = 0
    if how_far == _FULLY:
        count = follow_trials(opening, usages, events, outcomes, work, legs)
    elif how_far == _PLAIN_LOOPS:
        count = int(place_plain_loops(opening, usages, events[: outcomes[-1].events], work))
    if count:
        flag_nodes(events, outcomes, runs, opening.ops, opening.flags)
    elif how_far != _MERGED:
        return False
    if how_far == _FULLY:
        return write_legs(opening, usages, legs, count, subtrees[0])
    write_nodes(opening, usages, work, subtrees)
    return True


def can_unfold(scene: Scene) -> bool:
    if scene.catalogue.syntax_time or scene.catalogue.symbolic or scene.found & _OBSTACLES:
        return False
    return scene.unrolled[0] <= MAX_UNROLLED


def unfolded(scene: Scene) -> Program | None:
    """What the trials do, as one tree: no loops, and an IF only where they part."""
    return _opened(scene, _FULLY) if can_unfold(scene) else None


def plainly_unfolded(scene: Scene) -> Program | None:
    """The program with the loops that make no choices written out."""
    return _opened(scene, _PLAIN_LOOPS) if can_unfold(scene) else None


def merged(scene: Scene) -> Program | None:
    """The program with no sequence in a sequence, and no waits side by side. None unless that is
    all that the rules for merging would do."""
    plain = not (scene.catalogue.syntax_time or scene.catalogue.symbolic)
    return _opened(scene, _MERGED) if plain and not scene.found & (DOUBLED | TIMES_OUT) else None


def _opened(scene: Scene, how_far: int) -> Program | None:
    machine, size = scene.catalogue.machine, scene.program.size
    trace = machine.again(scene.glanced) if how_far else scene.glanced
    zeros, trials = machine.backend.zeros, len(trace)
    cells = scene.unrolled[0] + 1 if how_far else 0
    cells = min(_MOST_CELLS, 2 * cells * trials) if how_far == _FULLY else cells
    opening = Opening(trace.code, trace.ops, zeros(cells), zeros(cells), zeros(4 * (cells + size)))
    work = zeros((0, size, 3 * trials)[how_far])
    room = (
        machine.kernels.room(Leg, 2 * trials + MAX_FORKS + 2),
        machine.kernels.room(Subtree, size),
    )
    traced = trace.events, trace.outcomes, trace.tables.runs
    written = machine.kernels[open_up](how_far, opening, scene.usages, *traced, work, *room)
    return program_of(scene, opening.tokens) if written else None
