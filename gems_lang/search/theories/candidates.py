"""The sketches worth pursuing. Only those that pass the screen, behave in a new way and show
promise are fitted in full."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import numpy as np

from gems_lang.experiments import effects
from gems_lang.machine.backends.backend import compiled
from gems_lang.machine.machine import Machine
from gems_lang.results import as_json
from gems_lang.scoring.evidence.paths import Paths, paths_of
from gems_lang.scoring.fitting.fit import Fitted, finished, quickest
from gems_lang.scoring.fitting.selection import Selection
from gems_lang.search.theories.ladder import delay_cost, standing
from gems_lang.search.theories.promise import Promise
from gems_lang.search.theories.screen import ROUNDING, Screen
from gems_lang.search.theories.vocabulary import Sketch

_PARENTS = 3
_FITS_A_ROUND = 8
_MOST_WEIGHED = 400
# How many nats behind the best a sketch may seem, or a fitted model be, and still be pursued.
_WORTH_FITTING = 6.0
_WORTH_PURSUING = 8.0


@dataclass
class _Candidate:
    """The smallest sketch of one behaviour. `standing` is set once it has been fitted."""

    sketch: Sketch
    promise: float
    standing: float | None = None
    expanded: bool = False

    def rank(self) -> tuple[float, float]:
        return np.inf if self.standing is None else self.standing, self.promise


class Candidates:
    """The sound sketches that make the fewest `errors`, and the `models` fitted from them.

    `proposed` counts the sketches that were offered, up to the `budget`.
    """

    def __init__(self, screen: Screen, budget: int | None) -> None:
        self.screen, self.budget, self.experiment = screen, budget, screen.words.experiment
        self.errors, self.proposed = 2.0, 0
        self.models: list[Fitted] = []
        self._by_behaviour: dict[int, _Candidate] = {}
        self._promise = Promise(self.experiment)
        self._machine = Machine(quickest(self.experiment), compiled())

    @property
    def do_the_task(self) -> bool:
        return self.errors <= ROUNDING

    @property
    def best_standing(self) -> float:
        return min(map(standing, self.models), default=np.inf)

    def offer(self, proposals: Iterable[Sketch]) -> None:
        """Keep those that make the fewest errors, are sound, and are the smallest of their kind."""
        sketches = list(islice(proposals, self.budget and max(0, self.budget - self.proposed)))
        self.proposed += len(sketches)
        sketches = sorted({s: 0 for s in sketches if len(s) <= self.screen.largest}, key=len)
        sketches = self.screen.hopeful(sketches, self.errors + ROUNDING)
        verdicts = self.screen(sketches, self.errors + ROUNDING)
        sound, room = np.flatnonzero(verdicts.sound), _MOST_WEIGHED
        for index in sound[np.argsort(verdicts.errors[sound].round(9), kind="stable")].tolist():
            sketch, verdict = sketches[index], verdicts[index]
            if verdict.errors > self.errors + ROUNDING or room <= 0:
                break
            known = self._by_behaviour.get(key := int(verdict.behaviour))
            if (known and len(known.sketch) <= len(sketch)) or self.screen.is_padded(sketch):
                continue
            if verdict.errors < self.errors - ROUNDING:
                self.errors, self._by_behaviour, self.models = float(verdict.errors), {}, []
            paths = self._paths(sketch, fallible=False)
            promise = self._promise(paths) + delay_cost(paths.program, self.experiment)
            self._by_behaviour[key] = _Candidate(sketch, promise)
            room -= 1 if self.do_the_task else 10

    def leaders(self) -> list[Sketch]:
        """The dozen best sketches."""
        ranked = sorted(self._by_behaviour.values(), key=_Candidate.rank)
        return [one.sketch for one in ranked[: 4 * _PARENTS]]

    def take_parents(self) -> list[Sketch]:
        """The best sketches, the smallest and the most promising, unless they were taken before."""
        everyone = list(self._by_behaviour.values())
        bar = self.best_standing + _WORTH_PURSUING
        best = [one for one in sorted(everyone, key=_Candidate.rank) if one.rank()[0] <= bar]
        smallest = sorted(everyone, key=lambda one: (len(one.sketch), one.rank()))[:1]
        promising = sorted(everyone, key=lambda one: one.promise)[:1]
        parents = []
        for one in (*best[:_PARENTS], *smallest, *promising):
            if not one.expanded:
                one.expanded = True
                parents.append(one.sketch)
        return parents

    def fit_promising(self) -> None:
        """Fit the smallest sketches, the most promising, and the best with each set of effects."""
        everyone = sorted(self._by_behaviour.values(), key=lambda one: one.promise)
        if not everyone:
            return
        least, leader = min(len(one.sketch) for one in everyone), min(everyone, key=_Candidate.rank)
        firsts = {self._effects(one.sketch): one for one in reversed(everyone)}
        largest = max(len(leader.sketch), len(everyone[0].sketch)) + 2
        # While a declared effect is not shown, any sketch may be the one that shows it.
        reach = _WORTH_FITTING if self._showing_all() else np.inf
        small = [one for one in everyone if len(one.sketch) <= largest]
        groups = (
            [one for one in everyone if len(one.sketch) == least],
            [one for one in everyone if one.promise <= leader.promise + reach],
            [one for one in small if firsts[self._effects(one.sketch)] is one],
        )
        for group in groups:
            for one in [one for one in group if one.standing is None][:_FITS_A_ROUND]:
                one.standing = self._fit(one.sketch)

    def _showing_all(self) -> list[Fitted]:
        """The models that show every declared effect."""
        return [one for one in self.models if one.shows == len(self.experiment.fitness.contrasts)]

    def _effects(self, sketch: Sketch) -> tuple[tuple[int, bool], ...]:
        operators = (self.screen.words.operators[row] for row in sketch)
        steps = (op for op in operators if op.effect != effects.SEQUENCE)
        return tuple(sorted((op.effect, bool(op.item_time)) for op in steps))

    def _fit(self, sketch: Sketch) -> float:
        """Fit a sketch, unless it loses to a smaller one even with every parameter free."""
        selection = Selection(self._paths(sketch, fallible=True), self.experiment)
        rivals = [one for one in self._showing_all() if one.size < len(sketch)]
        if selection.least_total > min(map(standing, rivals), default=np.inf) + _WORTH_PURSUING:
            return selection.least_total + 10 * _WORTH_PURSUING
        self.models.append(finished(selection.solve(), self.experiment))
        return standing(self.models[-1])

    def _paths(self, sketch: Sketch, *, fallible: bool) -> Paths:
        return paths_of(self.screen.words.program(sketch), self._machine, fallible=fallible)

    def save(self) -> list[Any]:
        kept = {key: asdict(one) for key, one in self._by_behaviour.items()}
        return [self.errors, self.proposed, as_json(self.models), kept]

    def restore(self, saved: list[Any]) -> None:
        self.errors, self.proposed, models, kept = saved
        self.models = [Fitted.from_json(one, self.experiment) for one in models]
        for key, one in kept.items():
            self._by_behaviour[int(key)] = _Candidate(**one | {"sketch": tuple(one["sketch"])})
