"""Noise: a stimulus is missed, confused or forgotten, so a trial has weighted variants."""

from __future__ import annotations

import bisect
import itertools
import math
from collections import Counter
from collections.abc import ItemsView, Iterator, Sequence
from dataclasses import dataclass, replace

from gems_lang.experiments.definition import Definition, NoiseTable
from gems_lang.experiments.experiment import Chance, Condition, Trial
from gems_lang.experiments.items import Item, plain, written
from gems_lang.experiments.keys import (
    Key,
    Mistake,
    as_list,
    choose,
    only_one,
    refuse_others,
    refuse_repeats,
    required,
)
from gems_lang.experiments.trials.classes import terms
from gems_lang.experiments.trials.draws import Dealer, Value, refuse_too_many

# Published confusion matrices are rounded, so their rows add up to 1 only roughly.
_ROUNDING = 0.02
_STARTING_RATE = 0.05
# Its multiples, less their whole parts, spread most evenly from 0 to 1.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def _variant(trial: Trial, share: float, note: str, *chances: Chance) -> Trial:
    """A trial that takes a share of the weight. The share is the product of the `chances`."""
    noise = "; ".join(filter(None, (trial.noise, note)))
    fitted = tuple(one for one in chances if one.rate)
    parts = tuple((w * share, tuple(sorted(own + fitted))) for w, own in terms(trial))
    kept = parts if fitted or trial.terms else ()
    return replace(trial, weight=trial.weight * share, noise=noise, terms=kept)


@dataclass(frozen=True)
class Miss:
    """These stimuli, by index and name, all go unseen with some probability."""

    key: Key
    fitted: str
    stimuli: dict[int, str]
    probability: float

    def variants(self, trial: Trial, condition: Condition) -> Iterator[Trial]:
        """The trial as it is, and with the stimuli unseen."""
        seen = [name for index, name in self.stimuli.items() if trial.shown[index]]
        if not seen:
            yield trial
            return
        yield _variant(trial, 1 - self.probability, "", Chance(self.fitted))
        shown = tuple(() if i in self.stimuli else items for i, items in enumerate(trial.shown))
        note = f"{' and '.join(seen)} missed"
        yield _variant(
            replace(trial, shown=shown), self.probability, note, Chance(self.fitted, lost=True)
        )


@dataclass(frozen=True)
class Confusion:
    """Each item of a stimulus is seen as another, with the probabilities in its row of `errors`."""

    key: Key
    fitted: str
    stimulus: int
    name: str
    errors: dict[Item, dict[Item, float]]
    probability: float

    def variants(self, trial: Trial, condition: Condition) -> Iterator[Trial]:
        """The trial under every way of seeing the stimulus's items, the right way first."""
        rows = [[(item, self._right(item)), *self._row(item)] for item in self._items(trial)]
        for way in itertools.product(*rows):
            seen = [item for item, _ in way]
            yield self._seen(trial, seen, math.prod(chance for _, chance in way))

    def count(self, trial: Trial) -> int:
        """How many variants a trial has."""
        return math.prod(1 + len(self._row(item)) for item in self._items(trial))

    def sample(self, trials: Sequence[Trial], each: int) -> Iterator[Trial]:
        """Each trial seen rightly, with its exact weight, and `each` ways of seeing it wrongly,
        which share the rest. Among trials with one pattern of equal items, the first mistakes are
        spread evenly over their chances."""
        dealer, patterns = Dealer(), [_pattern(trial) for trial in trials]
        alike = Counter(patterns)
        shift = {pattern: (at * _GOLDEN_RATIO + 0.5) % 1 for at, pattern in enumerate(alike)}
        for trial, pattern in zip(trials, patterns, strict=True):
            items = self._items(trial)
            firsts, right = [], 1.0
            for at, item in enumerate(items):
                firsts += [((at, other), right * chance) for other, chance in self._row(item)]
                right *= self._right(item)
            yield self._seen(trial, items, right)
            offset = (dealer.choice(pattern, alike[pattern]) + shift[pattern]) / alike[pattern]
            for number in range(each if right < 1 else 0):
                at, other = _picked(firsts, (offset + number) / each * (1 - right))
                later = [
                    _picked([*self._row(item), (item, 1.0)], dealer.random())
                    for item in items[at + 1 :]
                ]
                yield self._seen(trial, [*items[:at], other, *later], (1 - right) / each)

    def _items(self, trial: Trial) -> tuple[Item, ...]:
        return trial.shown[self.stimulus]

    def _row(self, item: Item) -> ItemsView[Item, float]:
        return self.errors.get(item, {}).items()

    def _right(self, item: Item) -> float:
        return max(0.0, round(1 - sum(chance for _, chance in self._row(item)), 12))

    def _seen(self, trial: Trial, seen: Sequence[Item], share: float) -> Trial:
        pairs = list(zip(self._items(trial), seen, strict=True))
        chances = [
            Chance(self.fitted, (1 - self._right(a)) / self.probability)
            if a == b
            else Chance(self.fitted, lost=True)
            for a, b in pairs
            if self._right(a) < 1
        ]
        note = "; ".join(f"{self.name} {a} seen as {b}" for a, b in pairs if a != b)
        shown = (*trial.shown[: self.stimulus], tuple(seen), *trial.shown[self.stimulus + 1 :])
        return _variant(replace(trial, shown=shown), share, note, *chances)


