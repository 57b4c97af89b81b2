import warnings

import pytest

from gems_lang.views.plots.style import FIGURE_FORMATS, figure_bytes, label_axes, new_figure


def labelled(text):
    figure = new_figure(2, 1)
    label_axes(figure.add_subplot(), text, "y")
    return figure


@pytest.mark.parametrize("kind", FIGURE_FORMATS)
def test_names_in_any_script_print_no_warning(kind, caplog):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert figure_bytes(labelled("条件 조건 の"), kind)
    assert not caplog.records


def test_a_letter_that_some_installed_font_has_is_drawn():
    # matplotlib ships a font with the first of these, but its default has neither.
    assert figure_bytes(labelled("の"), "png") != figure_bytes(labelled("は"), "png")
