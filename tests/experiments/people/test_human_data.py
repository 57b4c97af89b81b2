import json
import random

import pandas as pd
import pytest

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import (
    human_trials,
    with_conditions,
    with_humans,
    with_overrides,
)
from gems_lang.experiments.describing import describe
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.loading.saving import from_dict, to_dict

ROWS = [
    ("p1", "practice", 1, 1, 2000),
    ("p1", "test", 1, 1, 400.5),
    ("p1", "test", 1, 0, 1200),
    ("p1", "test", 0, 1, 600),
    ("p2", "test", 1, 1, 499.5),
    ("p2", "test", 1, 1, 1050),
    ("p2", "test", 0, 1, 800),
    ("p2", "test", 0, 0, ""),
]
CLEAN = "who,block,valid,ok,rt\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)
FILE = """
extends = "posner"
[human.data]
file = "*.csv"
participant = "who"
condition = "valid"
levels = { valid = 1, invalid = 0 }
correct = "ok"
response_time = "rt"
drop = { block = "practice" }
"""


@pytest.fixture
def load(write):
    def load(csv=CLEAN, **overrides):
        write(csv, "people.csv")
        return experiment(write(FILE), overrides={"human.data": overrides} if overrides else ())

    return load


def figures(loaded):
    return [(one.human.accuracy, one.human.response_time) for one in loaded.conditions]


def test_figures_errors_and_the_account_of_rows(load):
    loaded = load()
    assert figures(loaded) == [(0.75, 650), (2 / 3, 700)]
    assert loaded.conditions[1].human.response_time_error == pytest.approx(100)
    assert loaded.fitness.contrasts[0].human == 50
    assert "Used 7 of 8 rows, from 2 participants; dropped 1" in describe(loaded)
    assert "illustrative" not in describe(loaded)
    assert human_trials(loaded).response_time.isna().sum() == 1
    assert human_trials(experiment()) is None
    assert "3 in other conditions" in describe(with_overrides(loaded, {"keep": ["valid"]}))
    assert figures(with_overrides(loaded, ["human.statistic=median"]))[0] == (0.75, 499.5)
    assert figures(with_overrides(loaded, ["human.correct_only=false"]))[0] == (0.75, 787.5)


@pytest.mark.parametrize(
    "csv",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200").replace("1050", "1.050"),
        CLEAN.replace(",", "\t").upper(),
        CLEAN.replace("1200", '"1,200"').replace("1050", '"1,050"'),
        "\ufeffsep=,\r\nCueing study\r\n\r\n" + CLEAN.replace("\n", ",\r\n,,,,\r\n"),
        CLEAN.replace(",1,1,", ",TRUE,1.0,").replace(",0,0,", ",FALSE,0,None"),
        CLEAN + CLEAN.splitlines()[0] + "\n\nextraInfo\nwho,p2\n",
        "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    ],
)
def test_files_as_people_save_them(load, csv):
    assert figures(load(csv)) == [(0.75, 650), (2 / 3, 700)]


def test_psychopy_builder_files_one_for_each_person(write):
    header = "valid,welcome.rt,key.keys,key.corr,key.rt,\n,3.2,,,,\n"
    write(header + "1,,left,1,0.4,\n0,,['left'],1,[0.6],\n0,,None,0,,\n", "anna.csv")
    write(header + "1,,left,1,0.5,\n0,,left,1,0.7,\n", "ben.csv")
    changes = {"participant": False, "drop": False, "unit": "s"}
    changes |= {"correct": "key.corr", "response_time": "key.rt"}
    loaded = experiment(write(FILE), overrides={"human.data": changes})
    assert figures(loaded) == [(1, 450), (2 / 3, 650)]
    assert set(human_trials(loaded).participant) == {"anna", "ben"}
    assert loaded.definition["human"]["rows"]["dropped"] == {"with no trial data": 2}


def test_correctness_from_two_columns_and_withheld_responses(load):
    csv = "who,block,valid,key,answer,rt\n1,practice,1,a,a,1\n"
    csv += "1,x,1,Left,left,300\n1,x,0,left,right,500\n1,x,0,None,none,\n"
    loaded = load(csv, correct=False, response="key", correct_response="answer")
    assert figures(loaded) == [(1, 300), (0.5, 500)]


