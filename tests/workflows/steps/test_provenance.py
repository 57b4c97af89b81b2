"""The command by which a report says that it can be repeated."""

import shlex

import pytest
from command import gems
from known_scans import PAPERS, STERNBERG
from reports import commands_in

from gems_lang.experiments.deriving import with_overrides
from gems_lang.runs.results import load_results
from gems_lang.workflows.validate import validate


@pytest.mark.parametrize("generations", [None, 250])
def test_a_short_search_is_repeated_with_its_own_budget(generations, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"generations": generations, "population": 10, "seed": 1, "jobs": 1, "out": "first"}
    first = validate(with_overrides(STERNBERG, PAPERS), folds=2, **options)
    command = shlex.split(commands_in(first.report.read_text("utf-8"))[-1])
    done = gems(*command[1:], "--out", "again", "--jobs", 1)
    assert done.status == 0, done.err
    assert load_results("again").plan.arms[0].options == first.evolutions[0].options
