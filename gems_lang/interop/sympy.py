"""Programs to and from SymPy's expressions."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from gems_lang.errors import GemsError
from gems_lang.interop.infix import SPELLINGS, meanings
from gems_lang.language.foreign import Constant, is_gplearn_program, literal
from gems_lang.language.nodes import Node, make
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.shrinking.arithmetic import SIGNS
from gems_lang.shrinking.language import Language

_PLAIN = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log", "sign")
_CLASSES: dict[str, Any] = {
    **{name: getattr(sympy, name) for name in _PLAIN},
    "abs": sympy.Abs,
    "max": sympy.Max,
    "min": sympy.Min,
    "xor": sympy.Xor,
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "if_then_else": sympy.ITE,
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
    "==": sympy.Eq,
}
_FUNCTIONS: dict[str, Any] = _CLASSES | SIGNS
_FUNCTIONS |= {"**": operator.pow, "sqrt": sympy.sqrt, "inv": lambda x: 1 / x}
_GPLEARN = {"sqrt": lambda x: sympy.sqrt(abs(x)), "log": lambda x: sympy.log(abs(x))}
_NAMES = {sign: words[0] for sign, words in SPELLINGS.items() if not sign.isalpha()}
_LOGICAL = ("and", "or", "not", "xor", "if_then_else")


def to_sympy(
    model: ProgramLike,
    language: Language | None = None,
    functions: Mapping[str, Callable[..., Any]] | None = None,
) -> Any:
    """A program as an expression, whose symbols are its leaves.

    `functions` gives the meaning of operators by name. An operator that has no usual meaning stays
    a function of its name. A protected division becomes a plain one, which differs near 0.
    """
    program = language.program(model) if language else as_program(model)
    words = meanings(set(zip(program.names, program.arities, strict=True)), language)
    own = {**(_GPLEARN if is_gplearn_program(model) else {}), **(functions or {})}
    all_logic = all(word in _LOGICAL for (_, arity), word in words.items() if arity)

    def converted(name: str, parts: list[Any]) -> Any:
        if not parts:
            value = getattr(literal(name), "value", None)
            is_number = isinstance(value, int | float)
            return sympy.sympify(value) if is_number else sympy.Symbol(str(name))
        try:
            if name in own:
                return own[name](*parts)
            if (word := words[name, len(parts)]) in _FUNCTIONS:
                return _applied(word, parts, all_logic)
            return sympy.Function(str(name))(*parts)
        except (TypeError, ValueError) as error:
            raise GemsError(f"SymPy cannot apply {name}: {error}. Give it in `functions`") from None

    return program.reduced(converted)


def _applied(word: str, parts: list[Any], all_logic: bool) -> Any:
    """A symbol can be a number or a truth value. It is a number unless the operators say not."""
    if word == "if_then_else" and len(parts) == 3:
        test, *branches = parts
        could_be_truths = all(isinstance(one, Boolean) or one in (0, 1) for one in branches)
        if not (could_be_truths and (all_logic or any(map(_is_truth, branches)))):
            then, otherwise = map(_number, branches)
            return sympy.Piecewise((then, _truth(test)), (otherwise, True))
    parts = list(map(_truth if word in _LOGICAL else _number, parts))
    return reduce(_FUNCTIONS[word], parts) if word in ("+", "*") else _FUNCTIONS[word](*parts)


def _is_truth(part: Any) -> bool:
    return isinstance(part, Boolean) and not isinstance(part, sympy.Symbol)


def _number(part: Any) -> Any:
    return sympy.Piecewise((1, part), (0, True)) if _is_truth(part) else part


def _truth(part: Any) -> Any:
    if isinstance(part, sympy.Piecewise):
        (value, test), *rest = part.args
        return sympy.ITE(test, _truth(value), _truth(sympy.Piecewise(*rest)))
    return part if isinstance(part, Boolean) else sympy.Ne(part, 0)


def from_sympy(expression: Any, language: Language | None = None) -> Program:
    """An expression as a program: of a language's operators, or else of add, mul, div and so on."""
    if not isinstance(expression, sympy.Basic):
        raise GemsError(f"expected a SymPy expression, not a {type(expression).__name__}")
    program = _Writer(language).node(expression).program
    return language.program(program) if language else program


class _Writer:
    """Writes an expression with the operators at hand."""

    def __init__(self, language: Language | None) -> None:
        self.language = language
        nodes = [entry for entry in language.arities.items() if entry[1]] if language else []
        self.names = {word: name for (name, _), word in meanings(nodes[::-1], language).items()}

    def node(self, part: Any) -> Node:
        if part.is_Symbol:
            return make(part.name)
        if part in (sympy.true, sympy.false):
            return make(Constant(bool(part)))
        if part.is_Atom and part.is_real:
            return make(Constant(int(part) if part.is_Integer else float(part)))
        if part.is_Add:
            return self.sum(part.as_ordered_terms())
        if part.is_Mul or part.is_Pow:
            return self.product(part)
        if isinstance(part, sympy.Piecewise) and part.args[-1].cond == sympy.true:
            (value, test), *rest = part.args
            test = test.lhs if isinstance(test, sympy.Ne) and test.rhs == 0 else test
            return self.call("if_then_else", test, value, sympy.Piecewise(*rest))
        word = next((word for word, kind in _CLASSES.items() if type(part) is kind), None)
        if word in ("max", "min", "and", "or", "xor"):
            return self.chain(word, part.args)
        if word or isinstance(part, sympy.core.function.AppliedUndef):
            return self.call(word or part.name, *part.args)
        raise GemsError(f"{part} cannot be part of a program")

    def sum(self, terms: list[Any]) -> Node:
        first, *rest = sorted(terms, key=lambda term: term.could_extract_minus_sign())
        total = self.node(first)
        for term in rest:
            minus = term.could_extract_minus_sign() and self.has("-")
            total = self.call("-", total, -term) if minus else self.call("+", total, term)
        return total

    def product(self, part: Any) -> Node:
        number, rest = part.as_coeff_Mul()
        if number == -1 and self.has("neg"):
            return self.call("neg", rest)
        above, below = sympy.fraction(part)
        if below != 1 and self.has("/"):
            return self.call("/", above, below)
        if part.is_Mul:
            return self.chain("*", part.args)
        if part.exp == sympy.S.Half and self.has("sqrt"):
            return self.call("sqrt", part.base)
        if part.exp.is_Integer and part.exp > 0 and not self.has("**"):
            return self.chain("*", [part.base] * int(part.exp))
        return self.call("**", part.base, part.exp)

    def has(self, word: str) -> bool:
        return self.language is None or word in self.names

    def chain(self, word: str, parts: Any) -> Node:
        return reduce(
            lambda total, part: self.call(word, total, part), parts[1:], self.node(parts[0])
        )

    def call(self, word: str, *parts: Any) -> Node:
        children = tuple(part if isinstance(part, Node) else self.node(part) for part in parts)
        return make(self.names.get(word) or _NAMES.get(word, word), children)
