"""Lay each block of a program out again with the fewest waits and sequences, in one standard way.

A block is the whole program, a loop's body, or part of an IF after which more is done. Among equal
layouts, a wait comes as late as it can and is as long as it can be, so the result does not depend
on where the waits were.
"""

from __future__ import annotations

from gems_lang.language.program import Program
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.layout import NEVER, Code, Ops
from gems_lang.rewriting.simplifier.layouts import (
    ABSORBING_ACTS,
    BRANCHES,
    END,
    IN_SEQUENCE,
    PAUSE,
    ROOM,
    Option,
    Pool,
    find_options,
)
from gems_lang.rewriting.simplifier.routes import (
    Act,
    Acts,
    Rest,
    Rests,
    Route,
    Routes,
    find_routes,
    respond_late,
)
from gems_lang.rewriting.simplifier.scene import Scene
from gems_lang.rewriting.simplifier.structure import Usages
from gems_lang.rewriting.simplifier.tokens import (
    Numbers,
    program_of,
    put_token,
    sequence_token,
    wait_token,
)
from gems_lang.rewriting.simplifier.usage import FOLLOWED

# The ways in which a block is tried, in order.
_COPIED = 0
_RESPONSES_LATE = 1
_AS_GIVEN = 2

# How a sweep over the blocks ends.
_FINAL = 0
_MORE_TO_PLACE = 1
_NO_ROOM = 2


@kernel
def waits_until(pool: Pool, rest: int) -> int:
    """A wait is as long as it can be. At the very end it is as short, and so it is before a wait
    for a stimulus, which should still come in time if the stimulus comes sooner."""
    option = after = pool[rest]
    longest = option.kind != END and option.high < NEVER // 2
    while longest and after.kind not in (END, PAUSE, BRANCHES):
        longest, after = after.kind != ABSORBING_ACTS, pool[after.rest]
    return option.high if longest else option.low


@kernel
def write_route(
    pool: Pool, acts: Acts, routes: Routes, route: Route, syntax: int, parts: Numbers
) -> None:
    """Write the option `route.options` up to its branches, and tell those theirs.

    An act is written as its whole subtree. Its `slack` becomes how far it has moved.
    """
    option, slack, at, header, length = pool[route.options], route.slack, route.first, 0, 0
    while option.kind not in (END, BRANCHES):
        if option.kind == PAUSE:
            until = max(slack, waits_until(pool, option.rest))
            put_token(parts, wait_token(until - slack))
            slack, length = until, length + 1
        elif option.kind < PAUSE:
            slack = acts[at].slack if option.kind == ABSORBING_ACTS else slack
            for _ in range(option.count):
                put_token(parts, acts[at].node)
                acts[at].slack, at, length = acts[at].slack - slack, at + 1, length + 1
        else:
            if header:
                parts[header] = sequence_token(length + 1)
            put_token(parts, NEVER + route.fork)
            header, length = parts[0] if option.kind == IN_SEQUENCE else 0, 0
            slack += syntax
        option = pool[option.rest]
    if header:
        parts[header] = sequence_token(length)
    if option.kind == BRANCHES:
        then, otherwise = routes[route.then], routes[route.then + 1]
        then.options, otherwise.options = option.rest, option.count
        then.slack = otherwise.slack = slack
        then.rest, otherwise.rest = route.then + 1, route.rest


@kernel
def lay_out(pool: Pool, acts: Acts, routes: Routes, count: int, syntax: int, parts: Numbers) -> int:
    """Write some routes in `parts`, if there is a way. Returns _NO_ROOM if the pool is full."""
    pool[0].cost, parts[0] = 1, 0
    for index in range(count - 1, -1, -1):
        route = routes[index]
        if pool[0].cost + ROOM * (route.last - route.first + 3) > len(pool):
            return _NO_ROOM
        route.options, route.choices = find_options(pool, acts, routes, route, syntax)
    route = routes[0]
    while route.options < route.choices and pool[route.options].low > 0:
        route.options += 1
    # Now a route's `rest` is the route to write after it and its branches.
    route.slack, route.rest, writing = 0, 0, route.options < route.choices
    while writing:
        write_route(pool, acts, routes, route, syntax, parts)
        following = route.then or route.rest
        route, writing = routes[following], following > 0
    return _FINAL


