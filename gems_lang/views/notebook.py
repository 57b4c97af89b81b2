"""How a program shows in a notebook."""

from __future__ import annotations

from gems_lang.language.program import Program
from gems_lang.views.trees.drawing import tree_svg

_MOST_NODES = 500


def program_svg(program: Program) -> str | None:
    """A program's tree, or None if it is so large that its text serves better."""
    return tree_svg(program) if program.size <= _MOST_NODES else None
