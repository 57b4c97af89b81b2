import copy
import random

import pytest

from gems_lang.errors import GemsError
from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.loading.saving import from_dict, to_dict
from gems_lang.experiments.loading.starting import starter_text

ADDED = """
[operators]
WAIT-FOR-ARROWS = { effect = "wait-for", stimulus = "middle" }
RESPOND-WITH = { effect = "respond-with" }
[timings]
output = 140
[noise.lapse]
missed = "middle"
probability = 0.04
"""
MISTAKES = [
    ("deadline = 2000", "dedline = 2000", "dedline: unknown key. Did you mean deadline?"),
    ("deadline = 2000", "deadline = 2.5", "expected a whole number"),
    ("deadline = 2000", "deadline = 2000000000", "deadline"),
    ("stm_slots = 3", "stm_slots = 31", "less than or equal to 30"),
    ('origin = "middle"', 'origin = "midle"', "Did you mean middle?"),
    ('origin = "middle"', "origin = middle", "Text needs quotes"),
    ("output = 140", "outptu = 140", "Did you mean output?"),
    ("accuracy = 0.98", "accuracy = 98", "proportion 0.98"),
    ("response_time = 480", "response_time = 0.48", "looks like seconds"),
    ('sides = "$other"', 'sides = "$ohter"', "trials[2].show.sides: unknown variable"),
    ('sides = "$other"', 'sides = ["$other", "$arrow"]', "list = true"),
    ('other = "arrows"', 'other = "arrows", third = "arrows"', "too few items"),
    ('flankers = "incongruent"', 'flankers = "incongruous"', "Did you mean incongruent?"),
    ('effect = "wait-for"', 'effect = "waitfor"', "Did you mean wait-for?"),
    ("RESPOND-WITH =", "WAIT-5 =", "part of the language"),
    ('{ effect = "respond-with" }', '{ effect = "is-item", items = "lefft" }', "mean left?"),
    ('"respond-with" }', '"respond-with", mapping.LEFT = "left" }', "spell it 'left'"),
    ("probability = 0.04", "rate = 0.04", "takes no rate"),
    ("tolerance = 0.35", "stm_slots = 4", "belongs at the top"),
]


@pytest.mark.parametrize(("old", "new", "message"), MISTAKES)
def test_a_mistake_is_shown_at_its_line(write, old, new, message):
    text = starter_text().replace("# output = 140", "") + ADDED
    path = write(text.replace(old, new))
    with pytest.raises(GemsError) as caught:
        experiment(path)
    assert message in caught.value.cause
    place = caught.value.place
    assert (place.file, place.line) == (str(path), text[: text.index(old)].count("\n") + 1)


def test_a_mistake_is_blamed_on_the_layer_that_made_it(write):
    parent = write('extends = "dmts"\n[settings.odd]\ntimings.input = -1', "parent.toml")
    child = write('extends = "parent.toml"')
    with pytest.raises(GemsError, match=r"settings\.odd\.timings\.input") as caught:
        experiment(child, "odd")
    assert (caught.value.place.file, caught.value.place.line) == (str(parent), 3)
    with pytest.raises(GemsError, match=r"^--set timings\.inptu=80: .*Did you mean input"):
        experiment(child, overrides=["timings.inptu=80"])


def test_bad_names_and_cycles(write):
    with pytest.raises(GemsError, match="Did you mean posner"):
        experiment("pozner")
    with pytest.raises(GemsError, match="Did you mean timings-1"):
        experiment(setting="timing-1")
    with pytest.raises(GemsError, match="KEY=VALUE"):
        experiment(overrides=["fold"])
    with pytest.raises(GemsError, match="extends itself"):
        experiment(write('extends = "task.toml"'))


def test_limits(task):
    with pytest.raises(GemsError, match="at most 32"):
        task(overrides=[f"stimuli.s{number}.onset=0" for number in range(31)])
    with pytest.raises(GemsError, match="at most 64 items"):
        task(top=f'table = [{{ cue = {list(range(65))}, correct = "no" }}]')
    with pytest.raises(GemsError, match="out of range"):
        task(top='table = [{ cue = 2e6, correct = "no" }]')


ODD = [0, -1, 1, 2, 0.5, 10**9, 10**400, float("nan"), True, False, "", "$", "$x", "left", "none"]
ODD += [[], {}, [[]], [1, 1], ["left"], {"left": 1}, {"from": "$x"}, [{}], "a b", "\x00", "*", "é"]


def slots(value):
    inner = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in inner:
        yield value, key
        if isinstance(child, dict | list):
            yield from slots(child)


def mutated(definition, chance, donors):
    definition = copy.deepcopy(definition)
    for _ in range(chance.choice([1, 1, 2, 3])):
        holder, key = chance.choice(list(slots(definition)))
        donor, name = chance.choice(donors)
        value = copy.deepcopy(chance.choice([donor[name], chance.choice(ODD)]))
        move = chance.randrange(4)
        if move == 0:
            del holder[key]
        elif move == 1 and isinstance(holder, dict):
            holder[str(name)] = value
        else:
            holder[key] = value
    return definition


