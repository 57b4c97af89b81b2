"""The text with which a user's experiment file starts."""

from gems_lang.experiments.keys import choose
from gems_lang.experiments.loading.layers import BUNDLED, bundled_names, find_file, text_of

TODO = "# TODO:"


def open_points(text: str) -> list[str]:
    """What a draft still asks for, each with its line."""
    lines = enumerate(text.split("\n"), 1)
    return [f"line {at}: {line.split(TODO)[1].strip()}" for at, line in lines if TODO in line]


def starter_text(bundled: str | None = None) -> str:
    """A commented example, or the file of a bundled experiment."""
    if bundled is None:
        return (BUNDLED / "starter.template").read_text("utf-8")
    return text_of(find_file(choose(bundled, bundled_names(), "bundled experiment")))
