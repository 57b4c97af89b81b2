"""Kernels that run programs without failures, and say which could be theories."""

from __future__ import annotations

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gems_lang.experiments.effects import (
    FOR_EACH,
    LOOP,
    RECALL,
    RESPOND,
    STORE,
    WAIT,
    WAIT_FOR,
    WRITES_RESPONSE,
    WRITES_THRESHOLD,
)
from gems_lang.machine.backends.backend import kernel, outlined_kernel
from gems_lang.machine.kernels.cells import link
from gems_lang.machine.kernels.flow import (
    AGREED,
    DID_NOTHING,
    DISAGREED,
    EXECUTED,
    USED,
    flag_nodes,
)
from gems_lang.machine.kernels.layout import (
    EARLY,
    ENTERED,
    NEVER,
    NEXT_ITEM,
    ROW_MASK,
    THRESHOLD,
    Callback,
    Code,
    Event,
    Log,
    Op,
    Ops,
    Outcome,
    Scratch,
    Tables,
)
from gems_lang.machine.kernels.mind import slot
from gems_lang.scoring.evidence.path_kernels import trace_trial
from gems_lang.search.chance import mix, scramble

# Arbitrary numbers that stand for the mechanisms' times in a hash of a trial's time.
_SWITCH, _SHIFT, _LEVEL, _RACE_MS = 1_000_003, 20_000_033, 300_000_007, 4_000_000_007


@dataclass
class Verdict:
    """What the screen found. The rest is filled in only if `errors` stayed within the allowance.

    `errors` is the weight of the trials that it gets wrong. `sound` is 1 if every step earns its
    place and mirrored trials take the same time. The others are hashes: of the `state` that each
    trial ends in, of the `answers`, and of the `behaviour`, which also holds how times differ.
    """

    errors: float = 0.0
    sound: int = 0
    state: int = 0
    answers: int = 0
    behaviour: int = 0


class Sieve(NamedTuple):
    """For each trial: its `weights`, its first mirror image, and room for a hash of its time. For
    each operator row: numbers that stand for its `own` time and `each` item's. For each node: room
    for its `flags`, and for how often it `acted` to some purpose."""

    weights: Sequence[float]
    mirrors: Sequence[int]
    times: MutableSequence[int]
    own: Sequence[int]
    each: Sequence[int]
    flags: MutableSequence[int]
    acted: MutableSequence[int]


@kernel
def has_purpose(event: Event, op: Op, stored: int) -> bool:
    """Whether a step waited, recalled something, or stored or prepared something new."""
    if op.effect == RESPOND:
        return event.changed >= 0
    if op.effect == STORE:
        return event.stored != stored
    return op.effect == WAIT or (op.effect == RECALL and event.current != 0)


@outlined_kernel
def read_trial(start: int, trial: int, sieve: Sieve, ops: Ops, log: Log) -> tuple[int, int]:
    """Hash a trial's time, and count its purposeful acts. Returns when it last waited for a
    stimulus, and a hash of the race that decides it."""
    time = waited = race = stored = 0
    late = -1
    for index in range(start, log.used[0]):
        event = log.events[index]
        op = ops[event.row]
        if event.kind == NEXT_ITEM:
            time += sieve.each[event.row]
        elif event.kind == ENTERED:
            time += sieve.own[event.row] + event.items * sieve.each[event.row]
            time += (_SHIFT if event.moved > 0 else 0) + (_SWITCH if event.changed > 0 else 0)
            if op.effect == WAIT_FOR and event.latest < NEVER:
                time, waited = 0, event.clock
                sieve.acted[event.position] += 1
            elif op.writes == WRITES_THRESHOLD:
                time += op.first * _LEVEL
            elif op.writes == WRITES_RESPONSE and not event.idle:
                race, late = event.items + 1 if op.consults & THRESHOLD else 0, -1
            sieve.acted[event.position] += 1 if has_purpose(event, op, stored) else 0
            if op.effect == WAIT and op.time and event.response:
                late = event.position
        stored = event.stored
    if late >= 0:  # A delay after the response is settled delays no decision.
        sieve.acted[late] += len(sieve.times)
    sieve.times[trial] = time + race * _RACE_MS
    return waited, race


