"""How operator names are spelt: as stored, in Lisp, and in call syntax."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from gems_lang.errors import GemsError
from gems_lang.language.limits import MAX_NAME_LENGTH

INFIX = frozenset(["+", "-", "*", "/", "**", "^", "%", "<", ">", "<=", ">=", "=", "==", "&", "&&"])
"""Signs that stand between their operands in a formula."""

_DASHES = str.maketrans(dict.fromkeys("\u00ad\u2010\u2011\u2012\u2013\u2014\u2212\uff0d", "-"))
_PACKAGE = re.compile(r"(?:[^\W\d][\w.-]*::?|#?:(?=[\w|]))")
_SEPARATOR = re.compile(r"[\s(),]")
_WORD = re.compile(r"[^\s(),]+")
_RESERVED = re.compile(r"""[\s()\[\]{};,:'"`|\\\u2018\u2019\u201c\u201d]|^#|^\.+$""")


class CallName(str):
    """One of our operators as DEAP must spell it: INPUT_LEFT for INPUT-LEFT."""


@lru_cache(maxsize=4096)
def canonical_name(written: str) -> str:
    """A name as stored: upper case, with plain hyphens, and with no Lisp package or bars.

    The words of another system's name in bars are joined: |mass (kg)| is MASS-KG.
    """
    if len(written) > MAX_NAME_LENGTH:
        raise GemsError(f"this name is over the limit of {MAX_NAME_LENGTH:,} characters")
    name = unicodedata.normalize("NFC", written.translate(_DASHES).upper())
    if package := _PACKAGE.match(name):
        name = name[package.end() :]
    if len(name) > 2 and name[0] == name[-1] == "|":
        name = "-".join(_WORD.findall(name[1:-1]))
    if not name:
        raise GemsError("an operator's name is missing")
    if not name.isprintable():
        letter = next(letter for letter in name if not letter.isprintable())
        raise GemsError(f"a name cannot hold the character U+{ord(letter):04X}. Is this text?")
    if reserved := _RESERVED.search(name):
        raise GemsError(f"{written!r} is not an operator's name, because of the {reserved[0]!r}")
    return name


@lru_cache(maxsize=4096)
def from_call_name(written: str) -> str:
    """The operator that a name in call syntax means: input_left is INPUT-LEFT, and if_ is IF."""
    if written.endswith("_") and keyword.iskeyword(written[:-1].lower()):
        written = written[:-1]
    return canonical_name(written.replace("_", "-") if written[:1].isalpha() else written)


@lru_cache(maxsize=4096)
def printed_name(name: str) -> str:
    """A name in an S-expression. Another system's goes in bars if it holds a space or bracket."""
    return f"|{name}|" if _SEPARATOR.search(name) else str(name)


@lru_cache(maxsize=4096)
def to_call_name(name: str) -> str:
    """An operator's name in call syntax: INPUT_LEFT. Upper case keeps IF from being a keyword.

    A name that would read back as another, such as one with its own underscore, goes in bars.
    """
    written = name.replace("-", "_") if name[:1].isalpha() else name
    is_plain = not _SEPARATOR.search(name) and from_call_name(written) == name
    return str(written) if is_plain else f"|{name}|"


def canonical_arities(arities: Mapping[str, int] | None) -> dict[str, int]:
    """A caller's arities, under the names that either syntax stores."""
    given = (arities or {}).items()
    for name, arity in given:
        if not isinstance(name, str) or not isinstance(arity, int) or arity < 0:
            raise GemsError(f"arities map names to whole numbers, not {name!r} to {arity!r}")
    return {
        spell(name): arity for spell in (from_call_name, canonical_name) for name, arity in given
    }
