"""Files that a Lark grammar reads whole, with its syntax errors in plain words."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

from lark import Lark, UnexpectedCharacters, UnexpectedToken

from gems_lang.errors import GemsError, Place


@cache
def _parser(grammar: str) -> Lark:
    return Lark.open_from_package("gems_lang.grammar", grammar, parser="lalr")


def syntax_tree(grammar: str, text: str, file: str, terms: Mapping[str, str]) -> Any:
    """Lark's tree of a file of rules. `terms` say what errors call the grammar's terminals."""
    try:
        return _parser(grammar).parse(text)
    except UnexpectedCharacters as error:
        expected, found, start = error.allowed, error.char, error.pos_in_stream
    except UnexpectedToken as error:
        expected, found = error.accepts or error.expected, error.token.value
        start = error.pos_in_stream if found else max((error.token.end_pos or 0) - 1, 0)
    wanted = " or ".join(words for name, words in terms.items() if name in expected)
    cause = f"expected {wanted}, not {found[:40]!r}"
    if not found:
        cause = f"the file ends {'inside a rule' if start else 'early'}; expected {wanted}"
    raise GemsError(cause, Place.at(file, text, start or 0, len(found) or 1))
