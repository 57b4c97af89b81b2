"""Simplify models: smaller programs with the same behaviour and the same strategy."""

from __future__ import annotations

import gc
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gems_lang.analysis.models import experiment_of
from gems_lang.errors import GemsError, closest_or_all
from gems_lang.experiments.experiment import Experiment, LoadedContext
from gems_lang.experiments.operators.names import operator_named
from gems_lang.language.program import Context, Program, unchecked
from gems_lang.language.reading.parsing import Models, ProgramLike, as_program, as_programs
from gems_lang.machine.backends.backend import PLAIN
from gems_lang.machine.machine import Machine, check_operators, checked_operator
from gems_lang.machine.tables import user_operators
from gems_lang.machine.workload import TRACING, backend_to_run
from gems_lang.results import Result, as_json
from gems_lang.rewriting.reading import Rules, as_rules
from gems_lang.rewriting.rewriter import Rewritten
from gems_lang.rewriting.rules import Rule
from gems_lang.rewriting.simplifier.catalogue import Catalogue
from gems_lang.rewriting.simplifier.levels import LEVELS, Level, Simplifier
from gems_lang.rewriting.steps import Rejection, Step, Stop
from gems_lang.scoring.scores import Given, by_experiment

# About how many times each level traces a model.
_TRACES = {"dead": 2, "mask": 2, "full": 12}
_MOST_KEPT = 8
_kept = threading.local()


@dataclass(frozen=True)
class Simplified(Result):
    """A verified result. Both programs remember the experiment that it holds for.

    `rejected` has one counterexample for each rule that verification refused.
    """

    program: Program
    original: Program
    level: Level
    stop_reason: Stop = Stop.FINISHED
    rejected: tuple[Rejection, ...] = ()
    rules: tuple[Rule, ...] = field(default=(), repr=False)
    recorded: tuple[Step, ...] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The steps that lead from `original` to `program`, worked out again if not recorded."""
        if self.recorded is not None:
            return self.recorded
        return simplify_all([self.original], None, self.level, self.rules, explain=True)[0].steps

    def _rows(self) -> list[dict[str, Any]]:
        return as_json(self.steps)

    def _caption(self) -> str:
        return f"{self.program}\n{self.program.size:,} nodes, from {self.original.size:,}"


@dataclass(frozen=True)
class Merged:
    """A distinct simplified model, and the indices and programs of the inputs that gave it."""

    program: Program
    members: tuple[int, ...]
    originals: tuple[Program, ...]


def simplify(
    model: ProgramLike, experiment: Given = None, level: Level = "full", rules: Rules = None
) -> Program:
    """The model without dead code (`dead`), with masked operators as waits too (`mask`), or in
    its smallest standard form (`full`). `rules` adds the caller's own, each checked as it applies.
    """
    [result] = simplify_all([as_program(model)], experiment, level, rules)
    for rejection in result.rejected:
        warnings.warn(str(rejection), stacklevel=2)
    return result.program


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Nodes form no cycles, and looking for cycles among them is a tenth of the work."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def simplify_all(
    models: Models,
    experiment: Given = None,
    level: Level = "full",
    rules: Rules = None,
    *,
    explain: bool = False,
) -> list[Simplified]:
    """One result for each model, in order. `explain` records the steps now, not when asked for."""
    with _without_collecting():
        results = _each(as_programs(models), experiment, checked_level(level), rules, explain)
        return [result for result, _ in results]


@_without_collecting()
def simplify_by_level(
    programs: Sequence[Program], experiment: Given, rules: Rules
) -> list[tuple[Program, Program, Simplified]]:
    """Each model's bare nodes after `dead` and after `mask`, for counting; and its full result."""
    found = []
    for result, simplifier in _each(programs, experiment, "full", rules, False):
        dead = simplifier.lightly(
            unchecked(result.original.names, result.original.arities), "dead"
        ).program
        found.append((dead, simplifier.lightly(dead, "mask").program, result))
    return found


def _each(
    programs: Sequence[Program], experiment: Given, level: Level, rules: Rules, explain: bool
) -> Iterator[tuple[Simplified, Simplifier]]:
    own_rules, named = as_rules(rules), dict.fromkeys(program.context for program in programs)
    contexts = {one: experiment_of(one, experiment).context for one in named}
    simplifiers: dict[int, Simplifier] = {}
    for own, group in by_experiment(programs, experiment).items():
        check_rules(own_rules, own)
        members = [programs[index] for index in group]
        simplifiers |= dict.fromkeys(group, _simplifier(own, members, level, own_rules, explain))
    for index, program in enumerate(programs):
        simplifier = simplifiers[index]
        try:
            done, rejected = simplifier.simplify(unchecked(program.names, program.arities))
        except GemsError as error:
            check_operators([program], simplifier.catalogue.experiment)
            raise GemsError(error.cause, error.place or program.place()) from error.__cause__
        original = program.with_context(contexts[program.context])
        result = unchecked(done.program.names, done.program.arities, original)
        steps = done.steps if explain else None
        yield Simplified(result, original, level, done.stop, rejected, own_rules, steps), simplifier


def _simplifier(
    experiment: Experiment,
    programs: Sequence[Program],
    level: Level,
    rules: Sequence[Rule],
    explain: bool,
) -> Simplifier:
    """Each thread keeps its last few, so that calls in a loop add up as one batch does."""
    kept: dict[object, Simplifier] = vars(_kept)  # type: ignore[assignment]
    key = experiment, level, explain, *rules
    simplifier = kept.pop(key, None)
    if simplifier is None or simplifier.catalogue.machine.backend is PLAIN:
        backend = backend_to_run({experiment: programs}, TRACING, _TRACES[level])
        if simplifier is None or backend is not PLAIN:
            simplifier = Simplifier(Catalogue(Machine(experiment, backend)), level, rules, explain)
    # A user's operator may answer differently by the next call.
    if not user_operators(experiment):
        kept[key] = simplifier
    if len(kept) > _MOST_KEPT:
        del kept[next(iter(kept))]
    return simplifier


def merge_duplicates(results: Sequence[Simplified | Rewritten]) -> list[Merged]:
    """The distinct results, in order of first appearance. Those of other settings stay apart."""
    groups: dict[tuple[Program, Experiment | Context | None], list[int]] = {}
    for index, result in enumerate(results):
        context = result.program.context
        setting = context.loaded if isinstance(context, LoadedContext) else context
        groups.setdefault((result.program, setting), []).append(index)
    return [
        Merged(program, tuple(members), tuple(results[index].original for index in members))
        for (program, _), members in groups.items()
    ]


def checked_level(level: str) -> Level:
    """One of LEVELS, in any letter case."""
    name = str(level).lower()
    if name not in LEVELS:
        hint = closest_or_all(name, LEVELS, "levels")
        raise GemsError(f"unknown level {level}.{hint}")
    return name


def check_rules(rules: Iterable[Rule], experiment: Experiment) -> None:
    """Refuse a rule that names an operator which the experiment lacks: it could never apply."""
    for rule in rules:
        for name, arity, place in rule.operators:
            try:
                operator = operator_named(experiment, name)
                checked_operator(experiment, name, operator.arity if arity is None else arity)
            except GemsError as error:
                raise GemsError(error.cause, place) from None
