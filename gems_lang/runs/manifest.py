"""manifest.json: all that is needed to repeat a search, or to go on with it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gems_lang import __version__
from gems_lang.errors import GemsError, Place
from gems_lang.experiments.loading.load import from_dict, to_dict
from gems_lang.experiments.model import Experiment, Operator
from gems_lang.language.program import Context, Program
from gems_lang.language.reading.parsing import parse
from gems_lang.runs.folder import MANIFEST
from gems_lang.runs.plan import Arm, Plan
from gems_lang.search.options import SearchOptions

FORMAT = 1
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
    """A results folder's manifest, as the JSON data that docs/results-folder.md describes."""

    path: Path
    data: Data

    @classmethod
    def of(cls, folder: Path, plan: Plan, request: Mapping[str, Any]) -> Manifest:
        """The manifest of a plan. `request` holds the options as the user gave them."""
        experiments = list(dict.fromkeys([plan.experiment, *(arm.experiment for arm in plan.arms)]))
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
                    "experiment": experiments.index(arm.experiment),
                    "runs": arm.runs,
                    "options": _options_data(arm.options),
                }
                for arm, prefix in zip(plan.arms, plan.folders, strict=True)
            ],
            "experiments": [_experiment_data(one) for one in experiments],
        }
        return cls(folder / MANIFEST, json.loads(json.dumps(data, default=_plain)))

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
            if data["format"] != FORMAT:
                raise GemsError(
                    f"this is results format {data['format']}, and this gems reads format "
                    f"{FORMAT}. A later format needs a newer gems-lang.",
                    Place(str(path)),
                )
            for key, kind in _KINDS.items():
                if not isinstance(data[key], kind):
                    raise TypeError(key)
        return cls(path, data)

    def text(self) -> str:
        return json.dumps(self.data, indent=1) + "\n"

    @property
    def origin(self) -> Context:
        """Where the experiment that the user chose came from."""
        with reading(self.path):
            data = self.data["experiments"][0]
            return Context(data["experiment"], data["setting"], tuple(data["overrides"]))

    def experiment(
        self, index: int = 0, operators: Iterable[Operator] = (), allow_code: bool = False
    ) -> Experiment:
        """One of the saved experiments. The first is the one that the user chose."""
        with reading(self.path):
            data = dict(self.data["experiments"][index])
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

    def check_same(self, asked: Manifest) -> None:
        """Refuse to go on with anything that would change the results."""
        with reading(self.path):
            difference = next(_differences(self._essence(), asked._essence()), None)
        if difference:
            raise GemsError(
                f"cannot resume with different options: {difference}. Leave the option out to go "
                "on as before, or choose another --out.",
                Place(str(self.path.parent)),
            )

    def _essence(self) -> Data:
        """What the results depend on, with the plainest causes of a difference first."""
        data = self.data
        essence = {"command": data["command"], "seed": data["seed"], **data["parameters"]}
        essence["the list of arms"] = [arm["name"] for arm in data["arms"]]
        for arm in data["arms"]:
            saved = data["experiments"][arm["experiment"]]
            own = {"experiment": saved["definition"].get("name"), "setting": saved["setting"]}
            own |= {"runs": arm["runs"], **arm["options"], "grammar": saved["grammar"]}
            own["the experiment's "] = saved["definition"]
            essence[f"in {arm['name']}, " if arm["name"] else ""] = own
        return essence


_KINDS = {
    "version": str, "command": str, "seed": int, "parameters": dict, "request": dict,
    "arms": list, "experiments": list,
}  # fmt: skip


def with_grammar(experiment: Experiment, text: str | None, name: str) -> Experiment:
    """The experiment with another search grammar, or itself if `text` is None or its own."""
    if text is None or text == experiment.search.grammar:
        return experiment
    return replace(experiment, search=replace(experiment.search, grammar=text, grammar_name=name))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _experiment_data(experiment: Experiment) -> Data:
    search = experiment.search
    return to_dict(experiment) | {"grammar": search.grammar, "grammar_name": search.grammar_name}


def _options_data(options: SearchOptions) -> Data:
    return vars(options) | {"start": [program_data(program) for program in options.start]}


def _options(data: Data) -> SearchOptions:
    start, bounds = map(program_from, data["start"]), map(tuple, data["time_bounds"])
    fields: Data = {**data, "start": tuple(start), "time_bounds": tuple(bounds)}
    return SearchOptions(**fields)


def _differences(saved: Any, asked: Any, name: str = "") -> Iterator[str]:
    if isinstance(saved, dict) and isinstance(asked, dict):
        joint = "." if name and not name.endswith(" ") else ""
        for key in saved | asked:
            yield from _differences(saved.get(key), asked.get(key), f"{name}{joint}{key}")
    elif saved != asked:
        before, now = ("not set" if value is None else str(value) for value in (saved, asked))
        short = max(len(before), len(now)) <= _LONGEST_SHOWN and "\n" not in before + now
        yield f"{name} was {before}, and is now {now}" if short else f"{name} has changed"
