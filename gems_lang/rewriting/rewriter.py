"""The rule engine for any S-expression, such as another GP system's, with the caller's rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from gems_lang.language.foreign import literal, loosely_named
from gems_lang.language.limits import broken_limit
from gems_lang.language.program import Program, unchecked
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.results import Result, as_json
from gems_lang.rewriting.cheapest import Cost, cheapest
from gems_lang.rewriting.engine import LIMITS, Limits, RulePass
from gems_lang.rewriting.notation import ANY_SEQUENCE
from gems_lang.rewriting.own_rules import rules_for
from gems_lang.rewriting.patterns import Form
from gems_lang.rewriting.reading import Rules, as_rules
from gems_lang.rewriting.steps import Progress, Rejection, Step, Stop, settle

Check = Callable[[Program, Program], bool]
"""Whether a rewritten program (the second) may stand for the original (the first)."""


@dataclass(frozen=True)
class Rewritten(Result):
    """What the caller's rules gave. Unless it is `verified`, nothing shows that they are sound."""

    program: Program
    original: Program
    steps: tuple[Step, ...]
    stop_reason: Stop
    rejected: tuple[Rejection, ...]
    verified: bool

    def _rows(self) -> list[dict[str, Any]]:
        return as_json(self.steps)

    def _caption(self) -> str:
        return f"{self.program}\n{'Checked' if self.verified else 'UNVERIFIED'}"


def rewrite(
    model: ProgramLike,
    rules: Rules,
    check: Check | None = None,
    limits: Limits = LIMITS,
    *,
    cost: Cost | None = None,
) -> Rewritten:
    """Apply pattern rules until none fits. No experiment is used, so any operators will do.

    The result is UNVERIFIED unless `check` is given. A step that fails the check is not taken.
    With `cost`, it is the cheapest program found, and rules may lead both ways.
    """
    original = as_program(model)
    rule_set = rules_for(as_rules(rules), partial(_spelling, set(original.names)))
    rejected: dict[str, Rejection] = {}

    def objection(candidate: Program) -> str | None:
        assert check is not None
        passed = check(original, unchecked(candidate.names, candidate.arities, original))
        return None if passed else "The check failed."

    def advance(program: Program) -> Progress:
        nonlocal limits
        sweep = RulePass(rule_set, None, limits, objection if check else None)
        changed = sweep.run(program.node) or program
        limits = replace(limits, work=limits.work - sweep.work - program.size)
        for rejection in sweep.rejected:
            rejected.setdefault(rejection.rule, rejection)
        if broken_limit(changed.names, changed.arities):
            return Progress(program, (), Stop.SIZE_LIMIT)
        return Progress(changed, tuple(sweep.steps), sweep.stop)

    bare = unchecked(original.names, original.arities)
    if cost:
        done, refused = cheapest(bare, rule_set, cost, objection if check else None, limits)
    else:
        done, refused = settle(bare, advance, limits.work), (*rejected.values(),)
    result = unchecked(done.program.names, done.program.arities, original)
    return Rewritten(result, original, done.steps, done.stop, refused, bool(check))


def _spelling(names: set[str], form: Form, arity: int | None) -> str:
    """A rule's operator as the program spells it, or else in the style of its other names."""
    if form.head == ANY_SEQUENCE or (form.head in names and form.written not in names):
        return form.head
    keeps_case = any(name != name.upper() and not literal(name) for name in names)
    if keeps_case:
        return loosely_named(form.written, names) or literal(form.written) or form.written
    return loosely_named(form.head, names) or form.head
