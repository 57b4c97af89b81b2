"""What the tests of models share: names, errors, and models beside people."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gems_lang.analysis.explanation.words import mechanisms
from gems_lang.analysis.strategy.varying_steps import varying_steps
from gems_lang.analysis.validation.prediction import Error
from gems_lang.analysis.validation.winners import Winner
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import ms, percent
from gems_lang.scoring.evidence.totals import behaviour_of
from gems_lang.scoring.scores import Score
from gems_lang.views.document.blocks import Foldout, Note
from gems_lang.views.document.tables import Table
from gems_lang.views.evidence.theory import NATS, estimates_table, headline
from gems_lang.views.report.assumptions import rests_on
from gems_lang.views.report.fit import fit_blocks
from gems_lang.views.report.models import steps

_ERROR_NOTE = (
    "Accuracy and time give the root mean square miss over conditions. The error is their "
    "average, each taken as a percentage of the mean human figure."
)


def mechanism_in(model: Program, experiment: Experiment) -> str:
    """The name of a model's mechanism."""
    if experiment.objective == "evidence":
        return headline(mechanisms(behaviour_of(model, experiment)))
    return " + ".join(varying_steps(model, experiment)) or "no scan or loop"


def miss_cells(error: Error) -> tuple[str, str]:
    """The misses in accuracy and in time."""
    points = "–" if error.accuracy is None else f"{100 * error.accuracy:.1f} points"
    return points, ms(error.response_time)


def errors_table(
    title: str, errors: Iterable[tuple[str, Error]], gains: Sequence[str], note: str
) -> Table:
    """Each predictor's errors and, if there is a likelihood, its gain over the flat model."""
    header = ["predictor", "error", "in accuracy", "in time"]
    rows = [[name, percent(one.overall), *miss_cells(one)] for name, one in errors]
    note = f"{note} {_ERROR_NOTE}"
    if gains:
        header += ["gain (nats)"]
        rows = [[*row, gain] for row, gain in zip(rows, gains, strict=True)]
        note += f" The gain is in log likelihood, over the flat model. {NATS}"
    return Table(title, header, rows, note)


def winner_fold(name: str, winner: Winner, score: Score, descriptions: Sequence[str]) -> Foldout:
    """A search's model, and its `score` beside the human figures that it was scored on."""
    program = score.program
    return Foldout(
        f"{name}: {winner.mechanism}",
        [
            Note(f"Strategy {winner.strategy}. {descriptions[winner.strategy - 1]}"),
            steps(program),
            *fit_blocks(score),
            estimates_table(winner.fit) if winner.fit else Note(rests_on(program)),
        ],
    )
