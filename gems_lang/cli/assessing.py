"""What the commands that test models share."""

from __future__ import annotations

from collections.abc import Sequence

from gems_lang.cli import options
from gems_lang.experiments.model import Experiment
from gems_lang.language.program import Context
from gems_lang.runs.request import Request


def as_before(request: Request, **given: object) -> bool:
    """Whether these options are those of the resumed folder, which holds all that they named."""
    if request.saved is None:
        return False
    saved = request.saved.data["request"]["arguments"]
    return all(value == saved.get(name) for name, value in given.items())


def chosen_experiment(
    request: Request, choice: options.Choice, contexts: Sequence[Context | None] = ()
) -> Experiment | None:
    """The experiment that the options name. None leaves it to the models or the folder."""
    given = {"experiment": choice.experiment, "setting": choice.setting}
    if as_before(request, **given, overrides=choice.overrides):
        return None
    if not choice.named:
        return None
    return choice.load(next(filter(None, contexts), None))
