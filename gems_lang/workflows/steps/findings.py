"""Group a search's good models by strategy and simplify them, on the workers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from operator import attrgetter
from typing import NamedTuple

from gems_lang.analysis.attention import attention
from gems_lang.analysis.strategy.decisions import strategies_of
from gems_lang.analysis.strategy.descriptions import gist
from gems_lang.analysis.strategy.families import clearest, effort, family_of, influences, intricacy
from gems_lang.analysis.strategy.findings import Finding, Findings, SimplifiedModel
from gems_lang.analysis.strategy.groups import StrategyGroup, strategies
from gems_lang.analysis.strategy.trial_sets import TrialSets
from gems_lang.analysis.strategy.varying_steps import varying_steps
from gems_lang.experiments.experiment import Experiment
from gems_lang.language.program import Program
from gems_lang.machine.workload import TRACING, backend_to_run
from gems_lang.rewriting.forms import form_of
from gems_lang.rewriting.rules import Rule
from gems_lang.rewriting.simplify import simplify_by_level
from gems_lang.runs.evolution import Evolution
from gems_lang.runs.plan import Arm
from gems_lang.runs.session import Session
from gems_lang.runs.workers.local import Spare
from gems_lang.scoring.scores import Score, score_each
from gems_lang.workflows.simplify import SIMPLIFIED_AT_ONCE

# Finding a strategy is quicker than simplifying, so a task takes more models.
_GROUPED_AT_ONCE = 600
_TRACES = 16
# Within a band of fitness this wide, about two nodes' worth, the simpler strategy ranks first.
_ALIKE = 0.002


class _Batch(NamedTuple):
    """Some models of one evolution, and their indices in it."""

    setting: str
    experiment: Experiment
    indices: Sequence[int]
    models: list[Program]


class _Levels(NamedTuple):
    """A model after each level, and why any rule was refused on the way."""

    dead: Hashable
    mask: Hashable
    full: Program
    rejected: dict[str, str]


def find(
    session: Session,
    evolutions: Sequence[Evolution],
    rules: Sequence[Rule] = (),
    most: int | None = None,
) -> Findings:
    """The strategies of all the good models, and their simplified forms.

    With `most`, only each evolution's `most` best are simplified, and its best of each strategy.
    """
    # No one batch may repay loading the compiled machine, though all of them together do.
    backend_to_run({one.experiment: one.models for one in evolutions}, TRACING, _TRACES)
    groups, labels = _census(session, evolutions)
    chosen = [_to_simplify(one, labels[one.name], most) for one in evolutions]
    levels = _levels(session, evolutions, chosen, rules)
    models = [model for one in evolutions for model in _merged(one, levels[one.name], labels)]
    found = _ranked(evolutions, groups, labels, models)
    numbers = {one.number: rank for rank, one in enumerate(found, 1)}
    every = [(setting, one) for setting, own in levels.items() for one in own.values()]
    distinct = {
        level: len({(setting, getattr(one, level)) for setting, one in every})
        for level in ("dead", "mask", "full")
    }
    distinct["forms"] = len({(setting, form_of(one.full)) for setting, one in every})
    return Findings(
        tuple(_renumbered(one, numbers) for one in found),
        tuple(replace(one, strategy=numbers[one.strategy]) for one in models),
        {name: tuple(numbers[label] for label in own) for name, own in labels.items()},
        {"given": len(every)} | distinct,
        tuple({rule: why for _, one in every for rule, why in one.rejected.items()}.values()),
    )


def _renumbered(finding: Finding, numbers: dict[int, int]) -> Finding:
    head = None if finding.variant_of is None else numbers[finding.variant_of]
    return replace(finding, number=numbers[finding.number], variant_of=head)


def _batches(
    evolutions: Sequence[Evolution], chosen: Iterable[Sequence[int]], size: int
) -> list[_Batch]:
    return [
        _Batch(one.name, one.experiment, part, [one.models[index] for index in part])
        for one, indices in zip(evolutions, chosen, strict=True)
        for part in (indices[start : start + size] for start in range(0, len(indices), size))
    ]


def _group(batch: _Batch) -> list[list[int]]:
    members = defaultdict(list)
    for index, strategy in enumerate(strategies_of(batch.models, batch.experiment)):
        members[strategy].append(index)
    return list(members.values())


def _census(
    session: Session, evolutions: Sequence[Evolution]
) -> tuple[list[StrategyGroup], dict[str, list[int]]]:
    """A group for each strategy, and each model's index into those."""
    batches = _batches(evolutions, (range(len(one.models)) for one in evolutions), _GROUPED_AT_ONCE)
    grouped = zip(batches, session.map(_group, batches, "Finding strategies"), strict=True)
    parts = [(batch, members) for batch, groups in grouped for members in groups]
    # One model of each batch's group shows which groups of different batches are the same.
    groups = strategies(
        [batch.models[own[0]].with_context(batch.experiment.context) for batch, own in parts]
    )
    labels = {one.name: [0] * len(one.models) for one in evolutions}
    for label, group in enumerate(groups):
        for batch, members in (parts[index] for index in group.members):
            for member in members:
                labels[batch.setting][batch.indices[member]] = label
    return groups, labels


