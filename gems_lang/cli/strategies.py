"""`gems strategies`: group models by how they decide."""

from __future__ import annotations

from typing import Annotated

import typer

from gems_lang.analysis.strategy.groups import strategies
from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.views.text.strategies import strategy_lines


def command(
    call: Call,
    files: options.Files,
    words: Annotated[
        bool, typer.Option("--pseudocode", help="Show each clearest model in plain words.")
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Group models by strategy, and describe each strategy in words."""
    groups = strategies(call.choice.models(files))
    if as_json:
        return options.print_json(groups.to_json())
    return print(*strategy_lines(groups, words), sep="\n")
