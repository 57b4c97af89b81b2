"""The likenesses that a definition holds, and the items that its data and trials name."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import Literal

from gems_lang.experiments.definition import Definition
from gems_lang.experiments.experiment import Likeness, Stimulus, Trial
from gems_lang.experiments.items import Item, written
from gems_lang.experiments.keys import Mistake, refuse_repeats, required, suggestion

KEY = ("likeness",)
FILE_KEYS: tuple[Literal["pictures", "table", "model"], ...] = ("pictures", "table", "model")
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")


def likeness_of(definition: Definition) -> Likeness | None:
    """The likenesses under [likeness], once its files have been read."""
    if (table := definition.get("likeness")) is None:
        return None
    if "items" not in table:
        raise Mistake('give pictures = "FOLDER", table = "FILE", or items with their values', KEY)
    items = tuple(table["items"])
    if numbers := [item for item in items if not isinstance(item, str)]:
        raise Mistake(_unquoted(numbers[0]), (*KEY, "items"))
    refuse_repeats(items, (*KEY, "items"))
    values = tuple(tuple(map(float, row)) for row in required(table, "values", KEY, "[[1, 0], …]"))
    if {len(values), *map(len, values)} != {len(items)}:
        raise Mistake(f"give {len(items)} rows of {len(items)} values", (*KEY, "values"))
    is_symmetric = values == tuple(zip(*values, strict=True))
    if not is_symmetric or any(row[at] != 1 for at, row in enumerate(values)):
        raise Mistake(
            "each item's likeness to itself must be 1, and each pair's the same both ways",
            (*KEY, "values"),
        )
    thumbnails = table.get("thumbnails", {})
    pictures = tuple(thumbnails.get(str(item), "") for item in items) if thumbnails else ()
    return Likeness(items, values, table.get("source", "the experiment's own values"), pictures)


def _unquoted(number: Item) -> str:
    return f'an item with a likeness is a name, not a number. Write {number} as "{number}".'


class Namesakes:
    """Finds an item by a file name, with or without its folders and suffix."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.found: dict[Item, set[Item]] = defaultdict(set)
        for item in items:
            for name in _names(str(item)):
                self.found[name].add(item)

    def item(self, cell: str) -> Item | None:
        """The one item that a cell names most exactly, if there is one."""
        names = _names(cell) if self.found else []
        alike: set[Item] = next(filter(None, map(self.found.get, names)), set())
        return next(iter(alike)) if len(alike) == 1 else None


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A name whatever its letter case, and however its accents are stored: a Mac splits them."""
    return unicodedata.normalize("NFKC", name).casefold()


def _names(text: str) -> list[Item]:
    path = PureWindowsPath(folded(text))
    whole = ["/".join(path.parts[start:]) for start in range(len(path.parts))]
    bare = [name.removesuffix(path.suffix) for name in whole if path.suffix in SUFFIXES]
    return [*whole, *bare, *map(written, (bare or whole)[-1:])]


def refuse_strangers(
    likeness: Likeness, stimuli: Sequence[Stimulus], trials: Sequence[Trial]
) -> None:
    """An item that is missing from the likenesses would silently be unlike everything."""
    shown = [{item for one in trials for item in one.shown[at]} for at in range(len(stimuli))]
    for stimulus, items in zip(stimuli, shown, strict=True):
        strangers = sorted((item for item in items if item not in likeness), key=str)
        has_known = len(strangers) < len(items)
        for item in strangers:
            if str(item) in likeness:
                raise Mistake(_unquoted(item), KEY)
            if has_known or str(item).casefold().endswith(SUFFIXES):
                raise Mistake(
                    f"{stimulus.name} shows {item}, which has no picture or likeness here."
                    f"{suggestion(item, likeness.items)}",
                    KEY,
                )
    if not any(item in likeness for items in shown for item in items):
        raise Mistake(f"no trial shows any of these items, such as {likeness.items[0]}", KEY)
