"""One fit for each participant: who is fitted by which strategy, and who by none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from gems_lang.analysis.validation.prediction import Error, error_of, human_figures, model_figures
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import figures_only, human_trials, with_humans
from gems_lang.experiments.keys import choose, listing
from gems_lang.experiments.model import Experiment
from gems_lang.language.formatting import counted
from gems_lang.language.text import File
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.options import Options
from gems_lang.runs.plan import Arm
from gems_lang.runs.request import Request
from gems_lang.runs.session import Session, open_session
from gems_lang.views.document.blocks import Block, Document, Section
from gems_lang.views.document.tables import Cell, Table
from gems_lang.views.report.assessment import (
    ERROR_HEADER,
    ERROR_NOTE,
    error_cells,
    legend,
    model_beside,
)
from gems_lang.workflows.assessment import (
    MECHANISM_NOTE,
    NO_GOOD,
    Assessment,
    Fitted,
    fitted_models,
)

GENERATIONS = 50
_PREFIX = "participant "


@dataclass(frozen=True)
class Person:
    """A participant, their own figures as an experiment, and their best model, good or not."""

    participant: str
    experiment: Experiment
    fitted: Fitted

    @property
    def error(self) -> Error:
        return error_of(model_figures(self.fitted.score), human_figures(self.experiment))

    def row(self) -> dict[str, Cell]:
        fitted, error = self.fitted, self.error
        return {
            "participant": self.participant,
            "good": fitted.score.good,
            "mechanism": fitted.mechanism,
            "strategy": fitted.strategy,
            "fitness": fitted.score.fitness,
            "error": error.overall,
            "accuracy_error": error.accuracy,
            "response_time_error": error.response_time,
            "reliable_patterns": " ".join(self.experiment.fitness.patterns),
            "program": str(fitted.score.program),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Individuals(Assessment):
    """A fit for each participant. Someone whose best model is not good is fitted by none."""

    people: tuple[Person, ...]

    @property
    def mechanisms(self) -> dict[str, list[str]]:
        """Whom each mechanism fits, commonest first; last, those fitted by none."""
        groups = defaultdict(list)
        for one in self.people:
            groups[one.fitted.mechanism if one.fitted.score.good else NO_GOOD].append(
                one.participant
            )
        return dict(sorted(groups.items(), key=lambda pair: (pair[0] == NO_GOOD, -len(pair[1]))))

    def table(self) -> Table:
        rows = [one.row() for one in self.people]
        return Table("Participants", list(rows[0]), [list(row.values()) for row in rows])

    def _record(self) -> dict[str, Any]:
        people = [one.row() | {"score": one.fitted.score} for one in self.people]
        return {"participants": people, "mechanisms": self.mechanisms} | super()._record()

    def document(self) -> Document:
        details = [
            model_beside(f"Participant {one.participant}", one.fitted.score, one.experiment)
            for one in self.people
        ]
        caution = (
            "One person's figures are noisy, and noise alone can change the best model or keep "
            "it from being good. Before reading these groups as kinds of people, see how often a "
            "known model comes back from one person's trials: gems recover --participants 1."
        )
        parts: dict[str, Sequence[Block]] = {
            "Who is fitted by what": [self._groups(), self._each(), caution],
            "Strategies": [legend(self.descriptions)],
            "Each model beside its participant": details,
        }
        sections = [Section(*part) for part in parts.items()]
        return Document(f"Individual fits of {self.experiment.name}", self._finding(), sections)

    def _finding(self) -> str:
        groups = self.mechanisms
        unfitted = len(groups.pop(NO_GOOD, ()))
        text = (
            f"Of {counted(len(self.people), 'participant')}, a good model was found for "
            f"{len(self.people) - unfitted:,}, and none for {unfitted:,}."
        )
        if shares := [f"{name} ({len(people):,})" for name, people in groups.items()]:
            text += f" The good models' mechanisms are: {listing(shares)}."
        return text + self.caveat

    def _groups(self) -> Table:
        rows = [(name, len(people)) for name, people in self.mechanisms.items()]
        return Table("By mechanism", ("mechanism", "participants"), rows, MECHANISM_NOTE)

    def _each(self) -> Table:
        rows = []
        for one in self.people:
            kind = f"{one.fitted.mechanism}, strategy {one.fitted.strategy}"
            kind = kind if one.fitted.score.good else f"none (closest: {kind})"
            rows.append((one.participant, kind, one.fitted.score.fitness, *error_cells(one.error)))
        header = ("participant", "fitted by", "fitness", *ERROR_HEADER)
        return Table("Each participant", header, rows, ERROR_NOTE, left=2)


def individuals(
    experiment: Experiment | File | None = None,
    *,
    participants: Iterable[str] | None = None,
    **options: Unpack[Options],
) -> Individuals:
    """Search for each participant's own model. An effect is demanded only of those who show a
    reliable pattern.

    participants  only these, as the data name them
    generations   is 50 for each participant unless a limit is given
    options       the search, its budget and its folder: see help(gems.Options)
    """
    request = Request.of(options)
    whole = request.experiment(experiment)
    trials = human_trials(whole)
    if trials is None:
        raise GemsError(
            f"{whole.name} has no trial-level data, so it has no participants to fit. "
            "Name the trials, and their participant column, under [human.data]."
        )
    everyone = {str(name): own for name, own in trials.groupby("participant", sort=False)}
    asked = [participants] if isinstance(participants, str) else participants
    names = asked and list(dict.fromkeys(choose(one, everyone, "participant") for one in asked))
    chosen, arms = request.parameter("participants", names or None), list[Arm]()
    for name in chosen or everyone:
        request.watcher.advanced("Reading participants", len(arms) / len(chosen or everyone))
        own = with_humans(
            whole, everyone[choose(name, everyone, "participant")], reliable_only=True
        )
        own = figures_only(own, f"participant {name} of {whole.name}")
        arms.append(request.arm(_PREFIX + name, own, generations=GENERATIONS))
    request.watcher.ended()
    request.watcher.note(f"Each of {counted(len(arms), 'participant')} gets a search of their own.")
    with open_session("individuals", request, arms, {"participants": chosen}, whole) as session:
        return conclude(session, session.search())


def conclude(session: Session, evolutions: Sequence[Evolution]) -> Individuals:
    """Group the participants by their best models, and write the report."""
    plan = session.plan
    fitted, _, descriptions = fitted_models(evolutions, plan.experiment)
    people = tuple(
        Person(arm.name.removeprefix(_PREFIX), arm.experiment, fitted[arm.name])
        for arm in plan.arms
        if arm.name in fitted
    )
    chosen = [
        word for name in plan.parameters["participants"] or () for word in ("--participant", name)
    ]
    return Individuals(plan.experiment, tuple(evolutions), descriptions, people).saved(
        session, fitted, chosen
    )
