"""Programs drawn as trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

from gems_lang.errors import GemsError, closest_or_all
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import Models, ProgramLike, as_program, as_programs
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.saving import output_format, save_bytes
from gems_lang.plumbing.text import File
from gems_lang.scoring.scores import Given
from gems_lang.views.plots import style
from gems_lang.views.trees.layout import page_of
from gems_lang.views.trees.nodes import ByNode, DrawnTree, Mark, tree_of
from gems_lang.views.trees.shapes import POINTS_PER_INCH, canvas_figure, canvas_svg

if TYPE_CHECKING:
    from graphviz import Digraph

TreeLayout = Literal["built-in", "graphviz"]
LAYOUTS = get_args(TreeLayout)
FORMATS = ("svg", "png", "pdf", "dot")
MOST_NODES = {"svg": 200_000, "dot": 200_000, "pdf": 5_000, "png": 5_000}

_MOST_FOR_GRAPHVIZ = 2_000
_MOST_IN_NOTEBOOK = 500
_MOST_PIXELS, _LONGEST_PNG_SIDE, _LEAST_DPI = 40e6, 30_000, 72
_LONGEST_PDF_SIDE = 14_400
_ADVICE = "Save it as .svg, draw fewer models, or simplify them first."


def tree_svg(
    model: ProgramLike, experiment: Given = None, *, mark: bool = False, legend: bool = True
) -> str:
    """One tree as an <svg> element. `mark` marks its dead and masked nodes."""
    program = as_program(model)
    page = page_of([[tree_of(program, experiment, mark)]], legend)
    return canvas_svg(page, f"Tree of a model with {counted(program.size, 'node')}")


def program_svg(program: Program) -> str | None:
    """A program in a notebook: its tree, or None if it is so large that its text serves better."""
    return tree_svg(program) if program.size <= _MOST_IN_NOTEBOOK else None


@dataclass(frozen=True, repr=False)
class TreeDrawing:
    """Trees ready to save, or to show in a notebook. Each of the `sets` stands side by side."""

    sets: tuple[tuple[DrawnTree, ...], ...]
    layout: TreeLayout = "built-in"

    def to_graphviz(self) -> Digraph:
        """The trees as a `graphviz.Digraph`."""
        from gems_lang.views.trees.graphs import graph_of

        return graph_of([tree for trees in self.sets for tree in trees])

    def to_svg(self) -> str:
        return self.to_bytes("svg").decode()

    def to_bytes(self, kind: Literal["svg", "png", "pdf", "dot"]) -> bytes:
        """What a file of this kind would hold."""
        if kind not in FORMATS:
            raise GemsError(f"unknown format {kind}.{closest_or_all(kind, FORMATS, 'formats')}")
        check_drawable([tree.program for trees in self.sets for tree in trees], kind, self.layout)
        if kind == "dot":
            return self.to_graphviz().source.encode()
        if self.layout == "built-in":
            return _painted(self.sets, kind)
        from gems_lang.views.trees.graphs import rendered

        graph = self.to_graphviz()
        graph.graph_attr |= {"dpi": str(style.PNG_DPI)} if kind == "png" else {}
        return rendered(graph, kind)

    def save(self, path: File, *, force: bool = False) -> None:
        """Write an SVG, PNG, PDF or DOT file, by the path's suffix."""
        kind: Any = output_format(path, FORMATS, force=force)
        save_bytes(self.to_bytes(kind), path, force=force)

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"<Drawing of {counted(len(self.sets), 'model')}>"


def draw(
    models: Models,
    path: File | None = None,
    experiment: Given = None,
    *,
    mark: Mark = False,
    after: Models | None = None,
    captions: Sequence[str] | None = None,
    labels: ByNode = None,
    colours: ByNode = None,
    layout: TreeLayout = "built-in",
    force: bool = False,
) -> TreeDrawing:
    """Draw trees and, given a path, save them as SVG, PNG, PDF or DOT, by its suffix.

    `after` holds a second program for each model, such as its simplified form, to draw beside it.
    `labels` and `colours` map operators' names to the caller's own, or are functions of a node.
    The "graphviz" layout is from the top down, and needs Graphviz installed.
    """
    if layout not in LAYOUTS:
        raise GemsError(f"unknown layout {layout}.{closest_or_all(layout, LAYOUTS, 'layouts')}")
    kind = "svg" if path is None else output_format(path, FORMATS, force=force)
    columns = [as_programs(models), *([] if after is None else [as_programs(after)])]
    names = [f"Model {n + 1}" for n in range(len(columns[0]))] if captions is None else captions
    if any(len(column) != len(names) for column in columns):
        raise GemsError("`after` and `captions` need one entry for each model.")
    check_drawable([program for column in columns for program in column], kind, layout)
    stages = [""] if after is None else [", before", ", after"]

    def drawn(program: Program, name: str) -> DrawnTree:
        caption = f"{name}: {counted(program.size, 'node')}"
        return tree_of(program, experiment, mark, caption, labels, colours)

    sets = [
        tuple(map(drawn, programs, [f"{name}{stage}" for stage in stages]))
        for name, *programs in zip(names, *columns, strict=True)
    ]
    drawing = TreeDrawing(tuple(sets), layout)
    if path is not None:
        drawing.save(path, force=force)
    return drawing


def check_drawable(programs: Sequence[Program], kind: str, layout: TreeLayout) -> None:
    """Refuse more nodes than a format can usefully hold."""
    nodes = sum(program.size for program in programs)
    if layout == "graphviz" and kind != "dot" and nodes > _MOST_FOR_GRAPHVIZ:
        limit = f"the limit for Graphviz's layout is {_MOST_FOR_GRAPHVIZ:,}"
        raise GemsError(f"this drawing would have {nodes:,} nodes, and {limit}. Draw fewer models.")
    if nodes > MOST_NODES[kind]:
        advice = _ADVICE if nodes <= MOST_NODES["svg"] else "Draw fewer models."
        limit = f"the limit for .{kind} is {MOST_NODES[kind]:,}"
        raise GemsError(f"this drawing would have {nodes:,} nodes, and {limit}. {advice}")


def _painted(sets: Sequence[Sequence[DrawnTree]], kind: str) -> bytes:
    page = page_of(sets, legend=True)
    if kind == "svg":
        return canvas_svg(page, f"Trees of {counted(len(sets), 'model')}").encode()
    longest = max(page.width, page.height)
    zoom = min((_MOST_PIXELS / page.width / page.height) ** 0.5, _LONGEST_PNG_SIDE / longest)
    dpi = min(style.PNG_DPI, zoom * POINTS_PER_INCH)
    if dpi < _LEAST_DPI if kind == "png" else longest > _LONGEST_PDF_SIDE:
        raise GemsError(f"this drawing is too large for a readable .{kind} file. {_ADVICE}")
    return style.figure_bytes(canvas_figure(page), kind, dpi, own_font=True)
