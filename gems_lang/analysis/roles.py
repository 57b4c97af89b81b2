"""Which of a model's nodes are dead, masked or live."""

from __future__ import annotations

from enum import StrEnum

from gems_lang.analysis.machines import machines_for
from gems_lang.language.nodes import Wait
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.machine.kernels.flow import EXECUTED, is_masked
from gems_lang.machine.machine import Machine
from gems_lang.machine.traces import Trace
from gems_lang.scoring.scores import Given


class Role(StrEnum):
    """What a node does for its model, over all trials and any failures that it has rates for."""

    DEAD = "dead"
    """It is never executed."""
    MASKED = "masked"
    """It acts, but its effect never reaches the response, a test or a duration."""
    LIVE = "live"


def roles(program: ProgramLike, experiment: Given = None) -> tuple[Role, ...]:
    """The role of each node, in prefix order."""
    model = as_program(program)
    [machine] = machines_for([model], experiment)
    return roles_in(machine.trace(model), machine)


def roles_in(trace: Trace, machine: Machine) -> tuple[Role, ...]:
    """The roles of a program that this machine has traced."""
    found = [
        Role.MASKED if is_masked(flags, op) else Role.LIVE if flags & EXECUTED else Role.DEAD
        for flags, op in zip(trace.flags, trace.node_ops, strict=True)
    ]
    if trace.experiment.objective == "evidence" and any(role is not Role.LIVE for role in found):
        _allow_for_failures(found, trace, machine)
    return tuple(found)


def _allow_for_failures(found: list[Role], trace: Trace, machine: Machine) -> None:
    """A node that does nothing while all goes well may matter when another step fails. It does if
    putting a wait in its place changes what the model does."""
    from gems_lang.analysis.distributions import can_fail, fingerprint

    if not can_fail(trace.experiment):
        return
    program, position = trace.program, 0
    original = fingerprint(program, machine)

    def can_be(*waits: int | str) -> bool:
        swapped = (program.with_subtree(position, Wait(time).program) for time in waits)
        return all(fingerprint(one, machine) == original for one in swapped)

    while position < program.size:
        if found[position] is Role.DEAD and can_be(0, trace.experiment.too_long):
            position += program.spans[position]
            continue
        if found[position] is not Role.LIVE:
            operator = trace.node_operators[position]
            acts = is_masked(EXECUTED, trace.node_ops[position])
            found[position] = Role.MASKED if acts and can_be(operator.time) else Role.LIVE
        position += 1
