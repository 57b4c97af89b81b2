"""A block without its waits and sequences: what is done, in which order, and when it may be.

Times here count only the slack: the ms spent so far in waits and in the syntax time of the
sequences and IFs that are taken apart. The rest of the clock is the same however those are laid.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from gems_lang.experiments import effects
from gems_lang.language.nodes import Node
from gems_lang.machine.kernels.layout import NEVER
from gems_lang.rewriting.simplifier.scene import Scene

_MAX_FORKS = 12
_QUICK = {
    *(effects.LOOK, effects.LOOK_THERE, effects.STORE, effects.RECALL, effects.CLEAR),
    *(effects.COMPARE, effects.GREATER, effects.IS_ITEM, effects.RESPOND),
}


class Act(NamedTuple):
    """A subtree that stays whole. It had the slack `slack`, and may have from `low` to `high`.

    One that `absorbs` waits for a stimulus, so the slack after it is always `slack`.
    """

    node: Node
    slack: int
    low: int
    high: int
    absorbs: bool = False


@dataclass(frozen=True)
class Route:
    """Acts in order, then a test with two branches, or else the end. Either falls in a range."""

    acts: list[Act]
    low: int
    high: int
    branches: tuple[Route, ...] = ()


class _Test(NamedTuple):
    """The moment at which an IF chooses."""

    node: Node


def route_of(scene: Scene, block: Node, copies: int = 0) -> Route:
    """A block's route. On each path, at most `copies` IFs have what follows copied into them."""
    spare = scene.usages[0].spare if block.position == 0 else None
    return _route(scene, [block], 0, spare, copies, _MAX_FORKS)


def _route(
    scene: Scene,
    waiting: list[Node | _Test],
    slack: int,
    spare: int | None,
    copies: int,
    forks: int,
) -> Route:
    """`waiting` is a stack. `spare` is None unless the trial ends where the route does."""
    lab, usages, acts = scene.lab, scene.usages, list[Act]()
    while waiting:
        node = waiting.pop()
        if isinstance(node, _Test):
            branches = []
            for branch in node.node.children[1:]:
                own = None if spare is None else max(spare, usages[branch.position].spare)
                branches.append(_route(scene, [*waiting, branch], slack, own, copies, forks))
            usage = usages[node.node.position]
            return Route(acts, slack + usage.earliest, slack + usage.latest, tuple(branches))
        effect = None if usages[node.position].timeouts else lab[node.name].effect
        if effect in (effects.WAIT, effects.SEQUENCE):
            slack += lab.time(node.name)
            waiting += node.children[::-1]
        elif (
            effect == effects.BRANCH and forks and ((last := _only_waits(scene, waiting)) or copies)
        ):
            slack, forks, copies = slack + lab.syntax_time, forks - 1, copies - (not last)
            waiting += [_Test(node), node.children[0]]
        elif effect == effects.WAIT_FOR and usages[node.position].least >= 0:
            acts.append(Act(node, slack, -NEVER, slack + usages[node.position].least, absorbs=True))
        else:
            low, high = scene.leeway(node)
            acts.append(Act(node, slack, slack + low, slack + high))
    exact = spare is None or spare < 0
    return Route(acts, slack, slack) if exact else Route(acts, -NEVER, slack + (spare or 0))


def _only_waits(scene: Scene, waiting: list[Node | _Test]) -> bool:
    return all(
        isinstance(node, Node)
        and scene.lab[node.name].effect == effects.WAIT
        and not scene.usages[node.position].timeouts
        for node in reversed(waiting)
    )


def with_responses_late(scene: Scene, route: Route) -> Route:
    """The route with each response that is prepared in advance just before its test's last act."""
    if not route.branches:
        return route
    branches = tuple(with_responses_late(scene, branch) for branch in route.branches)
    lab, start = scene.lab, len(route.acts)
    while start and lab[(node := route.acts[start - 1].node).name].effect in _QUICK:
        if scene.usages[node.position].timeouts:
            break
        start -= 1
    run = route.acts[start:]
    responses = [act for act in run if lab[act.node.name].effect == effects.RESPOND]
    if len(responses) == 1:
        others = [act for act in run if act is not responses[0]]
        run = _reordered(scene, run, [*others[:-1], *responses, *others[-1:]])
    return Route(route.acts[:start] + run, route.low, route.high, branches)


def _reordered(scene: Scene, old: list[Act], new: list[Act]) -> list[Act]:
    """An act that now has less done before it needs that much more slack to keep its clock."""
    gain = {id(act): 0 for act in old}
    for order, sign in ((old, 1), (new, -1)):
        clock = 0
        for act in order:
            gain[id(act)] += sign * clock
            clock += scene.lab.time(act.node.name)
    return [Act(a.node, a.slack, a.low + gain[id(a)], a.high + gain[id(a)]) for a in new]
