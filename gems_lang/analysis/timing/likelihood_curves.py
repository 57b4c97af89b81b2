"""A model's log likelihood as one of its operator times moves."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gems_lang.analysis.models import with_times
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.scoring.evidence.likelihood import likelihood_of
from gems_lang.scoring.evidence.prediction import Predictor, batch_of
from gems_lang.scoring.evidence.totals import behaviour_of


@dataclass
class _Stretch:
    """Times at which the model was found to take the same paths. It takes them in between too."""

    predictor: Predictor
    values: dict[str, float]
    times: list[int]


class LikelihoodCurve:
    """Runs the model only at times that lie in no known stretch. `experiment` holds the data."""

    def __init__(self, program: Program, experiment: Experiment, name: str) -> None:
        self._program, self._experiment, self._name = program, experiment, name
        self._likelihood = likelihood_of(experiment)
        self._stretches: dict[bytes, _Stretch] = {}

    def __call__(self, ms: int) -> float:
        known = (one for one in self._stretches.values() if min(one.times) <= ms <= max(one.times))
        stretch = next(known, None) or self._run(ms)
        values = stretch.values | {self._name: ms}
        values["priming"] = min(values["priming"], values["output"])
        features = self._likelihood.features(stretch.predictor(batch_of(values)))
        return float(self._likelihood.log_likelihood(features[0]))

    def _run(self, ms: int) -> _Stretch:
        behaviour = behaviour_of(with_times(self._program, {self._name: ms}), self._experiment)
        paths = behaviour.paths
        key = b"".join(one.tobytes() for one in vars(paths).values() if isinstance(one, np.ndarray))
        if key not in self._stretches:
            predictor = Predictor(paths, self._likelihood.grid)
            self._stretches[key] = _Stretch(predictor, behaviour.values | paths.times, [])
        self._stretches[key].times.append(ms)
        return self._stretches[key]
