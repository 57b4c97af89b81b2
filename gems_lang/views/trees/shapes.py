"""A drawing as plain shapes, and its painting as SVG or with matplotlib.

Lengths are in points, and y runs downwards. All text is monospaced, so that its width is known
without measuring a font.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from gems_lang.views.plots import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LETTER_WIDTH = 0.602
_BASELINE = 0.35
_CORNER = 4
_FONTS = "'DejaVu Sans Mono',Menlo,Consolas,monospace"
POINTS_PER_INCH = 72


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    stroke: str
    dashed: bool = False


class Text(NamedTuple):
    """Text that starts at x, and whose middle is at y."""

    x: float
    y: float
    text: str
    size: float
    colour: str = style.INK


Line = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Canvas:
    width: float
    height: float
    lines: Sequence[Line] = ()
    boxes: Sequence[Box] = ()
    texts: Sequence[Text] = ()


def text_width(text: str, size: float) -> float:
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return (len(text) + wide) * size * _LETTER_WIDTH


def arranged(rows: Sequence[Sequence[Canvas]], gap: float, margin: float = 0) -> Canvas:
    """Canvases set side by side in each row, and the rows one below another."""
    lines: list[Line] = []
    boxes: list[Box] = []
    texts: list[Text] = []
    right, top = margin, margin
    for row in rows:
        left = margin
        for canvas in row:
            lines += [tuple((x + left, y + top) for x, y in line) for line in canvas.lines]
            boxes += [box._replace(x=box.x + left, y=box.y + top) for box in canvas.boxes]
            texts += [text._replace(x=text.x + left, y=text.y + top) for text in canvas.texts]
            right, left = max(right, left + canvas.width), left + canvas.width + gap
        top += max(canvas.height for canvas in row) + gap
    return Canvas(right + margin, top - gap + margin, lines, boxes, texts)


def canvas_svg(canvas: Canvas, title: str) -> str:
    """An <svg> element. It has no ids or style sheet, so a page can hold any number of them."""
    width, height = f"{canvas.width:.0f}", f"{canvas.height:.0f}"
    path = "".join("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in line) for line in canvas.lines)
    dashes = ' stroke-dasharray="3 2"'
    boxes = [
        f'<rect x="{box.x:.1f}" y="{box.y:.1f}" width="{box.width:.1f}" height="{box.height:.1f}" '
        f'rx="{_CORNER}" fill="{box.fill}" stroke="{box.stroke}"{dashes * box.dashed}/>'
        for box in canvas.boxes
    ]
    texts = [
        f'<text x="{text.x:.1f}" y="{text.y + text.size * _BASELINE:.1f}" '
        f'font-size="{text.size}" fill="{text.colour}">{escape(text.text)}</text>'
        for text in canvas.texts
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
            f'viewBox="0 0 {width} {height}" role="img" font-family="{_FONTS}">',
            f"<title>{escape(title)}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            f'<path d="{path}" fill="none" stroke="{style.GREY}"/>',
            *boxes,
            *texts,
            "</svg>\n",
        ]
    )


def canvas_figure(canvas: Canvas) -> Figure:
    """The canvas as a figure, in a font that comes with matplotlib."""
    from matplotlib.collections import LineCollection, PatchCollection
    from matplotlib.figure import Figure
    from matplotlib.patches import FancyBboxPatch

    figure = Figure((canvas.width / POINTS_PER_INCH, canvas.height / POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, canvas.width), ylim=(canvas.height, 0))
    axes.set_axis_off()
    axes.add_collection(LineCollection(canvas.lines, colors=style.GREY, linewidths=1, zorder=0))
    patches = [
        FancyBboxPatch(
            (box.x, box.y),
            box.width,
            box.height,
            f"round,pad=0,rounding_size={_CORNER}",
            facecolor=box.fill,
            edgecolor=box.stroke,
            linestyle="--" if box.dashed else "-",
        )
        for box in canvas.boxes
    ]
    if patches:
        axes.add_collection(PatchCollection(patches, match_original=True))
    for x, y, text, size, colour in canvas.texts:
        font = {"family": "DejaVu Sans Mono", "size": size, "color": colour}
        axes.text(x, y + size * _BASELINE, text, font, parse_math=False, usetex=False)
    return figure
