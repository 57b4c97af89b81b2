"""One fit for each participant: who is fitted by which strategy, and who by none."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from gems_lang.analysis.validation.adequacy import is_adequate
from gems_lang.analysis.validation.individuals import KEY, Person, by_mechanism
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import human_trials, with_humans
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.keys import choose
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.text import File
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.options import Options
from gems_lang.runs.plan import Arm
from gems_lang.runs.request import Request
from gems_lang.runs.saving.manifest import reading
from gems_lang.runs.session import Session, open_session
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.search.theories.ladder import ladder_of, standing
from gems_lang.views.assessment.individuals import individuals_document, individuals_verdict
from gems_lang.views.document.blocks import Document
from gems_lang.views.document.tables import Table, table_of
from gems_lang.workflows.steps.assessment import Assessment, winners, without_demands

GENERATIONS = 50
_PREFIX = "person "
_MOST_TRIED = 12


@dataclass(frozen=True, eq=False, repr=False)
class Individuals(Assessment):
    """A fit for each participant. Someone whose best model is not good is fitted by none."""

    people: tuple[Person, ...]

    @property
    def mechanisms(self) -> dict[str, list[str]]:
        """Whom each mechanism fits, commonest first; last, those fitted by none."""
        groups = by_mechanism(self.people)
        return {name: [one.participant for one in own] for name, own in groups.items()}

    def table(self) -> Table:
        return table_of("Participants", [one.row() | one.parameters for one in self.people])

    def _record(self) -> dict[str, Any]:
        people = [
            one.row() | {"score": one.fitted.score, "parameters": one.parameters}
            for one in self.people
        ]
        return {"participants": people, "mechanisms": self.mechanisms} | super()._record()

    def _finding(self) -> str:
        return individuals_verdict(self.people)

    def document(self) -> Document:
        return individuals_document(self.experiment, self.finding, self.people, self.descriptions)


def individuals(
    experiment: Experiment | File | None = None,
    *,
    participants: str | int | Iterable[str | int] | None = None,
    **options: Unpack[Options],
) -> Individuals:
    """Search for each participant's own model. No declared effect is demanded of anyone.

    participants  only these, as the data name them
    generations   is 50 for each person under the papers' objective, unless a limit is given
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
    several = isinstance(participants, Iterable) and not isinstance(participants, str)
    asked: Any = participants if several else [participants] * (participants is not None)
    numbers = sorted({labels.index(choose(str(one), labels, "participant")) + 1 for one in asked})
    chosen, arms = request.parameter("numbers", numbers or None), list[Arm]()
    if old := request.parameter("participants", None):
        chosen = [labels.index(one) + 1 for one in old]
    everyone, task = dict(list(trials.groupby("participant"))), without_demands(whole)
    for number in chosen or range(1, len(labels) + 1):
        request.watcher.advanced("Reading participants", len(arms) / len(chosen or labels))
        own = with_humans(task, everyone[_labels(whole)[number - 1]])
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
    judged = {one.name: _adequate(one) if one.ladder else one for one in evolutions}
    found, _, descriptions = winners([judged[e.name] or e for e in evolutions], plan.experiment)
    labels = _labels(plan.experiment, session.path)
    numbers = {arm.name: _number(arm.name, labels) for arm in plan.arms}
    people = [
        Person(numbers[arm.name], str(numbers[arm.name]), arm.experiment, own, good)
        for arm in plan.arms
        if (own := found.get(arm.name))
        for good in [own.good and judged[arm.name] is not None]
    ]
    some = numbers.values() if len(numbers) < len(labels) else ()
    chosen = [word for number in some for word in ("--participant", str(number))]
    numbered = Individuals(plan.experiment, tuple(evolutions), descriptions, tuple(people))
    named = tuple(replace(one, participant=labels[one.number - 1]) for one in people)
    return replace(numbered.saved(session, found, chosen), people=named)


def _adequate(evolution: Evolution) -> Evolution | None:
    """A search with the best adequate model as its answer, if it has one.

    One person's trials seldom pay for a mechanism's steps, even where they clearly show its effect.
    """
    assert evolution.ladder
    if is_adequate(evolution.ladder.best.behaviour):
        return evolution
    records = (record for run in evolution.runs for record in run.fits)
    models = sorted((Fitted.from_json(one, evolution.experiment) for one in records), key=standing)
    if kept := [one for one in models[:_MOST_TRIED] if is_adequate(one.behaviour)]:
        ladder = ladder_of(kept)
        return replace(evolution, ladder=ladder, models=tuple(one.program for one in ladder.good))
    return None


def _number(arm: str, labels: Sequence[str]) -> int:
    """Format 1 names an arm "participant LABEL"."""
    name = arm.partition(" ")[2]
    return int(name) if arm.startswith(_PREFIX) else labels.index(name) + 1
