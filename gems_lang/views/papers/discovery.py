"""The report of a search under the papers' fitness, and the parts that a study's report shares."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gems_lang.analysis.similarity.clusters import Clustering
from gems_lang.analysis.strategy.findings import Findings
from gems_lang.analysis.timing.sensitivity import Sensitivity
from gems_lang.analysis.validation.uncertainty import Rival
from gems_lang.plumbing.formatting import counted, sentence
from gems_lang.scoring.scores import Score
from gems_lang.views.document.blocks import Block, Document, Facts, Group, Picture, Section
from gems_lang.views.papers import strategies as parts
from gems_lang.views.papers.map import MapPoint, map_blocks
from gems_lang.views.report.assumptions import own_times, rates, times_text
from gems_lang.views.report.models import model_blocks
from gems_lang.views.report.provenance import (
    SOFTWARE,
    Provenance,
    cautions,
    methods_section,
    repeat_section,
    validated,
)
from gems_lang.views.report.rivals import rivals_blocks
from gems_lang.views.report.search import NO_GOOD_MODEL, closest_in_brief, shortfall

MOST_CURVES = 12
IN_HEAT_MAP = 50


@dataclass(frozen=True)
class SearchAnalysis:
    """A search's findings, and what was worked out from them. `sensitivities` are of the
    leading strategies' models, by number."""

    findings: Findings
    clustering: Clustering
    sensitivities: Mapping[int, Sensitivity] = field(default_factory=dict)

    @property
    def funnel(self) -> dict[str, int]:
        """How many are left at each stage. "given" appears only if some were not simplified."""
        stages = {"good": self.findings.good, **self.findings.distinct}
        if stages["given"] == stages["good"]:
            del stages["given"]
        found = len(self.findings.strategies)
        return stages | {"strategies": found, "clusters": len(self.clustering.clusters)}


def search_section(made: Provenance, which: str) -> Section:
    """The curves. `which` says which runs they are of."""
    caption = f"The leading model’s fitness in {which}, and the terms that add up to it. "
    caption += "The scale is logarithmic above 0.03."
    if made.options.search == "phased":
        caption += " Phase 1 selects on accuracy, phase 2 adds time, and phase 3 adds size."
    return Section("Search", [Picture("curves", caption)])


def _fixed_times(made: Provenance) -> str:
    """The operator times that did not evolve, by class or else by operator."""
    experiment, free = made.experiment, [name for name, _, _ in made.options.time_bounds]
    times = [(name, ms) for name, ms in experiment.timings.items() if name not in free]
    return times_text([*times, *own_times(experiment, experiment.operators)])


def grounds(made: Provenance) -> Facts:
    """What the fits rest on, and how far they were tested."""
    experiment, times = made.experiment, _fixed_times(made)
    given = [sentence(phrase) for phrase in rates(experiment)]
    trials = "correct responses" if experiment.correct_only else "all responses"
    return Facts(
        {
            "Fitted to": f"People’s accuracy, and the {experiment.statistic} time of {trials}; "
            "not response time distributions.",
            "Set by hand": [*given, *[f"Operator times: {times}."] * bool(times)],
            "Validation": validated(made),
        }
    )


def _search_sentence(made: Provenance) -> str:
    """The software, the search and its budget."""
    options = made.options
    search = {"archive": "its archive search", "phased": "the phased search of the GEMS papers"}
    start = f", starting from {counted(len(options.start), 'given model')}" * bool(options.start)
    stopped = "" if made.finished else " before it was stopped"
    return (
        f"Models were evolved by genetic programming with {SOFTWARE}, using "
        f"{search[options.search]}{start}. It proposed {made.evaluations:,} models in "
        f"{counted(made.runs, 'run')}{stopped} (seed {made.seed})."
    )


def methods(made: Provenance, outcome: str) -> Section:
    """The methods of a search under the papers' fitness, ending in what it found."""
    experiment, fitness = made.experiment, made.experiment.fitness
    where = f"each of {len(experiment.conditions)} conditions"
    where = f"in {where} of" if len(experiment.conditions) > 1 else "in"
    trials = "correct" if experiment.correct_only else "all"
    bounds = [f"{name} {low} to {high} ms" for name, low, high in made.options.time_bounds]
    times, noise = _fixed_times(made), "; ".join(rates(experiment))
    return methods_section(
        made,
        [
            _search_sentence(made),
            f"Each model was scored against human accuracy and the {experiment.statistic} time of "
            f"{trials} responses {where} the task {experiment.name}. Fitness was a weighted sum of "
            f"the misfit in accuracy ({fitness.accuracy:g}), the misfit in response time "
            f"({fitness.time:g}) and a term for program size ({fitness.size:g}).",
            f"A model counted as good at a fitness of {fitness.good:g} or less.",
            times and f"Operator times were fixed in advance ({times}).",
            f"Some times evolved with the programs ({', '.join(bounds)})." if bounds else "",
            noise and f"Noise was fixed in advance: {noise}.",
            outcome,
        ],
    )


