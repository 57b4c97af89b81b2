"""Simulated studies of known theories, as a task file and a table of trials.

Nothing here comes from the package. The noise is not of the package's family either: it is mostly
an added ex-Gaussian, and people differ in their speed, their spread and the size of their effect.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

DATA = """
[human.data]
file = "trials.csv"
participant = "participant"
condition = "condition"
correct = "correct"
response_time = "response_time"
trim = [150, {longest}]
"""

MEMORY = """
responses = ["present", "absent"]
deadline = 3000
factors = { size = [1, 2, 4, 6], answer = ["present", "absent"] }
stimuli.digit = { onset = 0, duration = 1200, list = true }
stimuli.probe = { after = "digit", gap = 2000 }
items.digits = [1, 2, 3, 4, 5, 6, 7, 8, 9]

[[trials]]
when = { answer = "present" }
draw = { set = { from = "digits", count = "$size" }, probe = "$set" }
show = { digit = "$set", probe = "$probe" }
correct = "present"

[[trials]]
when = { answer = "absent" }
draw = { set = { from = "digits", count = "$size" }, probe = "digits" }
show = { digit = "$set", probe = "$probe" }
correct = "absent"
"""

FLANKER = """
responses = ["left", "right"]
deadline = 2000
factors = { flankers = ["congruent", "incongruent"] }
stimuli = { target = { onset = 0 }, flanker = { onset = 0 } }
table = [
    { flankers = "congruent", target = "H", flanker = "H", correct = "left" },
    { flankers = "congruent", target = "S", flanker = "S", correct = "right" },
    { flankers = "incongruent", target = "H", flanker = "S", correct = "left" },
    { flankers = "incongruent", target = "S", flanker = "H", correct = "right" },
]
"""

STROOP = """
responses = ["red", "green", "blue", "yellow"]
deadline = 3000
factors = { kind = ["congruent", "neutral", "incongruent"] }
stimuli = { ink = { onset = 0 }, word = { onset = 0 } }
items.colours = ["red", "green", "blue", "yellow"]

[[trials]]
when.kind = "congruent"
draw.ink = "colours"
show = { ink = "$ink", word = "$ink" }
correct = "$ink"

[[trials]]
when.kind = "neutral"
draw.ink = "colours"
show = { ink = "$ink", word = "ship" }
correct = "$ink"

[[trials]]
when.kind = "incongruent"
draw = { ink = "colours", other = "colours" }
show = { ink = "$ink", word = "$other" }
correct = "$ink"
"""

CUEING = """
responses = ["left", "right"]
deadline = 2000
factors = { validity = ["valid", "invalid"] }
stimuli.cue = { onset = 0, duration = 100 }
stimuli.left = { after = "cue", gap = 200 }
stimuli.right = { after = "cue", gap = 200 }
table = [
    { validity = "valid", cue = "left", left = "dot", correct = "left" },
    { validity = "valid", cue = "right", right = "dot", correct = "right" },
    { validity = "invalid", cue = "right", left = "dot", correct = "left" },
    { validity = "invalid", cue = "left", right = "dot", correct = "right" },
]
"""

SEARCH = """
responses = ["present", "absent"]
deadline = 8000
factors = { size = [4, 8, 16, 32], answer = ["present", "absent"] }
stimuli.display = { onset = 0, list = true }
items.others = ["red-ring", "green-bar"]

[[trials]]
when = { answer = "present" }
draw = { rest = { from = "others", count = "$size - 1", repeats = true } }
show = { display = ["red-bar", "$rest"] }
shuffle = ["display"]
correct = "present"

[[trials]]
when = { answer = "absent" }
draw = { rest = { from = "others", count = "$size", repeats = true } }
show = { display = "$rest" }
correct = "absent"
"""

DIGIT_ROWS = [
    f'{{ distance = {abs(n - 5)}, digit = {n}, correct = "{"larger" if n > 5 else "smaller"}" }}'
    for n in (1, 2, 3, 4, 6, 7, 8, 9)
]
DIGITS = f"""
responses = ["smaller", "larger"]
deadline = 2000
factors.distance = [1, 2, 3, 4]
stimuli.digit.onset = 0
table = [{", ".join(DIGIT_ROWS)}]
"""

STRENGTHS = (4, 10, 20, 40)


def motion_task(instructions=()):
    cues = [f'instruction = "{one}", cue = "{one}", ' for one in instructions] or [""]
    rows = [
        f'{{ {cue}strength = {level}, motion = {sign * level}, correct = "{side}" }}'
        for cue in cues
        for level in STRENGTHS
        for sign, side in ((-1, "left"), (1, "right"))
    ]
    more = f"instruction = {list(instructions)}, " if instructions else ""
    cue = "stimuli.cue = { onset = 0, duration = 500 }\n" if instructions else ""
    return f"""
