import json
import random

import numpy as np
import pytest

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import (
    human_trials,
    with_conditions,
    with_humans,
)
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.loading.saving import from_dict, to_dict
from gems_lang.experiments.people.observed import observations

TASK = """
responses = ["present", "absent"]
{top}
stimuli.digit = {{ onset = 0, duration = 1200, list = true }}
stimuli.probe = {{ after = "digit", gap = 2000 }}
[human.data]
file = "data.csv"
response_time = "rt"
shown = {{ digit = "set", probe = "target" }}
{data}
"""
KEYS = 'keys = { present = "f", absent = "j" }\n'
BY_ANSWER = KEYS + 'condition = "size"\nresponse = "key"\ncorrect_response = "due"'
BY_SCORE = KEYS + 'condition = "size"\nresponse = "key"\ncorrect = "ok"'
FACTORS = 'factors = { size = [2, 4], answer = ["present", "absent"] }'
DESIGN = """
factors.size = [2, 4]
items.digits = [1, 2, 3, 4, 5, 6, 7, 8, 9]
trials = [
  { draw.s = { from = "digits", count = "$size" }, draw.p = "$s", show = { digit = "$s", probe = "$p" }, correct = "present" },
  { draw.s = { from = "digits", count = "$size" }, draw.p = "digits", show = { digit = "$s", probe = "$p" }, correct = "absent" },
]"""  # noqa: E501


@pytest.fixture
def scanning(write):
    """Load 400 trials of memory scanning, with each probe's position: -1 if it is absent."""
    chance, places, lines = random.Random(1), [], ["size,answer,set,target,key,due,ok,rt"]
    for _ in range(400):
        size = chance.choice([2, 4])
        *digits, other = chance.sample(range(1, 10), size + 1)
        places.append(place := chance.choice([-1, chance.randrange(size)]))
        answer, due, wrong = ("absent", "j", "f") if place < 0 else ("present", "f", "j")
        key = chance.choices([due, wrong, ""], [90, 7, 3])[0]
        cells = size, answer, " ".join(map(str, digits)), [*digits, other][place], key, due
        lines.append(",".join(map(str, (*cells, int(key == due), 600 + 30 * place if key else ""))))
    write("\n".join(lines), "data.csv")
    return lambda data, top="": (experiment(write(TASK.format(top=top, data=data))), places)


def positions(loaded):
    found = [loaded.trials[at] for at in observations(loaded).trial]
    assert all(one.correct == 2 - (one.shown[1][0] in one.shown[0]) for one in found)
    assert not any(one.noise for one in found)
    return [t.shown[0].index(t.shown[1][0]) if t.correct == 1 else -1 for t in found]


@pytest.mark.parametrize(
    ("data", "top"),
    [
        (BY_ANSWER, ""),
        (BY_SCORE, ""),
        ('correct = "ok"', FACTORS),
        ('correct = "ok"', DESIGN),
        (BY_ANSWER, 'noise.lapse = { missed = "probe", probability = 0.1 }'),
    ],
)
def test_each_human_trial_knows_its_class(scanning, data, top):
    loaded, places = scanning(data, top)
    assert positions(loaded) == places
    assert len({one.presented for one in loaded.trials}) == 3 + 5
    assert from_dict(json.loads(json.dumps(to_dict(loaded)))) == loaded


def test_weights_come_from_the_design_or_else_the_data(scanning):
    loaded, _ = scanning(BY_ANSWER)
    assert [one.weight for one in loaded.trials] == [*np.bincount(observations(loaded).trial)]
    designed, _ = scanning(BY_ANSWER, DESIGN)
    assert [designed.share(one) for one in designed.trials[:3]] == [0.25, 0.25, 0.5]


def test_derived_experiments_keep_the_trials(scanning):
    loaded, places = scanning(BY_ANSWER)
    frame = human_trials(loaded)
    few = with_humans(loaded, frame[:3])
    assert positions(few) == places[:3]
    for other in (few, with_humans(loaded, {"size-2": {"accuracy": 0.9}})):
        assert [(t.shown, t.weight) for t in other.trials] == [
            (t.shown, t.weight) for t in loaded.trials
        ]
    large = with_conditions(loaded, ["size-4"])
    assert positions(large) == [*np.array(places)[frame.condition == "size-4"]]


@pytest.mark.parametrize(
    ("data", "top", "cause"),
    [
        ('correct = "ok"', "", "nothing says which response is correct"),
        (BY_ANSWER.replace('"f", absent = "j"', '"j", absent = "f"'), DESIGN, "which key"),
        (BY_ANSWER, "stimuli.cross.onset = 0", 'add cross = "COLUMN"'),
    ],
)
def test_what_cannot_be_known_is_asked_for(scanning, data, top, cause):
    with pytest.raises(GemsError, match=cause):
        scanning(data, top)


def test_a_number_without_its_sign_is_noticed_and_many_numbers_are_rounded(write):
    chance = random.Random(1)
    text = """
        responses = ["left", "right"]
        operators.MORE.effect = "greater"
        stimuli.motion.onset = 0
        [human.data]
        file = "data.csv"
        response = "side"
        correct_response = "side"
        shown.motion = "coh"
    """

    def load(sizes, *overrides):
        sides = chance.choices(["left", "right"], k=len(sizes))
        write("coh,side\n" + "\n".join(map("{},{}".format, sizes, sides)), "data.csv")
        loaded = experiment(write(text), overrides=overrides)
        shown = [loaded.trials[at].shown[0][0] for at in observations(loaded).trial]
        return loaded, shown, np.where(np.array(sides) == "left", -1, 1) * sizes

    with pytest.raises(GemsError, match='negative_for = "left"'):
        load([0.0625, 0.5] * 200)
    _, shown, signed = load([0.0625, 0.5] * 200, "stimuli.motion.negative_for=left")
    assert shown == [*signed]
    many = [round(chance.random(), 5) for _ in range(3000)]
    loaded, shown, signed = load(many, "stimuli.motion.negative_for=left")
    assert len(loaded.trials) < 100
    assert np.abs(shown - signed).max() < 0.05


def test_recorded_search_displays_keep_the_targets_place(write):
    chance, lines, places = random.Random(1), ["items,due"], []
    for _ in range(1500):
        items = chance.choices(["red", "green"], k=20)
        places.append(place := chance.choice([-1, chance.randrange(20)]))
        items[place] = "T" if place >= 0 else items[place]
        lines.append(f"{' '.join(items)},{'yes' if place >= 0 else 'no'}")
    write("\n".join(lines), "data.csv")
    loaded = experiment(
        write("""
        responses = ["yes", "no"]
        stimuli.display = { onset = 0, list = true }
        operators.IS-T = { effect = "is-item", items = "T" }
        [human.data]
        file = "data.csv"
        response = "due"
        correct_response = "due"
        shown.display = "items"
        """)
    )
    assert len(loaded.trials) == 21
    shown = [loaded.trials[at].shown[0] for at in observations(loaded).trial]
    assert [one.index("T") if "T" in one else -1 for one in shown] == places
