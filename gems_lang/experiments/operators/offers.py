"""The operators that follow from a task's stimuli and responses, so that its file needs none."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from gems_lang.experiments.definition import OperatorTable
from gems_lang.experiments.effects import MOST_THRESHOLDS
from gems_lang.experiments.experiment import MECHANISM_TIMES, Condition, Likeness, Stimulus
from gems_lang.experiments.items import Item
from gems_lang.experiments.limits import MOST_SLOTS
from gems_lang.experiments.operators.names import spelled
from gems_lang.experiments.trials.possibilities import Possibility

Offer = tuple[str, OperatorTable]
Kind = frozenset[Item]

_USUAL_SCAN = 30
_MOST_KINDS = 8
# A number drives a race if one criterion sorts this share of the kinds of trial rightly.
_TELLING = 0.75
_WORD = re.compile(r"[^\W_]+(-[^\W_]+)*")


@dataclass(frozen=True)
class TaskOutline:
    """What can be on screen, and what is then correct. `sets` are the named sets of items."""

    stimuli: tuple[Stimulus, ...]
    responses: tuple[str, ...]
    conditions: tuple[Condition, ...]
    trials: Sequence[Possibility]
    sets: Mapping[str, Sequence[Item]]
    likeness: Likeness | None

    def timings(self) -> dict[str, int]:
        """The times that the mechanisms add. Those that start at 0 are off until fitted."""
        return dict.fromkeys(MECHANISM_TIMES, 0) | ({"scan": _USUAL_SCAN} if self._lists else {})

    def slots_needed(self) -> int:
        """Room in STM for any list that comes before the last stimulus, and one more item."""
        first = self.conditions[0].windows
        earlier = [index for index in self._lists if first[index][0] < max(first)[0]]
        lengths = (len(trial.shown[index]) for trial in self.trials for index in earlier)
        return min(MOST_SLOTS, 1 + max(lengths, default=0))

    def offers(self) -> dict[str, OperatorTable]:
        """The operators by name, as a file would declare them."""
        races, tests = list(self._races()), list(self._tests())
        offers = [
            *self._waits(),
            *self._mappings(),
            *self._places(),
            *self._loops(),
            *races,
            *tests,
        ]
        if tests and (races or self.likeness):
            for level in range(1, min(MOST_THRESHOLDS, len(tests)) + 1):
                offers.append(
                    (f"SET-THRESHOLD-{level}", {"effect": "set-threshold", "level": level})
                )
        return dict(offers)

    @cached_property
    def _lists(self) -> list[int]:
        return [index for index, one in enumerate(self.stimuli) if one.is_list]

    @cached_property
    def _singles(self) -> dict[str, int]:
        return {one.name: index for index, one in enumerate(self.stimuli) if not one.is_list}

    @cached_property
    def _answers(self) -> list[dict[Item, set[int]]]:
        """For each stimulus, the responses that can be correct while each item is there."""
        answers: list[dict[Item, set[int]]] = [defaultdict(set) for _ in self.stimuli]
        for trial in self.trials:
            for own, kinds in zip(answers, trial.shown, strict=True):
                for item in itertools.chain(*set(kinds)):
                    own[item].add(trial.correct)
        return [dict(sorted(own.items(), key=lambda pair: str(pair[0]))) for own in answers]

    def _named(self, names: Sequence[str]) -> dict[str, Item]:
        """The shown items that spell one of these names, with that name."""
        known = {name.casefold(): name for name in names}
        items = (str(item) for own in self._answers for item in own)
        return {item: known[item.casefold()] for item in items if item.casefold() in known}

    def _waits(self) -> Iterator[Offer]:
        for one in self.stimuli:
            yield f"WAIT-FOR-{spelled(one.name)}", {"effect": "wait-for", "stimulus": one.name}

    @cached_property
    def _rule(self) -> dict[Item, int]:
        """Each item's response, where a stimulus settles the answer by itself."""
        rule: dict[Item, int] = {}
        for own in (self._answers[index] for index in self._singles.values()):
            if all(len(one) == 1 for one in own.values()) and len(set().union(*own.values())) > 1:
                rule = {item: min(answer) for item, answer in own.items()} | rule
        return {item: answer for item, answer in rule.items() if answer}

    def _mappings(self) -> Iterator[Offer]:
        named = self._named(self.responses)
        rule: dict[str, Item] = {
            str(item): self.responses[answer - 1] for item, answer in self._rule.items()
        }
        agree = all(named.get(item, response) == response for item, response in rule.items())
        if named or rule:
            mapping = rule | named if agree else named
            yield "RESPOND-WITH", {"effect": "respond-with", "mapping": mapping}
        if not agree:
            words = "prepare the response that the rule gives the attended item"
            yield (
                "RESPOND-BY-RULE",
                {"effect": "respond-with", "mapping": rule, "description": words},
            )
        if not all(trial.correct for trial in self.trials):
            yield "WITHHOLD", {"effect": "withhold"}
        if places := self._named(list(self._singles)):
            yield "LOOK-THERE", {"effect": "look-there", "mapping": places}

    def _places(self) -> Iterator[Offer]:
        """Operators for stimuli that are places to choose among."""
        keyed = self._places_with_keys()
        together: dict[object, list[str]] = defaultdict(list)
        for name, index in self._singles.items():
            together[tuple(one.windows[index][0] for one in self.conditions)].append(name)
        for names in together.values():
            names = [n for n in names if not all(t.shown[self._singles[n]] for t in self.trials)]
            counts = {sum(bool(t.shown[self._singles[n]]) for n in names) for t in self.trials}
            if len(names) > 1 and max(counts) == 1:
                yield "LOOK-AT-ONSET", {"effect": "look-at-onset", "stimuli": names}
                if keyed.keys() >= set(names):
                    yield "RESPOND-HERE", {"effect": "respond-here", "mapping": keyed}
                return
        if len(keyed) > (1 if self.likeness else 2):
            for effect in ("race-to-likest", "race-to-unlikest"):
                yield spelled(effect), {"effect": effect, "mapping": keyed}

    def _places_with_keys(self) -> dict[str, Item]:
        """Each place's response: the one of its name, or that which is right when it is filled."""
        keyed: dict[str, Item] = {}
        for name, index in self._singles.items():
            answers = set().union(*self._answers[index].values())
            if same := [one for one in self.responses if one.casefold() == name.casefold()]:
                keyed[name] = same[0]
            elif len(answers) == 1 and 0 not in answers:
                keyed[name] = self.responses[min(answers) - 1]
        return keyed

    def _loops(self) -> Iterator[Offer]:
        for name in (self.stimuli[index].name for index in self._lists):
            yield f"SEARCH-{spelled(name)}", {"effect": "search", "stimulus": name}
        for effect in ("scan-all", "scan-to-match", "scan-from-first") if self._lists else ():
            yield spelled(effect), {"effect": effect, "item_time": "scan"}
        if self._lists:
            words = "match the attended item against all of STM at once"
            yield "SCAN-AT-ONCE", {"effect": "scan-all", "item_time": 0, "description": words}

    @cached_property
    def _numbers(self) -> dict[int, list[tuple[float, int]]]:
        """For each stimulus that shows only numbers, each with a response that can be correct."""
        numbers = {}
        for index in self._singles.values():
            own = self._answers[index]
            if len(own) > 1 and not any(isinstance(item, str) for item in own):
                numbers[index] = [(float(item), answer) for item in own for answer in own[item]]
        return numbers

    @cached_property
    def _criteria(self) -> dict[int, tuple[float, tuple[int, ...]]]:
        """The stimuli whose number tells which of two responses is right, with its criterion."""
        found = {index: _criterion(pairs) for index, pairs in self._numbers.items()}
        return {index: one for index, one in found.items() if one}

    @cached_property
    def _compared(self) -> dict[tuple[int, int], tuple[int, ...]]:
        """The pairs of stimuli whose difference tells which of two responses is right."""
        compared = {}
        for pair in itertools.combinations(self._numbers, 2):
            gaps = set()
            for trial in self.trials:
                both = [item for index in pair for kind in trial.shown[index] for item in kind]
                if len(both) == 2:
                    gaps.add((float(both[0]) - float(both[1]), trial.correct))
            if found := _criterion(list(gaps)):
                compared[pair] = found[1]
        return compared

    def _races(self) -> Iterator[Offer]:
        def either_way(effect: str, pair: Sequence[int], more: OperatorTable) -> Iterator[Offer]:
            for order in (pair, pair[::-1]):
                names = [self.responses[one - 1] for one in order]
                name = spelled(f"{effect}-{'-'.join(names)}")
                yield name, more | {"effect": effect, "responses": [*names]}

        seen: dict[tuple[int, ...], float] = {}
        for index, (criterion, pair) in self._criteria.items():
            own = seen.setdefault(pair, criterion) != criterion
            for name, table in either_way("race", pair, {"criterion": criterion}):
                yield f"{name}-BY-{spelled(self.stimuli[index].name)}" if own else name, table
        for pair in self._compared.values():
            yield from either_way("race-two", pair, {})
            yield "GREATER-1-2", {"effect": "greater", "slots": [1, 2]}
            yield "GREATER-2-1", {"effect": "greater", "slots": [2, 1]}
        if self.likeness and len(self.responses) == 2 and len(self._places_with_keys()) < 2:
            likest = max((x for row in self.likeness.values for x in row if x < 1), default=0)
            yield from either_way("race-alike", (1, 2), {"criterion": (1 + likest) / 2})

    def _tests(self) -> Iterator[Offer]:
        for index in self._lists:
            own, name = self._answers[index], self.stimuli[index].name
            for answer in range(1, len(self.responses) + 1):
                targets = frozenset(item for item in own if own[item] == {answer})
                if targets and len(targets) < len(own) and not self._recurs(index, targets):
                    word, items = self._word(targets, f"{name}-{answer}"), sorted(targets, key=str)
                    yield f"IS-{word}", {"effect": "is-item", "items": items}
                    yield f"SPOT-{word}", {"effect": "spot", "stimulus": name, "items": items}
        raced = {*self._criteria, *itertools.chain(*self._compared)}
        for name, index in self._singles.items():
            found = {kind for trial in self.trials for kind in trial.shown[index]}
            kinds = sorted(found, key=lambda kind: sorted(map(str, kind)))
            varies = len(kinds) > 1 or not all(trial.shown[index] for trial in self.trials)
            if index in raced or not varies or len(kinds) > _MOST_KINDS:
                continue
            for number, kind in enumerate(kinds, 1):
                if not self._recurs(index, kind):
                    table: OperatorTable = {"effect": "is-item", "items": sorted(kind, key=str)}
                    yield f"IS-{self._word(kind, f'{name}-{number}')}", table

    def _recurs(self, stimulus: int, kind: Kind) -> bool:
        """Whether these items are there to be matched with another stimulus's, and name nothing."""
        if set(map(str, kind)) <= {*self._named([*self.responses, *self._singles])}:
            return False
        others = [
            index
            for index, own in enumerate(self._answers)
            if index != stimulus and kind & own.keys()
        ]
        windows = self.conditions[0].windows
        apart = any(windows[i][0] != windows[stimulus][0] or i in self._lists for i in others)
        return not kind <= self._rule.keys() and (apart or (len(kind) > 1 and bool(others)))

    def _word(self, kind: Kind, fallback: str) -> str:
        """What an operator's name calls some items."""
        names = [name for name, items in self.sets.items() if set(items) == kind]
        word = str(min(kind)) if len(kind) == 1 else names[0] if names else fallback
        is_plain = _WORD.fullmatch(spelled(word)) and not self._differs_by_case(word)
        return spelled(word if is_plain else fallback)

    def _differs_by_case(self, word: str) -> bool:
        items = (str(item) for own in self._answers for item in own)
        return any(item != word and spelled(item) == spelled(word) for item in items)


def _criterion(pairs: list[tuple[float, int]]) -> tuple[float, tuple[int, ...]] | None:
    """The number that best parts two responses, and those responses in their own order."""
    answers = tuple(sorted({answer for _, answer in pairs}))
    if len(answers) != 2 or 0 in answers:
        return None
    low, high = sorted(([x for x, own in pairs if own == one] for one in answers), key=fmean)
    ends = (max(low), min(high)) if max(low) <= min(high) else (fmean(low), fmean(high))
    criterion = sum(ends) / 2
    right = sum(x <= criterion for x in low) + sum(x >= criterion for x in high)
    is_telling = right >= _TELLING * len(pairs) and fmean(low) < fmean(high)
    return (criterion, answers) if is_telling else None
