"""Which of a model's nodes are dead, masked or live."""

from __future__ import annotations

from enum import StrEnum

from gems_lang.analysis.machines import trace_of
from gems_lang.experiments.effects import CONTROLS, WAITS
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import as_program
from gems_lang.machine.kernels.flow import EXECUTED, MATTERS
from gems_lang.machine.kernels.layout import ROW_MASK
from gems_lang.scoring.scores import Given


class Role(StrEnum):
    """What a node does for its model, over all trials."""

    DEAD = "dead"
    """It is never executed."""
    MASKED = "masked"
    """It acts, but its effect never reaches the response, a test or a duration."""
    LIVE = "live"


def role_of(flags: int, effect: int) -> Role:
    """The role of a node with these flags from `flag_nodes`."""
    if not flags & EXECUTED:
        return Role.DEAD
    return Role.LIVE if flags & MATTERS or effect in WAITS or effect in CONTROLS else Role.MASKED


def roles(program: Program | str, experiment: Given = None) -> tuple[Role, ...]:
    """The role of each node, in prefix order."""
    trace = trace_of(as_program(program), experiment)
    return tuple(
        role_of(known, trace.operators[cell & ROW_MASK].effect)
        for known, cell in zip(trace.flags, trace.code, strict=True)
    )
