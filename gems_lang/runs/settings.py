"""The arms of a study: named settings, each crossed with any swept values."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.keys import choose
from gems_lang.experiments.loading.load import experiment as load_experiment
from gems_lang.experiments.loading.overrides import override_texts
from gems_lang.machine.tables import user_operators
from gems_lang.runs.plan import Arm
from gems_lang.runs.request import Request, whole

Settings = str | Iterable[str] | Mapping[str, int]
Sweep = str | Iterable[str] | Mapping[str, Iterable[Any]]

# The paper repeats only its first setting. A sweep has no such favourite.
_FIRST_RUNS, _SWEPT_RUNS = 5, 3
_MOST_ARMS = 200
# A comma inside brackets or quotes is part of a value.
_VALUE = re.compile(r"""(?:\[[^\]]*\]|\{[^}]*\}|"[^"]*"|'[^']*'|[^,])+""")


def parse_settings(given: Settings | None, experiment: Experiment) -> dict[str, int | None] | None:
    """Each setting's runs, or None for the default, from texts such as "base:5,timings-1"."""
    if not given:
        return None
    if isinstance(given, Mapping):
        given = [f"{name}:{runs}" for name, runs in given.items()]
    settings: dict[str, int | None] = {}
    for text in [given] if isinstance(given, str) else given:
        for entry in [text] if text in experiment.settings else text.split(","):
            name, runs = _setting(entry.strip(), experiment)
            if name in settings:
                raise GemsError(f"{name} is listed twice. For more runs of it, write {name}:5.")
            settings[name] = runs
    return settings


def _setting(entry: str, experiment: Experiment) -> tuple[str, int | None]:
    if entry in experiment.settings or ":" not in entry:
        return choose(entry, experiment.settings, "setting"), None
    name, _, count = (part.strip() for part in entry.rpartition(":"))
    runs = whole("runs", int(count) if count.isdecimal() and len(count) < 10 else count, 1)
    return choose(name, experiment.settings, "setting"), runs


def parse_sweep(given: Sweep | None) -> list[list[str]] | None:
    """For each swept key, its KEY=VALUE overrides, from texts such as "timings.stm=30,50,70"."""
    if not given:
        return None
    if isinstance(given, Mapping):
        sweep = [_swept_values(key, values) for key, values in given.items()]
    else:
        sweep = [_swept_text(text) for text in ([given] if isinstance(given, str) else given)]
    keys = [overrides[0].partition("=")[0].lower() for overrides in sweep]
    if twice := next((key for key in keys if keys.count(key) > 1), None):
        raise GemsError(f"{twice} is swept twice. Give all its values at once: {twice}=A,B,C.")
    return sweep


def _swept_values(key: str, values: Iterable[Any]) -> list[str]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not listed:
        raise GemsError(f"the sweep of {key} needs a list of values, such as [30, 50, 70].")
    return [text for value in listed for text in override_texts({key: value})]


def _swept_text(text: str) -> list[str]:
    key, _, values = (part.strip() for part in text.partition("="))
    overrides = [f"{key}={value.strip()}" for value in _VALUE.findall(values)]
    if not key or not overrides:
        raise GemsError(f"a sweep is KEY=VALUE,VALUE, as in timings.stm=30,50,70, not {text!r}.")
    return overrides


def default_settings(experiment: Experiment, swept: bool) -> dict[str, int | None]:
    """All the settings, unless there is a sweep or the user chose one."""
    chosen = experiment.origin.setting
    return dict.fromkeys([chosen] if swept or chosen != "base" else experiment.settings)


def arms_of(
    request: Request, base: Experiment, settings: Mapping[str, int | None], sweep: list[list[str]]
) -> list[Arm]:
    """An arm for each setting and each combination of swept values."""
    count = len(settings) * prod(map(len, sweep))
    if count > _MOST_ARMS:
        raise GemsError(f"this study has {count:,} settings, and the most is {_MOST_ARMS}.")
    saved = _saved_experiments(request, base)
    arms: list[Arm] = []
    for (setting, runs), overrides in product(settings.items(), product(*sweep)):
        name = ", ".join([setting] * (len(settings) > 1 or not sweep) + list(overrides))
        experiment = saved.get(name) or with_overrides(_under(base, setting), overrides)
        arm = request.arm(
            name, experiment, runs=_SWEPT_RUNS if sweep else 1 if arms else _FIRST_RUNS
        )
        arms.append(replace(arm, runs=runs or arm.runs))
    return arms


def _saved_experiments(request: Request, base: Experiment) -> dict[str, Experiment]:
    """A resumed study's settings, which its experiment's file may no longer give."""
    if request.saved is None:
        return {}
    plan = request.saved.plan(user_operators(base))
    same = plan.experiment.definition == base.definition
    return {arm.name: arm.experiment for arm in plan.arms if same}


def _under(base: Experiment, setting: str) -> Experiment:
    """The experiment under another of its settings, which only its file holds."""
    origin = base.origin
    if setting == origin.setting:
        return base
    declared = base.definition.get("operators", {})
    given = [one for one in user_operators(base) if declared.get(one.name, {}).get("given")]
    # An operator that was not passed from Python shows that the user has allowed the file's code.
    allowed = len(given) < len(user_operators(base))
    own, other = (
        load_experiment(
            origin.experiment, name, origin.overrides, operators=given, allow_code=allowed
        )
        for name in (origin.setting, setting)
    )
    if own.definition != base.definition:
        raise GemsError(
            f"{base.name} has been changed since it was loaded, so its other settings do not "
            f"apply to it. Study it with settings=[{origin.setting!r}], or with a sweep."
        )
    return other
