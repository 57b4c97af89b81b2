import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gems_lang.errors import GemsError
from gems_lang.experiments.items import FIRST_NUMBER, code_of, number_of
from gems_lang.experiments.loading.load import experiment

SEARCH = """
responses = ["present", "absent"]
factors = {{ size = [6, 12, 24, 36], target = ["present", "absent"] }}
stimuli.display = {{ onset = 0, list = true }}
operators.IS-TARGET = {{ effect = "is-item", items = "T" }}
operators.IS-RED = {{ effect = "is-item", items = "red" }}

[[trials]]
when.target = "present"
draw.others = {{ from = {pool}, count = "$size - 1", repeats = true }}
show.display = ["T", "$others"]
shuffle = ["display"]
correct = "present"

[[trials]]
when.target = "absent"
draw.others = {{ from = {pool}, count = "$size", repeats = true }}
show.display = "$others"
correct = "absent"
"""
BLUR = ", ".join(
    f"{a} = {{ {', '.join(f'{b} = 0.005' for b in range(10) if b != a)} }}" for a in range(10)
)
CONFUSABLE = [
    f"items.digits={list(range(10))}",
    "noise=false",
    f'noise.blur={{ confused = "digit", matrix = {{ {BLUR} }} }}',
    "pool=[]",
]


def of(loaded, name):
    return [one for one in loaded.trials if loaded.conditions[one.condition].name == name]


def totals(loaded, trials, feature):
    found = Counter()
    for trial in trials:
        found[feature(trial)] += loaded.share(trial)
    return dict(found)


@pytest.mark.parametrize("pool", [["red"], ["red", "green"], ["red", "green", "blue", "grey"]])
def test_a_target_falls_equally_often_at_each_of_36_places(write, pool):
    path = write(SEARCH.format(pool=json.dumps(pool)))
    loaded = experiment(path)
    assert len(loaded.trials) <= 500
    assert loaded.trials == experiment(path).trials
    assert any(one.sampled for one in loaded.trials) == (len(pool) > 1)
    present, absent = of(loaded, "size-36-present"), of(loaded, "size-36-absent")
    places = totals(loaded, present, lambda trial: trial.shown[0].index("T"))
    assert places == pytest.approx(dict.fromkeys(range(36), 1 / 36))
    reds = sum(loaded.share(one) * one.shown[0].count("red") for one in absent)
    assert reds == pytest.approx(36 / len(pool), rel=0.03)


def test_a_condition_keeps_its_sample_when_others_are_left_out(write):
    path = write(SEARCH.format(pool='["red", "green"]'))
    alone = experiment(path, overrides={"keep": ["size-24-present"]})
    assert [one.shown for one in alone.trials] == [
        one.shown for one in of(experiment(path), "size-24-present")
    ]


def test_each_target_is_crossed_with_each_place(task):
    trials = """
        [[trials]]
        draw.key = ["yes", "no"]
        draw.rest = { from = "letters", count = 11, repeats = true }
        show.probe = ["$key", "$rest"]
        shuffle = ["probe"]
        correct = "$key"
    """
    loaded = task(trials=trials, overrides=["stimuli.probe.list=true"])
    keys = ("", *loaded.responses)
    found = totals(loaded, loaded.trials, lambda t: (t.correct, t.shown[1].index(keys[t.correct])))
    assert list(found.values()) == pytest.approx([1 / 24] * 24)


def test_ten_confusable_digits_keep_their_chances():
    loaded = experiment("sternberg", overrides=CONFUSABLE)
    assert len(loaded.trials) <= 500

    def place(trial):
        digits, (probe,) = trial.shown
        return digits.index(probe) if probe in digits else None

    present = totals(loaded, of(loaded, "size-6-present"), place)
    assert present.pop(None) == pytest.approx(0.045 * 0.995**5, abs=0.012)
    # 36 sampled mistakes share a chance of 0.24, so this allows for two of them.
    assert list(present.values()) == pytest.approx([0.955 / 6] * 6, abs=0.014)
    absent = totals(loaded, of(loaded, "size-6-absent"), place)
    assert absent[None] == pytest.approx(0.995**6, abs=0.012)


def test_most_classes_lists_a_design_in_full(write):
    path = write(SEARCH.format(pool='["red", "green"]'))
    whole = experiment(path, overrides={"keep": ["size-6-present"], "most_classes": 10_000})
    assert len(whole.trials) == 6 * 2**5
    assert not any(one.sampled for one in whole.trials)


@pytest.mark.parametrize(
    ("count", "expected"),
    [("$set-size - 1", 5), ("$set-size-1", 5), ("($Set-Size + 1) // 2", 3), ("$set-size / 2", 3)],
)
def test_a_count_may_be_arithmetic(task, count, expected):
    trials = f"""
        [[trials]]
        draw.x = {{ from = ["A"], count = "{count}", repeats = true }}
        show.probe = "$x"
        correct = "yes"
    """
    options = {"top": "factors.set-size = [6]", "overrides": ["stimuli.probe.list=true"]}
    assert len(task(trials=trials, **options).trials[0].shown[1]) == expected
    for wrong, cause in (("$set-size / 4", "1.5 here"), ("$size", "unknown factor size")):
        with pytest.raises(GemsError, match=cause):
            task(trials=trials.replace(count, wrong), **options)


def test_numbers_keep_the_decimals_that_people_use(task):
    numbers = [0.0625, 0.00390625, -0.0000125, 123456.78, 1e6]
    rows = ", ".join(f'{{ cue = {one}, correct = "no" }}' for one in [*numbers, 0.1 + 0.2, 0.3])
    loaded = task('[operators]\nMORE = { effect = "greater" }', f"table = [{rows}]", trials="")
    assert [loaded.item(loaded.code(one.shown[0][0])) for one in loaded.trials] == [*numbers, 0.3]


@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6))
def test_codes_keep_the_order_of_numbers(one, other):
    low, high = sorted((one, other))
    assert FIRST_NUMBER <= code_of(low) <= code_of(high) < 2**31
    assert number_of(code_of(one)) == pytest.approx(one, rel=1e-7, abs=1e-9)
