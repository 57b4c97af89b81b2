from pathlib import Path

import pytest
from command import gems

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
REFUSALS = {
    "misspelt.gems": (2, "Did you mean INPUT-LEFT"),
    "arity.gems": (1, "PROG3 takes 3 and has 2"),
    "unclosed.gems": (1, "never closed"),
    "extra-bracket.gems": (1, "closes nothing"),
    "truncated-by-lisp.lisp": (1, "*print-level* and *print-length* nil"),
    "no-such-slot.gems": (1, "STM has 3 slots"),
    "negative-wait.gems": (1, "whole number of ms, 0 or more"),
    "read-eval.lisp": (1, "#. is not supported"),
}


@pytest.mark.parametrize("path", sorted((INPUTS / "same").iterdir()), ids=lambda path: path.name)
def test_every_form_scores_the_same(path):
    assert gems("run", path, "--json").json == gems("run", INPUTS / "expected.gems", "--json").json


@pytest.mark.parametrize("path", sorted((INPUTS / "refused").iterdir()), ids=lambda path: path.name)
def test_broken_files_are_refused_with_place_and_cause(path):
    line, says = REFUSALS[path.name]
    done = gems("run", path)
    assert (done.status, done.out) == (2, "")
    column, _, cause = done.err.removeprefix(f"{path}:{line}:").partition(": ")
    assert column.isdigit()
    assert says in cause


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_empty_file_holds_no_models(tmp_path, caplog, encoding):
    (tmp_path / "empty.gems").write_bytes("".encode(encoding))
    assert gems("run", tmp_path / "empty.gems", "--json").json == []
    assert not caplog.records


def test_a_file_that_names_no_experiment_follows_those_it_is_compared_with(tmp_path):
    (tmp_path / "a.gems").write_text("; gems: experiment=posner\n(RESPOND-LEFT)")
    (tmp_path / "b.gems").write_text("(INPUT-CUE)")
    done = gems("predict", tmp_path / "b.gems", tmp_path / "a.gems")
    assert done.status == 0, done.err
    assert "invalid" in done.out
