"""The guards and functions that rules can name.

A guard that asks the trace is false for a node that a rule has only just made.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from gems_lang.experiments import effects
from gems_lang.language.nodes import NEW, Node, built, walk
from gems_lang.language.program import Program
from gems_lang.rewriting.simplifier import reshaping, scheduling, unfolding, usage
from gems_lang.rewriting.simplifier.scene import Scene


def leaf(scene: object, node: Node) -> bool:
    """It has no children."""
    return not node.children


def same(scene: object, one: Node, other: Node) -> bool:
    """The two subtrees are identical."""
    return one == other


def wait(scene: Scene, node: Node) -> bool:
    """It is a wait of a fixed length."""
    return scene.catalogue[node.name].effect == effects.WAIT


def waits_for(scene: Scene, node: Node) -> bool:
    """It waits for a stimulus."""
    return scene.catalogue[node.name].effect == effects.WAIT_FOR


def always_waits(scene: Scene, node: Node) -> bool:
    """It waits for a stimulus, which has never yet appeared."""
    return node.position != NEW and waits_for(scene, node) and scene.ahead[node.position] >= 0


def only_waits(scene: Scene, node: Node) -> bool:
    """It holds nothing but waits, sequences and counted loops."""
    return scene.pause(node) is not None


def straight(scene: Scene, node: Node) -> bool:
    """It holds no test and no for-each."""
    return node.position != NEW and scene.facts[node.position] & usage.STRAIGHT != 0


def instant(scene: Scene, node: Node) -> bool:
    """Its own operator takes no time."""
    return scene.catalogue[node.name].time == 0


def root(scene: Scene, node: Node) -> bool:
    """It is the whole program."""
    return node.position == 0


def short(scene: Scene, node: Node) -> bool:
    """It would have at most 600 nodes with its counted loops written out."""
    return node.position != NEW and scene.unrolled[node.position] <= unfolding.MAX_UNROLLED


def dead(scene: Scene, node: Node) -> bool:
    """It never runs."""
    return node.position != NEW and scene.facts[node.position] & usage.DEAD != 0


def masked(scene: Scene, node: Node) -> bool:
    """It acts, but its effect never reaches the response, a test or a duration."""
    return node.position != NEW and scene.facts[node.position] & usage.MASKED != 0


def masked_together(scene: Scene, node: Node) -> bool:
    """It is the whole program, and a masked operator in it might not be with other items."""
    return node.position == 0 and scene.found & usage.MINDFUL != 0


def redundant(scene: Scene, node: Node) -> bool:
    """It writes the attended item or STM, and always leaves them as they were."""
    return node.position != NEW and scene.facts[node.position] & usage.REDUNDANT != 0


def empty(scene: Scene, node: Node) -> bool:
    """It is a control node that runs, but never any of its children, and looks at no item."""
    if not node.children or node.position == NEW or not dead(scene, node.children[0]):
        return False
    return not scene.facts[node.position] & (usage.DEAD | usage.TURNS)


def runs_once(scene: Scene, node: Node) -> bool:
    """It is a repeat that takes the syntax time, and whose first test always passes.

    One that looks is left, since it keeps time with the stimuli.
    """
    catalogue = scene.catalogue
    if node.position == NEW or catalogue[node.name].effect != effects.REPEAT_UNTIL:
        return False
    parts = (effects.EFFECTS[catalogue[part.name].effect] for part in walk(node))
    if any(effect.fails == effects.MISSED_LOOK or "stimulus" in effect.takes for effect in parts):
        return False
    turns = scene.facts[node.position] & usage.TURNS
    return catalogue[node.name].time == catalogue.syntax_time and not turns


def times_out(scene: Scene, node: Node) -> bool:
    """Some trial times out inside it."""
    return node.position != NEW and scene.timeouts(node) > 0


def in_time(scene: Scene, node: Node) -> bool:
    """No trial times out anywhere in the program."""
    return not scene.found & usage.TIMES_OUT


def never_ends(scene: Scene, node: Node) -> bool:
    """Every trial that enters it times out inside it."""
    return times_out(scene, node) and scene.timeouts(node) == scene.entries[node.position]


def needless(scene: Scene, node: Node) -> bool:
    """Its test is no part of the strategy: it is never decisive, and cannot affect a repeat."""
    return node.position != NEW and node.position not in scene.telling_tests


def keeps_test(scene: Scene, node: Node) -> bool:
    """It only stores, and nothing is ever forgotten, so a test gives the same after it."""
    stores = scene.catalogue[node.name].effect == effects.STORE
    return stores and all(
        at is None for trial in scene.catalogue.experiment.trials for at in trial.forgotten
    )


SHAPE_GUARDS = ("leaf", "same")
"""The guards that need no experiment."""

_GUARDS = (
    *(leaf, same, root, short, straight, wait, waits_for, only_waits, instant, keeps_test),
    *(masked_together, always_waits),
    *(dead, empty, masked, redundant, runs_once, needless, times_out, in_time, never_ends),
)
_OF_SUBTREES = (
    *(reshaping.its_wait, reshaping.one_wait, reshaping.timeout, reshaping.flattened),
    *(reshaping.waits_merged, reshaping.once, reshaping.unrolled, reshaping.rolled),
)
_OF_PROGRAMS = (
    *(reshaping.all_masked, reshaping.without_fillers, scheduling.scheduled, scheduling.branched),
    *(unfolding.unfolded, unfolding.plainly_unfolded),
)


def _at_root(function: Callable[[Scene], Program | None], scene: Scene, node: Node) -> Node | None:
    program = function(scene) if node.position == 0 else None
    return None if program is None else built(program)


def _spelled(function: Callable[..., object]) -> str:
    return function.__name__.replace("_", "-")


GUARDS: dict[str, Callable[..., bool]] = {_spelled(f): f for f in _GUARDS} | {"block": root}
FUNCTIONS: dict[str, Callable[[Scene, Node], Node | None]] = {_spelled(f): f for f in _OF_SUBTREES}
FUNCTIONS |= {_spelled(f): partial(_at_root, f) for f in _OF_PROGRAMS}
