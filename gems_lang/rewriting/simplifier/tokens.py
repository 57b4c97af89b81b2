"""A new program as kernels write it: a whole number for each node, in prefix order.

A token of 0 or more is the operator at that position of the old program. A table of tokens starts
with their count.
"""

from __future__ import annotations

from collections.abc import MutableSequence
from dataclasses import dataclass

from gems_lang.language.program import Program
from gems_lang.machine.backends.backend import kernel
from gems_lang.rewriting.simplifier.scene import Scene

Numbers = MutableSequence[int]

NO_NODE = -2


@dataclass
class Subtree:
    """One that is being written from the token `header` on, with `count` parts and a `pause` due.

    It stands for the nodes up to `stop`, whose parent ends at `parent_stop`.
    """

    header: int = 0
    count: int = 0
    pause: int = 0
    stop: int = 0
    parent_stop: int = 0


@kernel
def wait_token(milliseconds: int) -> int:
    return -1 - 2 * milliseconds


@kernel
def sequence_token(length: int) -> int:
    return NO_NODE - 2 * length


@kernel
def put_token(tokens: Numbers, token: int) -> None:
    tokens[0] += 1
    tokens[tokens[0]] = token


@kernel
def begin_subtree(tokens: Numbers, subtree: Subtree, stop: int) -> None:
    put_token(tokens, NO_NODE)
    subtree.header, subtree.count, subtree.pause, subtree.stop = tokens[0], 0, 0, stop


@kernel
def add_node(tokens: Numbers, subtree: Subtree, node: int) -> None:
    if subtree.pause:
        put_token(tokens, wait_token(subtree.pause))
    put_token(tokens, node)
    subtree.count, subtree.pause = subtree.count + (2 if subtree.pause else 1), 0


@kernel
def end_subtree(tokens: Numbers, subtree: Subtree) -> None:
    if subtree.pause or not subtree.count:
        put_token(tokens, wait_token(subtree.pause))
        subtree.count += 1
    tokens[subtree.header] = sequence_token(subtree.count) if subtree.count > 1 else NO_NODE


def program_of(scene: Scene, tokens: Numbers) -> Program:
    """The program that a kernel has written for a scene."""
    names, catalogue = scene.program.names, scene.catalogue
    return catalogue.program(
        [
            names[at] if at >= 0 else f"WAIT-{~at >> 1}" if at & 1 else f"PROG{~at >> 1}"
            for at in catalogue.machine.backend.listed(tokens[1 : tokens[0] + 1])
            if at != NO_NODE
        ]
    )
