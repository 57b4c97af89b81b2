"""What the commands that only read models share: foreign operators, and choosing by number."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.errors import GemsError
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import counted

AnyOperatorsOption = Annotated[
    bool,
    typer.Option(
        "--any-operators",
        help="Accept operators that the experiment lacks, such as another system's.",
    ),
]
ModelsOption = Annotated[
    list[int] | None,
    typer.Option("--model", metavar="N", help="Only this model, counted from 1. Repeatable."),
]


def models_to_read(
    choice: options.ExperimentChoice, files: Sequence[str], any_operators: bool
) -> list[Program]:
    """The files' models. One that names no experiment gains one only from the user's options."""
    models = options.read_files(files)
    if choice.named and not models:
        choice.load()
    if not any_operators:
        bound = _bound(choice, models)
        return [
            new if choice.named or old.context else old
            for old, new in zip(models, bound, strict=True)
        ]
    if not choice.named:
        return models
    contexts = {old: choice.load(old).context for old in {model.context for model in models}}
    return [model.with_context(contexts[model.context]) for model in models]


def _bound(choice: options.ExperimentChoice, models: Sequence[Program]) -> list[Program]:
    try:
        return choice.bind(models)
    except GemsError as error:
        if "unknown operator" not in str(error):
            raise
        raise GemsError(f"{error}\nFor another system's operators, pass --any-operators.") from None


def numbered(numbers: Sequence[int] | None, count: int, noun: str) -> list[int]:
    """The indices of the things that the user chose by counting from 1; by default, all."""
    if not numbers:
        return list(range(count))
    for number in numbers:
        if not 1 <= number <= count:
            there = "is" if count == 1 else "are"
            raise GemsError(
                f"there is no {noun} {number}: there {there} {counted(count, noun)}, from 1."
            )
    return [number - 1 for number in numbers]
