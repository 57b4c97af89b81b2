"""Fit some of a model's operator times, and its experiment's noise rates, within given bounds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gems_lang.analysis.models import experiment_of, with_times
from gems_lang.analysis.timing.identifiability import determined_sums, misses, slopes
from gems_lang.analysis.timing.linear import Formula
from gems_lang.analysis.timing.sweeps import Sweep
from gems_lang.errors import GemsError
from gems_lang.experiments.bounds import Bounds, parse_fit_bounds
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import MECHANISM_TIMES, Experiment
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.trials.rates import rate_weights
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.plumbing.arrays import Floats
from gems_lang.results import Result
from gems_lang.scoring.evidence.likelihood import Likelihood, likelihood_of
from gems_lang.scoring.evidence.prediction import Predictor
from gems_lang.scoring.evidence.totals import behaviour_of
from gems_lang.scoring.fitting.optimiser import Problem, climb
from gems_lang.scoring.scores import Given, Score, score_each

Features = Callable[[Floats], Floats]

_TIE = 1e-12
_ROUNDS = 3
_SURVEYED = 20_000
# How many whole-ms points around a peak are scored.
_NEIGHBOURS = {"papers": 20_000, "evidence": 250}
_WIDEST_NEIGHBOURHOOD = 50
_RATE_DECIMALS = 6
_RATE_UNIT = 1e-4
# Among equally good values, this faint pull chooses those nearest to the model's present ones.
_PULL = 0.2


@dataclass(frozen=True)
class FittedValue:
    """A time in ms, or a noise rate. Unless it is `determined`, other values fit as well."""

    name: str
    before: float
    value: float
    lowest: float
    highest: float
    determined: bool


@dataclass(frozen=True)
class Combination:
    """A weighted sum of parameters that the data determine, though not its parts."""

    formula: Formula
    value: float


@dataclass(frozen=True)
class TimeFit(Result):
    """The best fit found. `model` carries the fitted times, and remembers the fitted noise rates.

    `combinations` hold while the model keeps to the path that it takes under the fitted times.
    """

    model: Program
    score: Score
    before: Score
    parameters: tuple[FittedValue, ...]
    combinations: tuple[Combination, ...]

    @property
    def values(self) -> dict[str, float]:
        """The fitted times and noise rates by name."""
        return {one.name: one.value for one in self.parameters}

    @property
    def undetermined(self) -> tuple[str, ...]:
        """The parameters whose values the data leave open."""
        return tuple(
            one.name for one in self.parameters if not one.determined and one.lowest < one.highest
        )

    @property
    def identifiable(self) -> bool:
        """Whether the data determine every parameter that was free to vary."""
        return not self.undetermined

    def _record(self) -> dict[str, Any]:
        """The fit as `gems timing --fit --json` prints it."""
        return self.score._record() | {
            "fitness_before": self.before.fitness,
            "identifiable": self.identifiable,
            "parameters": self.parameters,
            "combinations": [{"sum": str(c.formula), "value": c.value} for c in self.combinations],
        }

    def _rows(self) -> list[dict[str, Any]]:
        return [asdict(one) for one in self.parameters]

    def _caption(self) -> str:
        return f"fitness {self.score.fitness:.4f}, from {self.before.fitness:.4f}"


def fit_times(model: ProgramLike, bounds: Bounds, experiment: Given = None) -> TimeFit:
    """The times and noise rates within `bounds` that give a model its best fitness. Its other
    values stay as they are; `fit` moves them all.

    The search is seeded, so it repeats. Percentages are of the experiment's own values.
    """
    program = as_program(model)
    box = _Box(program, experiment_of(program.context, experiment), bounds)
    return box.result(min(map(box.settled, box.starts()), key=lambda one: round(one.cost, 9)))


class _Peak(NamedTuple):
    """Values, their cost, and each one's range over the equally good points that were seen."""

    at: Floats
    cost: float
    spread: Floats


