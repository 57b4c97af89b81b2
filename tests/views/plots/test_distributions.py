"""The field's plots, on trials drawn from distributions whose quantiles are known."""

import numpy as np
import pytest
from scipy.stats import norm

from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.people.observed import Observations
from gems_lang.views.plots import distributions as plots

EDGES = np.arange(0.0, 1500, 5)
MEANS, WIDTHS, ERRORS, FAST_ERROR, TRIALS = (500, 600), (50, 80), 0.1, 300, 20_000


@pytest.fixture(scope="module")
def data():
    chance, condition = np.random.default_rng(1), np.arange(TRIALS) % 2
    correct = (chance.random(TRIALS) > ERRORS).astype(int)
    time = chance.normal(np.take(MEANS, condition), np.take(WIDTHS, condition))
    time = np.where(correct, time, chance.normal(FAST_ERROR, 10, TRIALS))
    person, unknown = chance.integers(30, size=TRIALS), np.full(TRIALS, -1)
    people = Observations(person, condition, unknown, unknown, correct, time, (0, 9e9), True, False)
    wrong = ERRORS * np.diff(norm.cdf(EDGES, FAST_ERROR, 10))
    right = [
        (1 - ERRORS) * np.diff(norm.cdf(EDGES, *one)) for one in zip(MEANS, WIDTHS, strict=True)
    ]
    return plots.Distributions(
        experiment("posner"), EDGES, np.array([[wrong, one] for one in right]), people
    )


def line_and_points(axes, index=0):
    """The model's line and people's points of a series."""
    lines = [one for one in axes.lines if not one.get_label().startswith("_")]
    return lines[index].get_xydata(), axes.containers[index].lines[0].get_xydata().astype(float)


def test_quantiles_are_those_of_the_model_and_of_people(data):
    right, wrong = plots.quantiles_figure(data).axes
    truth = np.array([norm.ppf(plots.QUANTILES, *one) for one in zip(MEANS, WIDTHS, strict=True)])
    assert pytest.approx(truth, abs=0.5) == np.array([one.get_ydata() for one in right.lines[:5]]).T
    assert line_and_points(right)[1][:, 1] == pytest.approx(truth.ravel(), abs=5)
    assert line_and_points(wrong)[1][2, 1] == pytest.approx(FAST_ERROR, abs=2)


def test_error_bars_are_about_one_standard_error(data):
    [bars] = plots.quantiles_figure(data).axes[0].containers[0].lines[2]
    low, high = bars.get_segments()[2][:, 1]
    of_a_median = 1.253 * WIDTHS[0] / (TRIALS / 2 * (1 - ERRORS)) ** 0.5
    assert (high - low) / 2 == pytest.approx(of_a_median, rel=0.4)


def test_a_delta_plot_rises_where_the_slower_side_is_wider(data):
    [axes] = plots.delta_figure(data).axes
    model, people = line_and_points(axes)
    truth = 100 + 30 * norm.ppf(plots.QUANTILES)
    assert model[:, 1] == pytest.approx(truth, abs=0.5)
    assert people[:, 1] == pytest.approx(truth, abs=6)
    assert axes.get_legend_handles_labels()[1] == ["invalid – valid"]


def test_fast_errors_show_in_the_fastest_fifth_alone(data):
    model, people = line_and_points(plots.speed_accuracy_figure(data).axes[0])
    assert model[:, 1] == pytest.approx([50, 100, 100, 100, 100], abs=0.1)
    assert people[:, 1] == pytest.approx(model[:, 1], abs=4)


def test_densities_enclose_the_shares_of_right_and_wrong_responses(data):
    axes = plots.distributions_figure(data).axes[0]
    areas = [np.trapezoid(*one.get_xydata().T[::-1]) / 1000 for one in axes.lines]
    bars = [one.get_data().values @ np.diff(one.get_data().edges) / 1000 for one in axes.patches]
    assert areas == pytest.approx([1 - ERRORS, -ERRORS], abs=0.01)
    assert bars == pytest.approx(areas, abs=0.015)
