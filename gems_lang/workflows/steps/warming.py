"""What a worker does while the search is being loaded or compiled."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from gems_lang.analysis.strategy.groups import strategies
from gems_lang.language.reading.parsing import parse
from gems_lang.machine.backends.backend import compiled
from gems_lang.rewriting.simplifier.structure import describe
from gems_lang.rewriting.simplify import simplify_all

_DRAWING = (
    "matplotlib.figure",
    "matplotlib.backends.backend_pdf",
    "gems_lang.workflows.steps.figures",
)
_FOR_LADDERS = ("gems_lang.views.evidence.discovery",)
_FOR_MANY = ("gems_lang.workflows.steps.findings", "scipy.sparse")
_MODEL = """(PROG4 (PROG2 (INPUT-TARGET) (PUT-STM)) (DOTIMES-3 (PROG2 (NIL) (WAIT-490)))
    (PROG2 (INPUT-LEFT) (PUT-STM)) (IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT)))"""
_THEORY = "(PROG2 (INPUT-LETTER) (RESPOND-WITH))"
# With fewer, the machine runs as plain Python.
_COPIES = 100


def warm_up(by_evidence: bool) -> None:
    """Load what analysis needs. On first use, that compiles its kernels beside the search's."""
    backend: Any = compiled()
    if not by_evidence:
        models = [parse(_MODEL)] * _COPIES
        simplify_all(models)
        strategies(models)
    elif not backend.entry(describe).is_cached:
        simplify_all([_THEORY] * _COPIES, "simon")
    for name in _DRAWING + (_FOR_LADDERS if by_evidence else _FOR_MANY):
        import_module(name)
