"""Run a program of the user's own language on cases, see what matters, and remove the rest.

Every result holds on the given cases, and says nothing about any other.
"""

from __future__ import annotations

from typing import Any, TypedDict

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.language.nodes import Node, walk
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike
from gems_lang.rewriting.cheapest import Cost, cheapest
from gems_lang.rewriting.engine import LIMITS
from gems_lang.rewriting.own_rules import rules_for
from gems_lang.rewriting.reading import Rules, as_rules
from gems_lang.rewriting.rewriter import Rewritten
from gems_lang.rewriting.steps import Progress, Rejection
from gems_lang.shrinking.checking import Checker
from gems_lang.shrinking.descent import Descent, children_first
from gems_lang.shrinking.language import Language
from gems_lang.shrinking.logic import Logic
from gems_lang.shrinking.running import Cases, Interpreter, Run, Visit, listed_cases
from gems_lang.shrinking.values import Values

TOLERANCE = 1e-10


class ShrinkOptions(TypedDict, total=False):
    """The keywords of `shrink`, for the functions that pass them on."""

    rules: Rules
    cost: Cost | None
    run: Run | None
    tolerance: float
    effort: float


def shrink(
    model: ProgramLike,
    language: Language,
    cases: Cases,
    *,
    rules: Rules = None,
    cost: Cost | None = None,
    run: Run | None = None,
    tolerance: float = TOLERANCE,
    effort: float = 1,
) -> Rewritten:
    """A program that is no larger and has the same output on each case, with the steps to it.

    `rules` are the caller's own, each checked on the cases. With `cost`, no result costs more than
    the original, and only a rule can make it larger. `run(program, *case)` gives a case's output
    where calling the program does not. A float output may be off by `tolerance` times its size.
    `effort` scales the search for parts that do as well.
    """
    original = _program(model, language)
    if not 0 <= effort < np.inf:
        raise GemsError(f"effort is a number, 0 or more, not {effort!r}")
    own = rules_for(as_rules(rules), lambda form, arity: language.stored_name(form.written, arity))
    done, rejected = Progress(original), dict[str, Rejection]()
    with np.errstate(all="ignore"):
        checker = Checker(original, language, cases, run, tolerance)
        if checker.columns is None or own.rules:
            checker.require_repeatable()
        while True:
            if own.rules:
                found, refused = cheapest(
                    done.program, own, cost or _size, checker.objection, LIMITS
                )
                done = done.then(found._replace(program=language.program(found.program)))
                rejected = {one.rule: one for one in refused} | rejected
            smaller = _smaller(done.program, checker, cost, effort)
            done = done.then(smaller)
            if not (own.rules and smaller.steps):
                break
    return Rewritten(done.program, original, done.steps, done.stop, (*rejected.values(),), True)


def outputs(
    model: ProgramLike, language: Language, cases: Cases, *, run: Run | None = None
) -> list[Any]:
    """The program's output on each case. Where it raises an exception, that is a `Raised`."""
    return list(Checker(_program(model, language), language, cases, run, 0).outputs)


def trace(
    model: ProgramLike, language: Language, case: Any, *, run: Run | None = None
) -> list[Visit]:
    """The nodes that run on one case, each with its value, in the order that they finish."""
    root, [row] = _program(model, language).node, listed_cases([case], language, run)
    return Interpreter(language, run).trace(root, tuple(row))[1]


def roles(
    model: ProgramLike, language: Language, cases: Cases, *, run: Run | None = None
) -> tuple[str, ...]:
    """For each node in prefix order: "dead", "masked" or "live".

    A dead node runs on no case. The masked ones run, but the outputs stay the same when they are
    all cut out, each leaving a sibling in its parent's place.
    """
    program = _program(model, language)
    with np.errstate(all="ignore"):
        checker = Checker(program, language, cases, run, TOLERANCE)
        checker.require_repeatable()
        ran = range(program.size) if checker.columns else checker.values_given(program)
        descent = Descent(language, program.node)
        descent.sweep(checker, children_first)
    cut = [part for _, old, new in descent.changes for part in old.children if part is not new]
    masked = {node.position for part in cut for node in walk(part)}
    return tuple(
        "dead" if at not in ran else "masked" if at in masked else "live"
        for at in range(program.size)
    )


def _program(model: ProgramLike, language: Language) -> Program:
    if not isinstance(language, Language):
        advice = "interop.deap and interop.gplearn each have a language_of"
        raise GemsError(f"expected a Language, not a {type(language).__name__}. {advice}.")
    return language.program(model)


def _size(root: Node) -> int:
    return root.size


def _smaller(program: Program, checker: Checker, cost: Cost | None, effort: float) -> Progress:
    descent = Descent(checker.language, program.node, cost)
    if columns := checker.columns:
        if logic := Logic.of(columns, program.names):
            logic.shrink(descent, effort)
        else:
            Values(columns, checker.keeps, effort).shrink(descent)
        if checker.is_kept_by(descent.root):
            return descent.progress(lambda part: True)
        # An operator has kept some state or changed an argument, so values could not be reused.
        checker.require_repeatable()
        descent = Descent(checker.language, program.node, cost)
    given = {} if checker.language.vectorized else checker.values_given(program)
    descent.sweep(checker, children_first)
    while descent.sweep(
        checker, lambda node, _: checker.proposals(node, given.get(node.position, []))
    ):
        pass
    return descent.progress(lambda part: any(node.position in given for node in walk(part)))
