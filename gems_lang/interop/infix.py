"""Programs printed as formulas: (x + 1) * y."""

from __future__ import annotations

from collections.abc import Iterable

from gems_lang.language.foreign import number_of
from gems_lang.language.names import printed_name
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.shrinking.arithmetic import signs_of
from gems_lang.shrinking.language import Language

SPELLINGS = {
    "+": ("add", "plus"),
    "-": ("sub", "subtract", "minus"),
    "*": ("mul", "multiply", "times"),
    "/": ("div", "divide", "truediv"),
    "**": ("pow", "power", "^"),
    "neg": ("negative", "-"),
    "<": ("lt",),
    "<=": ("le",),
    ">": ("gt",),
    ">=": ("ge",),
    "==": ("eq",),
    "and": (),
    "or": (),
    "not": (),
}
_RANKS = [("or",), ("and",), ("not",), ("<", "<=", ">", ">=", "=="), ("+", "-"), ("*", "/")]
_RANK = {sign: rank for rank, signs in enumerate([*_RANKS, ("neg",), ("**",)]) for sign in signs}
_ATOM = 9
_PREFIXES = {"neg": "-", "not": "not "}


def meanings(
    nodes: Iterable[tuple[str, int]], language: Language | None
) -> dict[tuple[str, int], str]:
    """What each name and arity means: a sign such as + or neg, or else the name in lower case.

    A language's arithmetic is known by what it does, whatever it is called.
    """
    behaviours, found = signs_of(language) if language else {}, {}
    for name, arity in nodes:
        word = name.lower().rstrip("_-").replace("-then-", "_then_") or name
        signs = [sign for sign, words in SPELLINGS.items() if word in (sign, *words)]
        fitting = [sign for sign in signs if arity == (1 if sign in _PREFIXES else 2)]
        found[name, arity] = behaviours.get(name) or (fitting[0] if fitting else word)
    return found


def infix(model: ProgramLike, language: Language | None = None) -> str:
    """A program as a formula in Python's notation. Brackets keep the order of its operations."""
    program = language.program(model) if language else as_program(model)
    signs = meanings(set(zip(program.names, program.arities, strict=True)), language)

    def written(name: str, parts: list[tuple[str, int]]) -> tuple[str, int]:
        """A node's text, and the rank of its outermost sign."""
        sign = signs[name, len(parts)]
        if not parts:
            is_negative = number_of(name) is not None and name.startswith("-")
            return printed_name(name), _RANK["neg"] if is_negative else _ATOM
        if sign not in _RANK or len(parts) != (1 if sign in _PREFIXES else 2):
            return f"{name}({', '.join(text for text, _ in parts)})", _ATOM
        rank = _RANK[sign]
        last = _within(parts[-1], rank + 1)
        if sign in _PREFIXES:
            return _PREFIXES[sign] + last, rank
        first = _within(parts[0], rank + (rank in (_RANK["**"], _RANK["=="])))
        return f"{first} {sign} {last}", rank

    return program.reduced(written)[0]


def _within(part: tuple[str, int], rank: int) -> str:
    return part[0] if part[1] >= rank else f"({part[0]})"
