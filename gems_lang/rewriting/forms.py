"""Models grouped by their form: what is left of them when the lengths of waits are ignored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gems_lang.analysis.models import experiment_of
from gems_lang.language.families import wait_ms
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import Models
from gems_lang.results import Result, record_of
from gems_lang.rewriting.reading import Rules
from gems_lang.rewriting.simplifier.levels import Level
from gems_lang.rewriting.simplify import simplify_all
from gems_lang.scoring.scores import Given, score_each


class WaitRange(NamedTuple):
    """The least and the most ms that a form's models have at one position, in prefix order."""

    position: int
    shortest: int
    longest: int

    def __str__(self) -> str:
        ms = f"{self.shortest} to " * (self.shortest < self.longest) + f"{self.longest} ms"
        return f"{ms} at node {self.position}"


@dataclass(frozen=True)
class SharedForm:
    """Models that differ only in the lengths of their waits. `program` is the fittest.

    `members` are their indices among those given. Not every mix of `waits` need be good.
    """

    program: Program
    members: tuple[int, ...]
    waits: tuple[WaitRange, ...]


class Forms(list[SharedForm], Result):
    """A list of forms, which shows as a table with a row for each."""

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"count": len(one.members), "program": str(one.program)}
            | {"waits": "; ".join(map(str, one.waits))}
            for one in self
        ]

    def _record(self) -> list[dict[str, Any]]:
        return list(map(record_of, self))


def forms(
    models: Models, experiment: Given = None, level: Level = "full", rules: Rules = None
) -> Forms:
    """Simplify models, and group those that then differ only in the lengths of their waits."""
    return group_by_form([one.program for one in simplify_all(models, experiment, level, rules)])


def form_of(program: Program) -> tuple[str | None, ...]:
    """A program's operators, with None for each wait in ms."""
    return tuple([name if wait_ms(name) is None else None for name in program.names])


def group_by_form(programs: Sequence[Program]) -> Forms:
    """The forms of some models as they stand, commonest first. Other settings stay apart."""
    settings = {context: experiment_of(context) for context in {one.context for one in programs}}
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, program in enumerate(programs):
        groups[form_of(program), settings[program.context]].append(index)
    fitness = [score.fitness for score in score_each(programs)]
    found = []
    for members in groups.values():
        best = min(members, key=lambda index: (fitness[index], programs[index].names))
        waits = []
        for position, name in enumerate(form_of(programs[best])):
            if name is None:
                lengths = [wait_ms(programs[index].names[position]) or 0 for index in members]
                waits.append(WaitRange(position, min(lengths), max(lengths)))
        found.append(SharedForm(programs[best], tuple(members), tuple(waits)))
    return Forms(sorted(found, key=lambda one: (-len(one.members), one.program.names)))
