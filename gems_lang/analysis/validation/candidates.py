"""How much some models disagree on each condition that could be run next."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gems_lang.analysis.validation.outcomes import separations
from gems_lang.analysis.validation.prediction import (
    error_of,
    human_figures,
    model_figures,
    row_means,
    standard_errors,
)
from gems_lang.analysis.validation.uncertainty import CRITICAL
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.people.observed import observations
from gems_lang.language.program import Program
from gems_lang.scoring.evidence.likelihood import TRIALS_A_CONDITION
from gems_lang.scoring.scores import score_each

_NOTHING = 1e-9


@dataclass(frozen=True)
class Candidate:
    """An offered condition, with each strategy's accuracy and time in it.

    `disagreement` is their standard deviation, in the unit of an error. `told_apart` is the share
    of pairs of strategies that data like the present ones would part there, if that is known.
    Under the evidence objective, `trials` is how many it takes to part half of the pairs.
    """

    condition: str
    disagreement: float
    told_apart: float | None
    accuracy: tuple[float, ...]
    response_time: tuple[float, ...]
    trials: float = math.inf

    @property
    def tells_nothing(self) -> bool:
        return self.disagreement < _NOTHING and not self.told_apart

    @property
    def worth(self) -> tuple[float, ...]:
        """Pairs come first, since one wild strategy is enough for a large standard deviation."""
        return self.told_apart or 0, -self.trials, round(self.disagreement, 12)


def trials_a_condition(experiment: Experiment) -> float:
    """The trials in each condition of the present data."""
    people = observations(experiment)
    return len(people.time) / len(set(people.condition)) if people else TRIALS_A_CONDITION


def candidates_in(
    models: Sequence[Program], offered: Experiment, label: str, present: Experiment, margin: float
) -> Iterator[Candidate]:
    """Each offered condition, with `label` in its name. `margin` nats part two models."""
    if offered.objective != present.objective:
        offered = with_overrides(offered, {"fitness.objective": present.objective})
    figures = np.array([model_figures(score) for score in score_each(models, offered)])
    scale = row_means(human_figures(present))
    scale = np.where(np.isnan(scale), figures.mean(axis=(0, 2)), scale)[:, None]
    noise = CRITICAL * row_means(standard_errors(present))
    several = len(offered.conditions) > 1
    first, second = np.triu_indices(len(models), 1)
    by_evidence = present.objective == "evidence" and len(models) > 1
    nats = separations(models, offered) if by_evidence else None
    for at, condition in enumerate(offered.conditions):
        own, trials = figures[..., at], math.inf
        spread = error_of(scale + own.std(axis=0)[:, None], scale).overall or 0.0
        parted = (abs(own[first] - own[second]) > noise + _NOTHING).any(axis=1)
        share = float(parted.mean()) if len(parted) and np.isfinite(noise).any() else None
        if nats is not None:
            share = float((nats[:, at] * trials_a_condition(present) >= margin).mean())
            middle = np.sort(nats[:, at])[len(nats) // 2]
            trials = math.ceil(margin / middle) if middle > _NOTHING else trials
        parts = [condition.name if condition.levels or several else "", label]
        name = " with ".join(filter(None, parts))
        yield Candidate(
            name, spread, share, tuple(own[:, 0].tolist()), tuple(own[:, 1].tolist()), trials
        )
