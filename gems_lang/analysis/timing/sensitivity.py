"""Which operator times a model's fit depends on, and how far each can move while it stays good."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from gems_lang.analysis.timing.formulas import derive
from gems_lang.analysis.timing.sweeps import Sweep
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.model import Experiment
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import as_program
from gems_lang.results import Result, record_of
from gems_lang.scoring.scores import Given, Score, score_each

_FIRST_REACH = 128
_FURTHEST = 60_000
_CURVE_POINTS = 300
_SHORTEST_CURVE = 50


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


def sensitivity(model: Program | str, experiment: Given = None) -> Sensitivity:
    """Move each operator time in turn, and run the model at every ms until it stops being good."""
    program = as_program(model)
    found = experiment_for(program, experiment)
    sweep, mean = Sweep(program, found), derive(program, found).mean
    score = score_each([program], experiment)[0]
    times = (
        _one_time(sweep, found, name, float(mean.factor(name)), score) for name in found.timings
    )
    return Sensitivity(score, found.fitness.good, tuple(times))


def _one_time(
    sweep: Sweep, experiment: Experiment, name: str, slope: float, score: Score
) -> TimeSensitivity:
    import numpy as np

    ms, good = experiment.timings[name], experiment.fitness.good
    lowest, highest = 0 if score.good else None, None
    if score.good and sweep.uses(name):
        # Past the limit, an operator times its trial out whatever its time.
        endless = max(ms, *(condition.limit + 1 for condition in experiment.conditions))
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
    import numpy as np

    start, stop = 1, _FIRST_REACH
    while part := walk[start:stop]:
        points = np.arange(part.start, part.stop, part.step)
        bad = np.flatnonzero(sweep.fitness([name], points[:, None]) > good)
        if bad.size:
            return walk[start + int(bad[0]) - 1]
        start, stop = stop, 2 * stop
    return walk[-1]
