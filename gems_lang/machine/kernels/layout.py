"""The records and bit fields that kernels work on."""

from __future__ import annotations

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

# A cell of code is one node: its operator's row, whether it has run, and its subtree's size.
ROW_MASK = (1 << 14) - 1
RAN = 1 << 14
SPAN_SHIFT = 15
SPAN_MASK = ((1 << 17) - 1) << SPAN_SHIFT

# A value is an item's code, and above it one bit for each stimulus that it was computed from.
SOURCE_SHIFT = 31
ITEM_MASK = (1 << SOURCE_SHIFT) - 1
SOURCE_MASK = ((1 << 32) - 1) << SOURCE_SHIFT

# Trials that differ only in their items run side by side, each in a lane of a value's item bits.
# A lane's top bit is spare, and stands for the lane in masks. A trial alone has one wide lane.
LANE_BITS = 4
LANES = 32 // LANE_BITS
LANE_ONES = sum(1 << LANE_BITS * lane for lane in range(LANES))

# STM is a ring, so that a push moves nothing.
RING = 32
RING_MASK = RING - 1

# Above a prepared response lie the lanes in which a truth value has been tested since.
EARLY = SOURCE_MASK

MAX_STEPS = 100_000
NEVER = 1 << 60
RACE_STEPS = 32

# The route by which the interpreter takes an operator. All but the last stay in its tight loop.
PASSING = 0
LOOKING = 1
FROM_MEMORY = 2
NESTING = 3
DISPATCHED = 4

# What an operator consults, beside the items that it reads.
PLACE = 1
THRESHOLD = 2

# The kinds of event in a trace.
ENTERED = 0
TESTED = 1
NEXT_ITEM = 2
FORGOT = 3
TIMED_OUT = 4

Code = MutableSequence[int]
Callback = MutableSequence[int] | None
"""The table through which kernels call Python operators, if the experiment has any."""


@dataclass
class Op:
    """An operator. `first` and `second` are its effect's parameters.

    They hold a stimulus, one or two responses, a frame's first stage, a threshold's number, slots
    counted from 0, or the range of the operator's entries in `Tables.pairs`. In `reads`, bit 0 is
    the attended item and bit i slot i. `responds`, `stores`, `recalls` and `compares` are masks:
    all ones (-1) if the operator has that effect, else 0. `lingers` is 1 if its act still counts
    when a later one replaces it: a preparation where changing it costs time or the model may stop
    early, and a look where moving attention costs time. `fitted` is 1 if its time may be fitted,
    and `literal` if it is a wait that is named for its ms.
    """

    effect: int = 0
    route: int = 0
    time: int = 0
    first: int = 0
    second: int = 0
    item_time: int = 0
    arity: int = 0
    reads: int = 0
    writes: int = 0
    responds: int = 0
    stores: int = 0
    recalls: int = 0
    compares: int = 0
    consults: int = 0
    lingers: int = 0
    fails: int = 0
    fitted: int = 0
    literal: int = 0
    criterion: float = 0.0


Ops = Sequence[Op]


@dataclass
class Pair:
    """One entry of an operator's mapping.

    A user's operator has one for each place that it reads, then one that gives its function.
    """

    key: int = 0
    value: int = 0


@dataclass
class Show:
    """One stimulus on one trial. Its values are `Tables.items[start : start + count]`.

    `value` repeats the first of them. An absent stimulus has an `offset` of -1.
    """

    onset: int = 0
    offset: int = 0
    value: int = 0
    start: int = 0
    count: int = 0
    forgotten: int = 0


@dataclass
class Run:
    """One class of trials. Its stimuli start at `Tables.shows[shows]`.

    Until its `horizon` nothing is forgotten and nothing times out. Until then it is also the same
    as the earlier trial `twin`, if that is not -1.

    Unless its `lane` is 0, it can run beside the next few trials, in the lanes `mates`. Their
    stimuli start at `Tables.shows[packed]`. `truths` has the sources whose item means true.
    """

    shows: int = 0
    opens: int = 0
    origin: int = 0
    limit: int = 0
    horizon: int = 0
    twin: int = 0
    lane: int = 0
    mates: int = 0
    packed: int = 0
    truths: int = 0
    correct: int = 0
    weight: float = 0.0


@dataclass
class Target:
    """One condition: its range of trials, their total weight, and the human figures or NaN."""

    start: int = 0
    stop: int = 0
    total: float = 0.0
    share: float = 0.0
    accuracy: float = 0.0
    response_time: float = 0.0


@dataclass
class Constants:
    """An experiment's single values.

    `switch`, `priming` and `shift` are the times of those mechanisms. `strongest` is the largest
    drive that `Tables.race_times` covers.
    """

    slots: int = 0
    stimuli: int = 0
    symbols: int = 0
    switch: int = 0
    priming: int = 0
    shift: int = 0
    strongest: float = 0.0
    median: int = 0
    correct_only: int = 0
    time_omissions: int = 0
    accuracy_weight: float = 0.0
    time_weight: float = 0.0
    size_weight: float = 0.0
    time_scale: float = 0.0
    size_target: float = 0.0
    size_scale: float = 0.0
    good: float = 0.0


