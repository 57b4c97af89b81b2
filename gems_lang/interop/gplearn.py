"""gplearn's programs: made smaller, and converted with their features' names and all digits."""

from __future__ import annotations

from copy import copy
from numbers import Real
from typing import Any, Unpack

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.language.foreign import from_gplearn, gplearn_features, is_gplearn_program
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike
from gems_lang.shrinking import shrink as shrinking
from gems_lang.shrinking.language import Language, Primitive


def language_of(program: Any) -> Language:
    """The functions and features of one of gplearn's programs, or of a fitted estimator."""
    program = _lone(program)
    functions = [*program.function_set, *(node for node in program.program if callable(node))]
    return Language(
        {one.name: Primitive(one, one.arity) for one in functions},
        gplearn_features(program),
        folds=() if program.const_range is None else (float,),
        vectorized=True,
    )


def from_program(program: Any) -> Program:
    """The program that one of gplearn's spells, or that a fitted regressor or classifier holds."""
    return from_gplearn(_lone(program))


def to_program(model: ProgramLike, like: Any) -> Any:
    """A model as one of gplearn's programs, with the functions and settings of `like`."""
    language, made = language_of(like), copy(_lone(like))
    nodes: dict[str, Any] = {name: column for column, name in enumerate(language.inputs)}
    nodes |= {name: primitive.function for name, primitive in language.operators.items()}
    names = language.program(model).names
    made.program = [nodes[n] if n in nodes else float(language.constant(n)) for n in names]
    made.raw_fitness_ = made.fitness_ = None
    return made


def shrink(
    fitted: Any, X: Any, *, population: bool = False, **options: Unpack[shrinking.ShrinkOptions]
) -> Any:
    """A copy of a program or a fitted estimator, no larger, with the same output on each row of X.

    With `population`, an estimator's last generation shrinks too, for `warm_start` to go on from.
    """
    _lone(fitted)
    try:
        rows = np.asarray(X, float)
    except (TypeError, ValueError) as error:
        raise GemsError(f"X must be a table of numbers: {error}") from None

    def smaller(program: Any) -> Any:
        found = shrinking.shrink(from_gplearn(program), language_of(program), rows, **options)
        made = to_program(found.program, program)
        made.raw_fitness_, made.fitness_ = program.raw_fitness_, program.fitness_
        if made.raw_fitness_ is not None and isinstance(made.parsimony_coefficient, Real):
            made.fitness_ = made.fitness()
        return made

    if is_gplearn_program(fitted):
        return smaller(fitted)
    estimator = copy(fitted)
    # A warm start adds to these.
    estimator._programs = [one and list(one) for one in fitted._programs]
    estimator.run_details_ = {name: list(values) for name, values in fitted.run_details_.items()}
    if hasattr(fitted, "_best_programs"):
        estimator._best_programs = list(map(smaller, fitted._best_programs))
    else:
        estimator._program = smaller(fitted._program)
    if population:
        estimator._programs[-1] = list(map(smaller, fitted._programs[-1]))
    return estimator


def _lone(given: Any) -> Any:
    """A program itself, or an estimator's best."""
    program = getattr(given, "_best_programs", [getattr(given, "_program", given)])[0]
    if not is_gplearn_program(program):
        kind = type(given).__name__
        raise GemsError(f"expected one of gplearn's programs or fitted estimators, not this {kind}")
    return program
