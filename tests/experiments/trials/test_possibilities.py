from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.trials.possibilities import possibilities


def test_items_that_name_a_response_are_known_and_others_are_any_of_their_set():
    cued = possibilities(experiment("posner", overrides=['keep=["valid"]']).definition)
    assert {(*one.shown[0][0], one.correct) for one in cued} == {
        (cue, correct) for cue in ("left", "right") for correct in (1, 2)
    }
    scans = possibilities(experiment("sternberg").definition)
    assert len(scans) == 12
    assert {item for one in scans for some in one.shown for item in some} == {
        frozenset(range(1, 10))
    }
