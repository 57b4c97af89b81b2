"""Which operator times a model's fit depends on, and how far each can move while it stays good."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from gems_lang.analysis.models import experiment_of
from gems_lang.analysis.timing.formulas import derive
from gems_lang.analysis.timing.sweeps import Sweep
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.results import Result, record_of
from gems_lang.scoring.scores import Given, Score, score_each

_FIRST_REACH = 128
_FURTHEST = 60_000
_CURVE_POINTS = 300
_SHORTEST_CURVE = 50
# Under evidence each point is a whole likelihood, and the data tell two totals apart by this much.
_FEW_POINTS = 20
_NATS = 2.0


@dataclass(frozen=True)
class TimeSensitivity:
    """How the fit changes with one operator time, while the others stay as they are.

    The model is good at every whole ms from `lowest` to `highest`, where None is no upper end.
    Both are None if it is not good at `ms`. `slope` is the ms of response time gained for each ms
    of this time, near `ms`. `curve` holds (time, fitness) pairs, to plot.
    """

    name: str
    ms: int
    matters: bool
    slope: float
    lowest: int | None
    highest: int | None
    curve: tuple[tuple[int, float], ...] = field(repr=False)


@dataclass(frozen=True)
class Sensitivity(Result):
    """A model's score, the fitness up to which it is `good`, and the effect of each time."""

    score: Score
    good: float
    times: tuple[TimeSensitivity, ...]

    def _record(self) -> list[dict[str, Any]]:
        """Each time's figures, without its curve."""
        return [record_of(one) for one in self.times]

    _rows = _record


def sensitivity(model: ProgramLike, experiment: Given = None) -> Sensitivity:
    """Move each operator time in turn, and run the model at every ms until it stops being good.

    Under the evidence objective, good means a total at most 2 nats above the present one.
    """
    program = as_program(model)
    found = experiment_for(program, experiment)
    score, mean = score_each([program], experiment)[0], derive(program, found).mean
    slopes = {name: float(mean.factor(name)) for name in found.timings}
    if found.objective == "evidence":
        base = experiment_of(program.context, experiment)
        times = (_by_evidence(base, found, name, slope, score) for name, slope in slopes.items())
        return Sensitivity(score, score.fitness + _NATS, tuple(times))
    sweep = Sweep(program, found)
    times = (_by_fitness(sweep, found, name, slope, score) for name, slope in slopes.items())
    return Sensitivity(score, found.fitness.good, tuple(times))


def _by_evidence(
    base: Experiment, own: Experiment, name: str, slope: float, score: Score
) -> TimeSensitivity:
    """`own` has the model's times, and `base` lacks them."""
    from gems_lang.analysis.timing.likelihood_curves import LikelihoodCurve

    ms, height = own.timings[name], cache(LikelihoodCurve(score.program, base, name))

    def total(time: int) -> float:
        return score.fitness + height(ms) - height(time)

    endless, end = max(ms, own.too_long), max(2 * ms, _SHORTEST_CURVE)
    # With the ends known first, the times between them seldom need the model to be run.
    for point in (0, end):
        height(point)
    walks = range(ms, -1, -1), range(ms, endless + 1)
    lowest, highest = (_last_within(total, walk, score.fitness + _NATS) for walk in walks)
    points = {lowest, ms, min(highest, end), *range(0, end + 1, end // _FEW_POINTS)}
    curve = tuple((point, total(point)) for point in sorted(points))
    matters = highest < endless or any(abs(y - score.fitness) > 1e-9 for _, y in curve)
    top = None if highest == endless else highest
    return TimeSensitivity(name, ms, matters, slope, lowest, top, curve)


def _last_within(total: Callable[[int], float], walk: range, most: float) -> int:
    """Where a total first rises above `most` on a walk, found in ever longer strides."""
    stop = 1
    while stop < len(walk) and total(walk[stop]) <= most:
        stop *= 2
    start, stop = stop // 2, min(stop, len(walk))
    return walk[bisect_left(walk, True, start, stop, key=lambda ms: total(ms) > most) - 1]


def _by_fitness(
    sweep: Sweep, experiment: Experiment, name: str, slope: float, score: Score
) -> TimeSensitivity:
    ms, good = experiment.timings[name], experiment.fitness.good
    lowest, highest = 0 if score.good else None, None
    if score.good and sweep.uses(name):
        # Past the limit, an operator times its trial out whatever its time.
        endless = max(ms, experiment.too_long)
        lowest = _last_good(sweep, name, range(ms, max(-1, ms - _FURTHEST), -1), good)
        highest = _last_good(sweep, name, range(ms, min(endless + 1, ms + _FURTHEST)), good)
        highest = None if highest == endless else highest
    end = max(2 * ms, _SHORTEST_CURVE, (highest or 0) * 5 // 4)
    marks = [mark + step for mark in (ms, lowest, highest) if mark for step in (-1, 0, 1)]
    points = np.union1d(np.linspace(0, end, _CURVE_POINTS).round(), marks).astype(np.int64)
    fitness = sweep.fitness([name], points[:, None])
    matters = bool(np.ptp(fitness) > 0) or highest is not None
    curve = tuple(zip(points.tolist(), fitness.tolist(), strict=True))
    return TimeSensitivity(name, ms, matters, slope, lowest, highest, curve)


def _last_good(sweep: Sweep, name: str, walk: range, good: float) -> int:
    """The last time on a walk before the model is first not good."""
    start, stop = 1, _FIRST_REACH
    while part := walk[start:stop]:
        points = np.arange(part.start, part.stop, part.step)
        bad = np.flatnonzero(sweep.fitness([name], points[:, None]) > good)
        if bad.size:
            return walk[start + int(bad[0]) - 1]
        start, stop = stop, 2 * stop
    return walk[-1]
