"""What the good models of a search come to: strategies, the funnel, clusters and sensitivity."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from gems_lang.analysis.similarity.clusters import Clustering
from gems_lang.analysis.strategy.findings import Finding, Findings
from gems_lang.analysis.timing.sensitivity import Sensitivity, TimeSensitivity
from gems_lang.language.program import Context
from gems_lang.plumbing.formatting import counted
from gems_lang.views.document.blocks import (
    Bars,
    Block,
    Card,
    Code,
    Foldout,
    Group,
    Note,
    Picture,
    Section,
)
from gems_lang.views.document.tables import Table
from gems_lang.views.plots import style
from gems_lang.views.plots.sensitivity import good_span
from gems_lang.views.report.fit import fit_in_brief
from gems_lang.views.report.models import model_blocks, model_file, program_fold, side_by_side
from gems_lang.views.report.search import model_in_brief

LEADING = 6
"""How many strategies are shown before the rest are folded away."""

_SUMMARISED = 3
_MOST_IN_FULL = 24
_STAGES = {
    "good": "good models",
    "given": "the best of them, chosen to simplify",
    "dead": "distinct without dead code",
    "mask": "distinct with masked operators as waits",
    "full": "distinct when fully simplified",
    "forms": "distinct but for the lengths of their waits",
    "strategies": "strategies",
    "clusters": "clusters of similar programs",
}
_SINGULAR = {"good": "good model", "strategies": "strategy", "clusters": "cluster"}


def strategies_found(count: int) -> str:
    return counted(count, "strategy", "strategies")


def family(finding: Finding) -> int:
    """The number of the strategy that leads a strategy's family."""
    return finding.variant_of or finding.number


def leading(strategies: Sequence[Finding], most: int = LEADING) -> list[Finding]:
    """The leaders of the first few families, among which is that of the best model."""
    heads = [one for one in strategies if one.variant_of is None]
    if len(heads) <= most:
        return heads
    best = strategies[family(_fittest(strategies)) - 1]
    return heads[:most] if best in heads[:most] else [*heads[: most - 1], best]


def _fittest(strategies: Sequence[Finding]) -> Finding:
    """Fitness compares only within a setting, so this is of the first."""
    own = (one for one in strategies if one.setting == strategies[0].setting)
    return min(own, key=lambda one: one.best.fitness)


def best_fitness(strategies: Sequence[Finding]) -> str:
    """The lowest fitness, and the leading strategy under which it is found."""
    one = _fittest(strategies)
    whose = f"{'a variant of ' * bool(one.variant_of)}strategy {family(one)}"
    return f"The best fitness is {one.best.fitness:.4f}, in {whose}; lower is better."


def funnel_bars(stages: Mapping[str, int]) -> Bars:
    return Bars(
        {(_SINGULAR.get(one) if n == 1 else None) or _STAGES[one]: n for one, n in stages.items()}
    )


def funnel_section(stages: Mapping[str, int], findings: Findings) -> Section:
    lost = sum(not one.score.good for one in findings.models)
    words = (
        "Many evolved models are one model in disguise. Simplifying keeps every response, every "
        "response time and the strategy. It changes size, so each result is scored afresh"
        + (f"; {lost:,} of them no longer count as good." if lost else ".")
    )
    return Section("Funnel", [words, funnel_bars(stages), *map(Code, findings.warnings)])


def clusters_table(clustering: Clustering, strategies: Sequence[int]) -> Table:
    """`strategies` gives the strategy of each clustered model."""
    rows = [
        (
            f"Cluster {number}",
            f"Model {one.medoid + 1:,}",
            strategies[one.medoid],
            one.count,
            len({strategies[member] for member in one.members}),
        )
        for number, one in enumerate(clustering.clusters, 1)
    ]
    note = "A cluster is alike in text, which need not mean alike in strategy. Its medoid is its "
    note += "most typical member, by its number on the map. "
    note += f"Models in no cluster: {len(clustering.exceptions):,}."
    if clustering.silhouette is not None:
        note += f" Silhouette Index: {clustering.silhouette:.3f}."
    header = ("cluster", "medoid", "medoid’s strategy", "models", "strategies")
    return Table("Clusters", header, rows, note, left=2)


def _spread(finding: Finding, runs: int, strategies: Sequence[Finding]) -> str:
    """How common a strategy is, and how it stands to the others."""
    found = sum(finding.runs.values())
    text = f"{counted(finding.count, 'good model')}, from {found} of {counted(runs, 'run')}"
    if finding.variant_of:
        return f"{text}; a variant of strategy {finding.variant_of}"
    if variants := [one.count for one in strategies if one.variant_of == finding.number]:
        return f"{text}; {sum(variants):,} more in {counted(len(variants), 'variant')}"
    return text


def _under(finding: Finding) -> str:
    return f" under {finding.setting}" * bool(finding.setting)


def _headings(strategies: Sequence[Finding]) -> dict[int, str]:
    """Each strategy's gist, or its full description where the gist would not tell it apart."""
    gists = Counter(one.gist for one in strategies if one.variant_of is None)
    return {
        one.number: one.description if one.variant_of or gists[one.gist] > 1 else one.gist
        for one in strategies
    }


