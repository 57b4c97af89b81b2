"""`gems show`: print models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from gems_lang.cli import options, reading
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError
from gems_lang.language import headers
from gems_lang.language.files import FileStyle, format_models
from gems_lang.language.program import Program


def command(
    call: Call,
    files: options.Files,
    one_line: Annotated[bool, typer.Option("--one-line", help="One model to a line.")] = False,
    calls: Annotated[bool, typer.Option("--calls", help="Call syntax: IF(A, B, C).")] = False,
    words: Annotated[bool, typer.Option("--pseudocode", help="Steps in plain words.")] = False,
    as_json: options.JsonOption = False,
    numbers: reading.ModelsOption = None,
    any_operators: reading.AnyOperatorsOption = False,
) -> None:
    """Print models: indented, on one line, as calls, as JSON or as pseudocode."""
    if one_line + calls + words + as_json > 1:
        raise GemsError("choose only one of --one-line, --calls, --pseudocode and --json.")
    models = reading.models_to_read(call.choice, files, any_operators)
    chosen = reading.numbered(numbers, len(models), "model")
    if words:
        print("\n".join(_in_words(models, chosen)), end="")
    else:
        style: FileStyle = (
            "line" if one_line else "calls" if calls else "json" if as_json else "indented"
        )
        print(format_models([models[index] for index in chosen], style=style), end="")
    if not models:
        options.say("0 models")


def _in_words(models: Sequence[Program], chosen: Sequence[int]) -> Iterator[str]:
    from gems_lang.views.text.pseudocode import pseudocode

    context = None
    for index in chosen:
        model = models[index]
        if model.context != context:
            context = model.context
            yield headers.context_comment(context, None, headers.format_for(*models))
        yield from headers.value_comments(model)
        steps = "".join(f"    {line}\n" for line in pseudocode(model).splitlines())
        yield f"Model {index + 1}\n{steps}"
