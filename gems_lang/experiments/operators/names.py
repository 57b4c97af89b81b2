"""Find an operator by name: an experiment's own, or one of the families that all of them have."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from gems_lang.errors import GemsError, did_you_mean
from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Experiment, Operator
from gems_lang.language.families import loop_count, sequence_length, wait_ms
from gems_lang.plumbing.formatting import counted

_SLOTS_IN_NAME = re.compile(r"(?:ACCESS-STM|COMPARE-(\d{1,9}))-(\d{1,9})")
FAMILY_EXAMPLES = ("IF", "PROG2", "PROG3", "PROG4", "DOTIMES-2", "WAIT-100")


def spelled(name: object) -> str:
    """A stimulus's, response's or timing's name as it stands in an operator's name."""
    return unicodedata.normalize("NFC", re.sub(r"[\s_]+", "-", str(name).strip()).upper())


@lru_cache(maxsize=4096)
def family_member(name: str, timings: tuple[str, ...]) -> Operator | None:
    """The wait, IF, PROGk or DOTIMES-n of this name, or the papers' marker UNUSED."""
    if name == "IF":
        return Operator(name, effects.BRANCH, "syntax", 3, description="choose by a test")
    if (length := sequence_length(name)) is not None:
        return Operator(name, effects.SEQUENCE, "syntax", length, description="do in order")
    if (count := loop_count(name)) is not None:
        phrase = f"repeat {count} times"
        return Operator(name, effects.LOOP, "syntax", 1, count=count, description=phrase)
    if (ms := wait_ms(name)) is not None:
        return Operator(name, effects.WAIT, ms, description=f"wait {ms} ms" if ms else "do nothing")
    if name == "UNUSED":
        return Operator(name, effects.WAIT, 0, description="do nothing (marked as dead code)")
    for timing in timings:
        if name == f"WAIT-{spelled(timing)}":
            return Operator(name, effects.WAIT, timing, description=f"wait for the {timing} time")
    return None


def operator_named(experiment: Experiment, name: str) -> Operator:
    """The operator of this name. The error for an unknown one has no place."""
    found = experiment.operators.get(name) or family_member(name, (*experiment.timings,))
    if found is None:
        raise GemsError(f"unknown operator {name}.{_hint(experiment, name)}")
    return found


def _hint(experiment: Experiment, name: str) -> str:
    if match := _SLOTS_IN_NAME.fullmatch(name):
        slots = [int(slot) for slot in match.groups() if slot]
        count = experiment.stm_slots
        if not all(1 <= slot <= count for slot in slots):
            return f" STM has {counted(count, 'slot')}, counted from 1."
        if len(set(slots)) == 2:
            return f" Did you mean COMPARE-{min(slots)}-{max(slots)}?"
    waits = [f"WAIT-{spelled(timing)}" for timing in experiment.timings]
    return (
        did_you_mean(name, [*experiment.operators, *waits, *FAMILY_EXAMPLES])
        or f" `gems list -e` shows the operators of the experiment {experiment.name}."
    )
