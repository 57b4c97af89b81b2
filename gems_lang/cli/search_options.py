"""The options of every command that searches, written once.

@searches
def command(request: Request, experiment: Experiment, as_json: JsonOption = False) -> None:
    evolution = evolve(experiment, request=request)
"""

from __future__ import annotations

import functools
import inspect
import os
import shlex
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import Parameter
from typing import Annotated, Any

import typer

from gems_lang.cli import options
from gems_lang.cli.progress import Reporter
from gems_lang.errors import GemsError
from gems_lang.experiments.model import Experiment
from gems_lang.language.formatting import counted
from gems_lang.runs.folder import MANIFEST
from gems_lang.runs.request import Request, search_request
from gems_lang.runs.session import Interrupted

_SEARCH, _RUNNING = "Search", options.RUNNING_PANEL
_INTERRUPTED = 130
# These are for the person at the keyboard to choose each time, and never for a folder to.
_NEVER_RECALLED = ("as_json", "allow_code")


def _option(name: str, metavar: str | None, panel: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


_SHARED: dict[str, Any] = {
    "search": Annotated[
        str | None,
        _option("--search", "NAME", _SEARCH, "archive (the default), or the papers' phased."),
    ],
    "population": Annotated[
        int | None,
        _option("--population", "N", _SEARCH, "Models proposed in a generation. Default: 5000."),
    ],
    "generations": Annotated[
        int | None,
        _option("--generations", "N", _SEARCH, "End a run after N generations. Default: 250."),
    ],
    "evaluations": Annotated[
        int | None, _option("--evaluations", "N", _SEARCH, "End a run after N models proposed.")
    ],
    "seconds": Annotated[
        float | None, _option("--seconds", "S", _SEARCH, "End a run after S seconds of searching.")
    ],
    "runs": Annotated[int | None, _option("--runs", "N", _SEARCH, "Independent runs.")],
    "seed": Annotated[
        int | None, _option("--seed", "N", _SEARCH, "Repeat a search. Default: drawn and recorded.")
    ],
    "grammar": Annotated[
        str | None, _option("--grammar", "FILE", _SEARCH, "Build only what this grammar allows.")
    ],
    "start": Annotated[
        list[str] | None, _option("--from", "FILE", _SEARCH, "Start from these models. Repeatable.")
    ],
    "evolve_times": Annotated[
        list[str] | None,
        _option(
            "--evolve-times",
            "BOUNDS",
            _SEARCH,
            "Evolve operator times too, within 30% or input=80:120 or stm=20%. Repeatable.",
        ),
    ],
    "jobs": options.JobsOption,
    "scheduler": options.SchedulerOption,
    "out": Annotated[
        str | None,
        _option("--out", "DIR", _RUNNING, "The results folder. Default: a new one in results/."),
    ],
    "resume": Annotated[
        bool | None, _option("--resume", None, _RUNNING, "Go on with the search in --out.")
    ],
    "force": Annotated[
        bool | None, _option("--force", None, _RUNNING, "Replace the results in --out.")
    ],
}


def searches(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the search options, which reach it as `request: Request`.

    A parameter `experiment: Experiment` stands for -e, --setting, --set and --allow-code.
    With --resume, the command's own options are as they were, unless they are given again.
    """
    own = dict(inspect.signature(command, eval_str=True).parameters)
    del own["request"]
    loads = "experiment" in own and own["experiment"].annotation is Experiment
    if loads:
        del own["experiment"]
    added = (options.EXPERIMENT_OPTIONS if loads else {}) | _SHARED
    parameters = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in own.values()] + [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in added.items()
    ]
    name = command.__module__.rpartition(".")[2]

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        request = _request(name, {key: given[key] for key in _SHARED})
        arguments = _arguments(own, given, request)
        kept = {key: value for key, value in arguments.items() if key not in _NEVER_RECALLED}
        request = replace(request, arguments=kept)
        if loads:
            arguments["experiment"] = _experiment(
                request, *(given[key] for key in options.EXPERIMENT_OPTIONS)
            )
        try:
            command(request=request, **arguments)
        except KeyboardInterrupt as stop:
            request.watcher.ended()
            options.say(_how_to_go_on(name, request, stop, given))
            raise typer.Exit(_INTERRUPTED) from None

    return options.with_parameters(wrapper, parameters)


def _request(name: str, given: dict[str, Any]) -> Request:
    files = given.pop("start") or []
    start = options.read_files(files)
    if files and not start:
        raise GemsError(f"{', '.join(files)} holds no models to start from.")
    if given["out"] is None and not given["resume"]:
        given["out"] = f"results/{time.strftime('%Y-%m-%d-%H%M%S')}-{name}-{os.urandom(2).hex()}"
    request = search_request(**given, start=start)
    if request.saved and (other := request.saved.data["command"]) != name:
        raise GemsError(f"{request.out} holds the results of gems {other}. Resume it with that.")
    if given["resume"] and not request.saved:
        options.say(f"{request.out} holds no search yet, so this one begins there.")
    return replace(request, watcher=Reporter())


def _arguments(
    own: Mapping[str, Parameter], given: Mapping[str, Any], request: Request
) -> dict[str, Any]:
    """The command's own options, with those left out taken from a resumed folder."""
    from pydantic import TypeAdapter, ValidationError

    arguments = {name: given[name] for name in own}
    for name, saved in request.arguments.items():
        if name in own and name not in _NEVER_RECALLED and given[name] == own[name].default:
            try:
                arguments[name] = TypeAdapter(own[name].annotation).validate_python(saved)
            except ValidationError:
                raise GemsError(f"the option {name} in {MANIFEST} is damaged.") from None
    return arguments


def _experiment(
    request: Request,
    source: str | None,
    setting: str | None,
    overrides: list[str] | None,
    allow_code: bool,
) -> Experiment:
    choice = options.Choice(source, setting, overrides, bool(allow_code))
    if request.saved:
        if not (source or setting or overrides):
            return request.saved.experiment(allow_code=choice.allow_code)
        origin = request.saved.origin
        return choice.load(replace(origin, overrides=()) if overrides else origin)
    contexts = dict.fromkeys(program.context for program in request.start if program.context)
    chosen = {one.origin: one for one in map(choice.load, contexts or [None])}
    if len(chosen) > 1:
        raise GemsError(
            "the starting models belong to different settings. Choose one with -e and --setting."
        )
    return chosen.popitem()[1]


def _how_to_go_on(
    name: str, request: Request, stop: KeyboardInterrupt, given: Mapping[str, Any]
) -> str:
    if request.out is None or not (request.out / MANIFEST).exists():
        return "\nStopped before the search began."
    kept = "The search so far is"
    if isinstance(stop, Interrupted):
        found = counted(sum(len(one.models) for one in stop.evolutions), "good model")
        kept = f"The search so far, with {found}, is"
    again = ["gems", name, "--resume", "--out", str(request.out)]
    again += ["--scheduler", request.scheduler] if request.scheduler else []
    again += ["--jobs", str(request.jobs)] if request.jobs else []
    again += ["--allow-code"] if given.get("allow_code") else []
    return f"\nStopped. {kept} saved in {request.out}. To go on:\n    {shlex.join(again)}"
