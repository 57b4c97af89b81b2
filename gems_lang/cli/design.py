"""`gems design`: the most telling next experiment."""

from __future__ import annotations

from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.plumbing.saving import output_format, save_text
from gems_lang.workflows.design import design


def command(
    call: Call,
    files: options.Files,
    offers: Annotated[
        list[str] | None,
        typer.Option(
            "--offer",
            metavar="KEY=VALUES|FILE",
            help="Conditions that you could run: size=7,8 or deadline=500,800 or a TOML file. "
            "Repeatable.",
        ),
    ] = None,
    all_strategies: Annotated[
        bool, typer.Option("--all", help="Compare every strategy, not only those that survive.")
    ] = False,
    out: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Also save a report (.html) or the predictions (.csv)."),
    ] = None,
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Rank the conditions that you could run next by how much the strategies disagree on them."""
    kind = out and output_format(out, ["html", "csv"], force=force)
    models = call.choice.models(files, together=True)
    own = call.choice.one_experiment(models)
    result = design(
        models, offers or [], own, all_strategies=all_strategies, allow_code=call.choice.allow_code
    )
    if out:
        text = result.html if kind == "html" else result.table().to_csv()
        save_text(text, out, force=force)
        options.say(f"Saved {out}.")
    if as_json:
        return options.print_json(result.to_json())
    return print(result.summary())
