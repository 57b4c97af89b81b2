"""Draw the figures of a ladder's chosen model, and make its report."""

from __future__ import annotations

from gems_lang.runs.evolution import Evolution
from gems_lang.runs.session import Session
from gems_lang.views.document.blocks import Document
from gems_lang.views.evidence.discovery import ladder_document, ladder_figures, no_ladder_document
from gems_lang.views.evidence.pictures import confusions_in, picture_figures, pictures_section
from gems_lang.views.report.provenance import Provenance
from gems_lang.workflows.figures import draw_figures


def ladder_report(session: Session, made: Provenance, evolution: Evolution) -> Document:
    """The report of a search under the evidence objective. Its figures are saved in figures/."""
    ladder, explanation = evolution.ladder, evolution.explanation
    if ladder is None or explanation is None:
        return no_ladder_document(made)
    likeness, confusions = evolution.experiment.likeness, confusions_in(evolution.experiment)
    makers = ladder_figures(ladder) | picture_figures(likeness, confusions)
    figures, _ = draw_figures(session, makers)
    pictures = pictures_section(likeness, confusions, figures)
    return ladder_document(made, ladder, explanation, figures, pictures)
