import pickle

import pytest
from command import gems

from gems_lang.errors import GemsError
from gems_lang.language.reading.parsing import parse
from gems_lang.workflows.fit import fit

FLAT = "(PROG2 (INPUT-LETTER) (RESPOND-WITH))"
TWO_ROUTES = "(PROG4 (INPUT-PLACE) (RESPOND-WITH) (INPUT-LETTER) (RESPOND-WITH))"


def test_models_are_fitted_in_order_and_compared_by_total():
    fits = fit([FLAT, TWO_ROUTES], "simon")
    assert [str(model) for model in fits.models] == [FLAT, TWO_ROUTES]
    assert fits.best is fits[1]
    assert "switch" in fits.best.parameters
    assert fits.to_frame().behind.tolist() == [fits[0].total - fits[1].total, 0]
    assert pickle.loads(pickle.dumps(fits)).to_json() == fits.to_json()
    assert fit(parse(TWO_ROUTES), "simon").models == fits.models[1:]


@pytest.mark.parametrize(
    ("task", "model"), [("simon", TWO_ROUTES), ("dmts", "(PROG2 (WAIT-2000) (RESPOND-LEFT))")]
)
def test_the_printed_models_score_as_they_were_fitted(task, model):
    [fitted] = gems("fit", "-", "-e", task, "--json", stdin=model).json
    printed = gems("fit", "-", "-e", task, stdin=model).out
    [score] = gems("run", "-", "--json", stdin=printed).json
    assert score["fitness"] == pytest.approx(fitted["total"])
    assert score["log_likelihood"] == pytest.approx(fitted["log_likelihood"])
    assert score["response_time"] == pytest.approx(fitted["response_time"])


def test_what_cannot_be_fitted_is_refused():
    assert "no models" in gems("fit", "-", "-e", "simon").err
    assert "no human figures" in gems("fit", "-", "--set", "human=false", stdin="(NIL)").err
    with pytest.raises(GemsError, match="INPUT-LETTER"):
        fit("(INPUT-LETER)", "simon")
