import json
import pickle
import subprocess
import sys

import pytest

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_conditions, with_humans, with_overrides
from gems_lang.experiments.experiment import Human
from gems_lang.experiments.loading.load import experiment, experiment_for
from gems_lang.experiments.loading.saving import from_dict, to_dict
from gems_lang.experiments.operators.custom import operator
from gems_lang.language.program import Context, Program


def model(context=None, times=()):
    return Program(("NIL",), (0,), times, context)


def saved_and_loaded(loaded, **options):
    return from_dict(json.loads(json.dumps(to_dict(loaded), allow_nan=False)), **options)


def test_overrides_as_texts_or_a_mapping_are_recorded():
    texts = ("timings.input=80", "stm_slots=4", 'search.exclude=["NIL"]')
    mapped = experiment(
        overrides={"timings": {"input": 80}, "stm_slots": 4, "search.exclude": ["NIL"]}
    )
    assert mapped.origin == Context("dmts", "base", texts)
    assert vars(mapped) == vars(experiment(overrides=texts))
    assert vars(mapped) == vars(with_overrides(experiment(), texts))
    assert (mapped.timings["input"], "COMPARE-3-4" in mapped.operators) == (80, True)


def test_with_timings_shares_trials_and_can_be_loaded_again():
    base = experiment()
    quick = base.with_timings({"input": 90}).with_timings({"input": 80})
    assert quick.trials is base.trials
    assert quick.origin.overrides == ("timings.input=80",)
    assert (base.timings["input"], saved_and_loaded(quick).timings["input"]) == (100, 80)
    for bad in ({"inptu": 1}, {"input": -1}, {"input": 1.5}):
        with pytest.raises(GemsError):
            base.with_timings(bad)


def test_experiment_for_prefers_given_then_context_then_dmts():
    posner = experiment("posner")
    assert experiment_for(model()) is experiment_for(model())
    assert experiment_for(model()).name == "dmts"
    assert experiment_for(model(posner.context)) is posner
    assert experiment_for(model(posner.context), "choice").name == "choice"
    timed = model(Context("dmts", "timings-1"), (("stm", 7),))
    assert experiment_for(timed) is experiment_for(timed)
    assert (experiment_for(timed).timings["stm"], experiment_for(timed).timings["input"]) == (7, 10)


def test_the_cache_follows_edits_to_an_extended_file(write):
    write('extends = "dmts"\nstm_slots = 4', "parent.toml")
    program = model(Context(str(write('extends = "parent.toml"'))))
    assert experiment_for(program) is experiment_for(program)
    write('extends = "dmts"\nstm_slots = 5', "parent.toml")
    assert experiment_for(program).stm_slots == 5


def test_a_saved_experiment_needs_no_file(task, write, tmp_path, monkeypatch):
    write("cue,probe,correct\nA,A,yes\n", "trials.csv")
    write("rt,ok\n400,1\n500,0\n", "people.csv")
    write("some grammar", "theory.grammar")
    monkeypatch.chdir(tmp_path)
    data = '[human.data]\nfile = "people.csv"\nresponse_time = "rt"\ncorrect = "ok"'
    overrides = ["search.grammar=theory.grammar"]
    loaded = task(data, top='table = "trials.csv"', trials="", overrides=overrides)
    assert json.dumps(str(tmp_path / "theory.grammar")) in loaded.origin.overrides[0]
    for file in tmp_path.iterdir():
        file.unlink()
    assert vars(saved_and_loaded(loaded)) == vars(loaded)
    assert loaded.search.grammar == "some grammar"
    assert with_overrides(loaded, ["stm_slots=2"]).conditions == loaded.conditions


def test_new_levels_keep_only_the_figures_that_still_apply():
    longer = experiment("dmts-delays", overrides={"factors.delay": [500, 3000, 7000]})
    assert [one.human.accuracy for one in longer.conditions] == [None, 0.882, None]
    assert longer.fitness.contrasts == ()
    assert saved_and_loaded(longer).conditions == longer.conditions


def test_own_figures_replace_the_inherited_credit_and_false_removes(write):
    own = experiment(write('extends = "dmts-lapses"\nnoise = false\nhuman.accuracy = 0.9'))
    assert own.conditions[0].human == Human(0.9, 767)
    assert "credit" not in own.definition["human"]
    assert len(own.trials) == 2


