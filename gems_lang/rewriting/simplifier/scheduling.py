"""Lay a route out again with the fewest waits and sequences, in one standard way.

It works backwards, keeping for each rest of the route the options that are worth having: a cost in
nodes, the range of slack from which that rest can start, and a plan. Among equals, a wait comes as
late as it can and is as long as it can be, so the result does not depend on where the waits were.
"""

from __future__ import annotations

from operator import itemgetter
from typing import Any

from gems_lang.language.nodes import Node, make
from gems_lang.machine.kernels.layout import NEVER
from gems_lang.rewriting.notation import sequence, wait
from gems_lang.rewriting.simplifier.routes import Act, Route, route_of, with_responses_late
from gems_lang.rewriting.simplifier.scene import Scene

_MOST_OPTIONS = 12
_SEQUENCE, _IF, _ACT, _WAIT, _BRANCHES = range(5)

Plan = tuple[int, Any, Any] | None
"""An instruction, its argument, and the rest of the plan."""

Options = list[tuple[int, int, int, Plan]]


def scheduled(scene: Scene, block: Node) -> Node | None:
    """The block with its waits in their standard places, unless that is larger."""
    if block.position not in scene.blocks or not scene.roomy:
        return None
    scene.blocks.remove(block.position)
    route = route_of(scene, block)
    tidy = with_responses_late(scene, route)
    for order in (tidy,) if tidy == route else (tidy, route):
        unmoved: list[Node] = []
        laid = _laid_out(order, scene.lab.syntax_time, unmoved)
        if laid is not None and laid.size <= block.size:
            _open_blocks(scene, unmoved)
            return laid
    _open_blocks(scene, _nodes(route))
    return None


def branched(scene: Scene, block: Node) -> Node | None:
    """The block with what follows its first IF copied into both branches."""
    if block.position not in scene.blocks or not _follows_an_if(scene, block) or not scene.roomy:
        return None
    scene.blocks.remove(block.position)
    plain, copied = route_of(scene, block), route_of(scene, block, copies=1)
    laid = None if copied == plain else _laid_out(copied, scene.lab.syntax_time, [])
    if laid is None:
        _open_blocks(scene, _nodes(plain))
    return laid


def _follows_an_if(scene: Scene, block: Node) -> bool:
    """A quick test that spares most programs a trace. Only the whole program gets it."""
    ends = (node.position + node.size for node in scene.terms if node.name == "IF")
    return block.position > 0 or any(end < block.size for end in ends)


def _nodes(route: Route) -> list[Node]:
    return [act.node for act in route.acts] + [t for way in route.branches for t in _nodes(way)]


def _open_blocks(scene: Scene, unmoved: list[Node]) -> None:
    scene.blocks.update(
        child.position for node in unmoved for child in node.children if child.children
    )


def _laid_out(route: Route, syntax: int, unmoved: list[Node]) -> Node | None:
    for _, low, high, plan in _options(route, syntax):
        if low <= 0 <= high:
            return _built(plan, 0, syntax, unmoved)
    return None


def _options(route: Route, syntax: int) -> Options:
    """The ways to write a route as one subtree. It recurses once for each of a few forks."""
    if not route.branches:
        return _subtree(route.acts, [(0, route.low, route.high, None)], syntax)
    then, otherwise = (_options(branch, syntax) for branch in route.branches)
    tested = _best(
        [
            (a + b, max(route.low, a_low, b_low), min(route.high, a_high, b_high), plan)
            for a, a_low, a_high, a_plan in then
            for b, b_low, b_high, b_plan in otherwise
            for plan in [(_BRANCHES, (a_plan, b_plan), None)]
        ]
    )
    # The last act alone as the test reads best, so it comes first.
    options: Options = []
    if route.acts:
        choice = _inside(_IF, _after(route.acts[-1], tested), syntax)
        options = choice if len(route.acts) == 1 else []
        options = options + _inside(_SEQUENCE, _chain(route.acts[:-1], choice), syntax)
    options += _inside(_IF, _subtree(route.acts, tested, syntax), syntax)
    return _best(options)


def _subtree(acts: list[Act], rest: Options, syntax: int) -> Options:
    """The ways to write some acts as one subtree, which may have to be a wait of 0 ms."""
    if not acts:
        return _best(_waiting(rest))
    alone = _after(acts[0], rest) if len(acts) == 1 else []
    return _best(alone + _inside(_SEQUENCE, _chain(acts, rest), syntax))


def _chain(acts: list[Act], rest: Options) -> Options:
    """Acts side by side, with a wait before, between or after them wherever one helps."""
    options = _best(rest + _waiting(rest))
    for act in reversed(acts):
        options = _after(act, options)
        options = _best(options + _waiting(options))
    return options


def _after(act: Act, rest: Options) -> Options:
    _, slack, least, most, absorbs = act
    if absorbs:
        fitting = [option for option in rest if option[1] <= slack <= option[2]]
        return [(cost, least, most, (_ACT, act, plan)) for cost, _, _, plan in fitting]
    return [
        (cost, low if low > least else least, high if high < most else most, (_ACT, act, plan))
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
        longest, rest = not (rest[0] == _ACT and rest[1].absorbs), rest[2]
    return high if longest else low


def _inside(kind: int, rest: Options, syntax: int) -> Options:
    return [
        (cost + 1, low - syntax, high - syntax, (kind, None, plan))
        for cost, low, high, plan in rest
    ]


def _best(options: Options) -> Options:
    """The possible options, cheapest first, without those that an earlier one covers."""
    kept: Options = []
    for option in sorted(options, key=itemgetter(0)):
        low, high = option[1] if option[1] > 0 else 0, option[2]
        if low <= high:
            for other in kept:
                if other[1] <= low and high <= other[2]:
                    break
            else:
                kept.append(option)
    return kept[:_MOST_OPTIONS]


def _built(plan: Plan, slack: int, syntax: int, unmoved: list[Node]) -> Node:
    """Carry a plan out. The acts that keep their clock are added to `unmoved`."""
    kinds: list[int] = []
    children: list[list[Node]] = [[]]

    def close() -> None:
        parts = children.pop()
        children[-1].append(make("IF", tuple(parts)) if kinds.pop() == _IF else sequence(parts))

    while plan is not None:
        kind, value, plan = plan
        if kind == _ACT:
            children[-1].append(value.node)
            if value.absorbs or slack == value.slack:
                unmoved.append(value.node)
                slack = value.slack
        elif kind == _WAIT:
            until = max(slack, _waits_until(value[0], value[1], plan))
            children[-1].append(wait(until - slack))
            slack = until
        elif kind == _BRANCHES:
            if kinds[-1] == _SEQUENCE:
                close()
            children[-1] += [_built(branch, slack, syntax, unmoved) for branch in value]
        else:
            kinds.append(kind)
            children.append([])
            slack += syntax
    while kinds:
        close()
    return children[0][0]
