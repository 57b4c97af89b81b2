"""Search for good models of one experiment."""

from __future__ import annotations

from gems_lang.experiments.model import Experiment
from gems_lang.language.text import File
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.request import Request, takes_search_options
from gems_lang.runs.session import open_session


@takes_search_options
def evolve(experiment: Experiment | File | None = None, *, request: Request) -> Evolution:
    """Search for models that fit an experiment's human data. By default there is one run."""
    arm = request.arm("", request.experiment(experiment))
    with open_session("evolve", request, [arm]) as session:
        return session.search()[0]
