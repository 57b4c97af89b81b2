"""Which of a model's nodes are dead, masked or live."""

from __future__ import annotations

from enum import StrEnum

from gems_lang.analysis.machines import trace_of
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import as_program
from gems_lang.machine.kernels.flow import EXECUTED, is_masked
from gems_lang.scoring.scores import Given


class Role(StrEnum):
    """What a node does for its model, over all trials."""

    DEAD = "dead"
    """It is never executed."""
    MASKED = "masked"
    """It acts, but its effect never reaches the response, a test or a duration."""
    LIVE = "live"


def roles(program: Program | str, experiment: Given = None) -> tuple[Role, ...]:
    """The role of each node, in prefix order."""
    trace = trace_of(as_program(program), experiment)
    return tuple(
        Role.MASKED if is_masked(flags, op) else Role.LIVE if flags & EXECUTED else Role.DEAD
        for flags, op in zip(trace.flags, trace.node_ops, strict=True)
    )
