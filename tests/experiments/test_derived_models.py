"""A model of an experiment that was derived in Python keeps that experiment wherever it goes."""

import pickle

import pandas as pd
import pytest
from command import gems as command

import gems_lang as gems
from gems_lang.experiments.deriving import (
    with_conditions,
    with_humans,
    with_overrides,
)
from gems_lang.experiments.loading.saving import from_dict, to_dict
from gems_lang.language.files import format_models
from gems_lang.rewriting.simplify import merge_duplicates, simplify_all

MODEL = "(PROG2 (WAIT-1500) (PROG2 (WAIT-500) (RESPOND-LEFT)))"
PEOPLE = ["Zoe Marsh", "Ada Quill", "Kit Vane"]


def trials(experiment):
    rows = [
        (person, one.name, (turn + index) % 4 > 0, 400 + 37 * turn + 21 * index + 9 * who)
        for who, person in enumerate(PEOPLE)
        for index, one in enumerate(experiment.conditions)
        for turn in range(8)
    ]
    return pd.DataFrame(rows, columns=["participant", "condition", "correct", "response_time"])


def first(experiment, count):
    return with_conditions(experiment, [one.name for one in experiment.conditions[:count]])


def people(experiment, **options):
    return with_humans(experiment, trials(experiment), **options)


DERIVATIONS = {
    "trials": people,
    "conditions": lambda whole: first(whole, 2),
    "conditions, then people": lambda whole: people(first(whole, 2)),
    "people, then conditions": lambda whole: first(people(whole), 2),
    "overridden": lambda whole: with_overrides(
        people(with_overrides(whole, ["timings.output=90"])), ["human.statistic=median"]
    ).with_timings({"output": 170}),
    "saved": lambda whole: from_dict(to_dict(people(whole))),
}


@pytest.mark.parametrize("name", ["models.gems", "models.json"])
@pytest.mark.parametrize("derive", DERIVATIONS.values(), ids=DERIVATIONS)
def test_a_written_model_keeps_its_score_and_names_nobody(derive, name, tmp_path):
    whole = gems.experiment("dmts-delays")
    models = [gems.parse(MODEL).with_context(one.context) for one in (whole, derive(whole))]
    gems.write(models, tmp_path / name)
    back = gems.read(tmp_path / name)
    scores = [gems.evaluate(model).to_json() for model in models]
    assert scores[0]["fitness"] != scores[1]["fitness"]
    assert [gems.evaluate(model).to_json() for model in back] == scores
    assert format_models(back) == format_models(models)
    text = (tmp_path / name).read_text()
    assert not any(word in text for person in PEOPLE for word in person.split())


@pytest.fixture
def twins():
    dmts = gems.experiment("dmts")
    other = with_humans(dmts, {dmts.conditions[0].name: {"accuracy": 0.6, "response_time": 300}})
    return [gems.simplify(MODEL, one) for one in (dmts, other)]


def test_models_of_different_people_do_not_share_a_setting(twins):
    assert len(merge_duplicates(simplify_all(twins))) == 2
    for call in (gems.predict, lambda models: gems.equal(*models)):
        with pytest.raises(gems.GemsError, match="different settings"):
            call(twins)


def test_the_command_keeps_them_apart_too(twins, tmp_path):
    gems.write(twins, tmp_path / "models.gems")
    scores = [gems.evaluate(model).to_json() for model in twins]
    assert command("run", tmp_path / "models.gems", "--json").json == scores


def test_experiments_are_equal_by_content(twins):
    dmts = gems.experiment("dmts")
    restated = gems.experiment("dmts", overrides={"limit": dmts.conditions[0].limit})
    assert len({dmts, restated, from_dict(to_dict(dmts)), pickle.loads(pickle.dumps(dmts))}) == 1
    assert dmts not in (dmts.with_timings({"input": 3}), twins[1].context.loaded)
    results = simplify_all([gems.parse(MODEL).with_context(e.context) for e in (dmts, restated)])
    assert [one.program.context for one in results] == [dmts.context, restated.context]
    assert len(merge_duplicates(results)) == 1


@pytest.mark.parametrize(
    "derived",
    ["x", "[]", '{"after":"0"}', '{"after":0,"human":{"data":"a.csv"}}', '{"after":0,"a":1}'],
)
def test_a_damaged_derivation_is_refused(derived):
    with pytest.raises(gems.GemsError, match="damaged"):
        gems.evaluate(gems.parse(f"; gems: format=2 derived={derived}\n{MODEL}"))
