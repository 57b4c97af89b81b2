"""What the tests of models share: errors, models beside people, and strategies that tie."""

from __future__ import annotations

from collections.abc import Sequence

from gems_lang.analysis.explanation.words import mechanisms
from gems_lang.analysis.strategy.varying_steps import varying_steps
from gems_lang.analysis.validation.prediction import Error
from gems_lang.analysis.validation.uncertainty import Rival
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import counted, ms, percent
from gems_lang.scoring.evidence.totals import behaviour_of
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.scoring.scores import Score
from gems_lang.views.document.blocks import Block, Code, Foldout, Note
from gems_lang.views.document.tables import Table
from gems_lang.views.evidence.theory import estimates_table, headline
from gems_lang.views.report.assumptions import rests_on
from gems_lang.views.report.fit import fit_blocks
from gems_lang.views.text.pseudocode import pseudocode

ERROR_HEADER = ("error", "in accuracy", "in time")
ERROR_NOTE = (
    "Accuracy and time give the root mean square miss over conditions. The error is their "
    "average, each taken as a percentage of the mean human figure."
)
_MOST_RIVALS = 4


def mechanism_in(model: Program, experiment: Experiment) -> str:
    """The name of a model's mechanism."""
    if experiment.objective == "evidence":
        return headline(mechanisms(behaviour_of(model, experiment)))
    return " + ".join(varying_steps(model, experiment)) or "no scan or loop"


def error_cells(error: Error) -> tuple[str, str, str]:
    """An error under `ERROR_HEADER`."""
    points = "–" if error.accuracy is None else f"{100 * error.accuracy:.1f} points"
    return percent(error.overall), points, ms(error.response_time)


def model_beside(name: str, score: Score, fit: Fitted | None) -> Foldout:
    """A model, and its figures beside the human ones of the experiment that it remembers."""
    values = estimates_table(fit) if fit else Note(rests_on(score.program))
    return Foldout(name, [Code(pseudocode(score.program), "steps"), *fit_blocks(score), values])


def legend(descriptions: Sequence[str]) -> Table:
    """What the strategies' numbers stand for."""
    rows = [(f"Strategy {number}", text) for number, text in enumerate(descriptions, 1)]
    return Table("The strategies", ("strategy", "how it decides"), rows, left=2)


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
