import numpy as np
import pytest
import sympy
from gplearn.genetic import SymbolicRegressor, SymbolicTransformer

import gems_lang as gems
from gems_lang.interop.gplearn import from_program, language_of, shrink, to_program
from gems_lang.interop.sympy import to_sympy
from gems_lang.language.reading.parsing import parse_all

X = np.random.default_rng(0).uniform(-2, 2, (300, 2))
Y = X[:, 0] ** 3 - 2.5 * X[:, 1] + 0.5
SETTINGS = {
    "population_size": 60,
    "generations": 5,
    "parsimony_coefficient": 0.0,
    "function_set": ["add", "sub", "mul", "div", "neg", "sqrt", "max"],
    "feature_names": ["sepal length (cm)", "mean radius"],
    "random_state": 0,
}


@pytest.fixture(scope="module")
def regressor():
    return SymbolicRegressor(**SETTINGS, warm_start=True).fit(X, Y)


def test_a_population_shrinks_keeps_its_outputs_and_evolves_on(regressor):
    smaller = shrink(regressor, X, population=True)
    before, after = regressor._programs[-1], smaller._programs[-1]
    for old, new in zip(before, after, strict=True):
        assert new.execute(X) == pytest.approx(old.execute(X), rel=1e-9, abs=1e-12)
    assert sum(one.length_ for one in after) < 0.85 * sum(one.length_ for one in before)
    assert smaller.predict(X) == pytest.approx(regressor.predict(X))
    smaller.set_params(generations=6).fit(X, Y)
    assert (len(smaller._programs), len(regressor._programs)) == (6, 5)


def test_round_trips_keep_names_and_all_digits(regressor):
    for program in regressor._programs[-1]:
        assert to_program(str(from_program(program)), regressor).program == program.program
    assert "|sepal length (cm)|" in str(from_program(regressor))
    assert language_of(regressor).parse(str(regressor)).size == regressor._program.length_


def test_sympy_gets_the_protected_root(regressor):
    program = to_program("sqrt(neg(mean radius))", regressor)
    assert to_sympy(program) == sympy.sqrt(abs(sympy.Symbol("mean radius")))


def test_a_transformer_shrinks_and_its_printed_list_reads():
    fitted = SymbolicTransformer(**SETTINGS, hall_of_fame=20, n_components=4).fit(X, Y)
    assert shrink(fitted, X).transform(X) == pytest.approx(fitted.transform(X))
    assert [program.size for program in parse_all(str(fitted))] == [one.length_ for one in fitted]
    assert len(gems.cluster(fitted).labels) == 4


def test_an_unfitted_estimator_is_refused():
    with pytest.raises(gems.GemsError, match="fitted estimators, not this SymbolicRegressor"):
        shrink(SymbolicRegressor(), X)
