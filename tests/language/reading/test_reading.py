"""Model files as people and other systems write them, and broken ones."""

import io
import pickle
import sys
from pathlib import Path

import pytest

from gems_lang.errors import GemsError, ManyErrors, raise_all
from gems_lang.language.files import read
from gems_lang.language.reading.parsing import parse, parse_all

INPUTS = Path(__file__).parents[2] / "data" / "inputs"


def refusal(text, **options):
    with pytest.raises(GemsError) as caught:
        parse_all(text, **options)
    return caught.value


@pytest.mark.parametrize("path", sorted((INPUTS / "same").iterdir()), ids=lambda path: path.name)
def test_every_form_reads_the_same(path):
    assert list(map(str, read(path))) == (INPUTS / "expected.gems").read_text().splitlines()


@pytest.mark.parametrize(
    ("name", "column", "says"),
    [
        ("arity.gems", 2, "PROG3 takes 3 and has 2"),
        ("unclosed.gems", 1, "never closed"),
        ("extra-bracket.gems", 69, "closes nothing"),
        ("truncated-by-lisp.lisp", 33, "*print-level* and *print-length* nil"),
        ("negative-wait.gems", 2, "whole number of ms, 0 or more"),
        ("read-eval.lisp", 8, "#. is not supported"),
    ],
)
def test_broken_files_are_refused_with_their_place(name, column, says):
    path = INPUTS / "refused" / name
    with pytest.raises(GemsError) as caught:
        read(path)
    assert str(caught.value).startswith(f"{path}:1:{column}: ")
    assert says in caught.value.cause


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(progn (wait-025) nil)", "(PROG2 (WAIT-25) (NIL))"),
        ("NIL", "(NIL)"),
        ("(ADD X (MUL Y -2.5))", "(ADD (X) (MUL (Y) (-2.5)))"),
        ("(+ x 1)", "(+ (X) (1))"),
        ("(cl:<= x 1e-3)", "(<= (X) (1E-3))"),
        ("add(x, 0.5)", "(ADD (X) (0.5))"),
        ("if_(a(),\n  b, # why\n  c)", "(IF (A) (B) (C))"),
        ("(safe_div x y)", "(SAFE_DIV (X) (Y))"),
        (
            "(PROG2 #1=(PROG1 #2=(A)) (PROG2 #1# #2#))",
            "(PROG2 (PROG1 (A)) (PROG2 (PROG1 (A)) (A)))",
        ),
        ("(F (G . #1=((A) (B))) (H C . #1#))", "(F (G (A) (B)) (H (C) (A) (B)))"),
        ("#| a #| b |# ) |# (A)", "(A)"),
        ("```lisp\n(A)\n```", "(A)"),
        ('// run 3\n[{"program": "(A)", "format": 1.0, "fitness": NaN,},]', "(A)"),
        ("# Run 3\n(A)", "(A)"),
        ("(PROG2 (A) ; one )\r (B))", "(PROG2 (A) (B))"),
        ('["prog2", "a", ["add", 1, -2.5]]', "(PROG2 (A) (ADD (1) (-2.5)))"),
        ('[{"program": "(A)", "fitness": 0.04, "conditions": [{"name": null}]}]', "(A)"),
        ('["(prog1 a)"]', "(PROG1 (A))"),
    ],
)
def test_other_spellings(text, expected):
    assert str(parse(text)) == expected


@pytest.mark.parametrize("text", ["", " \n", "; nothing", "()", "[]", "'()"])
def test_no_programs(text):
    assert parse_all(text) == []
    with pytest.raises(GemsError, match="no program"):
        parse(text)