def _pattern(trial: Trial) -> tuple[int, ...]:
    items = sum(trial.shown, ())
    return trial.correct, *map(items.index, items)


def _picked(chances: Sequence[tuple[Value, float]], point: float) -> Value:
    """The value in whose chance a point falls, when the chances are laid end to end."""
    ends = list(itertools.accumulate(chance for _, chance in chances))
    return chances[min(bisect.bisect(ends, point), len(ends) - 1)][0]


@dataclass(frozen=True)
class Forgetting:
    """From a stimulus's offset, the share `rate` of what is still held is lost each second.
    Losses fall at the end of each `step`, up to `until` ms after the offset."""

    key: Key
    fitted: str
    stimulus: int
    name: str
    rate: float
    step: int
    until: int | None

    def variants(self, trial: Trial, condition: Condition) -> Iterator[Trial]:
        """The trial with the stimulus remembered, and with it forgotten at each step."""
        offset = condition.windows[self.stimulus][1]
        last = condition.limit if self.until is None else min(condition.limit, offset + self.until)
        earlier = trial.forgotten[self.stimulus]
        if earlier is not None:
            last = min(last, earlier - 1)
        clocks = range(offset + self.step, last + 1, self.step)
        if not trial.shown[self.stimulus] or not clocks:
            yield trial
            return
        refuse_too_many(len(clocks), self.key)
        seconds = self.step / 1000
        kept, loss = (1 - self.rate) ** seconds, Chance(self.fitted, power=seconds, lost=True)
        whole = Chance(self.fitted, power=seconds * len(clocks))
        yield _variant(trial, kept ** len(clocks), "", whole)
        for steps, clock in enumerate(clocks):
            forgotten = list(trial.forgotten)
            forgotten[self.stimulus] = clock
            note = f"{self.name} forgotten at {clock} ms"
            share = kept**steps * (1 - kept)
            so_far = Chance(self.fitted, power=seconds * steps)
            yield _variant(replace(trial, forgotten=tuple(forgotten)), share, note, so_far, loss)


Noise = Miss | Confusion | Forgetting

_PARAMETERS = {
    "missed": ("probability", "together"),
    "confused": ("matrix", "neighbours", "probability"),
    "forgotten": ("rate", "step", "until"),
}


