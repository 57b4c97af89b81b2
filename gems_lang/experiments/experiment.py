"""An experiment, resolved: everything that running and scoring a model needs, as plain values."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Literal, NamedTuple

from gems_lang.errors import GemsError
from gems_lang.experiments.definition import Definition, Measure, Objective
from gems_lang.experiments.items import (
    EMPTY,
    FIRST_NUMBER,
    FIRST_SYMBOL,
    TRUE,
    Item,
    code_of,
    number_of,
    plain,
)
from gems_lang.experiments.keys import choose
from gems_lang.experiments.limits import LONGEST_TIME
from gems_lang.experiments.pickling import dumps_by_value
from gems_lang.language.program import Context
from gems_lang.plumbing.formatting import listed

Time = str | int
"""The name of one of the experiment's timings, or a fixed number of ms."""

MECHANISM_TIMES = ("switch", "priming", "shift")
"""Times that only the evidence objective has: what changing a prepared response costs, what
having the same one prepared saves, and what moving attention costs."""

MEASURES: tuple[Measure, ...] = ("accuracy", "response_time")


@dataclass(frozen=True)
class Operator:
    """An operator as data. The `takes` of its effect's record say which other fields apply.

    `mapping` gives, for each item that it recognises, a response, a stimulus or 1. `places` gives
    the same for stimuli. `responses` are a race's two, for low and for high evidence. `count` is a
    loop's turns, or a threshold's number. A user's operator has a `function`, and reads up to four
    `slots`, of which 0 is the attended item.

    Stimuli and thresholds count from 0. Responses and slots count from 1.
    """

    name: str
    effect: int
    time: Time
    arity: int = 0
    stimulus: int = 0
    response: int = 0
    slots: tuple[int, ...] = ()
    count: int = 0
    mapping: tuple[tuple[Item, int], ...] = ()
    places: tuple[tuple[int, int], ...] = ()
    responses: tuple[int, ...] = ()
    criterion: float = 0.0
    item_time: Time = 0
    function: Callable[..., object] | None = None
    description: str = ""
    tells_items_apart: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker on another machine cannot import the user's function.
        fields = vars(self)
        state = dumps_by_value(fields, self.function) if self.function else pickle.dumps(fields)
        return _restored_operator, (state,)


def _restored_operator(state: bytes) -> Operator:
    return Operator(**pickle.loads(state))


@dataclass(frozen=True)
class Stimulus:
    """A place or channel where items are shown. `label` is its name in a sentence."""

    name: str
    label: str
    is_list: bool = False


@dataclass(frozen=True)
class Human:
    """What people did in one condition. A figure that was not measured is None."""

    accuracy: float | None = None
    response_time: float | None = None
    accuracy_error: float | None = None
    response_time_error: float | None = None


@dataclass(frozen=True)
class Condition:
    """A timeline, and what people did under it.

    `windows` gives each stimulus's first and last ms on screen. Responses register from
    `response_opens`, response time counts from `origin`, and a trial times out past `limit`.
    `levels` gives the condition's level of each factor.
    """

    name: str
    windows: tuple[tuple[int, int], ...]
    response_opens: int
    origin: int
    limit: int
    human: Human
    weight: float = 1.0
    levels: tuple[tuple[str, Item], ...] = ()

    @property
    def deadline(self) -> int:
        """The longest response time."""
        return self.limit - self.origin


class Chance(NamedTuple):
    """A chance that follows the noise rate with this key: (1 − scale × rate) ** power, which is
    that of getting through; or, if `lost`, one less that."""

    rate: str
    scale: float = 1.0
    power: float = 1.0
    lost: bool = False


Term = tuple[float, tuple[Chance, ...]]


