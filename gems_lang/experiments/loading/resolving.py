"""From layers to an Experiment: merge, validate, read the files that they name, and build."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from gems_lang.errors import GemsError
from gems_lang.experiments.contrasts import contrast_weights
from gems_lang.experiments.definition import Definition, LikenessTable
from gems_lang.experiments.experiment import Experiment, Operator
from gems_lang.experiments.keys import Key, Mistake, Table
from gems_lang.experiments.likeness.items import FILE_KEYS
from gems_lang.experiments.loading.build import build
from gems_lang.experiments.loading.layers import Layer, author, located, merged, text_of
from gems_lang.experiments.operators.custom import run_source
from gems_lang.experiments.operators.names import spelled
from gems_lang.experiments.people.figures import FIGURES
from gems_lang.experiments.trials.conditions import design
from gems_lang.experiments.trials.origins import refuse_doubtful_origin
from gems_lang.language.program import Context

_DESIGN_KEYS = {"factors", "pool", "conditions"}


class Resolver:
    """One experiment in the making. `files` lists those that it has read, beyond the layers.

    A definition is shared, so it holds each file's content, and its name without the folders.
    A `saved` experiment may be anyone's, so it must hold all that it needs and can read no file.
    """

    def __init__(self, layers: Sequence[Layer], saved: bool = False) -> None:
        self.layers, self._saved = layers, saved
        self.definition = Definition()
        self.files: list[Path] = []

    def experiment(
        self,
        origin: Context,
        settings: tuple[str, ...],
        given: Mapping[str, Operator],
        allow_code: bool,
    ) -> Experiment:
        """The experiment. `given` holds Python operators that need no loading."""
        try:
            self.definition = self._validated(merged(self.layers))
            self._drop_outdated()
            self._read_grammar()
            self._gather_fitted()
            files = self._read_likenesses()
            self._read_table()
            self._read_human_data()
            built = build(self.definition, origin, settings, self._functions(given, allow_code))
        except Mistake as mistake:
            raise located(mistake, self.layers) from None
        if built.likeness and files:
            return replace(built, likeness=replace(built.likeness, files=files))
        return built

    def check_origin(self, experiment: Experiment) -> None:
        """Refuse a file that leaves it open when response time starts."""
        try:
            refuse_doubtful_origin(experiment)
        except Mistake as mistake:
            raise located(mistake, self.layers) from None

    def _validated(self, values: Table) -> Definition:
        if all(layer.is_bundled for layer in self.layers):
            return cast(Definition, values)
        from gems_lang.experiments.loading.validation import validated

        return validated(values)

    def _drop_outdated(self) -> None:
        """New factors leave behind what earlier layers said of conditions that are now gone."""
        changes = [i for i, one in enumerate(self.layers) if one.values.keys() & _DESIGN_KEYS]
        if not changes or not changes[-1]:
            return
        cells = design(self.definition)

        def drop(table: Any, key: Key) -> None:
            if author(self.layers, key) < changes[-1]:
                del table[str(key[-1])]

        human = self.definition.get("human", {})
        for figure in human.keys() & set(FIGURES if len(cells) > 1 else ()):
            drop(human, ("human", figure))
        for name in human.get("conditions", {}).keys() - cells.keys():
            drop(human["conditions"], ("human", "conditions", name))
        for name in self.definition.get("conditions", {}).keys() - cells.keys():
            drop(self.definition["conditions"], ("conditions", name))
        for name, effect in list(self.definition.get("effects", {}).items()):
            try:
                contrast_weights(effect, cells, [], ("effects", name))
            except Mistake:
                drop(self.definition["effects"], ("effects", name))

    def _check_may_read(self, key: Key) -> None:
        if self._saved:
            raise Mistake("a saved experiment must hold this file's content, and not name it", key)

    def _path(self, name: str, key: Key) -> Path:
        self._check_may_read(key)
        path = (self.layers[author(self.layers, key)].folder / name).absolute()
        self.files.append(path)
        return path

    def _text(self, name: str, key: Key) -> tuple[str, str]:
        path = self._path(name, key)
        try:
            return str(path), text_of(path)
        except GemsError as error:
            raise Mistake(str(error), key) from None

    def _read_grammar(self) -> None:
        search = self.definition.get("search", {})
        if "grammar" in search and "grammar_text" not in search:
            _, search["grammar_text"] = self._text(search["grammar"], ("search", "grammar"))
        if "grammar" in search:
            search["grammar"] = Path(search["grammar"]).name

    def _gather_fitted(self) -> None:
        """A value is fitted while the layer that gives it, or a later one, says so."""
        if "fitted" not in self.definition:
            return
        fitted: dict[str, None] = {}
        for layer in self.layers:
            fitted = {name: None for name in fitted if not _gives(layer, name)}
            own = layer.values.get("fitted", [])
            fitted = fitted | dict.fromkeys(map(str, own)) if isinstance(own, list) else {}
        # A rate whose table a later layer removed is no mistake.
        given = {name for name in fitted if any(_gives(one, name) for one in self.layers)}
        whole = Layer(self.definition, "")
        self.definition["fitted"] = [n for n in fitted if n not in given or _gives(whole, n)]

    def _read_likenesses(self) -> dict[str, str]:
        """Fill in [likeness]. Returns the paths that its keys stood for, which it does not keep."""
        table = self.definition.get("likeness", {})
        if "values" not in table and table.keys() & {"pictures", "table"}:
            table = self._computed_likenesses(table)
        files: dict[str, str] = {}
        for key in FILE_KEYS:
            if key in table and Path(table[key]).is_absolute():
                files[key], table[key] = table[key], Path(table[key]).name
        return files

    def _computed_likenesses(self, table: LikenessTable) -> LikenessTable:
        from gems_lang.experiments.loading.likenesses import read_likenesses

        before = [(layer.values.get("likeness") or {}).get("items") for layer in self.layers]
        table = self.definition["likeness"] = read_likenesses(table, self._path)
        # The set `pictures` is all of them, unless the user has listed some since.
        sets = self.definition.setdefault("items", {})
        is_older = author(self.layers, ("items", "pictures")) < min(
            at for at, layer in enumerate(self.layers) if "likeness" in layer.values
        )
        if "pictures" not in sets or is_older or sets["pictures"] in before:
            sets["pictures"] = table["items"]
        return table

    def _read_table(self) -> None:
        if isinstance(name := self.definition.get("table"), str):
            from gems_lang.experiments.trials.tables import read_trial_table

            self.definition["table"] = read_trial_table(
                *self._text(name, ("table",)), self.definition
            )

    def _read_human_data(self) -> None:
        human = self.definition.get("human", {})
        if human.keys() & {"data", "trials"}:
            from gems_lang.experiments.loading.people import fill_in_trials

            if "trials" not in human:
                self._check_may_read(("human", "data"))
            folder = self.layers[author(self.layers, ("human", "data", "file"))].folder
            self.files += fill_in_trials(self.definition, folder.absolute())

    def _functions(self, given: Mapping[str, Operator], allow_code: bool) -> dict[str, Operator]:
        functions = dict(given)
        for word, table in self.definition.get("operators", {}).items():
            name, key = spelled(word), ("operators", word)
            if "python" not in table or (name in given and "source" in table):
                continue
            if not allow_code:
                code = "this operator's source key" if "source" in table else table["python"]
                raise Mistake(
                    f"this would run the Python code in {code}. If you trust it, "
                    "pass --allow-code (in Python, allow_code=True).",
                    (*key, "source" if "source" in table else "python"),
                )
            if "source" not in table:
                file = table["python"].rpartition(":")[0]
                _, table["source"] = self._text(file, (*key, "python"))
            table["python"] = Path(table["python"]).name
            functions[name] = run_source(name, table, key)
        return functions


def _gives(layer: Layer, name: str) -> bool:
    """Whether a layer gives a value to a timing or noise rate."""
    key = tuple(name.split(".")) if "." in name else ("timings", name)
    return layer.depth(key) == len(key)
