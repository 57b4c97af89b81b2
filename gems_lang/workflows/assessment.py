"""What the workflows that search many sets of data share: the model that counts, and the files."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gems_lang.analysis.strategy.groups import strategies
from gems_lang.analysis.strategy.mechanism import mechanism_name, mechanism_of
from gems_lang.experiments.model import Experiment
from gems_lang.language.program import Program
from gems_lang.runs.evolution import Evolution, check_begun
from gems_lang.runs.session import Session
from gems_lang.scoring.scores import Score, evaluate
from gems_lang.views.document.reported import Reported
from gems_lang.views.document.tables import Table
from gems_lang.views.report.provenance import repeat_section
from gems_lang.workflows.outcome import REPORT, write_report
from gems_lang.workflows.provenance import provenance
from gems_lang.workflows.saved_validation import RESULT

if TYPE_CHECKING:
    pass

NO_GOOD = "no good model"
MECHANISM_NOTE = (
    "A mechanism names the scans and loops that make response time depend on what was shown. "
    "Many strategies share one. The report describes each numbered strategy."
)
_TIE = 1e-12


@dataclass(frozen=True)
class Fitted:
    """The model that stands for a search: its fittest, and among equals the smallest.

    `score` is against the data that were searched. `strategy` is a number in a list of
    descriptions.
    """

    name: str
    score: Score
    mechanism: str
    strategy: int


def fitted_models(
    evolutions: Sequence[Evolution], experiment: Experiment, known: Sequence[Program] = ()
) -> tuple[dict[str, Fitted], list[int], tuple[str, ...]]:
    """Each begun arm's model by name, the strategy numbers of `known`, and their descriptions."""
    check_begun(evolutions)
    scores = {one.name: _winner(one) for one in evolutions if one.runs}
    groups = strategies([*known, *(score.program for score in scores.values())], experiment)
    groups.sort(key=lambda group: min(*group.members, len(known)))
    numbers = {index: number for number, one in enumerate(groups, 1) for index in one.members}
    fitted = {
        name: Fitted(
            name, score, mechanism_name(mechanism_of(score.program, experiment)), numbers[i]
        )
        for i, (name, score) in enumerate(scores.items(), len(known))
    }
    return fitted, [numbers[i] for i in range(len(known))], tuple(g.description for g in groups)


def _winner(evolution: Evolution) -> Score:
    ranked = zip(evolution.models, evolution.fitness, strict=True)
    tied = [model for model, fitness in ranked if fitness <= evolution.fitness[0] + _TIE]
    if tied:
        return evaluate(min(tied, key=lambda model: model.size), evolution.experiment)
    assert evolution.closest
    return evolution.closest


class Tabulated(Reported):
    """A result with a document and one tidy table."""

    def table(self) -> Table:
        raise NotImplementedError

    def _rows(self) -> Any:
        return self.table()._rows()


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Tabulated):
    """The result of searching several sets of data derived from `experiment`.

    `evolutions` holds all that each search found, and `report` is the page, if it was written.
    """

    experiment: Experiment
    evolutions: tuple[Evolution, ...]
    descriptions: tuple[str, ...]
    report: Path | None = field(default=None, kw_only=True)

    @property
    def finished(self) -> bool:
        return all(one.finished for one in self.evolutions)

    @property
    def caveat(self) -> str:
        """A sentence to end the finding with, if the search was cut short."""
        return "" if self.finished else " The search was stopped early; --resume finishes it."

    def _record(self) -> dict[str, Any]:
        return {
            "finding": self.document().lead,
            "strategies": list(self.descriptions),
            "seed": self.evolutions[0].seed,
            "finished": self.finished,
            "report": self.report,
        }

    def saved(self, session: Session, fitted: dict[str, Fitted], arguments: Sequence[str]) -> Self:
        """Write the page, the table, the JSON and each search's model. `arguments` are the
        command's own options."""
        if session.path is None:
            return self
        plan, result = session.plan, replace(self, report=session.path / REPORT)
        folders = {arm.name: folder for arm, folder in zip(plan.arms, plan.folders, strict=True)}
        notes = [
            f"Fitted to the data of {one.name}, with fitness {one.score.fitness:.4f}"
            f"{'' if one.score.good else ' (not good)'}.\nThis file scores it against all the "
            f"human data; {folders[name]} has the data that it was fitted to."
            for name, one in fitted.items()
        ]
        programs = [one.score.program for one in fitted.values()]
        session.write_models("fitted.gems", programs, plan.experiment, notes)
        session.write_text("result.csv", result.table().to_csv())
        session.write_text(
            RESULT,
            json.dumps(result.to_json() | {"report": REPORT}, indent=1, allow_nan=False) + "\n",
        )
        budget = ["--runs", str(plan.arms[0].runs)] if plan.arms[0].runs > 1 else []
        page, made = result.document(), provenance(session, self.evolutions, [*arguments, *budget])
        write_report(session, replace(page, sections=[*page.sections, repeat_section(made)]))
        return result
