"""What a shell would do, for users whose shell does not: quote words, and expand patterns."""

from __future__ import annotations

import glob
import os
import re
import shlex
import sys
from collections.abc import Iterable

_BARE = re.compile(r"[\w+./-][\w+=:./%-]*", re.ASCII)
# Double quotes around any other text mean the same to sh, cmd.exe and PowerShell.
_SPECIAL_IN_QUOTES = re.compile(r'["$`!\n]|\\\\|\\$')


def command_line(words: Iterable[str]) -> str:
    """A command to copy, which works in every shell if it can, and otherwise in this system's."""
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    if not _SPECIAL_IN_QUOTES.search(word):
        return f'"{word}"'
    if sys.platform != "win32":
        return shlex.quote(word)
    # Windows programs halve the backslashes before a quote, and read "" as one quote.
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'


def expanded(names: Iterable[str]) -> list[str]:
    """File names, with each pattern that is no file's name replaced by its matches, if any."""
    return [found for name in names for found in _matches(name) or [name]]


def _matches(name: str) -> list[str]:
    if os.path.lexists(name):
        return []
    return sorted(glob.glob(os.path.expanduser(name)))  # noqa: PTH111, PTH207
