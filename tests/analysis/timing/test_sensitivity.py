import pytest
from readable_models import FIRST, SCANNER
from textbook import textbook

from gems_lang.analysis.models import with_times
from gems_lang.analysis.timing.sensitivity import sensitivity
from gems_lang.experiments.loading.load import experiment
from gems_lang.scoring.scores import evaluate


@pytest.mark.parametrize(("model", "name"), [(FIRST, "dmts"), (SCANNER, "sternberg")])
def test_a_model_is_good_up_to_each_end_and_not_beyond(model, name):
    base = experiment(name, overrides=["fitness.objective=papers"])
    for one in sensitivity(model, base).times:

        def score(ms, timing=one.name):
            return evaluate(model, base.with_timings({timing: ms}))

        assert score(one.lowest).good and score(one.highest).good
        assert not score(one.highest + 1).good
        assert one.lowest == 0 or not score(one.lowest - 1).good
        for ms, fitness in one.curve[::40]:
            assert fitness == pytest.approx(score(ms).fitness)


@pytest.mark.parametrize("unused", ["(WAIT-0)", "(IF (NIL) (WAIT-SPARE) (WAIT-0))"])
def test_a_time_that_is_never_taken_does_not_matter(unused):
    base = experiment(overrides={"timings.spare": 10, "search.include": ["WAIT-SPARE"]})
    spare = sensitivity(f"(PROG2 {FIRST} {unused})", base).times[-1]
    assert (spare.matters, spare.slope, spare.lowest, spare.highest) == (False, 0, 0, None)


def test_a_poor_model_has_no_good_range():
    result = sensitivity("(PROG2 (WAIT-1500) (RESPOND-LEFT))")
    assert {(one.lowest, one.highest) for one in result.times} == {(None, None)}
    assert [one.name for one in result.times if one.matters] == ["output", "syntax"]


def test_under_evidence_each_point_of_a_curve_is_the_models_own_total():
    # The target is brief, so the model's paths change along the curves.
    rates = {"slip": 0.02, "missed_look": 0.03, "fade_time": 0.01}
    model = textbook("dmts-distractor", {"input": 400, "priming": 20}, free=3, **rates)
    for one in sensitivity(model).times:
        moved = [with_times(model, {one.name: ms}) for ms, _ in one.curve[::4]]
        assert [y for _, y in one.curve[::4]] == pytest.approx(list(evaluate(moved).fitness))
