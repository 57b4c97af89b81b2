"""A ladder of models as a figure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gems_lang.views.plots import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LINEAR_NATS = 10
_BEHIND = "Nats behind the best total"


def ladder_figure(
    rungs: Sequence[tuple[int, float]], chosen: int, rivals: Sequence[tuple[int, float]]
) -> Figure:
    """Each model's total against its size. A model is given as that pair."""
    figure, axes = style.one_panel(style.WIDTH * 0.8, 2.7, "Size (nodes)", _BEHIND)
    best = min(total for _, total in [*rungs, *rivals])
    sizes, behind = zip(*((size, total - best) for size, total in rungs), strict=True)
    axes.plot(sizes, behind, "o-", color=style.BLUE, lw=1.2, ms=5, label="Rungs")
    ring = {"color": style.VERMILION, "mfc": "none", "ms": 14, "mew": 1.5, "label": "Chosen"}
    axes.plot(sizes[chosen], behind[chosen], "o", **ring)  # type: ignore[arg-type]
    if rivals:
        x, y = zip(*((size, total - best) for size, total in rivals), strict=True)
        axes.plot(x, y, "s", color=style.GREY, mfc="white", ms=8, zorder=1, label="Rivals")
    for number, place in enumerate(zip(sizes, behind, strict=True), 1):
        axes.annotate(str(number), place, (7, 7), textcoords="offset points", size=style.FONT_SIZE)
    top = 2.5 * max(_LINEAR_NATS, *behind)
    ticks = [tick for tick in (0, 5, *(10**power for power in range(1, 9))) if tick < top]
    axes.set_yscale("symlog", linthresh=_LINEAR_NATS, linscale=0.7)
    axes.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.minorticks_off()
    axes.locator_params("x", integer=True)
    every = [size for size, _ in [*rungs, *rivals]]
    axes.set(xlim=(min(every) - 1, max(every) + 1), ylim=(-1.5, top))
    style.legend_beside(figure, axes)
    return figure