def noisy(
    trials: Sequence[Trial], source: Noise, condition: Condition, size: int
) -> Iterator[Trial]:
    """Some trials' variants: all of them, or about `size` confusions where those are more."""
    if isinstance(source, Confusion) and sum(map(source.count, trials)) > size + len(trials):
        found = source.sample(trials, max(1, size // len(trials)))
        return (replace(one, sampled=True) for one in found)
    return (variant for one in trials for variant in source.variants(one, condition))


def rate_key(name: str, table: NoiseTable) -> str:
    """The key of the one number that says how strong a cause of noise is."""
    return f"noise.{name}.{'rate' if 'forgotten' in table else 'probability'}"


def rate_of(table: NoiseTable) -> float:
    """How strong a cause of noise is. A confusion matrix without a probability is taken whole."""
    unstated = 1.0 if "matrix" in table else _STARTING_RATE
    return table["rate"] if "rate" in table else table.get("probability", unstated)


def noise_of(definition: Definition) -> list[Noise]:
    """The independent sources of noise, in the order in which they act on a stimulus."""
    sources = [
        source
        for name, table in definition.get("noise", {}).items()
        for source in _sources(table, list(definition["stimuli"]), ("noise", name))
    ]
    return sorted(sources, key=lambda source: (Miss, Confusion, Forgetting).index(type(source)))


def _sources(table: NoiseTable, stimuli: list[str], key: Key) -> list[Noise]:
    kind = only_one(table, tuple(_PARAMETERS), key)
    refuse_others(table, (kind, *_PARAMETERS[kind], "when"), key, f"noise of the kind {kind}")
    names = [choose(name, stimuli, "stimulus", (*key, kind)) for name in as_list(table.get(kind))]
    refuse_repeats(names, (*key, kind))
    if "when" in table and "matrix" not in table:
        required(table, "rate" if kind == "forgotten" else "probability", key, "0.05")
    struck = {stimuli.index(name): name for name in names}
    # A rate that differs by condition explains nothing, so it is never fitted.
    fitted, rate = "" if "when" in table else rate_key(str(key[-1]), table), rate_of(table)
    if kind == "missed":
        groups = [struck] if table.get("together") else [{i: name} for i, name in struck.items()]
        return [Miss(key, fitted, group, rate) for group in groups]
    if kind == "confused":
        errors = _errors(table, key)
        return [Confusion(key, fitted, i, name, errors, rate) for i, name in struck.items()]
    step, until = required(table, "step", key, "1000"), table.get("until")
    return [Forgetting(key, fitted, i, name, rate, step, until) for i, name in struck.items()]


def _errors(table: NoiseTable, key: Key) -> dict[Item, dict[Item, float]]:
    form, scale = only_one(table, ("matrix", "neighbours"), key), rate_of(table)
    rows: dict[Item, dict[Item, float]]
    if form == "neighbours":
        line = list(map(plain, table["neighbours"]))
        refuse_repeats(line, (*key, form))
        rows = {
            item: {other: scale for other in line[max(0, at - 1) : at + 2] if other != item}
            for at, item in enumerate(line)
        }
    else:
        rows = {
            written(item): _row(written(item), row, scale, (*key, form, item))
            for item, row in table["matrix"].items()
        }
    for item, row in rows.items():
        if sum(row.values()) > 1 + 1e-9:
            raise Mistake(
                f"the chances of mistaking {item} add up to {sum(row.values()):g}. "
                "They may add up to 1 at most.",
                (*key, form),
            )
    return rows


def _row(item: Item, cells: dict[str, float], scale: float, key: Key) -> dict[Item, float]:
    row = {written(other): chance for other, chance in cells.items()}
    if item in row and abs(sum(row.values()) - 1) > _ROUNDING:
        raise Mistake(
            f"this row adds up to {sum(row.values()):g}, not 1. "
            f"Leave {item} itself out, and it gets the rest.",
            key,
        )
    return {other: chance * scale for other, chance in row.items() if other != item}


def confusable(sources: list[Noise]) -> set[Item]:
    """The items that some confusion matrix names."""
    return {
        item
        for source in sources
        if isinstance(source, Confusion)
        for shown, row in source.errors.items()
        for item in (shown, *row)
    }
