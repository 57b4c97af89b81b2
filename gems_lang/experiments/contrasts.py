"""The effects that a file declares, as weighted sums over the conditions with human figures."""

from __future__ import annotations

from statistics import fmean

from gems_lang.experiments.definition import Definition, EffectTable
from gems_lang.experiments.experiment import Condition, Contrast
from gems_lang.experiments.items import Item, plain
from gems_lang.experiments.keys import Key, Mistake, choose, only_one
from gems_lang.experiments.trials.conditions import Levels, design

_DEFAULT_TOLERANCE = 0.35
_NO_EFFECT = 1e-9


def build_contrasts(
    definition: Definition, conditions: tuple[Condition, ...]
) -> tuple[Contrast, ...]:
    """An effect that the human figures do not measure, or show to be nil, is left out."""
    cells = design(definition)
    found = []
    for name, table in definition.get("effects", {}).items():
        measure = table.get("measure", "response_time")
        figures = {one.name: getattr(one.human, measure) for one in conditions}
        measured = [name for name, figure in figures.items() if figure is not None]
        weights = contrast_weights(table, cells, measured, ("effects", name))
        human = sum(weight * figures[name] for name, weight in weights.items())
        row = tuple(float(weights.get(name, 0)) for name in figures)
        per = f"unit of {table['slope']}" if "slope" in table else ""
        if weights and "at_most" in table:
            found.append(Contrast(name, measure, row, 0.0, float(table["at_most"]), per))
        elif abs(human) > _NO_EFFECT:
            tolerance = table.get("margin", table.get("tolerance", _DEFAULT_TOLERANCE) * abs(human))
            found.append(Contrast(name, measure, row, human, float(tolerance), per))
    return tuple(found)


def contrast_weights(
    table: EffectTable, cells: dict[str, Levels], measured: list[str], key: Key
) -> dict[str, float]:
    """An effect's weight for each condition; none if the measured conditions cannot give it."""
    form = only_one(table, ("difference", "slope", "weights"), key)
    if table.keys() >= {"tolerance", "margin"}:
        raise Mistake("give either tolerance (a share of the effect) or margin", key)
    if "at_most" in table and table.keys() & {"tolerance", "margin"}:
        raise Mistake("at_most says that there is no effect, so it takes no tolerance", key)
    at = (*key, form)
    if form == "slope":
        return _slope(table["slope"], cells, measured, at)
    if form == "weights":
        weights = {choose(name, cells, "condition", at): w for name, w in table["weights"].items()}
        return weights if weights.keys() <= set(measured) else {}
    more, less = (_members(side, cells, measured, at) for side in table["difference"])
    if not (more and less):
        return {}
    return {name: (name in more) / len(more) - (name in less) / len(less) for name in measured}


def _members(side: Item, cells: dict[str, Levels], measured: list[str], key: Key) -> list[str]:
    words = {
        name: [name, *(f"{f}-{level}" for f, level in levels.items()), *levels.values()]
        for name, levels in cells.items()
    }
    known = dict.fromkeys(word for some in words.values() for word in some)
    word = choose(plain(side), known, "condition or level", key)
    return [name for name in measured if word in words[name]]


def _slope(word: str, cells: dict[str, Levels], measured: list[str], key: Key) -> dict[str, float]:
    factor = choose(word, next(iter(cells.values())), "factor", key)
    if any(isinstance(levels[factor], str) for levels in cells.values()):
        raise Mistake(f"a slope needs numbers as the levels of {factor}. Use a difference.", key)
    values = {name: float(cells[name][factor]) for name in measured}
    if len(set(values.values())) < 2:
        return {}
    centre = fmean(values.values())
    spread = sum((value - centre) ** 2 for value in values.values())
    return {name: (value - centre) / spread for name, value in values.items()}
