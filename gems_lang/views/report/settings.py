"""What every study says about its settings, under either objective."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gems_lang.analysis.strategy.findings import Finding
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.keys import leaves
from gems_lang.language.program import Context
from gems_lang.plumbing.formatting import counted
from gems_lang.scoring.scores import Score
from gems_lang.views.document.tables import Cell, Table


class StudySetting(NamedTuple):
    """One setting: its experiment, how a model file names that, and its best model, good or not."""

    experiment: Experiment
    context: Context
    closest: Score | None


def study_title(base: Experiment, settings: Mapping[str, StudySetting]) -> str:
    return f"{counted(len(settings), 'setting')} of {base.name} compared"


def strategies_table(strategies: Sequence[Finding], settings: Sequence[str]) -> Table:
    rows: list[tuple[Cell, ...]] = [
        (one.number, one.description, *(one.counts.get(name, 0) for name in settings))
        for one in strategies
    ]
    note = "How many good models use each strategy. One run may find few of the strategies that "
    note += "fit, so a 0 is weak evidence unless the setting has several runs."
    return Table("Strategies by setting", ("strategy", "description", *settings), rows, note, 2)


def setting_changes(base: Experiment, settings: Mapping[str, StudySetting]) -> dict[str, str]:
    """What each setting changes, with the values that it replaces."""
    return {name: _changes(base, one.experiment) for name, one in settings.items()}


def _changes(base: Experiment, other: Experiment) -> str:
    before, after = ({k: v for k, v in leaves(e.definition) if v != {}} for e in (base, other))
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    # Only the evidence objective fits anything.
    changed = [key for key in changed if key != "fitted" or other.objective == "evidence"]
    texts = [
        f"{key} = {_value(after.get(key))}" + f" (was {_value(before.get(key))})" * (key in before)
        for key in changed
        if not key.startswith("human.")
    ]
    texts += ["other human figures"] * (len(texts) < len(changed))
    return "; ".join(texts) or "no change"


def _value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return "none" if value is None else str(value)
