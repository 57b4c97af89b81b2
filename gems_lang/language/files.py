"""Model files: any number of programs, and the experiment that they belong to."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Literal

from gems_lang.errors import GemsError, closest_or_all, on_one_line
from gems_lang.language import headers
from gems_lang.language.locations import written_path
from gems_lang.language.printing import as_calls, as_json, indented
from gems_lang.language.program import Context, Program
from gems_lang.language.reading.parsing import Models, as_programs, parse_all
from gems_lang.plumbing.saving import save_text
from gems_lang.plumbing.text import MAX_FILE_BYTES, STDIN, File, file_label, read_text

FileStyle = Literal["line", "indented", "calls", "json", "json-tree"]

_PRINTERS: dict[FileStyle, Callable[[Program], str]] = {
    "line": str,
    "indented": indented,
    "calls": as_calls,
    "json": lambda model: json.dumps(str(model)),
    "json-tree": as_json,
}
STYLES = tuple(_PRINTERS)


def read(path: File, *, arities: Mapping[str, int] | None = None) -> list[Program]:
    """The models in a file, or on standard input for `-`. Each remembers its experiment."""
    text = read_text(path)
    on_disk = os.fspath(path) != STDIN and Path(path).is_file()
    folder = Path(path).resolve().parent if on_disk else None
    return parse_all(text, file_label(path), arities=arities, folder=folder)


def format_models(
    models: Models,
    *,
    context: Context | None = None,
    notes: Iterable[str | None] | None = None,
    style: FileStyle = "line",
    folder: File | None = None,
) -> str:
    """The text of a model file, in one of `STYLES`.

    `context` replaces the models' own. `notes` holds a comment, or None, for each model.
    An experiment's path is written relative to `folder`, where the text will be saved.
    """
    if style not in STYLES:
        hint = closest_or_all(style, STYLES, "styles")
        raise GemsError(f"unknown style {style}.{hint}")
    programs = as_programs(models)
    remarks = [None] * len(programs) if notes is None else list(notes)
    if len(remarks) != len(programs):
        raise GemsError(f"there are {len(remarks)} notes for {len(programs)} models")
    if context:
        programs = [model.with_context(context) for model in programs]
    if style.startswith("json"):
        noted = zip(programs, remarks, strict=True)
        return "[" + ",\n ".join(_record(*pair, style, folder) for pair in noted) + "]\n"
    return "".join(f"{line}\n" for line in _lines(programs, remarks, context, style, folder))


def write(
    models: Models,
    path: File,
    *,
    context: Context | None = None,
    notes: Iterable[str | None] | None = None,
    style: FileStyle | None = None,
    force: bool = False,
) -> None:
    """Save models as a model file: JSON if its name ends in .json, else one to a line.

    An existing file is replaced only with `force`, and then only by a complete one.
    """
    target = Path(os.path.realpath(path))
    style = style or ("json" if target.suffix.lower() == ".json" else "line")
    text = format_models(models, context=context, notes=notes, style=style, folder=target.parent)
    if len(text) > MAX_FILE_BYTES:
        raise GemsError(
            f"these models make a file of over {MAX_FILE_BYTES >> 20} MiB, which is too large to "
            "read back. Write fewer to each file"
        )
    save_text(text, path, force=force)


def _lines(
    models: list[Program],
    notes: Iterable[str | None],
    context: Context | None,
    style: FileStyle,
    folder: File | None,
) -> Iterator[str]:
    # Even "no experiment" is written, so that a file joined to another keeps out of its context.
    version = headers.format_for(*models, context=context)
    comment_for = cache(lambda one: headers.context_comment(one, folder, version))
    yield (current := comment_for(models[0].context if models else context))
    for index, (model, note) in enumerate(zip(models, notes, strict=True)):
        if index and style == "indented":
            yield ""
        if (comment := comment_for(model.context)) != current:
            yield (current := comment)
        yield from map(_comment, (note or "").splitlines())
        yield from headers.value_comments(model)
        yield _PRINTERS[style](model)


def _comment(line: str) -> str:
    text = on_one_line(line).rstrip()
    return f"; > {text}" if headers.is_header(f"; {text}") else f"; {text}".rstrip()


def _record(model: Program, note: str | None, style: FileStyle, folder: File | None) -> str:
    fields: dict[str, object] = {"format": headers.format_for(model)}
    if context := model.context:
        fields["experiment"] = written_path(context.experiment, folder)
        fields["setting"] = context.setting
        fields["overrides"] = context.overrides
        fields |= {"derived": context.derived} if context.derived else {}
    fields |= model.own_values()
    if note:
        fields["note"] = note
    return f'{{"program": {_PRINTERS[style](model)}, {json.dumps(fields)[1:]}'
