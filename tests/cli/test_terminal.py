"""Names from users' files cannot drive the terminal."""

import pytest
from command import gems

TASK = """
extends = "dmts"
name = "a\\u001b]0;title\\u0007"
description = "b\\u009b2J\\r"
conditions."c\\u001b[2J" = {}
conditions.d = {}
human.conditions."c\\u001b[2J" = { accuracy = 0.9 }
human.conditions.d = { accuracy = 0.8 }
"""
TINY = ("--population", "20", "--generations", "1", "--runs", "1", "--jobs", "1")


@pytest.mark.parametrize(
    "arguments",
    [("check", "a.toml"), ("run", "-", "-e", "a.toml"), ("evolve", "-e", "a.toml", *TINY)],
)
def test_control_codes_are_spelt_out(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.toml").write_text(TASK)
    done = gems(*arguments, stdin="(RESPOND-LEFT)")
    assert done.status == 0, done.err
    assert "[2J" in done.out + done.err
    assert not set(done.out + done.err) & set("\x1b\x07\x9b\r")


def test_an_error_spells_them_out_too():
    done = gems("run", "-", stdin='; gems: setting="\\u001b[2J"\n(NIL)')
    assert done.status == 2
    assert "[2J" in done.err
    assert "\x1b" not in done.err
