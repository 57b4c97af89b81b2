"""A new program as kernels write it: a whole number for each node, in prefix order.

A token of 0 or more is the operator at that position of the old program. A table of tokens starts
with their count.
"""

from __future__ import annotations

from collections.abc import MutableSequence

from gems_lang.language.program import Program
from gems_lang.machine.backends.backend import kernel
from gems_lang.rewriting.simplifier.scene import Scene

Numbers = MutableSequence[int]

NO_NODE = -2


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
