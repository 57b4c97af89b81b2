"""Small files that are easy to misread: each gives the right figures, or asks."""

import json
import re

import openpyxl
import pytest
from command import gems

from gems_lang.errors import GemsError
from gems_lang.experiments.definition import DataTable
from gems_lang.experiments.deriving import human_trials, with_humans, with_overrides
from gems_lang.experiments.describing import describe
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.loading.saving import from_dict, to_dict
from gems_lang.experiments.people.observed import observations
from gems_lang.experiments.people.options import DataOptions

CUEING = 'extends = "posner"\n[human]\ncorrect_only = false\n'
GO_NO_GO = """
responses = ["go"]
factors.kind = ["go", "stop"]
stimuli.light = { onset = 0 }
trials = [
    { when = { kind = "go" }, show = { light = "green" }, correct = "go" },
    { when = { kind = "stop" }, show = { light = "red" }, correct = "none" },
]
"""
SCORED = 'correct = "ok"\nresponse_time = "rt"\n'
KEYED = 'response = "key"\ncorrect_response = "answer"\nresponse_time = "rt"\n'
PLAIN = ["valid,1,380", "valid,1,420", "invalid,1,480", "invalid,0,520"]
RIGHT = [(1, 400), (0.5, 500)]


@pytest.fixture
def load(write):
    def load(lines, keys=SCORED, task=CUEING):
        write("\n".join(lines), "data.csv")
        return experiment(write(f'{task}[human.data]\nfile = "data.csv"\n{keys}'))

    return load


def figures(loaded):
    return [(one.human.accuracy, one.human.response_time) for one in loaded.conditions]


def beside(name, cells, rows=PLAIN):
    return [f"{name},validity,ok,rt", *(f"{c},{row}" for c, row in zip(cells, rows, strict=True))]


@pytest.mark.parametrize(
    ("name", "practice", "real"),
    [
        ("exp_stage", "Practice 1", "test"),
        ("Running[Block]", "PracList", "ExpList"),
        ("blockname", "warm-up", "post-practice"),
        ("is_practice", "TRUE", "FALSE"),
        ("abschnitt", "Übung", "Test"),
        ("practiceLoop.thisRepN", "0", ""),
        ("PracList.Sample", "1", ""),
    ],
)
def test_practice_is_left_out(load, name, practice, real):
    lines = beside(name, [practice] * 2 + [real] * 4, ["valid,0,900", "invalid,1,950", *PLAIN])
    assert figures(load(lines)) == RIGHT


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("word", ["doctor", "practice", "nurse", "table"]),
        ("expName", ["practice effects"] * 4),
        ("practice_rounds", [1, 1, 2, 2]),
        ("id", [1, 2, 3, 4]),
        ("timeout", [1, 1, 1, 1]),
        ("note", ['"5" wide', "x", "y", 'a "b']),
        ("note", ['"starts', "x", "y", 'ends"']),
        ("note", ['"two\nlines"', '"a, b"', "", ""]),
    ],
)
def test_a_column_that_only_looks_telling_changes_nothing(load, name, cells):
    loaded = load(beside(name, cells))
    assert figures(loaded) == RIGHT and "from 1 participant" in describe(loaded)


@pytest.mark.parametrize(
    "rows",
    [
        ["-,-,380", ".,.,420", "-,-,480", ".,-,520"],
        ["minus,-,380", "period,.,420", "semicolon,;,480", "comma,;,520"],
        ["ArrowLeft,left,380", "{RIGHTARROW},right,420", "KeyF,f,480", "num_1,2,520"],
        ["z,\"['z', 'y']\",380", "['y'],z;y,420", " ,space,480", "x,z;y,520"],
    ],
)
def test_keys_agree_however_they_are_spelt(load, rows):
    levels = ["valid", "valid", "invalid", "invalid"]
    lines = ["validity,key,answer,rt", *map(",".join, zip(levels, rows, strict=True))]
    assert figures(load(lines, KEYED)) == RIGHT


