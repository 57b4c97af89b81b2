"""Linear formulas and inequalities in the operator times. Only their SymPy forms load SymPy."""

from __future__ import annotations

import keyword
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

Form = tuple[int, ...]
"""The coefficients of some times in order, and last a constant. As a constraint it means ≥ 0."""

_DECIMALS = 4
_LARGEST_PLAIN_DENOMINATOR = 12


def value_at(form: Form, times: Sequence[int]) -> int:
    return sum(factor * ms for factor, ms in zip(form, (*times, 1), strict=True))


def shifted(form: Form, ms: int) -> Form:
    return (*form[:-1], form[-1] + ms)


def negated(form: Form) -> Form:
    return tuple(-factor for factor in form)


def difference(one: Form, other: Form) -> Form:
    return tuple(a - b for a, b in zip(one, other, strict=True))


def identifier(name: str) -> str:
    """A timing's name as it stands in a formula, where it must be a Python name."""
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def _is_rounded(number: Fraction) -> bool:
    """Whether people read a number better as a decimal."""
    short = 10**_DECIMALS % number.denominator == 0
    return short or number.denominator > _LARGEST_PLAIN_DENOMINATOR


def _rounded(number: Fraction) -> float:
    return round(float(number), _DECIMALS) if abs(number) >= 1 else float(f"{float(number):.4g}")


def _term(factor: Fraction, name: str, exact: bool) -> str:
    if exact or not _is_rounded(factor):
        top, bottom = str(factor.numerator), f"/{factor.denominator}" * (factor.denominator > 1)
    else:
        top, bottom = str(_rounded(factor)).removesuffix(".0"), ""
    return (name if name and top == "1" else f"{top}*{name}" if name else top) + bottom


@dataclass(frozen=True)
class Formula:
    """A sum of operator times, each with an exact factor, plus a constant in ms.

    `str()` gives it exactly, in Python syntax.
    """

    terms: tuple[tuple[str, Fraction], ...]
    constant: Fraction = Fraction(0)

    @classmethod
    def of(cls, names: Iterable[str], form: Sequence[int | Fraction]) -> Formula:
        pairs = zip(names, form[:-1], strict=True)
        return cls(
            tuple((n, Fraction(factor)) for n, factor in pairs if factor), Fraction(form[-1])
        )

    def factor(self, name: str) -> Fraction:
        """How many ms the formula gains for each ms of this time."""
        return dict(self.terms).get(name, Fraction(0))

    def at(self, times: Mapping[str, int]) -> Fraction:
        """The formula's value under these times."""
        return sum((factor * times[name] for name, factor in self.terms), self.constant)

    def text(self, *, exact: bool = False) -> str:
        """The formula in Python syntax. Unless `exact`, awkward fractions are rounded."""
        parts = [(factor, identifier(name)) for name, factor in self.terms]
        parts += [(self.constant, "")] if self.constant or not parts else []
        text = "".join(f" {'+-'[f < 0]} {_term(abs(f), name, exact)}" for f, name in parts)
        return "-" * (parts[0][0] < 0) + text[3:]

    @property
    def expression(self) -> Any:
        """The formula as a SymPy expression in plain symbols, such as `Symbol("input")`."""
        return self._sum(_sympy().Rational)

    @property
    def latex(self) -> str:
        """The formula as LaTeX, with the time `input` as t with that subscript."""
        sympy = _sympy()

        def number(value: Fraction) -> Any:
            if value.denominator > 1 and _is_rounded(value):
                return sympy.Float(_rounded(value))
            return sympy.Rational(value)

        names = {sympy.Symbol(identifier(name)): time_latex(name) for name, _ in self.terms}
        return sympy.latex(self._sum(number), symbol_names=names)

    def _sum(self, number: Any) -> Any:
        sympy = _sympy()
        terms = (number(factor) * sympy.Symbol(identifier(name)) for name, factor in self.terms)
        return sympy.Add(*terms, number(self.constant))

    def __str__(self) -> str:
        return self.text(exact=True)

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"


@dataclass(frozen=True)
class Inequality:
    """A bound in ms on a sum of operator times, and what happens as long as it holds."""

    left: Formula
    relation: Literal["<=", ">="]
    bound: int
    reason: str

    @classmethod
    def of(cls, names: Iterable[str], form: Form, reason: str) -> Inequality:
        if max(form[:-1]) <= 0:
            return cls(Formula.of(names, negated((*form[:-1], 0))), "<=", form[-1], reason)
        return cls(Formula.of(names, (*form[:-1], 0)), ">=", -form[-1], reason)

    def holds(self, times: Mapping[str, int]) -> bool:
        value = self.left.at(times)
        return value <= self.bound if self.relation == "<=" else value >= self.bound

    @property
    def expression(self) -> Any:
        """The inequality as a SymPy relation."""
        return _sympy().Rel(self.left.expression, self.bound, self.relation)

    @property
    def latex(self) -> str:
        relation = r"\le" if self.relation == "<=" else r"\ge"
        return f"{self.left.latex} {relation} {self.bound}"

    def __str__(self) -> str:
        return f"{self.left} {self.relation} {self.bound}"


def time_latex(name: str) -> str:
    """A timing's symbol in LaTeX. Its name holds only letters, digits, hyphens and underscores."""
    return r"t_{\mathrm{" + identifier(name).replace("_", r"\_") + "}}"


def _sympy() -> Any:
    import sympy

    return sympy
