"""A search in a few lines: its budget, its best model, and why that falls short."""

from __future__ import annotations

from collections.abc import Iterable

from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.operators.obstacles import obstacles
from gems_lang.machine.backends.backend import PLAIN
from gems_lang.machine.kernels.fitness import misfit
from gems_lang.machine.kernels.layout import Fit
from gems_lang.machine.machine import Machine
from gems_lang.plumbing.formatting import counted
from gems_lang.scoring.scores import Score
from gems_lang.search.options import SearchOptions
from gems_lang.views.document.blocks import Block, Code, Group
from gems_lang.views.report.assumptions import rests_on
from gems_lang.views.report.fit import fit_text
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.views.text.scoring import score_line

NO_GOOD_MODEL = "If nothing is lacking, a longer search (--generations, --runs) may find one."
_REMEDY = (
    "The papers' fitness keeps operator times fixed, and no step can fail. To fit times and "
    "errors, search with --set fitness.objective=evidence."
)


def budget_line(options: SearchOptions) -> str:
    """The search and its limits: "the archive search, 1,255,000 models a run"."""
    limits = [counted(options.budget, "model")] if options.budget else []
    limits += [f"{options.seconds:g} s"] if options.seconds else []
    if options.search == "theories":
        return f"the search for theories, at most {' or '.join(limits)} a run"
    return f"the {options.search} search, {' or '.join(limits)} a run"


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
    """Why a model is not good: the terms of its fitness, largest first; then what to change."""
    machine = Machine(experiment_for(score.program, experiment), PLAIN)
    fit = PLAIN.read(Fit, machine.score([score.program]).fits)[0]
    terms = {
        "accuracy": fit.accuracy_term,
        "response time": fit.time_term,
        "size": score.fitness - misfit(fit),
    }
    ranked = sorted(terms.items(), key=lambda term: -term[1])
    parts = ", ".join(f"{value:.4f} for {name}" for name, value in ranked if value >= 0.00005)
    line = f"Good is {experiment.fitness.good:g} or less. Its fitness is made of {parts}."
    return advice([line, *(obstacles(experiment) or [_REMEDY])])


def closest_in_brief(score: Score | None, experiment: Experiment) -> list[Block]:
    """A search's best model; and if that is not good, why."""
    if score is None:
        return []
    if score.good:
        return [Group("The best:", [Code(str(score.program)), *model_in_brief(score)])]
    return [Group("The closest:", model_in_brief(score)), *shortfall(score, experiment)]
