"""manifest.json: all that is needed to repeat a search, or to go on with it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from gems_lang import __version__
from gems_lang.errors import GemsError, Place
from gems_lang.experiments.experiment import Experiment, Operator
from gems_lang.experiments.loading.layers import bundled_names
from gems_lang.experiments.loading.saving import from_dict, to_dict
from gems_lang.experiments.loading.upgrading import COPY
from gems_lang.language.program import Context, Program
from gems_lang.language.reading.parsing import parse
from gems_lang.machine.tables import user_operators
from gems_lang.runs.plan import Arm, Plan
from gems_lang.runs.saving.folder import MANIFEST
from gems_lang.runs.saving.portable import portable
from gems_lang.search.options import SearchOptions

FORMAT = 2
Data = dict[str, Any]

_LONGEST_SHOWN = 60


def program_data(program: Program) -> Data:
    return {"program": str(program)} | program.own_values()


def program_from(data: Data, context: Context | None = None) -> Program:
    program = parse(data["program"])
    bare = Program(program.names, program.arities, context=context)
    return bare.with_values(data.get("times"), data.get("parameters"))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report a saved file that is not as it was written."""
    try:
        yield
    except OSError as error:
        raise GemsError(f"cannot read this file: {error.strerror}", Place(str(path))) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"this file is damaged, or was not written by gems ({error!r})."
        raise GemsError(cause, Place(str(path))) from None


@dataclass(frozen=True)
class Manifest:
    """A results folder's manifest, as the JSON data that docs/files.md describes."""

    path: Path
    data: Data

    @classmethod
    def of(cls, folder: Path, plan: Plan, request: Mapping[str, Any]) -> Manifest:
        """The manifest of a plan. `request` holds the options as the user gave them."""
        # Settings with the same content are equal, and still have their own names.
        every = [plan.experiment, *(arm.experiment for arm in plan.arms)]
        indices = {key: at for at, key in enumerate(dict.fromkeys((e, e.origin) for e in every))}
        data = {
            "format": FORMAT,
            "version": __version__,
            "command": plan.command,
            "seed": plan.seed,
            "parameters": dict(plan.parameters),
            "request": dict(request),
            "arms": [
                {
                    "name": arm.name,
                    "folder": prefix,
                    "experiment": indices[arm.experiment, arm.experiment.origin],
                    "runs": arm.runs,
                    "options": _options_data(arm.options),
                }
                for arm, prefix in zip(plan.arms, plan.folders, strict=True)
            ],
            "experiments": [_experiment_data(one) for one, _ in indices],
        }
        return cls(folder / MANIFEST, _as_json(data))

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / MANIFEST
        if not path.is_file():
            cause = f"this is not a results folder: it has no {MANIFEST}."
            raise GemsError(
                cause if folder.exists() else "there is no such folder.", Place(str(folder))
            )
        with reading(path):
            data = json.loads(path.read_bytes())
            if data["format"] not in (1, FORMAT):
                raise GemsError(
                    f"this is results format {data['format']}, and this gems reads up to "
                    f"{FORMAT}. A later format needs a newer gems-lang.",
                    Place(str(path)),
                )
            for key, kind in _KINDS.items():
                if not isinstance(data[key], kind):
                    raise TypeError(key)
            if rules := data["parameters"].get("rules"):
                data["parameters"]["rules"] = by_name(rules)
        return cls(path, data)

    def text(self) -> str:
        return json.dumps(self.data, indent=1) + "\n"

    @property
    def origin(self) -> Context:
        """Where the experiment that the user chose came from."""
        with reading(self.path):
            data = self._saved(0)
            return Context(data["experiment"], data["setting"], tuple(data["overrides"]))

    def _saved(self, index: int) -> Data:
        data = dict(self.data["experiments"][index])
        if data["experiment"] not in bundled_names():
            # Format 1 names the user's own file, which may have changed or be on another machine.
            name, folder = PurePath(data["experiment"]), self.path.parent.absolute()
            homes = [arm["folder"] for arm in self.data["arms"] if arm["experiment"] == index]
            pattern = name.name if name.match(COPY) else COPY
            copies = (file for home in homes or [""] for file in (folder / home).glob(pattern))
            data["experiment"] = str(min(copies, default=folder / "experiment-00000000.toml"))
        return data

    def experiment(
        self, index: int = 0, operators: Iterable[Operator] = (), allow_code: bool = False
    ) -> Experiment:
        """One of the saved experiments. The first is the one that the user chose."""
        with reading(self.path):
            data = self._saved(index)
            grammar, name = data.pop("grammar"), data.pop("grammar_name")
            return with_grammar(
                from_dict(data, operators=operators, allow_code=allow_code), grammar, name
            )

    def plan(self, operators: Iterable[Operator] = (), allow_code: bool = False) -> Plan:
        data, operators = self.data, tuple(operators)
        experiments = [
            self.experiment(index, operators, allow_code)
            for index in range(len(data["experiments"]))
        ]
        with reading(self.path):
            arms = tuple(
                Arm(a["name"], experiments[a["experiment"]], _options(a["options"]), a["runs"])
                for a in data["arms"]
            )
            return Plan(data["command"], arms, data["seed"], experiments[0], data["parameters"])

    def resumed_by(self, asked: Plan) -> Plan:
        """The saved plan. Refuses to go on with options that would change the results."""
        saved = self.plan(user_operators(asked.experiment))
        if difference := next(_differences(_essence(saved), _essence(asked)), None):
            raise GemsError(
                f"cannot resume with different options: {difference}. Leave the option out to go "
                "on as before, or choose another --out.",
                Place(str(self.path.parent)),
            )
        return saved


