"""Read a search grammar: named rules whose weighted choices say what evolution may build."""

from __future__ import annotations

import math
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from lark import Token, Tree

from gems_lang.errors import GemsError, Place, did_you_mean
from gems_lang.language.reading.grammars import syntax_tree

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


def parse_grammar(text: str, file: str) -> SearchGrammar:
    """The grammar in a text. `file` names it in errors."""

    def place(token: Token) -> Place:
        return Place.at(file, text, token.start_pos or 0, len(token))

    rules: dict[str, tuple[Alternative, ...]] = {}
    pending: list[tuple[str, list[Any]]] = []
    for rule in syntax_tree("search.lark", text, file, _EXPECTED).children:
        head, *choices = rule.children
        if (name := _name(head)) in rules:
            raise GemsError(f"{name} is defined twice. Join its choices with |.", place(head))
        rules[name] = ()
        pending.append((name, [choice.children for choice in choices]))
    named = list(rules)

    def rule_for(form: Any) -> str:
        if isinstance(form, Tree):
            head: Any = form.children[0]
            pending.append((f"({head.upper()} …) at {place(head)}", [[form]]))
            return pending[-1][0]
        if _name(form) not in named:
            raise GemsError(f"no rule defines {form}.{did_you_mean(form, named)}", place(form))
        return _name(form)

    def alternative(form: Any, weight: Token | None = None) -> Alternative:
        share = _weight(weight, place(weight)) if weight else 1.0
        if isinstance(form, Token):
            return Alternative(None, (rule_for(form),), share, place(form))
        head, *children = form.children
        return Alternative(head.upper(), tuple(map(rule_for, children)), share, place(head))

    for name, choices in pending:
        rules[name] = tuple(alternative(*choice) for choice in choices)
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
