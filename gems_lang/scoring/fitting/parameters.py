"""Which of a model's numbers a fit may move, within what bounds, and what they then set."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import MECHANISM_TIMES
from gems_lang.experiments.trials.rates import rate_weights
from gems_lang.machine.races import THRESHOLDS
from gems_lang.machine.tables import strongest_drive
from gems_lang.plumbing.arrays import Floats
from gems_lang.scoring.evidence.likelihood import Likelihood, TrialLikelihood
from gems_lang.scoring.evidence.mirrors import has_mirrors
from gems_lang.scoring.evidence.path_kernels import AGED, DISTURBED, OVERLOADED, STOPPED
from gems_lang.scoring.evidence.paths import FAILURES, KINDS, Paths
from gems_lang.scoring.evidence.prediction import RESIDUAL, usual_values

BASE_TIME = "base-time"
"""The residual, plus the steps that every trial takes and whose times the data leave open."""
PACE = "pace"
"""What those steps' usual times are multiplied by."""
QUICKEST_PACE = 0.1

# Seeing a stimulus and pressing a key take at least this long, with no decision between.
_QUICKEST_RESPONSE = 180.0
# Only a window that demands it takes the pace lower.
_PACES = (0.2, 2.0)
# With fewer trials, a floor just under the fastest of them would fit for no good reason.
_ENOUGH_FOR_SHAPES = 200
_NARROWEST = 0.02
_GRADED = (AGED, OVERLOADED, DISTURBED)
_LONGEST_STEP = 600.0
_SHORTEST_STEP = 2.0
_LONGEST_DELAY = 5000.0
# Where times cannot be told apart, the earlier of these takes the credit. Others come before them.
_LAST_TIMES = ("cognitive", "input", "stm", "output", "syntax", "shift", "switch", "priming")


@dataclass(frozen=True)
class Parameter:
    """A number that a fit may move, in steps of about `scale`, or in ratios if that is None.

    An `optional` one stays at its `usual` value unless it pays for itself. A time sets the
    `shares` of itself that some times of the paths are, and is the sum `terms` of those.
    """

    name: str
    usual: float
    start: float
    lowest: float
    highest: float
    scale: float | None
    optional: bool = True
    shares: tuple[tuple[str, float], ...] = ()
    terms: tuple[tuple[str, float], ...] = ()

    def coordinate(self, value: float) -> float:
        return math.log(value) if self.scale is None else value / self.scale