def _essence(plan: Plan) -> Data:
    """What a plan was made from, with the plainest causes of a difference first."""
    chosen = plan.experiment
    essence = {"command": plan.command, "seed": plan.seed, **plan.parameters}
    essence |= {"experiment": chosen.name, "setting": chosen.origin.setting}
    essence |= {"the experiment's ": to_dict(chosen)["definition"], "arms": len(plan.arms)}
    for number, arm in enumerate(plan.arms, 1):
        own = {"runs": arm.runs, **_options_data(arm.options)}
        where = f"in arm {number}, " if arm.name else ""
        essence[where] = own | {"grammar": arm.experiment.search.grammar}
    return _as_json(essence)


def by_name(files: Mapping[str, str]) -> dict[str, str]:
    """Files' texts by their names alone, which are numbered if two are the same."""
    names = [PurePath(path).name for path in files]
    if len(set(names)) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    return dict(zip(names, files.values(), strict=True))


_KINDS = {
    "version": str, "command": str, "seed": int, "parameters": dict, "request": dict,
    "arms": list, "experiments": list,
}  # fmt: skip


def with_grammar(experiment: Experiment, text: str | None, name: str) -> Experiment:
    """The experiment with another search grammar, or itself if `text` is None or its own."""
    if text is None or text == experiment.search.grammar:
        return experiment
    return replace(experiment, search=replace(experiment.search, grammar=text, grammar_name=name))


def _as_json(data: Data) -> Data:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    return json.loads(json.dumps(data, default=plain))


def _experiment_data(experiment: Experiment) -> Data:
    """An experiment that names its copy in the results folder, and not the user's own file."""
    origin, search = portable(experiment)[1], experiment.search
    grammar = {"grammar": search.grammar, "grammar_name": PurePath(search.grammar_name).name}
    return to_dict(replace(experiment, origin=origin)) | grammar


def _options_data(options: SearchOptions) -> Data:
    return vars(options) | {"start": [program_data(program) for program in options.start]}


def _options(data: Data) -> SearchOptions:
    start, bounds = map(program_from, data["start"]), map(tuple, data["time_bounds"])
    fields: Data = {**data, "start": tuple(start), "time_bounds": tuple(bounds)}
    return SearchOptions(**fields)


def _differences(saved: Any, asked: Any, name: str = "") -> Iterator[str]:
    if isinstance(saved, dict) and isinstance(asked, dict):
        joint = "." if name and not name.endswith(" ") else ""
        # What is fitted follows from the other values, which name the cause better.
        for key in sorted(saved | asked, key=lambda key: key == "fitted"):
            yield from _differences(saved.get(key), asked.get(key), f"{name}{joint}{key}")
    elif saved != asked:
        before, now = ("not set" if value is None else str(value) for value in (saved, asked))
        short = max(len(before), len(now)) <= _LONGEST_SHOWN and "\n" not in before + now
        yield f"{name} was {before}, and is now {now}" if short else f"{name} has changed"
