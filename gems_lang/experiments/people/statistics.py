"""From people's trials to each condition's figures, their errors, and reliable patterns."""

from __future__ import annotations

import math
import operator

import pandas as pd
from scipy.special import fdtrc, stdtrit

from gems_lang.errors import GemsError
from gems_lang.experiments.keys import Table, choose
from gems_lang.experiments.model import Contrast, Experiment, Human, Measure
from gems_lang.experiments.people.figures import SIGNIFICANCE

# The standard error of a median, as a multiple of the mean's, for normal data.
_MEDIAN_ERROR = math.sqrt(math.pi / 2)
_ROUNDING = 1e-12


def as_frame(columns: Table) -> pd.DataFrame:
    """The trials that a definition holds, as a table."""
    scored = None not in columns["correct"]
    types = {"correct": bool if scored else float, "response_time": float}
    return pd.DataFrame(columns).astype(types)


def as_columns(frame: pd.DataFrame, names: list[str]) -> Table:
    """A table of trials in the form that a definition holds: lists, with None for missing."""
    if not isinstance(frame, pd.DataFrame):
        raise GemsError("expected figures by condition, or a DataFrame with a row for each trial")
    if len(names) > 1:
        choose("condition", list(frame.columns), "column")
    if not {"correct", "response_time"} & set(frame.columns):
        raise GemsError("the trials need a column correct or response_time, or both")

    def column(name: str, default: object) -> pd.Series:
        return frame[name] if name in frame else pd.Series([default] * len(frame))

    try:
        correct = column("correct", math.nan).astype(float)
        times = column("response_time", math.nan).astype(float)
    except (TypeError, ValueError) as error:
        raise GemsError(f"correct and response_time must hold numbers: {error}") from None
    if not correct.dropna().isin([0, 1]).all():
        raise GemsError("correct must be 1 or 0 on each trial")
    conditions = column("condition", names[0]).tolist()
    spelling = {name: choose(name, names, "condition") for name in dict.fromkeys(conditions)}
    return {
        "participant": list(map(str, column("participant", "1").tolist())),
        "condition": [spelling[name] for name in conditions],
        "correct": [None if math.isnan(cell) else bool(cell) for cell in correct.tolist()],
        "response_time": [None if math.isnan(cell) else cell for cell in times.tolist()],
    }


def _measured_trials(human: Table) -> dict[Measure, tuple[pd.DataFrame, str]]:
    """For each measure, the trials that count, with a column `value`, and their statistic."""
    frame = as_frame(human["trials"]).astype({"correct": float})
    timed = frame.dropna(subset="response_time")
    if human.get("correct_only"):
        right = timed.correct == 1
        timed = timed[right | ~right.groupby(timed.condition).transform("any").astype(bool)]
    return {
        "accuracy": (frame.assign(value=frame.correct).dropna(subset="value"), "mean"),
        "response_time": (timed.assign(value=timed.response_time), human.get("statistic", "mean")),
    }


def summarise(human: Table, names: list[str]) -> tuple[list[Human], tuple[Measure, ...]]:
    """The figures of the named conditions, and the measures in which they differ reliably."""
    measured = _measured_trials(human)
    figures: dict[str, Table] = {name: {} for name in names}
    for measure, (trials, statistic) in measured.items():
        for name, some in trials.groupby("condition"):
            figures[name][measure] = float(some.value.agg(statistic))
            figures[name][f"{measure}_error"] = _standard_error(some, statistic)
    patterns = tuple(one for one, data in measured.items() if _chance(*data) < SIGNIFICANCE)
    return [Human(**figures[name]) for name in names], patterns


def people_figures(experiment: Experiment) -> dict[Measure, pd.DataFrame]:
    """Each participant's own figures, with a column for each condition. Empty without trials."""
    human, names = experiment.definition.get("human", {}), [c.name for c in experiment.conditions]
    if "trials" not in human:
        return {}
    people = sorted(set(human["trials"]["participant"]))
    return {
        measure: trials.groupby(["participant", "condition"])
        .value.agg(statistic)
        .unstack()
        .reindex(index=people, columns=names)
        .astype(float)
        for measure, (trials, statistic) in _measured_trials(human).items()
    }


def critical_value(people: int) -> float:
    """How many standard errors make a difference reliable. With fewer than two people, the errors
    come from trials or were typed in."""
    return float(stdtrit(people - 1 if people > 1 else math.inf, 1 - SIGNIFICANCE / 2))


def contrast_noise(contrast: Contrast, experiment: Experiment) -> float | None:
    """Half the width of an effect's 95% confidence interval, if the data give one."""
    pairs = zip(experiment.conditions, contrast.weights, strict=True)
    weights = {condition: weight for condition, weight in pairs if weight}
    if figures := people_figures(experiment):
        complete = figures[contrast.measure][[one.name for one in weights]].dropna()
        if len(complete) > 1:
            return critical_value(len(complete)) * float((complete @ [*weights.values()]).sem())
    errors = [getattr(one.human, f"{contrast.measure}_error") for one in weights]
    if None in errors:
        return None
    return critical_value(1) * math.hypot(*map(operator.mul, errors, weights.values()))


def _standard_error(trials: pd.DataFrame, statistic: str) -> float | None:
    people = trials.groupby("participant").value.agg(statistic)
    if len(people) > 1:
        return float(people.sem())
    if len(trials) < 2:
        return None
    return float(trials.value.sem()) * (_MEDIAN_ERROR if statistic == "median" else 1)


def _chance(trials: pd.DataFrame, statistic: str) -> float:
    """The p value of an analysis of variance over the conditions: with repeated measures where
    people did all conditions, between people where they did not, or else over trials."""
    if trials.condition.nunique() < 2:
        return 1.0
    cells = trials.groupby(["participant", "condition"], as_index=False).value.agg(statistic)
    complete = cells.pivot(index="participant", columns="condition", values="value").dropna()
    if len(complete) > 1:
        scores = complete.sub(complete.mean(axis=1), axis=0).melt()
        return _one_way(scores, spent=len(complete) - 1)
    return _one_way(cells if cells.groupby("condition").size().min() > 1 else trials)


def _one_way(scores: pd.DataFrame, spent: int = 0) -> float:
    """`spent` counts the degrees of freedom that went into removing each person's own mean."""
    fitted = scores.groupby("condition").value.transform("mean")
    between = float(((fitted - scores.value.mean()) ** 2).sum())
    within = float(((scores.value - fitted) ** 2).sum())
    groups = scores.condition.nunique()
    freedom = len(scores) - groups - spent
    if freedom < 1 or between < _ROUNDING:
        return 1.0
    return float(
        fdtrc(groups - 1, freedom, between / (groups - 1) / (within / freedom + _ROUNDING))
    )