CODED = ["validity,key,answer,rt", "valid,70,f,380", "valid,74,j,420", "invalid,70,f,480"]
CODED += ["invalid,70,j,520"]
PRESSES = ["validity,ok,rt", *PLAIN[1:], 'valid,1,"[380, 610]"']
SCREENS = ["validity,ok,rt", *PLAIN, *["valid,0,250"] * 4]
TRAINING = beside("phase", ["training", *["test"] * 4], ["valid,0,900", *PLAIN])
COUNTED = beside("count_practice_trial", [0, 1, 1, 1, 1, 1], ["valid,0,900"] * 2 + PLAIN)
ZONES = beside("event", ["a"] * 4 + ["b"] * 4, [*PLAIN, *(f"valid,0,{n}00" for n in range(1, 5))])
SCORED_SCREEN = beside("trialcode", ["fixation", *"aaaa"], ["valid,1,500", *PLAIN])
EMPTIES = beside("what", ["a"] * 4 + ["b"] * 4, [*PLAIN, *["valid,,"] * 4])


@pytest.mark.parametrize(
    ("lines", "keys", "asked", "answer"),
    [
        (CODED, KEYED, "keys = {", 'keys = { left = ["f", 70], right = ["j", 74] }'),
        (PRESSES, SCORED, 'press = "first"', None),
        (SCREENS, SCORED, "drop = { rt = 250 }", None),
        (TRAINING, SCORED, 'drop = { phase = ["training"] }', None),
        (COUNTED, SCORED, "count_practice_trial", "drop = { rt = 900 }"),
        (ZONES, SCORED, 'drop = { event = ["b"] }', None),
        (SCORED_SCREEN, SCORED, 'drop = { trialcode = ["fixation"] }', None),
        (EMPTIES, SCORED, 'keep = { what = ["a"] }', None),
    ],
)
def test_a_doubt_is_a_question_whose_answer_settles_it(load, lines, keys, asked, answer):
    with pytest.raises(GemsError, match=re.escape(asked)):
        load(lines, keys)
    assert figures(load(lines, keys + (answer or asked))) == RIGHT


def test_the_hint_for_an_unknown_level_does_not_guess_which_it_is(load):
    with pytest.raises(GemsError) as caught:
        load(["validity,ok,rt", "valid_practice,1,900", *PLAIN])
    assert 'drop = { validity = ["valid_practice"] }' in str(caught.value)
    assert "levels" not in caught.value.cause


def test_trimming_leaves_timeouts_in_accuracy(load):
    lines = ["validity,ok,rt", *PLAIN, "valid,0,9999", "valid,0,-1"]
    loaded = load(lines, SCORED + "trim = [150, 2000]")
    assert figures(loaded) == [(0.5, 400), (0.5, 500)]
    seen = observations(loaded)
    assert (seen.kept, seen.has_misses, list(seen.response[-2:])) == ((150, 2000), True, [0, 0])


def test_accuracy_far_below_chance_is_an_error(load):
    good = [f"ana,valid,{int(n % 10 > 0)},{400 + n}" for n in range(40)]
    swapped = [f"ben,valid,{int(n % 10 == 0)},{400 + n}" for n in range(40)]
    header = "subject,validity,ok,rt"
    with pytest.raises(GemsError, match=r"only 10% of responses are correct.*codes ="):
        load([header, *swapped])
    with pytest.raises(GemsError, match=re.escape('exclude = ["ben"]')):
        load([header, *good, *swapped])
    assert figures(load([header, *swapped], SCORED + "min_accuracy = 0"))[0][0] == 0.1


@pytest.mark.parametrize(
    ("header", "keys", "rows"),
    [
        ("ok,rt", SCORED, ["1,380", "1,420", "0,", "1,", "1,", "0,300"]),
        ("ok,rt", SCORED, ["1,380", "1,420", "0,0", "1,0", "1,0", "0,300"]),
        ("ok,rt", SCORED, ["1,380", "1,420", "0,1000", "1,1000", "1,1000", "0,300"]),
        ("key,answer,rt", KEYED, ["go,go,380", "go,go,420", ",go,", ",,", "None,,", "go,,300"]),
    ],
)
def test_go_and_no_go_trials(load, header, keys, rows):
    kinds = ["go"] * 3 + ["stop"] * 3
    lines = [f"kind,{header}", *map(",".join, zip(kinds, rows, strict=True))]
    loaded = load(lines, keys, GO_NO_GO)
    assert figures(loaded) == [(2 / 3, 400), (2 / 3, None)]
    seen = observations(loaded)
    assert list(seen.response) == [1, 1, 0, 0, 0, 1] and seen.time[-1] == 300


def test_errors_are_no_timeouts_where_none_of_many_has_a_time(load):
    lines = ["validity,ok,rt", *(f"valid,1,{400 + n}" for n in range(80)), *["valid,0,NA"] * 20]
    assert not observations(load(lines)).has_misses
    assert observations(load([*lines, "valid,0,350"])).has_misses


