"""A gplearn regressor's formula, made smaller by `shrink` and, for comparison, by SymPy."""

import numpy as np
import sympy
from gplearn.genetic import SymbolicRegressor

from gems_lang.interop.gplearn import language_of, shrink, to_program
from gems_lang.interop.infix import infix
from gems_lang.interop.sympy import from_sympy, to_sympy

X = np.random.default_rng(0).uniform(-2, 2, (200, 2))
y = X[:, 0] ** 3 + X[:, 0] * X[:, 1] - 2.5 * X[:, 1] + 0.5
regressor = SymbolicRegressor(
    population_size=200,
    generations=15,
    parsimony_coefficient=0.0005,
    feature_names=["mass", "speed"],
    random_state=0,
).fit(X, y)

language, program = language_of(regressor), regressor._program
simplified = sympy.simplify(to_sympy(program))
results = {
    "gplearn": program,
    "shrink": shrink(program, X),
    "SymPy": to_program(from_sympy(simplified, language), program),
}
for name, result in results.items():
    change = np.abs(result.execute(X) - program.execute(X)).max()
    print(f"{name}: {result.length_} nodes, outputs changed by up to {change:.1g}")
print(infix(results["shrink"]))
