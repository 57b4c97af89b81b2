"""Explicit trials from a CSV file: a column for each stimulus, and one for the correct response."""

from __future__ import annotations

import re
import unicodedata

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.items import Item, written
from gems_lang.experiments.keys import Table, as_list, choose, listing
from gems_lang.experiments.people.columns import bare
from gems_lang.experiments.people.reading.sheets import read_sheet
from gems_lang.experiments.trials.blocks import table_columns
from gems_lang.experiments.trials.conditions import design, factors_of, selection

_WIDE_NUMBER = re.compile(r"[-+−－＋\d.,．，]+")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")
# An infinity may be a number or a word, and a dash a neutral stimulus or an absent one.
_DOUBTFUL = re.compile(r"[-+]?(inf|infinity|∞)|[-–—]{1,2}|\.", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")


def read_trial_table(file: str, text: str, definition: Table) -> list[Table]:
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
    spellings = _spellings(definition)
    choices = factors_of(definition)
    choices.setdefault("condition", list(design(definition)))
    levels = {name: own for name, own in choices.items() if name in sheet.columns}
    rows = []
    for index in range(len(sheet.lines)):
        row: Table = {}
        for column, cells in sheet.columns.items():
            if _SPREADSHEET_ERROR.fullmatch(cells[index]):
                raise sheet.error(f"{column} is {cells[index]}. Correct the cell.", index)
            cell = cells[index].strip()
            if column in stimuli:
                is_list = definition["stimuli"][column].get("list", False)
                try:
                    items = _shown(cell, is_list, spellings)
                except GemsError as error:
                    raise sheet.error(f"{column}: {error.cause}", index) from None
                if is_list or items:
                    row[column] = items if is_list else items[0]
            elif cell:
                row[column] = _item(cell, spellings)
        row.setdefault("correct", "none")
        if row.keys() == {"correct"} and not sheet.columns["correct"][index]:
            continue
        try:
            _check_row(row, levels, definition["responses"])
        except GemsError as error:
            raise sheet.error(error.cause, index) from None
        rows.append(row)
    return rows


def _check_row(row: Table, levels: dict[str, list[Item]], responses: list[Item]) -> None:
    choose(row["correct"], [*responses, "none"], "response")
    for column in levels:
        # A spreadsheet saves merged cells as one value and then blanks.
        if column not in row:
            raise GemsError(f"{column} is empty. Fill it in on every row.")
    selection({column: row[column] for column in levels}, levels, ())


def _spellings(definition: Table) -> dict[str, str]:
    """The words that the experiment file uses, by their own spelling and in lower case."""
    words = [*definition["stimuli"], *definition["responses"]]
    for pool in definition.get("items", {}).values():
        words += pool
    for table in definition.get("operators", {}).values():
        words += [*as_list(table.get("items", [])), *table.get("mapping", {})]
    return {str(word).casefold(): str(word) for word in words} | {str(w): str(w) for w in words}


def _shown(cell: str, is_list: bool, spellings: dict[str, str]) -> list[Item]:
    """The items in a stimulus's cell. A word that the experiment file lists is always an item."""
    if not (bare(cell) or cell.casefold() in spellings or _DOUBTFUL.fullmatch(cell)):
        return []
    words = re.findall(r"[^\s,;'\[\]]+", cell) if is_list else [cell]
    for word in words:
        if _DOUBTFUL.fullmatch(word) and word.casefold() not in spellings:
            raise GemsError(
                f"it is unclear what {word} stands for. Leave the cell empty if nothing is shown, "
                f'or list it under [items], as in: marks = ["{word}"]'
            )
    return [_item(word, spellings) for word in words]


def _item(cell: str, spellings: dict[str, str]) -> Item:
    digits = unicodedata.normalize("NFKC", cell) if _WIDE_NUMBER.fullmatch(cell) else cell
    digits = digits.replace("−", "-")
    number = written(digits.replace(",", ".") if _DECIMAL_COMMA.fullmatch(digits) else digits)
    if not isinstance(number, str):
        return number
    return spellings.get(cell) or spellings.get(cell.casefold(), cell)
