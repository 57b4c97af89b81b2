"""What a search found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import counted
from gems_lang.results import Result, record_of
from gems_lang.runs.plan import Arm, Plan
from gems_lang.runs.saving.manifest import reading
from gems_lang.runs.saving.snapshots import Snapshot
from gems_lang.scoring.scores import Score, evaluate, score_each
from gems_lang.search.history import Generation, RunResult
from gems_lang.search.options import SearchOptions
from gems_lang.views.document.text import as_text
from gems_lang.views.report.search import closest_in_brief

if TYPE_CHECKING:
    import pandas as pd

    from gems_lang.analysis.explanation.explain import Explanation
    from gems_lang.search.theories.ladder import Ladder

HISTORY_COLUMNS = ("run", *Generation.__annotations__)


@dataclass(frozen=True, eq=False, repr=False)
class Evolution(Result):
    """The runs of one search on one experiment.

    `models` are their distinct good models, best first, and `fitness` is that of each. `runs` are
    those that have begun, and `numbers` says which they are, from 1. `seconds` is wall time, less
    start-up and compiling. `finished` is false if the search was stopped before its budget ended.

    Under the evidence objective, `ladder` holds the fitted models from simple to accurate. The good
    models are then the chosen one and those within its rivals' margin, and fitness is the total.
    """

    name: str
    experiment: Experiment
    options: SearchOptions
    seed: int
    runs: tuple[RunResult, ...]
    numbers: tuple[int, ...]
    models: tuple[Program, ...]
    fitness: tuple[float, ...]
    seconds: float
    finished: bool
    ladder: Ladder | None = None

    @cached_property
    def best(self) -> Score | None:
        """The score of the best good model, or None if no model is good."""
        return evaluate(self.models[0], self.experiment) if self.models else None

    @cached_property
    def closest(self) -> Score | None:
        """The score of the best model, good or not. None if no run has scored one yet."""
        if self.best:
            return self.best
        scores = score_each([run.best for run in self.runs if run.best], self.experiment)
        return min(scores, key=lambda one: one.fitness, default=None)

    @property
    def by_evidence(self) -> bool:
        """Whether the search fitted models to the trials, and so has a ladder if it found any."""
        return self.options.search == "theories"

    @property
    def evaluations(self) -> int:
        """How many models were proposed in all."""
        return sum(run.evaluations for run in self.runs)

    def history_rows(self) -> list[tuple[Any, ...]]:
        """A row of `HISTORY_COLUMNS` for each generation of each run."""
        runs = zip(self.numbers, self.runs, strict=True)
        return [(number, *vars(record).values()) for number, run in runs for record in run.history]

    @property
    def history(self) -> pd.DataFrame:
        """A table with one row for each generation of each run."""
        import pandas as pd

        return pd.DataFrame(self.history_rows(), columns=list(HISTORY_COLUMNS))

    @cached_property
    def explanation(self) -> Explanation | None:
        """What the ladder's chosen model explains, and what it misses."""
        from gems_lang.analysis.explanation.explain import explain

        return explain(self.ladder.best.behaviour) if self.ladder else None

    @property
    def headline(self) -> str:
        """How many good models were found, and at what cost."""
        found = counted(len(self.models), "good model") if self.models else "No good model was"
        return (
            f"{found} found among {self.evaluations:,} proposed, in "
            f"{counted(len(self.runs), 'run')} and {self.seconds:.1f} s"
            f"{'' if self.finished else ' (stopped early)'}."
        )

    def summary(self) -> str:
        """What was found, in a few lines; and if no model is good, what the closest one lacks."""
        if self.by_evidence:
            from gems_lang.views.evidence.ladder import NO_MODEL, ladder_in_brief

            if self.ladder is None or self.explanation is None:
                return as_text([self.headline, NO_MODEL])
            return as_text([self.headline, *ladder_in_brief(self.ladder, self.explanation)])
        return as_text([self.headline, *closest_in_brief(self.closest, self.experiment)])

    _caption = summary

    def _rows(self) -> Any:
        return evaluate(self.models, self.experiment)._rows()

    def _record(self) -> dict[str, Any]:
        counts = {"good": len(self.models), "runs": len(self.runs)}
        keys = ("evaluations", "seconds", "best", "closest", "seed", "finished")
        record = record_of(self, *keys) | counts
        if self.by_evidence:
            record |= {"ladder": [], "chosen": None, "rivals": [], "explanation": self.explanation}
        if ladder := self.ladder:
            record |= {"ladder": ladder.rungs, "chosen": ladder.chosen, "rivals": ladder.rivals}
        return record

    def __repr__(self) -> str:
        return (
            f"<Evolution of {self.experiment.name}: {counted(len(self.models), 'good model')} "
            f"from {counted(len(self.runs), 'run')}, seed {self.seed}>"
        )


def check_begun(evolutions: Sequence[Evolution]) -> None:
    """Refuse to analyse a search that has no run yet."""
    if not any(one.runs for one in evolutions):
        raise GemsError("no run has begun, so there is nothing to report. Go on with --resume.")


def _ladder_of(runs: Sequence[RunResult], experiment: Experiment) -> Ladder | None:
    """One ladder of all that some runs have fitted. Nothing is fitted again."""
    if not (records := [record for run in runs for record in run.fits]):
        return None
    from gems_lang.scoring.fitting.fit import Fitted
    from gems_lang.search.theories.ladder import ladder_of
    from gems_lang.search.theories.run import one_thread

    with reading(Path("runs")):
        models = [Fitted.from_json(record, experiment) for record in records]
    with one_thread():
        return ladder_of(models)


def _with_only(run: RunResult, good: Mapping[Program, float]) -> RunResult:
    """A run without the models that another run has shown not to be good."""
    kept = tuple(model for model in run.models if model in good)
    return replace(run, models=kept, fitness=tuple(good[model] for model in kept))


def evolutions_of(plan: Plan, snapshots: Mapping[int, Snapshot]) -> tuple[Evolution, ...]:
    """Each arm's runs, gathered. `snapshots` holds those that have begun, by their streams."""
    begun: dict[str, dict[int, Snapshot]] = {arm.name: {} for arm in plan.arms}
    for run in plan.runs:
        if run.stream in snapshots:
            begun[run.arm.name][run.number] = snapshots[run.stream]
    return tuple(_gathered(arm, plan.seed, begun[arm.name]) for arm in plan.arms)


def _gathered(arm: Arm, seed: int, begun: Mapping[int, Snapshot]) -> Evolution:
    """Models of equal fitness keep the order of their runs."""
    runs = tuple(one.result for one in begun.values())
    found = (pair for run in runs for pair in zip(run.models, run.fitness, strict=True))
    ranked = dict(sorted(found, key=itemgetter(1)))
    if ladder := _ladder_of(runs, arm.experiment):
        ranked = {one.program: one.total for one in ladder.good}
        runs = tuple(_with_only(run, ranked) for run in runs)
    return Evolution(
        arm.name,
        arm.experiment,
        arm.options,
        seed,
        runs=runs,
        numbers=tuple(begun),
        models=tuple(ranked),
        fitness=tuple(ranked.values()),
        seconds=sum(one.wall for one in begun.values()),
        finished=sum(one.finished for one in begun.values()) == arm.runs,
        ladder=ladder,
    )
