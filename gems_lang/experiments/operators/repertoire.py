"""An experiment's own operators: those made from its stimuli, responses and slots, and those
that its file declares."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from gems_lang.experiments import effects
from gems_lang.experiments.definition import OperatorTable
from gems_lang.experiments.experiment import Operator, Stimulus, Time
from gems_lang.experiments.items import Item, plain, written
from gems_lang.experiments.keys import (
    Key,
    Mistake,
    as_list,
    choose,
    refuse_others,
    refuse_repeats,
    required,
)
from gems_lang.experiments.operators.custom import python_operator
from gems_lang.experiments.operators.names import family_member, spelled

_NAME = re.compile(r"[^\W\d_][^\W_]*(-[^\W_]+)*")
_RESERVED = re.compile(r"PROG(N|\d+)|(WAIT|DOTIMES)(-\d+)?|QUOTE")

_DECLARABLE = {one.name: code for code, one in enumerate(effects.EFFECTS) if one.declarable}


@dataclass(frozen=True)
class Repertoire:
    """What an experiment's operators can refer to."""

    stimuli: tuple[Stimulus, ...]
    responses: tuple[str, ...]
    stm_slots: int
    timings: Mapping[str, int]

    def operators(
        self,
        declared: Mapping[str, OperatorTable],
        given: Mapping[str, Operator],
        offered: Mapping[str, OperatorTable],
    ) -> dict[str, Operator]:
        """All operators by name. `given` are Python operators that are loaded already, and
        `offered` declares those that follow from the task."""
        refuse_repeats((spelled(one.name) for one in self.stimuli), ("stimuli",))
        refuse_repeats(map(spelled, self.responses), ("responses",))
        refuse_repeats(map(spelled, declared), ("operators",))
        entries = {name: (table, key) for name, table, key in self._standard()}
        entries = entries | {n: (t, ()) for n, t in offered.items() if n not in entries}
        for word, table in declared.items():
            name = spelled(word)
            is_whole = table.keys() & {"effect", "python", "given"} or name not in entries
            entries[name] = (table if is_whole else entries[name][0] | table), ("operators", word)
        return {
            name: self._operator(name, table, key, given.get(name))
            for name, (table, key) in entries.items()
        }

    def _standard(self) -> Iterator[tuple[str, OperatorTable, Key]]:
        for one in self.stimuli:
            prefix, effect = ("FOR-EACH", "for-each") if one.is_list else ("INPUT", "look")
            table: OperatorTable = {"effect": effect, "stimulus": one.name}
            yield f"{prefix}-{spelled(one.name)}", table, ("stimuli", one.name)
        for name in self.responses:
            table = {"effect": "respond", "response": name}
            yield f"RESPOND-{spelled(name)}", table, ("responses",)
        slots = range(1, self.stm_slots + 1)
        yield "PUT-STM", {"effect": "store"}, ()
        for slot in slots:
            yield f"ACCESS-STM-{slot}", {"effect": "recall", "slots": [slot]}, ()
        for first, second in itertools.combinations(slots, 2):
            yield f"COMPARE-{first}-{second}", {"effect": "compare", "slots": [first, second]}, ()
        yield "NIL", {"effect": "clear"}, ()

    def _operator(
        self, name: str, table: OperatorTable, key: Key, given: Operator | None
    ) -> Operator:
        if not _NAME.fullmatch(name):
            raise Mistake(
                f"{name} cannot name an operator. Use letters, digits and single hyphens.", key
            )
        if _RESERVED.fullmatch(name) or family_member(name, (*self.timings,)):
            raise Mistake(f"{name} is part of the language. Choose another name.", key)
        if table.keys() & {"python", "given"}:
            found = python_operator(name, table, key, given)
            self._check_slots([slot for slot in found.slots if slot], (*key, "reads"))
            return replace(found, time=self._time(found.time, (*key, "time")))
        word = choose(required(table, "effect", key, '"is-item"'), _DECLARABLE, "effect", key)
        code = _DECLARABLE[word]
        effect = effects.EFFECTS[code]
        refuse_others(table, ("effect", "time", "description", *effect.takes), key, word)
        time = self._time(table.get("time", effect.time), (*key, "time"))
        # A race counts its own ms as items.
        fields: dict[str, Any] = {"slots": (1,) * effect.slots, "item_time": 1}
        fields = fields if code in effects.RACES else {}
        for parameter in effect.takes:
            fields |= self._parameter(parameter, code, table, key)
        if code == effects.SPOT:
            fields["mapping"] = tuple((item, fields["stimulus"]) for item, _ in fields["mapping"])
        found = Operator(name, code, time, int(effect.has_children), **fields)
        return replace(found, description=table.get("description") or self._phrase(found))

    def _parameter(self, name: str, code: int, table: OperatorTable, key: Key) -> dict[str, Any]:
        at, effect = (*key, name), effects.EFFECTS[code]
        names = [one.name for one in self.stimuli]
        if name == "stimulus":
            stimulus = choose(required(table, name, key, f'"{names[0]}"'), names, name, at)
            if code == effects.LOOK and stimulus not in self._singles:
                raise Mistake(f"{stimulus} is a list. Use the effect for-each.", at)
            return {name: names.index(stimulus)}
        if name == "stimuli":
            places = [self._place(one, at) for one in table.get("stimuli", self._singles)]
            return {"places": tuple((place, place) for place in places)}
        if name == "response":
            return {name: self._response(required(table, name, key, f'"{self.responses[0]}"'), at)}
        if name == "responses":
            pair = tuple(
                self._response(one, at) for one in table.get("responses", self.responses[:2])
            )
            if len(set(pair)) != 2:
                raise Mistake("a race needs two different responses", at)
            return {name: pair}
        if name == "criterion":
            return {name: float(table.get("criterion", 0.5 if code == effects.RACE_ALIKE else 0))}
        if name == "level":
            return {"count": required(table, name, key, "2") - 1}
        if name == "item_time":
            return {name: self._time(table.get("item_time", effect.item_time), at)}
        if name == "items":
            items = as_list(required(table, name, key, '["probe"]'))
            return {"mapping": tuple((plain(item), 1) for item in items)}
        if name == "slots":
            slots = as_list(table.get("slots", [1, 2][: effect.slots]))
            if len(slots) != effect.slots:
                raise Mistake(f"give {effect.slots} slots, as in {[1, 2][: effect.slots]}", at)
            self._check_slots(slots, at)
            return {name: tuple(slots)}
        return self._mapping(code, table.get("mapping"), at)

    def _mapping(self, code: int, table: Mapping[str, Item] | None, key: Key) -> dict[str, Any]:
        """Where each item or place leads: by default, to the stimulus or response of its name."""
        if code in (effects.LOOK_THERE, effects.RESPOND_WITH):
            is_look = code == effects.LOOK_THERE
            goal = self._place if is_look else self._response
            if table is None:
                table = {name: name for name in (self._singles if is_look else self.responses)}
            return {"mapping": tuple((written(a), goal(b, (*key, a))) for a, b in table.items())}
        table = table or {name: name for name in self._singles if name in self.responses}
        if not table:
            example = f'{next(iter(self._singles), "left")} = "{self.responses[0]}"'
            raise Mistake(f"say which response each place has, as in {{ {example} }}", key)
        places = [(self._place(a, key), self._response(b, key)) for a, b in table.items()]
        return {"places": tuple(places)}

    @property
    def _singles(self) -> dict[str, int]:
        return {one.name: at for at, one in enumerate(self.stimuli) if not one.is_list}

    def _place(self, word: Item, key: Key) -> int:
        return self._singles[choose(word, self._singles, "single stimulus", key)]

    def _response(self, word: Item, key: Key) -> int:
        return self.responses.index(choose(word, self.responses, "response", key)) + 1

    def _check_slots(self, slots: list[int], key: Key) -> None:
        if max(slots, default=0) > self.stm_slots:
            raise Mistake(
                f"STM has {self.stm_slots} slots, so there is no slot {max(slots)}. "
                "Raise stm_slots, or use a lower slot.",
                key,
            )

    def _time(self, time: Time, key: Key) -> Time:
        return choose(time, self.timings, "timing", key) if isinstance(time, str) else time

    def _phrase(self, operator: Operator) -> str:
        low, high = (self.responses[one - 1] for one in operator.responses or (0, 0))
        return effects.EFFECTS[operator.effect].phrase.format(
            *operator.slots,
            stimulus=self.stimuli[operator.stimulus].label,
            response=self.responses[operator.response - 1],
            low=low,
            high=high,
            level=operator.count + 1,
            items=" or ".join(str(item) for item, _ in operator.mapping),
        )
