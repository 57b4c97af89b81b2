"""Fit a model's operator times, and its experiment's noise rates, to the human data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

from gems_lang.analysis.models import experiment_of, with_times
from gems_lang.analysis.timing.identifiability import determined_sums, misses, slopes
from gems_lang.analysis.timing.linear import Formula
from gems_lang.analysis.timing.sweeps import Sweep
from gems_lang.experiments.bounds import Bounds, parse_fit_bounds
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.model import Experiment
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import as_program
from gems_lang.results import Result
from gems_lang.scoring.scores import Given, Score, score_each

if TYPE_CHECKING:
    import numpy as np

_TIE = 1e-12
_ROUNDS = 4
_GENERATIONS = 150
_MEMBERS_PER_TIME = 40
_NEIGHBOURS = 20_000
_WIDEST_NEIGHBOURHOOD = 50
_RATE_DECIMALS = 6
_RATE_UNIT = 1e-3
# Among equally good times, this faint pull chooses those nearest to the model's present ones.
_PULL = 1e-3


@dataclass(frozen=True)
class Fitted:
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
    parameters: tuple[Fitted, ...]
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


def fit_times(model: Program | str, bounds: Bounds, experiment: Given = None) -> TimeFit:
    """The times and noise rates within `bounds` that give a model its best fitness.

    The search is seeded, so it repeats. Percentages are of the experiment's own values.
    """
    program = as_program(model)
    problem = _Problem(program, experiment_of(program.context, experiment), bounds)
    best = problem.best_times(problem.first_rates, problem.usual, widely=True)
    for _ in range(_ROUNDS if problem.rates else 0):
        earlier = best
        for propose in (problem.best_rates, problem.linear_rates):
            best = _better(best, problem.best_times(propose(best), best.times, widely=False))
        if best is earlier:
            break
        best = _better(problem.best_times(best.rates, best.times, widely=True), best)
    return problem.result(best)


@dataclass(frozen=True)
class _Candidate:
    """Free times and all rates. `spread` is each time's range over the equally good ones seen."""

    times: np.ndarray
    rates: dict[str, float]
    fitness: float
    spread: np.ndarray


def _better(holder: _Candidate, challenger: _Candidate) -> _Candidate:
    return challenger if challenger.fitness < holder.fitness - _TIE else holder


