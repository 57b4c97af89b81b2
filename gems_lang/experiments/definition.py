"""The definition of an experiment: the keys of its file, and the values that they take.

A loaded experiment's definition also holds the content of every file that it names. Pydantic
checks users' values against these types; bundled experiments start without loading it.
"""

from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from gems_lang.experiments import limits
from gems_lang.experiments.effects import MOST_THRESHOLDS

if TYPE_CHECKING:
    from gems_lang.experiments.people.records import HumanTrials
else:
    # They check themselves as they are restored, and need NumPy.
    HumanTrials = object


class Within:
    """Limits on a value, in the words of Pydantic's `Field`."""

    def __init__(self, **limits: Any) -> None:
        self.limits = limits

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import Field

        finite: dict[str, Any] = {"allow_inf_nan": False} if source is float else {}
        return handler.generate_schema(Annotated[source, Field(**self.limits | finite)])


Objective = Literal["papers", "evidence"]
Measure = Literal["accuracy", "response_time"]

Number = Annotated[float, Within(ge=-1e15, le=1e15)]
Amount = Annotated[float, Within(ge=0, le=1e15)]
Positive = Annotated[float, Within(ge=1e-9, le=1e15)]
Share = Annotated[float, Within(ge=0, le=1)]
Ms = Annotated[int, Within(ge=0, le=limits.LONGEST_TIME)]
Slot = Annotated[int, Within(ge=1, le=limits.MOST_SLOTS)]
Word = Annotated[str, Within(min_length=1)]
TimingName = Annotated[str, Within(pattern=r"^[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*$")]
Whole = Annotated[int, Within(ge=-(10**15), le=10**15)]
Item = Word | Whole | Number
Items = Annotated[list[Item], Within(min_length=1, max_length=limits.MOST_ITEMS)]
Cell = str | Whole | Number | list[Item]
Row = dict[str, Cell]
Words = Word | Annotated[list[Word], Within(min_length=1)]
Time = Ms | Word


class WindowTable(TypedDict, total=False):
    onset: Time
    after: Word
    gap: Time
    duration: Time


class StimulusTable(WindowTable, total=False):
    label: Word
    list: bool
    negative_for: Item


class ClockTable(TypedDict, total=False):
    origin: Time
    response_opens: Time
    deadline: Time
    limit: Time


class ConditionTable(ClockTable, total=False):
    stimuli: dict[str, WindowTable]
    weight: Positive


DrawTable = TypedDict(
    "DrawTable", {"from": Word | Items, "count": Time, "repeats": bool}, total=False
)


class TrialsTable(TypedDict, total=False):
    when: dict[str, Item | Items]
    draw: dict[str, Word | Items | DrawTable]
    show: dict[str, Cell]
    shuffle: list[Word]
    correct: Item
    weight: Positive


class OperatorTable(TypedDict, total=False):
    effect: Word
    time: Time
    description: str
    stimulus: Word
    response: Item
    slots: Slot | list[Slot]
    items: Item | Items
    mapping: dict[str, Item]
    stimuli: list[Word]
    responses: Annotated[list[Item], Within(min_length=2, max_length=2)]
    criterion: Number
    level: Annotated[int, Within(ge=1, le=MOST_THRESHOLDS)]
    item_time: Time
    python: Annotated[str, Within(pattern=r"^.+:\w+$")]
    reads: Word | list[Word | Slot]
    tells_items_apart: bool
    source: str
    given: bool


class NoiseTable(TypedDict, total=False):
    missed: Words
    confused: Words
    forgotten: Words
    probability: Share
    together: bool
    matrix: dict[str, dict[str, Share]]
    neighbours: Items
    rate: Share
    step: Annotated[int, Within(ge=1, le=limits.LONGEST_TIME)]
    until: Ms
    when: dict[str, Item | Items]


class FiguresTable(TypedDict, total=False):
    accuracy: Share
    response_time: Annotated[float, Within(ge=0, le=limits.LONGEST_TIME)]
    accuracy_error: Share
    response_time_error: Amount


