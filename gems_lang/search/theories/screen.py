"""The screen: which sketches do the task, with every step earning its place."""

from __future__ import annotations

import itertools
import zlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Experiment, Time, Trial
from gems_lang.machine.backends.backend import compiled
from gems_lang.machine.kernels.layout import Event, Log
from gems_lang.machine.machine import Machine
from gems_lang.scoring.evidence.mirrors import mirror_groups
from gems_lang.scoring.fitting.fit import quickest
from gems_lang.search.theories.moves import Moves
from gems_lang.search.theories.screen_kernels import Sieve, Verdict, screen
from gems_lang.search.theories.vocabulary import Sketch

ROUNDING = 1e-9

_LEEWAY = 0.02
# A display is a toss-up unless one response is right on this share of its trials.
_SETTLED = 0.6
_EVENTS_AN_ITEM = 12
_SAMPLED = 8
_WORTH_SAMPLING = 3
_TIMED = {*effects.SCANS, effects.SEARCH, effects.FOR_EACH, effects.REPEAT_UNTIL}


class Screen:
    """Runs sketches on the noise-free trials, with every step at its quickest.

    With a `sample` of those trials, it runs only these, and does not compare mirror images.
    """

    def __init__(self, moves: Moves, largest: int, sample: Sequence[int] | None = None) -> None:
        self.moves, self.words, self.largest = moves, moves.words, largest
        experiment, backend = self.words.experiment, compiled()
        kept = [at for at, trial in enumerate(experiment.trials) if not trial.noise]
        trials = tuple(experiment.trials[at] for at in kept)
        weights = _weights(replace(experiment, trials=trials))
        mirrors: Any = np.searchsorted(kept, mirror_groups(experiment)[kept])
        self._sampled = None
        if sample is not None:
            trials, weights = tuple(trials[at] for at in sample), [weights[at] for at in sample]
            mirrors = range(len(trials))
        elif _WORTH_SAMPLING * len(few := _few_of_each(trials)) < len(trials):
            self._sampled = Screen(moves, largest, few)
        self._machine = machine = Machine(replace(quickest(experiment), trials=trials), backend)
        machine.add_operators(self.words.operators)
        machine.reserve(largest)
        self._sieve = Sieve(
            weights=backend.floats(weights),
            mirrors=backend.integers(mirrors),
            times=backend.zeros(len(trials)),
            own=backend.integers(_token(op.time, experiment) for op in self.words.operators),
            each=backend.integers(
                0
                if op.effect in effects.RACES
                else _token(op.item_time or op.effect == effects.CUSTOM, experiment)
                for op in self.words.operators
            ),
            flags=backend.zeros(largest),
            acted=backend.zeros(largest),
        )
        room = sum(2 * largest + _EVENTS_AN_ITEM * sum(map(len, one.shown)) for one in trials)
        self._log = Log(backend.blanks(Event, room), backend.zeros(0), backend.zeros(1))

    def __call__(self, sketches: Sequence[Sketch], allowance: float = np.inf) -> np.recarray:
        """A `Verdict` for each sketch, none of which has more than `largest` nodes."""
        machine, backend = self._machine, self._machine.backend
        cells = backend.cells(itertools.chain.from_iterable(sketches))
        bounds = backend.integers(itertools.accumulate(map(len, sketches), initial=0))
        verdicts = backend.blanks(Verdict, len(sketches))
        room = (self._sieve, machine.ops, machine.tables, machine.scratch, self._log)
        backend.call(screen, cells, bounds, min(2.0, allowance), verdicts, *room, machine.callback)
        return verdicts.view(np.recarray)

    def hopeful(self, sketches: list[Sketch], allowance: float) -> list[Sketch]:
        """Where there are very many trials, the sketches that are sound on a few of each kind."""
        if self._sampled is None:
            return sketches
        return list(itertools.compress(sketches, self._sampled(sketches, allowance).sound))

    def is_padded(self, sketch: Sketch) -> bool:
        """Whether some steps could go with no answer changed, and so only supply time.

        Those that own up to it may stay: a delay, a threshold, and a response or a look made in
        advance, with the steps that feed them. A scan or a loop may not stay for any of those.
        """
        doubtful, timed = [], []
        for shorter, removed in self.moves.removals(sketch):
            is_branch = self.words.effect(removed) == effects.BRANCH
            test = self.moves.children(removed)[0] if is_branch else ()
            is_timed = any(self.words.operators[row].effect in _TIMED for row in test)
            if is_timed or not any(map(self._owns_up, removed)):
                doubtful.append(shorter)
                timed.append(is_timed)
        verdicts = self([sketch, *doubtful])
        # Without a step that fed it, a confessed one is left idle, which is not sound.
        needless = verdicts.sound[1:].astype(bool) | np.array(timed, bool)
        return bool((needless & (verdicts.answers[1:] == verdicts.answers[0])).any())

    def _owns_up(self, row: int) -> bool:
        op = self.words.operators[row]
        if op.effect == effects.WAIT:
            return bool(op.time)
        writes = effects.EFFECTS[op.effect].writes
        ahead = (effects.WRITES_RESPONSE, effects.WRITES_THRESHOLD)
        return writes in ahead or op.effect == effects.LOOK_THERE


def _few_of_each(trials: Sequence[Trial]) -> list[int]:
    """A few trials of each condition and right response, evenly spread."""
    kinds = defaultdict(list)
    for at, trial in enumerate(trials):
        kinds[trial.condition, trial.correct].append(at)
    spread = np.linspace(0, 1, _SAMPLED)
    return sorted({own[round(x * (len(own) - 1))] for own in kinds.values() for x in spread})


def _token(time: Time, experiment: Experiment) -> int:
    """An arbitrary number for a time, by which hashes tell it from the others."""
    is_nothing = not time or (
        (time in experiment.fixed or time == "syntax") and not experiment.milliseconds(time)
    )
    return 0 if is_nothing else zlib.crc32(str(time).encode())


def tolerated_errors(experiment: Experiment) -> float:
    """The most of the task that a theory may get wrong when nothing fails: what people do, or
    what the displays leave open."""
    answers = _answers(experiment, [one.shown for one in experiment.trials], _weights(experiment))
    left_open = sum(sum(own.values()) - max(own.values()) for own in answers.values())
    people = [1 - a for one in experiment.conditions if (a := one.human.accuracy) is not None]
    return max(left_open, float(np.mean(people or 0))) + _LEEWAY


def _weights(experiment: Experiment) -> list[float]:
    """Each trial's part of the task. A display that is a toss-up has none."""
    shares = [experiment.share(trial) / len(experiment.conditions) for trial in experiment.trials]
    displays = [(trial.condition, trial.shown) for trial in experiment.trials]
    answers = _answers(experiment, displays, shares)
    return [
        share * (max(answers[one].values()) > _SETTLED * sum(answers[one].values()))
        for share, one in zip(shares, displays, strict=True)
    ]


def _answers(
    experiment: Experiment, groups: Sequence[Hashable], weights: Sequence[float]
) -> dict[Hashable, dict[int, float]]:
    """For each group of trials, the weight of those on which each response is right."""
    answers: dict[Hashable, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for trial, group, weight in zip(experiment.trials, groups, weights, strict=True):
        answers[group][trial.correct] += weight
    return answers
