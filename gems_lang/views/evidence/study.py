"""A study under the evidence objective: settings are compared by their chosen models."""

from __future__ import annotations

from collections.abc import Mapping

from gems_lang.analysis.explanation.explain import explain
from gems_lang.plumbing.formatting import counted
from gems_lang.search.theories.ladder import Ladder
from gems_lang.views.document.blocks import Block, Document, Facts, Group, Section
from gems_lang.views.document.tables import Cell, Table
from gems_lang.views.evidence import theory
from gems_lang.views.evidence.discovery import search_methods
from gems_lang.views.evidence.ladder import NO_MODEL, ladder_facts, ladder_table, name_of
from gems_lang.views.report.models import program_fold, steps_and_tree
from gems_lang.views.report.provenance import (
    Provenance,
    cautions,
    methods_section,
    repeat_section,
    validated,
)
from gems_lang.views.report.settings import StudySetting, setting_changes, study_title


def chosen_table(ladders: Mapping[str, Ladder | None]) -> Table:
    """Each setting's chosen model."""
    header = ("setting", "mechanism", "size", "parameters", "log likelihood", "total", "rivals")
    rows: list[list[Cell]] = []
    for name, ladder in ladders.items():
        if ladder is None:
            rows.append([name, "no model", *[None] * (len(header) - 2)])
            continue
        best = ladder.best
        figures = (best.size, len(best.parameters), best.log_likelihood, best.total)
        rows.append([name, name_of(best), *figures, len(ladder.rivals)])
    note = "Lower totals are better. They compare only between settings with the same human data."
    return Table("Each setting’s chosen model", header, rows, note, left=2)


def ladders_verdict(ladders: Mapping[str, Ladder | None]) -> str:
    """Whether the choice of mechanism depends on the setting."""
    found = [name_of(one.best) for one in ladders.values() if one]
    if len(found) < 2:
        return f"A model was chosen in {counted(len(found), 'setting')}, so none can be compared."
    if len(set(found)) == 1:
        return f"All {len(found)} settings that have a model choose the same mechanism."
    return f"The choice depends on the setting: {len(set(found))} different mechanisms are chosen."


def _setting(ladder: Ladder | None, setting: StudySetting) -> list[Block]:
    if ladder is None:
        return [NO_MODEL]
    explanation = explain(ladder.best.behaviour)
    return [
        theory.warning(explanation),
        ladder_facts(ladder, explanation),
        theory.effects_table(explanation),
        ladder_table(ladder),
        steps_and_tree(ladder.best.program),
        program_fold(ladder.best.program, setting.context, "chosen.gems"),
    ]


def ladders_document(
    made: Provenance,
    ladders: Mapping[str, Ladder | None],
    settings: Mapping[str, StudySetting],
    table: Table,
    verdict: str,
) -> Document:
    """`table` is `chosen_table`'s, and `verdict` is `ladders_verdict`'s."""
    changes = setting_changes(made.experiment, settings)
    meaning = "A setting is the experiment with some values changed:"
    findings = [*cautions(made), verdict, table, Group(meaning, [Facts(changes)]), validated(made)]
    sections = [
        Section(f"Setting {name}", _setting(one, settings[name])) for name, one in ladders.items()
    ]
    chosen = [
        f"Under the setting {name} ({changes[name]}), the chosen model involves "
        f"{name_of(one.best)}."
        for name, one in ladders.items()
        if one
    ]
    methods = methods_section(made, [*search_methods(made), *chosen])
    return Document(
        study_title(made.experiment, settings),
        made.experiment.description,
        [Section("Findings", findings), *sections, methods, repeat_section(made)],
        findings,
    )
