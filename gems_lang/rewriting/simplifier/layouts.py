"""Kernels that find the ways to write a route with the fewest waits and sequences.

They work backwards, keeping for each rest of the route the options that are worth having. A list
of options is a range of one pool, whose first record counts the others in its `cost`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gems_lang.machine.backends.backend import kernel, outlined_kernel
from gems_lang.machine.kernels.layout import NEVER
from gems_lang.rewriting.simplifier.routes import Acts, Route, Routes

# What an option writes first.
END = 0
ACTS = 1
ABSORBING_ACTS = 2
PAUSE = 3
BRANCHES = 4
IN_SEQUENCE = 5
IN_TEST = 6
_AS_IT_IS = 7

_MOST_OPTIONS = 12
ROOM = 12 * _MOST_OPTIONS
"""A route needs at most this many options for each of its acts, and for three more."""


@dataclass
class Option:
    """A way to write the rest of a route in `cost` nodes, from a slack of `low` up to `high`.

    It writes `count` acts or else one thing of its `kind`, and then the option `rest`. With
    BRANCHES, that is the first branch and `count` is the second.
    """

    cost: int = 0
    low: int = 0
    high: int = 0
    kind: int = 0
    count: int = 0
    rest: int = 0


Pool = Sequence[Option]
Span = tuple[int, int]


@kernel
def add_option(
    pool: Pool, cost: int, low: int, high: int, kind: int, count: int, rest: int
) -> None:
    option = pool[pool[0].cost]
    option.cost, option.low, option.high = cost, low, high
    option.kind, option.count, option.rest = kind, count, rest
    pool[0].cost += 1


@outlined_kernel
def before(pool: Pool, rests: Span, kind: int, count: int, low: int, high: int, ms: int) -> Span:
    """Each option with something before it: `count` acts that need a slack from `low` to `high`,
    and may leave one of `ms`; a wait; or a control node that takes `ms`."""
    start = pool[0].cost
    for rest in range(rests[0], rests[1]):
        old = pool[rest]
        cost, least, most, own, step = (
            old.cost + 1,
            old.low - ms,
            old.high - ms,
            kind,
            (count, rest),
        )
        if kind == _AS_IT_IS:
            cost, own, step = old.cost, old.kind, (old.count, old.rest)
        elif kind == PAUSE:
            least = -NEVER
        elif kind == ACTS:
            cost, least, most = old.cost, max(old.low, low), min(old.high, high)
        elif kind == ABSORBING_ACTS:
            cost, least, most = old.cost, low, high if least <= 0 <= most else low - 1
        if least <= most:
            add_option(pool, cost, least, most, own, step[0], step[1])
    return start, pool[0].cost


@kernel
def wrapped(pool: Pool, rests: Span, kind: int, ms: int) -> Span:
    return before(pool, rests, kind, 0, 0, 0, ms)


@kernel
def after_act(pool: Pool, rests: Span, acts: Acts, at: int, count: int) -> Span:
    act = acts[at]
    return before(pool, rests, ACTS + act.absorbs, count, act.low, act.high, act.slack)


@outlined_kernel
def best(pool: Pool, start: int) -> Span:
    """The possible options from `start` on that no earlier one covers, cheapest first."""
    stop, cost = pool[0].cost, 0
    while cost < NEVER:
        following = NEVER
        for index in range(start, stop):
            one = pool[index]
            following = one.cost if cost < one.cost < following else following
            low = max(0, one.low)
            wanted = one.cost == cost and low <= one.high and pool[0].cost < stop + _MOST_OPTIONS
            for kept in range(stop, pool[0].cost if wanted else stop):
                wanted &= pool[kept].low > low or one.high > pool[kept].high
            if wanted:
                add_option(pool, cost, one.low, one.high, one.kind, one.count, one.rest)
        cost = following
    return stop, pool[0].cost


@outlined_kernel
def chain(pool: Pool, rests: Span, acts: Acts, first: int, last: int) -> Span:
    """Acts side by side, with a wait before, between or after them wherever one helps."""
    while True:
        start = wrapped(pool, rests, _AS_IT_IS, 0)[0]
        wrapped(pool, rests, PAUSE, 0)
        rests, reach, free = best(pool, start), 0, 0
        for index in range(rests[0], rests[1]):
            reach = max(reach, pool[index].high)
        # An act that fits every option is free: a wait before it is no better than one after.
        while last > first and not acts[last - 1].absorbs:
            if acts[last - 1].low > 0 or acts[last - 1].high < reach:
                break
            last, free = last - 1, free + 1
        if last == first:
            return before(pool, rests, ACTS, free, -NEVER, NEVER, 0) if free else rests
        rests, last = after_act(pool, rests, acts, last - 1, 1 + free), last - 1


@kernel
def one_subtree(pool: Pool, rests: Span, acts: Acts, route: Route, syntax: int) -> Span:
    """The ways to write a route's acts as one subtree, which may have to be a wait of 0 ms."""
    if route.first == route.last:
        return best(pool, wrapped(pool, rests, PAUSE, 0)[0])
    chained, start = chain(pool, rests, acts, route.first, route.last), pool[0].cost
    if route.first + 1 == route.last:
        after_act(pool, rests, acts, route.first, 1)
    wrapped(pool, chained, IN_SEQUENCE, syntax)
    return best(pool, start)


@kernel
def find_options(pool: Pool, acts: Acts, routes: Routes, route: Route, syntax: int) -> Span:
    """The ways to write a route as one subtree, once those of its branches are known."""
    start, then, otherwise = pool[0].cost, routes[route.then], routes[route.then + 1]
    if not route.then:
        add_option(pool, 0, route.low, route.high, END, 0, 0)
    for one in range(then.options, then.choices if route.then else then.options):
        for other in range(otherwise.options, otherwise.choices):
            low = max(route.low, max(pool[one].low, pool[other].low))
            high = min(route.high, min(pool[one].high, pool[other].high))
            add_option(pool, pool[one].cost + pool[other].cost, low, high, BRANCHES, other, one)
    rests = best(pool, start)
    whole = one_subtree(pool, rests, acts, route, syntax)
    if not route.then:
        return whole
    # The last act alone as the test reads best, so it comes first.
    start = pool[0].cost
    if route.first < route.last:
        choice = wrapped(pool, after_act(pool, rests, acts, route.last - 1, 1), IN_TEST, syntax)
        chained = chain(pool, choice, acts, route.first, route.last - 1)
        start = pool[0].cost
        if route.first + 1 == route.last:
            wrapped(pool, choice, _AS_IT_IS, 0)
        wrapped(pool, chained, IN_SEQUENCE, syntax)
    wrapped(pool, whole, IN_TEST, syntax)
    return best(pool, start)
