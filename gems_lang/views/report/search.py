"""A search's best model in a few lines, and why a model falls short."""

from __future__ import annotations

from collections.abc import Iterable

from gems_lang.experiments.model import Experiment
from gems_lang.scoring.scores import Score
from gems_lang.views.document.blocks import Block, Code, Group
from gems_lang.views.report.assumptions import rests_on
from gems_lang.views.report.fit import fit_text
from gems_lang.views.text.evolution import shortfall_lines
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.views.text.scoring import score_line

NO_GOOD_MODEL = "If nothing is lacking, a longer search (--generations, --runs) may find one."


def model_in_brief(score: Score) -> list[Block]:
    """A model's steps, its fit, and what that rests on."""
    program = score.program
    return [Code(pseudocode(program)), score_line(score), Code(fit_text(score)), rests_on(program)]


def advice(texts: Iterable[str]) -> list[Block]:
    """Pieces of advice. The lines of each after its first are an example to copy."""
    blocks: list[Block] = []
    for words, *example in map(str.splitlines, texts):
        blocks += [words, Code("\n".join(map(str.strip, example))) if example else None]
    return blocks


def shortfall(score: Score, experiment: Experiment) -> list[Block]:
    """Why a model is not good, and what to add to the experiment."""
    return advice(shortfall_lines(score, experiment))


def closest_in_brief(score: Score | None, experiment: Experiment) -> list[Block]:
    """A search's best model; and if that is not good, why."""
    if score is None:
        return []
    if score.good:
        return [Group("The best:", [Code(str(score.program)), *model_in_brief(score)])]
    return [Group("The closest:", model_in_brief(score)), *shortfall(score, experiment)]
