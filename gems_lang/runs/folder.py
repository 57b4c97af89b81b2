"""A results folder, which one command at a time writes, a whole file at a time."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gems_lang.errors import GemsError, Place
from gems_lang.language.saving import replace_whole

MANIFEST = "manifest.json"
_LOCK = ".lock"
_LEDGER = ".files"
_DRAFT = ".draft"
_RESULTS = (
    MANIFEST, "models.gems", "simplified.gems", "history.csv", "report.html",
    "runs/[0-9]*.json", "runs/[0-9]*.npz", "arms/*/runs/[0-9]*.json", "arms/*/runs/[0-9]*.npz",
    "arms/*/models.gems", "arms/*/history.csv",
)  # fmt: skip


class Folder:
    """A locked folder. It lists the files that it writes, and replaces others only with `force`."""

    def __init__(self, path: Path, force: bool) -> None:
        ledger = path / _LEDGER
        # A copy of a results folder may lack its hidden files.
        self.path, self._force = path, force or ((path / MANIFEST).exists() and not ledger.exists())
        listed = ledger.read_text("utf-8", "replace").splitlines() if ledger.is_file() else []
        self._own = set(listed)

    def check_unused(self) -> None:
        """Refuse a folder that holds results."""
        for name in _RESULTS:
            if found := next(self.path.glob(name), None):
                go_on = "--resume to go on with them, " if name == MANIFEST else ""
                raise GemsError(
                    f"this folder already holds results ({found.name}). Pass {go_on}--force to "
                    "replace them, or another --out.",
                    Place(str(self.path)),
                )

    def clear(self) -> None:
        """Remove the earlier results, and leave the user's other files."""
        # Without its manifest, a half-cleared folder cannot pass for a study to resume.
        found = (path for pattern in _RESULTS for path in self.path.glob(pattern))
        self._own |= {path.relative_to(self.path).as_posix() for path in found}
        for name in (MANIFEST, *self._own):
            self.remove(name)
        for name in sorted(self._own, reverse=True):
            for parent in Path(name).parents[:-1]:
                with suppress(OSError, GemsError):
                    self._inside(str(parent)).rmdir()
        self.remove(_LEDGER)
        self._own.clear()

    def remove(self, name: str) -> None:
        with _writing(self.path / name):
            self._inside(name).unlink(missing_ok=True)

    def write(self, name: str, data: bytes) -> Path:
        """Write a file. Whatever happens, it holds either its old content or all of the new."""
        target = self._inside(name)
        with _writing(target):
            self._claim(name, target)
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_whole(target, data, self.path / _DRAFT)
        return target

    def _claim(self, name: str, target: Path) -> None:
        if name in self._own:
            return
        if os.path.lexists(target) and not self._force:
            raise GemsError(
                "this file is not one of the results, so it is left alone. Move it, and go on "
                "with --resume.",
                Place(str(target)),
            )
        with (self.path / _LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write(f"{name}\n")
        self._own.add(name)

    def _inside(self, name: str) -> Path:
        target = self.path / name
        if not target.parent.resolve().is_relative_to(self.path.resolve()):
            raise GemsError(f"{name} lies outside the results folder.", Place(str(self.path)))
        return target


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GemsError(
            f"cannot write here: {error.strerror or error}. Anything saved earlier is intact; "
            "once this is put right, --resume goes on from it.",
            Place(str(path)),
        ) from None


@contextmanager
def locked_folder(path: Path, force: bool = False) -> Iterator[Folder]:
    """Make a folder if need be, and hold it. The system frees the lock however the process ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(path / _LOCK, timeout=0)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        cause = "another gems command is writing this folder. Let it end, or choose another --out."
        raise GemsError(cause, Place(str(path))) from None
    except FileExistsError:
        raise GemsError("this is a file; name a folder.", Place(str(path))) from None
    except OSError as error:
        raise GemsError(f"cannot write a folder here: {error.strerror}", Place(str(path))) from None
    try:
        yield Folder(path, force)
    finally:
        lock.release()
