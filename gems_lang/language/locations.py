"""How a model file points to its experiment's file without telling where the user keeps things."""

from __future__ import annotations

import os
from pathlib import Path

from gems_lang.plumbing.text import File

UNPLACED = ".../"
"""Starts a path from the working directory of a command that printed its models, and so could not
know where they would be saved."""


def is_path(experiment: str) -> bool:
    """Whether a context's experiment is a file, and not the name of a bundled one."""
    return experiment.lower().endswith(".toml") or "/" in experiment or os.sep in experiment


def written_path(experiment: str, folder: File | None) -> str:
    """An experiment as a file in a folder names it. With no folder, the file is being printed."""
    if not is_path(experiment) or experiment.startswith(UNPLACED):
        return experiment
    path, start, home = (
        Path(os.path.realpath(one))
        for one in (experiment, folder or "", os.path.expanduser("~"))  # noqa: PTH111
    )
    if path.is_relative_to(home) and not start.is_relative_to(home):
        return f"~/{path.relative_to(home).as_posix()}"
    if path.anchor != start.anchor:
        return path.as_posix()
    relative = Path(os.path.relpath(path, start)).as_posix()
    if folder is None:
        return UNPLACED + relative
    return relative if is_path(relative) and relative[0] != "~" else f"./{relative}"


def found_path(experiment: str, folder: Path | None) -> str:
    """The experiment that a file in a folder names. An unplaced one stays so if it is in doubt."""
    if not is_path(experiment):
        return experiment
    folder = folder or Path()
    if not experiment.startswith(UNPLACED):
        return os.path.realpath(folder / os.path.expanduser(experiment))  # noqa: PTH111
    for starts in [(folder, Path()), *zip(folder.parents)]:
        paths = {os.path.realpath(start / experiment.removeprefix(UNPLACED)) for start in starts}
        if found := list(filter(os.path.isfile, paths)):
            return found[0] if len(found) == 1 else experiment
    return experiment