def discovery_document(
    made: Provenance,
    analysis: SearchAnalysis,
    headline: str,
    closest: Score,
    rivals: Sequence[Rival] | None,
) -> Document:
    """`closest` is the best model, good or not. `rivals` is None if the data have no errors."""
    experiment, findings = made.experiment, analysis.findings
    found = findings.strategies
    proposed = f"{made.evaluations:,} models proposed in {counted(made.runs, 'run')}"
    curves = search_section(made, "the first runs" if made.runs > MOST_CURVES else "each run")
    if not found:
        blocks = [*cautions(made), f"None of the {proposed} is good. The closest is below."]
        blocks += [*shortfall(closest, experiment), NO_GOOD_MODEL]
        sections = [
            Section("Findings", blocks),
            Section("The closest model", model_blocks(closest, made.context)),
            curves,
            methods(made, "No model was good."),
            repeat_section(made),
        ]
        brief = [headline, *closest_in_brief(closest, experiment), NO_GOOD_MODEL]
        return Document(
            f"No good model of {experiment.name}", experiment.description, sections, brief
        )
    title = f"{parts.strategies_found(len(found))} for {experiment.name}"
    if (families := sum(one.variant_of is None for one in found)) < len(found):
        title += f", in {counted(families, 'family', 'families')}"
    lead = (
        f"Of {proposed}, {findings.good:,} are good: their fitness, which charges for misfit and "
        f"for size, is {experiment.fitness.good:g} or less. A strategy is a way of deciding that "
        "models share. Each is shown by its clearest model, and heads a family of any variants "
        f"that differ only in detail. {parts.best_fitness(found)}"
    )
    cards = parts.strategy_cards(found, made.runs, {"": made.context})
    fit = Picture("fit", "The leading strategies’ models beside people.")
    outcome = (
        f"The {findings.good:,} distinct good models were simplified without changing any response "
        f"or response time, which left {findings.distinct['full']:,}, and were grouped by how they "
        f"decide into {parts.strategies_found(len(found))}."
    )
    sections = [
        Section("Findings", [*cautions(made), lead, grounds(made), *cards]),
        Section("Fit", [fit] * (len(experiment.conditions) > 1)),
        parts.comparison_section(found),
        Section("What the data tell apart", _uncertainty(rivals) if families > 1 else []),
        parts.sensitivity_section(analysis.sensitivities),
        parts.funnel_section(analysis.funnel, findings),
        *_likeness(made, analysis),
        curves,
        methods(made, outcome),
        repeat_section(made),
    ]
    later = {stage: count for stage, count in analysis.funnel.items() if stage != "good"}
    brief = [
        Group(headline, [parts.funnel_bars(later)]),
        f"{parts.best_fitness(found)} Each strategy below is shown by its clearest model.",
        *parts.strategies_in_brief(found, made.runs),
    ]
    return Document(title, experiment.description, sections, brief)


def _uncertainty(rivals: Sequence[Rival] | None) -> list[Block]:
    advice = "To see which further conditions would part them best, use the command gems design."
    scope = "Each strategy here includes its variants." if rivals else None
    return [*rivals_blocks(rivals), scope, advice]


def _likeness(made: Provenance, analysis: SearchAnalysis) -> list[Section]:
    findings, clustering = analysis.findings, analysis.clustering
    found = findings.strategies
    several = {one.variant_of for one in found}
    names = {
        one.number: f"Strategy {one.number}" + " and its variants" * (one.number in several)
        for one in found
        if one.variant_of is None
    }
    points = [
        MapPoint(
            one.score, one.strategy, names[parts.family(found[one.strategy - 1])], made.context
        )
        for one in findings.models
    ]
    heat = f"The similarity of the best {IN_HEAT_MAP} simplified models of each leading strategy."
    order = "These are the simplified models, numbered as in simplified.gems."
    return [
        Section("Map", map_blocks(order, points, clustering, list(names.values()), found)),
        Section(
            "Similarity",
            [
                Picture("heat-map", heat),
                parts.clusters_table(clustering, [one.strategy for one in findings.models]),
                Picture("map", "All the simplified models, by cluster."),
            ],
        ),
    ]
