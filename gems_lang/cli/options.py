"""Options that several commands share, and the models and experiment that they select."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os.path import realpath
from pathlib import Path
from typing import Annotated, Any

import typer

from gems_lang.analysis.models import experiment_of, shared_experiment
from gems_lang.errors import GemsError, for_terminal, raise_all
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.files import read
from gems_lang.language.locations import UNPLACED
from gems_lang.language.program import Context, Program
from gems_lang.machine.machine import check_operators
from gems_lang.plumbing.text import STDIN

_PANEL = "Experiment"
RUNNING_PANEL = "Running and results"

Files = Annotated[
    list[str], typer.Argument(metavar="FILE", help="Model files; - is standard input.")
]
File = Annotated[str, typer.Argument(metavar="FILE", help="A model file; - is standard input.")]
ExperimentOption = Annotated[
    str | None,
    typer.Option(
        "-e",
        "--experiment",
        metavar="NAME|FILE",
        help="A bundled experiment or a TOML file. Default: the model file's, else dmts.",
        rich_help_panel=_PANEL,
    ),
]
SettingOption = Annotated[
    str | None,
    typer.Option(
        "--setting",
        metavar="NAME",
        help="One of the experiment's settings. Default: the model file's, else base.",
        rich_help_panel=_PANEL,
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Override one value, e.g. timings.input=80. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
AllowCodeOption = Annotated[
    bool,
    typer.Option(
        "--allow-code",
        help="Run the Python operators that the experiment file names.",
        rich_help_panel=_PANEL,
    ),
]
JobsOption = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        metavar="N",
        help="Processes to use. Default: one for each core.",
        rich_help_panel=RUNNING_PANEL,
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Use the workers of this Dask scheduler.",
        rich_help_panel=RUNNING_PANEL,
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace what is already there.")]
RulesOption = Annotated[
    list[str] | None,
    typer.Option("--rules", metavar="FILE", help="Your own rewrite rules. Repeatable."),
]


@dataclass(frozen=True)
class ExperimentChoice:
    """The experiment options as the user gave them. Those left out follow each model's file."""

    experiment: ExperimentOption = None
    setting: SettingOption = None
    overrides: SetOption = None
    allow_code: AllowCodeOption = False

    @property
    def named(self) -> bool:
        """Whether the user gave an experiment, a setting or an override."""
        return bool(self.experiment or self.setting or self.overrides)

    def load(self, context: Context | None = None) -> Experiment:
        """The chosen experiment. Naming another one drops the context's setting and overrides."""
        context = context or Context()
        has_more = context.label != Context(context.experiment).label
        if self._replaces(context) and has_more and not self.setting:
            say(f"Using {self.experiment}, base, in place of the file's {context.label}.")
        return self._loaded(context)

    def _replaces(self, context: Context) -> bool:
        return bool(self.experiment and not _same_source(self.experiment, context.experiment))

    def _loaded(self, context: Context) -> Experiment:
        kept = Context() if self._replaces(context) else context
        overrides = (*kept.overrides, *(self.overrides or ()))
        source, setting = self.experiment or kept.experiment, self.setting or kept.setting
        chosen = Context(source, setting, overrides, kept.derived)
        return experiment_of(chosen, allow_code=self.allow_code)

    def by_evidence(self, programs: Sequence[Program]) -> ExperimentChoice:
        """These options, made to give the programs the evidence objective and its operators."""
        contexts = dict.fromkeys(program.context or Context() for program in programs)
        if all(self._loaded(one).objective == "evidence" for one in contexts):
            return self
        return replace(self, overrides=[*(self.overrides or ()), "fitness.objective=evidence"])

    def bind(self, programs: Sequence[Program]) -> list[Program]:
        """The programs, each remembering its loaded experiment and checked against it."""
        overridden = {text.partition("=")[0].strip().lower() for text in self.overrides or ()}
        contexts = {c: self.load(c).context for c in dict.fromkeys(p.context for p in programs)}
        bound, groups = [], {context: list[Program]() for context in contexts.values()}
        for program in programs:
            times = tuple(own for own in program.times if f"timings.{own[0]}" not in overridden)
            fitted = tuple(own for own in program.parameters if own[0].lower() not in overridden)
            context = contexts[program.context]
            bound.append(replace(program, context=context, times=times, parameters=fitted))
            groups[contexts[program.context]].append(bound[-1])
        for context, group in groups.items():
            check_operators(group, context.loaded)
        return bound

    def models(self, files: Sequence[str], *, together: bool = False) -> list[Program]:
        """The files' models, bound to their experiments. Bad options are refused even with none."""
        programs = read_files(files)
        if not programs:
            self.load()
        return self.bind(following(programs) if together else programs)

    def one_experiment(self, programs: Sequence[Program]) -> Experiment:
        """The experiment of bound programs, for a command that can work under only one."""
        return shared_experiment(programs) if programs else self.load()


def following(programs: Sequence[Program]) -> list[Program]:
    """Models to be compared. One that names no experiment follows the first that does."""
    named = next((program.context for program in programs if program.context), None)
    return [program.with_context(program.context or named) for program in programs]


def _same_source(given: str, remembered: str) -> bool:
    if remembered.startswith(UNPLACED):
        return Path(given).name == Path(remembered).name
    return realpath(given) == realpath(remembered)


def check_stdin_once(files: Sequence[str]) -> None:
    """Refuse to read standard input twice, which would find it empty the second time."""
    if files.count(STDIN) > 1:
        raise GemsError("standard input can be read only once. Name a file instead of one -.")


def read_files(files: Sequence[str]) -> list[Program]:
    """The models of several files, with the faults of all of them reported together."""
    programs: list[Program] = []
    errors = []
    for file in files:
        try:
            programs += read(file)
        except GemsError as error:
            errors.append(error)
    raise_all(errors)
    return programs


def print_json(data: Any) -> None:
    """Print a command's one JSON document."""
    print(json.dumps(data, allow_nan=False))


def say(message: str) -> None:
    """Print a message that is not part of the result."""
    print(for_terminal(message), file=sys.stderr)


def print_outcome(outcome: Any, as_json: bool) -> None:
    """Print a workflow's summary or its JSON, and where its `report` is."""
    where = f"Open the report: {outcome.report}"
    if as_json:
        print_json(outcome.to_json())
        say(where)
    else:
        print(f"{outcome.summary()}\n\n{where}")