responses = ["left", "right"]
deadline = 4000
factors = {{ {more}strength = {list(STRENGTHS)} }}
{cue}stimuli.motion = {{ onset = 1000 }}
table = [{", ".join(rows)}]
"""


class Person:
    """One person's differences from the others, and their noise."""

    def __init__(self, chance):
        self.chance = chance
        self.slowness, self.width = chance.normal(0, 0.11), chance.lognormal(0, 0.2)
        self.effect, self.care = max(0.1, chance.normal(1, 0.25)), chance.lognormal(-0.08, 0.4)

    def noisy(self, count, base, sigma, tau):
        tail = self.chance.exponential(tau, count) - tau
        noise = self.chance.normal(0, sigma, count) + tail
        return base * (1 + self.slowness) + self.width * noise

    def happens(self, count, rate):
        return self.chance.random(count) < rate * self.care

    def race(self, count, advantage, drift, threshold):
        """Two accumulators, stepped through time. Returns whether the right one won, and when."""
        step, drifts = 0.001, np.array([drift + advantage, drift - advantage])
        held, ms = np.zeros((count, 2)), np.zeros(count)
        running = np.arange(count)
        # A stepped walk overshoots, as if its threshold were this much higher.
        threshold -= 0.5826 * step**0.5
        while len(running) and ms.max() < 5000:
            held[running] += drifts * step + self.chance.normal(0, step**0.5, (len(running), 2))
            ms[running] += 1000 * step
            running = running[held[running].max(axis=1) < threshold]
        return held[:, 0] > held[:, 1], ms

    def diffusion(self, count, drift, bound):
        """One accumulator between two bounds, whose drift is a function of the time in seconds."""
        held, ms = self.chance.uniform(-0.4, 0.4, count) * bound, np.zeros(count)
        extra, running, time = self.chance.normal(0, 0.5, count), np.arange(count), 0.0
        while len(running) and time < 5:
            time += 0.002
            noise = self.chance.normal(0, 0.002**0.5, len(running))
            held[running] += (drift(time) + extra[running]) * 0.002 + noise
            ms[running] = 1000 * time
            running = running[np.abs(held[running]) < bound]
        return held > 0, ms


def scanning(items_compared, each):
    def trials(person, count):
        for size in (1, 2, 4, 6):
            for answer in ("present", "absent"):
                place = person.chance.integers(1, size + 1, count)
                compared = items_compared(size, place if answer == "present" else size)
                time = person.noisy(count, 520, 60, 130) + each * person.effect * compared
                yield f"size-{size}-{answer}", ~person.happens(count, 0.05), time

    return trials


def conflict(cost):
    def trials(person, count):
        for name, clash in (("congruent", 0), ("incongruent", 1)):
            early = person.happens(count, 0.07 if cost else 0)
            time = person.noisy(count, 440, 35, 65)
            time += np.where(early, -90, clash * cost * person.effect)
            yield name, ~person.happens(count, 0.03) & ~(early & bool(clash)), time

    return trials


def cueing(person, count):
    for name, moves in (("valid", 0), ("invalid", 1)):
        time = person.noisy(count, 330, 30, 55) + 40 * moves * person.effect
        yield name, ~person.happens(count, 0.02), time


def searching(person, count):
    for size in (4, 8, 16, 32):
        for answer in ("present", "absent"):
            place = person.chance.integers(1, size + 1, count)
            quits = person.chance.geometric(0.005 * person.care, count)
            found = (place <= quits) & (answer == "present")
            looked = np.where(found, place, np.minimum(quits, size))
            looking = person.chance.gamma(2 * looked, 30 * person.effect / 2)
            right = (found == (answer == "present")) ^ person.happens(count, 0.01)
            yield f"size-{size}-{answer}", right, person.noisy(count, 480, 50, 90) + looking


def racing(thresholds):
    def trials(person, count):
        for name, threshold in thresholds.items():
            for level in STRENGTHS:
                right, ms = person.race(count, 0.06 * level * person.effect, 2.0, threshold)
                yield f"{name}strength-{level}", right, ms + person.noisy(count, 300, 25, 20)

    return trials


def flanker_by_pulse(person, count):
    """The flankers' pull rises and dies away, as in diffusion models of conflict."""
    for name, sign in (("congruent", 1), ("incongruent", -1)):

        def drift(time, pull=0.17 * sign * person.effect, peak=0.1):
            return 4.2 + pull * np.e / peak * np.exp(-time / peak) * (1 - time / peak)

        right, ms = person.diffusion(count, drift, 0.55 / person.care**0.3)
        yield name, right, ms + person.noisy(count, 320, 28, 10)


