"""The search for the cheapest program that some rules lead to."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush

from gems_lang.language.nodes import Node
from gems_lang.language.program import Program
from gems_lang.rewriting.engine import Limits, RulePass, RuleSet, Verifier
from gems_lang.rewriting.steps import Progress, Rejection, Step, Stop

Cost = Callable[[Node], float]
"""What a program costs, from its root. Lower is better."""

_PATIENCE = 2_000


def cheapest(
    program: Program, rules: RuleSet, cost: Cost, verifier: Verifier | None, limits: Limits
) -> tuple[Progress, tuple[Rejection, ...]]:
    """Always rewrite the cheapest program not yet rewritten, in every way.

    So a step may cost more if a later one makes up for it. The search ends when 2,000 programs in a
    row bring no gain. Also gives the first rejection of each rule that had one.
    """
    best, least = Progress(program), cost(program.node)
    waiting: list[tuple[float, int, Program, tuple[Step, ...]]] = [(least, 0, program, ())]
    seen, rejected = {program}, dict[str, Rejection]()
    work, last_gain, stop = 0, 0, Stop.FINISHED
    while waiting and len(seen) < last_gain + _PATIENCE:
        price, _, program, steps = heappop(waiting)
        if steps and verifier and (objection := verifier(program)) is not None:
            rejected.setdefault(steps[-1].rule, Rejection(steps[-1], objection))
            continue
        if price < least:
            best, least, last_gain = Progress(program, steps), price, len(seen)
        # A sweep whose verifier refuses everything lists each single step.
        sweep = RulePass(rules, None, Limits(limits.size, limits.work - work), lambda other: other)
        sweep.run(program.node)
        stop = stop if sweep.stop is Stop.FINISHED else sweep.stop
        for listed in sweep.rejected:
            if isinstance(other := listed.counterexample, Program) and other not in seen:
                seen.add(other)
                heappush(waiting, (cost(other.node), len(seen), other, (*steps, listed.step)))
        if waiting and waiting[0][0] < least:
            last_gain = len(seen)
        if (work := work + sweep.work + program.size) > limits.work:
            stop = Stop.WORK_LIMIT
            break
    return best._replace(stop=stop), tuple(rejected.values())
