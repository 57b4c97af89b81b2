"""`gems check`: validate an experiment and show what it describes."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError
from gems_lang.experiments import describing
from gems_lang.experiments.loading.layers import find_file, text_of
from gems_lang.experiments.loading.starting import open_points
from gems_lang.experiments.operators.obstacles import obstacles
from gems_lang.search.grammar.productions import search_space


def command(
    call: Call,
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="An experiment file or a bundled name.")
    ] = None,
    all_trials: Annotated[
        bool, typer.Option("--all-trials", help="Show every trial and participant, not a few.")
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Validate an experiment, and show its human data, timeline, trials and operators."""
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
    points = open_points(text_of(find_file(chosen.origin.experiment)))
    if as_json:
        from gems_lang.experiments.people.overview import tallies

        by_condition, by_person = ([asdict(one) for one in own] for own in tallies(chosen))
        return options.print_json(
            describing.outline(chosen)
            | {"trials": [asdict(trial) for trial in chosen.trials]}
            | {"by_condition": by_condition, "by_participant": by_person}
            | {"obstacles": blocked, "to_do": points}
        )
    parts = (
        describing.describe(chosen),
        describing.describe_people(chosen, all_trials),
        describing.describe_timeline(chosen),
        describing.describe_trials(chosen, all_trials),
        describing.describe_operators(chosen),
    )
    print(*filter(None, parts), sep="\n\n")
    checked = ", ".join(one.origin.setting for one in (chosen, *others))
    to_do = [f"To do, at {point}" for point in points]
    verdict = "".join(f"{text}\n" for text in (*blocked, *to_do)) or "No mistakes found. "
    return options.say(f"\n{verdict}Settings checked: {checked}.")