class _Problem:
    """One model's free times and rates. A time that no operator takes cannot be fitted."""

    def __init__(self, program: Program, experiment: Experiment, bounds: Bounds) -> None:
        import numpy as np

        self.original, self.experiment = program, experiment
        self.time_bounds, self.rate_bounds = parse_fit_bounds(bounds, experiment)
        self.own = experiment_for(program, experiment).timings
        first = {n: min(max(self.own[n], low), high) for n, low, high in self.time_bounds}
        self.program, uses = with_times(program, first), Sweep(program, experiment).uses
        free = {n: (low, high) for n, low, high in self.time_bounds if low < high and uses(n)}
        self.names, self.box = list(free), np.array([*free.values()], np.int64).reshape(-1, 2)
        self.usual = np.array([first[name] for name in free], np.int64)
        self.first_rates = {r.key: min(max(r.value, r.lowest), r.highest) for r in self.rate_bounds}
        self.rates = [rate for rate in self.rate_bounds if rate.lowest < rate.highest]
        self.rate_box = np.array([(rate.lowest, rate.highest) for rate in self.rates])

    def model(self, times: np.ndarray) -> Program:
        return with_times(self.program, dict(zip(self.names, times.tolist(), strict=True)))

    def best_times(self, rates: dict[str, float], start: np.ndarray, *, widely: bool) -> _Candidate:
        """The best times under these rates: near where the formulas point, or all over the box."""
        import numpy as np

        noisy = with_overrides(self.experiment, rates)
        sweep = Sweep(self.program, experiment_for(self.program, noisy))
        tried, scores = [], []

        def fitness(points: np.ndarray) -> np.ndarray:
            tried.append(points.round().astype(np.int64))
            scores.append(sweep.fitness(self.names, tried[-1]))
            return scores[-1]

        fitness(start[None])
        if self.names:
            for centre in [start, self._evolved(fitness, start)] if widely else [start]:
                fitness(self._around(centre + self._step(centre, rates, with_rates=False)))
        points, values = np.concatenate(tried), np.concatenate(scores)
        ties = points[values <= values.min() + _TIE]
        distances = (((ties - self.usual) / np.ptp(self.box, axis=1)) ** 2).sum(axis=1)
        return _Candidate(ties[distances.argmin()], rates, values.min(), np.ptp(ties, axis=0))

    def _evolved(self, fitness: Any, start: np.ndarray) -> np.ndarray:
        from scipy.optimize import differential_evolution

        found = differential_evolution(
            lambda columns: fitness(columns.T),
            self.box,
            strategy="rand1bin",
            maxiter=_GENERATIONS,
            popsize=_MEMBERS_PER_TIME,
            recombination=0.9,
            tol=0,
            seed=0,
            polish=False,
            x0=start,
            updating="deferred",
            integrality=True,
            vectorized=True,
        )
        return found.x.round().astype(start.dtype)

    def _around(self, centre: np.ndarray) -> np.ndarray:
        """The whole-ms points of the box that lie near a real one."""
        import numpy as np

        reach = min(_WIDEST_NEIGHBOURHOOD, int((_NEIGHBOURS ** (1 / len(centre)) - 1) / 2))
        steps = np.array(list(product(range(-reach, reach + 1), repeat=len(centre))))
        return np.clip(centre.round() + steps, *self.box.T)

    def _step(self, times: np.ndarray, rates: dict[str, float], *, with_rates: bool) -> np.ndarray:
        """The change within bounds that best meets the data, if the figures were linear."""
        import numpy as np
        from scipy.optimize import lsq_linear

        model, free = self.model(times), self.rates if with_rates else []
        now = np.append(times, [rates[rate.key] for rate in free])
        usual = np.append(self.usual, [rates[rate.key] for rate in free])
        box = np.vstack([self.box, self.rate_box]) if free else self.box
        widths = np.ptp(box, axis=1)
        matrix = slopes(model, self.experiment, self.names, free, rates) * widths
        goals = -misses(model, with_overrides(self.experiment, rates))
        solved = lsq_linear(
            np.vstack([matrix, _PULL * np.eye(len(now))]),
            np.append(goals, _PULL * (usual - now) / widths),
            bounds=tuple((box.T - now) / widths),
            method="bvls",
        )
        return solved.x * widths

    def _rates(self, values: Iterable[float]) -> dict[str, float]:
        return self.first_rates | {
            rate.key: min(max(round(float(value), _RATE_DECIMALS), rate.lowest), rate.highest)
            for rate, value in zip(self.rates, values, strict=True)
        }

    def linear_rates(self, best: _Candidate) -> dict[str, float]:
        """The rates of a step in rates and times together, which neither could take alone."""
        steps = self._step(best.times, best.rates, with_rates=True)[len(self.names) :]
        return self._rates(
            best.rates[r.key] + step for r, step in zip(self.rates, steps, strict=True)
        )

    def best_rates(self, best: _Candidate) -> dict[str, float]:
        """The best rates under the candidate's times."""
        import numpy as np
        from scipy.optimize import minimize

        model, (lowest, highest) = self.model(best.times), self.rate_box.T

        def fitness(values: Iterable[float]) -> float:
            noisy = with_overrides(self.experiment, self._rates(values))
            return score_each([model], noisy)[0].fitness

        starts = [np.array([best.rates[rate.key] for rate in self.rates])]
        start = min([*starts, *np.linspace(lowest, highest, 7)], key=fitness)
        inward = np.where(start > (lowest + highest) / 2, -0.2, 0.2) * (highest - lowest)
        simplex = np.vstack([start, start + np.diag(inward)])
        settings = {"initial_simplex": simplex, "xatol": 10**-_RATE_DECIMALS, "fatol": 1}
        found = minimize(
            fitness, start, method="Nelder-Mead", bounds=self.rate_box, options=settings
        )
        return self._rates(found.x)

    def result(self, best: _Candidate) -> TimeFit:
        noisy = with_overrides(self.experiment, best.rates)
        model = self.model(best.times).with_context(noisy.context)
        values: dict[str, Any] = {**dict(model.times), **best.rates}
        sums = self._sums(best)
        # Whole ms alone can leave two neighbours equally good.
        rivalled = {n for n, spread in zip(self.names, best.spread, strict=True) if spread > 1}
        fixed = {one.terms[0][0] for one in sums if len(one.terms) == 1} - rivalled
        bounds = [*self.time_bounds, *((r.key, r.lowest, r.highest) for r in self.rate_bounds)]
        before: Mapping[str, float] = {**self.own, **{r.key: r.value for r in self.rate_bounds}}
        return TimeFit(
            model,
            score_each([model])[0],
            score_each([self.original], self.experiment)[0],
            tuple(
                Fitted(n, before[n], values[n], low, high, n in fixed) for n, low, high in bounds
            ),
            tuple(Combination(one, float(one.at(values))) for one in sums if len(one.terms) > 1),
        )

    def _sums(self, best: _Candidate) -> list[Formula]:
        import numpy as np

        matrix = slopes(self.model(best.times), self.experiment, self.names, self.rates, best.rates)
        units = np.array([1.0] * len(self.names) + [_RATE_UNIT] * len(self.rates))
        names = [*self.names, *(rate.key for rate in self.rates)]
        return [Formula.of(names, [*row, 0]) for row in determined_sums(matrix, units)]
