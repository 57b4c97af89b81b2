"""`gems simplify` and `gems equal`."""

from pathlib import Path

import pytest
from command import gems

from gems_lang.language.reading.parsing import parse, parse_all
from gems_lang.rewriting.steps import replay

FIGURE = Path(__file__).parents[1] / "data" / "figure-5.gems"
THREE = "(PROG2 (WAIT-1000) (WAIT-1000))\n(NIL)\n(WAIT-2000)\n"


def test_the_output_is_a_model_file_that_names_its_setting():
    done = gems("simplify", "-", "--setting", "timings-1", stdin=THREE)
    models = parse_all(done.out)
    assert list(map(str, models)) == ["(WAIT-2050)", "(WAIT-0)", "(WAIT-2000)"]
    assert {model.context.setting for model in models} == {"timings-1"}
    assert "human 767 ms" in done.out


def test_duplicates_merge_unless_they_are_kept():
    assert [m["members"] for m in gems("simplify", "-", "--json", stdin=THREE).json] == [
        [0, 2],
        [1],
    ]
    assert "From models 1, 3 (1 to 3 nodes)" in gems("simplify", "-", stdin=THREE).out
    assert len(parse_all(gems("simplify", "-", "--keep-duplicates", stdin=THREE).out)) == 3


def test_forms_merge_models_that_differ_only_in_their_waits():
    text = "".join(f"(PROG2 (WAIT-{ms}) (RESPOND-LEFT))" for ms in (1500, 2127, 2400)) + "(NIL)"
    first, _ = gems("simplify", "-", "--forms", "--json", stdin=text).json
    assert (first["program"], first["members"]) == ("(PROG2 (WAIT-2127) (RESPOND-LEFT))", [0, 1, 2])
    assert first["waits"] == [{"position": 1, "shortest": 1500, "longest": 2400}]
    done = gems("simplify", "-", "--forms", stdin=text)
    assert "1500 to 2400 ms at node 1" in done.out and "2 forms" in done.err
    assert len(parse_all(done.out)) == 2
    assert gems("simplify", "-", "--forms", "--keep-duplicates", stdin=text).status == 2


def test_explanations_are_comments_or_data_that_replay():
    explained = gems("simplify", FIGURE, "--explain").out
    assert "1. mask at node 4. Its effect never reaches" in explained
    assert parse_all(explained) == parse_all(gems("simplify", FIGURE).out)
    for record in gems("simplify", FIGURE, "--explain", "--json").json:
        [source] = record["inputs"]
        assert str(replay(parse(source["original"]), source["steps"])) == record["program"]


def test_an_unsound_rule_is_reported_once(tmp_path):
    (tmp_path / "my.rules").write_text("skip: (WAIT ?n) => (WAIT-0)")
    done = gems("simplify", "-", "--rules", tmp_path / "my.rules", stdin=THREE)
    assert (done.status, done.out) == (0, gems("simplify", "-", stdin=THREE).out)
    assert done.err.count("the rule skip is unsound") == 1
    assert "refused on 2 models" in done.err


def test_foreign_programs_are_said_to_be_unverified(tmp_path):
    (tmp_path / "my.rules").write_text("plus-zero: (ADD ?x 0) => ?x")
    arguments = ("simplify", "-", "--rules", tmp_path / "my.rules")
    done = gems(*arguments, "--unverified", stdin="(MUL (ADD X 0) Y)")
    assert parse_all(done.out) == [parse("(MUL X Y)")]
    assert "Unverified" in done.out and "Unverified" in done.err
    assert gems(*arguments, stdin="(MUL (ADD X 0) Y)").status == 2


def test_no_models_is_a_result():
    assert gems("simplify", "-", "--json").json == []


def test_equal_models_exit_0():
    done = gems("equal", "(WAIT-1600)", "(PROG2 (WAIT-1500) (INPUT-LEFT))")
    assert (done.status, done.out[:6]) == (0, "Equal:")


def test_unequal_models_exit_1_and_show_a_trial():
    arguments = ("equal", "(WAIT-1640)", "(PROG2 (WAIT-1500) (RESPOND-LEFT))")
    done = gems(*arguments)
    assert done.status == 1
    assert "the first gives no response (140 ms) and the second responds left (140 ms)" in done.out
    assert '"second": {"response": "left"' in gems(*arguments, "--json").out


def test_files_are_compared_in_pairs_under_the_setting_that_one_names():
    simplified = gems("simplify", FIGURE, "--keep-duplicates", "--setting", "timings-1").out
    done = gems("equal", FIGURE, "-", stdin=simplified)
    assert (done.status, done.out) == (0, "2 of 2 pairs are equal.\n")


def test_equality_under_all_times_in_bounds():
    look = "(PROG2 (WAIT-1500) (INPUT-LEFT))"
    assert gems("equal", look, "(PROG2 (WAIT-INPUT) (WAIT-1500))", "--bounds", "20%").status == 0
    done = gems("equal", look, "(WAIT-1600)", "--bounds", "input=80:120")
    assert done.status == 1 and "With input = " in done.out


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (("simplify", "-", "--level", "all"), "", "The levels are dead, mask, full"),
        (("simplify", "-", "--unverified"), "", "--rules FILE"),
        (("simplify", "-", "--rules", "-"), "", "only once"),
        (("equal", "-", "-"), "", "only once"),
        (("equal", FIGURE, "-"), THREE, "A has 2 models and B has 3"),
        (("equal", FIGURE, "-"), "", "no model"),
    ],
)
def test_bad_usage_exits_2(arguments, stdin, message):
    done = gems(*arguments, stdin=stdin)
    assert (done.status, done.out) == (2, "") and message in done.err
