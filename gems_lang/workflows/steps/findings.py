"""Group a search's good models by strategy and simplify them, on the workers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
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


_Labels = dict[str, dict[Program, int]]
"""For each setting, the strategy of each of its good models, best first."""


class _Batch(NamedTuple):
    """Some models of one setting."""

    setting: str
    experiment: Experiment
    models: Sequence[Program]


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
    chosen = {name: _to_simplify(own, most) for name, own in labels.items()}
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
        {name: tuple(map(numbers.__getitem__, own.values())) for name, own in labels.items()},
        {"given": len(every)} | distinct,
        tuple({rule: why for _, one in every for rule, why in one.rejected.items()}.values()),
    )


def _renumbered(finding: Finding, numbers: dict[int, int]) -> Finding:
    head = None if finding.variant_of is None else numbers[finding.variant_of]
    return replace(finding, number=numbers[finding.number], variant_of=head)


def _batches(source: Arm | Evolution, models: Sequence[Program], size: int) -> list[_Batch]:
    starts = range(0, len(models), size)
    return [_Batch(source.name, source.experiment, models[at : at + size]) for at in starts]


def _group(batch: _Batch) -> list[list[int]]:
    members = defaultdict(list)
    for index, strategy in enumerate(strategies_of(batch.models, batch.experiment)):
        members[strategy].append(index)
    return list(members.values())


def _census(
    session: Session, evolutions: Sequence[Evolution]
) -> tuple[list[StrategyGroup], _Labels]:
    """A group for each strategy, and each model's index into those."""
    batches = [batch for one in evolutions for batch in _batches(one, one.models, _GROUPED_AT_ONCE)]
    grouped = zip(batches, session.workers.map(_group, batches, "Finding strategies"), strict=True)
    parts = [(batch, members) for batch, groups in grouped for members in groups]
    # One model of each batch's group shows which groups of different batches are the same.
    groups = strategies(
        [batch.models[own[0]].with_context(batch.experiment.context) for batch, own in parts]
    )
    labels = {one.name: dict.fromkeys(one.models, 0) for one in evolutions}
    for label, group in enumerate(groups):
        for batch, members in (parts[index] for index in group.members):
            labels[batch.setting] |= {batch.models[member]: label for member in members}
    return groups, labels


def _to_simplify(labels: Mapping[Program, int], most: int | None) -> list[Program]:
    """In the order of their text, since the simplifier saves work on models that are alike."""
    bests = {label: model for model, label in reversed(list(labels.items()))}
    return sorted(dict.fromkeys([*list(labels)[:most], *bests.values()]), key=attrgetter("names"))


def simplifying_early(rules: Sequence[Rule], arm: Arm, models: Sequence[Program]) -> Spare:
    """Tasks that simplify a finished run's models, for workers that have no run left to make."""
    if not arm.by_evidence:
        bare = sorted((model.with_context(None) for model in models), key=attrgetter("names"))
        for batch in _batches(arm, bare, SIMPLIFIED_AT_ONCE):
            yield batch, partial(_simplify, rules, batch)


def _levels(
    session: Session,
    evolutions: Sequence[Evolution],
    chosen: Mapping[str, Sequence[Program]],
    rules: Sequence[Rule],
) -> dict[str, dict[Program, _Levels]]:
    """Each setting's chosen models, simplified."""
    known: dict[str, dict[Program, _Levels]] = {name: {} for name in chosen}
    for batch, results in session.workers.done_early():
        known[batch.setting].update(zip(batch.models, results, strict=True))
    batches = []
    for one in evolutions:
        left = [model for model in chosen[one.name] if model not in known[one.name]]
        batches += _batches(one, left, SIMPLIFIED_AT_ONCE)
    # On first use, scoring has yet to be compiled.
    first = evolutions[0]
    scoring = partial(score_each, first.models[:SIMPLIFIED_AT_ONCE], first.experiment)
    meanwhile = None if first.by_evidence else scoring
    done = session.workers.map(partial(_simplify, rules), batches, "Simplifying", meanwhile)
    for batch, results in zip(batches, done, strict=True):
        known[batch.setting].update(zip(batch.models, results, strict=True))
    return {name: {model: known[name][model] for model in own} for name, own in chosen.items()}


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
    evolution: Evolution, levels: Mapping[Program, _Levels], labels: _Labels
) -> list[SimplifiedModel]:
    sources: dict[Program, list[Program]] = defaultdict(list)
    for model in filter(levels.__contains__, evolution.models):
        sources[levels[model].full].append(model)
    name, context = evolution.name, evolution.experiment.context
    scores = score_each([program.with_context(context) for program in sources])
    evolved = score_each([own[0].with_context(context) for own in sources.values()])
    models = (
        SimplifiedModel(score, source, len(own), labels[name][own[0]], name)
        for score, source, own in zip(scores, evolved, sources.values(), strict=True)
    )
    return sorted(models, key=lambda model: _rank(model.score))


def _ranked(
    evolutions: Sequence[Evolution],
    groups: Sequence[StrategyGroup],
    labels: _Labels,
    models: Sequence[SimplifiedModel],
) -> list[Finding]:
    """Findings numbered by their labels. Fitness compares only within a setting, so each strategy
    is shown and ranked under the first setting that has it."""
    experiments = {one.name: one.experiment for one in evolutions}
    counts = {name: Counter(own.values()) for name, own in labels.items()}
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


def _runs_with(evolution: Evolution, labels: Mapping[Program, int]) -> Counter[int]:
    return Counter(label for run in evolution.runs for label in {labels[m] for m in run.models})
