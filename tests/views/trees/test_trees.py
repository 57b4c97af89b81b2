from itertools import combinations
from xml.etree import ElementTree

import pytest
from readable_models import BLOATED, DECIDES_LAST, FIRST, FOREIGN, SECOND

from gems_lang.errors import GemsError
from gems_lang.language.program import Context, Program
from gems_lang.language.reading.parsing import parse
from gems_lang.views.trees.drawing import draw, tree_svg


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def texts(svg):
    return [element.text for element in elements(svg, "text")]


def test_every_node_and_branch_is_labelled():
    found = texts(tree_svg(SECOND, legend=False))
    assert sorted(found) == sorted([*SECOND.names, *["test", "then", "else"] * 3])


def test_kinds_of_operator_differ_in_colour():
    model = "(PROGN (INPUT-LEFT) (INPUT-RIGHT) (PUT-STM) (NIL) (RESPOND-LEFT) (WAIT-5) (ODD))"
    fills = [box.get("fill") for box in elements(tree_svg(model, legend=False), "rect")[1:]]
    assert fills[1] == fills[2]
    assert len(set(fills)) == 7


def test_marks_appear_only_on_request():
    assert {"PUT-STM (dead)", "INPUT-RIGHT (masked)"} <= set(texts(tree_svg(BLOATED, mark=True)))
    assert "dead" not in tree_svg(BLOATED)


def test_no_boxes_overlap(tmp_path):
    draw([FIRST, SECOND, FOREIGN] * 3, tmp_path / "many.svg")
    boxes = [
        [float(box.get(key)) for key in ("x", "y", "width", "height")]
        for box in elements((tmp_path / "many.svg").read_text(), "rect")[1:]
        if box.get("fill") != "none"
    ]
    for (x, y, width, height), (u, v, across, down) in combinations(boxes, 2):
        assert x + width <= u or u + across <= x or y + height <= v or v + down <= y


def test_names_stay_text_in_svg_and_dot(tmp_path):
    assert "</SCRIPT><B>$A$&LT" in texts(tree_svg(FOREIGN))
    pygraphviz = pytest.importorskip("pygraphviz")
    caption = '<b>"\\N&lt;</b>'
    draw(FOREIGN, tmp_path / "a.dot", captions=[caption])
    drawn = pygraphviz.AGraph(string=(tmp_path / "a.dot").read_text()).draw(
        format="svg", prog="dot"
    )
    assert {"</SCRIPT><B>$A$&LT", f"{caption}: 6 nodes"} <= set(texts(drawn))


@pytest.mark.parametrize(
    "name",
    ["</script><b>", "<b>", "=1+1", 'a"b', 'a\\"]; x -> y [label="', "end\\", r"\N\l", "&lt;"],
)
def test_a_whole_label_stays_text_in_dot(name, tmp_path):
    pygraphviz = pytest.importorskip("pygraphviz")
    draw(Program((name, name), (1, 0)), tmp_path / "a.dot")
    graph = pygraphviz.AGraph(string=(tmp_path / "a.dot").read_text())
    assert (len(graph.nodes()), len(graph.edges())) == (2, 1)
    assert texts(graph.draw(format="svg", prog="dot")) == ["Model 1: 2 nodes", name, name]


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF")])
def test_the_suffix_chooses_the_format(tmp_path, suffix, start):
    draw([FIRST, "($^^$)"], tmp_path / f"a.{suffix}")
    data = (tmp_path / f"a.{suffix}").read_bytes()
    assert data.startswith(start)
    assert suffix == "png" or b"DejaVuSansMono" in data


def test_before_and_after_stand_side_by_side(tmp_path):
    draw(FIRST, tmp_path / "a.svg", after=DECIDES_LAST)
    before, after = (
        text for text in elements((tmp_path / "a.svg").read_text(), "text") if "Model" in text.text
    )
    assert (before.text, after.text) == ("Model 1, before: 18 nodes", "Model 1, after: 10 nodes")
    assert before.get("y") == after.get("y")


def test_a_deep_program_draws_as_svg_and_is_refused_as_png(tmp_path):
    deep = parse("(PROG1 " * 4999 + "(NIL)" + ")" * 4999)
    assert len(texts(tree_svg(deep, legend=False))) == 5000
    assert deep._repr_svg_() is None
    with pytest.raises(GemsError, match=r"\.svg"):
        draw(deep, tmp_path / "a.png")
    assert not list(tmp_path.iterdir())


def test_a_notebook_shows_a_tree_even_without_its_experiment():
    lost = FIRST.with_context(Context("missing.toml"))
    assert "DOTIMES-3" in texts(lost._repr_svg_())
