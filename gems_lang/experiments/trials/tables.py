"""Explicit trials from a CSV file: a column for each stimulus, and one for the correct response."""

from __future__ import annotations

import difflib
import re
import unicodedata
from functools import cache

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.definition import Definition, Row
from gems_lang.experiments.items import WITHHOLD, Item, held, written
from gems_lang.experiments.keys import as_list, choose, listing
from gems_lang.experiments.likeness.items import Namesakes
from gems_lang.experiments.people.columns import bare, heading
from gems_lang.experiments.people.reading.sheets import Sheet, read_sheet
from gems_lang.experiments.trials.blocks import row_weight, table_columns
from gems_lang.experiments.trials.conditions import design, level_choices, selection

_WIDE_NUMBER = re.compile(r"[-+−－＋\d.,．，]+")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")
# An infinity may be a number or a word, and a dash a neutral stimulus or an absent one.
# Accountants write (3) and 3- for a negative number.
_DOUBTFUL = re.compile(r"[-+]?(inf|infinity|∞)|[-–—]{1,2}|\.|\([\d.,]+\)|[\d.,]+-", re.I)
_FOOTER = re.compile(r"(grand )?totals?:?|sum|mean|average|`{3}", re.I)
_MISSPELT = 0.8
_LOOKALIKES = ("height", "eight")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")


def read_trial_table(file: str, text: str, definition: Definition) -> list[Row]:
    """The file's rows, as they would be written under `table` in the experiment file."""
    stimuli, factors = table_columns(definition)
    sheet = read_sheet(file, text, [*stimuli, "correct"], [*factors, "weight"])
    if len(design(definition)) > 1 and not sheet.columns.keys() & set(factors):
        raise GemsError(
            f"no column says which condition a row is in. Add one of: {listing(factors)}.",
            Place(file),
        )
    if not any(sheet.columns["correct"]):
        raise GemsError("no row gives a correct response", Place(file))
    _refuse_misspelt(sheet, [*factors, "weight"])
    reader, choices = CellReader(definition), level_choices(definition)
    levels = {name: own for name, own in choices.items() if name in sheet.columns}
    rows = []
    for index in range(len(sheet)):
        cells = {name: column[index].strip() for name, column in sheet.columns.items()}
        try:
            if row := _row(cells, reader, levels, definition):
                rows.append(row)
        except GemsError as error:
            raise sheet.error(error.cause, index) from None
    return rows


def _row(
    cells: dict[str, str], reader: CellReader, levels: dict[str, list[Item]], definition: Definition
) -> Row:
    """The trial that a row's cells give. It is empty if they give none."""
    if not cells["correct"] and any(map(_FOOTER.fullmatch, cells.values())):
        raise GemsError("this row looks like no trial. Remove it, or fill in correct.")
    row: Row = {}
    for column, cell in cells.items():
        if _SPREADSHEET_ERROR.fullmatch(cell):
            raise GemsError(f"{column} is {cell}. Correct the cell.")
        if column in definition["stimuli"]:
            try:
                items = list(reader.items(column, cell))
            except GemsError as error:
                raise GemsError(f"{column}: {error.cause}") from None
            if column in reader.lists or items:
                row[column] = items if column in reader.lists else items[0]
        elif cell:
            row[column] = reader.item(cell)
    if reader.is_blank(cells["correct"]):
        is_empty = row.keys() <= {"correct"} or not any(cells.values())
        if is_empty and cells["correct"].casefold() != WITHHOLD:
            return {}
        row["correct"] = WITHHOLD
    choose(row["correct"], [*definition["responses"], WITHHOLD], "response")
    # A spreadsheet saves merged cells as one value and then blanks.
    if empty := [column for column in levels if column not in row]:
        raise GemsError(f"{empty[0]} is empty. Fill it in on every row.")
    selection({column: row[column] for column in levels}, levels, ())
    row_weight(row)
    return row


def _refuse_misspelt(sheet: Sheet, optional: list[str]) -> None:
    """Other columns are ignored, and so would a misspelt one be."""
    others = {heading(name): name for name in sheet.header if name not in sheet.columns}
    for name in optional:
        close = difflib.get_close_matches(heading(name), others, 1, _MISSPELT)
        if name not in sheet.columns and close and close[0] not in _LOOKALIKES:
            raise GemsError(
                f"the column {others[close[0]]} would be ignored. Did you mean {name}? "
                "If not, give it a more distinct name.",
                Place(sheet.file[0]),
            )


class CellReader:
    """Reads items from a table's cells, and spells them as the experiment file does."""

    def __init__(self, definition: Definition) -> None:
        words: list[Item] = [*definition["stimuli"], *definition["responses"]]
        for pool in definition.get("items", {}).values():
            words += pool
        for table in definition.get("operators", {}).values():
            words += [*as_list(table.get("items", [])), *table.get("mapping", {})]
        self.spellings = {str(w).casefold(): str(w) for w in words} | {
            str(w): str(w) for w in words
        }
        self.lists = {name for name, table in definition["stimuli"].items() if table.get("list")}
        self.pictures = Namesakes(definition.get("likeness", {}).get("items", ()))
        self.items = cache(self._items)

    def is_blank(self, cell: str) -> bool:
        """Whether a cell says that there is nothing. A word that the experiment lists does not."""
        return not (bare(cell) or cell.casefold() in self.spellings or _DOUBTFUL.fullmatch(cell))

    def _items(self, stimulus: str, cell: str) -> tuple[Item, ...]:
        """The items in a stimulus's cell."""
        if self.is_blank(cell):
            return ()
        words = re.findall(r"[^\s,;'\"\[\]]+", cell) if stimulus in self.lists else [cell]
        for word in words:
            if _SPREADSHEET_ERROR.fullmatch(word):
                raise GemsError(f"a cell is {word}. Correct it.")
            if _DOUBTFUL.fullmatch(word) and word.casefold() not in self.spellings:
                raise GemsError(
                    f"it is unclear what {word} stands for. Leave the cell empty if nothing is "
                    f'shown, or list it under [items], as in: marks = ["{word}"]'
                )
        pictures = [self.pictures.item(word) for word in words]
        pairs = zip(words, pictures, strict=True)
        return tuple(self.item(word) if picture is None else picture for word, picture in pairs)

    def item(self, cell: str) -> Item:
        """The number or word in a cell."""
        digits = unicodedata.normalize("NFKC", cell) if _WIDE_NUMBER.fullmatch(cell) else cell
        digits = digits.replace("−", "-")
        number = written(digits.replace(",", ".") if _DECIMAL_COMMA.fullmatch(digits) else digits)
        if not isinstance(number, str):
            return held(number)
        return self.spellings.get(cell) or self.spellings.get(cell.casefold(), cell)
