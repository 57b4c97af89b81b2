"""A ladder of fitted models, from simple to accurate."""

from __future__ import annotations

from collections.abc import Mapping

from gems_lang.language.formatting import counted
from gems_lang.scoring.scores import evaluate
from gems_lang.search.theories.ladder import Ladder, mechanism_of
from gems_lang.views.document.blocks import Block, Code, Document, Group, Section
from gems_lang.views.document.tables import Cell, Table
from gems_lang.views.report.fit import fit_text
from gems_lang.views.report.provenance import Provenance, repeat_section
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.views.text.scoring import score_line

_NO_MODEL = "No model that does this task was found. A larger budget may find one."


def ladder_in_brief(ladder: Ladder | None) -> list[Block]:
    """The rungs, and the chosen model beside people."""
    if ladder is None:
        return [_NO_MODEL]
    rows = [
        (f"{index + 1}{' (chosen)' * (index == ladder.chosen)}", one.size, round(one.total, 1))
        for index, one in enumerate(ladder.rungs)
    ]
    score = evaluate(ladder.best.program)
    chosen: list[Block] = [
        Code(pseudocode(score.program)),
        score_line(score),
        Code(fit_text(score)),
    ]
    return [
        Table("The ladder", ("rung", "size", "total"), rows),
        Group("The chosen model:", chosen),
    ]


def ladder_document(made: Provenance, ladder: Ladder | None, headline: str) -> Document:
    """The report of a search under the evidence objective."""
    sections = [Section("Findings", ladder_in_brief(ladder)), repeat_section(made)]
    return Document(f"Models of {made.experiment.name}", headline, sections)


def _mechanism(ladder: Ladder) -> str:
    return ", ".join(sorted(mechanism_of(ladder.best))) or "none"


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
        rows.append([name, _mechanism(ladder), *figures, len(ladder.rivals)])
    note = "Lower totals are better. They compare only between settings with the same human data."
    return Table("Each setting’s chosen model", header, rows, note, left=2)


def ladders_verdict(ladders: Mapping[str, Ladder | None]) -> str:
    """Whether the choice of mechanism depends on the setting."""
    found = [_mechanism(one) for one in ladders.values() if one]
    if len(found) < 2:
        return f"A model was chosen in {counted(len(found), 'setting')}, so none can be compared."
    if len(set(found)) == 1:
        return f"All {len(found)} settings that have a model choose the same mechanism."
    return f"The choice depends on the setting: {len(set(found))} different mechanisms are chosen."


def ladders_document(
    made: Provenance,
    ladders: Mapping[str, Ladder | None],
    tables: Mapping[str, Table],
    verdict: str,
) -> Document:
    """The report of a study under the evidence objective."""
    sections = [Section("Findings", [tables["table-1"]])]
    sections += [Section(f"Setting {name}", ladder_in_brief(one)) for name, one in ladders.items()]
    return Document(
        f"A study of {made.experiment.name}", verdict, [*sections, repeat_section(made)]
    )
