"""What `discover` and `study` have in common: their rules, their model files and their result."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from gems_lang.analysis.similarity.clusters import Clustering
from gems_lang.analysis.strategy.findings import Finding, Findings, SimplifiedModel
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.text import File, file_label, read_text
from gems_lang.results import record_of
from gems_lang.rewriting.reading import parse_rules
from gems_lang.rewriting.rules import Rule
from gems_lang.rewriting.simplify import check_rules
from gems_lang.runs.evolution import Evolution, check_begun
from gems_lang.runs.plan import Arm
from gems_lang.runs.request import Request
from gems_lang.runs.saving.manifest import by_name
from gems_lang.runs.session import Session
from gems_lang.views.document.blocks import Document
from gems_lang.views.document.html import as_html
from gems_lang.views.document.reported import Reported
from gems_lang.views.papers.discovery import SearchAnalysis
from gems_lang.views.text.scoring import score_lines
from gems_lang.workflows.steps.findings import find, simplifying_early

RuleFiles = File | Sequence[File] | None

REPORT = "report.html"


@dataclass(frozen=True, eq=False, repr=False)
class SearchReport(Reported):
    """`report` is the report's file, if there is a results folder."""

    analysis: SearchAnalysis
    page: Document
    report: Path | None

    @property
    def findings(self) -> Findings:
        return self.analysis.findings

    @property
    def clustering(self) -> Clustering:
        return self.analysis.clustering

    @property
    def strategies(self) -> tuple[Finding, ...]:
        """Each strategy with its best model, best first."""
        return self.findings.strategies

    @property
    def funnel(self) -> dict[str, int]:
        """How many good models, distinct ones after each level, strategies and clusters."""
        return self.analysis.funnel

    def document(self) -> Document:
        return self.page

    def _record(self) -> dict[str, Any]:
        out = self.report and self.report.parent
        return record_of(self, "funnel", "strategies", "report") | {"out": out}


def write_report(session: Session, document: Document) -> Path | None:
    """Write a document as the folder's report, if there is a folder."""
    return session.write_text(REPORT, as_html(document)) if session.folder else None


def rules_parameter(request: Request, rules: RuleFiles, arms: Sequence[Arm]) -> dict[str, Any]:
    """Rule files as a plan's parameter. They are checked now, so no search is spent on them."""
    files = [rules] if isinstance(rules, str | os.PathLike) else rules or ()
    given = {file_label(file): read_text(file) for file in files}
    texts = request.parameter("rules", given or None, {})
    for arm in arms:
        check_rules(_rules({"rules": texts}), arm.experiment)
    return {"rules": by_name(texts)}


def _rules(parameters: Mapping[str, Any]) -> list[Rule]:
    files = parameters.get("rules", {})
    return [rule for name, text in files.items() for rule in parse_rules(text, name)]


def search_and_begin(session: Session) -> tuple[Evolution, ...]:
    """Search, and let idle workers begin what `analyse` does with all the good models."""
    return session.search(partial(simplifying_early, _rules(session.plan.parameters)))


def analyse(session: Session, evolutions: Sequence[Evolution], most: int | None = None) -> Findings:
    """Find the strategies, and write each arm's simplified.gems."""
    check_begun(evolutions)
    findings = find(session, evolutions, _rules(session.plan.parameters), most)
    if evolutions[0].by_evidence:
        # The chosen model comes first, though another's total may be a little lower.
        ranks = {(one.name, m): at for one in evolutions for at, m in enumerate(one.models)}
        models = sorted(findings.models, key=lambda one: ranks[one.setting, one.evolved.program])
        findings = replace(findings, models=tuple(models))
    for warning in findings.warnings:
        session.workers.watcher.warn(warning)
    for evolution, prefix in zip(evolutions, session.plan.folders, strict=True):
        own = [one for one in findings.models if one.setting == evolution.name]
        programs = [one.score.program for one in own]
        name = f"{prefix}simplified.gems"
        session.write_models(name, programs, evolution.experiment, map(_note, own))
    return findings


def _note(model: SimplifiedModel) -> str:
    origin = f"strategy {model.strategy}, from {counted(model.sources, 'model')}"
    best = f"the best had fitness {model.evolved.fitness:.4f}, size {model.evolved.size}"
    return "\n".join([*score_lines(model.score), f"{origin} ({best})"])
