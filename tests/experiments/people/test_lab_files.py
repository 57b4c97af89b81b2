"""Each folder of data/lab holds invented values in the shape that some lab software saves."""

import json
from pathlib import Path

import pytest
from command import gems

CASES = sorted((Path(__file__).parents[2] / "data" / "lab").glob("*/expected.json"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.parent.name)
def test_a_lab_file_gives_the_right_figures_or_is_refused(case):
    """`expected.json` gives figures, or a word that the refusal holds; if both, either will do."""
    expected = json.loads(case.read_text())
    done = gems("check", case.with_name("experiment.toml"), "--json")
    if done.status or "conditions" not in expected:
        assert done.status == 2 and "refused" in expected, done.err
        assert expected["refused"] in done.err.replace(str(case.parent), "")
        return
    found = {one["name"]: one["human"] for one in done.json["conditions"]}
    for name, figures in expected["conditions"].items():
        assert {key: found[name][key] for key in figures} == pytest.approx(figures, abs=1e-3)
    assert done.json["participants"] == expected.get("participants", done.json["participants"])
