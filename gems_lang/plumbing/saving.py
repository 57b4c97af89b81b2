"""Write users' files: never over an old one unasked, and then only with a complete new one."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from gems_lang.errors import GemsError, Place
from gems_lang.plumbing.text import File

Done = TypeVar("Done")

_PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, 1, 1, 2)
_TAKEN = "this already exists. Choose another name, or pass --force (in Python, force=True)."


def output_format(path: File, formats: Sequence[str], *, force: bool = False) -> str:
    """The format that a path's suffix names. Refuses another suffix, or a path that is taken."""
    kind, place = Path(path).suffix.lower().removeprefix("."), Place(os.fspath(path))
    if kind not in formats:
        endings = ", ".join(f".{name}" for name in formats)
        raise GemsError(f"the name must end in one of {endings}, which chooses the format.", place)
    if os.path.lexists(path) and not force:
        raise GemsError(_TAKEN, place)
    return kind


def save_text(text: str, path: File, *, force: bool = False) -> None:
    """Write a file in UTF-8, and its folders."""
    save_bytes(text.encode(errors="backslashreplace"), path, force=force)


def save_bytes(data: bytes, path: File, *, force: bool = False) -> None:
    """Write a file, and its folders. With `force`, an old one is replaced by a complete one."""
    target, place = Path(os.path.realpath(path)), Place(os.fspath(path))
    if os.path.lexists(target) and not force:
        raise GemsError(_TAKEN, place)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            _create(target, data)
        elif target.is_file():
            replace_whole(target, data, target.with_name(f".{os.urandom(8).hex()}.draft"))
        else:
            # A device or a pipe is written to, never replaced.
            target.write_bytes(data)
    except OSError as error:
        raise GemsError(f"cannot write this file: {error.strerror}.", place) from None


def replace_whole(target: Path, data: bytes, draft: Path) -> None:
    """Write by way of a draft, so that the target holds its old content or all of the new."""
    patiently(draft.unlink, missing_ok=True)
    try:
        _create(draft, data)
        with suppress(OSError):
            # A private file stays private.
            draft.chmod(target.stat().st_mode | stat.S_IWUSR)
        patiently(draft.replace, target)
    finally:
        patiently(draft.unlink, missing_ok=True)


def patiently(action: Callable[..., Done], *arguments: Any, **keywords: Any) -> Done:
    """Change a file. Windows refuses while a virus scanner or a backup has it open, so retry."""
    for pause in _PAUSES:
        try:
            return action(*arguments, **keywords)
        except PermissionError:
            time.sleep(pause)
    return action(*arguments, **keywords)


def _create(path: Path, data: bytes) -> None:
    """Write a new file through to the disk, or leave none."""
    file = path.open("xb")
    try:
        with file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        path.unlink()
        raise
