"""Simplify a large file of models on several workers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from gems_lang.language.program import Program
from gems_lang.rewriting.rules import Rule
from gems_lang.rewriting.simplifier.levels import Level
from gems_lang.rewriting.simplify import Simplified, simplify_all
from gems_lang.runs.workers.local import Workers

SIMPLIFIED_AT_ONCE = 200
"""Models in one task: enough to repay its setting up, and few enough to share out evenly."""


def simplify_on(
    workers: Workers, models: Sequence[Program], level: Level, rules: Sequence[Rule], explain: bool
) -> list[Simplified]:
    """What `simplify_all` gives. Like models go together, since the simplifier reuses work."""
    order = sorted(range(len(models)), key=lambda index: models[index].names)
    starts = range(0, len(order), SIMPLIFIED_AT_ONCE)
    parts = [[models[index] for index in order[at : at + SIMPLIFIED_AT_ONCE]] for at in starts]
    task = partial(simplify_all, level=level, rules=rules, explain=explain)
    results = (one for part in workers.map(task, parts, "Simplifying") for one in part)
    placed = dict(zip(order, results, strict=True))
    return [placed[index] for index in range(len(models))]
