"""A definition is a stack of layers: the files that it extends, its own, a setting, overrides."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from gems_lang.errors import GemsError, Place, on_one_line
from gems_lang.experiments.keys import Key, Mistake, Table, choose, dotted, holds, suggestion
from gems_lang.experiments.loading.upgrading import COPY, COPY_HEADING, from_format_1
from gems_lang.experiments.people.figures import FIGURES
from gems_lang.language.locations import UNPLACED
from gems_lang.plumbing.text import read_text

BUNDLED = Path(__file__).parents[1] / "bundled"
TOP_KEYS = ("extends", "settings")
"""The keys that say how a file's layers stack, and are no part of a definition."""
_BACKSLASH_HINT = (
    " Between double quotes, a backslash starts an escape. Write a Windows path in single quotes, "
    r"as in 'C:\Users\me\data.csv', or with forward slashes."
)

_TOML_POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")
_DEEPEST_KEY = 12
_PROVENANCE = ("credit", "illustrative", "rows")
_LIKENESSES = ("items", "values", "thumbnails", "source")

# Setting the key on the left voids the inherited neighbours on the right.
_SUPERSEDES = {
    "table": ("trials",),
    "trials": ("table",),
    "search.grammar": ("grammar_text",),
    "likeness.pictures": _LIKENESSES,
    "likeness.model": (*_LIKENESSES, "layer", "table", "scale"),
    "likeness.layer": _LIKENESSES,
    "likeness.table": (*_LIKENESSES, "model", "layer", "scale"),
    "likeness.scale": _LIKENESSES,
    "likeness.values": ("pictures", "model", "layer", "table", "scale", "source"),
    "operators.*.python": ("source", "effect"),
    "*stimuli.*.onset": ("after", "gap"),
    "*stimuli.*.after": ("onset",),
    "effects.*.margin": ("tolerance", "at_most"),
    "effects.*.tolerance": ("margin", "at_most"),
    "effects.*.at_most": ("tolerance", "margin"),
    "human.data": ("trials", "conditions", *FIGURES, *_PROVENANCE),
    "human.trials": ("data", "conditions", *FIGURES, *_PROVENANCE),
    "human.conditions": ("data", "trials", *FIGURES, *_PROVENANCE),
    "human.accuracy": ("data", "trials", "accuracy_error", *_PROVENANCE),
    "human.response_time": ("data", "trials", "response_time_error", *_PROVENANCE),
    "human.conditions.*.accuracy": ("accuracy_error",),
    "human.conditions.*.response_time": ("response_time_error",),
}


@dataclass(frozen=True)
class Layer:
    """Some values, and where they were written. `prefix` is their key within `text`."""

    values: Mapping[str, Any]
    name: str
    folder: Path = Path()
    text: str = ""
    prefix: Key = ()

    @property
    def is_bundled(self) -> bool:
        """Whether the layer ships with the package, whose tests validate it."""
        return self.folder == BUNDLED

    def depth(self, key: Key) -> int:
        """How many parts of a key this layer holds."""
        value: Any = self.values
        for depth, part in enumerate(key):
            if not holds(value, part):
                return depth
            value = value[part]
        return len(key)

    def error(self, cause: str, key: Key) -> GemsError:
        """An error at a key of this layer."""
        whole = (*self.prefix, *key)
        return GemsError(f"{dotted(whole)}: {cause}" if whole else cause, self._place(whole))

    def _place(self, key: Key) -> Place:
        """tomllib keeps no positions, so follow the key's words through the text."""
        text = re.sub(r"(?m)^\s*#.*", lambda comment: " " * len(comment[0]), self.text)
        place, start, word = Place(self.name), 0, ""
        for part in key:
            if isinstance(part, int):
                headers = list(re.finditer(rf"\[\[[^\]\n]*{word}\s*\]\]", text))
                if part < len(headers):
                    start = headers[part].end()
                    place = Place.at(self.name, self.text, headers[part].start(), 2)
                continue
            word = re.escape(part)
            pattern = re.compile(rf"""(?:^|[\[{{,.])[ \t]*["']?({word})["']?[ \t]*[=.\]]""", re.M)
            top = re.compile(rf"""^[ \t]*\[*["']?({word})["']?[ \t]*[=.\]]""", re.M)
            if match := (pattern if start else top).search(text, start):
                start = match.end(1)
                place = Place.at(self.name, self.text, match.start(1), len(part))
        return place


@cache
def _bundled() -> dict[str, Path]:
    return {path.stem: path for path in BUNDLED.glob("*.toml")}


def bundled_names() -> list[str]:
    """The experiments that ship with the package."""
    return sorted(_bundled())


def find_file(source: str | Path, folder: Path = Path()) -> Path:
    """The file of a bundled name, or the absolute path of a user's file."""
    if isinstance(source, str) and source.lower() in _bundled():
        return _bundled()[source.lower()]
    if str(source).startswith(UNPLACED):
        raise GemsError(
            f"these models name their experiment as {source}, which is not beside them or in this "
            "folder, or is in both. Name its file with -e (in Python, pass the experiment)."
        )
    path = folder / source
    if path.suffix or len(Path(source).parts) > 1 or os.path.exists(path):  # noqa: PTH110
        return path.absolute()
    hint = suggestion(source, [*bundled_names(), *(file.name for file in folder.glob("*.toml"))])
    raise GemsError(f"{source} is neither a bundled experiment nor a file.{hint}")


