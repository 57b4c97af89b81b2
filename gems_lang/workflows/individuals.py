"""One fit for each participant: who is fitted by which strategy, and who by none."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from gems_lang.analysis.validation.prediction import Error, error_of, human_figures, model_figures
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import figures_only, human_trials, with_humans
from gems_lang.experiments.keys import choose, listing
from gems_lang.experiments.model import Experiment
from gems_lang.language.formatting import counted
from gems_lang.language.text import File
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.manifest import reading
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
KEY = "participant-key.json"
_PREFIX = "person "


@dataclass(frozen=True)
class Person:
    """A participant, their own figures as an experiment, and their best model, good or not.

    `participant` is their label, where that is known. The results folder gives only `number`.
    """

    number: int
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
            "number": self.number,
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
    labels = _labels(whole, request.out if request.saved else None)
    asked = [participants] if isinstance(participants, str) else participants or ()
    numbers = sorted({labels.index(choose(one, labels, "participant")) + 1 for one in asked})
    chosen, arms = request.parameter("numbers", numbers or None), list[Arm]()
    if old := request.parameter("participants", None):
        chosen = [labels.index(one) + 1 for one in old]
    everyone = dict(list(trials.groupby("participant")))
    for number in chosen or range(1, len(labels) + 1):
        request.watcher.advanced("Reading participants", len(arms) / len(chosen or labels))
        own = with_humans(whole, everyone[_labels(whole)[number - 1]], reliable_only=True)
        own = figures_only(own, f"participant {number} of {whole.name}")
        arms.append(request.arm(f"{_PREFIX}{number}", own, generations=GENERATIONS))
    request.watcher.ended()
    request.watcher.note(f"Each of {counted(len(arms), 'participant')} gets a search of their own.")
    parameters = {"participants": old} if old else {"numbers": chosen}
    with open_session("individuals", request, arms, parameters, whole) as session:
        if not request.saved:
            session.write_text(KEY, json.dumps(dict(enumerate(labels, 1)), indent=1) + "\n")
        return conclude(session, session.search())


def _labels(experiment: Experiment, folder: Path | None = None) -> Sequence[str]:
    """What the data call participants 1, 2, 3… A saved experiment has that only in its key."""
    labels = experiment.definition["human"]["trials"].labels
    if folder is None or not (folder / KEY).exists():
        return labels
    with reading(folder / KEY):
        key = json.loads((folder / KEY).read_bytes())
        return [str(key[str(number + 1)]) for number in range(len(labels))]


def conclude(session: Session, evolutions: Sequence[Evolution]) -> Individuals:
    """Group the participants by their best models, and write the report."""
    plan = session.plan
    fitted, _, descriptions = fitted_models(evolutions, plan.experiment)
    labels = _labels(plan.experiment, session.path)
    numbers = {arm.name: _number(arm.name, labels) for arm in plan.arms}
    people = [
        Person(numbers[arm.name], str(numbers[arm.name]), arm.experiment, fitted[arm.name])
        for arm in plan.arms
        if arm.name in fitted
    ]
    some = numbers.values() if len(numbers) < len(labels) else ()
    chosen = [word for number in some for word in ("--participant", str(number))]
    numbered = Individuals(plan.experiment, tuple(evolutions), descriptions, tuple(people))
    named = tuple(replace(one, participant=labels[one.number - 1]) for one in people)
    return replace(numbered.saved(session, fitted, chosen), people=named)


def _number(arm: str, labels: Sequence[str]) -> int:
    """Format 1 names an arm "participant LABEL"."""
    name = arm.partition(" ")[2]
    return int(name) if arm.startswith(_PREFIX) else labels.index(name) + 1
