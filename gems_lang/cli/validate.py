"""`gems validate`: discover on part of the data, and score on the rest."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from gems_lang.cli import options
from gems_lang.cli.search_options import SearchCall
from gems_lang.workflows.steps.saved_validation import VALIDATION
from gems_lang.workflows.validate import validate


def command(
    call: SearchCall,
    results: Annotated[
        str | None,
        typer.Argument(
            metavar="[DIR]", help="A folder of gems discover, whose report then shows the outcome."
        ),
    ] = None,
    hold_out: Annotated[
        str | None,
        typer.Option(
            metavar="WHAT",
            help="participants, conditions or trials. Default: the first with several.",
        ),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(metavar="N", help="Parts to hold out in turn. Default: 5, or 6 conditions."),
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Test whether discovered models predict held-out data. Each fold has its own search."""
    with call.searching(out=results and str(Path(results, VALIDATION))) as (experiment, keywords):
        unit = cast(Any, hold_out)
        validation = validate(experiment, hold_out=unit, folds=folds, results=results, **keywords)
    options.print_outcome(validation, as_json)
