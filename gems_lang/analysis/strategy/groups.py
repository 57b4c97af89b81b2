"""Models grouped by strategy, each group with its description and its representatives."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from gems_lang.analysis.attention import attention_in
from gems_lang.analysis.machines import machines_for
from gems_lang.analysis.models import experiment_of
from gems_lang.analysis.strategy.decisions import Strategy, strategy_in
from gems_lang.analysis.strategy.descriptions import describe_all
from gems_lang.analysis.strategy.families import effort
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import Models, as_programs
from gems_lang.results import Result, record_of
from gems_lang.scoring.scores import Given, Score, score_each


@dataclass(frozen=True)
class StrategyGroup(Result):
    """The models that share a strategy. `members` are their indices among those given.

    `best` is the fittest member's score. `clearest` is the member that is easiest to read, and good
    if any is. `attention_patterns` counts each way of looking, commonest first.
    """

    strategy: Strategy
    description: str
    attention_patterns: tuple[tuple[str, int], ...]
    members: tuple[int, ...]
    best: Score
    clearest: Program

    @property
    def count(self) -> int:
        return len(self.members)

    @property
    def attention(self) -> str:
        """The commonest way of looking, with its count if some members look in other ways."""
        pattern, count = self.attention_patterns[0]
        return pattern if count == self.count else f"{pattern} ({count:,} of {self.count:,} models)"

    def _record(self) -> dict[str, Any]:
        """The group as `gems strategies --json` prints it."""
        looks = [{"description": text, "count": n} for text, n in self.attention_patterns]
        keys = ("description", "count", "best", "members", "clearest")
        return record_of(self, *keys) | {"attention": looks}


class Strategies(list[StrategyGroup], Result):
    """A list of groups, which shows as a table with a row for each."""

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"count": group.count, "description": group.description, "attention": group.attention}
            | {key: getattr(group.best, key) for key in ("fitness", "accuracy", "response_time")}
            | {"clearest": str(group.clearest)}
            for group in self
        ]


def strategies(models: Models, experiment: Given = None) -> Strategies:
    """Models grouped by how they decide, largest group first.

    By default each runs under the experiment it remembers. Models of different settings can share
    a group, as long as they face the same trials.
    """
    programs = as_programs(models)
    if programs and experiment is not None:
        context = experiment_of(None, experiment).context
        programs = [program.with_context(context) for program in programs]
    tasks: dict[Hashable, Experiment] = {}
    task_of = cache(lambda own: tasks.setdefault(_task(own), own))
    found: dict[Experiment, dict[Strategy, list[int]]] = defaultdict(lambda: defaultdict(list))
    looks = []
    for index, machine in enumerate(machines_for(programs, None)):
        trace = machine.trace(programs[index])
        found[task_of(trace.experiment)][strategy_in(trace)].append(index)
        looks.append(attention_in(trace).description)
    scores = score_each(programs)
    groups = [
        _group(strategy, description, members[strategy], scores, looks)
        for task, members in found.items()
        for strategy, description in zip(members, describe_all([*members], task), strict=True)
    ]
    groups.sort(key=lambda group: (-group.count, group.best.fitness, group.description))
    return Strategies(groups)


def _task(experiment: Experiment) -> Hashable:
    """What must agree for two experiments' strategies to mean the same."""
    trials = [(index, experiment.trials[index]) for index in experiment.plain_trials]
    shown = tuple((index, trial.condition, trial.shown, trial.correct) for index, trial in trials)
    return experiment.stimuli, experiment.responses, tuple(experiment.operators), shown


def _group(
    strategy: Strategy,
    description: str,
    members: Sequence[int],
    scores: Sequence[Score],
    looks: Sequence[str],
) -> StrategyGroup:
    own = [scores[index] for index in members]
    counts = Counter(looks[index] for index in members)
    patterns = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    best = min(own, key=lambda score: (score.fitness, score.size, score.program.names))
    clearest = min(own, key=lambda s: (not s.good, effort(s.program), s.fitness, s.program.names))
    return StrategyGroup(
        strategy, description, tuple(patterns), tuple(members), best, clearest.program
    )
