"""The search's first rounds. They list what a model can have gathered after each number of steps,
until one decision does the task."""

from __future__ import annotations

from typing import Any

from gems_lang.search.theories.candidates import Candidates
from gems_lang.search.theories.vocabulary import Sketch

_DEEPEST = 7
_MOST_OPENINGS = 2500
_PARTLY_RIGHT = 0.7
_MOST_PARTS = 16


class Groundwork:
    """`openings` are the runs of steps to build on next. With none left, the groundwork is done."""

    def __init__(self, candidates: Candidates, is_needed: bool) -> None:
        self.candidates, self.screen = candidates, candidates.screen
        self.openings: list[list[Sketch]] = [[]] if is_needed else []
        # What all the openings so far end in, and the sketches that do a part of the task.
        self._states: set[int] = set()
        self._parts: list[Sketch] = []

    def advance(self) -> None:
        """Try each decision after each opening, then make the openings one step longer."""
        words, openings = self.screen.words, self.openings
        is_last = self.candidates.do_the_task or len(openings[0]) >= _DEEPEST
        decided = [words.joined([*one, last]) for one in openings for last in words.decisions]
        self.candidates.offer(decided)
        if not self.candidates.do_the_task:
            self._join(decided)
        longer = [[*one, step] for one in openings for step in words.gathering]
        longer = [one for one in longer if len(words.joined(one)) < self.screen.largest]
        self.openings = []
        if is_last or not longer:
            self._states.clear()
            return
        verdicts = self.screen([words.joined(one) for one in longer])
        for opening, state in zip(longer, verdicts.state.tolist(), strict=True):
            if state not in self._states and len(self.openings) < _MOST_OPENINGS:
                self._states.add(state)
                self.openings.append(opening)

    def _join(self, sketches: list[Sketch]) -> None:
        """Where no one decision does the task, let a test choose between two that do a part."""
        parts, moves = self._parts, self.screen.moves
        sketches = sorted((one for one in sketches if len(one) <= self.screen.largest), key=len)
        verdicts = self.screen([*parts, *sketches], _PARTLY_RIGHT)
        known = set(verdicts.answers[: len(parts)].tolist())
        for sketch, verdict in zip(sketches, verdicts[len(parts) :], strict=True):
            is_new = verdict.errors <= _PARTLY_RIGHT and verdict.answers not in known
            if is_new and len(parts) < _MOST_PARTS and self._looks(sketch) and verdict.sound:
                known.add(verdict.answers)
                self.candidates.offer(new for one in parts for new in moves.joins(one, sketch))
                parts.append(sketch)

    def _looks(self, sketch: Sketch) -> bool:
        return any((row,) in self.screen.words.looks for row in sketch)

    def save(self) -> list[Any]:
        return [self.openings, sorted(self._states), self._parts]

    def restore(self, saved: list[Any]) -> None:
        openings, states, parts = saved
        self.openings = [list(map(tuple, one)) for one in openings]
        self._states, self._parts = set(states), list(map(tuple, parts))
