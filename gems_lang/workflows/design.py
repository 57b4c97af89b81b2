"""The most telling next experiment: the offered conditions on which strategies disagree most."""

from __future__ import annotations

import math
import os
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gems_lang.analysis.models import under_one_experiment
from gems_lang.analysis.validation.outcomes import separations
from gems_lang.analysis.validation.prediction import (
    error_of,
    human_figures,
    model_figures,
    row_means,
    standard_errors,
)
from gems_lang.analysis.validation.uncertainty import CRITICAL, Rival, rivals
from gems_lang.errors import GemsError, did_you_mean
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.load import experiment as load_experiment
from gems_lang.experiments.people.observed import observations
from gems_lang.language.program import Program
from gems_lang.language.reading.parsing import Models
from gems_lang.plumbing.formatting import counted, ms, percent
from gems_lang.plumbing.text import File
from gems_lang.scoring.evidence.likelihood import TRIALS_A_CONDITION
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.scoring.scores import Given, Score, score_each
from gems_lang.search.theories.ladder import MARGIN, ladder_of
from gems_lang.views.assessment.parts import mechanism_in, rivals_blocks
from gems_lang.views.document.blocks import Block, Code, Document, Group, Section
from gems_lang.views.document.tables import Table
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.workflows.steps.assessment import Tabulated

Offer = Experiment | File

_MOST_LISTED = 20
_NOTHING = 1e-9
_NUMBERING = "They are numbered from the commonest, which is not the order of a discover report."


@dataclass(frozen=True)
class Candidate:
    """An offered condition, with each strategy's accuracy and time in it.

    `disagreement` is their standard deviation, in the unit of an error. `told_apart` is the share
    of pairs of strategies that data like the present ones would part there, if that is known.
    Under the evidence objective, `trials` is how many it takes to part half of the pairs.
    """

    condition: str
    disagreement: float
    told_apart: float | None
    accuracy: tuple[float, ...]
    response_time: tuple[float, ...]
    trials: float = math.inf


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
            "finding": self._finding(),
            "conditions": [vars(one) for one in self.candidates],
            "strategies": self.compared,
        }

    @property
    def _by_evidence(self) -> bool:
        return self.experiment.objective == "evidence"

    def document(self) -> Document:
        models = [
            Group(
                f"Strategy {one.number}",
                [one.description, Code(pseudocode(one.score.program), "steps")],
            )
            for one in self.compared
        ]
        ranking = [self._ranking(), self._predictions()] * (len(self.compared) > 1)
        unfitted = self._by_evidence and not all(r.score.program.parameters for r in self.rivals)
        advice = "Some models have no fitted values. For a fair comparison, run gems fit first."
        parts: dict[str, Sequence[Block]] = {
            "Offered conditions": [*ranking, advice * unfitted],
            "What the present data say": (
                [self._totals()] if self._by_evidence else rivals_blocks(self.rivals)
            ),
            "Strategies": [_NUMBERING, *models],
        }
        sections = [Section(*part) for part in parts.items()]
        title = f"The next experiment after {self.experiment.name}"
        return Document(title, self._finding(), sections)

    def _name(self, rival: Rival) -> str:
        return f"{rival.number}. {mechanism_in(rival.score.program, self.experiment)}"

    def _predictions(self) -> Table:
        first = self.candidates[0]
        figures = zip(
            self.compared[:_MOST_LISTED], first.accuracy, first.response_time, strict=False
        )
        rows = [(self._name(one), percent(right), ms(time)) for one, right, time in figures]
        return Table(f"Predictions for {first.condition}", ("strategy", "accuracy", "time"), rows)

    def _totals(self) -> Table:
        rows = [
            (self._name(one), "survives" if one.tied else "ruled out", f"{one.score.fitness:,.1f}")
            for one in self.rivals[:_MOST_LISTED]
        ]
        return Table("Lower totals are better", ("strategy", "verdict", "total"), rows, left=2)

    def _finding(self) -> str:
        count, first = len(self.compared), self.candidates[0]
        if count < 2:
            others = " --all compares it with those that do not." * (len(self.rivals) > 1)
            return f"Only one strategy survives, so there is nothing to tell apart.{others}"
        if first.disagreement < _NOTHING and not first.told_apart:
            return f"The {count:,} strategies predict the same in every offered condition."
        text = (
            f"Of {counted(len(self.candidates), 'offered condition')}, the {count:,} strategies "
            f"disagree most on {first.condition}: they predict {_span(first.accuracy, percent)} "
            f"correct, in {_span(first.response_time, ms)}."
        )
        if first.trials < math.inf:
            whom = "them" if count == 2 else "half of their pairs"
            trials = f"{_trials(first)} trial{'s' * (first.trials > 1)}"
            return f"{text} About {trials} of it would part {whom}."
        if first.told_apart is None:
            return text
        if not first.told_apart:
            return f"{text} But no offered condition parts any two by more than noise."
        return f"{text} There, {first.told_apart:.0%} of their pairs differ by more than noise."

    def _ranking(self) -> Table:
        rows = [
            (
                one.condition,
                percent(one.told_apart),
                _trials(one) if self._by_evidence else percent(one.disagreement),
                _span(one.accuracy, percent),
                _span(one.response_time, ms),
            )
            for one in self.candidates[:_MOST_LISTED]
        ]
        measure = "trials needed" if self._by_evidence else "disagreement"
        header = ("condition", "pairs parted", measure, "accuracy", "time")
        note = (
            "Disagreement is the standard deviation of the predictions, as a percentage of the "
            "mean human figure, averaged over accuracy and time. A pair is parted if it differs by "
            f"over {CRITICAL:.2f} of the present standard errors."
        )
        if self._by_evidence:
            note = (
                f"A pair is parted if {_size(self.experiment):,.0f} trials, as in a present "
                f"condition, should favour the true one by {MARGIN:g} nats. The trials needed part "
                "half of the pairs, with every parameter kept as it is."
            )
        if rest := len(self.candidates) - len(rows):
            note += f" Not listed: {rest:,} less telling."
        return Table("Most telling first", header, rows, note)


