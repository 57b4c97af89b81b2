"""Experiments that were stored in format 1, stated so that today they mean what they did."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gems_lang.experiments.keys import Table
from gems_lang.experiments.limits import MOST_TRIALS

COPY = f"experiment-{'[0-9a-f]' * 8}.toml"
"""The name of a results folder's copy of its experiment."""
COPY_HEADING = "# gems: format=2\n"
"""The first line of such a copy. Those of format 1 have none."""

REMOVED_FITNESS_KEYS = ("pattern", "patterns")


def from_format_1(values: Mapping[str, Any]) -> Table:
    """Format 1 took the papers' objective and timing for granted, and listed every class."""
    upgraded = {"most_classes": MOST_TRIALS, "fitness": {}} | _without_removed(values)
    if isinstance(fitness := upgraded["fitness"], dict):
        upgraded["fitness"] = {"objective": "papers", "time_omissions": True} | fitness
    if isinstance(settings := values.get("settings"), dict):
        upgraded["settings"] = {name: _without_removed(one) for name, one in settings.items()}
    return upgraded


def _without_removed(values: Any) -> Any:
    if not (isinstance(values, dict) and isinstance(fitness := values.get("fitness"), dict)):
        return values
    return values | {"fitness": {k: v for k, v in fitness.items() if k not in REMOVED_FITNESS_KEYS}}
