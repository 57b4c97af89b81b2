"""Search for good models of one experiment."""

from __future__ import annotations

from typing import Unpack

from gems_lang.experiments.experiment import Experiment
from gems_lang.plumbing.text import File
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.options import Options
from gems_lang.runs.request import Request
from gems_lang.runs.session import open_session


def evolve(experiment: Experiment | File | None = None, **options: Unpack[Options]) -> Evolution:
    """Search for models that fit an experiment's human data. By default there is one run.

    options       the search, its budget and its folder: see help(gems.Options)
    """
    request = Request.of(options)
    arm = request.arm("", request.experiment(experiment))
    with open_session("evolve", request, [arm]) as session:
        return session.search()[0]
