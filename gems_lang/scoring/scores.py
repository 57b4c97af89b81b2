"""Score programs against the human data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, Any, overload

from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Contrast, Experiment, Human
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.operators.names import operator_named
from gems_lang.language.limits import MAX_NODES
from gems_lang.language.program import Program, unchecked
from gems_lang.language.reading.parsing import (
    Models,
    ProgramLike,
    as_program,
    as_programs,
    is_program,
)
from gems_lang.machine.backends.backend import Backend, compiled
from gems_lang.machine.kernels.layout import Fit, Mean
from gems_lang.machine.machine import MAX_ROWS, Batch, Machine, check_operators
from gems_lang.machine.workload import backend_to_run, shared_machine
from gems_lang.results import Result, record_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

Given = Experiment | str | None
"""An experiment, its name or path, or None for the one that each model remembers."""


@dataclass(frozen=True)
class ConditionScore:
    """A model's accuracy and response time (ms) in one condition, beside the human figures."""

    name: str
    accuracy: float
    response_time: float
    human_accuracy: float | None
    human_response_time: float | None


@dataclass(frozen=True)
class EffectScore:
    """The size of a declared effect in a model and in people, and whether they agree. A slope's
    is for each `per`."""

    name: str
    measure: str
    model: float
    human: float
    matched: bool
    per: str = ""


@dataclass(frozen=True)
class Score(Result):
    """How well one model fits. Lower fitness is better.

    Under the evidence objective, `fitness` is the total that `log_likelihood` and `free_parameters`
    go into. There `good` is None, since only a rival's total says whether one is good.
    """

    program: Program
    accuracy: float
    response_time: float
    fitness: float
    good: bool | None
    conditions: tuple[ConditionScore, ...]
    effects: tuple[EffectScore, ...]
    log_likelihood: float | None = None
    free_parameters: int | None = None

    @property
    def size(self) -> int:
        return self.program.size

    def _record(self) -> dict[str, Any]:
        """The score as `gems run --json` prints it."""
        data: dict[str, Any] = {"program": str(self.program), "size": self.size}
        data |= {
            key: getattr(self, key) for key in ("accuracy", "response_time", "fitness", "good")
        }
        if self.good is None:
            data |= record_of(self, "log_likelihood", "free_parameters")
        if len(self.conditions) > 1:
            data["conditions"] = [asdict(condition) for condition in self.conditions]
        else:
            data["human_accuracy"] = self.conditions[0].human_accuracy
            data["human_response_time"] = self.conditions[0].human_response_time
        if self.effects:
            data["effects"] = [asdict(effect) for effect in self.effects]
        return data | self.program.own_values()

    def _rows(self) -> list[dict[str, Any]]:
        return [asdict(condition) for condition in self.conditions]

    def _caption(self) -> str:
        verdict = {True: "good", False: "not good", None: "the total, by evidence"}[self.good]
        return f"{self.program}\nfitness {self.fitness:.4f} ({verdict}), size {self.size:,}"


@dataclass(frozen=True, eq=False)
class Scores(Result):
    """A batch of scores, as one array for each figure. `programs` is empty for flat input."""

    programs: tuple[Program, ...]
    size: np.ndarray
    accuracy: np.ndarray
    response_time: np.ndarray
    fitness: np.ndarray
    good: np.ndarray

    def __len__(self) -> int:
        return len(self.fitness)

    def _rows(self) -> dict[str, Any]:
        columns = {key: value for key, value in vars(self).items() if key != "programs"}
        texts = {"program": [str(program) for program in self.programs]} if self.programs else {}
        return texts | columns


def by_experiment(programs: Sequence[Program], given: Given) -> dict[Experiment, list[int]]:
    """The indices of the programs that run under each experiment."""
    groups: dict[Experiment, list[int]] = {}
    known: dict[object, list[int]] = {}
    for index, program in enumerate(programs):
        key = (id(program.context), program.times, program.parameters)
        if key not in known:
            known[key] = groups.setdefault(experiment_for(program, given), [])
        known[key].append(index)
    return groups


