"""Kernels that take a block's waits and sequences away: what is done, in which order, and when.

Times here count only the slack: the ms spent so far in waits and in the syntax time of the
sequences and IFs that are taken apart. The rest of the clock is the same however those are laid.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gems_lang.experiments import effects
from gems_lang.experiments.effects import BRANCH, RESPOND, SEQUENCE, WAIT, WAIT_FOR
from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.layout import NEVER, Code, Ops
from gems_lang.rewriting.simplifier.structure import Usages, op_at
from gems_lang.rewriting.simplifier.usage import TIMES_OUT, UNSET

MAX_FORKS = 12
# A bit for each effect that a prepared response may pass: it leaves that alone, in a fixed time.
_QUICK = 1 << RESPOND | sum(
    1 << code
    for code, effect in enumerate(effects.EFFECTS)
    if effect.writes in (effects.WRITES_CURRENT, effects.WRITES_STM)
    and effect.declarable
    and not (effect.has_children or effect.item_time)
)


@dataclass
class Act:
    """A subtree that stays whole, the `slack` that it had, and the least and most that it may have.

    A wait for a stimulus `absorbs` slack, so what follows it always has the same.
    """

    node: int = 0
    slack: int = 0
    low: int = 0
    high: int = 0
    absorbs: int = 0


@dataclass
class Route:
    """The acts from `first` up to `last`. Then, with a slack from `low` to `high`, the IF `fork`
    chooses the route `then` or the next one; or, if `then` is 0, the block ends.

    It goes on from `rest` with `slack`, and its trials could end `spare` ms later. `forks` and
    `copies` count the IFs that it may still take apart, and that may have what follows copied into
    them. The ways to write it are the options from `options` up to `choices`.
    """

    first: int = 0
    last: int = 0
    low: int = 0
    high: int = 0
    fork: int = 0
    then: int = 0
    rest: int = 0
    slack: int = 0
    spare: int = 0
    forks: int = 0
    copies: int = 0
    options: int = 0
    choices: int = 0


@dataclass
class Rest:
    """What is left to run: the nodes from `start` up to `stop`, and then `more`, unless that is 0.

    A `stop` of UNSET stands for the moment at which the IF at `start` chooses.
    """

    start: int = 0
    stop: int = 0
    more: int = 0


Acts = Sequence[Act]
Routes = Sequence[Route]
Rests = Sequence[Rest]


@kernel
def add_rest(rests: Rests, start: int, stop: int, more: int) -> int:
    """The first of `rests` counts the others."""
    rests[0].more += 1
    rest = rests[rests[0].more]
    rest.start, rest.stop, rest.more = start, stop, more
    return rests[0].more


@kernel
def effect_at(code: Code, node: int, ops: Ops, usages: Usages) -> int:
    """A node's effect, or UNSET if it must stay as it is because a trial times out there."""
    return UNSET if usages[node].facts & TIMES_OUT else op_at(code, node, ops).effect


@kernel
def only_waits(code: Code, ops: Ops, usages: Usages, rests: Rests, rest: int) -> bool:
    while rest and rests[rest].stop != UNSET:
        for node in range(rests[rest].start, rests[rest].stop):
            if effect_at(code, node, ops, usages) != WAIT:
                return False
        rest = rests[rest].more
    return rest == 0


@kernel
def set_act(act: Act, node: int, slack: int, effect: int, usages: Usages) -> None:
    act.node, act.slack, act.low, act.high = node, slack, -NEVER, NEVER + slack
    act.absorbs = int(effect == WAIT_FOR and usages[node].ahead >= 0)
    if act.absorbs:
        act.high = slack + usages[node].ahead
        return
    for inner in range(node, node + usages[node].size):
        act.low = max(act.low, slack + usages[inner].earliest)
        act.high = min(act.high, slack + usages[inner].latest)


@kernel
def follow(code: Code, ops: Ops, usages: Usages, rests: Rests, acts: Acts, route: Route) -> None:
    """Run a route on to its fork or its end, listing its acts."""
    route.last, route.fork = route.first, UNSET
    while route.rest and route.fork == UNSET:
        rest = rests[route.rest]
        node, stop, route.rest = rest.start, rest.stop, rest.more
        route.fork = node if stop == UNSET else UNSET
        while node < stop:
            effect, end = effect_at(code, node, ops, usages), node + usages[node].size
            opens = effect in (WAIT, SEQUENCE)
            if effect == BRANCH and route.forks:
                after = add_rest(rests, end, stop, route.rest)
                copies = route.copies - int(not only_waits(code, ops, usages, rests, after))
                if copies >= 0:
                    opens, route.forks, route.copies = True, route.forks - 1, copies
                    route.rest = add_rest(rests, node, UNSET, after)
                    stop = node + 1 + usages[node + 1].size
            if opens:
                route.slack += op_at(code, node, ops).time
            else:
                set_act(acts[route.last], node, route.slack, effect, usages)
                route.last += 1
            node = node + 1 if opens else end


@kernel
def find_routes(
    code: Code,
    ops: Ops,
    usages: Usages,
    block: int,
    copies: int,
    rests: Rests,
    acts: Acts,
    routes: Routes,
) -> int:
    """Fill `routes` for a block, each after the one that leads to it. Returns how many."""
    rests[0].more, root = 0, routes[0]
    root.rest = add_rest(rests, block, block + usages[block].size, 0)
    root.slack, root.spare, root.forks, root.copies = 0, usages[0].spare, MAX_FORKS, copies
    index, count = 0, 1
    while index < count:
        route = routes[index]
        route.first = routes[index - 1].last if index else 0
        follow(code, ops, usages, rests, acts, route)
        route.then, index = 0 if route.fork == UNSET else count, index + 1
        if not route.then:
            free = block == 0 and route.spare >= 0
            route.low = -NEVER if free else route.slack
            route.high = route.slack + (route.spare if free else 0)
            continue
        fork, branch = usages[route.fork], route.fork + 1
        route.low, route.high = route.slack + fork.earliest, route.slack + fork.latest
        for _ in range(2):
            branch += usages[branch].size
            way, count = routes[count], count + 1
            way.rest = add_rest(rests, branch, branch + usages[branch].size, route.rest)
            way.slack, way.spare = route.slack, max(route.spare, usages[branch].spare)
            way.forks, way.copies = route.forks, route.copies
    return count


@kernel
def respond_late(code: Code, ops: Ops, usages: Usages, acts: Acts, route: Route) -> None:
    """Move a response that is prepared in advance to just before its test's last act.

    An act that has less done before it needs that much more slack to keep its clock.
    """
    start, responses, response = route.last, 0, 0
    while route.then and start > route.first:
        effect = effect_at(code, acts[start - 1].node, ops, usages)
        if effect == UNSET or not _QUICK >> effect & 1:
            break
        start -= 1
        if effect == RESPOND:
            responses, response = responses + 1, start
    if responses != 1 or response == max(start, route.last - 2):
        return
    # The last act changes places with the response, or the response passes some others.
    for at in range(min(response, route.last - 2), max(response, route.last - 2)):
        one, other = acts[at], acts[at + 1]
        gain, loss = op_at(code, one.node, ops).time, op_at(code, other.node, ops).time
        one.node, one.slack, other.node, other.slack = other.node, other.slack, one.node, one.slack
        one.low, other.low = other.low + gain, one.low - loss
        one.high, other.high = other.high + gain, one.high - loss
