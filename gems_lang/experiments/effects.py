"""What operators can do: one record for each effect.

Each row below gives the whole number by which kernels know the effect, and `EFFECTS[code]` is its
record. The kernel function that gives a leaf its meaning is in `machine/kernels/actions.py`.
"""

from __future__ import annotations

from dataclasses import dataclass

# What an effect writes when it acts.
WRITES_NOTHING = 0
WRITES_CURRENT = 1
WRITES_STM = 2
WRITES_RESPONSE = 3
WRITES_THRESHOLD = 4

# How a step can go wrong.
NEVER_FAILS = 0
MISSED_LOOK = 1
MISSED_STORE = 2
WRONG_TEST = 3
GIVE_UP = 4
FADED = 5


@dataclass(frozen=True)
class Effect:
    """An effect, under the name that files give it.

    `time` and `item_time` name its default timings, `takes` the keys of its declaration, and
    `slots` how many slots it names. `phrase` words an operator. `reads` lists what it uses:
    "attended", "slots" (those that it names), "stm" (all of it), "place" and "threshold".
    `orders` says that it tells numbers apart by their size, so that they do not fold.
    """

    name: str
    time: str
    phrase: str = ""
    takes: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    writes: int = WRITES_CURRENT
    fails: int = NEVER_FAILS
    slots: int = 0
    item_time: str | int = 0
    has_children: bool = False
    orders: bool = False
    declarable: bool = True


EFFECTS: list[Effect] = []


def _row(effect: Effect) -> int:
    EFFECTS.append(effect)
    return len(EFFECTS) - 1


def _family(name: str, *reads: str) -> Effect:
    """A control node that every experiment has."""
    return Effect(
        name, "syntax", "", (), reads, WRITES_NOTHING, has_children=True, declarable=False
    )


def _scan(name: str, phrase: str) -> Effect:
    takes, reads = ("item_time",), ("attended", "stm")
    return Effect(name, "cognitive", phrase, takes, reads, fails=WRONG_TEST, item_time="cognitive")


def _race(name: str, phrase: str, *takes: str, slots: int = 0, orders: bool = False) -> Effect:
    reads = ("attended", "threshold", "slots")
    return Effect(name, "output", phrase, takes, reads, WRITES_RESPONSE, slots=slots, orders=orders)


# fmt: off
WAIT = _row(Effect("wait", "cognitive", "wait", writes=WRITES_NOTHING))
SEQUENCE = _row(_family("sequence"))
LOOK = _row(Effect("look", "input", "look at {stimulus}", ("stimulus",), fails=MISSED_LOOK))
RESPOND = _row(Effect(
    "respond", "output", "prepare the response {response}", ("response",), writes=WRITES_RESPONSE))
STORE = _row(Effect(
    "store", "stm", "put the attended item in STM", (), ("attended",), WRITES_STM, MISSED_STORE))
RECALL = _row(Effect("recall", "stm", "attend to STM slot {0}", ("slots",), ("slots",), slots=1))
COMPARE = _row(Effect(
    "compare", "cognitive", "compare STM slots {0} and {1}", ("slots",), ("slots",),
    fails=WRONG_TEST, slots=2))
CLEAR = _row(Effect("clear", "cognitive", "clear attention"))
BRANCH = _row(_family("branch", "attended"))
LOOP = _row(_family("loop"))
IS_ITEM = _row(Effect(
    "is-item", "cognitive", "test whether the attended item is {items}", ("items",), ("attended",),
    fails=WRONG_TEST))
GREATER = _row(Effect(
    "greater", "cognitive", "test whether STM slot {0} exceeds slot {1}", ("slots",), ("slots",),
    fails=WRONG_TEST, slots=2, orders=True))
LOOK_THERE = _row(Effect(
    "look-there", "input", "look where the attended item points", ("mapping",), ("attended",),
    fails=MISSED_LOOK))
RESPOND_WITH = _row(Effect(
    "respond-with", "output", "prepare the attended item's response", ("mapping",), ("attended",),
    WRITES_RESPONSE))
WAIT_FOR = _row(Effect(
    "wait-for", "cognitive", "wait for {stimulus}", ("stimulus",), writes=WRITES_NOTHING))
FOR_EACH = _row(Effect(
    "for-each", "syntax", "look at each of {stimulus} in turn", ("stimulus", "item_time"),
    fails=MISSED_LOOK, item_time="input", has_children=True))
REPEAT_UNTIL = _row(Effect(
    "repeat-until", "syntax", "repeat until the result is true", (), ("attended",), WRITES_NOTHING,
    has_children=True))
SCAN_ALL = _row(_scan("scan-all", "scan all of STM for the attended item"))
SCAN_TO_MATCH = _row(_scan("scan-to-match", "scan STM until the attended item is found"))
CUSTOM = _row(Effect("python", "cognitive", reads=("slots",), declarable=False))
SCAN_FROM_FIRST = _row(_scan(
    "scan-from-first", "scan STM from its oldest item until the attended item is found"))
SEARCH = _row(Effect(
    "search", "syntax", "look through {stimulus} until the result is true",
    ("stimulus", "item_time"), ("attended",), fails=MISSED_LOOK, has_children=True))
SPOT = _row(Effect(
    "spot", "input", "see at a glance whether {items} is among {stimulus}", ("stimulus", "items"),
    fails=WRONG_TEST))
LOOK_AT_ONSET = _row(Effect(
    "look-at-onset", "input", "look where something has appeared", ("stimuli",), fails=MISSED_LOOK))
RESPOND_HERE = _row(Effect(
    "respond-here", "output", "prepare the response for the attended place", ("mapping",),
    ("place",), WRITES_RESPONSE))
SET_THRESHOLD = _row(Effect(
    "set-threshold", "syntax", "use threshold {level}", ("level",), writes=WRITES_THRESHOLD))
RACE = _row(_race(
    "race", "gather evidence from the attended number: {low} if it is low, {high} if high",
    "responses", "criterion", orders=True))
RACE_TWO = _row(_race(
    "race-two", "weigh the attended number against the stored one: {high} if it is larger, "
    "else {low}", "responses", slots=1, orders=True))
RACE_ALIKE = _row(_race(
    "race-alike", "weigh how like the stored item the attended one is: {high} if alike, else {low}",
    "responses", "criterion", slots=1))
RACE_TO_LIKEST = _row(_race(
    "race-to-likest", "gather evidence for the place whose item is most like the attended one",
    "mapping"))
RACE_TO_UNLIKEST = _row(_race(
    "race-to-unlikest", "gather evidence for the place whose item is least like the attended one",
    "mapping"))
WITHHOLD = _row(Effect(
    "withhold", "output", "cancel the prepared response", writes=WRITES_RESPONSE))
# fmt: on

WAITS = frozenset({WAIT, WAIT_FOR})
CONTROLS = frozenset(code for code, effect in enumerate(EFFECTS) if effect.has_children)
SCANS = frozenset(code for code, effect in enumerate(EFFECTS) if "stm" in effect.reads)
RACES = frozenset(code for code, effect in enumerate(EFFECTS) if "threshold" in effect.reads)
LIKENESS_RACES = frozenset({RACE_ALIKE, RACE_TO_LIKEST, RACE_TO_UNLIKEST})

MOST_THRESHOLDS = 3
