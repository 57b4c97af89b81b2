"""The most telling next experiment: the offered conditions on which strategies disagree most."""

from __future__ import annotations

import os
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gems_lang.analysis.models import under_one_experiment
from gems_lang.analysis.validation.candidates import candidates_in
from gems_lang.analysis.validation.uncertainty import rivals
from gems_lang.errors import GemsError, did_you_mean
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.loading.load import experiment as load_experiment
from gems_lang.language.reading.parsing import Models
from gems_lang.plumbing.text import File
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.scoring.scores import Given, Score, score_each
from gems_lang.search.theories.ladder import MARGIN, ladder_of
from gems_lang.views.assessment.design import Design

Offer = Experiment | File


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
    leaders = [one.score.program for one in compared]
    candidates = {
        one.condition: one
        for label, new in _told_apart(offered)
        for one in candidates_in(leaders, new, label, own, MARGIN)
    }
    ranked = sorted(candidates.values(), key=lambda one: one.worth, reverse=True)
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


def _told_apart(offered: Iterable[tuple[str, Experiment]]) -> Iterator[tuple[str, Experiment]]:
    """Conditions are known by name, so different experiments with one label are numbered."""
    seen: Counter[str] = Counter()
    for label, experiment in dict.fromkeys(offered):
        seen[label] += 1
        yield f"{label} ({seen[label]})" if label and seen[label] > 1 else label, experiment


def _offered(offer: Offer, own: Experiment, allow_code: bool) -> Iterator[tuple[str, Experiment]]:
    """The experiments that an offer stands for, each with a label for its conditions."""
    if isinstance(offer, Experiment):
        setting = [offer.origin.setting] * (offer.origin.setting != "base")
        yield ", ".join([offer.name, *setting, *offer.origin.overrides]), offer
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
