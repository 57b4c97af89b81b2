"""Which condition each row is in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gems_lang.experiments.items import Item, written
from gems_lang.experiments.keys import Mistake, as_list, choose, listing, toml
from gems_lang.experiments.people.columns import Column, bare, joined, meaning
from gems_lang.experiments.people.options import KEY, DataOptions
from gems_lang.experiments.people.reading import software
from gems_lang.experiments.people.reading.sheets import Sheet
from gems_lang.plumbing.arrays import Mask

Design = Mapping[str, Mapping[str, Item]]
"""Each condition's name, and its level of each factor."""

_WHOLE = "condition"


def condition_columns(options: DataOptions, design: Design) -> dict[str, str]:
    """The column of each factor; or of "condition", where one column holds whole names."""
    factors, given = list(next(iter(design.values()), ())), options.condition
    if given is None:
        return {name: name for name in (factors or [_WHOLE]) if len(design) > 1}
    if isinstance(given, str):
        return {factors[0] if len(factors) == 1 else _WHOLE if design else given: given}
    if not design:
        return dict(given)
    columns = {choose(name, factors, "factor", (*KEY, "condition")): c for name, c in given.items()}
    return {name: columns.get(name, name) for name in factors}


def found_factors(
    sheet: Sheet, options: DataOptions, columns: Mapping[str, str]
) -> dict[str, list[Item]]:
    """The levels that the columns hold: sorted, since the order of the trials is random."""
    renamed = {
        meaning(c): written(w) for w, cells in options.levels.items() for c in as_list(cells)
    }
    factors = {}
    for factor, name in columns.items():
        levels: dict[Item, Item] = {}
        for cell in filter(has_level, sheet.columns[name].distinct()):
            said = meaning(cell)
            is_word = isinstance(said, str) or cell.isalpha()
            levels.setdefault(said, renamed.get(said, cell if is_word else said))
        if not levels:
            raise Mistake(f"the column {name} is empty on every trial", (*KEY, "condition"))
        factors[factor] = sorted(set(levels.values()), key=lambda one: (isinstance(one, str), one))
    return factors


def has_level(cell: str) -> bool:
    """Whether a cell may name a level. "none" is a usual one, as for a trial without a cue."""
    return bool(bare(cell)) or cell == "none"


def conditions(
    sheet: Sheet, options: DataOptions, design: Design, columns: Mapping[str, str], strict: Mask
) -> Column:
    """Each row's condition, or "" if it has none. On `strict` rows, an unknown cell is an error."""
    if not columns:
        return Column(list(design), sheet.lines * 0)
    names = {tuple(str(cell.get(f, name)) for f in columns): name for name, cell in design.items()}
    known = dict.fromkeys(level for levels in names for level in levels)
    spelt = {
        choose(written(word), known, "level or condition", (*KEY, "levels", word)): as_list(cells)
        for word, cells in options.levels.items()
    }
    parts = []
    for name, levels in zip(columns.values(), zip(*names, strict=True), strict=True):
        # With one factor, its column may as well hold whole names, such as delay-500.
        cells = {_said(whole): one[0] for one, whole in names.items() if len(one) == 1}
        cells = {said: level for said, level in cells.items() if level not in spelt}
        cells |= {_said(cell): level for level in levels for cell in spelt.get(level, [level])}
        parts.append(_levels(sheet, name, cells, levels, strict))
    return joined(parts, lambda *levels: names.get(levels, ""))


def _said(cell: object) -> Item:
    return meaning(cell) if meaning(cell) != "" else str(cell).strip().casefold()


def _levels(
    sheet: Sheet, name: str, cells: Mapping[Item, str], levels: Sequence[str], strict: Mask
) -> Column:
    column = sheet.columns[name]
    found = column.renamed(lambda cell: cells.get(_said(cell), ""))
    unknown = strict & column.where(bare) & ~found.where(bool)
    if not unknown.any():
        return found
    strange = column.rows(unknown).distinct()
    unused = [level for level in dict.fromkeys(levels) if level not in found.distinct()]
    advice = f"Leave such rows out with drop = {toml({name: strange[:12]})}"
    wordings = (software.PRACTICE, software.PERHAPS_PRACTICE, software.NO_TRIAL)
    if not all(any(wording(cell) for wording in wordings) for cell in strange):
        example = toml(dict.fromkeys(unused[:3] or ["LEVEL"], "CELL"))
        advice = f"Say which cells stand for each level, as in levels = {example}. Or l{advice[1:]}"
    raise sheet.error(
        f"{name} is {column[int(unknown.argmax())]}, which is none of: "
        f"{listing(dict.fromkeys(levels))}. {advice}.",
        unknown,
    )
