"""Kernels for one generation of the papers' phased genetic programming."""

from __future__ import annotations

from collections.abc import MutableSequence, Sequence

from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.cells import span
from gems_lang.machine.kernels.fitness import misfit
from gems_lang.machine.kernels.layout import RAN, Callback, Code, Ops, Scratch, Tables
from gems_lang.search.appraisal import appraise, collect, copy_scores, signature_of, total
from gems_lang.search.chance import draw, scale
from gems_lang.search.layout import Individual, RunStatus, SearchTables
from gems_lang.search.variation.trees import copy_cells, find_subtree, graft, grow, rule_at

TOURNAMENT = 5
MUTATION_PERCENT = 20
MUTATION_DEPTHS = 4
UNSCORED = -1.0

Places = MutableSequence[int]


@kernel
def tournament(status: RunStatus, ranks: Sequence[float]) -> int:
    """The best of a few individuals drawn at random; the first drawn wins a tie."""
    winner, best, bits = 0, 1e300, 0
    for entrant in range(TOURNAMENT):
        bits = bits >> 32 if entrant & 1 else draw(status)
        rival = scale(bits, len(ranks))
        rank = ranks[rival]
        winner = rival if rank < best else winner
        best = min(best, rank)
    return winner


@kernel
def vary(
    code: Code,
    mother: Individual,
    father: Individual,
    child: Individual,
    spare: int,
    search: SearchTables,
) -> bool:
    """Write a child by subtree mutation or crossover. True if it must behave like its mother.

    That is so when the change lies in code that never ran, or when the child would be too large
    and is a copy instead.
    """
    status, bits = search.status[0], draw(search.status[0])
    site = mother.start + scale(bits, mother.size)
    rule, room = (
        rule_at(code, site, search.grammar),
        status.max_size - mother.size + span(code, site),
    )
    lot = scale(bits >> 32, 100 * MUTATION_DEPTHS)
    if lot < MUTATION_PERCENT * MUTATION_DEPTHS:
        piece = spare if grow(code, spare, rule, lot % MUTATION_DEPTHS, room, search) else -1
    else:
        piece = find_subtree(code, father.start, rule, search)
    if piece < 0 or span(code, piece) > room:
        piece = site
    graft(code, mother.start, site, piece, child.start)
    child.size = mother.size - span(code, site) + span(code, piece)
    same_leaf = span(code, site) == 1 and (code[site] ^ code[piece]) & ~RAN == 0
    code[child.start + site - mother.start] |= code[site] & RAN
    return piece == site or same_leaf or not code[site] & RAN


@kernel
def choose_mothers(
    status: RunStatus, ranks: Sequence[float], fresh: int, mothers: Places, work: Places
) -> None:
    """Fill `mothers`: the leader, then `fresh` - 1 winners of tournaments, sorted by counting.

    Sorted, they keep relatives side by side, and the processor predicts a program's branches from
    its neighbour's. A budget can end inside a generation; the places left keep their individuals.
    """
    count = len(mothers)
    for index in range(count):
        mothers[index], work[index] = index, 0
    for index in range(1, fresh):
        work[count + index] = mother = tournament(status, ranks)
        work[mother] += 1
    place = 1
    for index in range(count):
        work[index], place = place, place + work[index]
    for index in range(1, fresh):
        mother = work[count + index]
        mothers[work[mother]] = mother
        work[mother] += 1
    if count:
        mothers[0] = status.leader


@kernel
def breed(
    code: Code,
    parents: Sequence[Individual],
    ranks: Sequence[float],
    children: Sequence[Individual],
    target: int,
    fresh: int,
    work: Places,
    search: SearchTables,
) -> None:
    """Write the next generation from `target` on. `work` has three places for each child."""
    status, spare, count = search.status[0], len(code) - search.status[0].max_size, len(children)
    mothers, fathers = work[:count], work[count:]
    choose_mothers(status, ranks, fresh, mothers, fathers)
    for index in range(1, fresh):
        fathers[index] = tournament(status, ranks)
    for index in range(count):
        child, mother, alike = children[index], parents[mothers[index]], True
        child.start = target
        if 0 < index < fresh:
            alike = vary(code, mother, parents[fathers[index]], child, spare, search)
        else:
            copy_cells(code, mother.start, target, mother.size)
            child.size = mother.size
        copy_scores(mother, child)
        child.fitness = 0.0 if alike else UNSCORED
        target += child.size


@kernel
def phased_fitness(model: Individual, phase: int, weights: Sequence[float]) -> float:
    """The terms in use in a phase, divided by their weights."""
    if phase == 1:
        return model.accuracy_term * weights[0]
    return misfit(model) * weights[1] if phase == 2 else model.fitness * weights[2]


@kernel
def assess(
    code: Code,
    models: Sequence[Individual],
    ranks: MutableSequence[float],
    scales: Sequence[float],
    search: SearchTables,
    ops: Ops,
    tables: Tables,
    scratch: Scratch,
    callback: Callback,
) -> int:
    """Score and rank a generation. Returns the individual whose whole fitness is best."""
    status, good = search.status[0], tables.constants[0].good
    best = leader = nodes = good_count = 0
    for index in range(len(models)):
        model = models[index]
        if model.fitness == UNSCORED:
            appraise(code, model, ops, tables, scratch, callback)
            model.signature = signature_of(scratch.outcomes) if misfit(model) <= good else 0
        model.fitness = total(model, search)
        if model.fitness <= good:
            collect(code, model, search)
            good_count += 1
        ranks[index] = phased_fitness(model, status.phase, scales)
        leader = index if ranks[index] < ranks[leader] else leader
        best = index if model.fitness < models[best].fitness else best
        nodes += model.size
    status.leader, status.good, status.nodes = leader, good_count, nodes
    return best
