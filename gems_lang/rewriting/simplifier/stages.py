"""The stages of simplifying: where each one's rules could apply, and what they come to.

A stage is a file in rules/. Its rules leave each other's guards true, so they share one trace.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

from gems_lang.language.nodes import NEW
from gems_lang.language.program import Program
from gems_lang.rewriting.simplifier import reshaping, scheduling, unfolding, usage
from gems_lang.rewriting.simplifier.scene import Scene

Places = Collection[int]
"""Positions, with NEW if a node that a rule has made may be rewritten again."""

Change = Callable[[Scene], Program | None]

_ALWAYS = -1


def _anywhere(scene: Scene, facts: int) -> Places:
    return range(NEW, scene.program.size)


def _there(scene: Scene, facts: int) -> Places:
    return {NEW, *scene.having(facts)}


def _root(scene: Scene, facts: int) -> Places:
    return {0, *scene.having(facts & usage.MASKED)}


def _or_same(function: Change) -> Change:
    return lambda scene: function(scene) or scene.program


class Stage(NamedTuple):
    """Most sweeps would change nothing, so one is made only if one of the facts `wanted` holds
    somewhere, and only at the `places` for those. A test checks that none is left out.

    `at_once` gives the program that the sweep would, for when its steps are of no interest. Where
    it gives None, the sweep is made after all.
    """

    wanted: int
    places: Callable[[Scene, int], Places] = _root
    at_once: Change | None = None


STAGES = {
    "dead": Stage(usage.DEAD | usage.AROUND_DEAD, _there),
    "timeouts": Stage(usage.TIMES_OUT, _anywhere),
    "mask": Stage(usage.MASKED, _root, reshaping.all_masked),
    "redundant": Stage(usage.REDUNDANT | usage.DECLARED_LOOP, _there),
    "slots": Stage(usage.FILLER, _root, reshaping.without_fillers),
    "merge": Stage(usage.LOOSE | usage.DOUBLED, _there, unfolding.merged),
    "schedule": Stage(_ALWAYS, _root, scheduling.scheduled),
    "symbolic": Stage(_ALWAYS, _anywhere),
    "fold": Stage(usage.REPEATS, _anywhere),
    "unfold": Stage(_ALWAYS, _root, _or_same(unfolding.unfolded)),
    "unfold-plain": Stage(usage.COUNTED_LOOP, _root, _or_same(unfolding.plainly_unfolded)),
    "unroll": Stage(usage.COUNTED_LOOP, _anywhere),
    "unroll-plain": Stage(usage.COUNTED_LOOP, _anywhere),
    "branch": Stage(usage.FOLLOWED),
}
