"""`gems check`: validate an experiment and show what it describes."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError
from gems_lang.experiments import describing
from gems_lang.experiments.obstacles import obstacles
from gems_lang.search.grammar.productions import search_space


def command(
    call: Call,
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="An experiment file or a bundled name.")
    ] = None,
    all_trials: Annotated[
        bool, typer.Option("--all-trials", help="Show every trial, not a few for each condition.")
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Validate an experiment, and show its targets, timeline, trials and operators."""
    choice = call.choice
    if (file is None) == (choice.experiment is None):
        raise GemsError("name one experiment to check, as in: gems check my-task.toml")
    choice = replace(choice, experiment=file or choice.experiment)
    chosen = choice.load()
    others = (
        []
        if choice.setting
        else [replace(choice, setting=one).load() for one in chosen.settings[1:]]
    )
    for one in (chosen, *others):
        search_space(one)
    blocked = obstacles(chosen)
    if as_json:
        trials = [asdict(trial) for trial in chosen.trials]
        return options.print_json(
            describing.outline(chosen) | {"trials": trials, "obstacles": blocked}
        )
    print(
        describing.describe(chosen),
        describing.describe_timeline(chosen),
        describing.describe_trials(chosen, all_trials),
        describing.describe_operators(chosen),
        sep="\n\n",
    )
    checked = ", ".join(one.origin.setting for one in (chosen, *others))
    verdict = "".join(f"{text}\n" for text in blocked) or "No mistakes found. "
    return options.say(f"\n{verdict}Settings checked: {checked}.")
