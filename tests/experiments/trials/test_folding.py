from collections import Counter

import pytest
from hypothesis import given, settings
from random_experiments import experiments

from gems_lang.errors import GemsError
from gems_lang.experiments import effects
from gems_lang.experiments.loading.load import experiment


def shares(loaded, condition=0):
    trials = [trial for trial in loaded.trials if trial.condition == condition]
    total = sum(trial.weight for trial in trials)
    return {(t.label, t.noise, t.correct): round(t.weight / total, 9) for t in trials}


def what_a_model_can_tell(loaded):
    """Each trial's weight, by everything that the operators can find out about its items."""
    named = {item for one in loaded.operators.values() for item, _ in one.mapping}
    ordered = any(one.effect == effects.GREATER for one in loaded.operators.values())
    found = Counter()
    for trial in loaded.trials:
        items = [item for shown in trial.shown for item in shown]
        equal = tuple(a == b for a in items for b in items)
        known = tuple(
            item
            if item in named or item == loaded.true_item or (ordered and not isinstance(item, str))
            else None
            for item in items
        )
        lengths = tuple(map(len, trial.shown))
        found[trial.condition, lengths, equal, known, trial.forgotten, trial.correct] += (
            trial.weight
        )
    return dict(found)


@settings(max_examples=120)
@given(experiments())
def test_folding_keeps_all_that_a_model_can_tell(drawn):
    folded, unfolded = drawn.load(), drawn.load(fold=False)
    assert what_a_model_can_tell(folded) == pytest.approx(what_a_model_can_tell(unfolded))
    assert len(folded.trials) <= len(unfolded.trials)
    order = [(trial.condition, bool(trial.noise)) for trial in folded.trials]
    assert order == sorted(order)


def test_entries_share_by_weight_whatever_their_number_of_trials(task):
    loaded = task("""
        [[trials]]
        draw = { x = "letters", y = "letters" }
        show = { cue = "$x", probe = "$y" }
        correct = "none"
        weight = 3
    """)
    assert shares(loaded) == {("cue A, probe A", "", 1): 0.25, ("cue A, probe B", "", 0): 0.75}
    assert all(trial.weight.is_integer() for trial in loaded.trials)


def test_draws_that_repeat_or_come_from_overlapping_sets(task):
    entry = '[[trials]]\ndraw = {}\nshow = {{ cue = "$x", probe = "$y" }}\ncorrect = "no"'
    again = task(trials=entry.format('{ x = "letters", y = { from = "letters", repeats = true } }'))
    assert sorted(shares(again).values()) == [0.25, 0.75]
    overlap = entry.format('{ x = "letters", y = { from = ["D", "E"], repeats = true } }')
    assert shares(task(trials=overlap))["cue D, probe D", "", 2] == 1 / 8


def test_a_drawn_item_can_name_the_response_and_the_place():
    assert shares(experiment("posner"), 1) == {
        ("cue right, left probe", "", 1): 0.5,
        ("cue left, right probe", "", 2): 0.5,
    }


def test_a_shuffled_list_puts_the_target_everywhere(task):
    search = """
        [[trials]]
        draw = { others = { from = ["O"], count = 3, repeats = true } }
        show = { probe = ["X", "$others"] }
        shuffle = ["probe"]
        correct = "yes"
    """
    loaded = task(trials=search, overrides=["stimuli.probe.list=true"])
    assert sorted(trial.shown[1].index("X") for trial in loaded.trials) == [0, 1, 2, 3]
    assert set(shares(loaded).values()) == {0.25}


def test_tables_fold_inline_and_from_csv(task, write):
    rows = [("A", "A", "yes"), ("B", "B", "yes"), ("A", "B", "no"), ("C", "", "none")]
    cells = ", ".join(f'{{ cue = "{a}", probe = "{b}", correct = "{c}" }}' for a, b, c in rows)
    inline = task(top=f"table = [{cells}]", trials="")
    assert [trial.weight for trial in inline.trials] == [2, 1, 1]
    write("My trials\n\nCue;Probe;Correct\n" + "\n".join(map(";".join, rows)), "trials.csv")
    assert task(top='table = "trials.csv"', trials="").trials == inline.trials


