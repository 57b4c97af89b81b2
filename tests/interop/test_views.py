"""Another system's programs as drawings, pseudocode and features."""

import operator
import shutil
from xml.etree import ElementTree

import graphviz
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.utils import get_tags

import gems_lang as gems
from gems_lang.interop.sklearn import SegmentVectorizer
from gems_lang.shrinking.shrink import roles

LANGUAGE = gems.Language([operator.add, operator.mul], ["x", "X"])
PROGRAM = LANGUAGE.parse("add(x, mul(0, X))")


def texts(svg):
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return {one.text: float(one.get("y")) for one in found}


def test_foreign_operators_are_not_called_control():
    shown = texts(gems.draw(PROGRAM).to_svg())
    assert {"operator", "terminal", "constant", "x", "X"} < set(shown) and "control" not in shown


def test_own_labels_colours_and_roles_reach_both_layouts():
    drawing = gems.draw(
        PROGRAM,
        labels={"add": "<+>"},
        colours=lambda node: "navy" if node.position == 1 else None,
        mark=lambda program: roles(program, LANGUAGE, [(1, 2), (3, 4)]),
    )
    assert isinstance(graph := drawing.to_graphviz(), graphviz.Digraph)
    assert {"<+>", "mul (masked)"} < set(texts(drawing._repr_svg_()))
    assert '"<+>"' in graph.source and "mul (masked)" in graph.source
    assert graph.source.count("#000080") == drawing.to_svg().count("#000080") == 1
    with pytest.raises(gems.GemsError, match="is not a colour"):
        gems.draw(PROGRAM, colours={"x": '"/><script>'})


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_lays_trees_out_from_the_top_down(tmp_path):
    drawing = gems.draw(PROGRAM, tmp_path / "a.png", layout="graphviz")
    heights = texts(drawing.to_svg())
    assert heights["add"] < heights["x"] == heights["mul"] < heights["X"]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_without_graphviz_its_layout_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(gems.GemsError, match="Install Graphviz"):
        gems.draw(PROGRAM, tmp_path / "a.svg", layout="graphviz")
    assert not list(tmp_path.iterdir())


def test_pseudocode_tells_a_foreign_operators_children_apart():
    assert gems.pseudocode("if_food(prog2(a, b), c)").split("\n") == [
        "IF-FOOD:",
        "    do in order:",
        "        A",
        "        B",
        "    C",
    ]
    texts = ["f(prog2(a, if(b, c, d)), e)", "f(a, prog2(if(b, c, d), e))"]
    assert len(set(map(gems.pseudocode, texts))) == 2


def test_the_vectorizer_takes_a_tables_column():
    programs = ["(F A B)", "(F A C)"]
    table, wanted = pd.DataFrame({"program": programs}), [[1, 1, 0, 1, 1, 0], [1, 0, 1, 1, 0, 1]]
    for given in (programs, table, table["program"], np.array(programs)[:, None]):
        assert SegmentVectorizer().fit_transform(given).toarray().tolist() == wanted
    step = make_column_transformer((SegmentVectorizer(), ["program"]), sparse_threshold=0)
    assert step.fit_transform(table.assign(fitness=1)).tolist() == wanted
    assert get_tags(SegmentVectorizer()).input_tags.string
    with pytest.raises(gems.GemsError, match="has 2 columns"):
        SegmentVectorizer().fit(table.assign(fitness=1))


def test_the_papers_marker_for_dead_code_runs_and_simplifies():
    marked = "(IF (INPUT-TARGET) (PROG2 (WAIT-2000) (RESPOND-LEFT)) (UNUSED))"
    assert gems.equal(marked, marked.replace("UNUSED", "RESPOND-RIGHT"))
    assert gems.roles(marked)[-1] == "dead"
    assert gems.simplify(marked, level="dead").names[0] == "PROG2"
