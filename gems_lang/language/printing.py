"""Programs as text. Each form reads back as the same program."""

from __future__ import annotations

import json
from collections.abc import Callable
from itertools import accumulate

from gems_lang.language.names import printed_name, to_call_name
from gems_lang.language.program import Program

WIDTH = 80


def as_calls(program: Program) -> str:
    """Call syntax, as DEAP prints it: IF(COMPARE_1_2, RESPOND_LEFT, RESPOND_RIGHT)."""
    return _bracketed(program, to_call_name, "(", ")", "")


def as_json(program: Program) -> str:
    """Nested JSON arrays: ["PROG2", ["INPUT-LEFT"], ["PUT-STM"]]."""
    return _bracketed(program, lambda name: f"[{json.dumps(printed_name(name))}", ", ", "]", "]")


def indented(program: Program, width: int = WIDTH) -> str:
    """An S-expression with each child under the first, wherever a node does not fit on a line.

    Indentation stops at three quarters of the width, so that the text of a deep program grows
    only in step with its size.
    """
    widths = _flat_widths(program)
    deepest = width * 3 // 4
    parts = []
    # Each entry is a node, its column, the text before it and the brackets that close after it.
    waiting = [(0, 0, "", 0)]
    while waiting:
        position, column, before, closing = waiting.pop()
        children = program.children(position)
        if not children or column + widths[position] + closing <= width:
            parts.append(f"{before}{program.subtree(position)}{')' * closing}")
            continue
        head = f"({printed_name(program.names[position])}"
        parts.append(before + head)
        beside = column + len(head) + 1 <= width // 2
        inner = column + len(head) + 1 if beside else min(column + 2, deepest)
        new_line = "\n" + " " * inner
        for child in reversed(children):
            lead = " " if beside and child == children[0] else new_line
            waiting.append((child, inner, lead, closing + 1 if child == children[-1] else 0))
    return "".join(parts)


def _flat_widths(program: Program) -> list[int]:
    """How wide each subtree is on one line."""
    ends = list(accumulate((len(printed_name(n)) + len(" ()") for n in program.names), initial=0))
    return [ends[start + span] - ends[start] - 1 for start, span in enumerate(program.spans)]


def _bracketed(
    program: Program, spell: Callable[[str], str], before_children: str, close: str, close_leaf: str
) -> str:
    """The nodes in order, with commas between children."""
    parts: list[str] = []
    waiting: list[int] = []
    for name, arity in zip(program.names, program.arities, strict=True):
        parts += spell(name), before_children if arity else close_leaf
        if arity:
            waiting.append(arity)
            continue
        while waiting and waiting[-1] == 1:
            waiting.pop()
            parts.append(close)
        if waiting:
            waiting[-1] -= 1
            parts.append(", ")
    return "".join(parts)
