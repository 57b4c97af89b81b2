"""On any task, the search ends in models whose files score as it says, or says why it cannot."""

import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from random_experiments import experiments
from theories import searched

import gems_lang as gems
from gems_lang.search.theories.ladder import ladder_of


@settings(max_examples=15)
@given(experiments(python_operators=True))
def test_the_ladder_holds_together(drawn):
    definition = drawn.definition | {"fitness": {"objective": "evidence"}}
    experiment = replace(drawn, definition=definition).load()
    assert experiment.objective == "evidence"
    search = searched(experiment, evaluations=3000)
    if not search.models:
        with pytest.raises(gems.GemsError, match="found no model"):
            ladder_of(search.models)
        return
    found = ladder_of(search.models)
    assert found.good[0] is found.best
    for model in found.rungs:
        assert math.isfinite(model.total)
        assert gems.evaluate(model.program, experiment).fitness == pytest.approx(model.total)
        assert all(one.low <= one.value <= one.high for one in model.estimates)
