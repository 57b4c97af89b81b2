"""Trials from the human data, where `shown` names the columns that were on screen."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from operator import itemgetter
from typing import TYPE_CHECKING

from gems_lang.errors import GemsError
from gems_lang.experiments.definition import Definition
from gems_lang.experiments.experiment import Condition, Experiment, Trial
from gems_lang.experiments.items import WITHHOLD, Item, plain
from gems_lang.experiments.keys import Mistake, choose
from gems_lang.experiments.trials.blocks import displays_of
from gems_lang.experiments.trials.classes import Shown, ToldApart, appearance, label
from gems_lang.experiments.trials.conditions import Levels
from gems_lang.experiments.trials.tables import CellReader

if TYPE_CHECKING:
    from gems_lang.experiments.people.records import Display

KEY = ("human", "data", "shown")

_UNKNOWN = -1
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

    @cache
    def items(name: str, cell: str, correct: int) -> tuple[Item, ...]:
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
        correct = _UNKNOWN if display.correct is None else codes[display.correct]
        shown = [
            items(name, display.cells[columns[name]][1], correct) if name in columns else ()
            for name in stimuli
        ]
        read.append((tuple(shown), correct))
    return read


def recorded_trials(displays: Sequence[Display], index: int, definition: Definition) -> list[Trial]:
    """A trial for each of one condition's displays. Few will need a label, so none has one."""
    remembered = (None,) * len(definition["stimuli"])
    pairs = zip(displays, read_displays(displays, definition), strict=True)
    return [Trial(index, shown, remembered, right, one.count, "") for one, (shown, right) in pairs]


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


def with_answers(
    trials: list[Trial],
    designed: Sequence[Trial],
    condition: Condition,
    definition: Definition,
    told_apart: ToldApart,
) -> list[Trial]:
    """The trials, each with its correct response: as the data say; or as for its class in the
    data or the design; or as its condition's level says; or as for trials of its pattern."""
    responses, stimuli = [*map(str, definition["responses"])], [*definition["stimuli"]]
    known = [one for one in trials if one.correct != _UNKNOWN]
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
    by_level = None if known else answer_by_level(condition.name, dict(condition.levels), responses)

    def answered(trial: Trial) -> Trial:
        alike = by_pattern.get(appearance(trial, _nothing), Counter())
        answers = (
            by_class.get(appearance(trial, told_apart))
            or (Counter([by_level]) if by_level else None)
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

    return [answered(one) if one.correct == _UNKNOWN else one for one in trials]


def answer_by_level(name: str, levels: Levels, responses: Sequence[str]) -> int | None:
    """The response that a condition's name or one of its levels spells, if there is just one."""
    named = {str(word).casefold() for word in (name, *levels.values())}
    found = [at for at, response in enumerate(responses, 1) if response.casefold() in named]
    return found[0] if len(found) == 1 else None


def _nothing(item: Item) -> bool:
    return False


def _answers(trials: Iterable[Trial], told_apart: ToldApart) -> dict[Hashable, Counter[int]]:
    found: dict[Hashable, Counter[int]] = defaultdict(Counter)
    for trial in trials:
        found[appearance(trial, told_apart)][trial.correct] += round(trial.weight) or 1
    return found


def completed(
    trials: list[Trial], designed: Sequence[Trial], definition: Definition
) -> list[Trial]:
    """The trials with the stimuli that have no column, such as a fixation cross, as designed."""
    recorded = {name.casefold() for name, _ in displays_of(definition)[0].cells}
    fixed = {}
    for at, name in enumerate(definition["stimuli"]):
        if name.casefold() not in recorded:
            if len(shown := {one.shown[at] for one in designed}) != 1:
                raise Mistake(f'name the column of every stimulus: add {name} = "COLUMN"', KEY)
            fixed[at] = shown.pop()
    if not fixed:
        return trials
    return [
        replace(one, shown=tuple(fixed.get(at, some) for at, some in enumerate(one.shown)))
        for one in trials
    ]


def refuse_blind(trials: Sequence[Trial], condition: str, definition: Definition) -> None:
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