@pytest.mark.parametrize(
    ("text", "column", "says"),
    [
        ("(PROG2 () (A))", 8, "empty brackets"),
        ("(PROG1 ((A)))", 9, "must come first"),
        ("(PROGN)", 2, "1 or more children"),
        ("(DOTIMES-0 (A))", 2, "1 or more"),
        ("(DOTIMES-2 (A) (B))", 2, "Put them in a PROG2"),
        ("(WAIT-2.5)", 2, "whole number"),
        ("(WAIT-5 (A))", 2, "takes 0 and has 1"),
        ("(WAIT-1000000001)", 2, "limit"),
        ("(IF (A) (B))", 2, "IF takes 3 and has 2"),
        ("#1=(PROG1 #1#)", 11, "cycle"),
        ("#1=(A) (PROG1 #1#)", 15, "no #1="),
        ("(A) #| open", 5, "never closed"),
        ("(A) '", 5, "no program follows"),
        ("(PROG2 (A), (B))", 11, "no commas"),
        ("prog2(a b)", 9, "comma missing"),
        ("a(b) (c d)", 6, "one syntax"),
        ("my best models", 4, "start a remark with ;"),
        ('{"programme": "(A)"}', 1, "misspelt"),
        ('{"program": "(PROG2 (A))"}', 15, "takes 2"),
    ],
)
def test_faults_name_their_column_and_cause(text, column, says):
    error = refusal(text)
    assert (error.place.line, error.place.column) == (1, column)
    assert says in error.cause


def test_parse_wants_exactly_one():
    with pytest.raises(GemsError, match="2:2: expected one program, and found 2"):
        parse("(A)\n(B)")


@pytest.mark.parametrize("text", ["(safe_div x)", "'(safe_div x)", "safe_div(x)"])
def test_callers_arities(text):
    assert "takes 2 and has 1" in refusal(text, arities={"safe_div": 2}).cause
    assert parse(text, arities={"safe_div": 1}).size == 2


def test_every_bad_model_is_reported():
    error = refusal("(A)\n(PROG2 (A))\n(PROG1 (A)\n(B)\n(IF a\n  b\n(WAIT--1)\n(C)\n")
    assert [fault.place.line for fault in error.errors] == [2, 3, 5, 7]
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_reports_stop_at_twenty():
    error = refusal("(PROG2 (A))\n" * 500)
    assert len(error.errors) == 20
    assert str(error).endswith("there are more.")


def test_raise_all_flattens():
    one, two = GemsError("one"), GemsError("two")
    raise_all([])
    with pytest.raises(ManyErrors) as caught:
        raise_all([ManyErrors((one, two), False), one])
    assert caught.value.errors == (one, two, one)


@pytest.mark.parametrize(
    "text",
    [
        "(A)\n(PROG2 (PUT-STM)\n  (input-lfet)) ; c",
        "'(A)\n(PROG2 (PUT-STM)\n  (input-lfet))",
        "((A)\n (PROG2 (PUT-STM)\n   input-lfet))",
        "a\nprog2(put_stm,\n   input_lfet)",
        '[["A"],\n["PROG2", "PUT-STM",\n   "input-lf"]]',
        '["(A)", {"program":\n\n"( input-lfet)"}]',
    ],
)
def test_a_node_remembers_its_place(text):
    model = pickle.loads(pickle.dumps(parse_all(text, "m.gems")[1]))
    place = model.place(model.size - 1)
    assert (place.file, place.line, place.column, place.width) == ("m.gems", 3, 4, 10)
    assert "input" in place.text


@pytest.mark.parametrize("form", ["{}", "({})"])
@pytest.mark.parametrize("gap", ["\n", " "])
def test_a_pickled_model_leaves_its_file_behind(form, gap):
    models = parse_all(form.format(f"(PROG2 (A) (B)){gap}" * 1000))
    assert len(pickle.dumps(models[500])) < 1000


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("(a)".encode("utf-16"))))
    assert read("-")[0].place().file == "<stdin>"


def test_unreadable_files(tmp_path, monkeypatch):
    monkeypatch.setattr("gems_lang.plumbing.text.MAX_FILE_BYTES", 10)
    (tmp_path / "big").write_text("(A)\n" * 3)
    for name, says in [("none", "no such"), ("", "folder"), ("big", "limit"), ("x" * 999, "read")]:
        with pytest.raises(GemsError, match=says):
            read(tmp_path / name)
