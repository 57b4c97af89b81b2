"""Models in a report: one in full, as a file to copy, and two side by side."""

from __future__ import annotations

from difflib import SequenceMatcher
from itertools import zip_longest

from gems_lang.language.files import format_models
from gems_lang.language.program import Context, Program
from gems_lang.scoring.scores import Score
from gems_lang.views.document.blocks import (
    Block,
    Code,
    Columns,
    Drawing,
    Foldout,
    Heading,
    Note,
    SideBySide,
)
from gems_lang.views.report.assumptions import rests_on
from gems_lang.views.report.fit import fit_blocks
from gems_lang.views.report.trials import trial_blocks
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.views.trees.drawing import tree_svg


def model_file(program: Program, context: Context) -> str:
    """A model file that scores as the report says. `context` names the experiment by a path
    relative to the results folder, or by its bundled name."""
    return format_models([program], context=context, style="indented", folder=".")


def program_fold(program: Program, context: Context, file: str = "model.gems") -> Foldout:
    """A model to copy or save."""
    return Foldout("The program", [Code(model_file(program, context), "program", file)])


def steps(program: Program) -> Code:
    """A model in words."""
    return Code(pseudocode(program), "steps")


def steps_and_tree(program: Program, remark: str = "") -> Columns:
    """A model in words and as a tree."""
    words: list[Block] = [Heading("Steps"), steps(program), Note(remark)]
    return Columns([words, [Heading("Tree"), Drawing(tree_svg(program))]])


def model_blocks(score: Score, context: Context, attention: str = "") -> list[Block]:
    """A model's fit and what that rests on, its steps, its tree and example trials."""
    program = score.program
    return [
        Heading("Fit"),
        *fit_blocks(score),
        Note(rests_on(program)),
        steps_and_tree(program, attention),
        Heading("Example trials"),
        *trial_blocks(score),
        program_fold(program, context),
    ]


def side_by_side(names: tuple[str, str], first: Program, second: Program) -> SideBySide:
    """Two models' steps, with like steps in the same row."""
    ours, theirs = (pseudocode(one).splitlines() for one in (first, second))
    rows: list[tuple[str, str]] = []
    for _, a, b, c, d in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        rows += zip_longest(ours[a:b], theirs[c:d], fillvalue="")
    return SideBySide(names, rows)
