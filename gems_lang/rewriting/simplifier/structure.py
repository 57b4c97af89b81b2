"""Kernels that find what a program's own structure leaves to tidy, and how small it can get."""

from __future__ import annotations

from collections.abc import Sequence

from gems_lang.experiments.effects import BRANCH, LOOP, SEQUENCE, WAIT
from gems_lang.language.limits import MAX_NODES
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.cells import span
from gems_lang.machine.kernels.layout import ROW_MASK, Code, Op, Ops
from gems_lang.rewriting.simplifier.usage import (
    AROUND_DEAD,
    DEAD,
    DOUBLED,
    FILLER,
    FOLLOWED,
    LOOSE,
    REPEATS,
    STRAIGHT,
    UNSET,
    Usage,
)

Usages = Sequence[Usage]

_LARGEST = 10**6
# Among more parts than this a repeat is taken for granted, since looking for one costs more.
_MOST_PARTS = 64
_DIGEST_MASK = (1 << 61) - 1


@kernel
def digested(digest: int, value: int) -> int:
    """A hash extended by one more value. It is the same in 64 bits as in Python's integers."""
    mixed = (digest + value + 1) * 0x2545F4914F6CDD1D & _DIGEST_MASK
    return mixed ^ mixed >> 29


@kernel
def op_at(code: Code, position: int, ops: Ops) -> Op:
    return ops[code[position] & ROW_MASK]


@kernel
def same_cells(code: Code, one: int, other: int, count: int) -> bool:
    """Whether the same operators stand at two positions, and at the next few."""
    while count and (code[one] ^ code[other]) & ROW_MASK == 0:
        one, other, count = one + 1, other + 1, count - 1
    return count == 0


@kernel
def sequence_facts(code: Code, node: int, ops: Ops, usages: Usages) -> int:
    stop, child, waited = node + usages[node].size, node + 1, False
    facts = REPEATS if op_at(code, node, ops).arity > _MOST_PARTS else 0
    while child < stop:
        op, following = op_at(code, child, ops), child + usages[child].size
        if op.effect == SEQUENCE or (op.effect == LOOP and usages[child].pause != UNSET):
            facts |= LOOSE
        facts |= LOOSE if op.effect == WAIT and (waited or not op.time) else 0
        other = following
        while other < stop and not facts & REPEATS:
            after = other + usages[other].size
            if (code[child] ^ code[other]) & ROW_MASK == 0:
                pairs = after < stop and (code[following] ^ code[after]) & ROW_MASK == 0
                facts |= REPEATS if other == following or pairs else 0
            other = after
        child, waited = following, op.effect == WAIT
    return facts | (LOOSE if usages[node + 1].size + 1 == usages[node].size else 0)


@kernel
def branch_facts(code: Code, node: int, usages: Usages) -> int:
    then = node + 1 + usages[node + 1].size
    otherwise, stop = then + usages[then].size, node + usages[node].size
    facts = FOLLOWED if stop < len(code) else 0
    shorter = min(otherwise - then, stop - otherwise)
    facts |= DOUBLED if same_cells(code, then, otherwise, shorter) else 0
    facts |= REPEATS if (code[otherwise - 1] ^ code[stop - 1]) & ROW_MASK == 0 else 0
    if then + 1 < otherwise < stop - 1:
        start = min(usages[then + 1].size, usages[otherwise + 1].size)
        facts |= REPEATS if same_cells(code, then + 1, otherwise + 1, start) else 0
    return facts


@kernel
def measure(code: Code, node: int, ops: Ops, usages: Usages, too_long: int) -> None:
    """Fill in a node's structure, once its children's is known."""
    op, usage, child = op_at(code, node, ops), usages[node], node + 1
    passes_time = op.effect in (WAIT, SEQUENCE, LOOP) and not op.fitted
    pause, unrolled = 0 if passes_time else UNSET, 0
    facts = STRAIGHT if passes_time or not op.arity else 0
    for _ in range(op.arity):
        part = usages[child]
        pause = UNSET if min(pause, part.pause) == UNSET else min(pause + part.pause, too_long)
        facts = facts & (part.facts | ~STRAIGHT) | (AROUND_DEAD if part.facts & DEAD else 0)
        unrolled, child = unrolled + part.unrolled, child + part.size
    rounds = op.first if op.effect == LOOP else 1
    usage.size = span(code, node)
    usage.unrolled = min(_LARGEST, 1 + rounds * min(unrolled, _LARGEST))
    usage.pause = UNSET if pause == UNSET else min(op.time + rounds * pause, too_long)
    if op.effect == SEQUENCE:
        facts |= sequence_facts(code, node, ops, usages)
    elif op.effect == BRANCH:
        facts |= branch_facts(code, node, usages)
    elif op.effect == LOOP:
        nested = op_at(code, node + 1, ops).effect == LOOP
        facts |= LOOSE if pause != UNSET else DOUBLED if nested or rounds == 1 else 0
    elif op.effect == WAIT and not (op.literal and op.time <= too_long):
        facts |= LOOSE
    usage.facts |= facts