def test_trimming_and_exclusion(load):
    assert figures(load(trim=[450, 1100])) == [(1, 774.75), (2 / 3, 700)]
    assert figures(load(exclude=["P2"])) == [(0.5, 400.5), (1, 600)]
    assert figures(load(min_accuracy=0.7)) == [(1, 774.75), (0.5, 800)]
    assert figures(load(keep={"who": "p1"})) == [(0.5, 400.5), (1, 600)]
    outlier = CLEAN + "p1,test,0,1,600\n" * 9 + "p1,test,0,1,5000\n"
    assert human_trials(load(outlier, trim_sd=2.5)).response_time.max() == 1200


@pytest.mark.parametrize(
    ("csv", "changes", "message"),
    [
        (CLEAN, {"unit": "s"}, "look like milliseconds"),
        ("who,block,valid,ok,rt\n1,practice,1,1,1\n1,x,1,1,0.4\n", {}, "look like seconds"),
        (CLEAN, {"response_time": "rts"}, "no column rts. Did you mean rt?"),
        (CLEAN, {"drop": {"block": "practise"}}, "Did you mean practice?"),
        (CLEAN, {"exclude": "p3"}, "unknown participant"),
        (CLEAN, {"trim": [0.2, 3]}, "in ms"),
        (CLEAN, {"trim": [5000, 6000], "keep": {"ok": 1}}, "none of the 8 rows"),
        (CLEAN + "p1,test,2,1,300\n", {}, "people.csv:10: valid is 2"),
        (CLEAN + "p1,test,1,87.5,300\n", {}, "people.csv:10: ok is 87.5"),
        (CLEAN + "p1,test,1,1,slow\n", {}, "people.csv:10: rt is 'slow'"),
        (CLEAN + "p1,test,1,1,300,5\n", {}, "people.csv:10: this row has 6 cells"),
        (CLEAN + 'p1,"te,st,1,1,300\n', {}, "people.csv:10: cannot read this row"),
        (CLEAN + "p1,test,1,1,-35\n", {}, "negative"),
        ("who,block,valid,ok,rt\n1,practice,1,1,1\n1,x,1,1,45.123\n", {}, "decimal mark"),
    ],
)
def test_doubtful_data_is_refused(load, csv, changes, message):
    with pytest.raises(GemsError) as caught:
        load(csv, **changes)
    assert message in str(caught.value)


def people(effect, count=8):
    chance = random.Random(3)
    return pd.DataFrame(
        [
            (person, name, True, chance.gauss(400 + 100 * person + effect * slow, 20))
            for person in range(count)
            for slow, name in enumerate(["valid", "invalid"])
            for _ in range(10)
        ],
        columns=["participant", "condition", "correct", "response_time"],
    )


def test_other_people_bring_their_own_effects():
    posner = experiment("posner")
    real = with_humans(posner, people(30))
    assert real.fitness.contrasts[0].human == pytest.approx(30, abs=8)
    for derived in (real, with_conditions(real, ["valid"])):
        assert vars(from_dict(json.loads(json.dumps(to_dict(derived))))) == vars(derived)
    assert set(human_trials(with_conditions(real, ["valid"])).condition) == {"valid"}


UNASKED = {"participant": False, "drop": False}


@pytest.mark.parametrize(
    "csv",
    [
        CLEAN,
        CLEAN.replace("practice", "yes").replace("test", "no").replace("block", "practice"),
        CLEAN.replace("practice", "0").replace("test", "").replace("block", "practiceLoop.thisN"),
    ],
)
def test_practice_and_people_are_found_without_being_named(load, csv):
    loaded = load(csv.replace("who", "Participant"), **UNASKED)
    assert figures(loaded) == [(0.75, 650), (2 / 3, 700)]
    assert "from 2 participants" in describe(loaded) and "1 of practice" in describe(loaded)


def test_a_column_that_is_named_is_left_to_the_user(load):
    assert len(human_trials(load(drop={"block": []}))) == len(ROWS)


def test_opensesame_timeouts_have_no_time_and_default_numbers_name_nobody(write):
    header = "subject_nr,valid,ok,response,response_time\n"
    write(header + "0,1,1,z,400\n0,1,0,None,3000\n0,0,1,m,500\n", "anna.csv")
    write(header + "0,1,1,z,500\n0,0,1,m,600\n", "ben.csv")
    changes = {"human.data": UNASKED | {"response_time": "response_time"}}
    loaded = experiment(write(FILE), overrides=changes | {"human.correct_only": False})
    assert figures(loaded) == [(2 / 3, 450), (1, 550)]
    assert set(human_trials(loaded).participant) == {"anna", "ben"}
