"""Read a search grammar: named rules whose weighted choices say what evolution may build."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput

from gems_lang.errors import GemsError, Place, did_you_mean

_EXPECTED = {
    "HEAD": "a rule such as <model> ::=",
    "REFERENCE": "a rule's <name>",
    "OPERATOR": "an operator",
    "LPAR": "(",
    "RPAR": ")",
    "VBAR": "|",
}


@dataclass(frozen=True)
class Alternative:
    """An operator, or a pattern such as INPUT-*, with the rule for each child.

    Without an operator, it stands for all the choices of its one child's rule.
    """

    operator: str | None
    children: tuple[str, ...]
    weight: float
    place: Place


@dataclass(frozen=True)
class SearchGrammar:
    """Each rule's choices. A form nested in another has a rule of its own."""

    start: str
    rules: dict[str, tuple[Alternative, ...]]


def default_grammar_text() -> str:
    return files("gems_lang.grammar").joinpath("default.grammar").read_text("utf-8")


@cache
def _parser() -> Lark:
    return Lark.open_from_package(
        "gems_lang.grammar", "search.lark", parser="lalr", transformer=_Lists()
    )


class _Lists(Transformer):
    def start(self, children: list) -> list:
        return children

    rule = choice = node = start


def parse_grammar(text: str, file: str) -> SearchGrammar:
    """The grammar in a text. `file` names it in errors."""

    def place(token: Token) -> Place:
        return Place.at(file, text, token.start_pos or 0, len(token))

    try:
        written: list = _parser().parse(text)  # type: ignore[assignment]
    except UnexpectedInput as error:
        raise _syntax_error(error, text, file) from None
    rules: dict[str, tuple[Alternative, ...]] = {}
    for head, *_ in written:
        if _name(head) in rules:
            raise GemsError(
                f"{_name(head)} is defined twice. Join its choices with |.", place(head)
            )
        rules[_name(head)] = ()
    named = list(rules)
    pending = [(_name(head), choices) for head, *choices in written]

    def rule_for(form: Token | list) -> str:
        if isinstance(form, list):
            pending.append((f"({form[0].upper()} …) at {place(form[0])}", [[form]]))
            return pending[-1][0]
        if _name(form) not in named:
            hint = did_you_mean(form, named)
            raise GemsError(f"no rule defines {form}.{hint}", place(form))
        return _name(form)

    for name, choices in pending:
        made = []
        for form, *weight in choices:
            share = _weight(weight[0], place(weight[0])) if weight else 1.0
            if isinstance(form, list):
                children = tuple(map(rule_for, form[1:]))
                made.append(Alternative(form[0].upper(), children, share, place(form[0])))
            else:
                made.append(Alternative(None, (rule_for(form),), share, place(form)))
        rules[name] = tuple(made)
    return SearchGrammar(named[0], rules)


def _name(token: Token) -> str:
    return token[: token.index(">") + 1].lower()


def _weight(token: Token, place: Place) -> float:
    try:
        weight = float(token[1:-1])
    except ValueError:
        weight = math.nan
    if not 1e-9 <= weight <= 1e9:
        raise GemsError(
            "a weight is a number above 0 and at most 1e9, such as [2] or [0.5].", place
        )
    return weight


def _syntax_error(error: UnexpectedInput, text: str, file: str) -> GemsError:
    known = error.allowed if isinstance(error, UnexpectedCharacters) else error.accepts  # type: ignore[attr-defined]
    wanted = " or ".join(words for name, words in _EXPECTED.items() if name in known)
    if getattr(getattr(error, "token", None), "type", "") == "$END":
        return GemsError(
            f"the grammar ends early; expected {wanted}.", Place.at(file, text, len(text.rstrip()))
        )
    return GemsError(f"expected {wanted} here.", Place.at(file, text, error.pos_in_stream or 0))
