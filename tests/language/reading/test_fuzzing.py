"""Damaged model files give programs or our own error, with a position."""

import random
from pathlib import Path

import pytest

from gems_lang.errors import GemsError
from gems_lang.language.files import STYLES, format_models
from gems_lang.language.program import Context
from gems_lang.language.reading.parsing import parse, parse_all
from gems_lang.plumbing.text import read_text

INPUTS = Path(__file__).parents[2] / "data" / "inputs"
PIECES = [
    *"()[]{}'\"`|#;:,.\\-_= \n\t\0\ufeff\u2028\x1cé09",
    *["#1=", "#1#", "#|", "|#", "#.", " . ", "...", "QUOTE ", "(QUOTE ", "PROGN", "WAIT-", "null"],
    *["\n; gems: ", "times ", "set=", '"times": {"a": 1}, ', '"program": ', "\\n", "\\ud800"],
]
TIMED = parse_all("; gems: times stm=5\n(PROGN (WAIT-05) (DOTIMES-2 nil))\n(A)")
SEEDS = [
    *(read_text(path) for path in sorted(INPUTS.glob("*/*"))),
    *(format_models(TIMED, context=Context("t.toml", "b", ("a=1",)), style=s) for s in STYLES),
    "(#1=(F (G . #2=((A) B)) (H . #2#)) #1#)",
    *["; a\n'( ; b\n(A) (F (G x)\n  (B))\n ; gems: times a=1\n (C)) ; end\n(D)\n((E))\n"] * 3,
]


def damaged(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        text = rng.choice(SEEDS)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice([*PIECES, ""]) + text[at + rng.choice([0, 0, 1, 6]) :]
        yield text


def where(place):
    return place.line, place.column


def outcome(text):
    try:
        return [(m, m.context, *where(m.place(m.size - 1))) for m in parse_all(text)]
    except GemsError as error:
        return [(fault.cause, fault.place.line) for fault in getattr(error, "errors", [error])]


@pytest.mark.parametrize("seed", range(3))
def test_every_failure_has_a_position(seed):
    failures = 0
    for text in damaged(seed, 1500):
        try:
            models = parse_all(text)
        except GemsError as error:
            failures += 1
            assert 1 <= error.place.line <= text.count("\n") + 1, text
            assert error.place.column >= 1, text
            assert "^" in str(error), text
        else:
            for model in models:
                assert parse(str(model)).names == model.names, text
                assert model.place(model.size - 1).line <= text.count("\n") + 1, text
    assert 300 < failures < 1400


def test_one_list_around_the_programs_needs_no_grammar(monkeypatch):
    monkeypatch.delattr("gems_lang.language.reading.reader.Reader")
    models = parse_all("; run 3\n((F (A)\n    (B)) (C)\n ; gems: times a=1\n (G x))")
    assert list(map(str, models)) == ["(F (A) (B))", "(C)", "(G (X))"]
    assert [where(model.place()) for model in models] == [(2, 3), (3, 11), (5, 3)]
    assert models[2].times == (("a", 1),)


def test_the_short_cut_agrees_with_the_grammar(monkeypatch):
    def no_short_cut(passage, syntax, arities):
        yield from ()
        return passage

    texts = list(damaged(7, 4000))
    expected = list(map(outcome, texts))
    monkeypatch.setattr("gems_lang.language.reading.parsing.read_plain", no_short_cut)
    for text, wanted in zip(texts, expected, strict=True):
        assert outcome(text) == wanted, text
