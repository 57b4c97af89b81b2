"""Rule files: their text to rules, each checked as it loads."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from lark import Token, Tree

from gems_lang.errors import GemsError, Place, closest_or_all, did_you_mean
from gems_lang.language.families import checked_name, checked_number
from gems_lang.language.limits import MAX_NUMBER
from gems_lang.language.names import canonical_name
from gems_lang.language.program import Program
from gems_lang.language.reading.grammars import syntax_tree
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.text import File, file_label, read_text, with_line_feeds
from gems_lang.rewriting.notation import ANY_SEQUENCE, NUMBERED, ModelNotation
from gems_lang.rewriting.patterns import (
    WHOLE,
    Amount,
    Computed,
    Form,
    Pattern,
    Several,
    Variable,
    build,
)
from gems_lang.rewriting.rules import Comparison, Example, Guard, Rule
from gems_lang.rewriting.simplifier.vocabulary import FUNCTIONS, GUARDS, SHAPE_GUARDS

MAX_PATTERN_DEPTH = 100
MAX_AMOUNT_LENGTH = 200

Rules = File | Iterable[Rule] | None
"""A rule file's path, rules that are read already, or None for none."""

_SUBTREE, _SEVERAL, _NUMBER = "one subtree", "several subtrees", "a number"
_EXPECTED = {
    "LABEL": "a rule's name, as in my-rule:",
    "_ARROW": "=>",
    "_WHEN": "when",
    "LPAR": "(",
    "RPAR": ")",
    "COMMA": "a comma",
    "NAME": "an operator",
    "WORD": "a guard",
    "VARIABLE": "a variable such as ?x",
    "RELATION": "a comparison such as <",
}


def read_rules(path: File) -> tuple[Rule, ...]:
    """The rules in a file."""
    return parse_rules(read_text(path), file_label(path))


def parse_rules(text: str, file: str = "<rules>") -> tuple[Rule, ...]:
    """The rules in the text of a rule file."""
    return _parsed(with_line_feeds(text), file)


@lru_cache(maxsize=16)
def _parsed(text: str, file: str) -> tuple[Rule, ...]:
    lines, rules = text.split("\n"), dict[str, Rule]()
    for parsed in syntax_tree("rules.lark", text, file, _EXPECTED).children:
        rule = _RuleReader(lines, file).rule(*parsed.children)
        if earlier := rules.get(rule.name):
            raise GemsError(f"there is a rule {rule.name} already, at {earlier.place}", rule.place)
        rules[rule.name] = rule
    return tuple(rules.values())


@cache
def bundled_rules(stage: str) -> tuple[Rule, ...]:
    """The rules of one of the simplifier's stages."""
    text = files("gems_lang.rules").joinpath(f"{stage}.rules").read_text(encoding="utf-8")
    return parse_rules(text, f"rules/{stage}.rules")


def as_rules(rules: Rules) -> tuple[Rule, ...]:
    """The rules that a caller gave."""
    if isinstance(rules, str) and "=>" in rules:
        raise GemsError("this looks like a rule, not a file's name. Pass parse_rules(text).")
    if isinstance(rules, str | os.PathLike):
        return read_rules(rules)
    given = tuple(rules) if isinstance(rules, Iterable) else () if rules is None else (rules,)
    if not all(isinstance(rule, Rule) for rule in given):
        raise GemsError("rules must be a rule file's path, or rules from read_rules or parse_rules")
    return given


