"""How well the models of some folds predict the data that they did not see."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass, replace

import numpy as np

from gems_lang.analysis.validation.held_out import HeldOut
from gems_lang.analysis.validation.prediction import (
    Error,
    error_of,
    flat_figures,
    human_figures,
    model_figures,
    row_means,
    standard_errors,
)
from gems_lang.analysis.validation.splits import Split
from gems_lang.analysis.validation.winners import Winner, mechanism_names
from gems_lang.experiments.experiment import Experiment
from gems_lang.scoring.scores import Score

PREDICTORS = ("held_out", "flat", "ceiling")

_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Fold:
    """One part held out. `prediction` scores the model, found without that part, against it."""

    split: Split
    fitted: Winner
    prediction: Score


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """The `folds` in which some `unit` of an experiment's data were held out.

    Errors are shares of the mean human figure: 0.03 is 3%. The papers' objective has no
    `likelihood`.
    """

    experiment: Experiment
    unit: str
    folds: tuple[Fold, ...]
    likelihood: HeldOut | None

    @property
    def held_out_error(self) -> float | None:
        return self.errors()["held_out"].overall

    @property
    def flat_error(self) -> float | None:
        """The error of the best flat model of the training data."""
        return self.errors()["flat"].overall

    @property
    def ceiling_error(self) -> float | None:
        """The error that noise in the data leaves, if that is known."""
        return self.errors()["ceiling"].overall

    @property
    def predicts(self) -> bool:
        """Whether the models clearly predict the held-out data better than a flat model does."""
        if self.likelihood:
            return self.likelihood.predicts
        varies = len(self.experiment.conditions) > 1 and 2 * self.wins > len(self.folds)
        return varies and self._beats_flat(_ALL)

    @property
    def mechanisms(self) -> dict[str, int]:
        """How many folds found each mechanism, commonest first."""
        return dict(Counter(mechanism_names([one.fitted for one in self.folds])).most_common())

    def errors(self, part: slice = _ALL) -> dict[str, Error]:
        """The errors of each predictor, over some folds' figures together."""
        figures = []
        for fold in self.folds[part]:
            training, test = human_figures(fold.split.training), human_figures(fold.split.test)
            flat = flat_figures(training, self.experiment)
            # Even the true means would miss the observed ones by about a standard error.
            true = test + standard_errors(fold.split.test)
            ceiling = true if self.unit == "conditions" else training
            figures.append([test + 0 * flat, model_figures(fold.prediction), flat, ceiling])
        observed, *predicted = np.concatenate(figures, axis=-1)
        return {n: error_of(one, observed) for n, one in zip(PREDICTORS, predicted, strict=True)}

    def _beats_flat(self, part: slice) -> bool:
        own, flat, _ = (one.overall or 0 for one in self.errors(part).values())
        return own < flat

    @property
    def wins(self) -> int:
        """In how many folds the model beats the flat one."""
        if self.likelihood:
            return int((np.subtract(self.likelihood.model, self.likelihood.flat) > 1e-6).sum())
        return sum(self._beats_flat(slice(at, at + 1)) for at in range(len(self.folds)))

    def scores(self, part: slice = _ALL) -> dict[str, float | None]:
        """The errors and log likelihoods of some of the folds."""
        scores = {
            f"{name}_{'' if measure == 'overall' else f'{measure}_'}error": value
            for name, error in self.errors(part).items()
            for measure, value in asdict(error).items()
        }
        if held := self.likelihood:
            for name, own in zip(PREDICTORS, (held.model, held.flat, held.ceiling), strict=True):
                scores[f"{name}_log_likelihood"] = None if np.isnan(own[0]) else sum(own[part])
        return scores

    def by_fold(self) -> list[tuple[Fold, dict[str, float | None]]]:
        """Each fold with its own `scores`."""
        return [(fold, self.scores(slice(at, at + 1))) for at, fold in enumerate(self.folds)]

    def pooled(self) -> Score:
        """Each condition's predictions, averaged over the folds that held some of it out."""
        figures = [model_figures(one.prediction) for one in self.folds]
        tested = [np.isfinite(human_figures(one.split.test)).any(axis=0) for one in self.folds]
        means = row_means(np.where(np.array(tested)[:, None], figures, np.nan).transpose(1, 2, 0))
        score = self.folds[0].prediction
        conditions = tuple(
            replace(one, accuracy=accuracy, response_time=time)
            for one, (accuracy, time) in zip(score.conditions, means.T.tolist(), strict=True)
        )
        return replace(score, conditions=conditions, effects=())
