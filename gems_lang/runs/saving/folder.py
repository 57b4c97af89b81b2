"""A results folder, which one command at a time writes, a whole file at a time."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.loading.upgrading import COPY
from gems_lang.plumbing.saving import patiently, replace_whole

MANIFEST = "manifest.json"
_LOCK = ".lock"
_LEDGER = ".files"
_DRAFT = ".gems-draft"
# In the ledger, this says that the list was rebuilt, and so may lack figures and tables.
_REBUILT = "*"


class Folder:
    """A locked folder. It lists the files that it writes, and never changes any other."""

    def __init__(self, path: Path) -> None:
        self.path, ledger = path, path / _LEDGER
        is_plain = ledger.is_file() and not ledger.is_symlink()
        listed = ledger.read_text("utf-8", "replace").splitlines() if is_plain else []
        self._own, self._has_ledger = set(listed), MANIFEST in listed
        if self._has_ledger:
            return
        # A copy of a results folder may lack its hidden files.
        try:
            self._own |= {_REBUILT, *self._results(json.loads((path / MANIFEST).read_bytes()))}
        except (OSError, ValueError, LookupError, TypeError, RecursionError, NotImplementedError):
            if os.path.lexists(ledger):
                raise _in_the_way(ledger, "or choose another --out") from None

    def _results(self, manifest: Mapping[str, Any]) -> Iterator[str]:
        """The files here that have the names of a manifest's results."""
        analysed = manifest["command"] != "evolve"
        names = [MANIFEST, *["report.html"] * analysed]
        for arm in manifest["arms"]:
            own = ["models.gems", "history.csv", COPY, *["simplified.gems"] * analysed]
            own += ["ladder.gems", "chosen.gems"] * (arm["options"]["search"] == "theories")
            names += [arm["folder"] + name for name in own]
            digits = "[0-9]" * len(str(arm["runs"]))
            for suffix in ("json", "npz"):
                for file in self.path.glob(f"{arm['folder']}runs/{digits}.{suffix}"):
                    if 1 <= int(file.stem) <= arm["runs"]:
                        names.append(f"{arm['folder']}runs/{file.name}")
        for name in names:
            yield from (file.relative_to(self.path).as_posix() for file in self.path.glob(name))

    def check_free(self, manifest: Mapping[str, Any], force: bool) -> None:
        """Refuse a search that would replace the user's own files, or results without `force`."""
        # The copies of the experiment come before the manifest, and are no result without it.
        earlier = (name for name in self._own if not name.endswith(".toml"))
        if not force and any(os.path.lexists(self.path / name) for name in earlier):
            raise GemsError(
                "this folder already holds results. Pass --resume to go on with them, --force to "
                "replace them, or another --out.",
                Place(str(self.path)),
            )
        for name in self._results(manifest):
            if not self._may_replace(name):
                raise _in_the_way(self.path / name, "or choose another --out")

    def clear(self) -> None:
        """Remove the earlier results, and leave the user's other files."""
        self._note(MANIFEST)
        # Without its manifest, a half-cleared folder cannot pass for a study to resume.
        for name in (MANIFEST, *self._own - {_REBUILT}):
            self.remove(name)
        for name in sorted(self._own, reverse=True):
            for parent in Path(name).parents[:-1]:
                with suppress(OSError, GemsError):
                    self._inside(str(parent)).rmdir()
        self._own, self._has_ledger = self._own & {_REBUILT}, False

    def remove(self, name: str) -> None:
        """Remove a file, if it is there and is one of the results."""
        if name in self._own:
            with _writing(self.path / name):
                patiently(self._inside(name).unlink, missing_ok=True)

    def write(self, name: str, data: bytes) -> Path:
        """Write a file. Whatever happens, it holds either its old content or all of the new."""
        target = self._inside(name)
        if os.path.lexists(target) and not self._may_replace(name):
            raise _in_the_way(target, "and go on with --resume")
        self._note(name)
        with _writing(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_whole(target, data, self.path / _DRAFT)
        return target

    def _may_replace(self, name: str) -> bool:
        return name in self._own or (_REBUILT in self._own and "runs" not in Path(name).parts)

    def _note(self, name: str) -> None:
        ledger = self.path / _LEDGER
        with _writing(ledger):
            if not self._has_ledger:
                lines = "".join(f"{one}\n" for one in sorted({*self._own, MANIFEST, name}))
                replace_whole(ledger, lines.encode(), self.path / _DRAFT)
            elif name not in self._own:
                with patiently(ledger.open, "a", encoding="utf-8") as file:
                    file.write(f"{name}\n")
        self._own.add(name)
        self._has_ledger = True

    def _inside(self, name: str) -> Path:
        target = self.path / name
        if not target.parent.resolve().is_relative_to(self.path.resolve()):
            raise GemsError(f"{name} lies outside the results folder.", Place(str(self.path)))
        return target


def _in_the_way(path: Path, advice: str) -> GemsError:
    cause = f"gems did not write this file, so it is left alone. Move it, {advice}."
    return GemsError(cause, Place(str(path)))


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
def locked_folder(path: Path) -> Iterator[Folder]:
    """Make a folder if need be, and hold it. The system frees the lock however the process ends."""
    from filelock import FileLock, Timeout

    file = path / _LOCK
    lock = FileLock(file, timeout=0)
    try:
        # Locking empties the file.
        if file.is_symlink() or (file.exists() and file.stat().st_size):
            raise _in_the_way(file, "or choose another --out")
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
        yield Folder(path)
    finally:
        lock.release()
