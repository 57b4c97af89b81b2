"""The entry point. It imports only the command that is asked for, so that small jobs start fast."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from typing import Annotated, Any, TextIO

import typer
from typer.core import TyperGroup

from gems_lang import __version__
from gems_lang.cli.call import Command
from gems_lang.cli.options import say
from gems_lang.errors import GemsError, for_terminal
from gems_lang.machine.backends.backend import BEFORE_COMPILING

_YOUNG_OBJECTS = 1_000_000
_PANELS = {
    "Find models": ("discover", "evolve", "study", "report"),
    "Read models": (
        "run", "show", "trace", "simplify", "equal", "strategies", "cluster", "draw", "timing"
    ),
    "Test models": ("fit", "simulate", "validate", "predict", "recover", "individuals", "design"),
    "Describe an experiment": ("list", "new", "check"),
}  # fmt: skip


class _BareFlags:
    """Help that names no type beside an option that takes no value."""

    def get_params(self, ctx: Any) -> Any:
        params = super().get_params(ctx)  # type: ignore[misc]
        for param in params:
            if getattr(param, "is_flag", False):
                param.metavar = ""
        return params


class _SafeOutput:
    """A text stream that spells out control codes, which names in users' files can hold."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(for_terminal(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Command(_BareFlags, Command):
    def invoke(self, ctx: Any) -> Any:
        with redirect_stdout(sys.stdout and _SafeOutput(sys.stdout)):
            return super().invoke(ctx)


class _Group(_BareFlags, TyperGroup):
    pass


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gems {__version__}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Evolve, simplify and compare cognitive models. Start with: gems discover"""


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """The command line, with the command that the arguments name or else with all of them."""
    app = typer.Typer(
        cls=_Group,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_top)
    panels = {name: panel for panel, names in _PANELS.items() for name in names}
    for name in [name for name in arguments[:1] if name in panels] or panels:
        command = import_module(f"gems_lang.cli.{name}").command
        app.command(name, cls=_Command, rich_help_panel=panels[name])(command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `gems`. Bad input ends with its message and exit status 2."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # The matrices here are small, and idle BLAS threads only slow start-up and worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Programs make no reference cycles, and the collector would walk them all again and again.
    gc.set_threshold(_YOUNG_OBJECTS)
    # Its last walk, as Python ends, would take longer than many a command.
    atexit.register(gc.freeze)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.stderr and sys.stderr.isatty():
        BEFORE_COMPILING[:] = [
            partial(say, "Compiling. This takes up to a minute, and happens once.")
        ]
    try:
        build_app(arguments)(list(arguments), prog_name="gems")
    except GemsError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
