"""`gems draw`: save models as trees."""

from __future__ import annotations

from typing import Annotated

import typer

from gems_lang.cli import options, reading
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.saving import output_format
from gems_lang.views.trees.drawing import FORMATS, TreeLayout, check_drawable, draw


def command(
    call: Call,
    files: options.Files,
    out: Annotated[
        str, typer.Option("--out", metavar="PATH", help="An .svg, .png, .pdf or .dot file.")
    ],
    mark: Annotated[bool, typer.Option("--mark", help="Mark dead and masked nodes.")] = False,
    simplified: Annotated[
        bool, typer.Option("--simplified", help="Draw each model beside its simplified form.")
    ] = False,
    after: Annotated[
        str | None,
        typer.Option("--after", metavar="FILE", help="Draw this file's models beside them."),
    ] = None,
    layout: Annotated[
        TreeLayout, typer.Option("--layout", help="Left to right, or top-down by Graphviz.")
    ] = "built-in",
    numbers: reading.ModelsOption = None,
    any_operators: reading.AnyOperatorsOption = False,
    force: options.ForceOption = False,
) -> None:
    """Draw models as trees, coloured by kind of operator."""
    if simplified and after:
        raise GemsError("choose only one of --simplified and --after.")
    kind = output_format(out, FORMATS, force=force)
    models = reading.models_to_read(call.choice, files, any_operators)
    chosen = reading.numbered(numbers, len(models), "model")
    drawn = [models[index] for index in chosen]
    check_drawable(drawn, kind, layout)
    beside: list[Program] | None = None
    if simplified:
        from gems_lang.rewriting.simplify import simplify

        beside = [simplify(model) for model in drawn]
    elif after:
        others = reading.models_to_read(call.choice, [after], any_operators)
        if len(others) != len(models):
            raise GemsError(
                f"{after} has {counted(len(others), 'model')}, and --after needs {len(models):,}: "
                "one for each. `gems simplify --keep-duplicates` writes such a file."
            )
        beside = [others[index] for index in chosen]
    captions = [f"Model {index + 1}" for index in chosen]
    draw(drawn, out, mark=mark, after=beside, captions=captions, layout=layout, force=force)
    options.say(f"Drew {counted(len(drawn), 'model')} in {out}")
