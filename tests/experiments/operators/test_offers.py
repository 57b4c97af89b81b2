"""The operators that follow from a task."""

import pytest
from theories import STUDIES, by_evidence, written

import gems_lang as gems
from gems_lang.experiments.deriving import with_conditions


def offered(experiment):
    general = ("INPUT-", "FOR-EACH-", "WAIT-FOR-", "ACCESS-", "COMPARE-", "PUT-STM", "NIL")
    keys = {f"RESPOND-{name.upper()}" for name in experiment.responses}
    return {name for name in experiment.operators if not name.startswith(general)} - keys


SCANS = {"SCAN-ALL", "SCAN-TO-MATCH", "SCAN-FROM-FIRST", "SCAN-AT-ONCE"}
RACES = {"RACE-LEFT-RIGHT", "RACE-RIGHT-LEFT", "RESPOND-WITH"}


@pytest.mark.parametrize(
    ("task", "names"),
    [
        (STUDIES["MEMORY"], SCANS | {"SEARCH-DIGIT"}),
        (STUDIES["FLANKER"], {"RESPOND-WITH", "IS-H", "IS-S"}),
        (STUDIES["SEARCH"], SCANS | {"SEARCH-DISPLAY", "IS-RED-BAR", "SPOT-RED-BAR"}),
        (STUDIES["motion_task"](), RACES),
        (
            STUDIES["motion_task"](("fast", "careful")),
            RACES | {"IS-FAST", "IS-CAREFUL", "SET-THRESHOLD-1", "SET-THRESHOLD-2"},
        ),
        (
            STUDIES["CUEING"],
            {"RESPOND-WITH", "LOOK-THERE", "LOOK-AT-ONSET", "RESPOND-HERE"}
            | {"IS-LEFT", "IS-RIGHT", "IS-DOT"},
        ),
    ],
    ids=["memory", "flanker", "search", "motion", "instructions", "cueing"],
)
def test_a_task_gets_the_mechanisms_that_apply(task, names, tmp_path):
    assert offered(written(tmp_path, task)) == names


def test_a_race_starts_with_its_criterion_between_the_responses(tmp_path):
    assert written(tmp_path, STUDIES["DIGITS"]).operators["RACE-SMALLER-LARGER"].criterion == 5


def test_a_word_that_names_no_response_prepares_nothing(tmp_path):
    mapping = dict(written(tmp_path, STUDIES["STROOP"]).operators["RESPOND-WITH"].mapping)
    assert mapping == {"red": 1, "green": 2, "blue": 3, "yellow": 4}


def test_stm_holds_the_longest_list_to_remember(tmp_path):
    assert written(tmp_path, STUDIES["MEMORY"]).stm_slots == 7
    assert written(tmp_path, STUDIES["SEARCH"]).stm_slots == 3


def test_fewer_conditions_keep_the_whole_tasks_operators():
    whole = by_evidence("dots")
    assert with_conditions(whole, [whole.conditions[0].name]).operators == whole.operators


def test_the_papers_task_gains_nothing():
    assert offered(gems.experiment("dmts")) == set()
