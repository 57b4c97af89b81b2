"""Lay a route out again with the fewest waits and sequences, in one standard way.

It works backwards, keeping for each rest of the route the options that are worth having: a cost in
nodes, the range of slack from which that rest can start, and a plan. Among equals, a wait comes as
late as it can and is as long as it can be, so the result does not depend on where the waits were.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter
from typing import Any

from gems_lang.language.nodes import Node, make
from gems_lang.machine.kernels.layout import NEVER
from gems_lang.rewriting.notation import sequence, wait
from gems_lang.rewriting.simplifier.routes import Acts, Route, Window, route_of, with_responses_late
from gems_lang.rewriting.simplifier.scene import Scene

_MOST_OPTIONS = 12
_SEQUENCE, _IF, _ACT, _WAIT, _BRANCHES = range(5)
_COST = itemgetter(0)

Plan = tuple[int, Any, Any] | None
"""An instruction, its argument, and the rest of the plan."""

Options = list[tuple[int, int, int, Plan]]


def scheduled(scene: Scene, block: Node) -> Node | None:
    """The block with its waits in their standard places, unless that is larger."""
    if block.position not in scene.blocks or not scene.roomy:
        return None
    scene.blocks.remove(block.position)
    given = route_of(scene, block)
    tidy = with_responses_late(scene, *given)
    for route, acts in (tidy,) if tidy == given else (tidy, given):
        unmoved: Acts = []
        laid = _laid_out(route, acts, scene.catalogue.syntax_time, unmoved)
        if laid is not None and laid.size <= block.size:
            scene.has_inner_blocks |= any(act[0].children for act in acts)
            _open_blocks(scene, unmoved)
            return laid
    _open_blocks(scene, given[1])
    return None


def branched(scene: Scene, block: Node) -> Node | None:
    """The block with what follows its first IF copied into both branches."""
    if (
        block.position not in scene.blocks
        or not (block.position or follows_an_if(scene))
        or not scene.roomy
    ):
        return None
    scene.blocks.remove(block.position)
    (plain, acts), copied = route_of(scene, block), route_of(scene, block, copies=1)
    laid = None if copied[0] == plain else _laid_out(*copied, scene.catalogue.syntax_time, [])
    if laid is None:
        _open_blocks(scene, acts)
    return laid


def follows_an_if(scene: Scene) -> bool:
    """Whether anything comes after an IF. This quick test spares most programs a trace."""
    size = len(scene.nodes)
    return any(node.position + node.size < size for node in scene.nodes if node.name == "IF")


def _open_blocks(scene: Scene, unmoved: Acts) -> None:
    for node, _ in unmoved:
        if node.children:
            scene.blocks.update([child.position for child in node.children if child.children])


def _laid_out(route: Route, acts: Acts, syntax: int, unmoved: Acts) -> Node | None:
    for _, low, high, plan in _options(route, syntax):
        if low <= 0 <= high:
            return _built(plan, iter(acts), 0, syntax, unmoved)
    return None


@lru_cache(maxsize=4096)
def _options(route: Route, syntax: int) -> Options:
    """The ways to write a route as one subtree. It recurses once for each of a few forks."""
    acts, least, most, branches = route
    if not branches:
        return _subtree(acts, [(0, least, most, None)], syntax)
    tested = _best(
        [
            (a + b, max(least, a_low, b_low), min(most, a_high, b_high), (_BRANCHES, (p, q), None))
            for a, a_low, a_high, p in _options(branches[0], syntax)
            for b, b_low, b_high, q in _options(branches[1], syntax)
        ]
    )
    # The last act alone as the test reads best, so it comes first.
    options: Options = []
    if acts:
        choice = _inside(_IF, _after(acts[-1], tested), syntax)
        options = choice if len(acts) == 1 else []
        options = options + _inside(_SEQUENCE, _chain(acts[:-1], choice), syntax)
    options += _inside(_IF, _subtree(acts, tested, syntax), syntax)
    return _best(options)


def _subtree(acts: tuple[Window, ...], rest: Options, syntax: int) -> Options:
    """The ways to write some acts as one subtree, which may have to be a wait of 0 ms."""
    if not acts:
        return _best(_waiting(rest))
    alone = _after(acts[0], rest) if len(acts) == 1 else []
    return _best(alone + _inside(_SEQUENCE, _chain(acts, rest), syntax))


def _chain(acts: tuple[Window, ...], rest: Options) -> Options:
    """Acts side by side, with a wait before, between or after them wherever one helps."""
    options, free = _best(rest + _waiting(rest)), 0
    reach = max([option[2] for option in options], default=0)
    for act in reversed(acts):
        if act[0] <= 0 and act[1] >= reach and act[2] is None:
            free += 1  # It fits every option, so a wait before it is no better than one after.
            continue
        options, free = _after(act, options, free), 0
        options = _best(options + _waiting(options))
        reach = max([option[2] for option in options], default=0)
    return _after((-NEVER, NEVER, None), options, free - 1) if free else options


def _after(act: Window, rest: Options, free: int = 0) -> Options:
    """An act before each option, with `free` more between them that fit anywhere."""
    least, most, absorbed = act
    step = (1 + free, absorbed is not None)
    if absorbed is not None:
        fitting = [option for option in rest if option[1] <= absorbed <= option[2]]
        return [(cost, least, most, (_ACT, step, plan)) for cost, _, _, plan in fitting]
    return [
        (cost, low if low > least else least, high if high < most else most, (_ACT, step, plan))
        for cost, low, high, plan in rest
        if low <= most and least <= high
    ]


def _waiting(rest: Options) -> Options:
    return [(cost + 1, -NEVER, high, (_WAIT, (low, high), plan)) for cost, low, high, plan in rest]


def _waits_until(low: int, high: int, rest: Plan) -> int:
    """A wait is as long as it can be. At the very end it is as short, and so it is before a wait
    for a stimulus, which should still come in time if the stimulus comes sooner."""
    longest = rest is not None and high < NEVER // 2
    while longest and rest is not None and rest[0] != _WAIT:
        longest, rest = not (rest[0] == _ACT and rest[1][1]), rest[2]
    return high if longest else low


def _inside(kind: int, rest: Options, syntax: int) -> Options:
    return [
        (cost + 1, low - syntax, high - syntax, (kind, None, plan))
        for cost, low, high, plan in rest
    ]


def _best(options: Options) -> Options:
    """The possible options, cheapest first, without those that an earlier one covers."""
    kept: Options = []
    for option in sorted(options, key=_COST):
        low, high = option[1] if option[1] > 0 else 0, option[2]
        if low <= high:
            for other in kept:
                if other[1] <= low and high <= other[2]:
                    break
            else:
                kept.append(option)
    return kept[:_MOST_OPTIONS]


def _built(
    plan: Plan, acts: Iterator[tuple[Node, int]], slack: int, syntax: int, unmoved: Acts
) -> Node:
    """Carry a plan out. The acts that keep their clock are added to `unmoved`."""
    kinds: list[int] = []
    children: list[list[Node]] = [[]]

    def close() -> None:
        parts = children.pop()
        children[-1].append(make("IF", tuple(parts)) if kinds.pop() == _IF else sequence(parts))

    while plan is not None:
        kind, value, plan = plan
        if kind == _ACT:
            count, absorbs = value
            for _ in range(count):
                act = next(acts)
                children[-1].append(act[0])
                if absorbs or slack == act[1]:
                    unmoved.append(act)
                    slack, absorbs = act[1], False
        elif kind == _WAIT:
            until = max(slack, _waits_until(value[0], value[1], plan))
            children[-1].append(wait(until - slack))
            slack = until
        elif kind == _BRANCHES:
            if kinds[-1] == _SEQUENCE:
                close()
            children[-1] += [_built(branch, acts, slack, syntax, unmoved) for branch in value]
        else:
            kinds.append(kind)
            children.append([])
            slack += syntax
    while kinds:
        close()
    return children[0][0]
