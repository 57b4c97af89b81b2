import pytest

from gems_lang.errors import GemsError
from gems_lang.experiments.bounds import RateBounds, parse_bounds, parse_fit_bounds
from gems_lang.experiments.loading.load import experiment

LAPSES = experiment("dmts-lapses")


@pytest.mark.parametrize("text", ["30%", "±30%", "+-30 %", "+/-30%"])
def test_a_percentage_bounds_every_time_that_it_can_move(text):
    expected = ("input", 70, 130), ("output", 98, 182), ("cognitive", 49, 91), ("stm", 35, 65)
    assert parse_bounds(text, LAPSES) == expected


@pytest.mark.parametrize(
    "bounds",
    [
        "input=80:120,stm=20%",
        ["Timings.STM = ±20%", "input=80..120"],
        "input=80-120 ms, stm=40:60,",
        {"input": (80, 120), "timings.stm": "20%"},
        [("input", 80, 120), ("stm", 40, 60)],
    ],
)
def test_forms_that_mean_the_same(bounds):
    assert parse_bounds(bounds, LAPSES) == (("input", 80, 120), ("stm", 40, 60))


def test_a_times_own_bounds_come_before_the_general_ones():
    found = parse_bounds("input=100,150%,syntax=0:20", LAPSES)
    assert found[:2] == (("input", 100, 100), ("output", 0, 350))
    assert found[-1] == ("syntax", 0, 20)


def test_noise_rates():
    key = "noise.lapse.probability"
    assert parse_fit_bounds(f"{key}=0:0.2", LAPSES) == ((), (RateBounds(key, 0, 0.2),))
    with pytest.raises(GemsError, match="at most 1"):
        parse_fit_bounds(f"{key}=0:20", LAPSES)


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ("30", "cannot read the bound '30'"),
        (0.3, "cannot read the bound"),
        ("input=", "cannot read the bound"),
        ("inptu=1:2", "Did you mean input"),
        ("input=120:80", "lower end comes first"),
        ("input=-5:80", "negative"),
        ("input=0.08:0.12", "whole numbers"),
        ("input=1:2,input=3:4", "two bounds for input"),
        ("0%", "no time free"),
        ("noise.laps.probability=0:1", "Did you mean noise.lapse.probability"),
        ("noise.lapse.probability=0:1", "only times can vary here"),
    ],
)
def test_mistakes_are_named(bounds, message):
    with pytest.raises(GemsError, match=message):
        parse_bounds(bounds, LAPSES)
