"""People whose accuracy, and trials whose times, put them outside the analysis."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from gems_lang.experiments.keys import Mistake, listing, toml
from gems_lang.experiments.people.figures import FASTEST_PLAUSIBLE_MS
from gems_lang.experiments.people.options import KEY, DataOptions
from gems_lang.experiments.people.reading.selecting import RowSieve
from gems_lang.experiments.people.records import UNKNOWN, HumanTrials
from gems_lang.plumbing.arrays import Mask

_FAR_BELOW = 0.6
# One of many people is more easily unlucky than all of them together.
_ERRORS_FOR_ALL, _ERRORS_FOR_ONE = 1.9, 4
_ROUNDING = 1e-9


def without(trials: HumanTrials, unwanted: Mask, reason: str, sieve: RowSieve) -> HumanTrials:
    """The other trials. The sieve counts those that go."""
    sieve.count(unwanted, reason)
    return trials.select(~unwanted) if unwanted.any() else trials


def accurate(trials: HumanTrials, sieve: RowSieve, options: DataOptions) -> HumanTrials:
    """The trials of the people who reach `min_accuracy`."""
    if least := options.min_accuracy:
        right, scored = (np.bincount(trials.person, trials.correct >= low) for low in (1, 0))
        poor = (right < least * scored - _ROUNDING)[trials.person]
        trials = without(trials, poor, f"of participants below {least:.0%}", sieve)
    if least != 0:
        _check_accuracy(trials, options)
    return trials


def _check_accuracy(trials: HumanTrials, options: DataOptions) -> None:
    """People who try are not far below chance, so such scores have been misread."""
    chance = 1 / max(2, len(trials.responses))
    answered = ~np.isnan(trials.time) if options.response_time else trials.response != 0
    counted = (trials.correct != UNKNOWN) & (answered | (trials.correct == 1))
    right, count = (np.bincount(trials.person, rows) for rows in (trials.correct == 1, counted))

    def is_far_below(right: np.ndarray, count: np.ndarray, errors: float) -> Mask:
        lucky = chance * count
        return right < np.minimum(
            _FAR_BELOW * lucky, lucky - errors * (lucky * (1 - chance)) ** 0.5
        )

    hatch = "If that accuracy is right, add min_accuracy = 0."
    if is_far_below(right.sum(), count.sum(), _ERRORS_FOR_ALL):
        advice = (
            f"Say what {options.correct} means, as in: codes = {{ correct = 0, wrong = 1 }}"
            if options.correct
            else "Say which cells stand for each response, with keys"
        )
        raise Mistake(
            f"only {right.sum() / count.sum():.0%} of responses are correct, where guessing gives "
            f"{chance:.0%}. {advice}. {hatch}",
            (*KEY, "correct" if options.correct else "correct_response"),
        )
    swapped = np.flatnonzero(is_far_below(right, count, _ERRORS_FOR_ONE))
    if odd := [trials.labels[one] for one in swapped]:
        raise Mistake(
            f"accuracy is far below chance for {listing(odd)}, as if their keys were swapped. "
            f"Correct their scores, or add exclude = {toml(odd)}. {hatch}",
            KEY,
        )


def trimmed(trials: HumanTrials, sieve: RowSieve, options: DataOptions) -> HumanTrials:
    """The trials that `trim` and `trim_sd` leave. One without a time always stays."""
    if options.trim is not None:
        low, high = map(float, options.trim)
        if low >= high or high < FASTEST_PLAUSIBLE_MS:
            raise Mistake("give the shortest and longest time in ms: [150, 3000]", (*KEY, "trim"))
        outside = (trials.time < low) | (trials.time > high)
        trials = without(trials, outside, f"outside {low:g} to {high:g} ms", sieve)
        trials = replace(trials, kept=(low, high))
    if limit := options.trim_sd:
        timed, time = ~np.isnan(trials.time), np.nan_to_num(trials.time)
        cell = trials.person * len(trials.conditions) + trials.condition
        count = np.bincount(cell, timed)[cell]
        off = (time - np.bincount(cell, time)[cell] / np.maximum(count, 1)) * timed
        far = off**2 * (count - 1) > limit**2 * np.bincount(cell, off**2)[cell] + _ROUNDING
        trials = without(trials, far, f"over {limit:g} SD from their cell's mean", sieve)
    return trials