def _to_simplify(evolution: Evolution, labels: Sequence[int], most: int | None) -> list[int]:
    """In the order of their text, since the simplifier saves work on models that are alike."""
    chosen = {*range(len(labels))[:most], *map(labels.index, set(labels))}
    return sorted(chosen, key=lambda index: (evolution.models[index].names, index))


def simplifying_early(rules: Sequence[Rule], arm: Arm, models: Sequence[Program]) -> Spare:
    """Tasks that simplify a finished run's models, for workers that have no run left to make."""
    bare = sorted((model.with_context(None) for model in models), key=attrgetter("names"))
    for at in range(0, 0 if arm.by_evidence else len(bare), SIMPLIFIED_AT_ONCE):
        batch = _Batch(arm.name, arm.experiment, (), bare[at : at + SIMPLIFIED_AT_ONCE])
        yield batch, partial(_simplify, rules, batch)


def _levels(
    session: Session,
    evolutions: Sequence[Evolution],
    chosen: Sequence[list[int]],
    rules: Sequence[Rule],
) -> dict[str, dict[int, _Levels]]:
    """Each evolution's chosen models, simplified, by their indices."""
    known: dict[str, dict[Program, _Levels]] = {one.name: {} for one in evolutions}
    for batch, results in session.workers.done_early():
        known[batch.setting].update(zip(batch.models, results, strict=True))
    pairs = list(zip(evolutions, chosen, strict=True))
    left = [[at for at in own if one.models[at] not in known[one.name]] for one, own in pairs]
    batches = _batches(evolutions, left, SIMPLIFIED_AT_ONCE)
    # On first use, scoring has yet to be compiled.
    scoring = partial(
        score_each, evolutions[0].models[:SIMPLIFIED_AT_ONCE], evolutions[0].experiment
    )
    meanwhile = None if evolutions[0].by_evidence else scoring
    done = session.workers.map(partial(_simplify, rules), batches, "Simplifying", meanwhile)
    for batch, results in zip(batches, done, strict=True):
        known[batch.setting].update(zip(batch.models, results, strict=True))
    return {one.name: {at: known[one.name][one.models[at]] for at in own} for one, own in pairs}


def _simplify(rules: Sequence[Rule], batch: _Batch) -> list[_Levels]:
    return [
        _Levels(
            (dead.names, model.times, model.parameters),
            (mask.names, model.times, model.parameters),
            full.program.with_context(None),
            {rejection.rule: str(rejection) for rejection in full.rejected},
        )
        for model, (dead, mask, full) in zip(
            batch.models, simplify_by_level(batch.models, batch.experiment, rules), strict=True
        )
    ]


def _rank(score: Score) -> tuple[float, int]:
    return score.fitness, score.size