@outlined_kernel
def earns_its_place(code: Code, sieve: Sieve, ops: Ops) -> bool:
    """Whether no node is dead, a stopwatch or a repetition, and mirrored trials are alike."""
    trials = len(sieve.times)
    for position in range(len(code)):
        op, flags = ops[code[position] & ROW_MASK], sieve.flags[position]
        acted, ways = sieve.acted[position], flags & (AGREED | DISAGREED | DID_NOTHING)
        if not flags & EXECUTED or (op.effect in (WAIT_FOR, STORE, RECALL, RESPOND) and not acted):
            return False
        if op.effect == LOOP or (op.effect == WAIT and op.time and acted >= trials):
            return False
        if op.effect not in (WAIT, WAIT_FOR) and (op.effect == FOR_EACH or not op.arity):
            # A step that only prepares the next must help on some trials more than on others.
            prepares = ways & (ways - 1) and not op.consults & THRESHOLD
            if not (flags & USED or prepares):
                return False
    for trial in range(trials):  # noqa: SIM110
        if sieve.times[trial] != sieve.times[sieve.mirrors[trial]]:
            return False
    return True


@outlined_kernel
def prepares_alike(outcomes: Sequence[Outcome], sieve: Sieve, ops: Ops, log: Log) -> bool:
    """Whether responses that are never made take the same time on every trial. If they did not,
    they would be a stopwatch."""
    start = usual = 0
    for trial in range(len(outcomes)):
        unmade = 0
        for index in range(start, outcomes[trial].events):
            event = log.events[index]
            op = ops[event.row]
            if event.kind == ENTERED and op.effect == WAIT_FOR and event.latest < NEVER:
                unmade = 0
            elif event.kind == ENTERED and op.writes == WRITES_RESPONSE:
                unmade += 0 if sieve.flags[event.position] & USED else 1
        if trial and unmade != usual:
            return False
        start, usual = outcomes[trial].events, unmade
    return True


@kernel
def screen(
    cells: Code,
    bounds: Sequence[int],
    allowance: float,
    verdicts: Sequence[Verdict],
    sieve: Sieve,
    ops: Ops,
    tables: Tables,
    scratch: Scratch,
    log: Log,
    callback: Callback,
) -> None:
    """Judge the programs between `bounds`, giving each up once its errors pass `allowance`."""
    mind, outcomes = scratch.minds[0], scratch.outcomes
    for model in range(len(verdicts)):
        code, verdict = cells[bounds[model] : bounds[model + 1]], verdicts[model]
        link(code, 0, len(code), ops)
        kinds = log.used[0] = 0
        for position in range(len(code)):
            sieve.flags[position] = sieve.acted[position] = 0
            op = ops[code[position] & ROW_MASK]
            kinds |= 0 if op.arity else 1 << op.effect
        for trial in range(len(outcomes)):
            start, run = log.used[0], tables.runs[trial]
            if not trace_trial(code, run, ops, tables, scratch, log, callback):
                verdict.errors = NEVER
                break
            response, outcomes[trial].events = mind.response & ~EARLY, log.used[0]
            verdict.errors += sieve.weights[trial] if response != run.correct else 0.0
            if verdict.errors > allowance:
                break
            waited, race = read_trial(start, trial, sieve, ops, log)
            state = mix(mix(mind.current, mind.place), waited)
            for index in range(tables.constants[0].slots):
                state = mix(state, slot(mind, scratch.stm, index))
            verdict.state = mix(verdict.state, state)
            verdict.answers = mix(verdict.answers, race << 8 | response)
            verdict.behaviour = mix(verdict.behaviour, sieve.times[trial] - sieve.times[0])
        if verdict.errors <= allowance:
            verdict.behaviour = mix(verdict.behaviour, verdict.answers) ^ scramble(kinds)
            flag_nodes(log.events, outcomes, tables.runs, ops, sieve.flags)
            is_earned = earns_its_place(code, sieve, ops)
            verdict.sound = 1 if is_earned and prepares_alike(outcomes, sieve, ops, log) else 0
