"""`gems individuals`: one fit for each participant."""

from __future__ import annotations

from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.cli.search_options import SearchCall
from gems_lang.workflows.individuals import individuals


def command(
    call: SearchCall,
    participants: Annotated[
        list[str] | None,
        typer.Option("--participant", metavar="NAME", help="Only this participant. Repeatable."),
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show who is fitted by which mechanism, and who by none."""
    with call.searching() as (experiment, keywords):
        options.print_outcome(
            individuals(experiment, participants=participants, **keywords), as_json
        )
