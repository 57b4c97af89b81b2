"""The palette, look and saving that all figures share. Nothing here touches pyplot."""

from __future__ import annotations

import io
from threading import Lock
from typing import TYPE_CHECKING, Any

from gems_lang.language.formatting import printable
from gems_lang.language.saving import output_format, save_bytes
from gems_lang.language.text import File

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PURPLE, SKY = "#cc79a7", "#56b4e9"
INK, GREY, FAINT = "#222222", "#767676", "#dddddd"
COLOURS = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "<", "h", ">", "p")

FIGURE_FORMATS = ("svg", "pdf", "png")
FONT_SIZE = 9
PNG_DPI = 200

# Text stays text in SVG and PDF, and the same figure always gives the same bytes.
_SAVING: Any = {"svg.fonttype": "none", "svg.hashsalt": "gems", "pdf.fonttype": 42}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
# matplotlib reads those settings from one table for the whole process.
_saving = Lock()


def series_look(index: int) -> tuple[str, str]:
    """The colour and marker of a figure's n-th series. The first 70 all differ."""
    return COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]


def as_label(text: str, longest: int = 60) -> str:
    """A user's text as a matplotlib label, in which $ starts no formula."""
    return printable(text, longest).replace("$", r"\$")


def new_figure(width: float = 6.4, height: float = 4.2) -> Figure:
    """An empty figure of so many inches."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained", facecolor="white")


def label_axes(axes: Axes, x: str, y: str) -> None:
    """Name both axes and give them the shared look."""
    axes.set_xlabel(as_label(x, 100), fontsize=FONT_SIZE, color=INK)
    axes.set_ylabel(as_label(y, 100), fontsize=FONT_SIZE, color=INK)
    axes.tick_params(labelsize=FONT_SIZE - 1, color=GREY, labelcolor=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)


def figure_bytes(figure: Figure, kind: str, dpi: float = PNG_DPI) -> bytes:
    """A figure as the contents of an SVG, PDF or PNG file."""
    from matplotlib import rc_context

    file = io.BytesIO()
    with _saving, rc_context(_SAVING):
        figure.savefig(file, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return file.getvalue()


def save_figure(figure: Figure, path: File, *, force: bool = False) -> None:
    """Save a figure in the format that the path's suffix names."""
    save_bytes(
        figure_bytes(figure, output_format(path, FIGURE_FORMATS, force=force)), path, force=force
    )
