"""Where each stage's rules could apply. Most sweeps would change nothing, and this spares them.

Naming too many places only costs time. A test checks that none is left out.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import pairwise
from operator import eq
from typing import Any

from gems_lang.experiments.effects import BRANCH, LOOP, SEQUENCE, WAIT
from gems_lang.language.limits import MAX_NODES
from gems_lang.language.nodes import NEW, Conditional, Loop, Node, Sequence, Wait
from gems_lang.rewriting.simplifier import usage
from gems_lang.rewriting.simplifier.scene import Scene

Places = Collection[int]
"""Positions, with NEW if a node that a rule has made may be rewritten again."""

_NOWHERE: Places = ()
_ROOT: Places = (0,)
_MORE_MAY_GO = usage.DEAD | usage.MASKED | usage.REDUNDANT | usage.TIMES_OUT | usage.DECLARED_LOOP


def _with(fact: int) -> Callable[[Scene], Places]:
    def places(scene: Scene) -> Places:
        if not scene.found & fact:
            return _NOWHERE
        return {0, *[at for at, facts in enumerate(scene.facts) if facts & fact]}

    return places


def _around_dead(scene: Scene) -> Places:
    if not scene.found & usage.DEAD:
        return _NOWHERE
    dead = {at for at, facts in enumerate(scene.facts) if facts & usage.DEAD}
    return dead | {n.position for n in scene.nodes if any(c.position in dead for c in n.children)}


def _anywhere_if(fact: int) -> Callable[[Scene], Places]:
    return lambda scene: range(NEW, scene.program.size) if scene.found & fact else _NOWHERE


def _loose(scene: Scene) -> Places:
    places = []
    for node in scene.nodes:
        kind, children = type(node), node.children
        if kind is Sequence:
            loose = len(children) == 1 or _has_loose_parts(scene, children)
        elif kind is Conditional:
            loose = children[1].name == children[2].name and children[1] == children[2]
        elif kind is Loop:
            loose = type(children[0]) is Loop or node.name == "DOTIMES-1"
            loose = loose or scene.pause(node) is not None
        else:
            loose = kind is Wait and not scene.operators[node.position].is_plain_wait
        if loose:
            places.append(node.position)
    return {NEW, *places} if places else _NOWHERE


def _has_loose_parts(scene: Scene, parts: tuple[Node, ...]) -> bool:
    waited = False
    for part in parts:
        kind = type(part)
        if kind is Sequence or (kind is Loop and scene.pause(part) is not None):
            return True
        if kind is Wait and (waited or not scene.operators[part.position].time):
            return True
        waited = kind is Wait
    return False


def _repeating(scene: Scene) -> Places:
    names, anywhere = scene.program.names, range(NEW, scene.program.size)
    for node in scene.nodes:
        if type(node) is Sequence:
            own = [child.name for child in node.children]
            if any(map(eq, own, own[1:])) or len({*pairwise(own)}) < len(own) - 1:
                return anywhere
        elif type(node) is Conditional:
            _, then, otherwise = node.children
            if names[otherwise.position - 1] == names[node.position + node.size - 1]:
                return anywhere
            if then.children[:1] == otherwise.children[:1] != ():
                return anywhere
    return _NOWHERE


def least_size(scene: Scene) -> int:
    """A size below which tidying cannot bring a program: that of its steps without the waits.

    It is 0 where more than waits, sequences and fillers might go.
    """
    if scene.found & _MORE_MAY_GO or scene.catalogue.symbolic:
        return 0
    # For each subtree, its steps in order: a leaf's name, or a size and the steps inside.
    built: list[list[Any]] = []
    for entry, facts in zip(scene.operators[::-1], scene.facts[::-1], strict=True):
        arity, effect = entry.operator.arity, entry.effect
        if not arity:
            built.append([] if effect == WAIT or facts & usage.FILLER else [entry.leaf.name])
            continue
        parts = built[: -arity - 1 : -1]
        del built[-arity:]
        if effect == SEQUENCE:
            built.append([step for part in parts for step in part])
        elif effect == LOOP:
            body = parts[0]
            if entry.rounds == 1 or (len(body) == 1 and body[0][1] == LOOP):
                return 0
            built.append([(1 + _size(body), LOOP, body)] if body else [])
        else:
            test, then, otherwise = parts
            if then[-1:] == otherwise[-1:] or then[:1] == otherwise[:1]:
                return 0
            built.append([*test, (1 + _size(then) + _size(otherwise), BRANCH, then, otherwise)])
    return max(0, _size(built[0]))


def _size(steps: list[Any]) -> int:
    """The fewest nodes that hold some steps, which is far below 0 if they may roll into a loop."""
    size, parts = 0, len(steps)
    for index, step in enumerate(steps):
        size += 1 if type(step) is str else step[0]
        if index and step[1] == BRANCH:
            parts -= 1  # The step before can be its test.
        if step in steps[:index] and any(_rolls(steps, index, n) for n in range(1, index + 1)):
            return -MAX_NODES
    return max(1, size + (parts > 1))


def _rolls(steps: list[Any], start: int, length: int) -> bool:
    """Whether the steps before `start` come again, often enough for a loop to be no larger."""
    again = steps[start - length : start] * (1 if length > 1 or len(steps) == 2 else 2)
    return steps[start : start + len(again)] == again or type(steps[start]) is not str


PLACES: dict[str, Callable[[Scene], Places]] = {
    "dead": _around_dead,
    "timeouts": _anywhere_if(usage.TIMES_OUT),
    "mask": _with(usage.MASKED),
    "redundant": _with(usage.REDUNDANT | usage.DECLARED_LOOP),
    "slots": lambda scene: _ROOT if scene.found & usage.FILLER else _NOWHERE,
    "merge": _loose,
    "schedule": lambda scene: scene.blocks,
    "symbolic": lambda scene: range(NEW, scene.program.size),
    "fold": _repeating,
    "unfold": lambda scene: _ROOT,
    "unfold-plain": lambda scene: _ROOT if scene.found & usage.COUNTED_LOOP else _NOWHERE,
    "unroll": _anywhere_if(usage.COUNTED_LOOP),
    "unroll-plain": _anywhere_if(usage.COUNTED_LOOP),
    "branch": lambda scene: scene.blocks,
}
