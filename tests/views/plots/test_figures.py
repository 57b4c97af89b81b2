from xml.etree import ElementTree

import pytest

from gems_lang.analysis.similarity.clusters import cluster
from gems_lang.errors import GemsError
from gems_lang.views.plots.similarity import cluster_figure, heat_map_figure, map_figure
from gems_lang.views.plots.style import figure_bytes, figure_files, save_figure

GROUPS = {"$a^^$": ["(F A)", "(F B)"], "_</script>": ["(G A)", "(G C)", "(G C)"], "none": []}


def map_of(groups):
    return map_figure(groups, cluster([one for own in groups.values() for one in own]).points)


def words(figure):
    return " | ".join(ElementTree.fromstring(figure_bytes(figure, "svg")).itertext())


@pytest.mark.parametrize("make", [map_of, heat_map_figure])
def test_names_stay_text(make):
    found = words(make(GROUPS))
    assert "$a^^$" in found
    assert "_</script>" in found


def test_the_figures_hold_the_models():
    [axes] = map_of(GROUPS).axes
    assert [len(marks.get_offsets()) for marks in axes.collections] == [2, 3, 0]
    cells = heat_map_figure(GROUPS).axes[0].images[0].get_array()
    assert cells[0].tolist() == pytest.approx([1, 0.2, 0.2, 0, 0])
    assert "Exceptions (1)" in words(cluster_figure(cluster([*["(F A)"] * 5, "(G B)"])))


def test_no_models_make_an_empty_figure():
    for figure in (map_of({}), heat_map_figure({"a": []}), cluster_figure(cluster([]))):
        assert "No models" in words(figure)


@pytest.mark.parametrize("kind", ["svg", "pdf"])
def test_the_same_figure_gives_the_same_bytes(kind):
    assert figure_bytes(map_of(GROUPS), kind) == figure_bytes(map_of(GROUPS), kind)


def test_a_file_is_replaced_only_by_force(tmp_path):
    path, figure = tmp_path / "map.pdf", map_of(GROUPS)
    path.write_text("mine")
    with pytest.raises(GemsError, match="already exists"):
        save_figure(figure, path)
    assert path.read_text() == "mine"
    save_figure(figure, path, force=True)
    assert path.read_bytes().startswith(b"%PDF")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "embedded"), [("left – right é", False), ("−32", True), ("δ", True)]
)
def test_a_pdf_embeds_a_font_only_for_letters_that_the_standard_one_lacks(name, embedded):
    files = figure_files(map_of({name: ["(F A)", "(G B)"]}), ["svg", "pdf"])
    assert (b"/FontFile2" in files["pdf"]) == embedded