@dataclass(frozen=True)
class Trial:
    """A class of trials on which every model behaves alike, given by one of its members.

    `shown` holds the items perceived at each stimulus: none if it is absent or missed.
    `forgotten` holds, for each stimulus, the clock at which its items vanish from attention and
    STM, or None. `correct` counts responses from 1; 0 means that it is right to withhold one.
    `weight` is relative to the other trials of the same condition. `label` says what was
    presented, and `noise` how perception or memory departed from that, if it did. `sampled`
    says that the condition has too many classes to list, so that a sample stands for them.

    Where the data say what was shown, a class and its noisy variants share `presented`: the index
    in `Experiment.trials` of the first of them. Elsewhere it is -1. Where the weight follows noise
    rates, `terms` splits it into parts, each in proportion to the product of its chances.
    """

    condition: int
    shown: tuple[tuple[Item, ...], ...]
    forgotten: tuple[int | None, ...]
    correct: int
    weight: float
    label: str
    noise: str = ""
    sampled: bool = False
    presented: int = -1
    terms: tuple[Term, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Likeness:
    """How alike each two items are, from 0 to 1. `source` says in words where that comes from.
    Where items are pictures, `thumbnails` has a small JPEG of each in base 64, or else "".
    `files` says where the keys of [likeness] led on this machine; it is never saved."""

    items: tuple[Item, ...]
    values: tuple[tuple[float, ...], ...]
    source: str = ""
    thumbnails: tuple[str, ...] = field(default=(), repr=False)
    files: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    def __contains__(self, item: Item) -> bool:
        return item in self._places

    def between(self, one: Item, other: Item) -> float:
        """The likeness of two items. One that is not in the table is like itself alone."""
        if one in self and other in self:
            return self.values[self._places[one]][self._places[other]]
        return float(one == other)

    @cached_property
    def _places(self) -> dict[Item, int]:
        return {item: place for place, item in enumerate(self.items)}


@dataclass(frozen=True)
class Contrast:
    """An effect that the user wants explained: a weighted sum of one measure over the conditions.

    The model's sum must have the sign of `human`, and lie within `tolerance` of it. A `human` of 0
    says that people show no such effect. A slope is so much `per` unit of a factor.
    """

    name: str
    measure: Measure
    weights: tuple[float, ...]
    human: float
    tolerance: float
    per: str = ""

    def size(self, figures: Iterable[float]) -> float:
        """The effect in some figures, one for each condition."""
        return sum(w * figure for w, figure in zip(self.weights, figures, strict=True) if w)

    def is_shown_by(self, size: float) -> bool:
        """Whether a model's effect matches people's. One of 0 has no sign to match."""
        signed = self.human == 0 or size / self.human > 1e-9
        return signed and abs(size - self.human) <= self.tolerance


@dataclass(frozen=True)
class Fitness:
    """The weights and scales of the papers' fitness, and the declared effects.

    With `time_omissions`, a model's trials without a response are timed too, as in the papers.
    """

    accuracy: float = 0.7
    time: float = 0.2
    size: float = 0.1
    time_scale: float = 767.0
    size_target: int = 10
    size_scale: float = 50.0
    good: float = 0.1
    time_omissions: bool = False
    contrasts: tuple[Contrast, ...] = ()


@dataclass(frozen=True)
class SearchSpace:
    """What evolution may build. `include` adds operators, such as WAIT-500, to the experiment's
    own; `exclude` holds names or patterns such as COMPARE-*; `grammar` is a search grammar's
    text, or None for the default one."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    grammar: str | None = None
    grammar_name: str = "search grammar"
    max_size: int = 128

    def allows(self, name: str) -> bool:
        """Whether an operator is not excluded."""
        return not any(fnmatchcase(name, pattern.upper()) for pattern in self.exclude)


@dataclass(frozen=True, repr=False)
class Experiment:
    """One experiment under one setting. `trials` are sorted by condition.

    `operators` holds those with names of their own. The families that every experiment has
    (waits, IF, PROGk, DOTIMES-n) are found by `operators.names.operator_named`.
    `parameters` are the fitted values of the model that is being run, if there is one.
    `rates` are the noise rates by key, and `fixed` the timings and rates that a fit leaves alone.
    `display_trials` gives the class of each display that the human data record, if they do.
    `definition` is the experiment file's content with all that it refers to filled in; it is
    shared between experiments, and must not be changed.

    Experiments are equal when their content is, whatever file, setting or overrides gave it.
    """

    name: str
    description: str
    origin: Context = field(compare=False)
    stimuli: tuple[Stimulus, ...]
    responses: tuple[str, ...]
    symbols: tuple[str, ...]
    stm_slots: int
    timings: Mapping[str, int]
    operators: Mapping[str, Operator]
    conditions: tuple[Condition, ...]
    trials: tuple[Trial, ...]
    fitness: Fitness
    search: SearchSpace = field(default_factory=SearchSpace)
    statistic: Literal["mean", "median"] = "mean"
    correct_only: bool = False
    true_item: Item | None = None
    objective: Objective = "papers"
    parameters: Mapping[str, float] = field(default_factory=dict)
    rates: Mapping[str, float] = field(default_factory=dict)
    fixed: frozenset[str] = frozenset()
    likeness: Likeness | None = None
    display_trials: tuple[int, ...] = ()
    settings: tuple[str, ...] = field(default=("base",), compare=False)
    definition: Definition = field(default_factory=Definition)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # Only numbers, since the hash of a text differs between processes and this is pickled.
        figures = (one.human.accuracy or one.human.response_time or 0 for one in self.conditions)
        return hash((len(self.trials), sum(self.timings.values()), *figures))

    @property
    def context(self) -> LoadedContext:
        """What a model of this experiment remembers."""
        return LoadedContext(**vars(self.origin), loaded=self)

    @property
    def too_long(self) -> int:
        """The shortest wait that times every trial out."""
        return max(condition.limit for condition in self.conditions) + 1

    @cached_property
    def plain_trials(self) -> tuple[int, ...]:
        """The trials that a strategy covers: in each condition, those without noise, if it has any.

        Whether an item is forgotten in time depends on the clock, so noise would part models that
        differ only in their waits.
        """
        clean = {trial.condition for trial in self.trials if not trial.noise}
        listed = enumerate(self.trials)
        return tuple(at for at, trial in listed if not trial.noise or trial.condition not in clean)

    def is_fitted(self, time: int | str) -> bool:
        """Whether a time is one that a model's fit may change."""
        return self.objective == "evidence" and isinstance(time, str) and time != "syntax"

    def milliseconds(self, time: Time) -> int:
        """An operator's time under these timings."""
        return self.timings[time] if isinstance(time, str) else time

    def stimuli_named(self, indices: Iterable[int], joiner: str = "and") -> str:
        """Some stimuli as a sentence lists them."""
        return listed((self.stimuli[index].label for index in indices), joiner)

    def has_effect(self, *codes: int) -> bool:
        """Whether one of its own operators has one of these effects."""
        return not self._effects.isdisjoint(codes)

    @cached_property
    def _effects(self) -> frozenset[int]:
        return frozenset(operator.effect for operator in self.operators.values())

    def share(self, trial: Trial) -> float:
        """How much of its condition a class of trials makes up."""
        return trial.weight / self._condition_weights[trial.condition]

    @cached_property
    def _condition_weights(self) -> list[float]:
        totals = [0.0] * len(self.conditions)
        for trial in self.trials:
            totals[trial.condition] += trial.weight
        return totals

    def code(self, item: Item) -> int:
        """The whole number by which the machine holds an item."""
        if item == self.true_item:
            return TRUE
        if isinstance(item, str):
            return self._symbol_codes[item]
        return code_of(item)

    def item(self, code: int) -> Item | None:
        """The item that a code stands for, to show it: None for empty, and "true" for true."""
        if code == EMPTY:
            return None
        if code == TRUE:
            return "true" if self.true_item is None else self.true_item
        if code < FIRST_NUMBER:
            return self.symbols[code - FIRST_SYMBOL]
        return plain(number_of(int(code)))

    def with_timings(self, timings: Mapping[str, int]) -> Experiment:
        """The same experiment with some operator times replaced."""
        changed = {}
        for name, ms in timings.items():
            if not (0 <= ms <= LONGEST_TIME and ms == int(ms)):
                raise GemsError(
                    f"the time {name} must be a whole number of ms from 0 to {LONGEST_TIME:,}, "
                    f"not {ms}"
                )
            changed[choose(name, self.timings, "timing")] = int(ms)
        replaced = tuple(f"timings.{name}=" for name in changed)
        # A derived origin counts the overrides that came before it, so there none is dropped.
        replaced = () if self.origin.derived else replaced
        overrides = [text for text in self.origin.overrides if not text.startswith(replaced)]
        overrides += [f"timings.{name}={ms}" for name, ms in changed.items()]
        definition = self.definition.copy()
        definition["timings"] = definition.get("timings", {}) | changed
        if "fitted" in definition:
            definition["fitted"] = [name for name in definition["fitted"] if name not in changed]
        return replace(
            self,
            timings={**self.timings, **changed},
            fixed=self.fixed.union(changed),
            origin=replace(self.origin, overrides=tuple(overrides)),
            definition=definition,
        )

    @cached_property
    def _symbol_codes(self) -> dict[str, int]:
        return {symbol: code for code, symbol in enumerate(self.symbols, FIRST_SYMBOL)}

    def __repr__(self) -> str:
        changes = "".join(f", {text}" for text in self.origin.overrides)
        return f"<Experiment {self.name}, setting {self.origin.setting}{changes}>"


@dataclass(frozen=True, kw_only=True)
class LoadedContext(Context):
    """A model's experiment, by name and in full. A file gives the name alone."""

    loaded: Experiment = field(repr=False)
