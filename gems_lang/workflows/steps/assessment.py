"""What the workflows that search many sets of data share: the model that counts, and the files."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from gems_lang.analysis.strategy.groups import strategies
from gems_lang.analysis.validation.winners import Winner
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.runs.evolution import Evolution, check_begun
from gems_lang.runs.session import Session
from gems_lang.scoring.evidence.totals import behaviour_of
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.scoring.scores import Score, evaluate
from gems_lang.views.assessment.parts import mechanism_in
from gems_lang.views.document.reported import Tabulated
from gems_lang.views.report.provenance import repeat_section
from gems_lang.workflows.steps.provenance import provenance
from gems_lang.workflows.steps.saved_validation import RESULT
from gems_lang.workflows.steps.search_report import REPORT, write_report

_TIE = 1e-12


def without_demands(experiment: Experiment) -> Experiment:
    """The experiment for other people's trials: under the same objective, and with no declared
    effect, which a search would have to show whether those people do or not."""
    effects = dict.fromkeys(experiment.definition.keys() & {"effects"}, False)
    return with_overrides(experiment, {"fitness.objective": experiment.objective, **effects})


def winners(
    evolutions: Sequence[Evolution], experiment: Experiment, known: Sequence[Program] = ()
) -> tuple[dict[str, Winner], list[int], tuple[str, ...]]:
    """Each arm's model by name, the strategy numbers of `known`, and their descriptions."""
    check_begun(evolutions)
    scores = {one: _best(one, one.closest) for one in evolutions if one.closest}
    if not scores:
        raise GemsError("no search has found a model that does this task. Give a larger budget.")
    groups = strategies([*known, *(score.program for score in scores.values())], experiment)
    groups.sort(key=lambda group: min(*group.members, len(known)))
    numbers = {index: number for number, one in enumerate(groups, 1) for index in one.members}
    found = {
        one.name: _winner(one, score, numbers[index])
        for index, (one, score) in enumerate(scores.items(), len(known))
    }
    return found, [numbers[i] for i in range(len(known))], tuple(g.description for g in groups)


def _best(evolution: Evolution, closest: Score) -> Score:
    if evolution.ladder or not evolution.models:
        return closest
    ranked = zip(evolution.models, evolution.fitness, strict=True)
    tied = [model for model, fitness in ranked if fitness <= evolution.fitness[0] + _TIE]
    return evaluate(min(tied, key=lambda model: model.size), evolution.experiment)


def _winner(evolution: Evolution, score: Score, strategy: int) -> Winner:
    own = mechanism_in(score.program, evolution.experiment)
    if (ladder := evolution.ladder) is None:
        return Winner(evolution.name, score, own, strategy)
    best, others = ladder.best, defaultdict(list)
    for one in ladder.good:
        others[mechanism_in(one.program, one.experiment)].append(one.program)
    rivals = tuple(name for name in others if name != own)
    equals = tuple(name for name in rivals if any(_is_twin(one, best) for one in others[name]))
    return Winner(evolution.name, score, own, strategy, rivals, equals, best)


def _is_twin(program: Program, model: Fitted) -> bool:
    """Whether a program, given a model's values, predicts the data just as that does."""
    if program.arities != model.program.arities:
        return False
    twin = program.with_values(dict(model.program.times), dict(model.program.parameters))
    return np.allclose(behaviour_of(twin, model.experiment).features, model.behaviour.features)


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
    def finding(self) -> str:
        """The outcome in a few sentences."""
        stopped = " The search was stopped early; --resume finishes it." * (not self.finished)
        return self._finding() + stopped

    def _finding(self) -> str:
        raise NotImplementedError

    def _record(self) -> dict[str, Any]:
        return {
            "finding": self.finding,
            "strategies": list(self.descriptions),
            "seed": self.evolutions[0].seed,
            "finished": self.finished,
            "report": self.report,
        }

    def saved(
        self,
        session: Session,
        found: Mapping[str, Winner],
        arguments: Sequence[str],
        files: Sequence[Path | None] = (),
    ) -> Self:
        """Write the page, the table, the JSON and each search's model. `arguments` are the
        command's own options, and `files` are any in the folder that those name."""
        if session.path is None:
            return self
        plan, result = session.plan, replace(self, report=session.path / REPORT)
        folders = {arm.name: folder for arm, folder in zip(plan.arms, plan.folders, strict=True)}
        notes = [
            f"Fitted to the data of {name}, with fitness {one.score.fitness:.4f}"
            f"{'' if one.good else ' (not good)'}.\nThis file scores it against all the "
            f"human data; {folders[name]} has the data that it was fitted to."
            for name, one in found.items()
        ]
        programs = [one.score.program for one in found.values()]
        session.write_models("fitted.gems", programs, plan.experiment, notes)
        session.write_text("result.csv", result.table().to_csv())
        record = result.to_json() | {"report": REPORT}
        session.write_text(RESULT, json.dumps(record, indent=1, allow_nan=False) + "\n")
        budget = ["--runs", str(plan.arms[0].runs)] if plan.arms[0].runs > 1 else []
        made = provenance(session, self.evolutions, [*arguments, *budget])
        named = {path.name: path.read_text("utf-8") for path in files if path}
        page, made = result.document(), replace(made, files={**made.files, **named})
        write_report(session, replace(page, sections=[*page.sections, repeat_section(made)]))
        return result
