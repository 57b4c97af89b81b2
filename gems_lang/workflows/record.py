"""What a report says about its own making: the command that repeats it, and what it lacks."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from markupsafe import Markup

from gems_lang import __version__
from gems_lang.analysis.validation.splits import possible_units
from gems_lang.experiments.describing import describe, describe_operators, describe_timeline
from gems_lang.experiments.model import Experiment
from gems_lang.language.files import format_models
from gems_lang.language.formatting import counted
from gems_lang.machine.tables import user_operators
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.plan import Plan
from gems_lang.search.options import DEFAULT_GENERATIONS, SearchOptions
from gems_lang.views.report.page import Section, notice, render, section
from gems_lang.views.text.evolution import budget_line
from gems_lang.workflows.saved_validation import VALIDATION, validation_finding

_START = "start.gems"


def experiment_arguments(experiment: Experiment) -> list[str]:
    """The options that select an experiment on the command line."""
    origin = experiment.origin
    arguments = ["-e", origin.experiment]
    arguments += ["--setting", origin.setting] if origin.setting != "base" else []
    arguments += [word for text in origin.overrides for word in ("--set", text)]
    return arguments + ["--allow-code"] * bool(user_operators(experiment))


def _search_arguments(plan: Plan) -> list[str]:
    """The options that select a plan's search, where they differ from the defaults."""
    options, space = plan.arms[0].options, plan.arms[0].experiment.search
    alone = options.evaluations is None and options.seconds is None
    usual = SearchOptions(generations=DEFAULT_GENERATIONS if alone else None)
    arguments = []
    for name in ("search", "population", "generations", "evaluations", "seconds"):
        if (value := getattr(options, name)) not in (None, getattr(usual, name)):
            arguments += [f"--{name}", str(value)]
    if space.grammar != plan.experiment.search.grammar:
        arguments += ["--grammar", space.grammar_name]
    # Settings may differ in their times, and so in what a percentage of them comes to.
    bounds = [f"{name}={low}:{high}" for name, low, high in options.time_bounds]
    for text in plan.parameters.get("evolve_times") or bounds:
        arguments += ["--evolve-times", text]
    return arguments + ["--from", _START] * bool(options.start)


def cautions(
    plan: Plan, evolutions: Sequence[Evolution], folder: Path | None = None
) -> list[Markup]:
    """What a reader must know: a search cut short, made-up figures, and whether the search
    in `folder` has been validated."""
    notices, experiment = [], plan.experiment
    if not all(one.finished for one in evolutions):
        resume = f"gems {plan.command} --resume --out FOLDER"
        notices.append(notice("The search was stopped before its end. To finish it, run:", resume))
    if experiment.definition.get("human", {}).get("illustrative"):
        notices.append(notice("The human figures of this experiment are only illustrative."))
    if finding := validation_finding(folder):
        scope = f"The models fit {experiment.statistic}s, not response time distributions."
        where = f"The details are in {VALIDATION}/report.html, beside this file."
        notices.append(notice(f"This search has been validated. {finding} {scope} {where}"))
    elif any(one.models for one in evolutions):
        notices.append(_not_validated(plan))
    return notices


def _not_validated(plan: Plan) -> Markup:
    experiment = plan.experiment
    text = (
        "These models have not been validated: they were scored on the data that they were "
        f"fitted to. They fit {experiment.statistic}s, not response time distributions. "
    )
    if not possible_units(experiment):
        text += "Validation needs trial-level data or several conditions. Once you have them, run:"
    elif plan.command == "study":
        text += "To test whether they predict other data, run:"
    else:
        text += "To test whether they predict other data, run this; or, to have the outcome shown "
        text += "here, give gems validate this report’s folder:"
    arguments = [*experiment_arguments(experiment), *_search_arguments(plan)]
    return notice(text, shlex.join(["gems", "validate", *arguments]))


def record_section(
    plan: Plan, arguments: Sequence[str] = (), files: Mapping[str, str] | None = None
) -> Section:
    """How to make a report again. `arguments` are the options that only its command has, and
    `files` the text of any files that they name."""
    experiment, first = plan.experiment, plan.arms[0]
    chosen = [*experiment_arguments(experiment), *_search_arguments(plan), *arguments]
    facts = {
        "Experiment": f"{experiment.name}. {experiment.description}",
        "Human data": experiment.definition.get("human", {}).get("credit"),
        "Setting": ", ".join([experiment.origin.setting, *experiment.origin.overrides]),
        "Search": f"{counted(len(plan.runs), 'run')} of {budget_line(first.options)}",
        "Seed": plan.seed,
        "Version": f"gems {__version__}",
    }
    texts = {
        "The human data": describe(experiment),
        "The task and the operators": "\n\n".join(
            [describe_timeline(experiment), describe_operators(experiment)]
        ),
        first.experiment.search.grammar_name: first.experiment.search.grammar,
        _START: first.options.start and format_models(first.options.start),
        **(files or {}),
    }
    timed = first.options.seconds is not None
    return section(
        "How to repeat this",
        "A search that is limited by time finds other models on each try." if timed else None,
        render(
            "record.html",
            command=shlex.join(["gems", plan.command, *chosen, "--seed", str(plan.seed)]),
            facts={name: value for name, value in facts.items() if value is not None},
            texts={name: text for name, text in texts.items() if text},
        ),
    )
