"""Options that many commands share. A command gets them by taking `call: Call`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, get_type_hints

import typer
from typer.core import TyperCommand

from gems_lang.cli.options import ExperimentChoice
from gems_lang.plumbing.shell import expanded


class Call(typer.Context):
    """One use of a command that takes -e, --setting, --set and --allow-code.

    Typer reads each of `groups` as it does a command, and the command takes all their options.
    """

    groups: ClassVar[tuple[Callable[..., Any], ...]] = (ExperimentChoice,)

    def given(self, group: Callable[..., Any]) -> dict[str, Any]:
        """The options of a group that the user gave."""
        values = {name: self.params[name] for name in get_type_hints(group)}
        return {name: value for name, value in values.items() if value not in (None, (), [])}

    @cached_property
    def choice(self) -> ExperimentChoice:
        return ExperimentChoice(**self.given(ExperimentChoice))


class Command(TyperCommand):
    """A command with the shared options that its `Call` stands for."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        own, names = self.callback, [param.name for param in self.params]
        if own and (kind := get_type_hints(own).get("call")):
            self.context_class = kind
            self.params += [param for group in kind.groups for param in _params(group)]
            self.callback = lambda **values: own(**{name: values[name] for name in names})

    def invoke(self, ctx: Any) -> Any:
        # The shells of Windows leave *.gems for the program to expand.
        for param in self.params:
            if param.metavar == "FILE" and isinstance(
                names := ctx.params[param.name], list | tuple
            ):
                ctx.params[param.name] = expanded(names)
        return super().invoke(ctx)


def _params(group: Callable[..., Any]) -> list[Any]:
    app = typer.Typer(add_completion=False)
    app.command()(group)
    return typer.main.get_command(app).params
