"""The rule engine for any S-expression, such as another GP system's, with the caller's rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.language.limits import broken_limit
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import as_program
from gems_lang.results import Result, as_json
from gems_lang.rewriting.engine import LIMITS, Limits, RuleSet, Sweep
from gems_lang.rewriting.notation import ModelNotation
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
    model: Program | str, rules: Rules, check: Check | None = None, limits: Limits = LIMITS
) -> Rewritten:
    """Apply pattern rules until none fits. No experiment is used, so any operators will do.

    The result is UNVERIFIED unless `check` is given. A step that fails the check is not taken.
    """
    original, rule_set = as_program(model), RuleSet(as_rules(rules), ModelNotation())
    for name, place in (asked for rule in rule_set.rules for asked in rule.asks):
        raise GemsError(f"{name} needs an experiment, and these rules are run without one", place)
    rejected: dict[str, Rejection] = {}

    def objection(candidate: Program) -> str | None:
        assert check is not None
        passed = check(original, original.with_nodes(candidate.names, candidate.arities))
        return None if passed else "The check failed."

    def advance(program: Program) -> Progress:
        nonlocal limits
        sweep = Sweep(rule_set, None, limits, objection if check else None)
        changed = sweep.run(program.node) or program
        limits = replace(limits, work=limits.work - sweep.work - program.size)
        for rejection in sweep.rejected:
            rejected.setdefault(rejection.rule, rejection)
        if broken_limit(changed.names, changed.arities):
            return Progress(program, (), Stop.SIZE_LIMIT)
        return Progress(changed, tuple(sweep.steps), sweep.stop)

    done = settle(Program(original.names, original.arities), advance, limits.work)
    result = original.with_nodes(done.program.names, done.program.arities)
    return Rewritten(result, original, done.steps, done.stop, (*rejected.values(),), bool(check))
