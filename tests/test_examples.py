import runpy
from pathlib import Path

import nbformat
import pytest
from command import gems
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[1] / "examples"
PRINTED = {
    "custom_operator.py": "difference-3",
    "custom_rules.py": "unverified: (ADD (X) (1))\nchecked: (ADD (X) (DIV (X) (X)))",
    "shrink_ant.py": "shrunk: (if_food (move) (left))",
    "shrink_deap.py": " nodes, error ",
    "shrink_gplearn.py": "shrink: ",
    "deap_loop.py": "accuracy 100.0%",
}


def examples(pattern):
    return pytest.mark.parametrize("path", sorted(EXAMPLES.glob(pattern)), ids=lambda p: p.name)


@examples("*.py")
def test_scripts_run(path, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")
    printed = capsys.readouterr().out
    assert printed
    assert PRINTED.get(path.name, "") in printed


@examples("*.toml")
def test_experiments_are_valid(path):
    done = gems("check", path, "--allow-code")
    assert done.status == 0, done.err


@examples("*.gems")
def test_model_files_run(path):
    assert gems("run", path, "--json").json


def test_the_python_operator_is_the_same_from_a_file(capsys):
    model = runpy.run_path(str(EXAMPLES / "custom_operator.py"), run_name="__main__")["MODEL"]
    options = ("-e", EXAMPLES / "custom-operator.toml", "--allow-code", "--json")
    [score] = gems("run", "-", *options, stdin=model).json
    printed = capsys.readouterr().out
    assert all(f"{one['response_time']:.2f}" in printed for one in score["conditions"])


def test_the_notebook_shows_only_trees_and_tables(tmp_path):
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"]
    assert "<svg" in shown[0]["image/svg+xml"]
    assert all("image/svg+xml" in data or "<table" in data["text/html"] for data in shown)
