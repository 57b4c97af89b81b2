"""Writing model files, and the comments that keep each model's experiment and times."""

import errno
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gems_lang.errors import GemsError
from gems_lang.language.files import STYLES, format_models, read, write
from gems_lang.language.locations import is_path
from gems_lang.language.program import Context, Program
from gems_lang.language.reading.parsing import parse, parse_all

MODEL = parse("(PROG2 (INPUT-LEFT) (PUT-STM))")
SLOW = Context("dmts", "timings-1", ("timings.input=80",))

words = st.text(min_size=1, max_size=12)
contexts = st.none() | st.builds(
    Context,
    words.filter(lambda name: not is_path(name) and "\0" not in name),
    words,
    st.lists(st.builds("{}={}".format, words, words), max_size=2).map(tuple),
)
times = st.dictionaries(words, st.integers(0, 10**9), max_size=2).map(lambda d: tuple(d.items()))
parameters = st.dictionaries(words, st.floats(allow_nan=False, allow_infinity=False), max_size=2)
notes = st.none() | st.text() | st.sampled_from(["gems: setting=x", "a\n(B)", "; gems: times a=1"])


@pytest.mark.parametrize("style", STYLES)
@given(rows=st.lists(st.tuples(contexts, times, notes, parameters), max_size=4))
def test_contexts_and_values_round_trip_whatever_the_notes(style, rows):
    models = [
        replace(MODEL, context=context, times=own).with_values(parameters=fitted)
        for context, own, _, fitted in rows
    ]
    back = parse_all(format_models(models, notes=[row[2] for row in rows], style=style))
    assert back == models
    assert [model.context for model in back] == [model.context for model in models]


def test_what_a_file_looks_like():
    tuned = replace(MODEL, times=(("stm", 20),))
    assert format_models([tuned], context=SLOW, notes=["fitness 0.04"]).splitlines() == [
        "; gems: format=1 experiment=dmts setting=timings-1 set=timings.input=80",
        "; fitness 0.04",
        "; gems: times stm=20",
        str(MODEL),
    ]


def test_a_file_with_parameters_is_format_2():
    fitted = MODEL.with_values({"stm": 20}, {"slip": 0.1 + 0.2, "residual": 200})
    assert fitted != fitted.with_values(parameters={"slip": 0.3, "residual": 200})
    assert format_models([MODEL, fitted]).splitlines() == [
        "; gems: format=2",
        str(MODEL),
        "; gems: times stm=20",
        "; gems: parameters residual=200.0 slip=0.30000000000000004",
        str(MODEL),
    ]
    assert '"format": 2' in format_models([fitted], style="json")


def test_a_null_parameter_is_not_dropped():
    with pytest.raises(GemsError, match="finite number"):
        parse_all('[{"program": "(A)", "parameters": {"slip": null}}]')


def test_joined_files_keep_their_contexts():
    joined = [SLOW, None, Context()]
    text = "".join("\ufeff" + format_models([MODEL], context=one).rstrip() for one in joined)
    assert [model.context for model in parse_all(text)] == joined


def test_times_hold_for_one_model_even_in_a_list():
    models = parse_all("((A)\n ; gems: times stm=5\n (B)\n (C))")
    assert [model.times for model in models] == [(), (("stm", 5),), ()]


@pytest.mark.parametrize("name", ["models.gems", "models.json"])
@pytest.mark.parametrize("task", ["my täsk; 1.toml", "task"])
def test_a_results_folder_can_move(tmp_path, name, task):
    (tmp_path / "old").mkdir()
    write([MODEL], tmp_path / "old" / name, context=Context(str(tmp_path / "old" / task)))
    moved = (tmp_path / "old").rename(tmp_path / "new").resolve()
    assert read(moved / name)[0].context == Context(str(moved / task))


@pytest.mark.parametrize(
    ("comment", "says"),
    [
        ("; gems: format=3 colour=red", "newer gems-lang"),
        ("; gems: experiment=dmts seting=timings-1", "Did you mean setting?"),
        ("; gems: setting=a setting=b", "twice"),
        ("; gems: setting timings-1", "KEY=VALUE"),
        ("; gems: timings-1 experiment=dmts", "KEY=VALUE"),
        ("; gems: set=80", "override"),
        ("; gem: setting=timings-1", "Write it as"),
        ("; gems setting=timings-1", "Write it as"),
        ("; experiment=dmts setting=timings-1", "Write it as"),
        ("; gems: times input=-1", "whole number"),
        ("; gems: parameters slip=nan", "finite number"),
        ("; gems: parameters slip=1e999", "finite number"),
        ("; gems: parameters a=1\n; gems: parameters b=1", "directly above"),
        ("; gems: time input=1", "KEY=VALUE"),
        ("(B) ; gems: times input=1", "own line"),
        ("; gems: times input=1\n; gems: times stm=1", "directly above"),
    ],
)
def test_a_mistyped_comment_is_an_error(comment, says):
    with pytest.raises(GemsError) as caught:
        parse_all(f"{comment}\n(A)")
    assert says in caught.value.cause
    assert caught.value.place.line == 1


@pytest.mark.parametrize(
    "comment",
    [
        "; GEMS: run 3",
        "; gems discover --set timings.input=80",
        "; generation=4",
        "; seed=1 size=9",
    ],
)
def test_ordinary_comments_say_nothing(comment):
    assert parse(f"{comment}\n(A)").context is None


def test_writing_replaces_only_when_forced(tmp_path):
    path = tmp_path / "models.gems"
    write([MODEL], path)
    with pytest.raises(GemsError, match="already exists"):
        write([], path)
    assert read(path) == [MODEL]
    write([], path, force=True)
    assert read(path) == []
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write([MODEL], old := tmp_path / "old.gems")
    monkeypatch.setattr(os, "fsync", full)
    for path in (old, tmp_path / "new.gems"):
        with pytest.raises(GemsError, match="No space"):
            write([], path, force=True)
    assert list(tmp_path.iterdir()) == [old]
    assert read(old) == [MODEL]


def test_undecodable_bytes_give_only_our_message():
    arguments = [sys.executable, "-m", "gems_lang", "run", "-"]
    done = subprocess.run(arguments, input=b"(A\x81\x8d\xff)", capture_output=True)
    assert done.returncode == 2
    assert done.stderr.startswith(b"<stdin>:1:2: ")


@pytest.mark.parametrize("style", STYLES)
def test_another_systems_spaced_names_can_be_read_back(style):
    model = Program(("neg", "sepal length (cm)"), (1, 0))
    assert parse(format_models(model, style=style)) == parse("neg(sepal length (cm))")


@pytest.mark.parametrize(
    "values",
    [{"times": {"stm": 20.7}}, {"times": {"stm": -5}}, {"parameters": {"slip": float("nan")}}],
)
def test_a_model_takes_no_value_that_its_file_could_not_hold(values):
    with pytest.raises(GemsError, match=r"must be a (whole|finite) number"):
        MODEL.with_values(**values)
    assert MODEL.with_values({"stm": 20.0}).times == (("stm", 20),)


def test_a_json_string_keeps_what_its_comments_say():
    model = parse('["; gems: setting=slow\\n; gems: times stm=5\\n(A)"]')
    assert (model.context.setting, model.times) == ("slow", (("stm", 5),))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    (path := tmp_path / "own.gems").touch(0o600)
    write(MODEL, path, force=True)
    assert path.stat().st_mode & 0o777 == 0o600
