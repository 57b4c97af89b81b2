"""Trials from the human data, where `shown` names the columns that were on screen."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from operator import itemgetter

from gems_lang.errors import GemsError
from gems_lang.experiments.definition import Definition
from gems_lang.experiments.experiment import Condition, Experiment, Trial
from gems_lang.experiments.items import WITHHOLD, Item, plain
from gems_lang.experiments.keys import Mistake, choose
from gems_lang.experiments.people.records import UNKNOWN, Display
from gems_lang.experiments.trials.blocks import displays_of
from gems_lang.experiments.trials.classes import Shown, ToldApart, appearance, label
from gems_lang.experiments.trials.conditions import Levels, design
from gems_lang.experiments.trials.tables import CellReader

KEY = ("human", "data", "shown")

# People may beat what the displays allow by luck, but not by this much over this many trials.
_BEYOND_LUCK = 0.1
_ENOUGH_TRIALS = 200


def read_displays(displays: Sequence[Display], definition: Definition) -> list[tuple[Shown, int]]:
    """Each display's items, and the number of its correct response, which may be unknown yet."""
    reader, stimuli = CellReader(definition), definition["stimuli"]
    responses = [WITHHOLD, *map(str, definition["responses"])]
    words = [word for display in displays[:1] for word, _ in display.cells]
    columns = {choose(word, stimuli, "stimulus", (*KEY, word)): at for at, word in enumerate(words)}
    told = {one.correct for one in displays if one.correct is not None}
    codes = {word: responses.index(choose(word, responses, "response", KEY)) for word in told}
    is_signed = any("negative_for" in table for table in stimuli.values())
    by_level = answers_by_level(definition, design(definition)) if is_signed else {}

    @cache
    def items(name: str, cell: str, correct: int | None) -> tuple[Item, ...]:
        try:
            found = reader.items(name, cell)
        except GemsError as error:
            raise Mistake(error.cause, (*KEY, name)) from None
        if (word := stimuli[name].get("negative_for")) is None:
            return found
        negative = choose(word, responses, "response", ("stimuli", name, "negative_for"))
        return tuple(_signed(one, correct == responses.index(negative), name) for one in found)

    read = []
    for display in displays:
        correct = UNKNOWN if display.correct is None else codes[display.correct]
        due = by_level.get(display.condition) if display.correct is None else correct
        shown = [
            items(name, display.cells[columns[name]][1], due) if name in columns else ()
            for name in stimuli
        ]
        read.append((tuple(shown), correct))
    return read


def recorded_trials(
    displays: Sequence[Display],
    designed: Sequence[Trial],
    index: int,
    condition: Condition,
    definition: Definition,
    told_apart: ToldApart,
) -> list[Trial]:
    """A trial for each of one condition's displays. Few will need a label, so none has one."""
    read, remembered = read_displays(displays, definition), (None,) * len(definition["stimuli"])
    if fixed := _unrecorded(displays[0], designed, definition):
        read = [(tuple(fixed.get(*one) for one in enumerate(shown)), due) for shown, due in read]
    pairs = zip(displays, read, strict=True)
    trials = [Trial(index, shown, remembered, due, one.count, "") for one, (shown, due) in pairs]
    trials = _with_answers(trials, designed, condition, definition, told_apart)
    _refuse_blind(trials, condition.name, definition)
    return trials


def shown_items(experiment: Experiment) -> list[Shown]:
    """What each human trial showed, exactly, if the data say. Its class may be rounded."""
    definition = experiment.definition
    if not (displays := displays_of(definition)):
        return []
    read = read_displays(displays, definition)
    return [read[at][0] for at in definition["human"]["trials"].display.tolist()]


def _signed(item: Item, is_negative: bool, name: str) -> Item:
    if isinstance(item, str):
        raise Mistake(f"{item} is no number", ("stimuli", name, "negative_for"))
    return plain(-abs(item) if is_negative else abs(item))


