import pytest
from command import gems

from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.obstacles import noise_advice, obstacles
from gems_lang.scoring.scores import evaluate
from gems_lang.views.text.evolution import shortfall_lines

GO = """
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


def test_conditions_that_look_alike_cannot_differ(write):
    alike = GO.replace('"none"', '"go"') + PEOPLE
    assert "between the conditions go, nogo" in obstacles(experiment(write(alike)))[0]
    assert obstacles(experiment(write(alike + IS_M))) == []


def test_the_noise_that_is_advised_makes_the_plain_model_good(write):
    loaded = experiment(write(GO + PEOPLE + IS_M))
    score = evaluate(MODEL, loaded)
    assert not score.good
    _, lines = shortfall_lines(score, loaded)[-1].split("\n", 1)
    noisy = evaluate(MODEL, experiment(write(GO + PEOPLE + IS_M + lines)))
    assert [one.accuracy for one in noisy.conditions] == pytest.approx([0.97, 0.8])
    assert noisy.good


def test_a_few_errors_need_no_noise():
    assert noise_advice(experiment("dmts")) == ""
    assert "probability = 0.40" in noise_advice(
        experiment("dmts", overrides=["human.accuracy=0.8"])
    )


def test_a_missed_time_effect_says_what_could_give_it():
    loaded = experiment("posner")
    assert "[operators]" in shortfall_lines(evaluate("(NIL)", loaded), loaded)[-1]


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
