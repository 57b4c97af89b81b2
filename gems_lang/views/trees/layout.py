"""The built-in layout. The root is on the left, so steps read downwards in the order run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from gems_lang.views.plots import style
from gems_lang.views.trees.nodes import LOOKS, DrawnTree
from gems_lang.views.trees.shapes import Box, Canvas, Line, Text, arranged, text_width

_FONT, _SMALL_FONT = 10, 8.5
_BOX_HEIGHT, _ROW, _PADDING = 18, 23, 6
_STEM, _TWIG, _LABELLED_TWIG = 8, 10, 31
_GAP, _MARGIN = 26, 8
_LEGEND_WIDTH = 320


def page_of(sets: Sequence[Sequence[DrawnTree]], legend: bool) -> Canvas:
    """Sets of trees in rows that make a roughly square page. A pair has a row to itself."""
    if not sets:
        return Canvas(100, 40, texts=[Text(20, 20, "No models", _FONT)])
    canvases = [arranged([list(map(_tree_canvas, trees))], _GAP) for trees in sets]
    canvases = list(map(_framed, canvases)) if len(canvases) > 1 else canvases
    width = max(1000, sum((s.width + _GAP) * (s.height + _GAP) for s in canvases) ** 0.5 * 1.3)
    rows = _wrapped(canvases, width if len(sets[0]) == 1 or len(sets) > 10 else 0, _MARGIN)
    body = arranged(rows, _MARGIN)
    below = [[_legend(sets, max(body.width, _LEGEND_WIDTH))]] if legend else []
    return arranged([[body], *below], _GAP / 2, _MARGIN)


def _framed(canvas: Canvas) -> Canvas:
    padded = arranged([[canvas]], 0, _MARGIN)
    frame = Box(0, 0, padded.width, padded.height, "none", style.FAINT)
    return replace(padded, boxes=[frame, *padded.boxes])


def _wrapped(canvases: Sequence[Canvas], width: float, gap: float) -> list[list[Canvas]]:
    rows: list[list[Canvas]] = []
    room = 0.0
    for canvas in canvases:
        if canvas.width > room:
            rows.append([])
            room = width
        rows[-1].append(canvas)
        room -= canvas.width + gap
    return rows


def _legend(sets: Sequence[Sequence[DrawnTree]], width: float) -> Canvas:
    used = {look for trees in sets for tree in trees for look in tree.looks}
    entries = [
        Canvas(
            15 + text_width(look.name, _SMALL_FONT),
            11,
            boxes=[Box(0, 0, 11, 11, look.fill, look.stroke, look.dashed)],
            texts=[Text(15, 5.5, look.name, _SMALL_FONT)],
        )
        for look in LOOKS
        if look in used
    ]
    return arranged(_wrapped(entries, width, 9), 9)


def _tree_canvas(tree: DrawnTree) -> Canvas:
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
    return Canvas(right, ys[leaves[-1]] + _BOX_HEIGHT / 2, lines, boxes, texts)