def _batches(
    programs: Sequence[Program], given: Given, backend: Backend | None
) -> Iterator[tuple[Machine, list[int], Batch]]:
    groups = by_experiment(programs, given)
    backend = backend or backend_to_run({e: [programs[i] for i in g] for e, g in groups.items()})
    for experiment, group in groups.items():
        machine, parts = shared_machine(experiment, backend), [group]
        while parts:
            part = parts.pop()
            members = [programs[index] for index in part]
            if len(part) > 1 and len(set().union(*(p.names for p in members))) > MAX_ROWS:
                check_operators(members, experiment)
                parts += [part[: len(part) // 2], part[len(part) // 2 :]]
            else:
                yield machine, part, machine.score(members)


def _effect(contrast: Contrast, means: Sequence[Mean]) -> EffectScore:
    value = contrast.size(getattr(mean, contrast.measure) for mean in means)
    matched = contrast.is_shown_by(value)
    return EffectScore(
        contrast.name, contrast.measure, value, contrast.human, matched, contrast.per
    )


def _score(
    program: Program, experiment: Experiment, fit: Fit, fitness: float, means: Sequence[Mean]
) -> Score:
    conditions = tuple(
        ConditionScore(
            c.name, mean.accuracy, mean.response_time, c.human.accuracy, c.human.response_time
        )
        for c, mean in zip(experiment.conditions, means, strict=True)
    )
    effects = tuple(_effect(contrast, means) for contrast in experiment.fitness.contrasts)
    good = fitness <= experiment.fitness.good
    return Score(program, fit.accuracy, fit.response_time, fitness, good, conditions, effects)


def _by_evidence(
    program: Program, experiment: Experiment, fit: Fit, means: Sequence[Mean]
) -> Score:
    """`fit` and `means` are the machine's own. They stand unless chance has a part in the model."""
    from gems_lang.scoring.evidence.totals import behaviour_of

    behaviour = behaviour_of(program, experiment)
    if program.parameters or behaviour.paths.race.any():
        means = [
            Mean(*pair) for pair in zip(*(one.tolist() for one in behaviour.figures), strict=True)
        ]
        weights = [one.weight for one in experiment.conditions]
        timed = [
            (m.response_time, w) for m, w in zip(means, weights, strict=True) if m.response_time > 0
        ]
        time = fmean(*zip(*timed, strict=True)) if timed else math.nan
        fit = Fit(fmean([mean.accuracy for mean in means], weights), time)
    score = replace(_score(program, experiment, fit, math.nan, means), good=None)
    if all(one.human == Human() for one in experiment.conditions):
        return score
    terms = {
        "log_likelihood": behaviour.log_likelihood,
        "free_parameters": behaviour.free_parameters,
    }
    return replace(score, fitness=behaviour.total, **terms)  # type: ignore[arg-type]


def scores_in(
    machine: Machine, programs: Sequence[Program], batch: Batch, given: Given
) -> list[Score]:
    """The full scores in a batch that a machine has made of these programs, under `given`."""
    fits, means = machine.backend.read(Fit, batch.fits), machine.backend.read(Mean, batch.means)
    experiment, width = machine.experiment, len(machine.experiment.conditions)
    scores = []
    for row, (program, fit) in enumerate(zip(programs, fits, strict=True)):
        own = means[row * width : (row + 1) * width]
        if experiment.objective == "evidence":
            # Without the model's values, all models share what is worked out from the data.
            shared = experiment_for(program.with_values({}, {}), given)
            scores.append(_by_evidence(program, shared, fit, own))
        else:
            scores.append(_score(program, experiment, fit, float(batch.fitness[row]), own))
    return scores


def score_each(
    programs: Sequence[Program], experiment: Given = None, backend: Backend | None = None
) -> list[Score]:
    """The full score of each program, in order."""
    scores: dict[int, Score] = {}
    for machine, indices, batch in _batches(programs, experiment, backend):
        members = [programs[index] for index in indices]
        scores.update(zip(indices, scores_in(machine, members, batch, experiment), strict=True))
    return [scores[index] for index in range(len(programs))]


@overload
def evaluate(models: ProgramLike, experiment: Given = None) -> Score: ...  # type: ignore[overload-overlap]
@overload
def evaluate(models: Iterable[ProgramLike], experiment: Given = None) -> Scores: ...
def evaluate(models: Models, experiment: Given = None) -> Score | Scores:
    """Score one model, or many as arrays. By default each uses the experiment it remembers."""
    if is_program(models):
        return score_each([as_program(models)], experiment)[0]
    import numpy as np

    programs = tuple(as_programs(models))
    figures = np.empty((4, len(programs)))
    for machine, indices, batch in _batches(programs, experiment, None):
        figures[:, indices] = _columns(
            machine, batch, (programs[index] for index in indices), experiment
        )
    sizes = np.array([program.size for program in programs], np.int64)
    return Scores(programs, sizes, figures[0], figures[1], figures[2], figures[3] > 0)


def _columns(
    machine: Machine, batch: Batch, programs: Iterable[Program], given: Given
) -> tuple[Any, ...]:
    """A batch's accuracies, times, fitnesses, and which are good."""
    import numpy as np

    if machine.experiment.objective == "evidence" or isinstance(batch.fits, list):
        scores = scores_in(machine, list(programs), batch, given)
        names = ("accuracy", "response_time", "fitness")
        columns = (np.array([getattr(score, name) for score in scores]) for name in names)
        return *columns, np.array([bool(score.good) for score in scores], bool)
    good = batch.fitness <= machine.experiment.fitness.good
    return batch.fits["accuracy"], batch.fits["response_time"], batch.fitness, good


def evaluate_flat(
    operators: Sequence[str], codes: ArrayLike, sizes: ArrayLike, experiment: Given = None
) -> Scores:
    """Score programs given as arrays, without building a Program for each.

    `codes` holds all the programs end to end, in prefix order, as indices into `operators`.
    `sizes` gives each program's number of nodes.
    """
    import numpy as np

    rows, lengths = np.asarray(codes), np.asarray(sizes)
    for name, array in (("codes", rows), ("sizes", lengths)):
        if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
            raise GemsError(f"{name} must be a flat array of whole numbers.")
    if len(operators) > MAX_ROWS:
        raise GemsError(f"at most {MAX_ROWS:,} operators can be listed.")
    if rows.size and not 0 <= rows.min() <= rows.max() < len(operators):
        raise GemsError(f"codes must lie between 0 and {len(operators) - 1}.")
    if lengths.size and not 1 <= lengths.min() <= lengths.max() <= MAX_NODES:
        raise GemsError(f"sizes must lie between 1 and {MAX_NODES:,}.")
    if lengths.sum() != rows.size:
        raise GemsError(
            f"the sizes add up to {lengths.sum():,}, but there are {rows.size:,} codes."
        )
    if isinstance(operators, str) or not all(isinstance(name, str) for name in operators):
        raise GemsError("operators must be a list of names.")
    experiment = experiment_for(unchecked((), ()), experiment)
    machine = Machine(experiment, compiled())
    machine.add_operators([operator_named(experiment, name.upper()) for name in operators])
    machine.reserve(int(lengths.max(initial=0)))
    bounds = np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))
    batch = machine.score_rows(rows.astype(np.uint32), bounds)
    known = machine.operators
    programs = (
        unchecked(tuple(known[row].name for row in own), tuple(known[row].arity for row in own))
        for own in map(rows.__getitem__, map(slice, bounds, bounds[1:]))
    )
    return Scores((), np.diff(bounds), *_columns(machine, batch, programs, experiment))
