"""How a search was made: the commands that repeat and validate it, and the files that they name.

Reports go to colleagues, so a file is known by its name alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

from gems_lang.experiments.experiment import Experiment
from gems_lang.language.files import format_models
from gems_lang.language.program import Context
from gems_lang.machine.tables import user_operators
from gems_lang.plumbing.shell import command_line
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.plan import Plan
from gems_lang.runs.session import Session
from gems_lang.search.options import DEFAULT_GENERATIONS, SearchOptions
from gems_lang.views.report.provenance import Provenance
from gems_lang.workflows.steps.saved_validation import validation_finding

_START = "start.gems"
# The other commands make many searches, and so by default shorter ones.
_FULL_LENGTH = ("discover", "evolve", "study")


def provenance(
    session: Session, evolutions: Sequence[Evolution], arguments: Sequence[str] = ()
) -> Provenance:
    """`arguments` are the options that only the session's command has."""
    plan, first = session.plan, session.plan.arms[0]
    experiment, space = plan.experiment, first.experiment.search
    context, definition = session.save_experiment(experiment)
    rules, ladder = plan.parameters.get("rules", {}), evolutions[0].ladder
    start, has_trials = first.options.start, "trials" in experiment.definition.get("human", {})
    files = {
        # People's trials stay in the results folder.
        context.experiment: None if has_trials else definition,
        PurePath(space.grammar_name).name: space.grammar,
        _START: format_models(start, context=context, folder=".") if start else None,
        **rules,
    }
    shared = [*_experiment_arguments(experiment, context), *_search_arguments(plan)]
    own = [*arguments, *(word for name in rules for word in ("--rules", name))]
    return Provenance(
        plan.command,
        experiment,
        context,
        first.options,
        runs=sum(len(one.runs) for one in evolutions),
        seed=plan.seed,
        evaluations=sum(one.evaluations for one in evolutions),
        finished=all(one.finished for one in evolutions),
        repeat=command_line(["gems", plan.command, *shared, *own, "--seed", str(plan.seed)]),
        validate=command_line(["gems", "validate", *shared]),
        validation=validation_finding(session.path, ladder.best if ladder else None),
        files={name: text for name, text in files.items() if text},
    )


def _experiment_arguments(experiment: Experiment, context: Context) -> list[str]:
    """The options that select an experiment on the command line."""
    arguments = ["-e", context.experiment]
    arguments += ["--setting", context.setting] if context.setting != "base" else []
    arguments += [word for text in context.overrides for word in ("--set", text)]
    return arguments + ["--allow-code"] * bool(user_operators(experiment))


def _search_arguments(plan: Plan) -> list[str]:
    """The options that select a plan's search, where they differ from the defaults."""
    options, space = plan.arms[0].options, plan.arms[0].experiment.search
    alone = options.evaluations is None and options.seconds is None
    is_usual = plan.command in _FULL_LENGTH or plan.arms[0].by_evidence
    usual = SearchOptions(generations=DEFAULT_GENERATIONS if alone and is_usual else None)
    arguments = []
    for name in ("search", "population", "generations", "evaluations", "seconds"):
        if (value := getattr(options, name)) not in (None, getattr(usual, name)):
            arguments += [f"--{name}", str(value)]
    if space.grammar != plan.experiment.search.grammar:
        arguments += ["--grammar", PurePath(space.grammar_name).name]
    # Settings may differ in their times, and so in what a percentage of them comes to.
    bounds = [f"{name}={low}:{high}" for name, low, high in options.time_bounds]
    for text in plan.parameters.get("evolve_times") or bounds:
        arguments += ["--evolve-times", text]
    return arguments + ["--from", _START] * bool(options.start)
