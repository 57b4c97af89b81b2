"""`gems study`: several settings, several runs each, compared."""

from __future__ import annotations

from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.cli.search_options import SearchCall
from gems_lang.workflows.study import study


def command(
    call: SearchCall,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--settings",
            metavar="NAME[:RUNS],...",
            help="The settings to compare, e.g. base:5,timings-1. Default: all.",
        ),
    ] = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(
            "--sweep",
            metavar="KEY=VALUE,...",
            help="Values to try, e.g. timings.stm=30,50,70. Repeat it to cross several keys.",
        ),
    ] = None,
    rules: options.RulesOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Compare the models of several settings, as in the diversity paper.

    Under the papers' fitness, the first setting gets five runs and the others one; each value of
    a sweep gets three. Under evidence, each gets one.
    """
    with call.searching() as (experiment, keywords):
        made = study(experiment, settings=settings, sweep=sweep, rules=rules, **keywords)
    options.print_outcome(made, as_json)
