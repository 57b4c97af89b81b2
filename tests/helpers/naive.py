"""A naive tree-walking interpreter, written from the manual, as a check on the real one."""

import math
from collections import Counter
from functools import cache
from typing import NamedTuple

from gems_lang.experiments import effects as fx
from gems_lang.experiments.operators.names import operator_named
from gems_lang.machine.kernels.layout import RACE_STEPS
from gems_lang.machine.races import mean_times
from gems_lang.machine.tables import strongest_drive

TRUE, BLURRED = object(), object()


class TimedOut(Exception):
    pass


class Value(NamedTuple):
    """An item or None, the stimulus at which it was seen, and all that it was computed from."""

    item: object = None
    origin: int | None = None
    sources: frozenset = frozenset()


def is_number(item):
    return isinstance(item, int | float)


@cache
def race_times(experiment):
    strongest = strongest_drive(experiment)
    return strongest, mean_times(experiment.parameters, strongest)


class Person:
    """Runs one trial. `failure` is a kind of failure, and which of its chances is taken."""

    def __init__(self, program, experiment, trial, failure=None):
        self.program, self.experiment, self.trial = program, experiment, trial
        self.condition = experiment.conditions[trial.condition]
        self.timings = {**experiment.timings, **dict(program.times)}
        self.clock = self.steps = self.response = self.level = self.racing = 0
        self.current, self.stm, self.place = Value(), [Value()] * experiment.stm_slots, None
        self.failure, self.chances = failure, Counter()

    def fails(self, kind):
        self.chances[kind] += 1
        return self.failure == (kind, self.chances[kind] - 1)

    def ms(self, time):
        return self.timings.get(time, 0) if isinstance(time, str) else time

    def spend(self, time):
        self.clock += self.ms(time)
        if self.clock > self.condition.limit or self.steps > 100_000:
            raise TimedOut
        gone = {
            s for s, at in enumerate(self.trial.forgotten) if at is not None and at <= self.clock
        }
        self.current, *self.stm = (
            Value() if value.origin in gone else value for value in (self.current, *self.stm)
        )

    def held(self, item):
        return TRUE if item == self.experiment.true_item else item

    def visible(self, stimulus):
        onset, offset = self.condition.windows[stimulus]
        return bool(self.trial.shown[stimulus]) and onset <= self.clock <= offset

    def look(self, stimulus, index=0, pointer=frozenset()):
        seen = self.visible(stimulus)
        if seen and not self.fails(fx.MISSED_LOOK):
            item = self.held(self.trial.shown[stimulus][index])
            self.current = Value(item, stimulus, pointer | {stimulus})
        return seen

    def attend(self, stimulus, pointer=frozenset()):
        before, missed = self.place, self.failure == (fx.MISSED_LOOK, self.chances[fx.MISSED_LOOK])
        seen = self.look(stimulus, 0, pointer)
        self.place = before if seen and missed else stimulus
        if seen and before not in (None, stimulus):
            self.spend("shift")

    def respond(self, response, op):
        if not response or self.clock < self.condition.response_opens:
            return False
        earlier, self.response, self.racing = self.response, response, 0
        if earlier == response:
            self.clock -= min(self.ms(op.time), self.ms("priming"))
        elif earlier:
            self.spend("switch")
        return True

    def judge(self, holds, *inputs):
        sources = frozenset().union(*(value.sources for value in inputs))
        self.current = Value(TRUE if holds != self.fails(fx.WRONG_TEST) else None, None, sources)

    def slot(self, number):
        return self.stm[number - 1] if number else self.current

    def fade(self):
        first = min((source for value in self.stm for source in value.sources), default=None)
        self.stm = [Value(BLURRED, None, v.sources) if first in v.sources else v for v in self.stm]

    def run(self, position):
        op = operator_named(self.experiment, self.program.names[position])
        children = self.program.children(position)
        self.steps += 1
        self.spend(op.time)
        match op.effect:
            case fx.SEQUENCE:
                for child in children:
                    self.run(child)
            case fx.BRANCH:
                self.run(children[0])
                self.run(children[2] if self.current.item is None else children[1])
            case fx.LOOP:
                for _ in range(op.count):
                    self.run(children[0])
            case fx.REPEAT_UNTIL:
                self.run(children[0])
                while self.current.item is None:
                    self.run(children[0])
            case fx.FOR_EACH | fx.SEARCH:
                self.go_through(op, children[0])
            case _:
                if (op.slots or op.effect in fx.SCANS) and self.fails(fx.FADED):
                    self.fade()
                self.act(op)

    def go_through(self, op, body):
        searching = op.effect == fx.SEARCH
        self.current = Value() if searching else self.current
        for index in range(len(self.trial.shown[op.stimulus])):
            if searching and self.fails(fx.GIVE_UP):
                return
            self.spend(op.item_time)
            if not self.look(op.stimulus, index):
                return
            self.run(body)
            if searching and self.current.item is not None:
                return

    def act(self, op):
        mapping, attended = {self.held(item): value for item, value in op.mapping}, self.current
        slots = [self.slot(number) for number in op.slots]
        match op.effect:
            case fx.LOOK:
                self.attend(op.stimulus)
            case fx.LOOK_THERE if attended.item in mapping:
                self.attend(mapping[attended.item], attended.sources)
            case fx.LOOK_AT_ONSET:
                for stimulus in [stimulus for _, stimulus in op.places if self.visible(stimulus)][
                    :1
                ]:
                    self.attend(stimulus)
            case fx.SPOT if self.visible(op.stimulus):
                found = any(self.held(item) in mapping for item in self.trial.shown[op.stimulus])
                self.judge(found, Value(sources={op.stimulus}))
            case fx.RESPOND:
                self.respond(op.response, op)
            case fx.WITHHOLD:
                self.response = self.racing = 0
            case fx.RESPOND_WITH:
                self.respond(mapping.get(attended.item), op)
            case fx.RESPOND_HERE:
                self.respond(dict(op.places).get(self.place), op)
            case fx.STORE if not self.fails(fx.MISSED_STORE):
                self.stm = [attended, *self.stm[:-1]]
            case fx.RECALL:
                self.current = slots[0]
            case fx.COMPARE:
                self.judge(slots[0].item == slots[1].item, *slots)
            case fx.CLEAR:
                self.current = Value()
            case fx.IS_ITEM:
                self.judge(attended.item in mapping, attended)
            case fx.GREATER:
                one, other = (value.item for value in slots)
                self.judge(is_number(one) and is_number(other) and one > other, *slots)
            case fx.WAIT_FOR if self.clock < self.condition.windows[op.stimulus][0]:
                self.racing = 0
                self.spend(self.condition.windows[op.stimulus][0] - self.clock)
            case fx.SET_THRESHOLD:
                self.level = op.count
            case fx.CUSTOM:
                self.call(op, slots)
            case effect if effect in fx.SCANS:
                self.scan(op)
            case effect if effect in fx.RACES:
                self.race(op)

    def scan(self, op):
        values = [value for value in self.stm if value.item is not None]
        values = values[::-1] if op.effect == fx.SCAN_FROM_FIRST else values
        items = [value.item for value in values]
        found = self.current.item in items
        if found and op.effect != fx.SCAN_ALL:
            values = values[: items.index(self.current.item) + 1]
        self.judge(found, self.current, *values)
        for _ in values:
            self.spend(op.item_time)

    def likeness(self, one, other):
        table = self.experiment.likeness
        return table.between(one, other) if table else float(one == other)

    def drives(self, op):
        """What drives each response that is in a race, or None if its places are not on screen."""
        item, stored = self.current.item, self.stm[0].item
        criterion = self.experiment.parameters.get("criterion", op.criterion)
        if op.places:
            filled = [(at, response) for at, response in op.places if self.trial.shown[at]]
            if not all(self.visible(at) for at, _ in filled):
                return None
            alike = {key: self.likeness(item, self.trial.shown[at][0]) for at, key in filled}
            sign, mean = 1 if op.effect == fx.RACE_TO_LIKEST else -1, sum(alike.values())
            mean, rivals = mean / max(1, len(alike)), max(1, len(alike) - 1)
            return {key: sign * (own - mean) / rivals for key, own in alike.items()}
        leaning = 0
        if op.effect == fx.RACE and is_number(item):
            leaning = item - criterion
        elif op.effect == fx.RACE_TWO and is_number(item) and is_number(stored):
            leaning = item - stored
        elif op.effect == fx.RACE_ALIKE and not {item, stored} & {None, TRUE}:
            leaning = 0 if stored is BLURRED else self.likeness(item, stored) - criterion
        return {op.responses[0]: -leaning, op.responses[1]: leaning}

    def race(self, op):
        drives = self.drives(op)
        if drives and self.respond(max(drives, key=drives.get), op):
            strongest, means = race_times(self.experiment)
            step = int(RACE_STEPS * math.sqrt(abs(max(drives.values())) / strongest) + 0.5)
            mean = means[self.level * (RACE_STEPS + 1) + min(RACE_STEPS, step)]
            self.racing = min(mean, self.condition.limit - self.clock)
            self.spend(self.racing)

    def call(self, op, values):
        symbols = {item: 3e6 + n for n, item in enumerate(self.experiment.symbols)}
        plain = {None: math.nan, TRUE: 1.0, **symbols}
        result = op.function(*(float(plain.get(value.item, value.item)) for value in values))
        item, extra = result if isinstance(result, tuple) else (result, 0)
        if isinstance(item, bool) or math.isnan(item):
            item = TRUE if item is True else None
        else:
            item = next((symbol for symbol in symbols if symbols[symbol] == item), item)
        self.current = Value(item, None, frozenset().union(*(value.sources for value in values)))
        self.spend(round(extra))

    def finish(self):
        try:
            self.run(0)
        except TimedOut:
            self.response, self.clock = 0, self.condition.limit
        return self


def run_naive(program, experiment, trial):
    """The response (0 for none) and the response time on one trial."""
    person = Person(program, experiment, trial).finish()
    return person.response, max(0, person.clock - person.condition.origin)


def naive_failures(program, experiment, trial):
    """The kind of failure (0 for none), response and time of each way in which one step can fail.

    The time leaves out a race that decides the response. It is 0 where there is no response.
    """

    def ending(kind, person):
        time = person.clock - person.racing - person.condition.origin
        return kind, person.response, time if person.response else 0

    flawless = Person(program, experiment, trial).finish()
    return {ending(0, flawless)} | {
        ending(kind, Person(program, experiment, trial, (kind, chance)).finish())
        for kind, count in flawless.chances.items()
        for chance in range(count)
    }