def test_mutated_definitions_load_or_are_refused(rounds=1500, seed=1):
    chance = random.Random(seed)
    saved = [to_dict(experiment(name)) for name in bundled_names()]
    donors = [slot for one in saved for slot in slots(one["definition"])]
    places = []
    for _ in range(rounds):
        one = chance.choice(saved)
        try:
            from_dict(one | {"definition": mutated(one["definition"], chance, donors)})
        except GemsError as error:
            places.append(error.place)
    assert None not in places
    assert rounds / 2 < len(places) < rounds


def test_mutated_files_load_or_are_refused(write, rounds=600, seed=1):
    chance = random.Random(seed)
    texts = [starter_text(name) for name in (None, *bundled_names())]
    lines = [line for text in texts for line in text.splitlines()]
    places = []
    for _ in range(rounds):
        text = chance.choice(texts)
        at = chance.randrange(len(text))
        if chance.random() < 0.5:
            text = text[:at] + chance.choice('"[]{}=,.$#\n0x ') + text[at + chance.randrange(3) :]
        else:
            text = text.replace(
                chance.choice(text.splitlines()) + "\n", chance.choice(lines) + "\n"
            )
        try:
            experiment(write(text))
        except GemsError as error:
            places.append(error.place)
    assert None not in places
    assert rounds / 4 < len(places) < rounds


@pytest.mark.parametrize(
    "top",
    [
        r'table = "C:\Users\me\trials.csv"',
        r'table = "data\trials.csv"',
        r'table = "my\study.csv"',
        r'human.data = { file = "C:\new\results.csv", correct = "ok" }',
    ],
)
def test_a_windows_path_in_double_quotes_gets_a_hint(task, top):
    with pytest.raises(GemsError, match="Windows path in single quotes"):
        task(top=top, trials="")


def test_a_misspelt_optional_column_is_not_ignored(task, write):
    write("cue,probe,correct,wieght\nA,A,yes,3\n", "trials.csv")
    with pytest.raises(GemsError, match=r"wieght would be ignored. Did you mean weight\?"):
        task(top='table = "trials.csv"', trials="")
    write("cue,probe,correct,height,notes\nA,A,yes,3,\n", "trials.csv")
    assert task(top='table = "trials.csv"', trials="").trials[0].weight == 1


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("feedback", "good", "bad"), ("star", "*", "*"), ("tone", "", "beep"), ("face", "a", "b")],
)
def test_a_late_stimulus_does_not_silently_start_the_clock(write, name, first, second):
    path = write(f"""
        responses = ["left", "right"]
        stimuli = {{ arrow.onset = 500, {name}.onset = 2500 }}
        table = [
            {{ arrow = "left", {name} = "{first}", correct = "left" }},
            {{ arrow = "right", {name} = "{second}", correct = "right" }},
        ]
    """)
    with pytest.raises(GemsError, match=f'origin = "arrow", or origin = "{name}"'):
        experiment(path)
    assert experiment(path, overrides=["origin=arrow"]).conditions[0].origin == 500


def two_stimuli(write, rows):
    table = [f'{{ first = "{a}", second = "{b}", correct = "{right}" }}' for a, b, right in rows]
    return write(f"""
        responses = ["yes", "no"]
        stimuli = {{ first.onset = 0, second.onset = 900 }}
        table = [{", ".join(table)}]
    """)


ANSWERS = list(enumerate(["yes", "no"] * 6))


@pytest.mark.parametrize(
    "rows",
    [
        [(right, f"picture{n}", right) for n, right in ANSWERS],
        [(f"word{n}", f"tone{n % 3}", right) for n, right in ANSWERS],
    ],
    ids=["a new picture after the answer", "a tone after each new word"],
)
def test_a_late_stimulus_that_varies_but_is_not_needed_is_asked_about(write, rows):
    with pytest.raises(GemsError, match='origin = "first", or origin = "second"'):
        experiment(two_stimuli(write, rows))


@pytest.mark.parametrize(
    "rows",
    [
        [(f"prime{n}", f"word{n}", right) for n, right in ANSWERS],
        [(f"prime{n}", right, right) for n, right in ANSWERS],
        [(f"cue{n % 3}", right, right) for n, right in ANSWERS],
        [(f"w{n}", f"w{n - n % 2}", right) for n, right in ANSWERS],
    ],
    ids=["new primes and words", "new primes", "a cue", "a match with a new word"],
)
def test_a_late_stimulus_that_is_needed_starts_the_clock(write, rows):
    assert experiment(two_stimuli(write, rows)).conditions[0].origin == 900


@pytest.mark.parametrize("name", bundled_names())
def test_a_copy_of_a_bundled_experiment_is_the_same(write, name):
    assert experiment(write(starter_text(name), f"{name}.toml")) == experiment(name)
