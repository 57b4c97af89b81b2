"""`gems predict`: score models on new conditions or new data."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

import typer

from gems_lang.cli import options, reading
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError
from gems_lang.plumbing.saving import output_format, save_text
from gems_lang.workflows.predict import predict


def command(
    call: Call,
    files: options.Files,
    data: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Score against these trials, in place of the present data."
        ),
    ] = None,
    out: Annotated[
        str | None,
        typer.Option(metavar="FILE.csv", help="Save a row for each kind of trial; - prints them."),
    ] = None,
    numbers: reading.ModelsOption = None,
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Score models on new conditions or data, and export their trials as a tidy CSV file."""
    if out == "-" and as_json:
        raise GemsError("give --json or --out -, not both: each prints the result.")
    if out not in (None, "-"):
        output_format(out, ["csv"], force=force)
    models = call.choice.models(files, together=True)
    chosen = [models[index] for index in reading.numbered(numbers, len(models), "model")]
    prediction = predict(chosen, call.choice.one_experiment(chosen), data=data)
    prediction = replace(prediction, numbers=tuple(numbers or prediction.numbers))
    if out == "-":
        return print(prediction.table().to_csv(), end="")
    if out is not None:
        table = prediction.table()
        save_text(table.to_csv(), out, force=force)
        options.say(f"Saved {len(table.rows):,} rows in {out}.")
    return options.print_json(prediction.to_json()) if as_json else print(prediction.summary())