def _origin(finding: Finding) -> str:
    """How the model that is shown came from an evolved one."""
    evolved = finding.evolved
    if not finding.simplified:
        return (
            "This model is as it evolved. Simplifying keeps its behaviour but changes its size, "
            "and no simplified form of this strategy scores as good."
        )
    if evolved.program == finding.clearest.program:
        return "This model evolved in its simplest form."
    return (
        f"Simplified from an evolved model of size {evolved.size} and fitness "
        f"{evolved.fitness:.4f}. The two behave alike; their fitness can differ only by size."
    )


def strategy_cards(
    strategies: Sequence[Finding], runs: int, contexts: Mapping[str, Context]
) -> list[Block]:
    """A card for each leading strategy, of which the first is open, with its variants inside.
    The other families are folded away. `contexts` gives each setting's, for model files."""
    headings, shown = _headings(strategies), leading(strategies)

    def card(one: Finding) -> Card:
        score, best, context = one.clearest, one.best, contexts[one.setting]
        blocks: list[Block] = [program_fold(score.program, context)]
        if one.number <= _MOST_IN_FULL or one in shown:
            blocks = model_blocks(score, context, one.attention)
        if best != score:
            title = f"The strategy’s best model, at {best.fitness:.4f}, which is harder to read"
            blocks.append(
                Foldout(title, [Code(model_file(best.program, context), "program", "best.gems")])
            )
        if variants := [other for other in strategies if other.variant_of == one.number]:
            lowest = min(other.best.fitness for other in variants)
            title = f"{counted(len(variants), 'variant')}, the best at {lowest:.4f}"
            blocks.append(Foldout(title, [*map(card, variants)]))
        in_full = f"In full: {one.description} " * (headings[one.number] != one.description)
        standing = f"Fitness {score.fitness:.4f}{_under(one)} · size {score.size}"
        return Card(
            f"strategy-{one.number}",
            one.number,
            style.series_look(family(one) - 1)[0],
            headings[one.number],
            [f"{standing} · {_spread(one, runs, strategies)}", fit_in_brief(score)],
            [*blocks, Note(in_full + _origin(one))],
            open=one.number == 1,
        )

    rest = [card(one) for one in strategies if one.variant_of is None and one not in shown]
    more = Foldout(counted(len(rest), "more family", "more families"), rest) if rest else None
    return [*map(card, shown), more]


def strategies_in_brief(strategies: Sequence[Finding], runs: int) -> list[Block]:
    """The first few strategies, each with its clearest model and that model's fit."""
    shown, headings = leading(strategies, _SUMMARISED), _headings(strategies)
    blocks: list[Block] = [
        Group(
            f"Strategy {one.number}{_under(one)}: {_spread(one, runs, strategies)}",
            [
                headings[one.number],
                *model_in_brief(one.clearest),
                None if one.simplified else "as evolved: no simplified form scores as good",
            ],
        )
        for one in shown
    ]
    if rest := len(strategies) - len(shown):
        variants = sum(one.variant_of is not None for one in strategies)
        more = f"The report has {counted(rest, 'more strategy', 'more strategies')}"
        which = "all" if variants == rest else f"{variants:,} of them"
        blocks.append(
            f"{more}{f', {which} differing from another only in detail' * bool(variants)}."
        )
    return blocks


def comparison_section(strategies: Sequence[Finding]) -> Section:
    """The first strategy's model beside that of each other leading one."""
    first, *others = leading(strategies)
    pairs = [
        side_by_side(
            (f"Strategy {first.number}", f"Strategy {one.number}"),
            first.clearest.program,
            one.clearest.program,
        )
        for one in others
    ]
    folds = (Foldout(" beside ".join(pair.names), [pair]) for pair in pairs[1:])
    words = "The leading strategies’ models, step beside step. What differs is marked."
    return Section("Side by side", [words, pairs[0], *folds] if pairs else [])


def sensitivity_section(results: Mapping[int, Sensitivity]) -> Section:
    """`results` are those of the leading strategies' models, by number."""
    ranges = {n: {time.name: _range(time) for time in one.times} for n, one in results.items()}
    names = dict.fromkeys(name for own in ranges.values() for name in own)
    rows = [(f"Strategy {number}", *map(own.get, names)) for number, own in ranges.items()]
    note = "The range in which each model, as it evolved, stays good; in brackets, the time in use."
    words = (
        "Operator times are assumptions. Here each is moved in turn while the others, and any "
        "wait of a fixed length, stay as they are. A narrow range means that the fit leans on it."
    )
    table = Table("Operator times (ms)", ("model", *names), rows, note)
    caption = "The fitness of strategy 1’s evolved model against each operator time."
    return Section("Sensitivity", [words, table, Picture("sensitivity", caption)])


def _range(time: TimeSensitivity) -> str:
    if not time.matters or time.lowest is None:
        return good_span(time) if time.matters else "no effect"
    return f"{time.lowest}–{'any' if time.highest is None else time.highest} ({time.ms})"
