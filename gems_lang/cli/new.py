"""`gems new`: start an experiment file."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.errors import GemsError
from gems_lang.experiments.loading.starting import open_points, starter_text
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.saving import output_format, save_text
from gems_lang.plumbing.shell import command_line


def command(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="The TOML file to write; - is standard output.")
    ],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    data: Annotated[
        list[str] | None,
        typer.Option("--data", metavar="FILE…", help="Draft the file from these data files."),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option("--columns", metavar="A,B,…", help="Name the columns of data with no header."),
    ] = None,
    sheet: Annotated[
        str | None, typer.Option("--sheet", metavar="NAME", help="The workbook's sheet of trials.")
    ] = None,
    experiment: Annotated[
        str | None,
        typer.Option(
            "-e", "--experiment", metavar="NAME", help="Start from a copy of a bundled experiment."
        ),
    ] = None,
    force: options.ForceOption = False,
) -> None:
    """Write a commented experiment file to start from, or draft one from your data."""
    if data and experiment:
        raise GemsError("start either from --data or from a bundled experiment, not both")
    if not data and (more or columns or sheet):
        raise GemsError("name the data after --data, as in: gems new task.toml --data results.csv")
    if file != "-":
        output_format(file, ("toml",), force=force)
    if data:
        from gems_lang.experiments.loading.drafting import draft

        names = [name.strip() for name in columns.split(",")] if columns else None
        text = draft([*data, *(more or [])], Path(file).parent, names, sheet)
    else:
        text = starter_text(experiment)
    if file == "-":
        print(text, end="")
        return
    save_text(text, file, force=force)
    step = f"Settle its {counted(len(open_points(text)), 'TODO')}" if data else "Edit it"
    options.say(f"Wrote {file}. {step}, then run: gems check {command_line([file])}")
