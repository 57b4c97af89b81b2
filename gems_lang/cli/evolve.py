"""`gems evolve`: search only."""

from __future__ import annotations

from gems_lang.cli import options
from gems_lang.cli.search_options import searches
from gems_lang.experiments.model import Experiment
from gems_lang.runs.request import Request
from gems_lang.workflows.evolve import evolve


@searches
def command(request: Request, experiment: Experiment, as_json: options.JsonOption = False) -> None:
    """Search for models that fit the human data. By default there is one run."""
    evolution = evolve(experiment, request=request)
    assert request.out is not None
    saved = f"Saved {request.out / 'models.gems'} and {request.out / 'history.csv'}."
    if as_json:
        options.say(evolution.summary().partition("\n")[0])
        options.print_json(evolution.to_json() | {"out": str(request.out)})
    else:
        print(evolution.summary())
    options.say(saved)