Value = str | bool | Whole | Number
Values = Value | list[Value]


class DataTable(TypedDict, total=False):
    file: Words
    sheet: Words
    columns: list[str]
    participant: Words
    condition: Word | dict[str, Word]
    levels: dict[str, Values]
    shown: dict[str, Words]
    items: dict[str, dict[str, Values]]
    correct: Words
    codes: dict[str, Values]
    response: Words
    correct_response: Words
    keys: dict[str, Values]
    response_time: Words
    unit: Literal["ms", "s"]
    decimal: Literal[".", ","]
    press: Literal["first", "last"]
    timeout: Values
    keep: dict[str, Values]
    drop: dict[str, Values]
    trim: Annotated[list[Amount], Within(min_length=2, max_length=2)]
    trim_sd: Positive
    exclude: Values
    min_accuracy: Share


class RowCounts(TypedDict):
    read: int
    dropped: dict[str, int]


class HumanTable(FiguresTable, total=False):
    conditions: dict[str, FiguresTable]
    data: DataTable
    statistic: Literal["mean", "median"]
    correct_only: bool
    credit: str
    illustrative: bool
    trials: HumanTrials
    rows: RowCounts


class EffectTable(TypedDict, total=False):
    measure: Measure
    difference: Annotated[list[Item], Within(min_length=2, max_length=2)]
    slope: Word
    weights: dict[str, Number]
    tolerance: Positive
    margin: Positive
    at_most: Positive


class FitnessTable(TypedDict, total=False):
    objective: Objective
    accuracy: Amount
    time: Amount
    size: Amount
    time_scale: Positive
    size_target: Annotated[int, Within(ge=0, le=100_000)]
    size_scale: Positive
    good: Amount
    time_omissions: bool


class LikenessTable(TypedDict, total=False):
    pictures: Word
    model: Word
    layer: Word
    table: Word
    scale: Annotated[list[Number], Within(min_length=2, max_length=2)]
    source: str
    items: Annotated[list[Item], Within(min_length=2, max_length=limits.MOST_PICTURES)]
    values: list[list[Share]]
    thumbnails: dict[str, Annotated[str, Within(pattern=r"^[A-Za-z0-9+/]*=*$")]]


class SearchTable(TypedDict, total=False):
    include: list[Word]
    exclude: list[Word]
    grammar: Word
    grammar_text: str
    max_size: Annotated[int, Within(ge=1, le=10_000)]


class Definition(ClockTable, total=False):
    name: Word
    description: str
    responses: Annotated[list[Word | int], Within(min_length=1, max_length=limits.MOST_RESPONSES)]
    stimuli: Annotated[
        dict[Word, StimulusTable], Within(min_length=1, max_length=limits.MOST_STIMULI)
    ]
    items: dict[str, Items]
    true_item: Item
    factors: dict[Word, Items]
    pool: list[Word]
    conditions: Annotated[dict[Word, ConditionTable], Within(max_length=limits.MOST_CONDITIONS)]
    keep: Annotated[list[Word], Within(min_length=1)]
    trials: Annotated[list[TrialsTable], Within(max_length=limits.MOST_TRIALS)]
    table: Word | Annotated[list[Row], Within(max_length=limits.MOST_TRIALS)]
    fold: bool
    most_classes: Annotated[int, Within(ge=1, le=limits.MOST_TRIALS)]
    noise: dict[str, NoiseTable]
    likeness: LikenessTable
    fitted: list[Word]
    stm_slots: Slot
    timings: dict[TimingName, Ms]
    operators: dict[str, OperatorTable]
    human: HumanTable
    effects: dict[str, EffectTable]
    fitness: FitnessTable
    search: SearchTable


class Saved(TypedDict):
    format: int
    experiment: str
    setting: str
    overrides: list[str]
    settings: list[str]
    definition: dict[str, Any]
    derived: NotRequired[list[str]]
