"""Kernels that propose models to an archive, which keeps the best model of each niche."""

from __future__ import annotations

import math
from collections.abc import Sequence

from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.cells import span
from gems_lang.machine.kernels.layout import RAN, Callback, Code, Ops, Scratch, Tables
from gems_lang.search.appraisal import appraise, collect, copy_scores, signature_of, total
from gems_lang.search.chance import below, draw, mix, scale, scramble
from gems_lang.search.layout import ArchiveTables, Individual, RunStatus, SearchTables
from gems_lang.search.variation.edits import edit
from gems_lang.search.variation.trees import copy_cells

# How finely niches divide size, the final clock, and the terms of fitness. Time grades follow a
# square root, so they are finest near the human time.
_EXACT_SIZES = 16
_SIZE_STEP = 4
_CLOCK_STEP = 250
_ACCURACY_STEP = 0.01
_TIME_GRADES = 80

_RETIME_PERCENT = 25
_ANOTHER_EDIT_PERCENT = 38
_MOST_TRIES = 8


@kernel
def place_of(niche: int, archive: ArchiveTables) -> int:
    """Where a niche is, or would be, in the hash table."""
    mask = len(archive.niches) - 1
    place = niche & mask
    while archive.niches[place] and archive.models[archive.niches[place] - 1].niche != niche:
        place = (place + 1) & mask
    return place


@kernel
def index_niches(count: int, archive: ArchiveTables) -> None:
    for place in range(len(archive.niches)):
        archive.niches[place] = 0
    for index in range(count):
        archive.niches[place_of(archive.models[index].niche, archive)] = index + 1


@kernel
def classify(model: Individual, archive: ArchiveTables, tables: Tables, scratch: Scratch) -> None:
    """Give a model its family and its niche.

    A model that cannot do the task yet is known by how far it has carried the stimuli: which it
    stored, which it tested, and how it responded. So each step towards a decision is kept, though
    none improves accuracy. One that can do the task is known by its signature, and the family
    keeps a model for each size and response time.
    """
    outcomes = scratch.outcomes
    model.signature = signature_of(outcomes)
    if model.accuracy_term <= archive.standard[0].able or model.fitness <= tables.constants[0].good:
        model.family = mix(model.signature, int(model.accuracy_term / _ACCURACY_STEP))
        size = min(model.size, _EXACT_SIZES + (model.size - _EXACT_SIZES) // _SIZE_STEP)
        nearness = int(math.sqrt(model.time_term) * _TIME_GRADES)
        slow = model.response_time > archive.standard[0].human_time
        model.niche = mix(model.family, size << 32 | nearness << 1 | slow)
    else:
        stored, tested, other = outcomes[len(outcomes) - 1].held, 0, 0
        for trial in range(len(outcomes)):
            tested |= outcomes[trial].tested
            other |= outcomes[trial].timed << 32 | 1 << (outcomes[trial].response & 31)
        tenths = int(model.accuracy * 10 + 0.25)
        model.family = mix(mix(stored | tenths, tested), other)
        model.niche = mix(model.family, outcomes[0].clock // _CLOCK_STEP)


@kernel
def copy_times(archive: ArchiveTables, source: int, target: int) -> None:
    width = len(archive.timings)
    for index in range(width):
        archive.times[target * width + index] = archive.times[source * width + index]


@kernel
def nudge_time(archive: ArchiveTables, row: int, status: RunStatus) -> None:
    """Move one of a model's times, by a step as likely to be fine as coarse."""
    which, bits = below(status, len(archive.timings)), draw(status)
    timing, place = archive.timings[which], row * len(archive.timings) + which
    reach = 1 + ((timing.highest - timing.lowest) >> 1 + (bits >> 32 & 7))
    moved = archive.times[place] + (1 + scale(bits, reach)) * (1 if bits >> 40 & 1 else -1)
    archive.times[place] = min(timing.highest, max(timing.lowest, moved))


@kernel
def set_times(archive: ArchiveTables, row: int, ops: Ops) -> None:
    """Give the operators one model's times."""
    first = row * len(archive.timings)
    for index in range(len(archive.timed)):
        timed = archive.timed[index]
        if timed.time >= 0:
            ops[index].time = archive.times[first + timed.time]
        if timed.item_time >= 0:
            ops[index].item_time = archive.times[first + timed.item_time]


@kernel
def mutate(code: Code, root: int, mate: int, archive: ArchiveTables, search: SearchTables) -> int:
    """Make a few edits, ever less likely, in the three spaces that end `code`. Returns the root."""
    status = search.status[0]
    spare = len(code) - 2 * status.max_size
    one, other = spare - status.max_size, spare - 2 * status.max_size
    if len(archive.timings) and below(status, 100) < _RETIME_PERCENT:
        for _ in range(1 + below(status, 2)):
            nudge_time(archive, len(archive.models) - 1, status)
        if below(status, 2):
            return root
    for _ in range(_MOST_TRIES):
        if edit(code, root, mate, one, spare, archive.parts, search):
            root, one, other = one, other, one
            if below(status, 100) >= _ANOTHER_EDIT_PERCENT:
                break
    return root


@kernel
def tried_lately(code: Code, root: int, archive: ArchiveTables) -> bool:
    """Whether this program, with these times, is in the table of recent ones. It is afterwards."""
    digest, width = 0, len(archive.timings)
    cells = code[root : root + span(code, root)]
    for index in range(len(cells)):
        digest += scramble(index << 32 | cells[index] | RAN) >> 20
    for index in range(len(archive.times) - width, len(archive.times)):
        digest = mix(digest, archive.times[index])
    digest = mix(digest, 0)
    place, tag = digest & (len(archive.recent) - 1), digest >> 40
    known = archive.recent[place] == tag
    archive.recent[place] = tag
    return known


@kernel
def keep_if_best(code: Code, model: Individual, archive: ArchiveTables, status: RunStatus) -> None:
    """Keep the model being tried unless its niche holds a better one. Ties let programs drift."""
    place = place_of(model.niche, archive)
    index = archive.niches[place] - 1
    if index < 0:
        index = status.count
        archive.niches[place] = status.count = index + 1
    elif archive.models[index].fitness < model.fitness:
        return
    kept = archive.models[index]
    copy_cells(code, model.start, kept.start, model.size)
    copy_scores(model, kept)
    copy_times(archive, len(archive.models) - 1, index)
    kept.size, kept.fitness = model.size, model.fitness
    kept.family, kept.niche = model.family, model.niche


@kernel
def propose(
    code: Code,
    parents: Sequence[int],
    as_they_are: bool,
    archive: ArchiveTables,
    search: SearchTables,
    ops: Ops,
    tables: Tables,
    scratch: Scratch,
    callback: Callback,
) -> None:
    """Offer the archive a mutant of each parent, or else the parents themselves."""
    status, last = search.status[0], len(archive.models) - 1
    model = archive.models[last]
    for index in range(len(parents)):
        model.start = archive.models[parents[index]].start
        copy_times(archive, parents[index], last)
        if not as_they_are:
            mate = archive.models[parents[below(status, len(parents))]].start
            model.start = mutate(code, model.start, mate, archive, search)
        if tried_lately(code, model.start, archive):
            continue
        model.size = span(code, model.start)
        set_times(archive, last, ops)
        appraise(code, model, ops, tables, scratch, callback)
        model.fitness = total(model, search)
        classify(model, archive, tables, scratch)
        if model.fitness <= tables.constants[0].good:
            collect(code, model, search)
        keep_if_best(code, model, archive, status)
