"""A block without its waits and sequences: what is done, in which order, and when it may be.

Times here count only the slack: the ms spent so far in waits and in the syntax time of the
sequences and IFs that are taken apart. The rest of the clock is the same however those are laid.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from gems_lang.experiments import effects
from gems_lang.experiments.effects import BRANCH, RESPOND, SEQUENCE, WAIT, WAIT_FOR
from gems_lang.language.nodes import Node
from gems_lang.machine.kernels.layout import NEVER
from gems_lang.rewriting.simplifier.scene import Scene
from gems_lang.rewriting.simplifier.usage import TIMES_OUT

MAX_FORKS = 12
# The acts that a prepared response may pass: they leave it alone, and take a fixed time.
_QUICK = {RESPOND} | {
    code
    for code, effect in enumerate(effects.EFFECTS)
    if effect.writes in (effects.WRITES_CURRENT, effects.WRITES_STM)
    and effect.declarable
    and not (effect.has_children or effect.item_time)
}

Window = tuple[int, int, int | None]
"""The least and the most slack that an act may have. One that waits for a stimulus absorbs slack,
so it also has the slack that always follows it."""


class Route(NamedTuple):
    """Acts in order, then a test with two branches, or else the end. Either falls in a range."""

    windows: tuple[Window, ...]
    low: int
    high: int
    branches: tuple[Route, ...] = ()


Acts = list[tuple[Node, int]]
"""The subtrees that stay whole, in the order of a route's windows, each with the slack it had."""


def route_of(scene: Scene, block: Node, copies: int = 0) -> tuple[Route, Acts]:
    """A block's route. On each path, at most `copies` IFs have what follows copied into them."""
    spare, acts = scene.spare[0] if block.position == 0 else None, Acts()
    return _route(scene, [block], 0, spare, copies, MAX_FORKS, acts), acts


def _route(
    scene: Scene,
    waiting: list[Any],
    slack: int,
    spare: int | None,
    copies: int,
    forks: int,
    acts: Acts,
) -> Route:
    """`waiting` is a stack, in which an IF's position stands for the moment at which it chooses.

    `spare` is None unless the trial ends where the route does.
    """
    operators, facts, earliest, latest = scene.operators, scene.facts, scene.earliest, scene.latest
    windows: list[Window] = []
    while waiting:
        node = waiting.pop()
        if type(node) is int:
            branches = []
            for branch in scene.nodes[node].children[1:]:
                own = None if spare is None else max(spare, scene.spare[branch.position])
                branches.append(_route(scene, [*waiting, branch], slack, own, copies, forks, acts))
            return Route(tuple(windows), slack + earliest[node], slack + latest[node], (*branches,))
        at = node.position
        effect = None if facts[at] & TIMES_OUT else operators[at].effect
        if effect == WAIT or effect == SEQUENCE:  # noqa: SIM109
            slack += operators[at].time
            waiting += node.children[::-1]
            continue
        if effect == BRANCH and forks and ((last := _only_waits(scene, waiting)) or copies):
            slack, forks, copies = slack + operators[at].time, forks - 1, copies - (not last)
            waiting += [at, node.children[0]]
            continue
        acts.append((node, slack))
        if effect == WAIT_FOR and scene.ahead[at] >= 0:
            windows.append((-NEVER, slack + scene.ahead[at], slack))
        elif node.children:
            inside = slice(at, at + node.size)
            windows.append((slack + max(earliest[inside]), slack + min(latest[inside]), None))
        else:
            windows.append((slack + earliest[at], slack + latest[at], None))
    if spare is None or spare < 0:
        return Route(tuple(windows), slack, slack)
    return Route(tuple(windows), -NEVER, slack + spare)


def _only_waits(scene: Scene, waiting: list[Any]) -> bool:
    for node in reversed(waiting):
        if type(node) is int or scene.operators[node.position].effect != WAIT:
            return False
        if scene.facts[node.position] & TIMES_OUT:
            return False
    return True


def with_responses_late(scene: Scene, route: Route, acts: Acts) -> tuple[Route, Acts]:
    """The route with each response that is prepared in advance just before its test's last act."""
    moved = list(acts)
    return _late(scene, route, moved, 0)[0], moved


def _late(scene: Scene, route: Route, acts: Acts, first: int) -> tuple[Route, int]:
    """Reorder the acts from `first` on. Also returns where those of the next route start."""
    stop = first + len(route.windows)
    if not route.branches:
        return route, stop
    windows, operators, start, responses = route.windows, scene.operators, stop, []
    while start > first:
        at = acts[start - 1][0].position
        if operators[at].effect not in _QUICK or scene.facts[at] & TIMES_OUT:
            break
        start -= 1
        if operators[at].effect == RESPOND:
            responses.append(start)
    if len(responses) == 1 and responses[0] != max(start, stop - 2):
        # The last act changes places with the response, or the response passes some others.
        early = min(responses[0], stop - 2)
        passed = slice(early + 1, stop if responses[0] == stop - 1 else stop - 1)
        times = [operators[node.position].time for node, _ in acts[early : passed.stop]]
        acts[early : passed.stop] = [*acts[passed], acts[early]]
        windows = _rotated(windows, early - first, times)
    then, following = _late(scene, route.branches[0], acts, stop)
    otherwise, following = _late(scene, route.branches[1], acts, following)
    return Route(windows, route.low, route.high, (then, otherwise)), following


def _rotated(windows: tuple[Window, ...], start: int, times: list[int]) -> tuple[Window, ...]:
    """The windows once the first of some acts, which take these times, comes after the others.

    An act that has less done before it needs that much more slack to keep its clock.
    """
    (low, high, _), *others = windows[start : start + len(times)]
    gain, loss = times[0], sum(times[1:])
    sooner = [(own_low + gain, own_high + gain, None) for own_low, own_high, _ in others]
    later = (low - loss, high - loss, None)
    return (*windows[:start], *sooner, later, *windows[start + len(times) :])