@dataclass
class Mind:
    """The state of the simulated person, apart from the clock and STM's contents.

    `top` is where slot 1 lies in the ring, and `place` the stimulus where attention rests, or -1.
    `tested` and `timed` sum up how the trial went, for the search. In a traced trial, the step
    that makes event number `fails_at` suffers `failure`. The fields from `idle` on describe the
    last act, as in an `Event`.

    `lanes` has the trials that have run alike so far. In every lane, `ones` has the lowest bit and
    `fill` all below the top one, which is `rise` places higher. `seen` has the sources of tested
    values that are not truth values in all lanes.
    """

    current: int = 0
    response: int = 0
    top: int = 0
    tested: int = 0
    timed: int = 0
    place: int = 0
    threshold: int = 0
    lanes: int = 0
    ones: int = 0
    fill: int = 0
    rise: int = 0
    seen: int = 0
    failure: int = 0
    fails_at: int = 0
    idle: int = 0
    stimulus: int = 0
    items: int = 0
    moved: int = 0
    changed: int = 0
    earliest: int = 0
    latest: int = 0


@dataclass
class Frame:
    """A control node that is under way. `stop` is where the part around it ends.

    `stage` is the number of turns that a DOTIMES has left, or one of the stages below. `turns`
    counts a for-each's items.
    """

    body: int = 0
    stage: int = 0
    turns: int = 0
    stop: int = 0


IN_DECLARED_LOOP = 0
IN_FIRST_BRANCH = -1
IN_TEST = -2


@dataclass
class Outcome:
    """How one trial ended. `events` is where its part of the trace ends.

    `held` has the sources in STM at the end of the latest trial that had to be run.
    """

    response: int = 0
    clock: int = 0
    tested: int = 0
    timed: int = 0
    early: int = 0
    steps: int = 0
    held: int = 0
    events: int = 0


@dataclass
class Event:
    """One step of a trace, with the state after it.

    ENTERED: a node took its time and acted. TESTED: an IF or a loop read the attended item.
    NEXT_ITEM: a loop looked at a list's next item. FORGOT: the items of `stimulus` vanished.
    TIMED_OUT: the node at `position` passed a limit; `clock` is the time that it reached.

    `row` is the node's row in the operator table. `idle` is 1 if it wrote nothing after all: it
    fell outside its window, or its mapping lacks the attended item. `stimulus` is the one looked
    or waited for, seen or not, or -1. `items` counts the item times added; for a user's operator
    or a race it is the extra ms. `moved` is 1 if attention changed its place at the cost of a
    shift, and -1 if it took its first place or an empty one. `changed` is 1 if another response had
    been prepared, and -1 if the same one had.

    `earliest` and `latest` log the edges of windows that the step tested. Had it acted at any
    clock between them, which is the clock before any extra time, it would have done the same.
    `stored` is the value in slot 1, and `held` the number of filled slots, whose items came from
    the stimuli in `sources`. `flow.trace_back` fills in `matters`.
    """

    kind: int = 0
    position: int = 0
    row: int = 0
    clock: int = 0
    current: int = 0
    response: int = 0
    idle: int = 0
    stimulus: int = 0
    items: int = 0
    moved: int = 0
    changed: int = 0
    earliest: int = 0
    latest: int = 0
    stored: int = 0
    held: int = 0
    sources: int = 0
    matters: int = 0


@dataclass
class Mean:
    """A model's accuracy and response time in one condition."""

    accuracy: float = 0.0
    response_time: float = 0.0


@dataclass
class Fit:
    """A model's overall accuracy and response time, and its weighted terms of fitness but size."""

    accuracy: float = 0.0
    response_time: float = 0.0
    accuracy_term: float = 0.0
    time_term: float = 0.0


class Tables(NamedTuple):
    """An experiment, as kernels read it. `constants` has one row.

    `pairs` is None if no operator is DISPATCHED, which spares compiling those effects. `likeness`
    has a row for each symbol, or is empty. `race_times` holds, for each threshold, the mean times
    of races whose drives rise from 0 to the strongest, in RACE_STEPS equal steps of their root.
    """

    constants: Sequence[Constants]
    runs: Sequence[Run]
    shows: Sequence[Show]
    items: Sequence[int]
    pairs: Any
    likeness: Sequence[float]
    race_times: Sequence[int]
    targets: Sequence[Target]


class Scratch(NamedTuple):
    """Working space. `minds`, `stm` and `frames` have a second half for where trials part."""

    minds: Sequence[Mind]
    stm: MutableSequence[int]
    frames: Sequence[Frame]
    outcomes: Sequence[Outcome]
    means: Sequence[Mean]


class Log(NamedTuple):
    """Room for a trace. `used[0]` counts events, those that did not fit too.

    `stm` takes each event's slots, if it is long enough.
    """

    events: Sequence[Event]
    stm: MutableSequence[int]
    used: MutableSequence[int]