@kernel
def push_children(usages: Usages, node: int, waiting: Numbers) -> None:
    """Put a node's children on a stack, the first on top."""
    child, count = node + 1, 0
    while child < node + usages[node].size:
        child, count = child + usages[child].size, count + 1
    waiting[0], child = waiting[0] + count, node + 1
    for index in range(count):
        waiting[waiting[0] - index], child = child, child + usages[child].size


@kernel
def lay_blocks(
    first_way: int,
    syntax: int,
    code: Code,
    ops: Ops,
    usages: Usages,
    rests: Rests,
    acts: Acts,
    routes: Routes,
    pool: Pool,
    blocks: Numbers,
    parts: Numbers,
    waiting: Numbers,
    tokens: Numbers,
) -> int:
    """Write the program with each block laid out. `blocks` marks the subtrees that still may be:
    those around which nothing has moved. Tokens from NEVER on are nodes without their children."""
    blocks[0], ending = 1, _FINAL
    put_token(waiting, 0)
    while waiting[0]:
        node, waiting[0] = waiting[waiting[0]], waiting[0] - 1
        if not 0 <= node < NEVER:
            put_token(tokens, node if node < 0 else node - NEVER)
            continue
        if not blocks[node]:
            put_token(tokens, node)
            push_children(usages, node, waiting)
            continue
        blocks[node], way, laid, listed = 0, first_way, False, 0
        while not laid and way <= _AS_GIVEN + 1:
            count = find_routes(code, ops, usages, node, int(way == _COPIED), rests, acts, routes)
            listed, size, copied = routes[count - 1].last, 0, False
            for index in range(count):
                copied |= routes[index].copies == 0
                if way == _RESPONSES_LATE:
                    respond_late(code, ops, usages, acts, routes[index])
            if way <= _AS_GIVEN and copied:
                if lay_out(pool, acts, routes, count, syntax, parts) == _NO_ROOM:
                    return _NO_ROOM
                for at in range(listed):
                    size += usages[acts[at].node].size - 1
                laid = parts[0] > 0 and (way == _COPIED or parts[0] + size <= usages[node].size)
                ending = _MORE_TO_PLACE if laid and size else ending
            way += 0 if laid else _AS_GIVEN + 1 if way == _COPIED else 1
        for index in range(parts[0] if laid else 0, 0, -1):
            put_token(waiting, parts[index])
        if not laid:
            put_token(waiting, node)
        for at in range(0 if way == _COPIED else listed):
            act, child = acts[at], acts[at].node + 1
            while child < act.node + usages[act.node].size and not (laid and act.slack):
                blocks[child], child = int(usages[child].size > 1), child + usages[child].size
    return ending


def scheduled(scene: Scene) -> Program | None:
    """The program with each block's waits in their standard places, unless that is larger."""
    return _laid_out(scene, _RESPONSES_LATE)


def branched(scene: Scene) -> Program | None:
    """The program with what follows a block's first IF copied into both branches."""
    return _laid_out(scene, _COPIED) if scene.found & FOLLOWED else None


def _laid_out(scene: Scene, way: int) -> Program | None:
    if not scene.roomy:
        return None
    catalogue, size, ending, options = scene.catalogue, scene.program.size, _NO_ROOM, 8 * ROOM
    machine, zeros = catalogue.machine, catalogue.machine.backend.zeros
    tables = [machine.kernels.room(kind, 6 * size) for kind in (Rest, Act, Route)]
    while ending == _NO_ROOM:
        pool, tokens = machine.kernels.room(Option, options), zeros(10 * size)
        numbers = zeros(size), zeros(10 * size), zeros(10 * size), tokens
        given = way, catalogue.syntax_time, scene.glanced.code, scene.glanced.ops, scene.usages
        ending, options = (
            machine.kernels[lay_blocks](*given, *tables, pool, *numbers),
            2 * len(pool),
        )
    scene.has_inner_blocks = ending == _MORE_TO_PLACE
    return program_of(scene, tokens)