def _trials(candidate: Candidate) -> str:
    return f"{float(f'{candidate.trials:.2g}'):,.0f}" if candidate.trials < math.inf else "–"


def _size(experiment: Experiment) -> float:
    """The trials in each condition of the present data."""
    people = observations(experiment)
    return len(people.time) / len(set(people.condition)) if people else TRIALS_A_CONDITION


def _span(values: Sequence[float], show: Callable[[float], str]) -> str:
    values = [one for one in values if not math.isnan(one)]
    return " to ".join(dict.fromkeys(map(show, (min(values), max(values))))) if values else "–"


def design(
    models: Models,
    offers: Offer | Iterable[Offer],
    experiment: Given = None,
    *,
    all_strategies: bool = False,
    allow_code: bool = False,
) -> Design:
    """Rank offered conditions by how much the surviving strategies disagree on them.

    A strategy survives if it has a good model that the data cannot tell from the best one.
    `all_strategies` compares them all instead. An offer is an experiment, its file, new levels of
    a factor ("size=7,8"), or values of any other key ("deadline=500,800").
    """
    programs, own = under_one_experiment(models, experiment)
    asked = [offers] if isinstance(offers, Experiment | str | os.PathLike) else list(offers)
    offered = [pair for offer in asked for pair in _offered(offer, own, allow_code)]
    if not offered:
        raise GemsError("offer some conditions, as in --offer size=7,8 or --offer next.toml.")
    scores = [one for one in score_each(programs) if all_strategies or one.good is not False]
    if not scores:
        raise GemsError(f"none of these models is good in {own.name}. --all compares them anyway.")
    tied = _survivors(scores, own) if own.objective == "evidence" else None
    found = rivals([one.program for one in scores], own, tied)
    compared = tuple(one for one in found if one.tied or all_strategies)
    candidates = {
        one.condition: one
        for label, new in offered
        for one in _candidates([rival.score.program for rival in compared], new, label, own)
    }
    ranked = sorted(candidates.values(), key=_telling, reverse=True)
    return Design(own, tuple(found), compared, tuple(ranked))


