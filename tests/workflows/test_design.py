"""The choice of the next experiment."""

import numpy as np
import pytest
from command import gems
from known_scans import (
    CONSTANT,
    EXHAUSTIVE,
    FILES,
    PAPERS,
    SELF_TERMINATING,
    STERNBERG,
)

from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.workflows.design import design


@pytest.mark.parametrize("objective", [{}, PAPERS])
def test_present_probes_in_long_lists_part_the_two_scans_best(objective):
    stopping = parse(str(SELF_TERMINATING).replace("365", "350"))
    task = with_overrides(STERNBERG, objective)
    result = design([EXHAUSTIVE, stopping], "pool=[]", task, all_strategies=True)
    assert result.candidates[0].condition == "size-6-present with pool=[]"
    assert result.candidates[0].told_apart == 1
    absent = [one.disagreement for one in result.candidates if "absent" in one.condition]
    assert absent == pytest.approx([0] * 6)


def test_the_trials_needed_follow_from_the_distance_between_two_models():
    task = with_overrides(STERNBERG, {"noise.lapse": False})
    [seven] = design([EXHAUSTIVE, CONSTANT], "size=7", task, all_strategies=True).candidates
    # Each is log-normal with a spread of 0.2.
    nats = (np.diff(np.log(seven.response_time)).item() / 0.2) ** 2 / 2
    assert seven.trials == pytest.approx(4 / nats, abs=1.5)


def test_offers_of_one_name_are_all_ranked(tmp_path):
    text = 'extends = "sternberg"\nname = "next"\nkeep = ["size-6"]\n'
    text += "human = false\neffects = false\n"
    (tmp_path / "a.toml").write_text(text + "[settings.quick]\ndeadline = 700\n")
    (tmp_path / "b.toml").write_text(text + "deadline = 900\n")
    offers = [tmp_path / name for name in ("a.toml", "b.toml", "a.toml")]
    offers.append(experiment(offers[0], "quick"))
    found = design([EXHAUSTIVE, CONSTANT], offers, STERNBERG, all_strategies=True).candidates
    labels = sorted(one.condition.removeprefix("size-6 with ") for one in found)
    assert labels == ["next", "next (2)", "next, quick"]


def test_only_surviving_strategies_are_compared():
    result = design([EXHAUSTIVE, CONSTANT], ["size=7", experiment("sternberg")], STERNBERG)
    assert [one.score.program for one in result.compared] == [EXHAUSTIVE]
    assert "nothing to tell apart" in result.summary()


def test_offers_are_levels_values_or_files(tmp_path):
    (tmp_path / "next.toml").write_text('extends = "sternberg"\nkeep = ["size-2"]')
    offers = ["--offer=SIZE=[7]", "--offer=deadline=700,900", "--offer", tmp_path / "next.toml"]
    page = tmp_path / "design.html"
    result = gems(
        "design", *FILES, "-e", "sternberg", "--all", *offers, "--out", page, "--json"
    ).json
    names = {one["condition"] for one in result["conditions"]}
    assert len(names) == 14
    assert names >= {"size-7", "size-3 with deadline=700", "size-2 with next"}
    assert result["finding"] in page.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["design", *FILES, "--all"], "offer some conditions"),
        (["design", *FILES, "--all", "--offer=sise=7"], "Did you mean size?"),
        (["design", *FILES, "--all", "--offer=size="], "has no values"),
        (
            [
                "design",
                FILES[2],
                "--set=fitness.objective=papers",
                "--set=fitness.good=0",
                "--offer=size=7",
            ],
            "none of these models is good",
        ),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    finished = gems(*arguments)
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err