def test_a_response_follows_from_its_score_where_only_one_can(load):
    task = GO_NO_GO.replace('["go"]', '["go", "other"]').replace('"none"', '"other"')
    lines = ["kind,ok,rt", "go,1,380", "go,0,400", "stop,1,420", "stop,0,390", "stop,0,"]
    assert list(observations(load(lines, task=task)).response) == [1, 2, 2, 1, 0]
    assert list(observations(load(["validity,ok,rt", *PLAIN])).response) == [-1] * 4


@pytest.mark.parametrize(
    ("names", "people"),
    [
        (["ana_session1", "ana_session2", "ben_session1"], ["ana", "ben"]),
        (["day1/ana", "day2/ana", "day1/ben"], ["ana", "ben"]),
        (["ana/data", "ben/data"], ["ana/data", "ben/data"]),
        (["ana", "ana_practice", "ben"], ["ana", "ben"]),
        (["run1", "run2"], ["run1", "run2"]),
    ],
)
def test_people_by_the_names_of_their_files(tmp_path, write, names, people):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write("\n".join(["validity,ok,rt", *PLAIN]), f"{name}.csv")
    loaded = experiment(write(f'{CUEING}[human.data]\nfile = "**/*.csv"\n{SCORED}'))
    assert sorted(set(human_trials(loaded).participant)) == people


def test_a_column_that_may_tell_people_apart_is_a_question(load):
    lines = beside("ID", [1, 2] * 4, PLAIN * 2)
    with pytest.raises(GemsError, match='participant = "ID"'):
        load(lines)
    assert "from 2 participants" in describe(load(lines, SCORED + 'participant = "ID"'))


def test_so_is_any_column_that_cuts_the_rows_into_long_stretches(load):
    rows = [row for _ in range(70 * 12) for row in PLAIN]
    cells = [f"x{n // 48}" for n in range(len(rows))]
    with pytest.raises(GemsError, match='participant = "kuka"'):
        load(beside("kuka", cells, rows))
    assert figures(load(beside("block", cells, rows))) == RIGHT


def test_a_word_for_withholding_is_a_question(load):
    lines = ["kind,key,answer,rt", "go,go,go,400", *["stop,,wait,"] * 4]
    with pytest.raises(GemsError, match=re.escape('keys = { none = "wait" }')):
        load(lines, KEYED, GO_NO_GO)
    assert figures(load(lines, KEYED + 'keys.none = "wait"', GO_NO_GO)) == [(1, 400), (1, None)]


def test_merged_cells_stand_on_each_of_their_rows(tmp_path, write):
    book = openpyxl.Workbook()
    for line in ["validity,ok,rt", *PLAIN]:
        book.active.append(line.split(","))
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "data.xlsx")
    assert figures(experiment(write(f'{CUEING}[human.data]\nfile = "*.xlsx"\n{SCORED}'))) == RIGHT


def test_factors_come_from_the_data_where_the_file_has_none(load):
    task = GO_NO_GO.split("factors")[0] + "stimuli.light = { onset = 0 }\n"
    task += 'trials = [{ show = { light = "green" }, correct = "go" }]\n'
    lines = ["setSize,ok,rt", "10,1,500", "2,1,400", "2.0,1,420"]
    loaded = load(lines, SCORED + 'condition = { size = "setSize" }', task)
    assert [one.name for one in loaded.conditions] == ["size-2", "size-10"]
    assert figures(loaded) == [(1, 410), (1, 500)]
    with pytest.raises(GemsError, match="setSize is empty on every trial"):
        load([lines[0], "NA,1,500"], SCORED + 'condition = "setSize"', task)


def test_several_stimuli_take_their_items_from_one_column(load):
    task = 'responses = ["left", "right"]\nstimuli = { sides.onset = 0, middle.onset = 0 }\n'
    keys = SCORED + 'response = "key"\nshown = { sides = "row", middle = "row" }\n'
    keys += 'items.middle = { left = ["<<<", "><>"], right = "->-" }\n'
    keys += 'items.sides = { left = "<<<", right = "><>", none = "->-" }\n'
    lines = ["row,key,ok,rt", "<<<,left,1,400", "><>,right,0,380", "->-,right,1,420"]
    loaded = load(lines, keys, task)
    trials = [loaded.trials[index] for index in observations(loaded).trial]
    assert [(one.shown, one.correct) for one in trials] == [
        ((("left",), ("left",)), 1),
        ((("right",), ("left",)), 1),
        (((), ("right",)), 2),
    ]
    with pytest.raises(GemsError, match="no trial shows <<<<"):
        load(lines, keys.replace('left = "<<<"', 'left = "<<<<"'), task)


