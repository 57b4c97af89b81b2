"""Results of rules that a pattern cannot spell out. Each is None where it does not apply."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

from gems_lang.experiments import effects
from gems_lang.experiments.model import Operator
from gems_lang.experiments.operators import spelled
from gems_lang.language.limits import MAX_NODES
from gems_lang.language.nodes import Node, make
from gems_lang.machine.kernels.flow import ITEM_READ
from gems_lang.rewriting.notation import sequence, wait
from gems_lang.rewriting.simplifier.scene import Scene
from gems_lang.rewriting.simplifier.usage import UNSET, VARIES

_LONGEST_ROUND = 16


def its_wait(scene: Scene, node: Node) -> Node:
    """The wait that takes as long as the node's own operator."""
    return make(f"WAIT-{spelled(scene.lab[node.name].time)}")


def all_masked(scene: Scene, node: Node) -> Node | None:
    """The program with all its masked operators as waits, if they cannot go one by one."""
    if scene.lab.mindful.isdisjoint(scene.program.names):
        return None
    names = list(scene.program.names)
    masked = [node for node in scene.terms if scene.is_masked(node)] if node.position == 0 else []
    if not any(node.name in scene.lab.mindful for node in masked):
        return None
    for node in masked:
        names[node.position] = its_wait(scene, node).name
    return _renamed(scene, names)


def _renamed(scene: Scene, names: list[str]) -> Node:
    built = replace(scene.program, names=tuple(names)).node
    return make(built.name, built.children)


def one_wait(scene: Scene, node: Node) -> Node | None:
    """One wait, in ms, for a subtree that only waits."""
    pause = scene.pause(node)
    return None if pause is None else wait(pause)


def timeout(scene: Scene, node: Node) -> Node:
    """A wait in which every trial times out."""
    return wait(scene.lab.too_long)


def flattened(scene: Scene, node: Node) -> Node | None:
    """A sequence with those inside it opened up. Each leaves a wait for its syntax time."""
    lab = scene.lab
    if lab[node.name].effect != effects.SEQUENCE:
        return None
    parts, waiting, opened = [], list(node.children[::-1]), False
    while waiting:
        part = waiting.pop()
        if lab[part.name].effect == effects.SEQUENCE:
            opened = True
            waiting += part.children[::-1]
            parts += [wait(lab.syntax_time)] if lab.syntax_time else []
        else:
            parts.append(part)
    return sequence(parts) if opened else None


def waits_merged(scene: Scene, node: Node) -> Node | None:
    """A sequence with each run of waits as one wait, and without those of 0 ms."""
    if scene.lab[node.name].effect != effects.SEQUENCE:
        return None
    parts: list[Node] = []
    for acts, run in groupby(node.children, lambda child: scene.pause(child) is None):
        if acts:
            parts += run
        elif total := sum(scene.pause(child) or 0 for child in run):
            parts.append(wait(min(total, scene.lab.too_long)))
    return sequence(parts or [wait(0)]) if len(parts) < len(node.children) else None


def once(scene: Scene, node: Node) -> Node | None:
    """A node's children as a sequence."""
    return sequence(node.children) if node.children else None


def unrolled(scene: Scene, node: Node) -> Node | None:
    """A counted loop written out as a sequence."""
    count = scene.lab[node.name].count
    return sequence(node.children * count) if 0 < count < MAX_NODES else None


def rolled(scene: Scene, node: Node) -> Node | None:
    """A sequence with its repeats as loops, where that is smaller and takes the same time."""
    parts = node.children
    if scene.lab[node.name].effect != effects.SEQUENCE or len(parts) < 2:
        return None
    if _rounds(parts, 0, 1) == len(parts):
        return make(f"DOTIMES-{len(parts)}", parts[:1])
    if scene.lab.syntax_time or len(set(parts)) == len(parts) or not scene.roomy:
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


def without_fillers(scene: Scene, node: Node) -> Node | None:
    """The program with waits for the pushes whose items are never read, and its slots closed up."""
    lab, names = scene.lab, list(scene.program.names)
    stores = [at for at, name in enumerate(names) if lab[name].effect == effects.STORE]
    fillers = [at for at in stores if not scene.flags[at] & ITEM_READ]
    if node.position != 0 or not fillers:
        return None
    for at in fillers:
        names[at] = its_wait(scene, scene.terms[at]).name
    for at, usage in enumerate(scene.usages):
        if VARIES in (usage.first, usage.second):
            return None
        if usage.first != UNSET:
            reader = lab[names[at]]
            moved = _reader(scene, reader, (usage.first + 1, usage.second + 1)[: len(reader.slots)])
            if moved is None:
                return None
            names[at] = moved
    return _renamed(scene, names)


def _reader(scene: Scene, like: Operator, slots: tuple[int, ...]) -> str | None:
    """The operator that does the same with other slots, unless the experiment's theory bans it."""
    if like.slots == slots:
        return like.name
    for name, other in scene.experiment.operators.items():
        alike = (other.effect, other.slots, other.time) == (like.effect, slots, like.time)
        if alike and scene.experiment.search.allows(name):
            return name
    return None
