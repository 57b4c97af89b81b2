"""`gems run`: score models."""

from __future__ import annotations

from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError
from gems_lang.language.files import format_models
from gems_lang.scoring.scores import score_each
from gems_lang.views.text.scoring import score_lines


def command(
    call: Call,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="Model files; - is standard input."),
    ] = None,
    stream: Annotated[
        bool,
        typer.Option("--stream", help="Answer each line of standard input with a line of JSON."),
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Score models against the human data."""
    if stream:
        from gems_lang.cli.stream import serve

        if files not in (None, [], ["-"]):
            raise GemsError("--stream reads standard input, so it takes no files.")
        return serve(call.choice)
    if not files:
        raise GemsError("name a model file to score, or - for standard input.")
    models = call.choice.models(files)
    scores = score_each(models)
    if as_json:
        return options.print_json([score.to_json() for score in scores])
    print(format_models(models, notes=["\n".join(score_lines(score)) for score in scores]), end="")
    if not models:
        options.say("0 models")
    return None