BLOCKS = [
    "validity,a.keys,a.corr,a.rt,b.keys,b.corr,b.rt",
    *["valid,f,1,380,,,", "invalid,j,1,480,,,"] * 4,
    *["valid,,,,f,1,420", "invalid,,,,f,0,520"] * 4,
]
FIRST_BLOCK = 'correct = "a.corr"\nresponse_time = "a.rt"\n'


def test_a_block_with_a_component_of_its_own_is_asked_about_and_both_answers_work(load):
    with pytest.raises(GemsError, match="8 rows like this one") as caught:
        load(BLOCKS, FIRST_BLOCK)
    drop, both = re.search(
        r"add (drop .*)\. To use them, write:(?s:(.*))", caught.value.cause
    ).groups()
    assert figures(load(BLOCKS, both)) == RIGHT
    assert figures(load(BLOCKS, FIRST_BLOCK + drop)) == [(1, 380), (1, 480)]


def test_a_few_earlier_trials_of_another_component_are_not_asked_about(load):
    lines = [BLOCKS[0], *BLOCKS[9:12], *BLOCKS[1:9]]
    assert figures(load(lines, FIRST_BLOCK)) == [(1, 380), (1, 480)]


def test_each_file_may_have_another_of_a_measures_columns(write):
    write("validity,a.corr,a.rt\nvalid,1,380\ninvalid,1,480", "one.csv")
    write("validity,b.corr,b.rt\nvalid,1,420\ninvalid,0,520", "two.csv")
    keys = 'file = "*.csv"\ncorrect = ["a.corr", "b.corr"]\nresponse_time = ["a.rt", "b.rt"]'
    assert figures(experiment(write(f"{CUEING}[human.data]\n{keys}"))) == RIGHT
    with pytest.raises(GemsError, match=r"no file has a column c\.rt"):
        experiment(write(f"{CUEING}[human.data]\n{keys.replace('b.rt', 'c.rt')}"))


def test_a_row_may_fill_only_one_of_a_measures_columns(load):
    with pytest.raises(GemsError, match="values in several"):
        load([*BLOCKS, "valid,f,1,380,f,1,900"], 'response_time = ["a.rt", "b.rt"]')


def test_a_draft_takes_every_block(write, tmp_path):
    assert gems("new", tmp_path / "d.toml", "--data", write("\n".join(BLOCKS), "d.csv")).status == 0
    assert sorted(figures(experiment(tmp_path / "d.toml"))) == sorted(RIGHT)


def test_the_reader_has_a_default_for_each_key():
    assert DataTable.__annotations__.keys() == DataOptions.__annotations__.keys() - {"several"}


def test_a_workbook_with_several_sheets_of_trials_asks_which(tmp_path, write):
    book = openpyxl.Workbook()
    for name in ("ana", "ben"):
        sheet = book.create_sheet(name)
        for line in ["validity,ok,rt", *PLAIN]:
            sheet.append(line.split(","))
    book.save(tmp_path / "data.xlsx")
    text = f'{CUEING}[human.data]\nfile = "data.xlsx"\n{SCORED}'
    with pytest.raises(GemsError, match='sheet = "ana"'):
        experiment(write(text))
    both = experiment(write(text + 'sheet = ["ana", "ben"]'))
    assert figures(both) == RIGHT and set(human_trials(both).participant) == {"ana", "ben"}


def test_nothing_that_is_saved_or_described_names_a_person_or_a_folder(load, tmp_path):
    rows = [f"{who},{row}" for who in ("Ana", "Benno", "Cyrus", "Dagny") for row in PLAIN]
    rows += ["Edda,valid,0,500", "Edda,valid,1,510"]
    keys = 'participant = "who"\nexclude = "Cyrus"\ndrop = { who = "Dagny" }\nmin_accuracy = 0.6'
    loaded = load(["who,validity,ok,rt", *rows], SCORED + keys)
    saved = to_dict(loaded)
    for text in (json.dumps(saved["definition"]), describe(loaded)):
        assert not re.search("Ana|Benno|Cyrus|Dagny|Edda|data.csv", text)
        assert tmp_path.name not in text
    assert set(human_trials(loaded).participant) == {"Ana", "Benno"}
    assert from_dict(saved) == loaded
    assert set(human_trials(from_dict(saved)).participant) == {"1", "2"}
    assert "Benno" in gems("check", tmp_path / "task.toml").out
    again = with_overrides(loaded, {"human.data.min_accuracy": 0.4})
    assert set(human_trials(again).participant) == {"Ana", "Benno", "Edda"}


