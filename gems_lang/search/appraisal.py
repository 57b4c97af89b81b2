"""Kernels that score one individual, and keep an example of each kind of good model."""

from __future__ import annotations

from collections.abc import Sequence

from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.fitness import judge, misfit
from gems_lang.machine.kernels.interpreter import run_trials
from gems_lang.machine.kernels.layout import RAN, Callback, Code, Ops, Outcome, Scratch, Tables
from gems_lang.search.chance import mix
from gems_lang.search.layout import Individual, SearchTables


@kernel
def signature_of(outcomes: Sequence[Outcome]) -> int:
    """A hash of the set of ways in which trials were decided. It stands in for the strategy,
    which would need a trace."""
    ways = timed = 0
    for trial in range(len(outcomes)):
        outcome = outcomes[trial]
        way = mix(outcome.tested, 2 * outcome.response + outcome.early)
        ways |= 1 << (way & 63) | 1 << (way >> 6 & 63)
        timed |= outcome.timed
    return mix(ways, timed) | 1


@kernel
def appraise(
    code: Code, model: Individual, ops: Ops, tables: Tables, scratch: Scratch, callback: Callback
) -> None:
    """Run the model at `model.start`, marking the cells that run, and fill in its fit."""
    cells = code[model.start : model.start + model.size]
    for index in range(len(cells)):
        cells[index] &= ~RAN
    run_trials(code, model.start, ops, tables, scratch, None, callback)
    judge(tables, scratch, model)


@kernel
def total(model: Individual, search: SearchTables) -> float:
    """A model's whole fitness."""
    return misfit(model) + search.size_terms[model.size]


@kernel
def copy_scores(old: Individual, new: Individual) -> None:
    new.accuracy, new.response_time = old.accuracy, old.response_time
    new.accuracy_term, new.time_term = old.accuracy_term, old.time_term
    new.signature = old.signature


@kernel
def collect(code: Code, model: Individual, search: SearchTables) -> None:
    """Keep a good model as a specimen if its signature is new, and there is room.

    Two strategies can share a signature, so each signature has a specimen for each of a few sizes.
    """
    status, mask = search.status[0], len(search.signatures) - 1
    key = model.signature ^ (model.size & 3) << 1
    for probe in range(8):
        place = ((key >> 1) + probe) & mask
        if search.signatures[place] == key:
            return
        if search.signatures[place] == 0:
            if status.specimens + model.size <= len(search.specimens):
                search.signatures[place] = key
                for index in range(model.size):
                    search.specimens[status.specimens + index] = code[model.start + index]
                status.specimens += model.size
            return
