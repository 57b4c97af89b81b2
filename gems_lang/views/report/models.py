"""Models in a report: each strategy's card, and how its fit depends on the operator times."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from gems_lang.analysis.strategy.decisions import plain_trials
from gems_lang.analysis.strategy.findings import Finding
from gems_lang.analysis.timing.sensitivity import Sensitivity
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.language.formatting import counted
from gems_lang.language.printing import indented
from gems_lang.language.program import Program
from gems_lang.scoring.scores import Score
from gems_lang.views.plots import style
from gems_lang.views.plots.sensitivity import sensitivity_rows
from gems_lang.views.report.fit import comparisons, fit_view
from gems_lang.views.report.page import Picture, Section, render, section
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.views.text.scoring import score_lines
from gems_lang.views.text.tables import Table
from gems_lang.views.text.timeline import HEADINGS, NOTHING, Timeline, timelines
from gems_lang.views.trees.drawing import tree_svg
from gems_lang.views.trees.nodes import Look, tree_of

LEADING = 6
"""How many strategies are shown before the rest are folded away."""

_MOST_CARDS = 24
_MOST_STEPS = 150
_MOST_TICKS = 5


class _Bar(NamedTuple):
    """A stretch of a trial, with its start and length in percent of the whole."""

    left: float
    width: float
    title: str
    look: Look | None = None


def model_view(score: Score, attention: str = "", remark: str = "") -> Markup:
    """A model's fit, steps, tree and one trial, under the experiment that it remembers."""
    program = score.program
    return render(
        "model.html",
        score=score,
        attention=attention,
        remark=remark,
        fit=fit_view(score),
        steps=pseudocode(program),
        tree=Markup(tree_svg(program)),
        trial=_trial_view(program),
        text=indented(program),
    )


def _trial_view(program: Program) -> Markup:
    experiment = experiment_for(program)
    # The last condition tends to be the fullest, such as the longest list or delay.
    index = max(plain_trials(experiment), key=lambda index: experiment.trials[index].condition)
    [timeline] = timelines(program, trials=[index])
    end = max(1, timeline.steps[-1].clock, *(one.onset for one in timeline.stimuli)) * 1.04
    shown = {
        one.stimulus: [_bar(one.onset, one.offset, end, " ".join(one.items))]
        for one in timeline.stimuli
    }
    rows = [step.cells for step in timeline.steps if not step.routine]
    return render(
        "trial.html",
        timeline=timeline,
        condition=timeline.condition if len(experiment.conditions) > 1 else "",
        lanes=[*shown.items(), *_work(program, timeline, end).items()],
        ticks={tick: round(100 * tick / end, 2) for tick in _ticks(end)},
        rows=[HEADINGS, *rows[:_MOST_STEPS]],
        more=max(0, len(rows) - _MOST_STEPS),
    )


def _bar(start: int, stop: int, end: float, title: str, look: Look | None = None) -> _Bar:
    left, right = (100 * min(clock, end) / end for clock in (start, stop))
    return _Bar(round(left, 2), round(right - left, 2), title, look)


def _work(program: Program, timeline: Timeline, end: float) -> dict[str, list[_Bar]]:
    """A lane for each kind of operator, with a bar for each step that takes time."""
    looks, start = tree_of(program, None, False).looks, 0
    lanes: dict[str, list[_Bar]] = {}
    for step in timeline.steps:
        if step.operator != NOTHING and step.clock > start:
            look, title = looks[step.position], f"{step.operator}, {start} to {step.clock} ms"
            lanes.setdefault(look.name, []).append(_bar(start, step.clock, end, title, look))
            start = step.clock
    return lanes


def _ticks(end: float) -> range:
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    return range(0, int(end / 1.04) + 1, next(step for step in steps if step * _MOST_TICKS > end))


def provenance(finding: Finding) -> str:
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


def _remark(finding: Finding) -> str:
    """What the card's heading leaves out, and where its model comes from."""
    best, parts = finding.best, [provenance(finding)]
    if best != finding.clearest:
        parts.append(f"The strategy’s best model, at {best.fitness:.4f}, is harder to read: ")
        parts[-1] += str(best.program)
    if not finding.variant_of and finding.gist != finding.description:
        parts.insert(0, f"In full: {finding.description}")
    return " ".join(parts)


def spread(finding: Finding, runs: int, strategies: Sequence[Finding]) -> str:
    """How common a strategy is, and how it stands to the others."""
    found = sum(finding.runs.values())
    text = f"{counted(finding.count, 'good model')}, from {found} of {counted(runs, 'run')}"
    if finding.variant_of:
        return f"{text}; a variant of strategy {finding.variant_of}"
    if variants := [one.count for one in strategies if one.variant_of == finding.number]:
        return f"{text}; {sum(variants):,} more in {counted(len(variants), 'variant')}"
    return text


def _fit_in_brief(score: Score) -> str:
    if len(score.conditions) == 1:
        return score_lines(score)[0].split(", ", 2)[2].capitalize()
    parts = []
    for one in comparisons(score, experiment_for(score.program)):
        if gaps := [abs(row.model - row.human) for row in one.rows if row.human is not None]:
            gap = f"{max(gaps):.1f} points" if one.unit == "%" else f"{max(gaps):.0f} ms"
            parts.append(f"{one.title.lower()} within {gap}")
    return f"{' and '.join(parts).capitalize()} of people’s in every condition"


def strategy_cards(strategies: Sequence[Finding], runs: int) -> Markup:
    """A card for each leading strategy, of which the first is open. The rest are folded away."""
    cards = [
        render(
            "card.html",
            finding=one,
            colour=style.series_look(one.number - 1)[0] if one.number <= LEADING else style.FAINT,
            spread=spread(one, runs, strategies),
            fit=_fit_in_brief(one.clearest),
            model=model_view(one.clearest, one.attention, _remark(one))
            if one.number <= _MOST_CARDS
            else None,
            text=indented(one.clearest.program),
        )
        for one in strategies
    ]
    shown = min(LEADING, sum(one.variant_of is None for one in strategies))
    return render("cards.html", leading=cards[:shown], rest=cards[shown:])


def sensitivity_section(results: Sequence[Sensitivity], figure: bytes) -> Section:
    """`results` are those of the leading strategies' models, and `figure` is the first one's."""
    ranges = [{row[0]: _range(row) for row in sensitivity_rows(one)[1:]} for one in results]
    names = dict.fromkeys(name for own in ranges for name in own)
    rows = [(f"Strategy {number}", *map(own.get, names)) for number, own in enumerate(ranges, 1)]
    header = ("model", *names)
    note = "The range in which each model stays good, with the time in use in brackets."
    return section(
        "Sensitivity",
        "Operator times are assumptions. Here each is moved in turn while the others, and any "
        "wait of a fixed length, stay as they are. A narrow range means that the fit leans on it.",
        Table("Operator times", header, rows, note, left=len(header)),
        Picture(figure, "The fitness of strategy 1’s model against each operator time."),
    )


def _range(row: Sequence[str]) -> str:
    _, now, matters, _, good = row
    return f"{good} ({now.removesuffix(' ms')})" if matters == "yes" else "no effect"
