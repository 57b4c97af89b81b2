"""What a report says about its own making: its cautions, its methods, and how to repeat it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gems_lang import __version__
from gems_lang.analysis.validation.splits import possible_units
from gems_lang.experiments.describing import describe, describe_operators, describe_timeline
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.locations import is_path
from gems_lang.language.program import Context
from gems_lang.plumbing.formatting import counted
from gems_lang.search.options import SearchOptions
from gems_lang.views.document.blocks import Block, Code, Facts, Foldout, Notice, Section
from gems_lang.views.document.tables import latex_text
from gems_lang.views.report.search import budget_line

SOFTWARE = f"gems-lang {__version__}"


@dataclass(frozen=True)
class Provenance:
    """How a result was made. Nothing here names a folder of the user's.

    `context` names the experiment, as a command run in the results folder would. `files` holds
    the text of the files that the commands name. `validation` is a validation's verdict, if any.
    """

    command: str
    experiment: Experiment
    context: Context
    options: SearchOptions
    runs: int
    seed: int
    evaluations: int
    finished: bool
    repeat: str
    validate: str
    validation: str | None
    files: Mapping[str, str]


def cautions(made: Provenance) -> list[Block]:
    """A search cut short, and figures that are only illustrative."""
    notices: list[Block] = []
    if not made.finished:
        words = "The search was stopped before its end. To finish it, run in the results folder:"
        notices.append(Notice(words, f"gems {made.command} --resume --out ."))
    if made.experiment.definition.get("human", {}).get("illustrative"):
        notices.append(Notice("The human figures of this experiment are only illustrative."))
    return notices


def validated(made: Provenance) -> str:
    """Whether the models were tested on other data, and with what outcome."""
    if made.validation:
        return f"{made.validation} The details are in validation/report.html."
    return "The models have not been validated: they were scored on the data used to fit them."


def _how_to_validate(made: Provenance) -> list[Block]:
    if made.validation:
        return []
    if not possible_units(made.experiment):
        return [
            "Validation needs trial-level data or several conditions; this experiment has neither."
        ]
    words = "To test whether this search’s models predict other data, run the command below."
    if made.command != "study":
        words += " To have the outcome shown in this report, give gems validate its folder instead."
    return [words, Code(made.validate, "command")]


def methods_section(made: Provenance, sentences: Sequence[str]) -> Section:
    """A paragraph for a paper, in text and LaTeX, and how to validate the search."""
    checked = "No held-out data were used to test the models."
    text = " ".join(filter(None, [*sentences, made.validation or checked]))
    latex = Foldout("As LaTeX", [Code(latex_text(text) + "\n", "prose", "methods.tex")])
    return Section("Methods", [Code(text, "prose", "methods.txt"), latex, *_how_to_validate(made)])


def repeat_section(made: Provenance) -> Section:
    """The command that makes a report again, and the files that it names."""
    experiment, context = made.experiment, made.context
    facts = {
        "Experiment": ". ".join(filter(None, [experiment.name, experiment.description])),
        "Human data": experiment.definition.get("human", {}).get("credit"),
        "Setting": ", ".join([context.setting, *context.overrides]),
        "Search": f"{counted(made.runs, 'run')} of {budget_line(made.options)}",
        "Seed": str(made.seed),
        "Version": f"gems {__version__}",
    }
    task = f"{describe_timeline(experiment)}\n\n{describe_operators(experiment)}"
    needs = ""
    if is_path(context.experiment):
        needs = f"The commands and programs in this report need {context.experiment} beside them. "
        needs += (
            "It is below." if context.experiment in made.files else "It is in the results folder."
        )
    timed = made.options.seconds is not None
    return Section(
        "How to repeat this",
        [
            Code(made.repeat, "command"),
            needs,
            "A search that is limited by time finds other models on each try." * timed,
            Facts(facts),
            Foldout("The human data", [Code(describe(replace(experiment, origin=context)))]),
            Foldout("The task and the operators", [Code(task)]),
            *(Foldout(name, [Code(text, file=name)]) for name, text in made.files.items()),
        ],
    )
