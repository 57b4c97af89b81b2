"""Simulate studies from known models, discover from them, and count what comes back."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from gems_lang.analysis.models import shared_experiment
from gems_lang.analysis.validation.controls import (
    claimed_effects,
    control_source,
    effect_sizes,
    shuffled,
)
from gems_lang.analysis.validation.recovery import GRAINS, Shuffle, Truth
from gems_lang.analysis.validation.simulation import (
    Sample,
    plain_behaviour,
    sample_of,
    simulate_study,
)
from gems_lang.analysis.validation.winners import Winner
from gems_lang.errors import GemsError, whole_number
from gems_lang.experiments.deriving import human_trials, with_humans
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.people.figures import FASTEST_PLAUSIBLE_MS
from gems_lang.language.files import read
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program, is_program
from gems_lang.plumbing.text import File
from gems_lang.results import record_of
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.options import Options
from gems_lang.runs.request import Request
from gems_lang.runs.saving.manifest import program_data, program_from
from gems_lang.runs.session import Session, open_session
from gems_lang.scoring.scores import evaluate
from gems_lang.views.assessment.parts import mechanism_in
from gems_lang.views.assessment.recovery import control_text, recovery_document, recovery_verdict
from gems_lang.views.document.blocks import Document
from gems_lang.views.document.tables import Table, table_of
from gems_lang.workflows.steps.assessment import Assessment, winners, without_demands

if TYPE_CHECKING:
    import pandas as pd

Known = Mapping[str, ProgramLike] | Iterable[ProgramLike | File] | ProgramLike | File

GENERATIONS = 50
SHUFFLED = "shuffled labels"
_REPEATS = 10
_MOST_KNOWN, _MOST_REPEATS = 20, 1000
_KNOWN = "known.gems"


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Assessment):
    """`shuffled_source` says whose labels the control shuffled."""

    truths: tuple[Truth, ...]
    sample: Sample
    shuffles: tuple[Shuffle, ...]
    shuffled_source: str

    def confusion(self, grain: str = "mechanism") -> dict[str, dict[str, int]]:
        """For each known model, how often each "mechanism" or "strategy" was discovered."""
        return {one.name: one.confusion(grain) for one in self.truths}

    def recovered(self, grain: str = "mechanism") -> dict[str, int]:
        """For each known model, how often its own "mechanism" or "strategy" came back."""
        return {one.name: one.recovered(grain) for one in self.truths}

    @property
    def false_claims(self) -> int:
        """How many of the shuffled studies ended in a claim of an effect."""
        return sum(bool(one.claimed) for one in self.shuffles)

    def table(self) -> Table:
        def row(one: Winner, truth: Truth | None, claimed: Sequence[str] = ()) -> dict[str, Any]:
            source: dict[str, Any] = {
                "study": one.name,
                "source": truth.name if truth else SHUFFLED,
            }
            source |= {f"true_{grain}": getattr(truth, grain, None) for grain in GRAINS}
            found = record_of(one, *GRAINS, "good") | {"fitness": one.score.fitness}
            rest = {"claimed": ", ".join(claimed), "program": str(one.score.program)}
            return source | found | rest | (one.fit.parameters if one.fit else {})

        rows = [row(one, truth) for truth in self.truths for one in truth.found]
        return table_of("Studies", rows + [row(s.fitted, None, s.claimed) for s in self.shuffles])

    def _record(self) -> dict[str, Any]:
        return {
            "recovered": {grain: self.recovered(grain) for grain in GRAINS},
            "confusion": {grain: self.confusion(grain) for grain in GRAINS},
            "false_claims": self.false_claims if self.shuffles else None,
            "known": self.truths,
            "shuffles": self.shuffles,
            "sample": {name: value for name, value in vars(self.sample).items() if name != "cells"},
        } | super()._record()

    def _finding(self) -> str:
        return recovery_verdict(self.truths, self.shuffles)

    def document(self) -> Document:
        control = control_text(self.shuffled_source, bool(self.shuffles), self.finished)
        return recovery_document(
            self.experiment, self.finding, self.truths, self.sample, control, self.descriptions
        )


def named_models(models: Known) -> dict[str, Program]:
    """Models by name. Those of a file are named after it, and numbered if it has several."""
    if isinstance(models, Mapping):
        return {str(name): as_program(model) for name, model in models.items()}
    named: dict[str, Program] = {}
    several: Any = [models] if is_program(models) or isinstance(models, os.PathLike) else models
    for one in several:
        is_file = isinstance(one, os.PathLike) or (isinstance(one, str) and one.lstrip()[:1] != "(")
        programs = read(one) if is_file else [as_program(one)]
        stem = Path(one).stem if is_file and one != "-" else "model"
        for program in programs:
            alone = len(programs) == 1 and stem not in ("model", SHUFFLED, *named)
            named[stem if alone else f"{stem} {len(named) + 1}"] = program
    return named


def recover(
    models: Known | None = None,
    experiment: Experiment | File | None = None,
    *,
    repeats: int | None = None,
    participants: int | None = None,
    trials: int | None = None,
    trial_spread: float | None = None,
    participant_spread: float | None = None,
    condition_spread: float | None = None,
    error_spread: float | None = None,
    **options: Unpack[Options],
) -> Recovery:
    """Test whether the search finds known models again in data simulated from them, and whether
    it claims effects in data with shuffled labels.

    models        the known models: files, programs, or a mapping from names to programs
    repeats       simulated studies of each, and shuffles (10)
    participants, trials
                  the size of a study, with trials for each person and condition
    trial_spread, participant_spread, condition_spread, error_spread
                  its noise, as in `Sample`. Size and noise are by default those of the
                  experiment's trial-level data, if it has any
    generations   is 50 for each study under the papers' objective, unless a limit is given
    options       the search, its budget and its folder: see help(gems.Options)
    """
    request = Request.of(options)
    known, whole = _known(models, experiment, request)
    asked = {
        "participants": participants,
        "trials": trials,
        "trial_spread": trial_spread,
        "participant_spread": participant_spread,
        "condition_spread": condition_spread,
        "error_spread": error_spread,
    }
    parameters: dict[str, Any] = {name: request.parameter(name, one) for name, one in asked.items()}
    sample, count = sample_of(whole, **parameters), request.parameter("repeats", repeats, _REPEATS)
    whole_number("repeats", count, 1, _MOST_REPEATS)
    arms, task = [], without_demands(whole)
    for name, data in _studies(known, whole, sample, count, request.seed):
        arms.append(request.arm(name, with_humans(task, data), generations=GENERATIONS))
        request.watcher.advanced("Simulating", len(arms) / (count * (len(known) + 1)))
    request.watcher.ended()
    request.watcher.note(
        "Each search fits simulated or shuffled data in place of the figures below."
    )
    saved = {name: program_data(model) for name, model in known.items()}
    parameters |= {"repeats": count, "known": saved}
    with open_session("recover", request, arms, parameters, whole) as session:
        return conclude(session, session.search())


def _known(
    models: Known | None, experiment: Experiment | File | None, request: Request
) -> tuple[dict[str, Program], Experiment]:
    if models is None:
        known = {name: program_from(d) for name, d in request.parameter("known", None, {}).items()}
    else:
        known = named_models(models)
    if not 1 <= len(known) <= _MOST_KNOWN:
        raise GemsError(
            f"name from 1 to {_MOST_KNOWN} known models to simulate, not {len(known):,}: "
            "one for each theory, best each in a file of its own."
        )
    if experiment is None and not request.saved and any(one.context for one in known.values()):
        experiment = shared_experiment(known.values(), allow_code=request.allow_code)
    whole = request.experiment(experiment)
    for name, model in known.items():
        times = [one.response_time for one in evaluate(model, whole).conditions]
        if np.isnan(times).all():
            raise GemsError(
                f"{name} never responds, so it has no times to simulate.", model.place()
            )
        quickest = np.nanmin(times)
        if quickest < FASTEST_PLAUSIBLE_MS * 2:
            cause = (
                f"{name} ends {quickest:g} ms after response time starts, too soon for a person."
            )
            raise GemsError(cause, model.place())
    return known, whole


def _study(source: str, repeat: int) -> str:
    return f"{source}, study {repeat + 1}"


def _studies(
    known: Mapping[str, Program], whole: Experiment, sample: Sample, repeats: int, seed: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    behaviours = [plain_behaviour(model, whole) for model in known.values()]
    for index, name in enumerate(known):
        for repeat in range(repeats):
            random = np.random.default_rng([seed, index + 1, repeat])
            yield _study(name, repeat), simulate_study(behaviours[index], sample, random)
    source, unshuffled = control_source(whole, list(known.values()))
    for repeat in range(repeats if effect_sizes(unshuffled, whole).any() else 0):
        random, data = np.random.default_rng([seed, len(known) + 1, repeat]), human_trials(whole)
        if source is not None:
            data = simulate_study(behaviours[source], sample, random)
        yield _study(SHUFFLED, repeat), shuffled(data, whole, random)


def conclude(session: Session, evolutions: Sequence[Evolution]) -> Recovery:
    """Compare what was discovered with the truth, and write the report."""
    whole, parameters = session.plan.experiment, dict(session.plan.parameters)
    known = {name: program_from(d, whole.context) for name, d in parameters.pop("known").items()}
    models = list(known.values())
    options = [f"--{k.replace('_', '-')}={v}" for k, v in parameters.items() if v is not None]
    repeats = parameters.pop("repeats")
    found, numbers, descriptions = winners(evolutions, whole, models)

    def studies(source: str) -> tuple[Winner, ...]:
        return tuple(filter(None, (found.get(_study(source, one)) for one in range(repeats))))

    truths = tuple(
        Truth(name, model, mechanism_in(model, whole), number, studies(name))
        for (name, model), number in zip(known.items(), numbers, strict=True)
    )
    source, unshuffled = control_source(whole, models)
    shuffles = tuple(
        Shuffle(one, claimed_effects(one.score, unshuffled, whole) * one.good)
        for one in studies(SHUFFLED)
    )
    whose = "the real trials" if source is None else f"trials simulated from {[*known][source]}"
    sample = sample_of(whole, **parameters)
    file = session.write_models(_KNOWN, models, whole, known)
    recovery = Recovery(whole, tuple(evolutions), descriptions, truths, sample, shuffles, whose)
    return recovery.saved(session, found, [_KNOWN, *options], [file])
