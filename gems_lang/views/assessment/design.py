"""The ranking of offered conditions, in words and tables."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gems_lang.analysis.validation.candidates import Candidate, trials_a_condition
from gems_lang.analysis.validation.uncertainty import CRITICAL, Rival
from gems_lang.experiments.experiment import Experiment
from gems_lang.plumbing.formatting import counted, ms, percent
from gems_lang.search.theories.ladder import MARGIN
from gems_lang.views.assessment.parts import mechanism_in
from gems_lang.views.document.blocks import Block, Document, Group, Section
from gems_lang.views.document.reported import Tabulated
from gems_lang.views.document.tables import Table
from gems_lang.views.evidence.theory import NATS, TOTAL, numbers, signed
from gems_lang.views.report.models import steps
from gems_lang.views.report.rivals import rivals_blocks

_MOST_LISTED = 20
_NUMBERING = "They are numbered from the commonest, which is not the order of a discover report."
_UNFITTED = "Some models have no fitted values. For a fair comparison, run gems fit first."


@dataclass(frozen=True, eq=False, repr=False)
class Design(Tabulated):
    """`candidates` come most telling first. They compare the strategies `compared`, among all the
    `rivals`."""

    experiment: Experiment
    rivals: tuple[Rival, ...]
    compared: tuple[Rival, ...]
    candidates: tuple[Candidate, ...]

    def table(self) -> Table:
        rows = [
            (one.condition, one.disagreement, one.told_apart, rival.number, *figures)
            for one in self.candidates
            for rival, *figures in zip(self.compared, one.accuracy, one.response_time, strict=True)
        ]
        header = "condition", "disagreement", "told_apart", "strategy", "accuracy", "response_time"
        return Table("Predictions", header, rows)

    def _record(self) -> dict[str, Any]:
        return {
            "finding": _verdict(self),
            "conditions": [vars(one) for one in self.candidates],
            "strategies": self.compared,
        }

    def document(self) -> Document:
        experiment, offered = self.experiment, list[Block]()
        if len(self.compared) > 1:
            offered += [_ranking(self), _predictions(self)]
        if experiment.objective == "evidence":
            offered += [_UNFITTED * (not all(one.score.program.parameters for one in self.rivals))]
            present: list[Block] = [_totals(self)]
        else:
            present = rivals_blocks(self.rivals)
        models = [
            Group(f"Strategy {_name(self, one)}", [one.description, steps(one.score.program)])
            for one in self.compared
        ]
        sections = [
            Section("Offered conditions", offered),
            Section("What the present data say", present),
            Section("Strategies", [_NUMBERING, *models]),
        ]
        return Document(f"The next experiment after {experiment.name}", _verdict(self), sections)


def _verdict(design: Design) -> str:
    """The most telling condition, and how telling it is."""
    count, candidates, first = len(design.compared), design.candidates, design.candidates[0]
    if count < 2:
        others = " --all compares it with those that do not." * (len(design.rivals) > 1)
        return f"Only one strategy survives, so there is nothing to tell apart.{others}"
    if first.tells_nothing:
        return f"The {count:,} strategies predict the same in every offered condition."
    text = (
        f"Of {counted(len(candidates), 'offered condition')}, the {count:,} strategies "
        f"disagree most on {first.condition}: they predict {_accuracies(first)} correct, in "
        f"{_times(first)}."
    )
    if first.trials < math.inf:
        whom = "them" if count == 2 else "half of their pairs"
        trials = f"{_trials(first)} trial{'s' * (first.trials > 1)}"
        return f"{text} About {trials} of it would tell {whom} apart."
    if first.told_apart is None:
        return text
    if not first.told_apart:
        return f"{text} But no offered condition parts any two by more than noise."
    return f"{text} There, {first.told_apart:.0%} of their pairs differ by more than noise."


def _name(design: Design, rival: Rival) -> str:
    return f"{rival.number}: {mechanism_in(rival.score.program, design.experiment)}"


def _ranking(design: Design) -> Table:
    experiment, candidates = design.experiment, design.candidates
    by_evidence = experiment.objective == "evidence"
    rows = [
        (
            one.condition,
            percent(one.told_apart),
            _trials(one) if by_evidence else percent(one.disagreement),
            _accuracies(one),
            _times(one),
        )
        for one in candidates[:_MOST_LISTED]
    ]
    measure = "trials needed" if by_evidence else "disagreement"
    header = ("condition", "pairs parted", measure, "accuracy", "time")
    note = (
        "Disagreement is the standard deviation of the predictions, as a percentage of the mean "
        "human figure, averaged over accuracy and time. A pair of strategies is parted if it "
        f"differs by over {CRITICAL:.2f} of the present standard errors."
    )
    if by_evidence:
        note = (
            f"A pair of strategies is parted if {trials_a_condition(experiment):,.0f} trials, as "
            f"in a present condition, should favour the true one by {MARGIN:g} nats. The trials "
            f"needed part half of the pairs, with every parameter kept as it is. {NATS}"
        )
    if rest := len(candidates) - len(rows):
        note += f" Not listed: {rest:,} less telling."
    return Table("Most telling first", header, rows, note)


def _predictions(design: Design) -> Table:
    first = design.candidates[0]
    figures = zip(design.compared[:_MOST_LISTED], first.accuracy, first.response_time, strict=False)
    rows = [(_name(design, one), percent(right), ms(time)) for one, right, time in figures]
    return Table(f"Predictions for {first.condition}", ("strategy", "accuracy", "time"), rows)


def _totals(design: Design) -> Table:
    rows = [
        (_name(design, one), "survives" if one.tied else "ruled out", signed(one.score.fitness))
        for one in design.rivals[:_MOST_LISTED]
    ]
    return Table("Each strategy’s best model", ("strategy", "verdict", "total"), rows, TOTAL, 2)


def _trials(candidate: Candidate) -> str:
    return f"{float(f'{candidate.trials:.2g}'):,.0f}" if candidate.trials < math.inf else "–"


def _accuracies(candidate: Candidate) -> str:
    return _span([100 * one for one in candidate.accuracy], "%")


def _times(candidate: Candidate) -> str:
    return _span(candidate.response_time, " ms")


def _span(values: Sequence[float], unit: str) -> str:
    if not (values := [one for one in values if not math.isnan(one)]):
        return "–"
    return "–".join(dict.fromkeys(numbers(min(values), max(values)))) + unit