def stroop_by_tail(person, count):
    """Interference lies mostly in the slow tail, and a congruent word helps a little."""
    for name, shift, tail, errors in (
        ("congruent", -20, 10, 0.025), ("neutral", 0, 0, 0.03), ("incongruent", 45, 65, 0.065)
    ):  # fmt: skip
        time = person.noisy(count, 680, 65, 160 + tail) + (shift + tail) * person.effect
        yield name, ~person.happens(count, errors), time


def digits_by_ratio(person, count):
    """Drift grows with the logarithm of the distance, and differs from trial to trial."""
    for distance in (1, 2, 3, 4):
        drift = (2.3 + 0.9 * np.log(distance)) * person.effect**0.5
        right, ms = person.diffusion(count, lambda time, drift=drift: drift, 0.62)
        yield f"distance-{distance}", right, ms + person.noisy(count, 330, 30, 15)


def search_by_deadline(person, count):
    """People give up after a noisy part of the display, and look at some items twice."""
    for size in (4, 8, 16, 32):
        for answer in ("present", "absent"):
            place = person.chance.integers(1, size + 1, count)
            enough = np.maximum(1, person.chance.normal(1.1, 0.25, count) * size**0.95)
            found = (place <= enough + 1) & (answer == "present")
            looked = np.where(found, place, enough + 2)
            looking = person.chance.gamma(looked, 22 * person.effect)
            right = (found == (answer == "present")) ^ person.happens(count, 0.012)
            yield f"size-{size}-{answer}", right, person.noisy(count, 470, 45, 90) + looking


@dataclass(frozen=True)
class Study:
    """`mechanisms` are the answers that count as right, and `truth` the values to be covered."""

    task: str
    trials: object
    people: int
    each: int
    mechanisms: tuple = ()
    truth: tuple = ()

    def write(self, folder: Path, seed: int, halves=("trials",)) -> Path:
        """Save the task, and a table for each of `halves` from the same people."""
        chance = np.random.default_rng(seed)
        people = [Person(chance) for _ in range(self.people)]
        longest = int(self.task.split("deadline = ")[1].split()[0])
        folder.mkdir(parents=True, exist_ok=True)
        for half in halves:
            table = pd.concat(
                pd.DataFrame({"correct": right.astype(int), "response_time": time.round()}).assign(
                    participant=number, condition=name
                )
                for number, person in enumerate(people, 1)
                for name, right, time in self.trials(person, self.each)
            )
            table[table.response_time.between(150, longest)].to_csv(
                folder / f"{half}.csv", index=False
            )
        (folder / "task.toml").write_text(self.task + DATA.format(longest=longest))
        return folder / "task.toml"


STOPS_AT_MATCH = ({"scan-to-match"}, {"scan-from-first"})
THEORIES = {
    "exhaustive scan": Study(
        MEMORY, scanning(lambda size, place: size, 38), 24, 20, ({"scan-all"},), (("scan", 38),)
    ),
    "self-terminating scan": Study(
        MEMORY, scanning(lambda size, place: place, 38), 24, 20, STOPS_AT_MATCH, (("scan", 38),)
    ),
    "change of mind": Study(FLANKER, conflict(40), 20, 100, ({"switch"},), (("switch", 40),)),
    "shift of attention": Study(CUEING, cueing, 20, 80, ({"shift"},), (("shift", 40),)),
    "serial search": Study(SEARCH, searching, 12, 40, ({"search"},), (("cognitive", 30),)),
    "race": Study(motion_task(), racing({"": 1.2}), 12, 80, ({"race"},), (("sensitivity", 0.06),)),
    "race with two thresholds": Study(
        motion_task(("fast", "careful")),
        racing({"fast-": 0.8, "careful-": 1.5}),
        12,
        50,
        ({"race", "set-threshold"},),
        (("sensitivity", 0.06),),
    ),
    "flat memory": Study(MEMORY, scanning(lambda size, place: 0, 0), 24, 20, (set(),)),
    "flat conflict": Study(FLANKER, conflict(0), 20, 100, (set(),)),
}

# Processes that no model here contains, for the comparison with the diffusion model.
STRANGERS = {
    "flanker": Study(FLANKER, flanker_by_pulse, 16, 84),
    "stroop": Study(STROOP, stroop_by_tail, 30, 40),
    "digits": Study(DIGITS, digits_by_ratio, 24, 40),
    "search": Study(SEARCH, search_by_deadline, 10, 60),
    "instructions": THEORIES["race with two thresholds"],
}
