"""The [likeness] table of a definition, with its pictures and table read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gems_lang.errors import GemsError
from gems_lang.experiments.keys import Key, Mistake, Table, refuse_others
from gems_lang.experiments.likeness.items import KEY, Namesakes
from gems_lang.experiments.likeness.pictures import DEFAULT_MODEL, PIXELS, Pictures
from gems_lang.experiments.likeness.tables import read_table
from gems_lang.experiments.model import Likeness
from gems_lang.language.text import read_text

Locate = Callable[[str, Key], Path]


def read_likenesses(table: Table, locate: Locate) -> Table:
    """The table with its items, values and source. `locate` finds the file that a key names."""
    table = table | {
        key: str(locate(table[key], (*KEY, key))) for key in ("pictures", "table") if key in table
    }
    pictures = Pictures(Path(table["pictures"])) if "pictures" in table else None
    found = _seen(table, pictures, locate) if pictures and "table" not in table else _rated(table)
    table |= {"items": list(found.items), "values": [*map(list, found.values)]}
    table.setdefault("source", found.source)
    if pictures:
        thumbnails, files = pictures.thumbnails(), Namesakes(pictures.names)
        named = {str(item): files.item(str(item)) for item in found.items}
        table["thumbnails"] = {item: thumbnails[str(name)] for item, name in named.items() if name}
    return table


def _rated(table: Table) -> Likeness:
    refuse_others(table, ("table", "scale", "pictures", "source"), KEY, "a table of likenesses")
    if len(set(table.get("scale", (0, 1)))) == 1:
        raise Mistake("the two ends of the scale must differ", (*KEY, "scale"))
    try:
        text = read_text(table["table"])
    except GemsError as error:
        raise Mistake(str(error), (*KEY, "table")) from None
    found = read_table(table["table"], text, table.get("scale"))
    return replace(found, source=f"the table {Path(table['table']).name}")


def _seen(table: Table, pictures: Pictures, locate: Locate) -> Likeness:
    refuse_others(table, ("pictures", "model", "layer", "source"), KEY, "a folder of pictures")
    model = table.get("model", DEFAULT_MODEL)
    if (folder := locate(model, (*KEY, "model"))).is_dir() and model != PIXELS:
        model, table["model"] = folder, str(folder)
    return pictures.likeness(model, table.get("layer"))
