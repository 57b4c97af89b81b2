"""The validation that a search's results folder holds, as that search's report shows it."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

from gems_lang.errors import GemsError
from gems_lang.runs.manifest import Manifest, reading

VALIDATION = "validation"
RESULT = "result.json"


def fingerprint(manifest: Manifest) -> str:
    """Tells a search from one that later replaces it in the same folder."""
    searched = [manifest.data[key] for key in ("seed", "arms", "experiments")]
    return hashlib.sha256(json.dumps(searched).encode()).hexdigest()[:16]


def validation_finding(folder: Path | None) -> str | None:
    """What the validation of a folder's search found, if there is a finished one."""
    if folder is None:
        return None
    try:
        validates = Manifest.read(folder / VALIDATION).data["parameters"].get("validates")
        with reading(path := folder / VALIDATION / RESULT):
            result = json.loads(path.read_bytes())
            current = result["finished"] and validates == fingerprint(Manifest.read(folder))
            return str(result["finding"]) if current else None
    except GemsError:
        return None
