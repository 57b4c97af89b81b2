import pytest
from command import gems

from gems_lang.errors import GemsError
from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.operators.obstacles import obstacles
from gems_lang.scoring.scores import evaluate
from gems_lang.views.document.text import as_text
from gems_lang.views.report.search import shortfall

GO = """
fitness.objective = "papers"
responses = ["go"]
factors.kind = ["go", "nogo"]
stimuli.letter = { onset = 0 }
table = [
    { kind = "go", letter = "M", correct = "go" },
    { kind = "nogo", letter = "W", correct = "none" },
]
"""
PEOPLE = """
[human.conditions]
go = { accuracy = 0.97, response_time = 310 }
nogo = { accuracy = 0.8 }
"""
IS_M = '[operators]\nIS-TARGET = { effect = "is-item", items = ["M"] }\n'
MODEL = "(PROG2 (INPUT-LETTER) (IF (IS-TARGET) (RESPOND-GO) (NIL)))"


@pytest.mark.parametrize("name", bundled_names())
def test_bundled_experiments_can_be_done(name):
    assert obstacles(experiment(name)) == []


def test_check_names_the_operator_without_which_the_task_cannot_be_done(write):
    said = gems("check", write(GO + PEOPLE)).err
    assert IS_M.splitlines()[1] in said and "No mistakes" not in said
    assert obstacles(experiment(write(GO + PEOPLE + IS_M))) == []


def test_a_search_that_misses_says_what_keeps_every_model_from_fitting(write, tmp_path):
    by_name = """
    responses = ["same", "different"]
    factors.pair = ["physical", "name", "other"]
    search.exclude = ["IS-*"]
    stimuli = { one = { onset = 0 }, two = { onset = 0 } }
    table = [
        { pair = "physical", one = "A", two = "A", correct = "same" },
        { pair = "name", one = "A", two = "a", correct = "same" },
        { pair = "name", one = "b", two = "B", correct = "same" },
        { pair = "other", one = "A", two = "B", correct = "different" },
        { pair = "other", one = "b", two = "a", correct = "different" },
    ]
    [human.conditions]
    physical = { accuracy = 0.95, response_time = 450 }
    name = { accuracy = 0.95, response_time = 540 }
    other = { accuracy = 0.95, response_time = 550 }
    """
    options = ("--seed", 1, "--jobs", 1, "--evaluations", 3000, "--out", tmp_path / "out")
    said = " ".join(gems("discover", "-e", write(by_name), *options).out.split())
    assert "Chosen" not in said and "No model can tell" in said


def test_conditions_that_look_alike_cannot_differ(write):
    alike = GO.replace('"none"', '"go"') + PEOPLE
    assert "between the conditions go, nogo" in obstacles(experiment(write(alike)))[0]
    assert obstacles(experiment(write(alike + IS_M))) == []


def test_a_shortfall_advises_no_rates_by_condition(write):
    loaded = experiment(write(GO + PEOPLE + IS_M))
    said = " ".join(as_text(shortfall(evaluate(MODEL, loaded), loaded)).split())
    assert "for accuracy" in said and "objective=evidence" in said
    assert "noise" not in said


@pytest.mark.parametrize("objective", ["papers", "evidence"])
@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_a_model_is_not_timed_where_it_makes_no_response(write, objective, statistic):
    text = f"""
    responses = ["go"]
    table = [{{ sign = "X", correct = "go" }}]
    stimuli.sign.onset = 0
    noise.lapse = {{ missed = "sign", probability = 0.6 }}
    human = {{ accuracy = 0.4, response_time = 500, statistic = "{statistic}" }}
    fitness.objective = "{objective}"
    """
    model, task = "(IF (INPUT-SIGN) (RESPOND-GO) (WAIT-2740))", experiment(write(text))
    assert evaluate(model, task).response_time == 100 + 140
    assert evaluate("(WAIT-500)", task).to_json()["response_time"] is None
    as_in_the_papers = experiment(write(text + "fitness.time_omissions = true"))
    assert evaluate(model, as_in_the_papers).response_time > 1000


def test_never_responding_has_the_largest_time_error(write):
    text = """
    responses = ["go"]
    table = [{ sign = "X", correct = "go" }]
    stimuli.sign.onset = 0
    human.response_time = 500
    fitness.size = 0
    """
    assert evaluate("(WAIT-500)", experiment(write(text))).fitness == 0.2


@pytest.mark.parametrize("key", ["pattern = 0.3", 'patterns = ["accuracy"]'])
def test_a_removed_key_says_what_to_do(write, key):
    with pytest.raises(GemsError, match="is gone"):
        experiment(write(f'extends = "posner"\nfitness.{key}'))


def test_false_alarms_give_no_time_to_fit(write):
    write("kind,ok,rt\ngo,1,400\nnogo,1,\nnogo,0,300\n", "people.csv")
    data = '[human.data]\nfile = "people.csv"\ncorrect = "ok"\nresponse_time = "rt"\n'
    loaded = experiment(write(GO + data))
    assert [one.human.response_time for one in loaded.conditions] == [400, None]


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_a_rightly_withheld_response_has_no_time(write, statistic):
    text = f"""
    responses = ["go"]
    table = [{{ sign = "X", correct = "go" }}, {{ sign = "O", correct = "none", weight = 3 }}]
    stimuli.sign.onset = 0
    operators.IS-X = {{ effect = "is-item", items = ["X"] }}
    human = {{ accuracy = 1, response_time = 310, statistic = "{statistic}" }}
    """
    model = "(IF (PROG2 (INPUT-SIGN) (IS-X)) (RESPOND-GO) (WAIT-900))"
    score = evaluate(model, experiment(write(text)))
    assert (score.accuracy, score.response_time) == (1, 100 + 70 + 140)