def test_zero_is_an_item_and_numbers_stay_apart_for_order(task):
    table = 'table = [{ cue = 0, correct = "no" }, { cue = 1, correct = "no" }]'
    assert len(task(top=table, trials="").trials) == 1
    ordered = task('[operators]\nMORE = { effect = "greater" }', top=table, trials="")
    assert [trial.shown[0] for trial in ordered.trials] == [(0,), (1,)]
    assert ordered.code(0) != 0


def test_conditions_vary_timing_deadline_and_origin(task):
    loaded = task("""
        [conditions.plain]
        [conditions.late]
        stimuli.probe = { onset = 900, duration = 50 }
        origin = "cue"
        response_opens = 900
        deadline = 1200
    """)
    plain, late = loaded.conditions
    assert (plain.windows[1], plain.origin, plain.limit) == ((500, 10_500), 500, 10_500)
    assert (late.windows[1], late.origin, late.limit) == ((900, 950), 0, 1200)


def test_misses_are_independent_unless_together(task):
    noise = '[noise.lapse]\nmissed = ["cue", "probe"]\nprobability = 0.1\n'
    assert list(shares(task(noise)).values()) == [0.81, 0.09, 0.09, 0.01]
    assert list(shares(task(noise + "together = true")).values()) == [0.9, 0.1]
    assert len(task(noise, overrides={"noise.lapse.probability": 0}).trials) == 1


def test_a_confusion_matrix_sets_its_items_apart(task):
    loaded = task('[noise.blur]\nconfused = "probe"\nmatrix = { A = { A = 0.8, B = 0.2 } }')
    assert shares(loaded) == {
        ("cue A, probe A", "", 1): 0.2,
        ("cue B, probe B", "", 1): 0.25,
        ("cue C, probe C", "", 1): 0.5,
        ("cue A, probe A", "probe A seen as B", 1): 0.05,
    }


def test_forgetting_counts_from_the_offset(task):
    loaded = task('[noise.decay]\nforgotten = "cue"\nrate = 0.75\nstep = 500\nuntil = 1000')
    assert [trial.forgotten[0] for trial in loaded.trials] == [None, 700, 1200]
    assert list(shares(loaded).values()) == [0.25, 0.5, 0.25]


def test_noise_can_strike_some_conditions_only(task):
    noise = '[noise.mask]\nmissed = "probe"\nprobability = 0.5\nwhen.soa = {}'
    top = "factors.soa = [50, 100]"
    trials = task(noise.format(50), top).trials
    assert [(one.condition, bool(one.noise)) for one in trials] == [(0, 0), (0, 1), (1, 0)]
    with pytest.raises(GemsError, match="60"):
        task(noise.format(60), top)


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "-", "--"])
def test_a_doubtful_cell_is_an_item_only_if_it_is_listed(task, write, cell):
    write(f"cue,probe,correct\nA,{cell},yes\n", "trials.csv")
    with pytest.raises(GemsError, match=r"trials.csv:2: probe: it is unclear"):
        task(top='table = "trials.csv"', trials="")
    [trial] = task(f'marks = ["{cell}"]', 'table = "trials.csv"', trials="").trials
    assert trial.shown[1] == (cell,)


def test_numbers_in_a_table_may_be_typed_in_full_width(task, write):
    write("cue,probe,correct\n\uff11\uff12,\u22123,yes\n", "trials.csv")
    [trial] = task(top='table = "trials.csv"', trials="").trials
    assert trial.shown == ((12,), (-3,))


@pytest.mark.parametrize(("cell", "cause"), [("", "side is empty"), ("lfet", "Did you mean left")])
def test_every_row_of_a_table_names_its_condition(task, write, cell, cause):
    write(f"side,cue,probe,correct\nleft,A,A,yes\n{cell},A,B,no\nright,A,A,yes\n", "trials.csv")
    with pytest.raises(GemsError, match=rf"trials.csv:3: .*{cause}"):
        task(top='table = "trials.csv"\nfactors.side = ["left", "right"]', trials="")


def test_a_table_may_have_blank_lines_but_no_total(task, write):
    options = {"top": 'table = "trials.csv"', "trials": "", "overrides": ["stimuli.cue.list=true"]}
    write("cue,probe,correct\nA,A,yes\n \n", "trials.csv")
    assert len(task(**options).trials) == 1
    write("cue,probe,correct\nA,A,yes\nTotal,1,\n", "trials.csv")
    with pytest.raises(GemsError, match=r"trials.csv:3: this row looks like no trial"):
        task(**options)
