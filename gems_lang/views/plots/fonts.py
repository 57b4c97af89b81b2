"""Installed fonts for the letters that matplotlib's own font lacks, such as Chinese ones."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def add_fallback_fonts(figure: Figure) -> None:
    """Give each text of a figure the further font families that its letters need."""
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        if families := _families_for(frozenset(c for c in text.get_text() if not c.isascii())):
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))


@lru_cache(maxsize=256)
def _families_for(letters: frozenset[str]) -> list[str]:
    from matplotlib.font_manager import FontProperties, findfont, fontManager

    missing = letters and letters - _held(findfont(FontProperties()), letters)
    families = []
    for font in sorted(fontManager.ttflist, key=lambda font: font.name) if missing else ():
        # A "last resort" font has a box for every letter.
        is_usable = font.style == "normal" and "lastresort" not in font.name.lower().replace(
            " ", ""
        )
        if missing and is_usable and (held := _held(font.fname, missing)):
            families.append(font.name)
            missing -= held
    return families


def _held(file: str, letters: frozenset[str]) -> frozenset[str]:
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):  # The font has gone, or cannot be read.
        font = FT2Font(file)
        return frozenset(c for c in letters if font.scalable and font.get_char_index(ord(c)))
    return frozenset()
