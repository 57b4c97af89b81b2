"""Models as callers give them, and the experiments and times that they run under."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from gems_lang.errors import GemsError
from gems_lang.experiments.definition import Objective
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language.program import Context, Program, unchecked
from gems_lang.language.reading.parsing import (
    Models,
    as_programs,
)
from gems_lang.scoring.scores import Given


def experiment_of(
    context: Context | None, given: Given = None, *, allow_code: bool = False
) -> Experiment:
    """`given`, or else a context's experiment, or else the default; without any model's times."""
    return experiment_for(unchecked((), ()).with_context(context), given, allow_code=allow_code)


def under_objective(experiment: Experiment, objective: Objective) -> Experiment:
    """The experiment, with an override if it has the other objective."""
    if experiment.objective == objective:
        return experiment
    return with_overrides(experiment, {"fitness.objective": objective})


def shared_experiment(
    models: Iterable[Program], given: Given = None, *, allow_code: bool = False
) -> Experiment:
    """`given`, or else the experiment of all the models that name one, or else the default."""
    contexts = dict.fromkeys(model.context for model in models if model.context and given is None)
    found = [experiment_of(context, allow_code=allow_code) for context in contexts]
    return only_experiment(found or [experiment_of(None, given, allow_code=allow_code)])


def only_experiment(experiments: Iterable[Experiment]) -> Experiment:
    """The one experiment that some models' experiments all equal."""
    first, *others = experiments
    for other in others:
        if other != first:
            raise GemsError(
                f"these models belong to different settings ({first.origin.label}; "
                f"{other.origin.label}). Give them separately, or name one experiment for all: "
                "in a command, with -e and --setting."
            )
    return first


def under_one_experiment(models: Models, experiment: Given) -> tuple[list[Program], Experiment]:
    """Models bound to `experiment`, or else to the one that they all remember."""
    programs = as_programs(models)
    if not programs:
        raise GemsError("there are no models here. Give at least one.")
    own = shared_experiment(programs, experiment)
    context = own.context
    return [program.with_context(context) for program in programs], own


def with_times(program: Program, times: Mapping[str, int]) -> Program:
    """A model that carries these times, beside any others of its own."""
    return replace(program, times=tuple({**dict(program.times), **times}.items()))
