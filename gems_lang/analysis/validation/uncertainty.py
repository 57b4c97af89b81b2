"""Which models the human data cannot tell apart, given the noise in those data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from gems_lang.analysis.models import under_one_experiment
from gems_lang.analysis.strategy.groups import strategies
from gems_lang.analysis.validation.prediction import human_figures, model_figures, standard_errors
from gems_lang.experiments.deriving import human_trials
from gems_lang.experiments.experiment import MEASURES, Experiment
from gems_lang.experiments.limits import SIGNIFICANCE
from gems_lang.language.reading.parsing import Models
from gems_lang.scoring.scores import Given, Score, score_each

CRITICAL = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Rival:
    """A strategy, and its model that lies closest to the human figures.

    `tied` counts its models that the data cannot tell from the closest model of all. `distance`
    is the root mean square miss in standard errors, or None if the data have none.
    """

    number: int
    description: str
    score: Score
    count: int
    tied: int
    distance: float | None


def rivals(
    models: Models, experiment: Given = None, tied: Sequence[bool] | None = None
) -> list[Rival]:
    """The models' strategies, closest to the data first, numbered as `strategies` orders them.

    `tied` says which models the data cannot tell from the best, if their likelihoods settle that.
    """
    programs, own = under_one_experiment(models, experiment)
    members = [(one.description, one.members) for one in strategies(programs)]
    return rivals_among(score_each(programs), members, own, tied)


def rivals_among(
    scores: Sequence[Score],
    groups: Sequence[tuple[str, Sequence[int]]],
    experiment: Experiment,
    tied: Sequence[bool] | None = None,
) -> list[Rival]:
    """The same for scored models. A group is a description and indices into `scores`."""
    distances: Sequence[float | None] = [None] * len(scores)
    if tied is None:
        distances, tied = _compared(scores, experiment)
    found = []
    for number, (description, members) in enumerate(groups, 1):
        best = min(
            members,
            key=lambda i: (not tied[i], distances[i] or 0, scores[i].fitness, scores[i].size),
        )
        count = sum(tied[index] for index in members)
        found.append(Rival(number, description, scores[best], len(members), count, distances[best]))
    return sorted(found, key=lambda one: (not one.tied, one.distance or 0, one.score.fitness))


def _compared(
    scores: Sequence[Score], experiment: Experiment
) -> tuple[Sequence[float | None], list[bool]]:
    """Each model's distance from the data, and whether it ties with the closest.

    Two models differ in their sums of squares by a linear function of the human figures, so that
    difference has a standard error. A model is told apart if it fits reliably worse, and if
    the two predictions are themselves further apart than noise.
    """
    human, errors = human_figures(experiment).ravel(), _floored_errors(experiment)
    used = np.isfinite(human) & np.isfinite(errors)
    if not used.any():
        return [None] * len(scores), [True] * len(scores)
    # A model that never responds in a condition has no time there. It misses by the whole trial.
    limits = [one.limit - one.origin for one in experiment.conditions]
    figures = np.array([model_figures(score) for score in scores])
    figures = np.where(np.isnan(figures), limits, figures).reshape(len(scores), -1)
    misses = (figures - human)[:, used] / errors[used]
    squares = (misses**2).sum(axis=1)
    gaps = misses - misses[squares.argmin()]
    correlations, critical = _sampling(experiment)
    variances = ((gaps @ correlations[np.ix_(used, used)]) * gaps).sum(axis=1)
    noise = critical * np.sqrt(variances.clip(0)) + _ROUNDING
    apart = (squares - squares.min() > 2 * noise) & ((gaps**2).sum(axis=1) > noise)
    return np.sqrt(squares / used.sum()).tolist(), (~apart).tolist()


def _floored_errors(experiment: Experiment) -> np.ndarray:
    """An error of 0, as where nobody erred, is no claim to certainty."""
    errors = standard_errors(experiment)
    for row in errors:
        row[row == 0] = row[row > 0].min() if (row > 0).any() else np.nan
    return errors.ravel()


def _sampling(experiment: Experiment) -> tuple[np.ndarray, float]:
    """How the figures' errors correlate, since someone slow is slow in every condition; and how
    many standard errors make a difference reliable."""
    trials = human_trials(experiment)
    if trials is None or trials.participant.nunique() < 2:
        return np.eye(len(MEASURES) * len(experiment.conditions)), CRITICAL
    from gems_lang.experiments.people.statistics import critical_value, people_figures

    tables = people_figures(experiment).values()
    cells = np.hstack([(table - table.mean()).fillna(0) for table in tables])
    lengths = np.linalg.norm(cells, axis=0)
    units = cells / np.where(lengths > 0, lengths, 1)
    return units.T @ units + np.diag(lengths == 0), critical_value(len(cells))
