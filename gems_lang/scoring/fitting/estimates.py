"""A solution's parameters as estimates: in words, with intervals that allow for people."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from gems_lang.experiments import effects
from gems_lang.scoring.evidence.likelihood import FEWEST_PEOPLE, LEVEL, Likelihood, TrialLikelihood
from gems_lang.scoring.evidence.paths import FAILURES, Paths
from gems_lang.scoring.evidence.prediction import batch_of
from gems_lang.scoring.evidence.spread import PEOPLE_SHARE, placed
from gems_lang.scoring.fitting.parameters import BASE_TIME, PACE, Parameter
from gems_lang.scoring.fitting.selection import Solution

_MOST_BETWEEN = 0.99
_MEANINGS = {
    BASE_TIME: "what every trial takes, whatever is shown",
    PACE: "the steps' times, as a multiple of their usual ones",
    "switch": "changing a prepared response",
    "priming": "saved when the response is already prepared",
    "shift": "moving attention to another place",
    "threshold": "the evidence that a response needs",
    "threshold-2": "the evidence that a response needs, under threshold 2",
    "threshold-3": "the evidence that a response needs, under threshold 3",
    "drift": "the evidence that each response gains a second, whatever is shown",
    "sensitivity": "the further evidence a second, for each unit of the stimulus",
    "compression": "the power to which the stimulus is raised",
    "criterion": "the value at which neither response is favoured",
    "spread": "the width of the spread of times, as a share of the time",
    "slow-tail": "the length of the slow tail, as a share of the time",
    "fast-tail": "the length of the fast tail, as a share of the time",
    "spread-growth": "the power of the time by which those shares grow",
    "floor": "the time above which responses spread; below 0, the spread is more even",
    PEOPLE_SHARE: "the part of the spread's variance that lies between people",
    "slip": "a motor slip: doing something other than what is prepared",
    "early-stop": "answering with what is prepared so far, before each step",
    "guess": "guessing before any response is prepared, before each step",
    "give-up": "giving up the search, at each item",
    "fade-time": "losing what was stored, for each second that it is held",
    "fade-load": "misjudging memory, for each item that is held",
    "interference": "losing what was stored, for each stimulus that appears while it is held",
    "forgetting": "losing what was stored",
    "wrong-test": "a test giving the wrong result",
    "missed-look": "a look taking nothing in",
    "missed-store": "an item not being stored",
}


@dataclass(frozen=True)
class Estimate:
    """A fitted number and its 95% interval. `unit` is "ms", "odds", "chance" or empty.

    Where the data determine only a sum of times, `sum_of` spells that sum out.
    """

    name: str
    value: float
    low: float
    high: float
    unit: str
    meaning: str
    sum_of: str = ""


def estimates_of(solution: Solution, likelihood: Likelihood) -> tuple[Estimate, ...]:
    """The free parameters. An interval is the wider of two: from the trials as if independent,
    and from how far each person's own trials pull the estimate."""
    point, parameters = solution.point, solution.parameters
    covariance = point.covariance
    reach = stdtrit(np.inf, (1 + LEVEL) / 2) * np.sqrt(np.diag(covariance))
    if (
        isinstance(likelihood, TrialLikelihood)
        and (people := likelihood.by_person.shape[0]) >= FEWEST_PEOPLE
    ):
        pulls = likelihood.by_person @ (point.slopes / point.features).T @ covariance
        squares = (pulls - pulls.mean(axis=0)) ** 2 + 1e-60
        # A fit leans towards each person, and where a few pull hardest, they count as fewer people.
        errors = np.sqrt(squares.sum(axis=0) * (people / (people - 1)) ** 3)
        freedom = np.minimum(people, 3 * squares.sum(axis=0) ** 2 / (squares**2).sum(axis=0)) - 1
        reach = np.maximum(reach, stdtrit(freedom, (1 + LEVEL) / 2) * errors)
    ends = np.tile(point.at, (3, 1))
    ends[:, point.free] += np.outer([0, -1, 1], reach)
    bounds = (parameters.coordinates("lowest"), parameters.coordinates("highest"))
    numbers = parameters.numbers(np.clip(ends, *bounds)).T.tolist()
    found, delays = [], 0
    for one, free, three in zip(parameters.table, point.free, numbers, strict=True):
        if not free:
            continue
        terms = parameters.base_terms() if one.name == BASE_TIME else one.terms
        if one.name.startswith("wait-") and one.name not in parameters.paths.experiment.timings:
            delays += 1
            name = "delay" if delays == 1 else f"delay-{delays}"
            found.append(Estimate(name, *three, "ms", "an unexplained delay"))  # type: ignore[call-arg]
        else:
            words = (_unit(one), _meaning(one, parameters.paths), _sum(terms))
            found.append(Estimate(one.name, *three, *words))  # type: ignore[call-arg]
    return (*found, *_people_share(solution, likelihood))


def _unit(one: Parameter) -> str:
    if one.shares or one.name in (BASE_TIME, "floor"):
        return "ms"
    return "odds" if one.name in FAILURES.values() else "chance" * one.name.startswith("noise.")


def _meaning(one: Parameter, paths: Paths) -> str:
    if one.name in _MEANINGS:
        return _MEANINGS[one.name]
    if one.name.startswith("noise."):
        return f"the rate of the noise called {one.name.split('.')[1]}"
    program, names = paths.program, dict(one.terms)
    for position, op in enumerate(paths.operators):
        inside = paths.operators[position : position + program.spans[position]]
        is_loop = op.effect in (effects.SEARCH, effects.FOR_EACH)
        if op.item_time in names or (is_loop and any(step.time in names for step in inside[1:])):
            return "each item that is " + ("looked at" if is_loop else "compared")
    return f"each {one.name} step"


def _sum(terms: tuple[tuple[str, float], ...]) -> str:
    parts = [name if count == 1 else f"{count:g} × {name}" for name, count in terms]
    return " + ".join(parts) if len(parts) > 1 else ""


def _people_share(solution: Solution, likelihood: Likelihood) -> list[Estimate]:
    if not (isinstance(likelihood, TrialLikelihood) and likelihood.between_people[1]):
        return []
    between, ms = likelihood.between_people, np.array([[np.nanmedian(likelihood.people.time)]])
    floor, _, width = placed(ms, batch_of(solution.values))
    normal = (width * (1 - floor / ms)).item() * solution.values["spread"]
    shares = np.clip(between / normal**2, 0, _MOST_BETWEEN)
    value, low, high = shares.tolist()
    return [Estimate(PEOPLE_SHARE, value, low, high, "", _MEANINGS[PEOPLE_SHARE])]
