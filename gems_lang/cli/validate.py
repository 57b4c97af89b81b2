"""`gems validate`: discover on part of the data, and score on the rest."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Annotated, Any

import typer

from gems_lang.cli import options
from gems_lang.cli.assessing import chosen_experiment
from gems_lang.cli.report import print_outcome
from gems_lang.cli.search_options import searches
from gems_lang.runs.folder import MANIFEST
from gems_lang.runs.request import Request
from gems_lang.workflows.saved_validation import VALIDATION
from gems_lang.workflows.validate import validate


@searches
@options.chooses
def _command(
    request: Request,
    choice: options.Choice,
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
    """Test whether discovered models predict held-out data. Each fold gets 100 generations."""
    chosen = chosen_experiment(request, choice, [one.context for one in request.start])
    # A results folder may have been moved with its validation inside it.
    if request.saved and request.out and request.saved.data["parameters"].get("validates"):
        around = request.out.resolve().parent
        results = str(around) if (around / MANIFEST).exists() else None
    validation = validate(
        chosen,
        hold_out=hold_out,
        folds=folds,
        results=results,
        allow_code=choice.allow_code,
        request=request,
    )
    print_outcome(validation, as_json)


@functools.wraps(_command)
def command(**given: Any) -> None:
    if given["results"] and given["out"] is None:
        given["out"] = str(Path(given["results"], VALIDATION))
    _command(**given)
