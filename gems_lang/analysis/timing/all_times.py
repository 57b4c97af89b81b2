"""Whether two models behave alike under all operator times within bounds.

On each trial, the traces under one set of times hold throughout a region of the box. The regions
are taken out one by one; the models are equal when no whole-ms point is left on any trial.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from gems_lang.analysis.models import shared_experiment, with_times
from gems_lang.analysis.timing.algebra import TrialPath, trial_paths
from gems_lang.analysis.timing.linear import Form, difference, negated, shifted, value_at
from gems_lang.analysis.timing.regions import UndecidedError, lowest_in_box, point_in, undominated
from gems_lang.errors import GemsError
from gems_lang.experiments.bounds import Bounds, TimeBounds, parse_bounds
from gems_lang.experiments.effects import RACES
from gems_lang.experiments.experiment import Experiment, Trial
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.results import Result
from gems_lang.scoring.scores import Given

Point = tuple[int, ...]
Region = tuple[Form, ...]


@dataclass(frozen=True)
class Counterexample:
    """Times and a trial on which two models were run and differed. None is no response."""

    times: dict[str, int]
    condition: str
    trial: Trial
    responses: tuple[str | None, ...]
    response_times: tuple[int, ...]


@dataclass(frozen=True)
class AllTimes(Result):
    """The answer, the bounds that it is about, and the number of regions shown to be equal.

    It is true only if the answer is yes.
    """

    answer: Literal["yes", "no", "unknown"]
    bounds: TimeBounds
    regions: int
    counterexample: Counterexample | None = None

    def __bool__(self) -> bool:
        return self.answer == "yes"

    def _record(self) -> dict[str, Any]:
        """The answer as `gems equal --bounds --json` prints it."""
        found = self.counterexample
        trial = found and {"trial": found.trial.label, "noise": found.trial.noise}
        return {
            "equal": bool(self),
            "answer": self.answer,
            "bounds": {name: [lowest, highest] for name, lowest, highest in self.bounds},
            "regions": self.regions,
            "counterexample": vars(found) | trial if trial else None,
        }

    def _rows(self) -> list[dict[str, Any]]:
        found = self.to_json()["counterexample"] or {}
        return [{"answer": self.answer, "regions": self.regions} | found]


def equal_for_all_times(
    a: ProgramLike,
    b: ProgramLike,
    bounds: Bounds,
    experiment: Given = None,
    *,
    effort: int = 10_000,
) -> AllTimes:
    """Whether two models give the same response at the same time, whatever the times in `bounds`.

    Times without bounds stay as each model has them. The answer is unknown if `effort` searches
    for times that are not yet covered do not settle it.
    """
    models = as_program(a), as_program(b)
    one = shared_experiment(models, experiment)
    if one.objective == "evidence":
        _check_certain(models, one)
    cover = _Cover(models, one, parse_bounds(bounds, one), effort)
    try:
        found = next(filter(None, map(cover.counterexample_at, cover.points())), None)
    except UndecidedError:
        return AllTimes("unknown", cover.bounds, len(cover.regions))
    return AllTimes("no" if found else "yes", cover.bounds, len(cover.regions), found)


def _check_certain(models: Sequence[Program], experiment: Experiment) -> None:
    """Formulas follow one path on each trial, which is all that there is without chance."""
    from gems_lang.analysis.distributions import can_fail

    races = {name for name, op in experiment.operators.items() if op.effect in RACES}
    one, other = ({key: x for key, x in m.parameters if key != "free"} for m in models)
    fails = any(can_fail(experiment_for(model, experiment)) for model in models)
    if one != other or fails or any(races.intersection(model.names) for model in models):
        raise GemsError(
            "only models without races or failure rates, and with the same other parameters, can "
            "be compared for all times. Leave the bounds out to compare their distributions."
        )


def _broken(form: Form) -> Form:
    """The constraint that holds, for whole ms, exactly where this one does not."""
    return shifted(negated(form), -1)


class _Cover:
    """Trials often take the same path, so runs and searches are kept for the trials that follow."""

    def __init__(
        self, models: tuple[Program, ...], experiment: Experiment, bounds: TimeBounds, effort: int
    ) -> None:
        self.models, self.experiment, self.bounds, self.effort = models, experiment, bounds, effort
        self.names, self.box = [name for name, *_ in bounds], [(lo, hi) for _, lo, hi in bounds]
        self.own = [experiment_for(model, experiment).timings for model in models]
        self.usual = tuple(min(max(self.own[0][name], lo), hi) for name, lo, hi in bounds)
        self.searched: dict[Region, Point | None] = {(): self.usual}
        self.runs: dict[Point, list[list[TrialPath]]] = {}
        self.regions: set[Region] = set()

    def points(self) -> Iterator[Point]:
        """Times such that, if the models agree under each, they agree under all."""
        others = [{n: ms for n, ms in own.items() if n not in self.names} for own in self.own]
        if str(self.models[0]) == str(self.models[1]) and others[0] == others[1]:
            yield self.usual
            self.regions.add(())
            return
        for trial in range(len(self.experiment.trials)):
            yield from self._points_for(trial)

    def _points_for(self, trial: int) -> Iterator[Point]:
        uncovered: list[Region] = [()]
        while uncovered:
            part = uncovered.pop()
            if (point := self._search(part)) is None:
                continue
            yield point
            walls, gap = self._region(point, trial)
            for slower in (gap, negated(gap)):
                if (differing := self._search((*part, *walls, shifted(slower, -1)))) is not None:
                    yield differing
                    # Only a solver's rounding can name times at which the models then agree.
                    raise UndecidedError
            self.regions.add((*part, *walls))
            new = [wall for wall in walls if wall not in part]
            uncovered += [(*part, *new[:index], _broken(wall)) for index, wall in enumerate(new)]

    def _region(self, point: Point, trial: int) -> tuple[Region, Form]:
        """The walls within which both models keep their paths, and their gap in response time."""
        paths = [runs[trial] for runs in self._run(point)]
        edges = [self._bounded(edge, side) for side in (0, 1) for edge in paths[side].edges]
        walls = undominated(edge for edge in edges if lowest_in_box(edge, self.box) < 0)
        return tuple(walls), difference(*(self._bounded(paths[s].form, s) for s in (0, 1)))

    def _bounded(self, form: Form, side: int) -> Form:
        """A form over the bounded times alone, with one model's other times filled in."""
        own = self.own[side]
        factors = dict(zip(own, form, strict=False))
        rest = value_at(form, [0 if name in self.names else ms for name, ms in own.items()])
        return (*(factors[name] for name in self.names), rest)

    def _search(self, region: Region) -> Point | None:
        if any(lowest_in_box(_broken(form), self.box) >= 0 for form in region[-1:]):
            return None
        if region not in self.searched:
            if len(self.searched) > self.effort:
                raise UndecidedError
            self.searched[region] = point_in(region, self.box)
        return self.searched[region]

    def _run(self, point: Point) -> list[list[TrialPath]]:
        if point not in self.runs:
            times = dict(zip(self.names, point, strict=True))
            timed = [with_times(model, times) for model in self.models]
            self.runs[point] = [trial_paths(m, experiment_for(m, self.experiment)) for m in timed]
        return self.runs[point]

    def counterexample_at(self, point: Point) -> Counterexample | None:
        """The first trial on which the models differ under these times."""
        responses = (None, *self.experiment.responses)
        for one, other in zip(*self._run(point), strict=True):
            if (one.response, one.response_time) != (other.response, other.response_time):
                return Counterexample(
                    dict(zip(self.names, point, strict=True)),
                    self.experiment.conditions[one.trial.condition].name,
                    one.trial,
                    (responses[one.response], responses[other.response]),
                    (one.response_time, other.response_time),
                )
        return None
