"""How the heads of a rule's patterns stand for the operators of our own models."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from gems_lang.errors import GemsError
from gems_lang.language.families import checked_name, loop_count, sequence_length, wait_ms
from gems_lang.language.nodes import Node, make
from gems_lang.rewriting.patterns import Notation

ANY_SEQUENCE = "PROGN"
NUMBERED = {"WAIT": 0, "DOTIMES": 1}
"""The heads that take a number, and how many children follow it."""


class ModelNotation(Notation):
    """PROGN is a sequence of any length, and WAIT and DOTIMES take a number.

    `wait_time` gives the ms of a plain wait, and None for any other operator.
    """

    def __init__(self, wait_time: Callable[[str], int | None] = wait_ms) -> None:
        self.wait_time = wait_time

    def fits(self, head: str, name: str) -> bool:
        return head == name or (head == ANY_SEQUENCE and bool(sequence_length(name)))

    def number(self, head: str, name: str) -> int | None:
        return self.wait_time(name) if head == "WAIT" else loop_count(name)

    def name(self, head: str, number: int | None, arity: int) -> str | None:
        try:
            return checked_name(head if number is None else f"{head}-{number}", arity)
        except GemsError:
            return None


def sequence(children: Iterable[Node]) -> Node:
    """`Sequence` without its checks, for the results of rules."""
    listed = tuple(children)
    return make(f"PROG{len(listed)}", listed)


def wait(milliseconds: int) -> Node:
    """`Wait` without its checks, for the results of rules."""
    return make(f"WAIT-{milliseconds}")
