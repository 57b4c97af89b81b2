"""Programs to and from SymPy's expressions."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import sympy

from gems_lang.errors import GemsError
from gems_lang.interop.infix import meanings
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
_NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "div", "**": "pow"}
_NAMES |= {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq"}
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
    nodes = list(zip(program.names, program.arities, strict=True))
    words = meanings(set(nodes), language)
    own = {**(_GPLEARN if is_gplearn_program(model) else {}), **(functions or {})}
    done: list[Any] = []
    for name, arity in reversed(nodes):
        parts, word = (
            [done.pop() for _ in range(arity)],
            words[name, arity].replace("-then-", "_then_"),
        )
        if not arity:
            constant = literal(name)
            is_number = constant and isinstance(constant.value, int | float)
            done.append(
                sympy.sympify(constant.value) if constant and is_number else sympy.Symbol(str(name))
            )
            continue
        try:
            done.append(own[name](*parts) if name in own else _applied(str(name), word, parts))
        except (TypeError, ValueError) as error:
            raise GemsError(f"SymPy cannot apply {name}: {error}. Give it in `functions`") from None
    return done[0]


def _applied(name: str, word: str, parts: list[Any]) -> Any:
    if word == "if_then_else" and len(parts) == 3 and not all(map(_is_truth, parts[1:])):
        return sympy.Piecewise((parts[1], _truth(parts[0])), (parts[2], True))
    if word in _LOGICAL:
        parts = list(map(_truth, parts))
    if word in ("+", "*"):
        return reduce(_FUNCTIONS[word], parts)
    return _FUNCTIONS.get(word, sympy.Function(name))(*parts)


def _is_truth(part: Any) -> bool:
    return isinstance(part, sympy.logic.boolalg.Boolean) or part in (0, 1)


def _truth(part: Any) -> Any:
    return part if isinstance(part, sympy.logic.boolalg.Boolean) else sympy.Ne(part, 0)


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
