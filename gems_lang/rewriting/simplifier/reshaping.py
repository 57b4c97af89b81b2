"""Results of rules that a pattern cannot spell out. Each is None where it does not apply."""

from __future__ import annotations

from typing import Any

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Operator
from gems_lang.language.limits import MAX_NODES
from gems_lang.language.nodes import Node, Sequence, make
from gems_lang.language.program import Program, unchecked
from gems_lang.rewriting.notation import sequence, wait
from gems_lang.rewriting.simplifier.scene import Scene
from gems_lang.rewriting.simplifier.usage import FILLER, MASKED, UNSET, VARIES

_LONGEST_ROUND = 16


def its_wait(scene: Scene, node: Node) -> Node:
    """The wait that takes as long as the node's own operator."""
    return make(scene.catalogue[node.name].wait)


def all_masked(scene: Scene) -> Program:
    """The program with all its masked operators as waits."""
    names = list(scene.program.names)
    for at in scene.having(MASKED):
        names[at] = scene.catalogue[names[at]].wait
    return unchecked(tuple(names), scene.program.arities)


def one_wait(scene: Scene, node: Node) -> Node | None:
    """One wait, in ms, for a subtree that only waits."""
    pause = scene.pause(node)
    return None if pause is None else wait(pause)


def timeout(scene: Scene, node: Node) -> Node:
    """A wait in which every trial times out."""
    return wait(scene.catalogue.too_long)


def flattened(scene: Scene, node: Node) -> Node | None:
    """A sequence with those inside it opened up. Each leaves a wait for its syntax time."""
    if type(node) is not Sequence or Sequence not in map(type, node.children):
        return None
    syntax = [wait(scene.catalogue.syntax_time)] if scene.catalogue.syntax_time else []
    parts, waiting = list[Node](), list(node.children[::-1])
    while waiting:
        part = waiting.pop()
        if type(part) is Sequence:
            waiting += part.children[::-1]
            parts += syntax
        else:
            parts.append(part)
    return sequence(parts)


def waits_merged(scene: Scene, node: Node) -> Node | None:
    """A sequence with each run of waits as one wait, and without those of 0 ms."""
    if type(node) is not Sequence:
        return None
    parts: list[Any] = []
    for child, pause in zip(node.children, map(scene.pause, node.children), strict=True):
        if pause is None:
            parts.append(child)
        elif parts and type(parts[-1]) is int:
            parts[-1] += pause
        elif pause:
            parts.append(pause)
    if len(parts) == len(node.children):
        return None
    longest = scene.catalogue.too_long
    return sequence([wait(min(p, longest)) if type(p) is int else p for p in parts or [0]])


def once(scene: Scene, node: Node) -> Node | None:
    """A node's children as a sequence."""
    return sequence(node.children) if node.children else None


def unrolled(scene: Scene, node: Node) -> Node | None:
    """A counted loop written out as a sequence."""
    count = scene.catalogue[node.name].operator.count
    return sequence(node.children * count) if 0 < count < MAX_NODES else None


def rolled(scene: Scene, node: Node) -> Node | None:
    """A sequence with its repeats as loops, where that is smaller and takes the same time."""
    parts = node.children
    if type(node) is not Sequence or len(parts) < 2:
        return None
    if _rounds(parts, 0, 1) == len(parts):
        return make(f"DOTIMES-{len(parts)}", parts[:1])
    if scene.catalogue.syntax_time or len(set(parts)) == len(parts) or not scene.roomy:
        return None
    kept, start = [], 0
    while start < len(parts):
        part, length = _best_loop(parts, start)
        kept.append(part)
        start += length
    return sequence(kept) if len(kept) < len(parts) else None


def _rounds(parts: tuple[Node, ...], start: int, length: int) -> int:
    stop = start + length
    while stop < len(parts) and parts[stop] == parts[stop - length]:
        stop += 1
    return (stop - start) // length


def _best_loop(parts: tuple[Node, ...], start: int) -> tuple[Node, int]:
    """The loop from `start` that saves the most nodes, or else that part; and the parts used."""
    best, saved = (parts[start], 1), 0
    for length in range(1, min(_LONGEST_ROUND, (len(parts) - start) // 2) + 1):
        if (rounds := _rounds(parts, start, length)) > 1:
            body = parts[start : start + length]
            loop = make(f"DOTIMES-{rounds}", body if length == 1 else (sequence(body),))
            if (saving := rounds * sum(part.size for part in body) - loop.size) > saved:
                best, saved = (loop, rounds * length), saving
    return best


def without_fillers(scene: Scene) -> Program | None:
    """The program with waits for the pushes whose items are never read, and its slots closed up."""
    nearest, furthest, names = scene.nearest, scene.furthest, list(scene.program.names)
    if not scene.found & FILLER or VARIES in nearest or VARIES in furthest:
        return None
    for at, facts in enumerate(scene.facts):
        if facts & FILLER:
            names[at] = scene.catalogue[names[at]].wait
        elif nearest[at] != UNSET and (operator := scene.catalogue[names[at]].operator).slots:
            if (name := _reader(scene, operator, nearest[at] + 1, furthest[at] + 1)) is None:
                return None
            names[at] = name
    return unchecked(tuple(names), scene.program.arities)


def _reader(scene: Scene, like: Operator, nearest: int, furthest: int) -> str | None:
    """The operator that does the same with other slots, unless the experiment's theory bans it."""
    read = [slot for slot in like.slots if slot]
    if (min(read), max(read)) == (nearest, furthest):
        return like.name
    if "slots" not in effects.EFFECTS[like.effect].takes:
        return None
    slots = tuple([nearest if slot == min(read) else furthest for slot in like.slots])
    experiment = scene.catalogue.experiment
    for name, other in experiment.operators.items():
        alike = other.slots == slots and (other.effect, other.time) == (like.effect, like.time)
        if alike and experiment.search.allows(name):
            return name
    return None
