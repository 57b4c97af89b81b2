"""The most telling next experiment: the offered conditions on which strategies disagree most."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gems_lang.analysis.models import Models, under_one_experiment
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
from gems_lang.experiments.loading.load import experiment as load_experiment
from gems_lang.experiments.model import Experiment
from gems_lang.language.formatting import counted, ms, percent
from gems_lang.language.program import Program
from gems_lang.language.text import File
from gems_lang.scoring.scores import Given, score_each
from gems_lang.views.document.blocks import Block, Document, Section
from gems_lang.views.document.tables import Table
from gems_lang.views.report.assessment import rivals_blocks
from gems_lang.workflows.assessment import Tabulated

Offer = Experiment | File

_MOST_LISTED = 20
_NOTHING = 1e-9
_NUMBERING = "They are numbered from the commonest, which is not the order of a discover report."


@dataclass(frozen=True)
class Candidate:
    """An offered condition, with each strategy's accuracy and time in it.

    `disagreement` is their standard deviation, in the unit of an error. `told_apart` is the share
    of pairs of strategies that differ by more than the noise of the present data, if that is known.
    """

    condition: str
    disagreement: float
    told_apart: float | None
    accuracy: tuple[float, ...]
    response_time: tuple[float, ...]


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

    def document(self) -> Document:
        rows = [
            (f"Strategy {one.number}", one.description, str(one.score.program))
            for one in self.compared
        ]
        parts: dict[str, Sequence[Block]] = {
            "Offered conditions": [self._ranking() if len(self.compared) > 1 else None],
            "What the present data say": rivals_blocks(self.rivals),
            "Strategies": [
                Table("Compared", ("strategy", "how it decides", "model"), rows, _NUMBERING, left=3)
            ],
        }
        sections = [Section(*part) for part in parts.items()]
        return Document(
            f"The next experiment after {self.experiment.name}", self._finding(), sections
        )

    def _finding(self) -> str:
        count, first = len(self.compared), self.candidates[0]
        if count < 2:
            others = " --all compares it with those that do not." * (len(self.rivals) > 1)
            return f"Only one strategy survives, so there is nothing to tell apart.{others}"
        if first.disagreement < _NOTHING:
            return f"The {count:,} strategies predict the same in every offered condition."
        text = (
            f"Of {counted(len(self.candidates), 'offered condition')}, the {count:,} strategies "
            f"disagree most on {first.condition}: they predict {_span(first.accuracy, percent)} "
            f"correct, in {_span(first.response_time, ms)}."
        )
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
                percent(one.disagreement),
                _span(one.accuracy, percent),
                _span(one.response_time, ms),
            )
            for one in self.candidates[:_MOST_LISTED]
        ]
        header = ("condition", "pairs parted", "disagreement", "accuracy", "time")
        note = (
            "Each strategy is represented by its model that lies closest to the present data. "
            "Disagreement is the standard deviation of their predictions, as a percentage of the "
            "mean human figure, averaged over accuracy and time. A pair is parted if it differs by "
            f"over {CRITICAL:.2f} of the present standard errors."
        )
        if rest := len(self.candidates) - len(rows):
            note += f" Not listed: {rest:,} less telling."
        return Table("Most telling first", header, rows, note)


def _span(values: Sequence[float], show: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys((show(min(values)), show(max(values)))))


def design(
    models: Models | Program,
    offers: Offer | Iterable[Offer],
    experiment: Given = None,
    *,
    all_strategies: bool = False,
    allow_code: bool = False,
) -> Design:
    """Rank offered conditions by how much the surviving strategies disagree on them.

    A strategy survives if it has a good model that the data cannot tell from the closest good one.
    `all_strategies` compares them all instead. An offer is an experiment, its file, new levels of
    a factor ("size=7,8"), or values of any other key ("deadline=500,800").
    """
    programs, own = under_one_experiment(models, experiment)
    asked = [offers] if isinstance(offers, Experiment | str | os.PathLike) else list(offers)
    offered = [pair for offer in asked for pair in _offered(offer, own, allow_code)]
    if not offered:
        raise GemsError("offer some conditions, as in --offer size=7,8 or --offer next.toml.")
    if not all_strategies:
        programs = [score.program for score in score_each(programs) if score.good]
    if not programs:
        raise GemsError(f"none of these models is good in {own.name}. --all compares them anyway.")
    found = rivals(programs)
    compared = tuple(one for one in found if one.tied or all_strategies)
    candidates = {
        one.condition: one
        for label, new in offered
        for one in _candidates([rival.score.program for rival in compared], new, label, own)
    }
    ranked = sorted(candidates.values(), key=_telling, reverse=True)
    return Design(own, tuple(found), compared, tuple(ranked))


def _telling(candidate: Candidate) -> tuple[float, float]:
    """Pairs come first, since one wild strategy is enough for a large standard deviation."""
    return candidate.told_apart or 0, round(candidate.disagreement, 12)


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
    figures = np.array([model_figures(score) for score in score_each(models, offered)])
    scale = row_means(human_figures(present))
    scale = np.where(np.isnan(scale), figures.mean(axis=(0, 2)), scale)[:, None]
    noise = CRITICAL * row_means(standard_errors(present))
    several = len(offered.conditions) > 1
    first, second = np.triu_indices(len(models), 1)
    for condition, own in zip(offered.conditions, figures.transpose(2, 0, 1), strict=True):
        spread = error_of(scale + own.std(axis=0)[:, None], scale).overall or 0.0
        parted = (abs(own[first] - own[second]) > noise + _NOTHING).any(axis=1)
        share = float(parted.mean()) if len(parted) and np.isfinite(noise).any() else None
        parts = [condition.name if condition.levels or several else "", label]
        name = " with ".join(filter(None, parts))
        yield Candidate(name, spread, share, *map(tuple, own.T.tolist()))
