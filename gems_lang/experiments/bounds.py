"""Bounds on operator times and noise rates, as users type them: 30%, input=80:120, stm=20%."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from gems_lang.errors import GemsError
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.keys import choose
from gems_lang.experiments.limits import LONGEST_TIME

Bounds = str | Iterable[str | tuple[str, float, float]] | Mapping[str, Any]
"""Texts, (name, lowest, highest) triples, or a mapping: {"input": (80, 120), "stm": "20%"}."""

TimeBounds = tuple[tuple[str, int, int], ...]

_NUMBER = r"(\d{1,20}(?:\.\d{0,30})?(?:e-?\d{1,2})?|\.\d{1,30})"
_PERCENT = re.compile(rf"(?:±|\+/?-)?\s*{_NUMBER}\s*%")
_SPAN = re.compile(rf"{_NUMBER}\s*(?:ms)?\s*(?:(?::|\.\.|-|–)\s*{_NUMBER}\s*(?:ms)?)?")
_FORMS = "Write 30% for all times, or NAME=LOW:HIGH or NAME=20% for one, as in input=80:120."


@dataclass(frozen=True)
class RateBounds:
    """A noise rate by its override key, with its bounds."""

    key: str
    lowest: float
    highest: float


def parse_bounds(texts: Bounds, experiment: Experiment) -> TimeBounds:
    """(timing, lowest, highest) in whole ms, for each bounded time in the experiment's order.

    A bare percentage bounds every time that it can move, but for those with bounds of their own.
    """
    times, rates = parse_fit_bounds(texts, experiment)
    if rates:
        raise GemsError(f"{rates[0].key} is a noise rate, and only times can vary here. {_FORMS}")
    return times


def parse_fit_bounds(
    texts: Bounds, experiment: Experiment
) -> tuple[TimeBounds, tuple[RateBounds, ...]]:
    """Bounds on times, and on noise rates such as noise.NAME.probability=0:0.2."""
    given: dict[str, str] = {}
    for name, span in _entries(texts):
        key = _key(name, experiment)
        if given.setdefault(key, span) != span:
            raise GemsError(f"there are two bounds for {key or 'all times'}. Remove one.")
    times = []
    for name, ms in experiment.timings.items():
        if name in given or "" in given:
            lowest, highest = _time_span(name, given.get(name) or given[""], ms)
            if name in given or lowest < highest:
                times.append((name, lowest, highest))
    known = experiment.rates
    rates = tuple(_rate_span(key, span, known[key]) for key, span in given.items() if key in known)
    if not (times or rates):
        raise GemsError(f"these bounds leave no time free to vary. {_FORMS}")
    return tuple(times), rates


def bound_texts(bounds: Bounds) -> list[str]:
    """Bounds in any form, as the command line takes them."""
    return [f"{name}={span}" if name else span for name, span in _entries(bounds)]


def _entries(texts: Bounds) -> Iterator[tuple[str, str]]:
    """Each bound's name, which is empty for all times, and its span as text."""
    if isinstance(texts, Mapping):
        texts = [f"{name}={_span_text(span)}" for name, span in texts.items()]
    for text in texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]:
        if isinstance(text, tuple | list) and text:
            yield str(text[0]), _span_text(text[1:])
            continue
        for part in filter(None, map(str.strip, str(text).split(","))):
            name, _, span = (word.strip() for word in part.rpartition("="))
            if not (span and (name or _PERCENT.fullmatch(span))):
                raise GemsError(f"cannot read the bound {part!r}. {_FORMS}")
            yield name, span


def _span_text(span: object) -> str:
    return ":".join(map(str, span)) if isinstance(span, tuple | list) else str(span)


def _key(name: str, experiment: Experiment) -> str:
    if name.lower().startswith("noise."):
        return choose(name, experiment.rates, "noise rate")
    return name and choose(re.sub(r"(?i)^timings\.", "", name), experiment.timings, "timing")


def _ends(name: str, span: str, value: float, most: int) -> tuple[Fraction, Fraction]:
    if match := _PERCENT.fullmatch(span):
        centre = Fraction(str(value))
        reach = centre * Fraction(match[1]) / 100
        return max(Fraction(0), centre - reach), min(Fraction(most), centre + reach)
    if not (match := _SPAN.fullmatch(span.replace("..", ":"))):
        raise GemsError(f"cannot read the bound {name}={span}. No end may be negative. {_FORMS}")
    lowest, highest = Fraction(match[1]), Fraction(match[2] or match[1])
    if lowest > highest:
        raise GemsError(f"in {name}={span} the lower end comes first: {match[2]}:{match[1]}.")
    if highest > most:
        raise GemsError(f"in {name}={span} the upper end may be at most {most:,}.")
    return lowest, highest


def _time_span(name: str, span: str, ms: int) -> tuple[int, int]:
    lowest, highest = _ends(name, span, ms, LONGEST_TIME)
    if not span.endswith("%") and (lowest.denominator > 1 or highest.denominator > 1):
        raise GemsError(f"in {name}={span} the ends must be whole numbers of ms.")
    return math.ceil(lowest), math.floor(highest)


def _rate_span(key: str, span: str, value: float) -> RateBounds:
    return RateBounds(key, *map(float, _ends(key, span, value, 1)))