def _survivors(scores: Sequence[Score], experiment: Experiment) -> list[bool]:
    """Which models a search would call good, had it found them with the values that they have."""
    if scores[0].log_likelihood is None:
        return [True] * len(scores)
    models = [
        Fitted(s.program, s.log_likelihood or 0, s.fitness, (), shown, experiment)
        for s in scores
        for shown in [sum(effect.matched for effect in s.effects)]
    ]
    good = {one.program for one in ladder_of(models).good}
    return [one.program in good for one in scores]


def _telling(candidate: Candidate) -> tuple[float, ...]:
    """Pairs come first, since one wild strategy is enough for a large standard deviation."""
    return candidate.told_apart or 0, -candidate.trials, round(candidate.disagreement, 12)


def _offered(offer: Offer, own: Experiment, allow_code: bool) -> Iterator[tuple[str, Experiment]]:
    """The experiments that an offer stands for, each with a label for its conditions."""
    if isinstance(offer, Experiment):
        yield ", ".join([offer.name, *offer.origin.overrides]), offer
        return
    key, equals, text = (part.strip() for part in os.fspath(offer).partition("="))
    if not equals or text.lower().endswith(".toml"):
        yield from _offered(
            load_experiment(os.fspath(offer), allow_code=allow_code), own, allow_code
        )
        return
    try:
        values = tomllib.loads(f"values = [{text}]")["values"]
    except ValueError:
        values = [word.strip() for word in text.split(",") if word.strip()]
    if not values:
        raise GemsError(f"the offer {offer} has no values. Write it as {key}=A,B.")
    # The present data say nothing of new conditions, and their columns may not fit them.
    blank = dict.fromkeys(own.definition.keys() & {"human", "effects", "keep"}, False)
    factors = {name.casefold(): name for name in own.definition.get("factors", {})}
    if factor := factors.get(key.casefold().removeprefix("factors.")):
        levels = values[0] if isinstance(values[0], list) else values
        yield "", with_overrides(own, blank | {f"factors.{factor}": levels})
    elif (
        "." not in key
        and key not in own.definition
        and (hint := did_you_mean(key, factors.values()))
    ):
        raise GemsError(f"{own.name} has no factor {key}.{hint}")
    else:
        for value in values:
            yield f"{key}={value}", with_overrides(own, blank | {key: value})


def _candidates(
    models: Sequence[Program], offered: Experiment, label: str, present: Experiment
) -> Iterator[Candidate]:
    if offered.objective != present.objective:
        offered = with_overrides(offered, {"fitness.objective": present.objective})
    figures = np.array([model_figures(score) for score in score_each(models, offered)])
    scale = row_means(human_figures(present))
    scale = np.where(np.isnan(scale), figures.mean(axis=(0, 2)), scale)[:, None]
    noise = CRITICAL * row_means(standard_errors(present))
    several = len(offered.conditions) > 1
    first, second = np.triu_indices(len(models), 1)
    by_evidence = present.objective == "evidence" and len(models) > 1
    nats = separations(models, offered) if by_evidence else None
    for at, condition in enumerate(offered.conditions):
        own, trials = figures[..., at], math.inf
        spread = error_of(scale + own.std(axis=0)[:, None], scale).overall or 0.0
        parted = (abs(own[first] - own[second]) > noise + _NOTHING).any(axis=1)
        share = float(parted.mean()) if len(parted) and np.isfinite(noise).any() else None
        if nats is not None:
            share = float((nats[:, at] * _size(present) >= MARGIN).mean())
            middle = np.sort(nats[:, at])[len(nats) // 2]
            trials = math.ceil(MARGIN / middle) if middle > _NOTHING else trials
        parts = [condition.name if condition.levels or several else "", label]
        name = " with ".join(filter(None, parts))
        yield Candidate(
            name, spread, share, tuple(own[:, 0].tolist()), tuple(own[:, 1].tolist()), trials
        )
