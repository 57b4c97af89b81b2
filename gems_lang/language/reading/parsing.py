"""Text to programs. Parsing checks form alone: an experiment says which operators exist."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import accumulate, chain, count
from pathlib import Path
from typing import Any, TypeGuard

from gems_lang.errors import GemsError, raise_all
from gems_lang.language.foreign import from_deap, from_gplearn, is_deap_tree, is_gplearn_program
from gems_lang.language.headers import Headers
from gems_lang.language.names import canonical_arities
from gems_lang.language.nodes import Node
from gems_lang.language.program import Program
from gems_lang.language.reading.plain import read_plain
from gems_lang.language.reading.sources import Comment, Passage
from gems_lang.plumbing.text import with_line_feeds

ProgramLike = Program | Node | str
"""A program in any of the forms that functions take."""
Models = ProgramLike | Iterable[ProgramLike]

_PRINTED_LIST = re.compile(r'\s*\[\s*[\w.-][^\[\]{}"]*\]\s*')
_BEFORE_FIRST_TOKEN = re.compile(
    r"(?:[\s\ufeff\u200b]+|(?:;|```|//\s)[^\n]*|#+(?:[ \t][^\n]*|(?![^\n]))"
    r"|#\|(?>[^|#]+|#\|.*?(?:\|#|\Z)|\|(?!#)|#)*+\|#)*+",
    re.DOTALL,
)
# A few odd or bad models do not slow a plain file down. Each return to the short cut copies the
# rest of the text, so returns are counted.
_HAND_BACKS = 30


def parse(text: str, *, arities: Mapping[str, int] | None = None) -> Program:
    """The one program in a text, which may be an S-expression, in call syntax or JSON.

    `arities` says how many children the caller's own operators take.
    """
    return _only_program(_passage(text, "<text>"), canonical_arities(arities))


def is_program(value: object) -> TypeGuard[ProgramLike]:
    """Whether a value is one program in some form, and so not a collection of them."""
    return isinstance(value, ProgramLike) or is_deap_tree(value) or is_gplearn_program(value)


def as_program(model: ProgramLike) -> Program:
    """The program that a node, a text, or a tree of DEAP's or gplearn's spells."""
    if isinstance(model, Program):
        return model
    if isinstance(model, str):
        return parse(model)
    if isinstance(model, Node):
        return model.program
    if is_deap_tree(model):
        return from_deap(model)
    if is_gplearn_program(model):
        return from_gplearn(model)
    raise GemsError(f"a model must be a program or its text, not {type(model).__name__}.")


def as_programs(models: Models) -> list[Program]:
    """Programs from programs or their texts. A lone one makes a list of one."""
    has_members = isinstance(models, Iterable) or hasattr(models, "__getitem__")
    listed: Any = models if has_members and not is_program(models) else [models]
    if getattr(listed, "ndim", 1) == 2:
        if listed.shape[1] != 1:
            raise GemsError(f"this table has {listed.shape[1]} columns. Give the one of programs.")
        listed = getattr(listed, "iloc", listed)[:, 0]
    return list(map(as_program, listed))


def parse_all(
    text: str,
    file: str = "<text>",
    *,
    arities: Mapping[str, int] | None = None,
    folder: Path | None = None,
) -> list[Program]:
    """Every program in the text of a model file. One error reports all the bad ones.

    Experiments' paths in the text are relative to `folder`, or else the working directory.
    """
    return _programs(_passage(text, file), canonical_arities(arities), folder)


def _passage(text: str, file: str) -> Passage:
    if not isinstance(text, str):
        raise GemsError(f"expected the text of a program, not a {type(text).__name__}")
    return Passage(file, with_line_feeds(text))


def _only_program(passage: Passage, arities: Mapping[str, int], in_json: bool = False) -> Program:
    programs = _programs(passage, arities, None, in_json)
    if not programs:
        raise passage.fault("there is no program here", 0)
    if len(programs) > 1:
        raise GemsError(f"expected one program, and found {len(programs)}", programs[1].place())
    return programs[0]


def _programs(
    passage: Passage, arities: Mapping[str, int], folder: Path | None, in_json: bool = False
) -> list[Program]:
    headers = Headers(folder)
    items = headers.follow(_items(passage, arities, folder, in_json))
    return _collected(chain(items, headers.unclaimed()))


def parse_part(passage: Passage, headers: Headers) -> list[Program]:
    """The programs in one part of a stream. `headers` holds what the earlier parts have said."""
    return _collected(headers.follow(_items(passage, {}, headers.folder, False)))


def _collected(items: Iterator[Program | GemsError]) -> list[Program]:
    programs: list[Program] = []

    def faults() -> Iterator[GemsError]:
        for item in items:
            if isinstance(item, GemsError):
                yield item
            else:
                programs.append(item)

    raise_all(faults())
    return programs


def _unlisted(text: str) -> str:
    """A list of calls, as gplearn prints one, with spaces for its own brackets and commas."""
    depths = accumulate((letter == "(") - (letter == ")") for letter in text)
    pairs = zip(text, depths, strict=True)
    return "".join(" " if letter in "[,]" and not depth else letter for letter, depth in pairs)


def _syntax(text: str, in_json: bool) -> str:
    """The syntax that a text's first token chooses."""
    if text.startswith("("):
        return "sexpr"
    skipped = _BEFORE_FIRST_TOKEN.match(text)
    first = text[skipped.end() :][:1] if skipped else ""
    if first in ("[", "{") and not in_json:
        return "json"
    return "sexpr" if first in "()'`#\u2018\u2019" else "calls"


def _items(
    passage: Passage, arities: Mapping[str, int], folder: Path | None, in_json: bool
) -> Iterator[Program | Comment | GemsError]:
    if "[" in passage.text and "(" in passage.text and _PRINTED_LIST.fullmatch(passage.text):
        passage = passage._replace(text=_unlisted(passage.text))
    syntax = _syntax(passage.text, in_json)
    if syntax != "json":
        passage = yield from read_plain(passage, syntax, arities)
        if not passage.text:
            return
    # Lark takes longer to load than a plain file takes to read.
    from gems_lang.language.reading.reader import Reader
    from gems_lang.language.reading.records import JsonReader

    reader = Reader(passage, syntax, arities)
    if syntax == "json":
        in_string = partial(_only_program, arities=arities, in_json=True)
        reader = JsonReader(passage, syntax, arities, folder, in_string)
    for turn in count():
        rest = yield from reader.items(passage, syntax != "json" and turn < _HAND_BACKS)
        if rest is None:
            return
        passage = yield from read_plain(rest, syntax, arities)
