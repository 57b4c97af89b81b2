"""What a view can find out about a program's operators, which may be another system's."""

from __future__ import annotations

from contextlib import suppress

from gems_lang.analysis.models import experiment_of
from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Experiment, Operator
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language.program import Program
from gems_lang.machine.machine import checked_operator
from gems_lang.scoring.scores import Given

_DEEPEST_INDENT = 16


def experiment_to_show(program: Program, given: Given) -> Experiment:
    """A program's experiment, or the default if the one that it remembers cannot be loaded."""
    if given is None:
        with suppress(GemsError):
            return experiment_for(program)
        return experiment_of(None)
    return experiment_for(program, given)


def operators_of(program: Program, experiment: Experiment) -> list[Operator | None]:
    """Each node's operator, or None where the experiment has no such one."""
    nodes = list(zip(program.names, program.arities, strict=True))
    known = {}
    for node in set(nodes):
        with suppress(GemsError):
            known[node] = checked_operator(experiment, *node)
    return [known.get(node) for node in nodes]


def depths(program: Program) -> list[int]:
    """How many ancestors each node has."""
    levels = [0] * program.size
    for position in range(program.size):
        for child in program.children(position):
            levels[child] = levels[position] + 1
    return levels


def indent(level: int, step: str) -> str:
    """The start of a line. Past a depth it gives the level, so that text grows linearly."""
    return step * min(level, _DEEPEST_INDENT) + f"[level {level}] " * (level > _DEEPEST_INDENT)