def _with_answers(
    trials: list[Trial],
    designed: Sequence[Trial],
    condition: Condition,
    definition: Definition,
    told_apart: ToldApart,
) -> list[Trial]:
    """The trials, each with its correct response: as the data say; or as for its class in the
    data or the design; or as its condition's level says; or as for trials of its pattern."""
    responses, stimuli = [*map(str, definition["responses"])], [*definition["stimuli"]]
    known = [one for one in trials if one.correct != UNKNOWN]
    by_design = _answers(designed, told_apart)
    for trial in known if by_design else ():
        wanted = by_design.get(appearance(trial, told_apart))
        if wanted and trial.correct not in wanted:
            names = (WITHHOLD, *responses)
            raise Mistake(
                f"for “{label(stimuli, trial.shown)}” the data say that {names[trial.correct]} is "
                f"correct, and the trials say {names[next(iter(wanted))]}. "
                "Check which key is which response.",
                KEY,
            )
    if len(known) == len(trials):
        return trials
    by_class = _answers([*known, *designed], told_apart)
    by_pattern = _answers([*known, *designed], _nothing)
    cells = {} if known else {condition.name: dict(condition.levels)}
    by_level = Counter(answers_by_level(definition, cells).values())

    def answered(trial: Trial) -> Trial:
        alike = by_pattern.get(appearance(trial, _nothing), Counter())
        answers = (
            by_class.get(appearance(trial, told_apart))
            or by_level
            or (alike if known or len(alike) == 1 else None)
        )
        if not answers:
            raise Mistake(
                f"nothing says which response is correct for “{label(stimuli, trial.shown)}”. "
                "Under [human.data], "
                'name its column (correct_response = "COLUMN"), or both response and correct, '
                f'with keys = {{ {responses[0]} = "KEY", … }} if its cells are not the responses\' '
                f"names; or add a factor whose levels are the responses: {', '.join(responses)}.",
                KEY,
            )
        return replace(trial, correct=answers.most_common(1)[0][0])

    return [answered(one) if one.correct == UNKNOWN else one for one in trials]


def answers_by_level(definition: Definition, cells: Mapping[str, Levels]) -> dict[str, int]:
    """The response that a condition's name or one of its levels spells, where there is just one."""
    numbers = {str(name).casefold(): at for at, name in enumerate(definition["responses"], 1)}
    spelt = {
        name: {str(word).casefold() for word in (name, *levels.values())} & numbers.keys()
        for name, levels in cells.items()
    }
    return {name: numbers[min(words)] for name, words in spelt.items() if len(words) == 1}


def _nothing(item: Item) -> bool:
    return False


def _answers(trials: Iterable[Trial], told_apart: ToldApart) -> dict[Hashable, Counter[int]]:
    found: dict[Hashable, Counter[int]] = defaultdict(Counter)
    for trial in trials:
        found[appearance(trial, told_apart)][trial.correct] += round(trial.weight) or 1
    return found


def _unrecorded(
    display: Display, designed: Sequence[Trial], definition: Definition
) -> dict[int, tuple[Item, ...]]:
    """What the design shows at each stimulus that has no column, such as a fixation cross."""
    recorded = {name.casefold() for name, _ in display.cells}
    fixed = {}
    for at, name in enumerate(definition["stimuli"]):
        if name.casefold() not in recorded:
            if len(shown := {one.shown[at] for one in designed}) != 1:
                raise Mistake(f'name the column of every stimulus: add {name} = "COLUMN"', KEY)
            fixed[at] = shown.pop()
    return fixed


def _refuse_blind(trials: Sequence[Trial], condition: str, definition: Definition) -> None:
    """Refuse displays that leave out what people went by, since no model could do as they did."""
    counts: dict[tuple[Shown, int], float] = defaultdict(float)
    for trial in trials:
        counts[trial.shown, trial.correct] += trial.weight
    likeliest = {shown: count for (shown, _), count in sorted(counts.items(), key=itemgetter(1))}
    total = sum(counts.values())
    best = sum(likeliest.values()) / total
    people = definition["human"]["trials"]
    scores = people.correct[people.condition == people.conditions.index(condition)]
    accuracy = float((scores == 1).mean())
    if total >= _ENOUGH_TRIALS and accuracy > best + _BEYOND_LUCK:
        raise Mistake(
            f"in condition {condition} people are right on {accuracy:.0%} of trials, but what is "
            f"shown allows {best:.0%} at most: equal displays need different responses. Add the "
            "missing column. If a number's sign is missing, give its stimulus "
            f'negative_for = "{definition["responses"][0]}": it is then negative when that '
            "response is correct.",
            KEY,
        )