class Parameters:
    """The parameters of some paths, the likeliest to be kept first.

    `times` are the values that the times have before any fit. Those that the data cannot tell from
    the residual are *paced*: they keep their ratios, and shrink together when responses are fast
    or a window demands it.
    """

    def __init__(self, paths: Paths, likelihood: Likelihood, times: dict[str, float]) -> None:
        self.paths, experiment = paths, paths.experiment
        self.usual = usual_values(paths) | times
        humans = [time for one in experiment.conditions if (time := one.human.response_time)]
        self._human = float(np.mean(humans)) if humans else 600.0
        responding = paths.clean[paths.response[paths.clean] != 0]
        self._clean = responding if len(responding) else paths.clean
        self._edges, self._slack = paths.edges, paths.slack
        timed = self._times() if humans else []
        moved = {name for one in timed for name, _ in one.shares}
        still = {*moved, *experiment.fixed, *MECHANISM_TIMES}
        usual = np.array([self.usual[name] for name in paths.columns])
        self._paced = usual * [n in experiment.timings and n not in still for n in paths.columns]
        self._still = (usual - self._paced) * [name not in moved for name in paths.columns]
        self._common = paths.forms[self._clean].min(axis=0) * (self._paced > 0)
        self.table = [
            *self._base(timed, bool(humans)),
            *map(self._within_windows, timed),
            *self._race(),
            *self._spread(likelihood),
            *self._rates(),
        ]
        self.names = [one.name for one in self.table]
        self._shares = np.zeros((len(self.table), len(paths.columns)))
        for row, one in enumerate(self.table):
            for name, share in one.shares:
                self._shares[row, paths.columns.index(name)] = share
        self._logs = np.array([one.scale is None for one in self.table], bool)
        self._scales = np.array([one.scale or 1.0 for one in self.table])

    def coordinates(self, field: str) -> Floats:
        """The point at which each parameter has the value of one of its fields."""
        return np.array([one.coordinate(getattr(one, field)) for one in self.table])

    def numbers(self, points: Floats) -> Floats:
        """The parameters' own values at some points."""
        return np.where(self._logs, np.exp(points * self._logs), points * self._scales)

    def values(self, points: Floats) -> dict[str, Floats]:
        """Everything that a prediction needs, at rows of points."""
        numbers = self.numbers(points)
        usual = np.repeat([list(self.usual.values())], len(points), axis=0).T
        values = dict(zip(self.usual, usual, strict=True))
        values |= dict(zip(self.names, numbers.T, strict=True))
        times = self._still + numbers @ self._shares
        common = float(self._common @ self._paced)
        base = values.get(BASE_TIME, np.full(len(points), common))
        paces = np.minimum(values.get(PACE, 1.0), base / common if common else np.inf)
        paces = np.broadcast_to(self._feasible(paces, times), len(points))
        times = times + paces[:, None] * self._paced
        values |= dict(zip(self.paths.columns, times.T, strict=True))
        values["priming"] = np.minimum(values["priming"], values["output"])
        return values | {RESIDUAL: np.maximum(0, base - paces * common)}

    def _feasible(self, paces: Floats, times: Floats) -> Floats:
        """The nearest paces at which every window is met as before, with a ms a step to spare."""
        slopes = self._edges @ self._paced
        room = times @ self._edges.T + self._slack - np.abs(self._edges).sum(axis=1) / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            limits = -room / slopes
        least = np.where(slopes > 0, limits, 0).max(axis=1, initial=0)
        most = np.where(slopes < 0, limits, np.inf).min(axis=1, initial=np.inf)
        return np.maximum(np.minimum(np.maximum(paces, least), most), QUICKEST_PACE)

    def base_terms(self) -> tuple[tuple[str, float], ...]:
        """The sum that the base time stands for."""
        counts = zip(self.paths.columns, self._common.tolist(), strict=True)
        return ((RESIDUAL, 1.0), *((name, count) for name, count in counts if count))

    def _base(self, timed: list[Parameter], is_timed: bool) -> list[Parameter]:
        if not is_timed:
            return []
        paths, columns = self.paths, self.paths.columns
        times = self._still + QUICKEST_PACE * self._paced * (self._common == 0)
        for one in timed:
            for name, share in one.shares:
                times[columns.index(name)] = one.start * share
        spent = float(np.maximum(paths.forms @ times + paths.constant, 0)[self._clean].mean())
        spent_on_all = np.maximum(paths.forms @ self._still + paths.constant, 0)[self._clean].min()
        common = float(self._common @ self._paced)
        left = self._human * (0.5 if paths.race.any() else 1) - spent
        start = max(left, 0.2 * self._human, QUICKEST_PACE * common)
        least = max(
            QUICKEST_PACE * common, min(_QUICKEST_RESPONSE, self._human / 3) - float(spent_on_all)
        )
        table = [Parameter(BASE_TIME, common, start, least, 1e6, self._human / 5, optional=False)]
        if common and (STOPPED in paths.kind or np.ptp(paths.forms[self._clean] @ self._paced)):
            pace = float(np.clip(0.5 * start / common, _PACES[0], 0.9))
            table.append(Parameter(PACE, 1.0, pace, *_PACES, 0.3))
        return table

    def _times(self) -> list[Parameter]:
        """A parameter for each time that makes flawless paths differ in a way of its own."""
        paths, fixed = self.paths, self.paths.experiment.fixed
        forms = paths.forms[self._clean]
        counts = dict(zip(paths.columns, (forms - forms.mean(axis=0)).T, strict=True))
        groups: dict[str, dict[str, float]] = {}
        for name in (*(name for name in counts if name not in _LAST_TIMES), *_LAST_TIMES):
            if name in fixed or name == "syntax" or np.ptp(counts[name]) < 1e-9:
                continue
            rank = np.linalg.matrix_rank([*(counts[one] for one in groups), counts[name]], 1e-6)
            if rank > len(groups):
                groups[name] = {name: 1.0}
            elif name in paths.experiment.timings and name not in MECHANISM_TIMES:
                for first, group in groups.items():
                    ratio = counts[name] @ counts[first] / (counts[first] @ counts[first])
                    is_step = first in paths.experiment.timings and first not in MECHANISM_TIMES
                    if is_step and ratio > 0 and np.allclose(counts[name], ratio * counts[first]):
                        group[name] = round(float(ratio), 6)
        return [self._time(name, group) for name, group in groups.items()]

    def _time(self, name: str, group: dict[str, float]) -> Parameter:
        if name in MECHANISM_TIMES:
            start, scale = self._human / (60 if name == "priming" else 20), self._human / 20
            return Parameter(name, 0, start, 0, _LONGEST_DELAY, scale, shares=((name, 1.0),))
        parts = {one: max(1.0, self.usual[one]) for one in group}
        usual = sum(parts[one] * count for one, count in group.items())
        shares = tuple((one, ms / usual) for one, ms in parts.items())
        is_wait = name not in self.paths.experiment.timings
        lowest, highest = (1.0, _LONGEST_DELAY) if is_wait else (_SHORTEST_STEP, _LONGEST_STEP)
        column = self.paths.forms[self._clean, self.paths.columns.index(name)]
        start = min(usual, self._human / 3 / max(1.0, column.mean()))
        start = max(usual, self._human / 20) if is_wait else start
        scale = self._human / 10 / max(1.0, column.std())
        bounds = (lowest * len(group), max(highest * len(group), usual))
        return Parameter(name, usual, start, *bounds, scale, False, shares, tuple(group.items()))

    def _within_windows(self, one: Parameter) -> Parameter:
        """A time, bounded so that the paths hold while the other times are as they were found."""
        columns = self.paths.columns
        direction = np.array([dict(one.shares).get(name, 0) for name in columns])
        others = np.array([self.paths.times[name] for name in columns]) * (direction == 0)
        others = np.where(self._paced > 0, np.minimum(others, self._paced), others)
        slopes, room = self._edges @ direction, self._edges @ others + self._slack
        room = room - np.abs(self._edges) @ (direction > 0) / 2
        lowest = max([one.lowest, *(-room[slopes > 0] / slopes[slopes > 0])])
        highest = max(lowest, min([one.highest, *(-room[slopes < 0] / slopes[slopes < 0])]))
        return replace(one, lowest=lowest, highest=highest)

    def _race(self) -> list[Parameter]:
        paths, usual = self.paths, self.usual
        if not paths.race.any():
            return []
        # A race's time grows with the square of its scale, and starts at half of people's.
        size = math.sqrt(self._human / 1000)
        strongest = strongest_drive(paths.experiment)
        starts = {"drift": 1.8 / size, "sensitivity": 2.5 / size / strongest}
        levels = [THRESHOLDS[level] for level in np.unique(paths.level[paths.race > 0])]
        table = [Parameter(n, usual[n], 1.2 * size, 0.1, 20, None, False) for n in levels]
        table += [
            Parameter("drift", usual["drift"], starts["drift"], 0, 40, 1 / size, False),
            Parameter(
                "sensitivity",
                usual["sensitivity"],
                starts["sensitivity"],
                1e-3 / strongest,
                1e5 / strongest,
                None,
                False,
            ),
            Parameter("compression", 1, 1, 0.25, 2, 0.3),
        ]
        if paths.criterion is not None and not has_mirrors(paths.experiment):
            at = paths.criterion
            is_guess = any(op.effect == effects.RACE_ALIKE for op in paths.operators)
            span = (at - strongest, at + strongest)
            table.append(Parameter("criterion", at, at, *span, strongest / 5, not is_guess))
        return table

    def _spread(self, likelihood: Likelihood) -> list[Parameter]:
        if not (isinstance(likelihood, TrialLikelihood) and likelihood.timed):
            return []
        times = likelihood.people.time
        times = np.maximum(times[np.isfinite(times)], 1)
        width, fastest = float(np.log(times).std()), float(np.quantile(times, 0.01))
        width = max(0.03, width * (0.3 if self.paths.race.any() else 0.7))
        # The normal part holds the differences between people, so it is at least that wide.
        least = max(_NARROWEST, math.sqrt(likelihood.between_people[0]))
        table = [
            Parameter("spread", self.usual["spread"], width, least, 1.5, None, False),
            Parameter("slow-tail", 0, width / 2, 0, 0.6, 0.1),
            Parameter("floor", 0, fastest / 3, -3 * self._human, fastest, self._human / 4),
            Parameter("spread-growth", 0, 0, -1.5, 1.5, 0.5),
            Parameter("fast-tail", 0, width / 3, 0, 0.6, 0.1),
        ]
        return table if len(times) >= _ENOUGH_FOR_SHAPES else table[:2]

    def _varies(self, kind: int) -> bool:
        paths, own = self.paths, self.paths.kind == kind
        clean = np.flatnonzero([not trial.noise for trial in paths.experiment.trials])
        exposures = paths.exposure[own & np.isin(paths.trial, clean)]
        return len(set(exposures)) > 1 or not np.isin(clean, paths.trial[own]).all()

    def _rates(self) -> list[Parameter]:
        paths, experiment = self.paths, self.paths.experiment
        errors = [1 - a for one in experiment.conditions if (a := one.human.accuracy) is not None]
        error = float(np.clip(min(errors, default=0.03), 0.01, 0.1))
        names, present, _ = rate_weights(experiment)
        table = [
            Parameter(name, 0, rate or 0.05, 0, 0.95, 0.1)
            for name, rate in zip(names, present, strict=True)
        ]
        exposures = np.bincount(paths.kind, paths.exposure, KINDS) / len(experiment.trials)
        # Load, time and interference can only be blamed where they vary.
        kinds = [
            kind
            for kind in FAILURES
            if exposures[kind] and (kind not in _GRADED or self._varies(kind))
        ]
        for kind in kinds:
            unit = 1 / max(exposures[kind], 0.2)
            start = unit * error / len(kinds)
            table.append(Parameter(FAILURES[kind], 0, start, 0, 2 * unit, unit / 20))
        return table
