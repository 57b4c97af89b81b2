"""Human targets for each condition, typed in or worked out from trials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, Literal

from gems_lang.experiments.definition import Definition, FiguresTable, HumanTable
from gems_lang.experiments.experiment import Human
from gems_lang.experiments.keys import Key, Mistake, Table, choose
from gems_lang.experiments.trials.conditions import design

Figure = Literal["accuracy", "response_time", "accuracy_error", "response_time_error"]
FIGURES: tuple[Figure, ...] = ("accuracy", "response_time", "accuracy_error", "response_time_error")
# No keypress follows a stimulus this quickly, so such a mean is in seconds.
FASTEST_PLAUSIBLE_MS = 30

_ELSEWHERE = "in other conditions"


def human_targets(
    definition: Definition, names: list[str], withheld: Collection[str]
) -> list[Human]:
    """The figures of the named conditions. In those of `withheld`, no response is ever due."""
    table = definition.get("human", {})
    if "trials" in table:
        from gems_lang.experiments.people.statistics import summarise

        return summarise(table, names, withheld)
    typed = _typed(table, list(design(definition)))
    return [typed.get(name, Human()) for name in names]


def restricted(human: HumanTable, names: Collection[str]) -> HumanTable:
    """A [human] table without the trials of other conditions."""
    trials = human["trials"].within(names)
    if not (others := len(human["trials"]) - len(trials)):
        return human
    if "rows" in human:
        dropped = Counter(human["rows"]["dropped"]) + Counter({_ELSEWHERE: others})
        human = human | {"rows": human["rows"] | {"dropped": dict(dropped)}}
    return human | {"trials": trials}


def saveable(definition: Mapping[str, Any]) -> Table:
    """A definition, or some of its tables, as data that JSON and TOML can hold."""
    if "trials" not in (human := definition.get("human", {})):
        return dict(definition)
    return {**definition, "human": human | {"trials": human["trials"].to_json()}}


def _typed(table: HumanTable, names: list[str]) -> dict[str, Human]:
    typed = {}
    if given := [figure for figure in FIGURES if figure in table]:
        if len(names) > 1:
            raise Mistake(
                "there are several conditions, so give the figures of each under "
                f"[human.conditions], as in: {names[0]} = {{ {given[0]} = {table[given[0]]} }}",
                ("human", given[0]),
            )
        typed[names[0]] = _human(table, ("human",))
    for name, figures in table.get("conditions", {}).items():
        key = ("human", "conditions", name)
        typed[choose(name, names, "condition", key)] = _human(figures, key)
    return typed


def _human(figures: FiguresTable, key: Key) -> Human:
    time = figures.get("response_time", FASTEST_PLAUSIBLE_MS)
    if time < FASTEST_PLAUSIBLE_MS:
        raise Mistake(
            f"{time:g} looks like seconds, but times are in ms. Did you mean {time * 1000:g}?",
            (*key, "response_time"),
        )
    return Human(**{name: float(figures[name]) for name in FIGURES if name in figures})
