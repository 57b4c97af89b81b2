"""Likenesses beside people's confusions."""

from dataclasses import replace

import numpy as np
import pytest

from gems_lang.experiments.experiment import Likeness
from gems_lang.experiments.people.observed import Observations
from gems_lang.views.document.blocks import Document
from gems_lang.views.document.html import as_html
from gems_lang.views.evidence.pictures import pictures_section
from gems_lang.views.plots.likeness import Confusions, confusions_figure, likeness_figure
from gems_lang.views.plots.style import figure_files

VALUES = ((1, 0.1, 0.8), (0.1, 1, 0.3), (0.8, 0.3, 1))
LIKENESS = Likeness(("cat", "<b>", "dog"), VALUES, "ratings", ("QUFB", "QkJC", "Q0ND"))
# Each trial's target, left and right; whether the response was correct; and its time.
TRIALS = [
    *[("cat", "cat", "dog", 0, 900), ("dog", "cat", "dog", 1, 800)] * 5,
    *[("cat", "<b>", "cat", 1, 500)] * 10,
    ("cat", "cat", "cat", 0, 100),
]


@pytest.fixture(scope="module")
def confusions():
    zeros = np.zeros(len(TRIALS), int)
    correct, time = np.array([trial[3:] for trial in TRIALS]).T
    people = Observations(zeros, zeros, zeros, zeros, correct, time * 1.0, (0, 9e9), True, False)
    return Confusions.of(LIKENESS, [[(item,) for item in trial[:3]] for trial in TRIALS], people)


def test_errors_and_times_are_drawn_against_likeness(confusions):
    errors, times = (one.lines[0].get_xydata() for one in confusions_figure(confusions).axes)
    assert errors.astype(float) == pytest.approx(np.array([[0.1, 0], [0.8, 50]]))
    assert times.astype(float) == pytest.approx(np.array([[0.1, 500], [0.8, 800]]))


def test_the_two_matrices_share_an_order_that_puts_like_items_together(confusions):
    alike, errors = likeness_figure(LIKENESS, confusions).axes
    names = [label.get_text() for label in errors.get_xticklabels()]
    cat, dog, other = map(names.index, ("cat", "dog", "<b>"))
    assert abs(cat - dog) == 1
    assert alike.images[0].get_array()[cat, dog] == 0.8
    table = errors.images[0].get_array()
    assert (table[cat, dog], table[dog, cat], table[cat, other]) == (50, 50, 0)
    assert table.mask[dog, other]


def test_the_page_shows_the_pictures_with_their_pairs_errors(confusions):
    drawn = {
        "likeness": likeness_figure(LIKENESS, confusions),
        "confusions": confusions_figure(confusions),
    }
    figures = {name: figure_files(figure, ["svg"]) for name, figure in drawn.items()}
    page = Document("", "", [pictures_section(LIKENESS, confusions)])
    assert "<figure>" not in as_html(page)
    html = as_html(replace(page, figures=figures))
    assert all(f"data:image/jpeg;base64,{one}" in html for one in LIKENESS.thumbnails)
    assert "likeness 0.80</span><span>5 of 10 wrong" in html and "from ratings" in html
    assert html.count("<figure>") == 2 and "<span><b>" not in html