def _merged(
    evolution: Evolution, levels: dict[int, _Levels], labels: dict[str, list[int]]
) -> list[SimplifiedModel]:
    sources: dict[Program, list[int]] = defaultdict(list)
    for index in sorted(levels):
        sources[levels[index].full].append(index)
    name, context = evolution.name, evolution.experiment.context
    scores = score_each([program.with_context(context) for program in sources])
    evolved = score_each(
        [evolution.models[own[0]].with_context(context) for own in sources.values()]
    )
    models = (
        SimplifiedModel(score, source, len(own), labels[name][own[0]], name)
        for score, source, own in zip(scores, evolved, sources.values(), strict=True)
    )
    return sorted(models, key=lambda model: _rank(model.score))


def _ranked(
    evolutions: Sequence[Evolution],
    groups: Sequence[StrategyGroup],
    labels: dict[str, list[int]],
    models: Sequence[SimplifiedModel],
) -> list[Finding]:
    """Findings numbered by their labels. Fitness compares only within a setting, so each strategy
    is shown and ranked under the first setting that has it."""
    experiments = {one.name: one.experiment for one in evolutions}
    counts = {name: Counter(own) for name, own in labels.items()}
    runs = {one.name: _runs_with(one, labels[one.name]) for one in evolutions}
    members = defaultdict(list)
    for model in models:
        members[model.strategy].append(model)
    found, families = [], []
    trial_sets = cache(TrialSets)
    for label, group in enumerate(groups):
        own = [one for one in members[label] if one.setting == members[label][0].setting]
        best, shown, model = _representatives(own)
        varying = varying_steps(shown.program) if group.strategy.timed else ()
        slowing = () if varying else influences(shown.program)
        families.append(family_of(group.strategy, varying, slowing))
        found.append(
            Finding(
                label,
                group.description,
                gist(group.strategy, varying, slowing, trial_sets(experiments[model.setting])),
                attention(shown.program).description,
                best,
                shown,
                model.evolved,
                bool(model.score.good),
                model.setting,
                {name: tally[label] for name, tally in counts.items() if label in tally},
                {name: tally[label] for name, tally in runs.items() if label in tally},
            )
        )
    nodes = [intricacy(group.strategy) for group in groups]
    return _in_families(found, families, nodes, list(experiments))


def _representatives(models: Sequence[SimplifiedModel]) -> tuple[Score, Score, SimplifiedModel]:
    """The best of a strategy's models, which come best first; the one to show; and its origin."""
    if good := [one for one in models if one.score.good]:
        shown = clearest(good, lambda one: one.score.fitness, lambda one: effort(one.score.program))
        return good[0].score, shown.score, shown
    model = min(models, key=lambda one: _rank(one.evolved))
    return model.evolved, model.evolved, model


def _in_families(
    found: Sequence[Finding],
    families: Sequence[Hashable],
    intricacies: Sequence[int],
    settings: Sequence[str],
) -> list[Finding]:
    """The clearest strategy of each family, best family first, and then their variants."""
    ranked = sorted(found, key=lambda one: (*_rank(one.best), one.description))
    lowest = {one.setting: one.best.fitness for one in reversed(ranked)}
    kin: dict[Hashable, list[Finding]] = defaultdict(list)
    for one in ranked:
        kin[one.setting, families[one.number]].append(one)

    def nodes(one: Finding) -> int:
        return effort(one.clearest.program) + intricacies[one.number]

    standings = []
    for own in kin.values():
        head = clearest(own, lambda one: one.clearest.fitness, nodes)
        for one in own:
            is_variant = one is not head
            band = ((one if is_variant else own[0]).best.fitness - lowest[one.setting]) // _ALIKE
            standing = is_variant, settings.index(one.setting), band, nodes(one)
            standings.append(
                (standing, replace(one, variant_of=head.number) if is_variant else one)
            )
    return [one for _, one in sorted(standings, key=lambda entry: entry[0])]


def _runs_with(evolution: Evolution, labels: Sequence[int]) -> Counter[int]:
    label_of = dict(zip(evolution.models, labels, strict=True))
    return Counter(label for run in evolution.runs for label in {label_of[m] for m in run.models})
