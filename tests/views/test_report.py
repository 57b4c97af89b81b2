import re
from dataclasses import replace

import pytest
from reports import TAG

from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.scoring.scores import evaluate
from gems_lang.search.history import Generation
from gems_lang.views.plots.curves import curves_figure, fit_figure
from gems_lang.views.report.fit import comparisons, fit_lines
from gems_lang.views.report.models import model_view
from gems_lang.views.report.page import notice, page, section
from gems_lang.views.text.tables import Table


def waiting(name):
    task = experiment(name)
    return evaluate(parse("(PROG2 (WAIT-1500) (PUT-STM))").with_context(task.context)), task


def test_a_page_escapes_all_text():
    table = Table(TAG, [TAG], [[TAG]], TAG)
    html = page(TAG, TAG, [section(TAG, TAG, table, notice(TAG, TAG), None)])
    assert TAG not in html
    assert html.count("&lt;/script&gt;&lt;b&gt;") == 12


@pytest.mark.parametrize("name", bundled_names())
def test_a_model_stands_beside_people_in_each_condition(name):
    score, task = waiting(name)
    html = model_view(score)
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
    assert f"± {100 * first.accuracy_error:.1f}" in fit_lines(score)[2]
    assert comparisons(score, task)[1].rows[0].error == first.response_time_error
    [bars] = fit_figure({"mine": score}, task).axes[1].containers[0].lines[2]
    low, high = bars.get_segments()[0][:, 1]
    assert high - low == pytest.approx(2 * first.response_time_error)


def test_curves_mark_where_phases_change():
    first = Generation(0, 0, 1, 0.5, 0.5, 0.3, 0.1, 0.0, 0.1, 0.5, 700, 9, 9.0, 0, 0)
    history = [replace(first, generation=n, phase=p) for n, p in enumerate([1, 1, 2, 2, 2, 3])]
    [axes] = curves_figure({"base": history}).axes
    marks = [line.get_xdata()[0] for line in axes.lines if "Phase" in line.get_label()]
    assert marks == [2, 5]
    assert len(axes.lines) - len(marks) == 4
