import re
from dataclasses import replace

import pytest
from reports import SOLVERS, TAG

from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.program import Context
from gems_lang.language.reading.parsing import parse
from gems_lang.scoring.scores import evaluate
from gems_lang.search.history import Generation
from gems_lang.views.document import blocks as b
from gems_lang.views.document.html import as_html
from gems_lang.views.document.tables import Table
from gems_lang.views.document.text import as_text
from gems_lang.views.plots.curves import curves_figure, fit_figure
from gems_lang.views.report.assumptions import rests_on
from gems_lang.views.report.fit import comparisons, fit_text
from gems_lang.views.report.models import model_blocks, side_by_side
from gems_lang.views.report.trials import example_trials
from gems_lang.views.text.timeline import timelines

SCAN = """(PROGN (FOR-EACH-DIGIT (PUT-STM)) (WAIT-FOR-PROBE) (INPUT-PROBE)
    (IF (SCAN-ALL) (RESPOND-PRESENT) (RESPOND-ABSENT)))"""
# Only an invalid cue to the left slows this model.
ONE_SIDED = """(PROG3 (WAIT-550) (INPUT-CUE) (IF (IS-LEFT)
    (IF (PROG2 (INPUT-LEFT) (IS-PROBE)) (RESPOND-LEFT) (PROG2 (WAIT-300) (RESPOND-RIGHT)))
    (IF (PROG2 (INPUT-RIGHT) (IS-PROBE)) (RESPOND-RIGHT) (RESPOND-LEFT))))"""
LAPSE = ["noise.lapse={missed='probe', probability=0.16}"]


def page_of(*blocks):
    sections = [b.Section(TAG, blocks), b.Section("Last", ["Words."])]
    return as_html(b.Document(TAG, TAG, sections, figures={TAG: {"svg": b""}}))


def scored(text, name, overrides=()):
    return evaluate(parse(text).with_context(experiment(name, overrides=overrides).context))


def waiting(name):
    task = experiment(name)
    return evaluate(parse("(PROG2 (WAIT-1500) (PUT-STM))").with_context(task.context)), task


def test_every_block_keeps_text_as_text():
    lane = b.Lane(TAG, [b.Span(0, 1, TAG)], TAG, "#fff", "#000")
    words = [
        *(TAG, b.Heading(TAG), b.Note(TAG), b.Notice(TAG, TAG), b.Code(TAG, file=TAG)),
        *(b.Facts({TAG: [TAG, TAG]}), Table(TAG, [TAG], [[TAG]], TAG), b.Bars({TAG: 1})),
        *(b.SideBySide((TAG, TAG), [(TAG, "")]), b.Group(TAG, [TAG]), b.Columns([[TAG]])),
    ]
    only_pages = [
        *(b.Picture(TAG, TAG), b.Lanes(TAG, TAG, [lane], {TAG: 0}, 0)),
        *(b.Dots(TAG, TAG, [b.Dot(TAG, 1, 1, 1)], 0, 2), b.Foldout(TAG, [TAG])),
        b.Card(TAG, 1, "#000", TAG, [TAG], [TAG]),
        b.Map((1, 1), [b.Series(TAG, "", "#000")], [], [{"title": TAG}], [TAG]),
    ]
    for block in words + only_pages:
        html = page_of(block)
        assert TAG not in html
        assert html.count("&lt;/script&gt;") > page_of("").count("&lt;/script&gt;") + 2
    assert all(TAG in as_text([block]) for block in words)
    assert as_text(only_pages) == ""


def test_escape_codes_do_not_reach_the_terminal():
    code = "a\x1b[2Jb"
    blocks = [
        code,
        b.Code(code),
        b.Facts({code: code}),
        b.Group(code, [code]),
        b.Notice(code, code),
    ]
    assert "\x1b" not in as_text(blocks)


def test_a_wide_table_is_split_and_loses_no_column():
    names = [f"setting-{number}" for number in range(30)]
    panels = Table("", ["name", *names], [["a", *range(30)]]).panels
    assert len(panels) > 1 and all(row[0] == "a" for _, row in panels)
    assert [cell for header, _ in panels for cell in header[1:]] == names


def test_a_fit_states_the_rates_and_times_that_it_rests_on():
    score = scored(SCAN, "sternberg", [*LAPSE, "timings.scan=31"])
    words = rests_on(score.program)
    assert "a 16% chance of not seeing the probe" in words and "scan 31 ms" in words
    assert words in page_of(*model_blocks(score, Context()))
    assert "output" not in rests_on(parse("(INPUT-LEFT)"))


@pytest.mark.parametrize(
    ("model", "name", "conditions"),
    [(SCAN, "sternberg", ["size-1", "size-6"]), (ONE_SIDED, "posner", ["valid", "invalid"])],
)
def test_example_trials_are_correct_and_show_the_effect(model, name, conditions):
    score = scored(model, name, LAPSE * (name == "sternberg"))
    less, more = timelines(score.program, trials=example_trials(score))
    assert [less.condition, more.condition] == conditions
    assert less.response_time < more.response_time
    assert all(one.response == one.correct_response and not one.noise for one in (less, more))


def test_with_one_condition_the_examples_differ_in_their_response():
    score = evaluate(SOLVERS[0])
    shown = timelines(score.program, trials=example_trials(score))
    assert {one.response for one in shown} == {"left", "right"}


def test_two_models_line_up_where_they_agree():
    first, second = parse("(PROG2 (INPUT-LEFT) (PUT-STM))"), parse("(PUT-STM)")
    only, shared = side_by_side(("a", "b"), first, second).rows
    assert only == ("look at the left picture", "") and shared[0] == shared[1]


@pytest.mark.parametrize("name", bundled_names())
def test_a_model_stands_beside_people_in_each_condition(name):
    score, task = waiting(name)
    html = page_of(*model_blocks(score, Context(name)))
    for one in task.conditions:
        human = one.human
        if human.response_time is not None:
            error = human.response_time_error
            assert f">{human.response_time:.0f}{f' ± {error:.0f}' if error else ''}<" in html
    places = [float(share) for share in re.findall(r"left: ([-\d.]+)%", html)]
    assert min(places) >= 0 and max(places) <= 100


def test_standard_errors_are_written_and_drawn():
    score, task = waiting("sternberg")
    first = task.conditions[0].human
    assert f"± {100 * first.accuracy_error:.1f}" in fit_text(score).splitlines()[1]
    assert comparisons(score, task)[1].rows[0].error == first.response_time_error
    [bars] = fit_figure({"mine": score}, task).axes[1].containers[0].lines[2]
    low, high = bars.get_segments()[0][:, 1]
    assert high - low == pytest.approx(2 * first.response_time_error)


def test_curves_mark_where_phases_change():
    first = Generation(0, 0, 1, 0.5, 0.5, 0.3, 0.1, 0.1, 0.5, 700, 9, 9.0, 0, 0)
    history = [replace(first, generation=n, phase=p) for n, p in enumerate([1, 1, 2, 2, 2, 3])]
    [axes] = curves_figure({"base": history}).axes
    marks = [line.get_xdata()[0] for line in axes.lines if "Phase" in line.get_label()]
    assert marks == [2, 5]
    assert len(axes.lines) - len(marks) == 4