@dataclass(frozen=True)
class _Penalised:
    """A likelihood of the first `width` features, less half the squares of the others."""

    likelihood: Likelihood | None = None
    width: int = 0

    def log_likelihood(self, features: Floats) -> Floats:
        own, rest = np.split(features, [self.width], axis=-1)
        height = self.likelihood.log_likelihood(own) if self.likelihood else 0
        return height - (rest**2).sum(axis=-1) / 2

    def gradient_and_information(self, features: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        own, rest = np.split(slopes, [self.width], axis=1)
        gradient, information = -rest @ features[self.width :], rest @ rest.T
        if not self.likelihood:
            return gradient, information
        more = self.likelihood.gradient_and_information(features[: self.width], own)
        return gradient + more[0], information + more[1]


class _Box:
    """One model's free times, and then its free rates. A time that it never takes is not free."""

    def __init__(self, program: Program, experiment: Experiment, bounds: Bounds) -> None:
        self.original, self.experiment = program, experiment
        times, rates = parse_fit_bounds(bounds, experiment)
        self.bounds = [*times, *((rate.key, rate.lowest, rate.highest) for rate in rates)]
        own = dict(program.parameters)
        self.before = {**experiment_for(program, experiment).timings, **experiment.rates, **own}
        self.first = {n: min(max(self.before[n], low), high) for n, low, high in self.bounds}
        self.program = program.with_values(
            parameters={n: own[n] for n in own if n not in self.first}
        )
        uses = Sweep(program, experiment).uses
        self.times = [
            n for n, low, high in times if low < high and (uses(n) or n in MECHANISM_TIMES)
        ]
        self.rates = [rate for rate in rates if rate.lowest < rate.highest]
        self.names = [*self.times, *(rate.key for rate in self.rates)]
        ends = {name: (low, high) for name, low, high in self.bounds}
        self.lowest, self.highest = np.reshape([ends[name] for name in self.names], (-1, 2)).T
        self.usual = np.array([self.first[name] for name in self.names], float)
        self.widths = self.highest - self.lowest

    def values(self, at: Floats) -> dict[str, Any]:
        pairs = zip(self.names, at.tolist(), strict=True)
        return self.first | {name: round(x) if name in self.times else x for name, x in pairs}

    def model(self, at: Floats) -> tuple[Program, Experiment]:
        """The model with the times at a point, and the experiment with the rates."""
        times = self.values(at)
        rates = {name: times.pop(name) for name in self.experiment.rates if name in times}
        noisy = with_overrides(self.experiment, rates)
        return with_times(self.program, times).with_context(noisy.context), noisy

    def starts(self) -> list[Floats]:
        """The present values, and the best of many, at which the model may take another path."""
        points = np.tile(self.usual, (_SURVEYED, 1))
        drawn = np.random.default_rng(0).uniform(self.lowest, self.highest, points.shape).round()
        points[1:, : len(self.times)] = drawn[1:, : len(self.times)]
        best = self._fitness(points).argmin()
        return [self.usual, points[best]] if best else [self.usual]

    def _fitness(self, points: Floats) -> Floats:
        """The papers' fitness, at points that share their rates."""
        model, _ = self.model(points[0])
        times = points[:, : len(self.times)].astype(np.int64)
        return Sweep(model, experiment_for(model)).fitness(self.times, times)

    def settled(self, start: Floats) -> _Peak:
        """The best point on the way from a start to its peak, and so on from there."""
        best = _Peak(start, np.inf, 0 * start)
        for _ in range(_ROUNDS if self.names else 0):
            by_evidence = self.experiment.objective == "evidence"
            features, likelihood, costs = (self._by_paths if by_evidence else self._linear)(best.at)
            peak = self._climbed(features, likelihood, best.at)
            stay, move = (
                self._nearest(self._around(best.at, one), costs) for one in (best.at, peak)
            )
            found = stay if stay.cost < move.cost - _TIE else move
            if (found.at == best.at).all():
                return found
            best = found
        return best

    def _climbed(self, features: Features, likelihood: _Penalised, start: Floats) -> Floats:
        def pulled(points: Floats) -> Floats:
            pull = _PULL * (points - self.usual / self.widths)
            return np.hstack([features(points * self.widths), pull])

        problem = Problem(pulled, likelihood, self.lowest / self.widths, self.highest / self.widths)
        return climb(problem, start / self.widths, self.widths > 0, 1e-9).at * self.widths

    def _around(self, start: Floats, peak: Floats) -> Floats:
        """Points with a peak's rates and with whole ms: near it, and on the way there."""
        count, most = len(self.times), _NEIGHBOURS[self.experiment.objective]
        reach = min(_WIDEST_NEIGHBOURHOOD, int((most ** (1 / max(1, count)) - 1) / 2))
        width = 2 * reach + 1
        steps = np.indices([width] * count).reshape(count, width**count).T - reach
        way = np.linspace(start[:count], peak[:count], _WIDEST_NEIGHBOURHOOD)
        times = np.vstack([peak[:count] + steps, way]).round()
        times = times[np.lexsort(times.T[::-1])] if count else times[:1]
        rates = np.tile(peak[count:].round(_RATE_DECIMALS), (len(times), 1))
        return np.clip(np.hstack([times, rates]), self.lowest, self.highest)

    def _nearest(self, points: Floats, costs: Features) -> _Peak:
        own = costs(points)
        ties = points[own <= own.min() + _TIE]
        distances = (((ties - self.usual) / self.widths) ** 2).sum(axis=1)
        return _Peak(ties[distances.argmin()], own.min(), np.ptp(ties, axis=0))

    def _slopes(self, at: Floats) -> Floats:
        return slopes(*self.model(at), self.times, self.rates)

    def _linear(self, at: Floats) -> tuple[Features, _Penalised, Features]:
        """The papers' fitness has corners, so the climb is on the figures' misses instead."""
        now, matrix = misses(*self.model(at)), self._slopes(at)
        return lambda points: now + (points - at) @ matrix.T, _Penalised(), self._fitness

    def _by_paths(self, at: Floats) -> tuple[Features, _Penalised, Features]:
        """The likelihood, for as long as the model keeps the paths that it takes at a point."""
        model, noisy = self.model(at)
        behaviour, likelihood = behaviour_of(model, noisy), likelihood_of(self.experiment)
        free = replace(behaviour.paths.experiment, fixed=frozenset())
        for name in {rate.key for rate in self.rates} - {*rate_weights(free)[0]}:
            raise GemsError(f"{name} cannot be fitted: it holds in only some conditions, or none.")
        paths = replace(behaviour.paths, experiment=free)
        predictor = Predictor(paths, likelihood.grid)

        def values(points: Floats) -> dict[str, Floats]:
            held = {name: np.full(len(points), value) for name, value in behaviour.values.items()}
            return held | dict(zip(self.names, points.T, strict=True))

        def features(points: Floats) -> Floats:
            return likelihood.features(predictor(values(points)))

        def costs(points: Floats) -> Floats:
            times = np.column_stack([values(points)[name] for name in paths.columns])
            holds = (times @ paths.edges.T + paths.slack >= 0).all(axis=1)
            return np.where(holds, -likelihood.log_likelihood(features(points)).round(7), np.inf)

        return features, _Penalised(likelihood, features(at[None]).shape[1]), costs

    def result(self, best: _Peak) -> TimeFit:
        model, values = self.model(best.at)[0], self.values(best.at)
        units = np.array([1.0] * len(self.times) + [_RATE_UNIT] * len(self.rates))
        rows = determined_sums(self._slopes(best.at), units)
        sums = [Formula.of(self.names, [*row, 0]) for row in rows]
        # Whole ms alone can leave two neighbours equally good.
        rivalled = {n for n, spread in zip(self.names, best.spread, strict=True) if spread > 1}
        fixed = {one.terms[0][0] for one in sums if len(one.terms) == 1} - rivalled
        return TimeFit(
            model,
            score_each([model])[0],
            score_each([self.original], self.experiment)[0],
            tuple(
                FittedValue(n, self.before[n], values[n], low, high, n in fixed)
                for n, low, high in self.bounds
            ),
            tuple(Combination(one, float(one.at(values))) for one in sums if len(one.terms) > 1),
        )
