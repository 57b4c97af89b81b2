"""Open a program up in one step, where syntax takes no time and all its loops are counted.

Each function writes the program out flat, traces that, and keeps only the steps that matter.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from gems_lang.experiments.effects import SEQUENCE, WAIT
from gems_lang.language.nodes import Node, make
from gems_lang.language.program import unchecked
from gems_lang.rewriting.notation import sequence, wait
from gems_lang.rewriting.simplifier.routes import MAX_FORKS
from gems_lang.rewriting.simplifier.scene import Scene
from gems_lang.rewriting.simplifier.usage import (
    DECLARED_LOOP,
    MANY_TESTS,
    MASKED,
    NEAR_STEP_LIMIT,
    TIMES_OUT,
)

MAX_UNROLLED = 600
_MOST_NODES = 1500
_OBSTACLES = DECLARED_LOOP | TIMES_OUT | MANY_TESTS | NEAR_STEP_LIMIT


def can_unfold(scene: Scene) -> bool:
    if scene.catalogue.syntax_time or scene.catalogue.symbolic or scene.found & _OBSTACLES:
        return False
    return scene.unrolled_sizes[0] <= MAX_UNROLLED


def unfolded(scene: Scene, node: Node) -> Node | None:
    """What the trials do, as one tree: no loops, and an IF only where they part."""
    if node.position != 0 or not can_unfold(scene):
        return None
    tree = _Tree(scene, _runs(scene), [], [])
    if not tree.follow([node], {int(way) for way in scene.survey[2]}, MAX_FORKS):
        return None
    steps = _steps(scene, tree.names)
    # An IF whose branches come to the same may go, and then what follows it need not be copied.
    if any(_joined(steps[one]) == _joined(steps[other]) for one, other in tree.branches):
        return None
    return _built(scene, steps)


def plainly_unfolded(scene: Scene, node: Node) -> Node | None:
    """The program with the loops that make no choices written out."""
    if node.position != 0 or not can_unfold(scene):
        return None
    runs, names, position, loops = _runs(scene), list[str](), 0, False
    while position < node.size:
        part, run = scene.nodes[position], runs[position]
        if run is None or not part.children:
            names.append(part.name)
            position += 1
            continue
        inside = scene.operators[position : position + part.size]
        loops = loops or any(entry.operator.count for entry in inside)
        names += [f"PROG{len(run)}", *run]
        position += part.size
    return _built(scene, _steps(scene, names)) if loops else None


def _runs(scene: Scene) -> list[list[str] | None]:
    """The leaves that each subtree runs, in order; or None if it makes a choice."""
    runs: list[Any] = [None] * len(scene.nodes)
    for node, entry in zip(scene.nodes[::-1], scene.operators[::-1], strict=True):
        if not node.children:
            runs[node.position] = [node.name]
        elif entry.passes_time:
            run: list[str] = []
            for child in node.children:
                if runs[child.position] is None:
                    break
                run += runs[child.position]
            else:
                runs[node.position] = run * entry.rounds
    return runs


class _Tree(NamedTuple):
    """The `names` of a program that is being written out, in prefix order.

    For each IF that has more to follow, `branches` says where its own two branches lie.
    """

    scene: Scene
    runs: list[list[str] | None]
    names: list[str]
    branches: list[tuple[slice, slice]]

    def follow(self, waiting: list[Any], ways: set[int], forks: int) -> bool:
        """Write out the rest of the trials that have some ways. False if that grows too large.

        `waiting` is a stack, in which an IF's branches stand for the moment at which it chooses.
        """
        done: list[str] = []
        while waiting:
            node = waiting.pop()
            if type(node) is tuple:
                passed = {way >> 1 for way in ways if way & 1}
                failed = {way >> 1 for way in ways if not way & 1}
                if passed and failed:
                    self.names.extend(("IF", f"PROG{len(done) + 1}", *done, "WAIT-0"))
                    return self._fork(waiting, node, (passed, failed), forks)
                waiting.append(node[0 if passed else 1])
                ways = passed or failed
            elif (run := self.runs[node.position]) is not None:
                done += run
            elif node.name == "IF":
                waiting += [node.children[1:], node.children[0]]
            else:
                waiting += node.children[::-1] * self.scene.operators[node.position].rounds
        self.names.extend((f"PROG{len(done)}", *done))
        return len(self.names) <= _MOST_NODES

    def _fork(self, waiting: list[Any], branches: Any, ways: Any, forks: int) -> bool:
        spans = []
        for branch, own in zip(branches, ways, strict=True):
            start = len(self.names)
            if not forks or not self.follow([*waiting, branch], own, forks - 1):
                return False
            if run := self.runs[branch.position]:
                start += 2 if self.names[start] == "IF" else 1
                spans.append(slice(start, start + len(run)))
        if waiting and len(spans) == 2:
            self.branches.append((spans[0], spans[1]))
        return True


def _steps(scene: Scene, names: list[str]) -> list[Any]:
    """For each node of a program, its time if it is a wait or is masked, and else its leaf."""
    operators = list(map(scene.catalogue.__getitem__, names))
    arities = tuple([entry.operator.arity for entry in operators])
    flat = Scene(scene.catalogue, unchecked(tuple(names), arities))
    return [
        entry.time if entry.effect == WAIT or facts & MASKED else entry.leaf
        for entry, facts in zip(operators, flat.facts, strict=True)
    ]


def _built(scene: Scene, steps: list[Any]) -> Node:
    """The tree of some `_steps`, with one wait for each run of times."""
    built: list[Any] = []
    for step in reversed(steps):
        entry = None if type(step) is int else scene.catalogue[step.name]
        if entry is None or not (arity := entry.operator.arity):
            built.append(step)
            continue
        parts = built[: -arity - 1 : -1]
        del built[-arity:]
        if entry.effect == SEQUENCE:
            built.append(_joined(parts))
        else:
            built.append(make(step.name, tuple(map(_subtree, parts))))
    return _subtree(built[0])


def _joined(parts: list[Any]) -> Any:
    """Nodes and times in a row, as one node or one time."""
    kept, pause = list[Node](), 0
    for part in parts:
        if type(part) is int:
            pause += part
            continue
        if pause:
            kept.append(wait(pause))
        kept.append(part)
        pause = 0
    if pause and kept:
        kept.append(wait(pause))
    return pause if not kept else kept[0] if len(kept) == 1 else sequence(kept)


def _subtree(part: Node | int) -> Node:
    return wait(part) if isinstance(part, int) else part
