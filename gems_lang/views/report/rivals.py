"""Which strategies the data cannot tell apart, under the papers' fitness."""

from __future__ import annotations

from collections.abc import Sequence

from gems_lang.analysis.validation.uncertainty import Rival
from gems_lang.plumbing.formatting import counted
from gems_lang.views.document.blocks import Block
from gems_lang.views.document.tables import Table

_MOST_RIVALS = 4


def rivals_blocks(rivals: Sequence[Rival] | None) -> list[Block]:
    """Which strategies the data cannot tell apart."""
    if rivals is not None and len(rivals) < 2:
        return []
    if rivals is None or rivals[0].distance is None:
        return [
            "The human figures have no standard errors, so they give no ground for preferring one "
            "of these strategies to another. Name the trials under [human.data], or type in the "
            "errors."
        ]
    tied = [one for one in rivals if one.tied]
    models = counted(sum(one.tied for one in tied), "model")
    if len(tied) == len(rivals):
        return [
            f"The data cannot tell any of the {len(rivals):,} strategies apart: {models} fit as "
            "well as the closest one, within the noise in the data."
        ]
    verdict = (
        f"The data cannot tell {len(tied):,} of the {len(rivals):,} strategies apart: {models} of "
        "theirs fit as well as the closest one, within the noise in the data."
        if len(tied) > 1
        else f"The data favour strategy {tied[0].number}: every model of the other strategies "
        "fits reliably worse than its closest one."
    )
    rows = [
        (
            f"Strategy {one.number}",
            "not told apart" if one.tied else "fits reliably worse",
            f"{one.distance:.2f}",
            f"{one.tied:,} of {one.count:,}",
        )
        for one in [*tied[:_MOST_RIVALS], *rivals[len(tied) :][:_MOST_RIVALS]]
    ]
    note = (
        "The miss is that of a strategy's closest model, in standard errors: about 1 or less is "
        "within noise. Unlike fitness, it takes no account of size."
    )
    if rest := len(rivals) - len(rows):
        note += f" The closest of each kind are listed, and {rest:,} more are not."
    header = ("strategy", "verdict", "miss", "models that tie")
    return [verdict, Table("Closest to the data first", header, rows, note, left=2)]
