"""Programs drawn as trees. The root is on the left, so steps read downwards in the order run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from gems_lang.analysis.models import Models, as_programs
from gems_lang.errors import GemsError
from gems_lang.language.formatting import counted
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.language.saving import output_format, save_bytes
from gems_lang.language.text import File
from gems_lang.scoring.scores import Given
from gems_lang.views.plots import style
from gems_lang.views.trees.nodes import LOOKS, Tree, tree_of
from gems_lang.views.trees.shapes import (
    POINTS_PER_INCH,
    Box,
    Line,
    Scene,
    Text,
    arranged,
    scene_figure,
    scene_svg,
    text_width,
)

FORMATS = ("svg", "png", "pdf", "dot")
MOST_NODES = {"svg": 200_000, "dot": 200_000, "pdf": 5_000, "png": 5_000}

_FONT, _SMALL_FONT = 10, 8.5
_BOX_HEIGHT, _ROW, _PADDING = 18, 23, 6
_STEM, _TWIG, _LABELLED_TWIG = 8, 10, 31
_GAP, _MARGIN = 26, 8
_LEGEND_WIDTH = 320
_MOST_PIXELS, _LONGEST_PNG_SIDE, _LEAST_DPI = 40e6, 30_000, 72
_LONGEST_PDF_SIDE = 14_400
_ADVICE = "Save it as .svg, draw fewer models, or simplify them first."


def tree_svg(
    model: ProgramLike, experiment: Given = None, *, mark: bool = False, legend: bool = True
) -> str:
    """One tree as an <svg> element. `mark` marks its dead and masked nodes."""
    program = as_program(model)
    page = _page([[tree_of(program, experiment, mark)]], legend)
    return scene_svg(page, f"Tree of a model with {counted(program.size, 'node')}")


def draw(
    models: Models,
    path: File,
    experiment: Given = None,
    *,
    mark: bool = False,
    after: Models | None = None,
    captions: Sequence[str] | None = None,
    force: bool = False,
) -> None:
    """Save trees as SVG, PNG, PDF or DOT, by the path's suffix.

    `after` holds a second program for each model, such as its simplified form, to draw beside it.
    """
    kind = output_format(path, FORMATS, force=force)
    columns = [as_programs(models), *([] if after is None else [as_programs(after)])]
    names = [f"Model {n + 1}" for n in range(len(columns[0]))] if captions is None else captions
    if any(len(column) != len(names) for column in columns):
        raise GemsError("`after` and `captions` need one entry for each model.")
    check_drawable([program for column in columns for program in column], kind)
    stages = [""] if after is None else [", before", ", after"]
    sets = [
        [
            tree_of(program, experiment, mark, f"{name}{stage}: {counted(program.size, 'node')}")
            for program, stage in zip(programs, stages, strict=True)
        ]
        for name, *programs in zip(names, *columns, strict=True)
    ]
    save_bytes(_contents(sets, kind), path, force=force)


def check_drawable(programs: Sequence[Program], kind: str) -> None:
    """Refuse more nodes than a format can usefully hold."""
    nodes = sum(program.size for program in programs)
    if nodes > MOST_NODES[kind]:
        advice = _ADVICE if nodes <= MOST_NODES["svg"] else "Draw fewer models."
        limit = f"the limit for .{kind} is {MOST_NODES[kind]:,}"
        raise GemsError(f"this drawing would have {nodes:,} nodes, and {limit}. {advice}")


def _contents(sets: Sequence[Sequence[Tree]], kind: str) -> bytes:
    if kind == "dot":
        return _dot([tree for trees in sets for tree in trees]).encode()
    page = _page(sets, legend=True)
    if kind == "svg":
        return scene_svg(page, f"Trees of {counted(len(sets), 'model')}").encode()
    longest = max(page.width, page.height)
    zoom = min((_MOST_PIXELS / page.width / page.height) ** 0.5, _LONGEST_PNG_SIDE / longest)
    dpi = min(style.PNG_DPI, zoom * POINTS_PER_INCH)
    if dpi < _LEAST_DPI if kind == "png" else longest > _LONGEST_PDF_SIDE:
        raise GemsError(f"this drawing is too large for a readable .{kind} file. {_ADVICE}")
    return style.figure_bytes(scene_figure(page), kind, dpi)


def _page(sets: Sequence[Sequence[Tree]], legend: bool) -> Scene:
    """Sets of trees in rows that make a roughly square page. A pair has a row to itself."""
    if not sets:
        return Scene(100, 40, texts=[Text(20, 20, "No models", _FONT)])
    scenes = [arranged([list(map(_tree_scene, trees))], _GAP) for trees in sets]
    scenes = list(map(_framed, scenes)) if len(scenes) > 1 else scenes
    width = max(1000, sum((s.width + _GAP) * (s.height + _GAP) for s in scenes) ** 0.5 * 1.3)
    rows = _wrapped(scenes, width if len(sets[0]) == 1 or len(sets) > 10 else 0, _MARGIN)
    body = arranged(rows, _MARGIN)
    below = [[_legend(sets, max(body.width, _LEGEND_WIDTH))]] if legend else []
    return arranged([[body], *below], _GAP / 2, _MARGIN)


def _framed(scene: Scene) -> Scene:
    padded = arranged([[scene]], 0, _MARGIN)
    frame = Box(0, 0, padded.width, padded.height, "none", style.FAINT)
    return replace(padded, boxes=[frame, *padded.boxes])


def _wrapped(scenes: Sequence[Scene], width: float, gap: float) -> list[list[Scene]]:
    rows: list[list[Scene]] = []
    room = 0.0
    for scene in scenes:
        if scene.width > room:
            rows.append([])
            room = width
        rows[-1].append(scene)
        room -= scene.width + gap
    return rows


def _legend(sets: Sequence[Sequence[Tree]], width: float) -> Scene:
    used = {look for trees in sets for tree in trees for look in tree.looks}
    entries = [
        Scene(
            15 + text_width(look.name, _SMALL_FONT),
            11,
            boxes=[Box(0, 0, 11, 11, look.fill, look.stroke, look.dashed)],
            texts=[Text(15, 5.5, look.name, _SMALL_FONT)],
        )
        for look in LOOKS
        if look in used
    ]
    return arranged(_wrapped(entries, width, 9), 9)


def _tree_scene(tree: Tree) -> Scene:
    """Each leaf has a row of its own, and each parent sits midway between its outer children."""
    program = tree.program
    children = [program.children(position) for position in range(program.size)]
    widths = [text_width(label, _FONT) + 2 * _PADDING for label in tree.labels]
    xs, ys = [0.0] * program.size, [0.0] * program.size
    top = _ROW if tree.caption else 0
    leaves = [position for position, own in enumerate(children) if not own]
    for row, position in enumerate(leaves):
        ys[position] = top + row * _ROW + _BOX_HEIGHT / 2
    for position in reversed(range(program.size)):
        if own := children[position]:
            ys[position] = (ys[own[0]] + ys[own[-1]]) / 2
    lines: list[Line] = []
    boxes = []
    texts = [Text(0, _FONT / 2 + 2, tree.caption, _FONT)] if tree.caption else []
    for position, look in enumerate(tree.looks):
        x, y, width = xs[position], ys[position], widths[position]
        boxes.append(
            Box(x, y - _BOX_HEIGHT / 2, width, _BOX_HEIGHT, look.fill, look.stroke, look.dashed)
        )
        texts.append(Text(x + _PADDING, y, tree.labels[position], _FONT, look.ink))
        fork = x + width + _STEM
        for child in children[position]:
            word = tree.branches[child]
            xs[child] = fork + (_LABELLED_TWIG if word else _TWIG)
            lines.append(((x + width, y), (fork, y), (fork, ys[child]), (xs[child], ys[child])))
            texts += [Text(fork + 5, ys[child] - 6, word, _SMALL_FONT)] if word else []
    right = max(text_width(tree.caption, _FONT), *(box.x + box.width for box in boxes))
    return Scene(right, ys[leaves[-1]] + _BOX_HEIGHT / 2, lines, boxes, texts)


def _dot(trees: Sequence[Tree]) -> str:
    from graphviz import Digraph, escape

    def literal(text: str) -> str:
        # Graphviz reads entities even in plain labels.
        return escape(text.replace("&", "&amp;"))

    font = {"fontname": "Courier", "fontsize": str(_FONT)}
    graph = Digraph(
        graph_attr={"ordering": "out", "nodesep": "0.15", **font},
        node_attr={"shape": "box", "height": "0.3", **font},
        edge_attr={"arrowhead": "none", "color": style.GREY, **font},
    )
    for number, tree in enumerate(trees, 1):
        part = Digraph(f"cluster_{number}", graph_attr={"color": style.FAINT})
        part.attr(label=literal(tree.caption))
        for position, look in enumerate(tree.looks):
            node, label = f"m{number}_{position}", literal(tree.labels[position])
            shape = "rounded,filled" + ",dashed" * look.dashed
            colours = {"fillcolor": look.fill, "color": look.stroke, "fontcolor": look.ink}
            part.node(node, label, style=shape, **colours)
        for position in range(tree.program.size):
            for child in tree.program.children(position):
                ends = f"m{number}_{position}", f"m{number}_{child}"
                part.edge(*ends, tree.branches[child] or None)
        graph.subgraph(part)
    return graph.source