def text_of(path: Path) -> str:
    """A file's text. The package's own files are UTF-8, which saves loading a decoder."""
    return path.read_text("utf-8") if path in _bundled().values() else read_text(path)


def read_layers(path: Path) -> list[Layer]:
    """A file and those that it extends, the most basic first."""
    layers = [_read(path)]
    seen = {path.resolve()}
    while (parent := layers[0].values.get("extends")) is not None:
        try:
            if not isinstance(parent, str):
                raise GemsError('expected a bundled name or a file, as in extends = "other.toml"')
            path = find_file(parent, layers[0].folder)
            if not os.path.exists(path):  # noqa: PTH110
                raise GemsError(f"there is no file {path}")
            if path.resolve() in seen:
                raise GemsError(f"{parent} extends itself, directly or through other files")
        except GemsError as error:
            raise layers[0].error(error.cause, ("extends",)) from None
        seen.add(path.resolve())
        layers.insert(0, _read(path))
    return layers


def _read(path: Path) -> Layer:
    text = text_of(path)
    try:
        values = tomllib.loads(text)
    except RecursionError:
        raise GemsError("this is nested too deeply to be read", Place(str(path))) from None
    except ValueError as error:
        raise _syntax_error(str(error), str(path), text) from None
    if path.match(COPY) and COPY_HEADING not in text:
        values = from_format_1(values)
    return Layer(values, str(path), path.parent, text)


def _syntax_error(message: str, file: str, text: str) -> GemsError:
    match = _TOML_POSITION.search(message)
    lines = text.split("\n")
    line, column = (int(match[1]), int(match[2])) if match and match[1] else (len(lines), 1)
    written = lines[line - 1].rstrip()
    hint = ""
    if set(written) & set("“”‘’"):
        hint = ' Use straight quotes (").'
    elif "\N{NO-BREAK SPACE}" in written:
        hint = " This line holds a no-break space; type an ordinary one."
    elif re.search(r'"[^"]*\\', written) and re.search("hex value|escape|scalar value", message):
        hint = _BACKSLASH_HINT
    elif message.startswith("Invalid value"):
        hint = ' Text needs quotes, as in "left"; true and false are in lower case.'
    elif re.search(r"\d,\d", written):
        hint = " Write numbers with a decimal point and no commas."
    cause = f"this is not valid TOML: {_TOML_POSITION.sub('', message)}.{hint}"
    return GemsError(cause, Place(file, line, column, written))


def with_setting(files: Sequence[Layer], setting: str) -> tuple[list[Layer], tuple[str, ...], str]:
    """The files' layers followed by a setting's; all settings' names; and this one's."""
    found: dict[str, list[Layer]] = {"base": []}
    for layer in files:
        settings = layer.values.get("settings", {})
        if settings is False:
            found, settings = {"base": []}, {}
        if not isinstance(settings, dict):
            raise layer.error("expected tables, as in [settings.slow]", ("settings",))
        for name, values in settings.items():
            if not isinstance(values, dict):
                raise layer.error(f"expected a table: [settings.{name}]", ("settings", name))
            own = replace(layer, values=values, prefix=("settings", name))
            found.setdefault(name, []).append(own)
    chosen = choose(setting, found, "setting")
    layers = [
        replace(one, values={k: v for k, v in one.values.items() if k not in TOP_KEYS})
        for one in files
    ]
    return layers + found[chosen], tuple(found), chosen


def merged(layers: Sequence[Layer]) -> Table:
    """Tables merge key by key, other values are replaced, and `false` removes what was there."""
    definition: Table = {}
    for layer in layers:
        definition = _merge(definition, layer.values, ())
    return definition


def _merge(old: Table, new: Mapping[str, Any], path: tuple[str, ...]) -> Table:
    void = {
        stale
        for name in (new if old else ())
        for pattern, stales in _SUPERSEDES.items()
        if fnmatchcase(".".join((*path, name)), pattern)
        for stale in stales
    }
    result = {name: value for name, value in old.items() if name not in void or name in new}
    for name, value in new.items():
        before = result.get(name, {})
        if value is False and name in result and not isinstance(before, bool):
            del result[name]
        elif isinstance(value, dict) and len(path) < _DEEPEST_KEY:
            result[name] = _merge(before if isinstance(before, dict) else {}, value, (*path, name))
        else:
            result[name] = value
    return result


def author(layers: Sequence[Layer], key: Key) -> int:
    """The index of the last layer that sets a key, or as much of it as any layer does."""
    if not key:
        return max((i for i, layer in enumerate(layers) if layer.text), default=0)
    own = [i for i, layer in enumerate(layers) if layer.depth(key)]
    return max(own, key=lambda i: (layers[i].depth(key), i)) if own else author(layers, ())


def located(mistake: Mistake, layers: Sequence[Layer]) -> GemsError:
    """A mistake as an error at the layer that made it."""
    layer = layers[author(layers, mistake.key)]
    # In "data\new.csv" the backslash makes a line break, and so a name that no file has.
    is_missing = re.search("no (such file|file|folder)", mistake.cause)
    if is_missing and re.search(r"[\b\t\n\f\r]", mistake.cause):
        return layer.error(f"{on_one_line(mistake.cause)}.{_BACKSLASH_HINT}", mistake.key)
    return layer.error(mistake.cause, mistake.key)
