"""What a validation found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from gems_lang.analysis.validation.held_out import CLEAR_GAIN, HeldOut
from gems_lang.analysis.validation.prediction import (
    Error,
    error_of,
    flat_figures,
    human_figures,
    model_figures,
    row_means,
    standard_errors,
)
from gems_lang.analysis.validation.splits import Split, noise_by_condition
from gems_lang.experiments.keys import listing
from gems_lang.plumbing.formatting import listed, percent
from gems_lang.results import record_of
from gems_lang.scoring.scores import Score
from gems_lang.views.assessment.parts import (
    ERROR_HEADER,
    ERROR_NOTE,
    error_cells,
    legend,
    model_beside,
)
from gems_lang.views.document.blocks import Block, Document, Section
from gems_lang.views.document.tables import Table
from gems_lang.views.evidence.theory import signed
from gems_lang.views.report.fit import fit_blocks
from gems_lang.workflows.steps.assessment import Assessment, Winner, mechanism_names, table_of

_PREDICTORS = {"held_out": "discovered models", "flat": "best flat model", "ceiling": "ceiling"}


@dataclass(frozen=True, eq=False)
class Fold:
    """One part held out. `prediction` scores the model, found without that part, against it."""

    split: Split
    fitted: Winner
    prediction: Score


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Assessment):
    """How well discovered models predict `unit` that they were not fitted to.

    Errors are shares of the mean human figure: 0.03 is 3%. The papers' objective has no
    `likelihood`.
    """

    unit: str
    folds: tuple[Fold, ...]
    likelihood: HeldOut | None

    @property
    def held_out_error(self) -> float | None:
        return self._errors(self.folds)["held_out"].overall

    @property
    def flat_error(self) -> float | None:
        """The error of the best flat model of the training data."""
        return self._errors(self.folds)["flat"].overall

    @property
    def ceiling_error(self) -> float | None:
        """The error that noise in the data leaves, if that is known."""
        return self._errors(self.folds)["ceiling"].overall

    @property
    def validated(self) -> bool:
        """Whether the models clearly predict the held-out data better than a flat model does."""
        if self.likelihood:
            return self.finished and self.likelihood.predicts
        varies = len(self.experiment.conditions) > 1 and 2 * self._wins > len(self.folds)
        return self.finished and varies and self._beats_flat(self.folds)

    @property
    def mechanisms(self) -> dict[str, int]:
        """How many folds found each mechanism, commonest first."""
        return dict(Counter(mechanism_names([one.fitted for one in self.folds])).most_common())

    def _errors(self, folds: Sequence[Fold]) -> dict[str, Error]:
        """The errors of each predictor, over all the folds' figures together."""
        figures = []
        for fold in folds:
            training, test = human_figures(fold.split.training), human_figures(fold.split.test)
            flat = flat_figures(training, test.shape[1])
            # Even the true means would miss the observed ones by about a standard error.
            true = test + standard_errors(fold.split.test)
            ceiling = true if self.unit == "conditions" else training
            figures.append([test + 0 * flat, model_figures(fold.prediction), flat, ceiling])
        observed, *predicted = np.concatenate(figures, axis=-1)
        return {n: error_of(one, observed) for n, one in zip(_PREDICTORS, predicted, strict=True)}

    def _beats_flat(self, folds: Sequence[Fold]) -> bool:
        own, flat, _ = (one.overall or 0 for one in self._errors(folds).values())
        return own < flat

    @property
    def _wins(self) -> int:
        if self.likelihood:
            return int((np.subtract(self.likelihood.model, self.likelihood.flat) > 1e-6).sum())
        return sum(self._beats_flat([fold]) for fold in self.folds)

    def _scores(self, part: slice = slice(None)) -> dict[str, float | None]:
        """The errors and log likelihoods of some of the folds."""
        scores = {
            f"{name}_{'' if measure == 'overall' else f'{measure}_'}error": value
            for name, error in self._errors(self.folds[part]).items()
            for measure, value in asdict(error).items()
        }
        if held := self.likelihood:
            for name, own in zip(_PREDICTORS, (held.model, held.flat, held.ceiling), strict=True):
                scores[f"{name}_log_likelihood"] = None if np.isnan(own[0]) else sum(own[part])
        return scores

    def _each(self) -> list[tuple[Fold, dict[str, float | None]]]:
        return [(fold, self._scores(slice(at, at + 1))) for at, fold in enumerate(self.folds)]

    def table(self) -> Table:
        rows = [
            {"fold": number, "held_out": " ".join(fold.split.held_out), **scores}
            | {"mechanism": fold.fitted.mechanism, "program": str(fold.prediction.program)}
            for number, (fold, scores) in enumerate(self._each(), 1)
        ]
        return table_of("Folds", rows)

    def _record(self) -> dict[str, Any]:
        folds = [
            record_of(fold.fitted)
            | {"held_out": list(fold.split.held_out), "prediction": fold.prediction, **scores}
            for fold, scores in self._each()
        ]
        own = record_of(self, "validated", "mechanisms", "unit") | {"folds": folds}
        return self._scores() | own | super()._record()

    def document(self) -> Document:
        details = [
            model_beside(
                f"{own.name.capitalize()}: strategy {own.strategy}", one.prediction, own.fit
            )
            for one in self.folds
            for own in [one.fitted]
        ]
        parts: dict[str, Sequence[Block]] = {
            "Held-out data": [self._references(), self._by_fold(), *self._limits()],
            "Predictions beside the held-out data": [*self._pooled(), *details],
            "Strategies": [legend(self.descriptions)],
        }
        sections = [Section(*part) for part in parts.items()]
        lead = f"This search is {'' if self.validated else 'not '}validated. {self.finding}"
        return Document(f"Validation of {self.experiment.name}", lead, sections)

    def _pooled(self) -> list[Block]:
        """Each condition's predictions, averaged over the folds that held some of it out."""
        figures = [model_figures(one.prediction) for one in self.folds]
        tested = [np.isfinite(human_figures(one.split.test)).any(axis=0) for one in self.folds]
        means = row_means(np.where(np.array(tested)[:, None], figures, np.nan).transpose(1, 2, 0))
        score = self.folds[0].prediction
        conditions = tuple(
            replace(one, accuracy=accuracy, response_time=time)
            for one, (accuracy, time) in zip(score.conditions, means.T.tolist(), strict=True)
        )
        pooled = replace(score, conditions=conditions, effects=())
        words = "Each condition is predicted by a model that had not seen it."
        if self.unit != "conditions":
            words = "The folds' mean prediction, beside all the data. Open a fold for its own test."
        return [words, *fit_blocks(pooled, self.experiment)] * self.finished

    def _sentences(self) -> list[str]:
        own, flat, held = self.held_out_error, self.flat_error, self.likelihood
        if own is None or flat is None:
            return [f"The held-out {self.unit} share no measure with the rest: nothing is tested."]
        verdict = "better" if self.validated else "no better"
        if not self.validated and (held.gain > 1 if held else own < flat):
            verdict = "not clearly better"
        folds = f"in {self._wins} of {len(self.folds)} folds"
        how = f"their error is {percent(own)} against {percent(flat)}, and is the lower {folds}"
        if held:
            how = f"they gain {signed(held.gain)} nats of log likelihood, and are ahead {folds}"
        (mechanism, count), *_ = self.mechanisms.items()
        dropped = listed(f"[noise.{one}]" for one in noise_by_condition(self.experiment) or [""])
        return [
            f"The models predict held-out {self.unit} {verdict} than a flat model: {how}.",
            self._ceiling(),
            f"In {count} of {len(self.folds)} folds, the mechanism is {mechanism}."
            if 2 * count > len(self.folds)
            else "No mechanism is found in most folds.",
            f"The folds leave out {dropped}, since a rate set for a condition predicts nothing."
            * bool(noise_by_condition(self.experiment)),
        ]

    def _ceiling(self) -> str:
        held, error = self.likelihood, self.ceiling_error
        if not held:
            return "" if error is None else f"The noise ceiling is {percent(error)}."
        if np.isnan(held.possible_gain):
            return ""
        if held.possible_gain <= CLEAR_GAIN and not held.predicts:
            return "No model could do clearly better: these data show no differences to predict."
        if held.gain >= held.possible_gain:
            return "That is as much as any model could expect."
        if held.predicts:
            return f"That is {held.gain / held.possible_gain:.0%} of what any model could expect."
        return f"The true model would gain about {held.possible_gain:,.0f}."

    def _references(self) -> Table:
        header, errors = ["predictor", *ERROR_HEADER], self._errors(self.folds)
        rows = [[words, *error_cells(errors[name])] for name, words in _PREDICTORS.items()]
        note = (
            f"The flat model ignores the conditions. The ceiling is what noise allows. {ERROR_NOTE}"
        )
        if self.likelihood:
            header += ["gain (nats)"]
            gains = _gains(self._scores())
            rows = [[*row, gain] for row, gain in zip(rows, gains, strict=True)]
            note += " The gain is in log likelihood, over the flat model."
        return Table(f"On held-out {self.unit}", header, rows, note)

    def _by_fold(self) -> Table:
        rows = []
        for fold, scores in self._each():
            held, own = fold.split.held_out, fold.fitted
            whom = listing(held) if len(held) < 3 else f"{len(held):,} {self.unit}"
            whom = (
                f"participant{'s' * (len(held) > 1)} {whom}"
                if self.unit == "participants" and len(held) < 3
                else whom
            )
            kind = own.mechanism + " (not good)" * (not own.good)
            errors = [percent(scores[f"{name}_error"]) for name in _PREDICTORS]
            figures = _gains(scores)[::2] if self.likelihood else errors
            rows.append((own.name.split()[-1], whom or "some trials", kind, *figures))
        columns = ("gain", "ceiling") if self.likelihood else ("error", "flat", "ceiling")
        return Table("Each fold", ("fold", "held out", "mechanism found", *columns), rows, left=3)

    def _limits(self) -> list[Block]:
        return [
            "This tests the search: each fold finds and fits its own model.",
            "With one condition, the flat model is simply the other data, which no model can be "
            "expected to beat. The test is how near the models come to it."
            * (len(self.experiment.conditions) == 1 and not self.experiment.display_trials),
            "If the starting models were chosen with all these data in view, the test is too easy."
            * bool(self.evolutions[0].options.start),
        ]


def _gains(scores: dict[str, Any]) -> list[str]:
    """Each predictor's log likelihood over the flat model's."""
    own = [scores[f"{name}_log_likelihood"] for name in _PREDICTORS]
    return ["–" if one is None else signed(one - own[1]) for one in own]
