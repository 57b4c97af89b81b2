"""The [likeness] table of a definition, with its pictures and table read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gems_lang.errors import GemsError
from gems_lang.experiments.definition import LikenessTable
from gems_lang.experiments.experiment import Likeness
from gems_lang.experiments.keys import Key, Mistake, refuse_others
from gems_lang.experiments.likeness.items import FILE_KEYS, KEY, Namesakes
from gems_lang.experiments.likeness.pictures import DEFAULT_MODEL, PIXELS, Pictures
from gems_lang.experiments.likeness.tables import read_table
from gems_lang.plumbing.text import read_text

Locate = Callable[[str, Key], Path]


def read_likenesses(table: LikenessTable, locate: Locate) -> LikenessTable:
    """The table with its items, values and source. `locate` finds the file that a key names."""
    table = table.copy()
    for key in FILE_KEYS:
        if key in table:
            path = locate(table[key], (*KEY, key))
            # A model that is no folder is a name on the hub.
            if key != "model" or (path.is_dir() and table[key] != PIXELS):
                table[key] = str(path)
    pictures = Pictures(Path(table["pictures"])) if "pictures" in table else None
    found = _seen(table, pictures) if pictures and "table" not in table else _rated(table)
    table |= {"items": list(found.items), "values": [*map(list, found.values)]}
    table.setdefault("source", found.source)
    if pictures:
        thumbnails, files = pictures.thumbnails(), Namesakes(pictures.names)
        named = {str(item): files.item(str(item)) for item in found.items}
        table["thumbnails"] = {item: thumbnails[str(name)] for item, name in named.items() if name}
    return table


def _rated(table: LikenessTable) -> Likeness:
    refuse_others(table, ("table", "scale", "pictures", "source"), KEY, "a table of likenesses")
    if len(set(table.get("scale", (0, 1)))) == 1:
        raise Mistake("the two ends of the scale must differ", (*KEY, "scale"))
    try:
        text = read_text(table["table"])
    except GemsError as error:
        raise Mistake(str(error), (*KEY, "table")) from None
    found = read_table(table["table"], text, table.get("scale"))
    return replace(found, source=f"the table {Path(table['table']).name}")


def _seen(table: LikenessTable, pictures: Pictures) -> Likeness:
    refuse_others(table, ("pictures", "model", "layer", "source"), KEY, "a folder of pictures")
    model = table.get("model", DEFAULT_MODEL)
    return pictures.likeness(
        Path(model) if Path(model).is_absolute() else model, table.get("layer")
    )
