"""Keeps Numba from running cached code that is stale or damaged.

Numba notices a change only in the file of the function that it was given, and it hands a cached
file to LLVM unchecked, which ends the process if the file is damaged.
"""

from __future__ import annotations

import hashlib
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_CONSTANTS = (int, float, str, tuple, frozenset)
_WORD = re.compile(r"\w+")


def digest(function: Callable[..., Any], kernels: Mapping[Any, object], options: object) -> str:
    """A hash of a kernel's code, of every kernel and constant that it reaches, and of options."""
    parts, reached = [options], [function]
    for current in reached:
        # Cached code imports the module of each kernel in it, so one that has moved must not load.
        parts += [current.__module__, kernels.get(current)]
        parts += [current.__defaults__, _instructions(current.__code__)]
        parts += _tuples_named(current.__annotations__, current.__globals__)
        for value in _named_values(current):
            if isinstance(value, _CONSTANTS):
                parts.append(value)
            elif callable(value) and value in kernels:
                reached += [] if value in reached else [value]
                parts.append(reached.index(value))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def _instructions(code: CodeType) -> tuple[object, ...]:
    constants = [_instructions(one) if isinstance(one, CodeType) else one for one in code.co_consts]
    return code.co_code, code.co_names, constants


def _tuples_named(annotations: Mapping[str, object], names: Mapping[str, Any]) -> Iterator[object]:
    """The named tuples in some annotations. Numba's cache knows each by its class's name alone."""
    for word in dict.fromkeys(_WORD.findall(repr(list(annotations.values())))):
        if isinstance(kind := names.get(word), type) and hasattr(kind, "_fields"):
            yield kind, kind._fields
            yield from _tuples_named(kind.__annotations__, vars(sys.modules[kind.__module__]))


def _named_values(function: Callable[..., Any]) -> Iterator[object]:
    """What a function can reach by name: in its closure, its module, and modules that it names."""
    names = function.__code__.co_names
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    for value in map(function.__globals__.get, names):
        yield from map(vars(value).get, names) if isinstance(value, ModuleType) else [value]


def is_cached(folder: str, name: str) -> bool:
    return bool(_files(folder, name))


def drop_damaged(folder: str, name: str) -> None:
    """Remove the cached files of a function unless each is as `seal` found it."""
    files = _files(folder, name)
    with suppress(OSError):
        if all(_seal_of(file).read_bytes() == _checksum(file) for file in files):
            return
    for file in files:
        with suppress(OSError):
            file.unlink()


def seal(folder: str, name: str) -> None:
    """Record a checksum beside each cached file of a function that has just been compiled."""
    for file in _files(folder, name):
        with suppress(OSError):
            _seal_of(file).write_bytes(_checksum(file))


def _files(folder: str, name: str) -> list[Path]:
    return list(Path(folder).glob(f"*.{name}-*.nb[ic]"))


def _seal_of(file: Path) -> Path:
    return file.with_name(f"{file.name}.crc")


def _checksum(file: Path) -> bytes:
    return b"%08x" % zlib.crc32(file.read_bytes())
