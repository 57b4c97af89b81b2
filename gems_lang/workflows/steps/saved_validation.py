"""The validation that a search's results folder holds, as that search's report shows it."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gems_lang.errors import GemsError
from gems_lang.runs.saving.manifest import Manifest, reading

if TYPE_CHECKING:
    from gems_lang.scoring.fitting.fit import Fitted

VALIDATION = "validation"
RESULT = "result.json"


def fingerprint(manifest: Manifest) -> str:
    """Tells a search from one that later replaces it in the same folder."""
    searched = [manifest.data[key] for key in ("seed", "arms", "experiments")]
    return hashlib.sha256(json.dumps(searched).encode()).hexdigest()[:16]


def validation_finding(folder: Path | None, chosen: Fitted | None = None) -> str | None:
    """Whether a folder's search is validated, and why, if it holds a finished validation.

    A `chosen` model is validated only if most folds choose its mechanism too, or tie with it.
    """
    if folder is None:
        return None
    try:
        validates = Manifest.read(folder / VALIDATION).data["parameters"].get("validates")
        with reading(path := folder / VALIDATION / RESULT):
            result = json.loads(path.read_bytes())
            if not result["finished"] or validates != fingerprint(Manifest.read(folder)):
                return None
            return f"{_verdict(result, chosen)} {result['finding']}"
    except GemsError:
        return None


def _verdict(result: dict[str, Any], chosen: Fitted | None) -> str:
    subject = "The chosen model" if chosen else "This search"
    if "validated" not in result:
        return "This search was tested on held-out data."
    if not result["validated"]:
        return f"{subject} is not validated."
    return _of_chosen(chosen, result["folds"]) if chosen else f"{subject} is validated."


def _of_chosen(chosen: Fitted, folds: list[dict[str, Any]]) -> str:
    """The verdict on a model whose search is validated."""
    from gems_lang.analysis.explanation.explain import explain
    from gems_lang.views.assessment.parts import mechanism_in

    own, total = mechanism_in(chosen.program, chosen.experiment), len(folds)
    others = [fold["score"] for fold in folds if own not in (fold["mechanism"], *fold["rivals"])]
    if 2 * len(others) >= total:
        complexity = chosen.size, len(chosen.estimates)
        if all((one["size"], one["free_parameters"]) < complexity for one in others):
            return (
                f"The chosen model is not validated, but a plainer one is: {len(others)} of "
                f"{total} folds, each with less data, choose one. So the evidence for what the "
                "chosen model adds is thin, and more data would settle it."
            )
        return (
            f"The chosen model is not validated: in {len(others)} of {total} folds, with part of "
            "the data left out, others are chosen."
        )
    if (explanation := explain(chosen.behaviour)).missed or explanation.misfits:
        return (
            "The chosen model is validated only in part: it beats a flat model on new data, but "
            "that test does not excuse its misses."
        )
    return "The chosen model is validated."
