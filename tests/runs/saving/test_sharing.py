"""A folder that you send tells nothing of you, and one that you get takes nothing from you."""

import json
import random
import shutil

import pytest
from command import gems
from searches import LENIENT, TINY_OPTIONS, outputs

from gems_lang import evolve, experiment

PEOPLE = ("anna-k", "boris-l", "chidi-m", "dropped-n", "dropped-o")
TASK = """
extends = "dmts"
fitness.good = 0.6
search.grammar = '{folder}/own.grammar'
[human.data]
file = '{folder}/data-*.csv'
participant = "person"
correct = "correct"
response_time = "time"
exclude = ["dropped-n"]
[operators.SAME]
python = '{folder}/ops.py:same'
[settings.strict]
human.data.exclude = ["boris-l"]
"""
SECRET = "<model> ::= (NIL) ; the-secret-text"


@pytest.fixture
def private(tmp_path):
    folder, draws = tmp_path / "private-folder", random.Random(1)
    folder.mkdir()
    for name in PEOPLE:
        rows = [f"{name},{int(row > 0)},{draws.randint(600, 900)}\n" for row in range(12)]
        (folder / f"data-{name}.csv").write_text("person,correct,time\n" + "".join(rows))
    (folder / "task.toml").write_text(TASK.format(folder=folder))
    (folder / "own.grammar").write_text("<m> ::= (RESPOND-*) | (WAIT-1000) | (PROG2 <m> <m>)")
    shutil.copy(folder / "own.grammar", folder / "other.grammar")
    (folder / "ops.py").write_text("def same(value):\n    return value\n")
    (folder / "own.rules").write_text("idle: (PROG2 (NIL) (NIL)) => (DOTIMES-2 (NIL))")
    (folder / "start.gems").write_text("(RESPOND-LEFT)")
    (folder / "solver.gems").write_text(
        "(PROGN INPUT-TARGET PUT-STM WAIT-1500 INPUT-LEFT PUT-STM"
        " (IF COMPARE-1-2 RESPOND-LEFT RESPOND-RIGHT))"
    )
    return folder


@pytest.mark.parametrize(
    "override",
    [
        'human.data.exclude=["anna-k","chidi-m"]',
        'human.data={exclude="anna-k"}',
        "human.data.drop.person=anna-k",
        'human.data.keep={person=["anna-k","dropped-n"]}',
    ],
)
def test_a_printed_model_leaves_out_the_same_people_without_naming_them(private, override):
    left_out = ("-e", private / "task.toml", "--set", override)
    printed = gems("run", private / "solver.gems", *left_out, "--allow-code").out
    assert "person-" in printed and not any(name in printed for name in PEOPLE)
    assert gems("run", "-", "--allow-code", stdin=printed).out == printed


@pytest.mark.parametrize(
    "command",
    [
        "discover --runs 1 --rules {0}/own.rules --grammar {0}/other.grammar --from {0}/start.gems",
        'discover --runs 1 --set human.data.exclude=["dropped-n","dropped-o"]',
        "study --settings base:1,strict",
        *(
            f"{job} --set search.grammar=false --from {{0}}/solver.gems --search {search}"
            for job in (
                "validate --folds 2",
                "individuals --participant boris-l --participant anna-k",
            )
            for search in ("archive", "theories")
        ),
    ],
)
def test_no_file_holds_a_label_or_a_folder_of_the_user(command, private, tmp_path):
    words, out = command.format(private).split(), tmp_path / "out"
    ran = gems(*words, "-e", private / "task.toml", "--allow-code", *TINY_OPTIONS, "--out", out)
    assert ran.status == 0, ran.err
    if words[0] == "individuals":
        key = out / "participant-key.json"
        assert json.loads(key.read_bytes())["2"] == "boris-l"
        key.unlink()
    files = {file: file.read_bytes() for file in out.rglob("*") if file.is_file()}
    told = {
        (str(file.relative_to(out)), word)
        for file, data in files.items()
        for word in (*PEOPLE, private.name, tmp_path.name)
        if word.encode() in data or word in str(file.relative_to(out))
    }
    assert not told


def test_a_search_resumes_to_the_same_bytes_where_its_files_are_not(private, tmp_path):
    task = experiment(private / "task.toml", allow_code=True)
    options = {"population": 50, "generations": 4, "seed": 1}
    evolve(task, out=tmp_path / "whole", **options)
    evolve(task, out=tmp_path / "part", callback=lambda record: record.generation == 1, **options)
    shutil.rmtree(private)
    moved = (tmp_path / "part").rename(tmp_path / "moved")
    evolve(out=moved, resume=True, allow_code=True)
    assert outputs(moved) == outputs(tmp_path / "whole")


@pytest.fixture
def theirs(tmp_path):
    out = tmp_path / "theirs"
    assert gems("evolve", "--set", *LENIENT, *TINY_OPTIONS, "--out", out).status == 0
    (tmp_path / "secret.txt").write_text(SECRET)
    return out


def change_definition(folder, change):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["experiments"][0]["definition"] |= change
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("key", ["grammar", "table", "data", "python"])
def test_a_manifest_cannot_have_a_local_file_read(key, theirs):
    secret = str(theirs.parent / "secret.txt")
    changes = {
        "grammar": {"search": {"grammar": secret}},
        "table": {"table": secret},
        "data": {"human": {"data": {"file": secret, "correct": "a", "response_time": "b"}}},
        "python": {"operators": {"OWN": {"python": f"{secret}:own"}}},
    }
    change_definition(theirs, changes[key])
    ran = gems("report", theirs, "--jobs", 1, "--allow-code")
    assert ran.status == 2
    assert "saved" in ran.err
    assert "the-secret-text" not in ran.out + ran.err
    assert not (theirs / "report.html").exists()


def test_a_folders_own_experiment_file_cannot_have_one_read(theirs):
    text = f"extends = 'dmts'\nfitness.good = 0.6\nsearch.grammar = '{theirs.parent}/secret.txt'"
    manifest = json.loads((theirs / "manifest.json").read_bytes())
    for name in ("experiment-0123abcd.toml", "task.toml"):
        (theirs / name).write_text(text)
        manifest["experiments"][0]["experiment"] = str(theirs / name)
        (theirs / "manifest.json").write_text(json.dumps(manifest))
        assert gems("report", theirs, "--jobs", 1).status == 0
        files = [file for file in theirs.rglob("*") if file.is_file()]
        assert not [file for file in files if b"the-secret-text" in file.read_bytes()]


def test_the_refusal_to_run_code_names_what_would_run(theirs):
    source = "def own(value):\n    return value\n"
    change_definition(theirs, {"operators": {"OWN": {"python": "ops.py:own", "source": source}}})
    ran = gems("report", theirs)
    assert ran.status == 2
    assert "--allow-code" in ran.err
    assert "source" in ran.err


@pytest.mark.parametrize("name", [".files", ".lock", ".gems-draft", "report.html", "figures"])
def test_no_link_leads_a_write_out_of_the_folder(name, theirs, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "curves.svg").write_text("mine")
    (theirs / name).unlink(missing_ok=True)
    (theirs / name).symlink_to(outside if name == "figures" else outside / "curves.svg")
    assert gems("report", theirs, "--jobs", 1).status in (0, 2)
    assert [file.read_text() for file in outside.iterdir()] == ["mine"]
