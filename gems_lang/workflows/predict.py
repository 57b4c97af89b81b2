"""Score models on new conditions or new data, and list what they do on each kind of trial."""

from __future__ import annotations

from gems_lang.analysis.models import under_one_experiment
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.reading.parsing import Models
from gems_lang.plumbing.text import File
from gems_lang.scoring.scores import Given, score_each
from gems_lang.views.assessment.prediction import Prediction

_TIDY = ("participant", "correct", "response_time")


def predict(models: Models, experiment: Given = None, *, data: File | None = None) -> Prediction:
    """What models predict, under their own experiment or another, and how far that is from people.

    `data` is a file of new trials. It has the columns that [human.data] names, or else
    participant, correct, response_time (ms) and one for each factor.
    """
    programs, own = under_one_experiment(models, experiment)
    if data is not None:
        own = _with_data(own, data)
    context = own.context
    scores = score_each([one.with_context(context) for one in programs])
    return Prediction(own, tuple(range(1, len(scores) + 1)), tuple(scores))


def _with_data(experiment: Experiment, data: File) -> Experiment:
    named = "data" in experiment.definition.get("human", {})
    columns = {} if named else {name: name for name in _TIDY}
    try:
        return with_overrides(experiment, {"human.data": {"file": str(data), **columns}})
    except GemsError as error:
        if named:
            raise
        hint = f"The file is read by the columns {', '.join(_TIDY)}. For other columns, pass -e "
        hint += "with an experiment file whose [human.data] names them."
        raise GemsError(f"{error.cause} {hint}", error.place) from None