def test_some_of_the_trials_keep_the_range_that_was_trimmed_to(load):
    loaded = load(["validity,ok,rt", *PLAIN], SCORED + "trim = [150, 2000]")
    assert observations(with_humans(loaded, human_trials(loaded)[1:])).kept == (150, 2000)


def test_only_the_first_attempt_at_a_trial_counts(load):
    retried = beside("attempt", "11112", [*PLAIN, "invalid,1,1400"])
    assert figures(load(retried)) == RIGHT
    assert "1 of later attempts, by the column attempt" in describe(load(retried))
    assert figures(load(retried, SCORED + "drop = { attempt = [] }"))[1][0] == pytest.approx(2 / 3)
    # Gorilla also records a second press after a correct one.
    rows = [PLAIN[0], "valid,1,900", *PLAIN[1:]]
    zones = [f"response_keyboard,{attempt}" for attempt in "12111"]
    assert figures(load(beside("Zone Type,Attempt", zones, rows))) == RIGHT


def test_a_time_limit_after_an_attempt_is_no_further_trial(load):
    starts = [*(f"{n},response_keyboard,1," for n in range(1, 5)), "4,timelimit_screen,,1"]
    starts.append("5,timelimit_screen,,1")
    rows = [*PLAIN, "invalid,0,3000", "invalid,0,3000"]
    loaded = load(beside("Trial Number,Zone Type,Attempt,Timed Out", starts, rows))
    assert figures(loaded) == [(1, 400), (pytest.approx(1 / 3), 500)]


def test_a_column_attempt_may_number_the_trials(load):
    assert figures(load(beside("attempt", "1234"))) == RIGHT


def test_a_frame_names_its_columns_in_any_letter_case(load):
    loaded = load(beside("participant", "aabb"))
    names = {"condition": "Condition", "participant": "Participant"}
    again = with_humans(loaded, human_trials(loaded).rename(columns=names))
    assert figures(again) == RIGHT
    assert human_trials(again)["participant"].tolist() == list("aabb")


def test_a_false_alarm_does_not_make_the_other_response_correct(load):
    task = 'responses = ["left", "right"]\nstimuli.light = { onset = 0 }\n'
    rows = ["green,left,1,400", "blue,right,1,420", "red,,1,", "red,left,0,300"] * 3
    keys = SCORED + 'response = "key"\nshown = { light = "light" }'
    due = {one.label: one.correct for one in load(["light,key,ok,rt", *rows], keys, task).trials}
    assert due == {"light green": 1, "light blue": 2, "light red": 0}


def test_a_number_takes_its_sign_from_the_level_that_names_its_response(load):
    task = 'responses = ["left", "right"]\nstimuli.motion = { onset = 0, negative_for = "left" }\n'
    rows = [f"{side},{size},1,400" for side in ("left", "right") for size in (0.1, 0.5)]
    keys = SCORED + 'condition = "side"\nshown = { motion = "size" }'
    trials = load(["side,size,ok,rt", *rows], keys, task).trials
    assert {one.shown[0][0]: one.correct for one in trials} == {-0.1: 1, -0.5: 1, 0.1: 2, 0.5: 2}


@pytest.mark.parametrize("cell", ["", "None", "NA"])
def test_a_trial_table_may_withhold_a_response_in_any_words(write, cell):
    write(f"light,correct\ngreen,go\nred,{cell}\n", "trials.csv")
    task = 'responses = ["go"]\nstimuli.light.onset = 0\ntable = "trials.csv"'
    assert [one.correct for one in experiment(write(task)).trials] == [1, 0]


def test_a_bad_weight_in_a_trial_table_is_refused_at_its_line(write):
    write("light,correct,weight\ngreen,go,1\n\nred,go,many\n", "trials.csv")
    with pytest.raises(GemsError, match=r"trials\.csv:4: a weight must be a number"):
        experiment(write('responses = ["go"]\nstimuli.light.onset = 0\ntable = "trials.csv"'))
