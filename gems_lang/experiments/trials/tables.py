"""Explicit trials from a CSV file: a column for each stimulus, and one for the correct response."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.definition import Definition, Row
from gems_lang.experiments.items import Item, held, written
from gems_lang.experiments.keys import as_list, choose, listing
from gems_lang.experiments.likeness.items import Namesakes
from gems_lang.experiments.people.columns import bare, heading
from gems_lang.experiments.people.reading.sheets import Sheet, read_sheet
from gems_lang.experiments.trials.blocks import table_columns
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
    for index in range(len(sheet.lines)):
        texts = [cells[index].strip() for cells in sheet.columns.values()]
        if not any(texts):
            continue
        if not sheet.columns["correct"][index].strip() and any(map(_FOOTER.fullmatch, texts)):
            raise sheet.error("this row looks like no trial. Remove it, or fill in correct.", index)
        row: Row = {}
        for column, cells in sheet.columns.items():
            if _SPREADSHEET_ERROR.fullmatch(cells[index]):
                raise sheet.error(f"{column} is {cells[index]}. Correct the cell.", index)
            cell = cells[index].strip()
            if column in stimuli:
                is_list = definition["stimuli"][column].get("list", False)
                try:
                    items = list(reader.items(column, cell))
                except GemsError as error:
                    raise sheet.error(f"{column}: {error.cause}", index) from None
                if is_list or items:
                    row[column] = items if is_list else items[0]
            elif cell:
                row[column] = reader.item(cell)
        row.setdefault("correct", "none")
        if row.keys() == {"correct"} and not sheet.columns["correct"][index]:
            continue
        try:
            _check_row(row, levels, definition["responses"])
        except GemsError as error:
            raise sheet.error(error.cause, index) from None
        rows.append(row)
    return rows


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


def _check_row(row: Row, levels: dict[str, list[Item]], responses: Sequence[Item]) -> None:
    choose(row["correct"], [*responses, "none"], "response")
    for column in levels:
        # A spreadsheet saves merged cells as one value and then blanks.
        if column not in row:
            raise GemsError(f"{column} is empty. Fill it in on every row.")
    selection({column: row[column] for column in levels}, levels, ())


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

    def _items(self, stimulus: str, cell: str) -> tuple[Item, ...]:
        """The items in a stimulus's cell. A word that the experiment file lists is always one."""
        if not (bare(cell) or cell.casefold() in self.spellings or _DOUBTFUL.fullmatch(cell)):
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
