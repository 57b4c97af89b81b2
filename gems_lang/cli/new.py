"""`gems new`: start an experiment file."""

from __future__ import annotations

from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.experiments.loading.starting import starter_text
from gems_lang.language.saving import output_format, save_text
from gems_lang.language.shell import command_line


def command(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="The TOML file to write; - is standard output.")
    ],
    experiment: Annotated[
        str | None,
        typer.Option(
            "-e", "--experiment", metavar="NAME", help="Start from a copy of a bundled experiment."
        ),
    ] = None,
    force: options.ForceOption = False,
) -> None:
    """Write a commented experiment file to start from."""
    text = starter_text(experiment)
    if file == "-":
        print(text, end="")
        return
    output_format(file, ("toml",), force=force)
    save_text(text, file, force=force)
    options.say(f"Wrote {file}. Edit it, then run: gems check {command_line([file])}")