@kernel
def repeats(steps: Usages, start: int, stop: int) -> bool:
    """Whether some of these steps come again, so that a loop might hold them in no more nodes."""
    if stop - start > _MOST_PARTS:
        return True
    for length in range(1, stop - start):
        run, needed = 0, length if length > 1 or stop - start == 2 else 2
        for at in range(start + length, stop):
            run = run + 1 if steps[at].step == steps[at - length].step else 0
            if run >= needed or (run and steps[at].step_kind):
                return True
    return False


@kernel
def gathered(steps: Usages, start: int, stop: int, digest: int) -> tuple[int, int]:
    """The fewest nodes that hold some steps, far below 0 if they may roll up; and their hash."""
    size, parts = 0, stop - start
    for at in range(start, stop):
        size, digest = size + steps[at].step_size, digested(digest, steps[at].step)
        if steps[at].step_kind == BRANCH and at < stop - 1:
            parts -= 1  # The step before can be its test.
    size = -MAX_NODES if repeats(steps, start, stop) else max(1, size + (parts > 1))
    return size, digested(digest, stop - start)


@kernel
def put_step(step: Usage, digest: int, size: int, kind: int) -> None:
    step.step, step.step_size, step.step_kind = digest, size, kind


@kernel
def skeleton(code: Code, ops: Ops, usages: Usages) -> tuple[int, int]:
    """The least size and the hash of a program's steps, without waits, sequences or fillers.

    The steps so far lie on a stack in the `step` fields of `usages`, the first on top. A loop or an
    IF takes those inside it off. The size is 0 if two loops or two branches might be merged.
    """
    top, merges = 0, False
    for node in range(len(code) - 1, -1, -1):
        op, usage = op_at(code, node, ops), usages[node]
        after = node + usage.size
        base = usages[after].height if after < len(code) else 0
        digest, size = digested(op.effect, code[node] & ROW_MASK), 0
        if op.effect == BRANCH:
            then = node + 1 + usages[node + 1].size
            middle, test = usages[then + usages[then].size].height, usages[then].height
            merges |= base == test
            if base < middle < test:
                merges |= usages[base].step == usages[middle].step
                merges |= usages[middle - 1].step == usages[test - 1].step
            one, digest = gathered(usages, base, middle, digest)
            other, digest = gathered(usages, middle, test, digest)
            for index in range(top - test) if test > base else range(top - test - 1, -1, -1):
                old = usages[test + index]
                put_step(usages[base + 1 + index], old.step, old.step_size, old.step_kind)
            put_step(usages[base], digest, 1 + one + other, BRANCH)
            top = base + 1 + top - test
        elif op.arity and op.effect != SEQUENCE:
            merges |= op.first == 1 or (top == base + 1 and usages[base].step_kind == LOOP)
            if top > base:
                size, digest = gathered(usages, base, top, digest)
                put_step(usages[base], digest, 1 + size, LOOP)
                top = base + 1
        elif not op.arity and op.effect != WAIT and not usage.facts & FILLER:
            put_step(usages[top], digest, 1, 0)
            top += 1
        usage.height = top
    size, digest = gathered(usages, 0, top, 0)
    return 0 if merges else max(0, size), digest


@kernel
def describe(code: Code, ops: Ops, usages: Usages, too_long: int) -> tuple[int, int, int]:
    """Add the structure to surveyed `usages`. Returns the facts found anywhere, and `skeleton`."""
    found = 0
    for node in range(len(code) - 1, -1, -1):
        measure(code, node, ops, usages, too_long)
        found |= usages[node].facts
    size, digest = skeleton(code, ops, usages)
    return found, size, digest
