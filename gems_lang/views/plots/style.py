"""The palette, look and saving that all figures share. Nothing here touches pyplot."""

from __future__ import annotations

import io
import logging
import math
import warnings
from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING, Any

from gems_lang.plumbing.formatting import printable
from gems_lang.plumbing.saving import output_format, save_bytes
from gems_lang.plumbing.text import File
from gems_lang.views.plots.fonts import add_fallback_fonts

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
WIDTH = 7.2
_COLUMNS = 3
_ABOVE, _BELOW = 0.3, 0.85
_MOST_LEVEL_LABELS, _MOST_LABELS = 4, 40
PNG_DPI = 200

# Text stays text in SVG and PDF, and the same figure always gives the same bytes.
_SAVING: Any = {
    "axes.unicode_minus": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "gems",
    "pdf.fonttype": 42,
}
# Embedding a font takes longer than drawing a figure, and every PDF reader has Helvetica.
_STANDARD_FONT = {"pdf.use14corefonts": True}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
# matplotlib reads those settings from one table for the whole process.
_saving = Lock()


def series_look(index: int) -> tuple[str, str]:
    """The colour and marker of a figure's n-th series. The first 70 all differ."""
    return COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]


def as_label(text: str, longest: int = 60) -> str:
    """A user's text as a matplotlib label, in which $ starts no formula."""
    return printable(text, longest).replace("$", r"\$")


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of so many inches."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained", facecolor="white")


def one_panel(width: float, height: float, x: str, y: str) -> tuple[Figure, Axes]:
    """A figure of so many inches, and its only axes with their names."""
    figure = new_figure(width, height)
    label_axes(axes := figure.add_subplot(), x, y)
    return figure, axes


def label_axes(axes: Axes, x: str, y: str) -> None:
    """Name both axes and give them the shared look."""
    axes.set_xlabel(as_label(x, 100), fontsize=FONT_SIZE, color=INK)
    axes.set_ylabel(as_label(y, 100), fontsize=FONT_SIZE, color=INK)
    axes.tick_params(labelsize=FONT_SIZE - 1, color=GREY, labelcolor=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)


def panel_grid(count: int, height: float, gap: float = 0.1) -> tuple[Figure, list[Axes]]:
    """Panels of so many inches high, in rows. `gap` is a share of their width. The margins are
    fixed, since a layout engine would take longer than the drawing."""
    from matplotlib.figure import Figure

    columns = min(count, _COLUMNS) if count != 4 else 2
    rows = math.ceil(count / columns)
    whole = rows * height + _ABOVE + _BELOW
    figure = Figure((WIDTH, whole), facecolor="white")
    figure.subplots_adjust(0.09, _BELOW / whole, 0.985, 1 - _ABOVE / whole, gap, 0.85 / height)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def finish_grid(figure: Figure, panels: Sequence[Axes], x: str, y: str) -> None:
    """Name the axes at a grid's edges, and put its legend below."""
    columns = len({axes.get_position().x0 for axes in panels})
    for index, axes in enumerate(panels):
        label_axes(axes, x * (index + columns >= len(panels)), y * (index % columns == 0))
        axes.locator_params("x", nbins=4, integer=True)
    legend_below(figure, panels)


def legend_below(figure: Figure, panels: Sequence[Axes]) -> None:
    """One entry for each label that the panels use."""
    entries = {
        label: handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    place = "outside lower center" if figure.get_layout_engine() else "lower center"
    look: Any = {"loc": place, "frameon": False, "fontsize": FONT_SIZE - 1, "columnspacing": 1.2}
    figure.legend(list(entries.values()), list(entries), ncols=len(entries) or 1, **look)


def legend_beside(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside right upper", frameon=False, fontsize=FONT_SIZE - 1)


def name_places(axes: Axes, names: Sequence[str]) -> None:
    """Label the places 0, 1, … along the x axis; of very many, every n-th."""
    step = math.ceil(len(names) / _MOST_LABELS)
    slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    crowded = len(names) > _MOST_LEVEL_LABELS or sum(map(len, names)) > 30
    axes.set_xticks(range(0, len(names), step), names[::step], **(slant if crowded else {}))
    axes.set_xlim(-0.6, len(names) - 0.4)


def figure_bytes(
    figure: Figure, kind: str, dpi: float = PNG_DPI, *, own_font: bool = False
) -> bytes:
    """A figure as the contents of an SVG, PDF or PNG file. With `own_font`, a PDF embeds it."""
    from matplotlib import rc_context

    file = io.BytesIO()
    is_standard = kind == "pdf" and not own_font and _is_western(figure)
    settings = _SAVING | (_STANDARD_FONT if is_standard else {})
    # matplotlib logs that Helvetica's normal weight goes by the name "medium".
    logging.getLogger("matplotlib.font_manager").addFilter(_is_news)
    with _saving, rc_context(settings), warnings.catch_warnings():
        # The viewer's own fonts draw an SVG's text. Elsewhere a letter that no font has is a box.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if kind != "svg":
            add_fallback_fonts(figure)
        figure.savefig(file, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return file.getvalue()


def _is_news(record: logging.LogRecord) -> bool:
    return "font weight normal for Helvetica" not in record.getMessage()


def _is_western(figure: Figure) -> bool:
    """Whether PDF's standard fonts have all of a figure's letters."""
    from matplotlib.text import Text

    letters = "".join(one.get_text() for one in figure.findobj(Text))
    return letters.encode("cp1252", "ignore").decode("cp1252") == letters


def figure_files(figure: Figure, kinds: Sequence[str]) -> dict[str, bytes]:
    """A figure's file in each format."""
    files = {}
    for kind in kinds:
        files[kind] = figure_bytes(figure, kind)
        # The layout is the same in every format, and costs as much as the drawing.
        figure.set_layout_engine(None)
    return files


def save_figure(figure: Figure, path: File, *, force: bool = False) -> None:
    """Save a figure in the format that the path's suffix names."""
    save_bytes(
        figure_bytes(figure, output_format(path, FIGURE_FORMATS, force=force)), path, force=force
    )
