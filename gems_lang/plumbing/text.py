"""Users' files as text."""

from __future__ import annotations

import codecs
import os
import sys
from pathlib import Path

from gems_lang.errors import GemsError, Place

File = str | os.PathLike[str]

STDIN = "-"
MAX_FILE_BYTES = 256 * 2**20
_EMPTY_FILES = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def file_label(path: File) -> str:
    """What messages call a file."""
    return "<stdin>" if os.fspath(path) == STDIN else os.fspath(path)


def read_text(path: File) -> str:
    """The text of a file, or of standard input for `-`, with every line end as a line feed."""
    place = Place(file_label(path))
    try:
        data = _read_bytes(path)
    except FileNotFoundError:
        raise GemsError("there is no such file", place) from None
    except (OSError, ValueError) as error:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            raise GemsError("this is a folder; name a file", place) from None
        reason = getattr(error, "strerror", None) or error
        raise GemsError(f"cannot read this file: {reason}", place) from None
    if len(data) > MAX_FILE_BYTES:
        raise GemsError(f"this file is over the limit of {MAX_FILE_BYTES >> 20} MiB", place)
    return decode(data)


def decode(data: bytes) -> str:
    """Bytes as text, with every line end as a line feed."""
    import logging

    from bs4 import UnicodeDammit

    # The library takes an empty result for a failure, and a lone UTF-16 mark for letters.
    if data in _EMPTY_FILES:
        return ""
    # With no handler, Python prints the library's warnings; a reader names the fault's place.
    if not (log := logging.getLogger("bs4")).handlers:
        log.addHandler(logging.NullHandler())
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return with_line_feeds(text or "")


def with_line_feeds(text: str) -> str:
    """The text with Windows and old Mac line ends as line feeds."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(path: File) -> bytes:
    if os.fspath(path) != STDIN:
        with Path(path).open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    if sys.stdin is None:
        raise OSError("standard input is closed")
    return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