def test_with_conditions_leaves_nothing_of_the_others():
    sternberg = experiment("sternberg")
    figures = {one.name: one.human for one in sternberg.conditions}
    kept = ["size-1", "size-3"]
    first = with_conditions(with_humans(sternberg, figures), kept)
    second = with_conditions(with_humans(sternberg, figures | {"size-2": Human(0.5, 99)}), kept)
    assert vars(first) == vars(second) == vars(saved_and_loaded(first))
    assert first.fitness.contrasts[0].human == pytest.approx((743.47 - 685.17) / 2)
    assert first.fitness.time_scale == pytest.approx((743.47 + 685.17) / 2 / 4)
    alone = with_conditions(first, ["size-3"])
    assert alone.fitness.contrasts == ()
    assert {trial.condition for trial in alone.trials} == {0}


def test_effects_over_crossed_factors(task):
    loaded = task("""
        [factors]
        load = [1, 3]
        side = ["near", "far"]
        [human.conditions]
        load-1-near.response_time = 400
        load-1-far.response_time = 440
        load-3-near.response_time = 500
        load-3-far.response_time = 600
        [effects]
        load = { slope = "load" }
        side = { difference = ["far", "near"], margin = 5 }
        both.weights = { load-1-near = 1, load-1-far = -1, load-3-near = -1, load-3-far = 1 }
    """)
    found = [(one.human, one.tolerance) for one in loaded.fitness.contrasts]
    assert found == [(65, 65 * 0.35), (70, 5), (60, 60 * 0.35)]


def test_code_runs_only_when_allowed(task, write, tmp_path):
    mark = tmp_path / "ran"
    write(f"open({str(mark)!r}, 'w').close()\ndef twice(x, y):\n    return 2 * x", "ops.py")
    declared = '[operators.TWICE]\npython = "ops.py:twice"\nreads = ["current", "stm-2"]'
    loaded = task(declared, allow_code=True)
    twice = loaded.operators["TWICE"]
    assert (twice.function(2, 0), twice.slots, len(loaded.trials)) == (4, (0, 2), 4)
    mark.unlink()
    for attempt in (
        lambda: task(declared),
        lambda: experiment_for(model(loaded.origin)),
        lambda: saved_and_loaded(loaded),
        lambda: with_overrides(loaded, {"operators.TWICE.python": f"{tmp_path}/ops.py:twice"}),
    ):
        with pytest.raises(GemsError, match="--allow-code"):
            attempt()
    assert with_overrides(loaded, ["stm_slots=2"]).operators["TWICE"] == twice
    assert not mark.exists()
    assert saved_and_loaded(loaded, allow_code=True).operators["TWICE"].function(3, 0) == 6


def test_a_decorated_operator_reaches_a_process_that_cannot_import_it(write, monkeypatch):
    module = write(
        "from gems_lang.experiments.operators.custom import operator\n"
        "def helper(x): return x + 1\n"
        "@operator(tells_items_apart=False)\n"
        "def next_one(x):\n    'Count up.'\n    return helper(x)\n",
        "only_here.py",
    )
    monkeypatch.syspath_prepend(module.parent)
    own = __import__("only_here").next_one
    loaded = experiment(operators=[own])
    assert (loaded.operators["NEXT-ONE"].description, len(loaded.trials)) == ("count up", 2)
    script = (
        "import pickle, sys; print(pickle.load(sys.stdin.buffer).operators['NEXT-ONE'].function(1))"
    )
    assert (
        int(subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(loaded)))
        == 2
    )
    with pytest.raises(GemsError, match="Pass it again"):
        saved_and_loaded(loaded)
    assert saved_and_loaded(loaded, operators=[own]).operators == loaded.operators


def test_bad_python_operators_are_refused():
    with pytest.raises(GemsError, match="one argument for each"):
        operator("ADD", reads=("current", "stm-1"))(lambda x: x)
    with pytest.raises(GemsError, match="STM has 3 slots"):
        experiment(operators=[operator("FAR", reads=["stm-4"])(lambda x: x)])
    with pytest.raises(GemsError, match="Decorate"):
        experiment(operators=[abs])


def test_a_file_inside_an_overriding_table_means_the_same_from_any_folder(write, monkeypatch):
    data = write("validity,ok\nvalid,1\ninvalid,1\n", "data.csv")
    monkeypatch.chdir(data.parent)
    loaded = experiment("posner", overrides=['human.data={ file = "data.csv", correct = "ok" }'])
    monkeypatch.chdir(data.parent.parent)
    assert experiment("posner", overrides=loaded.origin.overrides) == loaded
