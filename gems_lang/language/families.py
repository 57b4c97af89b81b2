"""The built-in families of names (IF, PROGk, DOTIMES-n, WAIT-n) and the form that each takes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

from gems_lang.errors import GemsError
from gems_lang.language.limits import MAX_NUMBER

_NUMBERED = re.compile(r"(WAIT-|DOTIMES-|PROG)0*(0|[1-9][0-9]*)")
_MISNUMBERED = re.compile(r"(WAIT-|DOTIMES-)(?:[-+.\d].*)?")
_NUMBER_RULES = {
    "WAIT-": "a wait is a whole number of ms, 0 or more, as in WAIT-200",
    "DOTIMES-": "a loop runs a whole number of times, 1 or more, as in DOTIMES-3",
    "PROG": "a sequence has 1 or more children, as in (PROG2 a b)",
}


def wait_ms(name: str) -> int | None:
    """The n of WAIT-n. None for any other name, WAIT-INPUT included."""
    return _number(name, "WAIT-")


def loop_count(name: str) -> int | None:
    """The n of DOTIMES-n, or None."""
    return _number(name, "DOTIMES-")


def sequence_length(name: str) -> int | None:
    """The k of PROGk, or None."""
    return _number(name, "PROG")


def built_in_arity(name: str) -> int | None:
    """How many children a built-in name takes. None for any other name."""
    if name == "IF":
        return 3
    if wait_ms(name) is not None:
        return 0
    return 1 if loop_count(name) is not None else sequence_length(name)


def checked_name(name: str, arity: int, arities: Mapping[str, int] | None = None) -> str:
    """The name under which a node with so many children is stored. Refuses a wrong form."""
    stored = _stored_name(name, arity)
    if arities and arities.get(stored, arity) != arity:
        raise _wrong_arity(stored, arities[stored], arity)
    return stored


def checked_number(name: str) -> str:
    """The name without leading zeros. Refuses a number that its family cannot have."""
    numbered = _NUMBERED.fullmatch(name)
    if numbered is None:
        if misnumbered := _MISNUMBERED.fullmatch(name):
            raise GemsError(f"{name}: {_NUMBER_RULES[misnumbered[1]]}")
        return name
    family, digits = numbered.groups()
    if len(digits) > len(str(MAX_NUMBER)) or int(digits) > MAX_NUMBER:
        raise GemsError(f"the number after {family} is over the limit of {MAX_NUMBER:,}")
    if digits == "0" and family != "WAIT-":
        raise GemsError(f"{name}: {_NUMBER_RULES[family]}")
    return family + digits


@lru_cache(maxsize=4096)
def _stored_name(name: str, arity: int) -> str:
    if name == "PROGN":
        if not arity:
            raise GemsError(f"PROGN is empty: {_NUMBER_RULES['PROG']}")
        return f"PROG{arity}"
    name = checked_number(name)
    expected = built_in_arity(name)
    if expected is not None and expected != arity:
        raise _wrong_arity(name, expected, arity)
    return name


def _wrong_arity(name: str, expected: int, arity: int) -> GemsError:
    cause = f"{name} takes {expected} and has {arity} {'child' if arity == 1 else 'children'}."
    if arity and sequence_length(name):
        cause += f" Did you mean PROG{arity}?"
    elif arity > 1 and loop_count(name):
        cause += f" Put them in a PROG{arity}."
    return GemsError(cause)


def _number(name: str, family: str) -> int | None:
    if not name.startswith(family):
        return None
    digits = name[len(family) :]
    return int(digits) if digits.isascii() and digits.isdigit() else None
