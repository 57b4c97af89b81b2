"""The options of every command that searches."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from gems_lang.analysis.models import only_experiment
from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.cli.progress import TerminalWatcher
from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.shell import command_line
from gems_lang.runs.options import Options
from gems_lang.runs.request import resumed
from gems_lang.runs.saving.folder import MANIFEST
from gems_lang.runs.session import Interrupted

_INTERRUPTED = 130


def _search(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Search")


def _running(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=options.RUNNING_PANEL)


@dataclass(frozen=True)
class SearchFlags:
    """How the command line spells `Options`."""

    search: Annotated[
        str | None,
        _search(
            "--search",
            "NAME",
            "phased (the papers'), archive or theories. Default: the best for the objective.",
        ),
    ] = None
    population: Annotated[
        int | None, _search("--population", "N", "Models proposed in a generation. Default: 5000.")
    ] = None
    generations: Annotated[
        int | None, _search("--generations", "N", "End a run after N generations. Default: 250.")
    ] = None
    evaluations: Annotated[
        int | None, _search("--evaluations", "N", "End a run after N models proposed.")
    ] = None
    seconds: Annotated[
        float | None, _search("--seconds", "S", "End a run after S seconds of searching.")
    ] = None
    runs: Annotated[int | None, _search("--runs", "N", "Independent runs.")] = None
    seed: Annotated[
        int | None, _search("--seed", "N", "Repeat a search. Default: drawn and recorded.")
    ] = None
    grammar: Annotated[
        str | None, _search("--grammar", "FILE", "Build only what this grammar allows.")
    ] = None
    start: Annotated[
        list[str] | None, _search("--from", "FILE", "Start from these models. Repeatable.")
    ] = None
    evolve_times: Annotated[
        list[str] | None,
        _search(
            "--evolve-times",
            "BOUNDS",
            "Evolve operator times too, within 30% or input=80:120 or stm=20%. Repeatable.",
        ),
    ] = None
    jobs: options.JobsOption = None
    scheduler: options.SchedulerOption = None
    out: Annotated[
        str | None, _running("--out", "DIR", "The results folder. Default: a new one in results/.")
    ] = None
    resume: Annotated[bool, _running("--resume", None, "Go on with the search in --out.")] = False
    force: Annotated[bool, _running("--force", None, "Replace the results in --out.")] = False


class SearchCall(Call):
    """One use of a command that searches."""

    groups = (*Call.groups, SearchFlags)

    @contextmanager
    def searching(
        self, models: Sequence[Program] = (), out: str | None = None
    ) -> Iterator[tuple[Experiment | None, Options]]:
        """A workflow's experiment and keywords. If Ctrl-C stops it, say how to go on.

        `models` are any others whose experiment is the default, and `out` a default folder.
        """
        given, watcher = self.given(SearchFlags), TerminalWatcher()
        files = given.get("start", ())
        given["start"] = options.read_files(files)
        if files and not given["start"]:
            raise GemsError(f"{', '.join(files)} holds no models to start from.")
        if out or not given["resume"]:
            given.setdefault("out", out or self._new_folder())
        keywords = cast(Options, given | {"allow_code": self.choice.allow_code, "watcher": watcher})
        try:
            yield self._experiment(keywords, models or given["start"]), keywords
        except KeyboardInterrupt as stop:
            watcher.ended()
            options.say(self._how_to_go_on(keywords, stop))
            raise typer.Exit(_INTERRUPTED) from None

    def _new_folder(self) -> str:
        return f"results/{time.strftime('%Y-%m-%d-%H%M%S')}-{self.info_name}-{os.urandom(2).hex()}"

    def _experiment(self, keywords: Options, models: Sequence[Program]) -> Experiment | None:
        """The experiment that the options name. None leaves it to the folder or the models."""
        choice, saved, out = self.choice, resumed(keywords), keywords.get("out")
        if saved and (other := saved.data["command"]) != self.info_name:
            raise GemsError(f"{out} holds the results of gems {other}. Resume it with that.")
        if keywords["resume"] and out and not saved:
            options.say(f"{out} holds no search yet, so this one begins there.")
        if not choice.named:
            return None
        if saved:
            origin = saved.origin
            return choice.load(replace(origin, overrides=()) if choice.overrides else origin)
        contexts = dict.fromkeys(model.context for model in models if model.context)
        return only_experiment(map(choice.load, contexts or [None]))

    def _how_to_go_on(self, keywords: Options, stop: KeyboardInterrupt) -> str:
        out = str(keywords.get("out"))
        if not Path(out, MANIFEST).expanduser().exists():
            return "\nStopped before the search began."
        kept = "The search so far is"
        if isinstance(stop, Interrupted):
            found = counted(sum(len(one.models) for one in stop.evolutions), "good model")
            kept = f"The search so far, with {found}, is"
        again = ["gems", str(self.info_name), "--resume", "--out", out]
        for name in ("scheduler", "jobs"):
            again += [f"--{name}", str(keywords.get(name))] if name in keywords else []
        again += ["--allow-code"] * self.choice.allow_code
        return f"\nStopped. {kept} saved in {out}. To go on:\n    {command_line(again)}"