class _RuleReader:
    """Reads one rule. Its pattern binds the variables that its other parts use."""

    def __init__(self, lines: list[str], file: str) -> None:
        self.lines, self.file = lines, file
        self.kinds = {WHOLE: _SUBTREE}
        self.binding = True
        self.operators: list[tuple[str, int | None, Place]] = []
        self.asks: list[tuple[str, Place]] = []

    def place(self, part: Any) -> Place:
        token: Any = part.children[0] if isinstance(part, Tree) else part
        return Place(self.file, token.line, token.column, self.lines[token.line - 1], len(token))

    def rule(self, label: Any, left: Any, right: Any, guards: Any, *examples: Any) -> Rule:
        pattern = self.whole(left)
        self.binding = False
        result, conditions = self.whole(right), tuple(map(self.guard, guards.children))
        notes = self.place(label), tuple(self.operators), tuple(self.asks), tuple(self.kinds)
        name, shown = label.rstrip(": \t"), tuple(self.example(*one.children) for one in examples)
        return Rule(name, self.reason(label.line), pattern, result, conditions, shown, *notes)

    def reason(self, line: int) -> str:
        first = line - 1
        while first and self.lines[first - 1].lstrip("\ufeff \t").startswith(";"):
            first -= 1
        return " ".join(text.strip("\ufeff; \t") for text in self.lines[first : line - 1])

    def whole(self, form: Any) -> Pattern:
        pattern = self.form(form, 0)
        if isinstance(pattern, Several):
            cause = f"{form} stands for several subtrees. Put it in a node: (PROGN {form})"
            raise GemsError(cause, self.place(form))
        return pattern

    def form(self, form: Any, depth: int) -> Pattern:
        if depth > MAX_PATTERN_DEPTH:
            raise GemsError(f"a rule is nested {MAX_PATTERN_DEPTH} deep at most", self.place(form))
        if isinstance(form, Tree):
            head, *parts = form.children
            return self.node(head, parts, depth) if form.data == "node" else self.call(head, *parts)
        if form.type == "VARIABLE":
            return Variable(self.variable(form, form, _SUBTREE))
        if form.type == "SEQUENCE":
            return Several(self.variable(form.rstrip(".…"), form, _SEVERAL))
        if form.type == "SUM":
            cause = "arithmetic belongs after WAIT or DOTIMES, and a variable's name has no hyphen"
            raise GemsError(cause, self.place(form))
        return self.node(form, [], depth)

    def node(self, head: Any, parts: list[Any], depth: int) -> Form:
        name, amount = self.checked(head, canonical_name, str(head)), None
        if name in NUMBERED:
            if len(parts) != 1 + NUMBERED[name]:
                raise GemsError("write (WAIT ?ms) or (DOTIMES ?count ?body)", self.place(head))
            amount, parts = self.amount(parts[0]), parts[1:]
        children = tuple(self.form(part, depth + 1) for part in parts)
        if amount is None:
            arity = None if any(isinstance(c, Several) for c in children) else len(children)
            if arity is not None:
                name = self.checked(head, checked_name, name, arity)
            if name != ANY_SEQUENCE:
                name = self.checked(head, checked_number, name)
                self.operators.append((name, arity, self.place(head)))
        return Form(name, children, amount, str(head))

    def checked(self, token: Token, check: Any, *arguments: object) -> str:
        try:
            return check(*arguments)
        except GemsError as error:
            raise GemsError(error.cause, self.place(token)) from None

    def variable(self, written: str, token: Token, *kinds: str) -> str:
        name = written.lower()
        if self.binding and name == WHOLE:
            raise GemsError(f"{WHOLE} is the whole match. Choose another name", self.place(token))
        if self.binding:
            self.kinds.setdefault(name, kinds[0])
        if name not in self.kinds:
            cause = f"the pattern does not bind {written}.{did_you_mean(name, self.kinds)}"
            raise GemsError(cause, self.place(token))
        if self.kinds[name] not in kinds:
            cause = (
                f"{written} stands for {self.kinds[name]} in the pattern, and here for {kinds[0]}"
            )
            raise GemsError(cause, self.place(token))
        return name

    def amount(self, token: Any) -> Amount:
        text = token if isinstance(token, Token) and len(token) <= MAX_AMOUNT_LENGTH else ""
        if not re.fullmatch(r"(\?\w+|[0-9]+)([-+*](\?\w+|[0-9]+))*", text):
            raise GemsError("expected a number, or a short sum such as ?m+?n", self.place(token))
        products = []
        for sign, product in re.findall(r"([-+]?)([^-+]+)", text):
            factors = [self.factor(factor, token) for factor in product.split("*")]
            products.append((-1, *factors) if sign == "-" else tuple(factors))
        if self.binding and [len(product) for product in products] != [1]:
            cause = "a pattern cannot do arithmetic. Use a variable, and compare it after `when`"
            raise GemsError(cause, self.place(token))
        return Amount(tuple(products))

    def factor(self, text: str, token: Token) -> int | str:
        if text.startswith("?"):
            return self.variable(text, token, _NUMBER)
        if int(text) > MAX_NUMBER:
            raise GemsError(f"this number is over the limit of {MAX_NUMBER:,}", self.place(token))
        return int(text)

    def known(self, token: Token, name: str, what: str, table: Iterable[str]) -> str:
        if name not in table:
            hint = closest_or_all(name, sorted(table), f"{what}s")
            raise GemsError(f"unknown {what} {name}.{hint}", self.place(token))
        if name not in SHAPE_GUARDS:
            self.asks.append((name, self.place(token)))
        return name

    def call(self, token: Any, variable: Any) -> Computed:
        if self.binding:
            raise GemsError("a function belongs after the =>", self.place(token))
        name = self.known(token, token[1:].lower(), "function", FUNCTIONS)
        return Computed(FUNCTIONS[name], (self.variable(variable, variable, _SUBTREE),))

    def guard(self, tree: Any) -> Guard | Comparison:
        if tree.data == "comparison":
            left, relation, right = tree.children
            return Comparison(self.amount(left), str(relation), self.amount(right))
        negated, word, *given = tree.children
        name = self.known(word, word.lower(), "guard", GUARDS)
        wanted = GUARDS[name].__code__.co_argcount - 1
        if len(given) != wanted:
            cause = f"{name} takes {counted(wanted, 'variable')} and has {len(given)}"
            raise GemsError(cause, self.place(word))
        kinds = (_SUBTREE, _SEVERAL) if wanted == 1 else (_SUBTREE,)
        return Guard(GUARDS[name], tuple(self.variable(v, v, *kinds) for v in given), not negated)

    def example(self, setting: Token | None, before: Any, after: Any) -> Example:
        words = tuple(setting[1:-1].split()) if setting else ()
        return Example(self.program(before), self.program(after), words)

    def program(self, form: Any) -> Program:
        self.kinds = {}
        node = build(self.whole(form), {}, ModelNotation())
        if node is None:
            raise GemsError("this example is not a program", self.place(form))
        return node.program
