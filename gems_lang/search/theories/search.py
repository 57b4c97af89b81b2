"""One run of the search for theories, a round at a time, which can be saved and taken up again.

It first lists what a model can have gathered after each number of steps, until one decision does
the task. From then on it tries every move from the best models so far. Only sketches that pass the
screen, behave in a new way and show promise are fitted in full.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from itertools import islice
from random import Random
from time import perf_counter

import numpy as np

from gems_lang.experiments import effects
from gems_lang.experiments.model import Experiment
from gems_lang.machine.backends.backend import compiled
from gems_lang.machine.machine import Machine
from gems_lang.results import as_json
from gems_lang.scoring.evidence.fitting import Fitted, finished, quickest, usual_times
from gems_lang.scoring.evidence.paths import Paths, paths_of
from gems_lang.scoring.evidence.selection import Selection
from gems_lang.search.grammar.productions import search_space
from gems_lang.search.options import SearchOptions
from gems_lang.search.theories.ladder import delay_cost, standing
from gems_lang.search.theories.moves import GrammarMoves, Moves
from gems_lang.search.theories.promise import Promise
from gems_lang.search.theories.screen import ROUNDING, Screen
from gems_lang.search.theories.vocabulary import Sketch, Vocabulary

_LARGEST = 32
_DEEPEST_GROUNDWORK = 7
_MOST_OPENINGS = 2500
_PARTLY_RIGHT = 0.7
_MOST_PARTS = 16
_MOST_ROUNDS = 40
_PARENTS = 3
_STUMBLES = 8000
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


@dataclass
class _Progress:
    """All that the rest of a run depends on. `errors` are the fewest that any sound sketch makes.

    `openings` are the runs of steps to build on while there is groundwork to do, and `states` what
    all those so far end in. `parts` do a part of the task.
    `calm` counts the rounds of random moves that have found nothing.
    """

    rounds: int = 0
    evaluations: int = 0
    seconds: float = 0.0
    errors: float = 2.0
    calm: int = 0
    openings: list[list[Sketch]] = field(default_factory=lambda: [[]])
    parts: list[Sketch] = field(default_factory=list)
    states: list[int] = field(default_factory=list)
    candidates: dict[int, _Candidate] = field(default_factory=dict)


class TheorySearch:
    """Run number `run` of a seed. Call `step` until `done`, then take the `models`.

    It ends when moves find nothing better, or sooner if its budget is spent. With the `state` of
    another run of the same arguments, it goes on exactly as that one would.
    """

    def __init__(
        self,
        experiment: Experiment,
        options: SearchOptions,
        seed: int,
        run: int = 0,
        state: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.experiment, self.options, self._stream = experiment, options, f"{seed} {run}"
        space = search_space(experiment, options.start)
        own = [one.operator.name for one in space.productions if experiment.search.grammar]
        words = Vocabulary(experiment, [*own, *(n for one in options.start for n in one.names)])
        self._moves = GrammarMoves(words, space) if own else Moves(words)
        largest = max(
            [
                min(space.max_size, 4 * _LARGEST if own else _LARGEST),
                *(p.size for p in options.start),
            ]
        )
        self._screen, self._promise = Screen(self._moves, largest), Promise(experiment)
        self._machine = Machine(quickest(experiment), compiled())
        self._at = _Progress(openings=[] if own else [[]])
        self.models: list[Fitted] = []
        """Every model fitted so far."""
        if state is not None:
            self._restore(json.loads(state["theories"].tobytes()))

    @property
    def evaluations(self) -> int:
        """How many models have been proposed."""
        return self._at.evaluations

    @property
    def seconds(self) -> float:
        return self._at.seconds

    @property
    def rounds(self) -> int:
        return self._at.rounds

    @property
    def done(self) -> bool:
        patience = 12 if isinstance(self._moves, GrammarMoves) else 1
        rounds = _MOST_ROUNDS * patience
        return self._is_spent or self._at.calm >= patience or self._at.rounds >= rounds

    @property
    def progress(self) -> float:
        """A guess at the share of the work that is done."""
        return 1.0 if self.done else 1 - 0.85**self._at.rounds

    @property
    def _is_spent(self) -> bool:
        budget, seconds = self.options.budget or np.inf, self.options.seconds or np.inf
        return self.evaluations >= budget or self.seconds >= seconds

    def step(self) -> None:
        """Propose one round of sketches, and fit the most promising."""
        began, at = perf_counter(), self._at
        chance = Random(f"{self._stream} {at.rounds}")
        if not at.rounds:
            self._begin(chance)
        if at.openings:
            self._lay_groundwork()
        elif parents := self._parents():
            for parent in parents:
                parent.expanded = True
                self._offer(self._moves.neighbours(parent.sketch))
        else:
            before = self._best_standing()
            self._offer(self._stumbles(chance))
            self._fit_promising()
            at.calm = at.calm + 1 if self._best_standing() >= before else 0
        at.rounds += 1
        at.seconds += perf_counter() - began
        began = perf_counter()
        if self.done or not at.openings:
            self._fit_promising()
        at.seconds += perf_counter() - began

    def _begin(self, chance: Random) -> None:
        words, moves = self._moves.words, self._moves
        sketches = [words.sketch(one) for one in self.options.start]
        # A starting model must pass the screen like any other, and one move may mend it.
        sketches += [near for one in sketches for near in moves.neighbours(one)]
        if isinstance(moves, GrammarMoves):
            sketches += [
                moves.grown(moves.space.start, 2 + n % 5, chance) for n in range(_STUMBLES)
            ]
        self._offer(sketches)

    def _lay_groundwork(self) -> None:
        """Try each decision after each opening, then make the openings one step longer."""
        at, words = self._at, self._moves.words
        was_done = at.errors <= ROUNDING
        decided = [words.joined([*one, last]) for one in at.openings for last in words.decisions]
        self._offer(decided)
        if at.errors > ROUNDING:
            self._join(decided)
        longer = [[*one, step] for one in at.openings for step in words.gathering]
        longer = [one for one in longer if len(words.joined(one)) < self._screen.largest]
        at.openings, known = [], set(at.states)
        if was_done or at.rounds >= _DEEPEST_GROUNDWORK or not longer:
            at.states = []
            return
        verdicts = self._screen([words.joined(one) for one in longer])
        for opening, state in zip(longer, verdicts.state.tolist(), strict=True):
            if state not in known and len(at.openings) < _MOST_OPENINGS:
                known.add(state)
                at.states.append(state)
                at.openings.append(opening)

    def _join(self, sketches: list[Sketch]) -> None:
        """Where no one decision does the task, let a test choose between two that do a part."""
        at, largest = self._at, self._screen.largest
        sketches = sorted((one for one in sketches if len(one) <= largest), key=len)
        verdicts = self._screen([*at.parts, *sketches], _PARTLY_RIGHT)
        known = set(verdicts.answers[: len(at.parts)].tolist())
        for sketch, verdict in zip(sketches, verdicts[len(at.parts) :], strict=True):
            is_new = verdict.errors <= _PARTLY_RIGHT and verdict.answers not in known
            if is_new and len(at.parts) < _MOST_PARTS and self._looks(sketch) and verdict.sound:
                known.add(verdict.answers)
                self._offer(new for one in at.parts for new in self._moves.joins(one, sketch))
                at.parts.append(sketch)

    def _looks(self, sketch: Sketch) -> bool:
        return any((row,) in self._moves.words.looks for row in sketch)

    def _stumbles(self, chance: Random) -> Iterable[Sketch]:
        """Two random moves at once, which can cross a valley that one cannot."""
        known = sorted(self._at.candidates.values(), key=self._order)[: 4 * _PARENTS]
        moves = self._moves
        count = _STUMBLES // 4 if isinstance(moves, GrammarMoves) else _STUMBLES
        for _ in range(count if known else 0):
            sketch = moves.stumble(chance.choice(known).sketch, chance)
            yield moves.stumble(sketch, chance) if chance.random() < 0.7 else sketch

    def _offer(self, proposals: Iterable[Sketch]) -> None:
        """Keep those that make the fewest errors, are sound, and are the smallest of their kind."""
        at, budget = self._at, self.options.budget
        sketches = list(islice(proposals, budget and max(0, budget - at.evaluations)))
        at.evaluations += len(sketches)
        sketches = sorted({s: 0 for s in sketches if len(s) <= self._screen.largest}, key=len)
        verdicts = self._screen(sketches, at.errors + ROUNDING)
        sound, room = np.flatnonzero(verdicts.sound), _MOST_WEIGHED
        for index in sound[np.argsort(verdicts.errors[sound].round(9), kind="stable")].tolist():
            sketch, verdict = sketches[index], verdicts[index]
            if verdict.errors > at.errors + ROUNDING or room <= 0:
                break
            known = at.candidates.get(key := int(verdict.behaviour))
            if (known and len(known.sketch) <= len(sketch)) or self._screen.is_padded(sketch):
                continue
            if verdict.errors < at.errors - ROUNDING:
                at.errors, at.candidates, at.calm, self.models = float(verdict.errors), {}, 0, []
            paths = self._paths(sketch, fallible=False)
            promise = self._promise(paths) + delay_cost(paths.program, self.experiment)
            at.candidates[key] = _Candidate(sketch, promise)
            room -= 1 if at.errors <= ROUNDING else 10

    def _paths(self, sketch: Sketch, *, fallible: bool) -> Paths:
        return paths_of(self._moves.words.program(sketch), self._machine, fallible=fallible)

    def _best_standing(self) -> float:
        return min(map(standing, self.models), default=np.inf)

    @staticmethod
    def _order(one: _Candidate) -> tuple[float, float]:
        return np.inf if one.standing is None else one.standing, one.promise

    def _parents(self) -> list[_Candidate]:
        """The best models, and the smallest, if their moves have not been tried."""
        if isinstance(self._moves, GrammarMoves):
            return []
        everyone = list(self._at.candidates.values())
        bar = self._best_standing() + _WORTH_PURSUING
        best = [one for one in sorted(everyone, key=self._order) if self._order(one)[0] <= bar]
        smallest = sorted(everyone, key=lambda one: (len(one.sketch), self._order(one)))[:1]
        shown = sorted(everyone, key=lambda one: one.promise)[:1]
        wanted = {id(one): one for one in (*best[:_PARENTS], *smallest, *shown)}
        return [one for one in wanted.values() if not one.expanded]

    def _fit_promising(self) -> None:
        """Fit the smallest sketches, the most promising, and the best with each set of effects."""
        everyone = sorted(self._at.candidates.values(), key=lambda one: one.promise)
        if not everyone:
            return
        least, leader = min(len(one.sketch) for one in everyone), min(everyone, key=self._order)
        firsts = {self._effects(one.sketch): one for one in reversed(everyone)}
        largest = max(len(leader.sketch), len(everyone[0].sketch)) + 2
        # While a declared effect is not shown, any sketch may be the one that shows it.
        wanted = len(self.experiment.fitness.contrasts)
        reach = _WORTH_FITTING if any(one.shows == wanted for one in self.models) else np.inf
        groups = (
            [one for one in everyone if len(one.sketch) == least],
            [one for one in everyone if one.promise <= leader.promise + reach],
            [
                one
                for one in everyone
                if len(one.sketch) <= largest and firsts[self._effects(one.sketch)] is one
            ],
        )
        for group in groups:
            for one in [one for one in group if one.standing is None][:_FITS_A_ROUND]:
                one.standing = self._fit(one.sketch)

    def _effects(self, sketch: Sketch) -> tuple[tuple[int, bool], ...]:
        operators = (self._moves.words.operators[row] for row in sketch)
        kinds = [
            (op.effect, bool(op.item_time)) for op in operators if op.effect != effects.SEQUENCE
        ]
        return tuple(sorted(kinds))

    def _fit(self, sketch: Sketch) -> float:
        """Fit a sketch, unless it loses to a smaller one even with every parameter free."""
        paths = self._paths(sketch, fallible=True)
        selection = Selection(paths, self.experiment, usual_times(self.experiment))
        wanted = len(self.experiment.fitness.contrasts)
        rivals = [one for one in self.models if one.size < len(sketch) and one.shows == wanted]
        if selection.least_total > min(map(standing, rivals), default=np.inf) + _WORTH_PURSUING:
            return selection.least_total + 10 * _WORTH_PURSUING
        self.models.append(finished(selection.solve(), self.experiment))
        return standing(self.models[-1])

    def state(self) -> dict[str, np.ndarray]:
        """The run as plain arrays."""
        record = asdict(self._at) | {"models": as_json(self.models)}
        return {"theories": np.frombuffer(json.dumps(record).encode(), np.uint8)}

    def _restore(self, record: dict) -> None:
        self.models = [Fitted.from_json(one, self.experiment) for one in record.pop("models")]
        record["openings"] = [list(map(tuple, one)) for one in record["openings"]]
        record["parts"] = list(map(tuple, record["parts"]))
        record["candidates"] = {
            int(key): _Candidate(**one | {"sketch": tuple(one["sketch"])})
            for key, one in record["candidates"].items()
        }
        self._at = _Progress(**record)
