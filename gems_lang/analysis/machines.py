"""Machines and traces for many models, which may belong to different experiments."""

from __future__ import annotations

from collections.abc import Sequence

from gems_lang.language.program import Program
from gems_lang.machine.machine import Machine
from gems_lang.machine.traces import Trace
from gems_lang.machine.workload import TRACING, backend_to_run, shared_machine
from gems_lang.scoring.scores import Given, by_experiment


def machines_for(programs: Sequence[Program], given: Given) -> list[Machine]:
    """Each program's machine, on the backend that suits tracing them."""
    groups = by_experiment(programs, given)
    members = {experiment: [programs[i] for i in group] for experiment, group in groups.items()}
    backend = backend_to_run(members, TRACING)
    machines: dict[int, Machine] = {}
    for experiment, group in groups.items():
        machines |= dict.fromkeys(group, shared_machine(experiment, backend))
    return [machines[index] for index in range(len(programs))]


def trace_of(program: Program, given: Given = None, *, with_stm: bool = False) -> Trace:
    """What a model does on each class of trials."""
    return machines_for([program], given)[0].trace(program, with_stm=with_stm)
