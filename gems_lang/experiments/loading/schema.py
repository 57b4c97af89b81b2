"""The keys of an experiment file and the values that they take."""

from typing import Annotated, Literal, NotRequired

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from gems_lang.experiments import limits
from gems_lang.experiments.effects import MOST_THRESHOLDS
from gems_lang.experiments.model import Measure, Objective

Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e15, le=1e15)]
Amount = Annotated[float, Field(allow_inf_nan=False, ge=0, le=1e15)]
Positive = Annotated[float, Field(allow_inf_nan=False, ge=1e-9, le=1e15)]
Share = Annotated[float, Field(allow_inf_nan=False, ge=0, le=1)]
Ms = Annotated[int, Field(ge=0, le=limits.LONGEST_TIME)]
Slot = Annotated[int, Field(ge=1, le=limits.MOST_SLOTS)]
Word = Annotated[str, Field(min_length=1)]
TimingName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*$")]
Item = Word | Number
Items = Annotated[list[Item], Field(min_length=1, max_length=limits.MOST_ITEMS)]
Cell = str | Number | list[Item]
Words = Word | Annotated[list[Word], Field(min_length=1)]
Time = Ms | Word


class Window(TypedDict, total=False):
    onset: Time
    after: Word
    gap: Time
    duration: Time


class Stimulus(Window, total=False):
    label: Word
    list: bool
    negative_for: Item


class Clock(TypedDict, total=False):
    origin: Time
    response_opens: Time
    deadline: Time
    limit: Time


class Condition(Clock, total=False):
    stimuli: dict[str, Window]
    weight: Positive


Draw = TypedDict("Draw", {"from": Word | Items, "count": Time, "repeats": bool}, total=False)


class Block(TypedDict, total=False):
    when: dict[str, Item | Items]
    draw: dict[str, Word | Items | Draw]
    show: dict[str, Cell]
    shuffle: list[Word]
    correct: Item
    weight: Positive


class Operator(TypedDict, total=False):
    effect: Word
    time: Time
    description: str
    stimulus: Word
    response: Item
    slots: Slot | list[Slot]
    items: Item | Items
    mapping: dict[str, Item]
    stimuli: list[Word]
    responses: Annotated[list[Item], Field(min_length=2, max_length=2)]
    criterion: Number
    level: Annotated[int, Field(ge=1, le=MOST_THRESHOLDS)]
    item_time: Time
    python: Annotated[str, Field(pattern=r"^.+:\w+$")]
    reads: Word | list[Word | Slot]
    tells_items_apart: bool
    source: str
    given: bool


class Noise(TypedDict, total=False):
    missed: Words
    confused: Words
    forgotten: Words
    probability: Share
    together: bool
    matrix: dict[str, dict[str, Share]]
    neighbours: Items
    rate: Share
    step: Annotated[int, Field(ge=1, le=limits.LONGEST_TIME)]
    until: Ms
    when: dict[str, Item | Items]


class Figures(TypedDict, total=False):
    accuracy: Share
    response_time: Annotated[float, Field(allow_inf_nan=False, ge=0, le=limits.LONGEST_TIME)]
    accuracy_error: Share
    response_time_error: Amount


Values = str | bool | Number | list[str | bool | Number]


class Data(TypedDict, total=False):
    file: Words
    sheet: Words
    columns: list[str]
    participant: Words
    condition: Word | dict[str, Word]
    levels: dict[str, Values]
    shown: dict[str, Words]
    correct: Word
    codes: dict[str, Values]
    response: Word
    correct_response: Word
    keys: dict[str, Values]
    response_time: Word
    unit: Literal["ms", "s"]
    decimal: Literal[".", ","]
    press: Literal["first", "last"]
    timeout: Values
    keep: dict[str, Values]
    drop: dict[str, Values]
    trim: Annotated[list[Amount], Field(min_length=2, max_length=2)]
    trim_sd: Positive
    exclude: Values
    min_accuracy: Share


class Rows(TypedDict):
    read: int
    dropped: dict[str, int]


class Human(Figures, total=False):
    conditions: dict[str, Figures]
    data: Data
    statistic: Literal["mean", "median"]
    correct_only: bool
    credit: str
    illustrative: bool
    trials: object
    rows: Rows


class Effect(TypedDict, total=False):
    measure: Measure
    difference: Annotated[list[Item], Field(min_length=2, max_length=2)]
    slope: Word
    weights: dict[str, Number]
    tolerance: Positive
    margin: Positive
    at_most: Positive


class Fitness(TypedDict, total=False):
    objective: Objective
    accuracy: Amount
    time: Amount
    size: Amount
    pattern: Amount
    time_scale: Positive
    size_target: Annotated[int, Field(ge=0, le=100_000)]
    size_scale: Positive
    good: Amount
    patterns: list[Measure]


class Likeness(TypedDict, total=False):
    pictures: Word
    model: Word
    layer: Word
    table: Word
    scale: Annotated[list[Number], Field(min_length=2, max_length=2)]
    source: str
    items: Annotated[list[Item], Field(min_length=2, max_length=limits.MOST_PICTURES)]
    values: list[list[Share]]
    thumbnails: dict[str, Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]*=*$")]]


class Search(TypedDict, total=False):
    include: list[Word]
    exclude: list[Word]
    grammar: Word
    grammar_text: str
    max_size: Annotated[int, Field(ge=1, le=10_000)]


@with_config(ConfigDict(extra="forbid", strict=True))
class Definition(Clock, total=False):
    name: Word
    description: str
    responses: Annotated[list[Word | int], Field(min_length=1, max_length=limits.MOST_RESPONSES)]
    stimuli: Annotated[dict[Word, Stimulus], Field(min_length=1, max_length=limits.MOST_STIMULI)]
    items: dict[str, Items]
    true_item: Item
    factors: dict[Word, Items]
    pool: list[Word]
    conditions: Annotated[dict[Word, Condition], Field(max_length=limits.MOST_CONDITIONS)]
    keep: Annotated[list[Word], Field(min_length=1)]
    trials: Annotated[list[Block], Field(max_length=limits.MOST_TRIALS)]
    table: Word | Annotated[list[dict[str, Cell]], Field(max_length=limits.MOST_TRIALS)]
    fold: bool
    most_classes: Annotated[int, Field(ge=1, le=limits.MOST_TRIALS)]
    noise: dict[str, Noise]
    likeness: Likeness
    fitted: list[Word]
    stm_slots: Slot
    timings: dict[TimingName, Ms]
    operators: dict[str, Operator]
    human: Human
    effects: dict[str, Effect]
    fitness: Fitness
    search: Search


@with_config(ConfigDict(strict=True))
class Saved(TypedDict):
    format: int
    experiment: str
    setting: str
    overrides: list[str]
    settings: list[str]
    definition: dict[str, object]
    derived: NotRequired[list[str]]
