"""What differs on Windows, by simulation."""

import itertools
import shlex
import sys
from pathlib import Path

import pytest
from command import gems
from searches import LENIENT, TINY_OPTIONS, outputs

from gems_lang.plumbing import saving
from gems_lang.plumbing.shell import command_line

SEARCH = ("evolve", "--set", *LENIENT, "--runs", 2, *TINY_OPTIONS)


@pytest.mark.parametrize(
    "word", ["my task.toml", r"C:\Users\Jo Ng\a&b", "sizes=[2,4]", "base:2,fast", "it's", "", "é"]
)
def test_a_printed_word_has_quotes_that_every_shell_removes(word):
    assert command_line(["gems", "--set", word]) == f'gems --set "{word}"'
    assert shlex.split(command_line([word])) == [word]


@pytest.mark.parametrize(
    ("word", "on_windows"),
    [('name="a b"', '"name=""a b"""'), ("C:\\my files\\", '"C:\\my files\\\\"'), ("$x", '"$x"')],
)
def test_other_words_are_quoted_for_this_system(word, on_windows, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    assert shlex.split(command_line([word])) == [word]
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line([word]) == on_windows


def test_patterns_that_the_shell_left_are_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, wait in {"b": 50, "a": 25, "[ab]": 100}.items():
        Path(f"{name}.gems").write_text(f"(WAIT-{wait})")

    def programs(pattern):
        return [score["program"] for score in gems("run", pattern, "--json").json]

    assert programs("?.gems") == ["(WAIT-25)", "(WAIT-50)"]
    assert programs("[ab].gems") == ["(WAIT-100)"]
    assert "*.lisp: there is no such file" in gems("run", "*.lisp").err
    assert gems(*SEARCH, "--from", "*.gems").status == 0


def test_briefly_busy_files_do_not_end_a_search(tmp_path, monkeypatch):
    assert gems(*SEARCH, "--out", tmp_path / "calm").status == 0

    def busy_at_first(action):
        tries = itertools.count(1)

        def attempt(path, *arguments, **keywords):
            if next(tries) % 3:
                raise PermissionError(13, "The file is being used by another process")
            return action(path, *arguments, **keywords)

        return attempt

    with monkeypatch.context() as patch:
        patch.setattr(saving.time, "sleep", lambda _: None)
        for name in ("replace",):
            patch.setattr(Path, name, busy_at_first(getattr(Path, name)))
        ran = gems(*SEARCH, "--out", tmp_path / "busy")
    assert ran.status == 0, ran.err
    assert outputs(tmp_path / "busy") == outputs(tmp_path / "calm")
