"""Trees as Graphviz graphs, which it lays out from the top down."""

from __future__ import annotations

from collections.abc import Sequence

from graphviz import CalledProcessError, Digraph, ExecutableNotFound, escape

from gems_lang.errors import GemsError
from gems_lang.views.plots import style
from gems_lang.views.trees.nodes import DrawnTree

_FONT = {"fontname": "Courier", "fontsize": "10"}


def graph_of(trees: Sequence[DrawnTree]) -> Digraph:
    """A graph with a cluster for each tree. Node 3 of the first tree is named m1_3."""
    graph = Digraph(
        graph_attr={"ordering": "out", "nodesep": "0.15", "ranksep": "0.3", **_FONT},
        node_attr={"shape": "box", "height": "0.3", "width": "0.3", **_FONT},
        edge_attr={"arrowhead": "none", "color": style.GREY, **_FONT},
    )
    for number, tree in enumerate(trees, 1):
        part = Digraph(f"cluster_{number}", graph_attr={"color": style.FAINT, "labeljust": "l"})
        part.attr(label=_literal(tree.caption))
        for position, look in enumerate(tree.looks):
            node, label = f"m{number}_{position}", _literal(tree.labels[position])
            shape = "rounded,filled" + ",dashed" * look.dashed
            colours = {"fillcolor": look.fill, "color": look.stroke, "fontcolor": look.ink}
            part.node(node, label, style=shape, **colours)
        for position in range(tree.program.size):
            for child in tree.program.children(position):
                ends = f"m{number}_{position}", f"m{number}_{child}"
                part.edge(*ends, tree.branches[child] or None)
        graph.subgraph(part)
    return graph


def rendered(graph: Digraph, kind: str) -> bytes:
    """A graph as Graphviz draws it, in a format such as svg."""
    try:
        return graph.pipe(kind, quiet=True)
    except ExecutableNotFound:
        advice = "Install Graphviz (graphviz.org), or use the built-in layout."
        raise GemsError(f"this layout needs Graphviz's `dot` program. {advice}") from None
    except CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip()
        raise GemsError(f"Graphviz could not draw this: {cause}") from None


def _literal(text: str) -> str:
    # Graphviz reads entities even in plain labels.
    return escape(text.replace("&", "&amp;"))
