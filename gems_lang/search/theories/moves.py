"""The sketches that lie one move from another."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

from gems_lang.experiments import effects
from gems_lang.search.grammar.productions import Production, Space
from gems_lang.search.theories.vocabulary import Phrase, Sketch, Vocabulary

_DEEPEST_GROWTH = 3


class StepList(NamedTuple):
    """A run of steps in a sketch: the whole of it, a branch, or a loop's body."""

    steps: list[Sketch]
    rebuilt: Callable[[Sequence[Sketch]], Sketch]
    is_branch: bool

    def spliced(self, start: int, stop: int, new: Sequence[Sketch]) -> Sketch:
        return self.rebuilt([*self.steps[:start], *new, *self.steps[stop:]])


class Moves:
    """A move inserts, removes, replaces or shifts a phrase, or makes a step depend on a test."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.words = vocabulary

    def children(self, sketch: Sketch) -> list[Sketch]:
        found, start, wanted = [], 1, 1
        for at in range(1, len(sketch)):
            wanted += self.words.arities[sketch[at]] - 1
            if not wanted:
                found.append(sketch[start : at + 1])
                start, wanted = at + 1, 1
        return found

    def steps(self, sketch: Sketch) -> list[Sketch]:
        if self.words.effect(sketch) == effects.SEQUENCE:
            return self.children(sketch)
        return [] if sketch == self.words.nothing else [sketch]

    def places(self, sketch: Sketch) -> Iterator[StepList]:
        return (self._place(sketch, *bounds) for bounds in self._bounds(sketch))

    def _place(self, sketch: Sketch, start: int, stop: int, is_branch: bool) -> StepList:
        before, after, steps = sketch[:start], sketch[stop:], self.steps(sketch[start:stop])
        return StepList(steps, lambda new: before + self.words.joined(new) + after, is_branch)

    def _bounds(self, sketch: Sketch) -> list[tuple[int, int, bool]]:
        """Where each run of steps lies, in order, and whether it is a branch. No test holds one."""
        operators = self.words.operators
        # For each subtree that has no parent yet: its start, its stop, and the runs inside it.
        built: list[tuple[int, int, list[tuple[int, int, bool]]]] = []
        for at in range(len(sketch) - 1, -1, -1):
            op, stop, inside = operators[sketch[at]], at + 1, []
            is_if = op.effect == effects.BRANCH
            for index in range(op.arity):
                start, stop, inner = built.pop()
                if op.effect == effects.SEQUENCE != operators[sketch[start]].effect:
                    inside += inner
                elif index or not is_if:
                    inside += [(start, stop, is_if), *inner]
            built.append((at, stop, inside))
        return [(0, len(sketch), False), *built[0][2]]

    @cached_property
    def _leads(self) -> list[Phrase]:
        """What can bring a step its item: nothing, a source, or a wait and then a look."""
        words = self.words
        return [(), *zip(words.sources), *itertools.product(words.arrivals, words.looks)]

    @cached_property
    def phrases(self) -> list[Phrase]:
        words = self.words
        pairs = [*itertools.permutations(words.thresholds, 2)]
        for step in words.delays + words.responses[:2] * (len(words.responses) < 3):
            pairs += [(step, words.nothing), (words.nothing, step)]
        forks = words.branchings(pairs)
        alone = words.gathering + words.responses + words.preparations + words.delays
        led = [(*lead, step) for lead in self._leads for step in words.uses + forks]
        compared = [
            (one, store, other, store, fork)
            for one, other in itertools.combinations(words.looks, 2)
            for store in words.stores
            for fork in forks
            if fork[1:2] in words.comparisons
        ]
        return list(dict.fromkeys([*zip(alone), *led, *compared]))

    @cached_property
    def _decisions(self) -> list[Phrase]:
        leads = [(), *zip(self.words.sources)]
        return [(*lead, step) for lead in leads for step in self.words.decisions]

    def neighbours(self, sketch: Sketch) -> Iterator[Sketch]:
        words = self.words
        yield from self.shortened(sketch)
        for at, row in enumerate(sketch):
            yield from ((*sketch[:at], new, *sketch[at + 1 :]) for new in words.alternatives(row))
        for place in self.places(sketch):
            steps = place.steps
            for at in range(len(steps) + 1):
                for phrase in self.phrases:
                    if place.is_branch or phrase[0] not in words.delays:
                        yield place.spliced(at, at, phrase)
            for at, step in enumerate(steps):
                yield from self._changed(place, at, step)

    def _changed(self, place: StepList, at: int, step: Sketch) -> Iterator[Sketch]:
        words, steps = self.words, place.steps
        for length in (1, 2):
            moved, rest = steps[at : at + length], steps[:at] + steps[at + length :]
            yield from (place.rebuilt(rest[:to] + moved + rest[to:]) for to in range(len(rest) + 1))
        if words.effect(step) == effects.BRANCH:
            _, *branches = self.children(step)
            yield from self._factored(place, at, step)
            yield from self._anticipated(place, at, step)
            yield from self._cut_short(place, at, step)
            for order in (branches, branches[::-1]):
                forks = words.branchings([(order[0], order[1])])
                yield from (place.spliced(at, at + 1, [fork]) for fork in forks)
        if len(step) > 1 or step in words.responses or step in words.answers:
            yield from (place.spliced(at, at + 1, phrase) for phrase in self._decisions)
            for early, stop in itertools.product(words.responses, words.stops):
                for to in range(at + 1):
                    yield place.rebuilt([*steps[:to], early, *steps[to:at], stop, *steps[at + 1 :]])
        if step in words.sources or step in words.answers:
            others = words.sources if step in words.sources else words.answers + words.responses
            pairs = [pair for one in others if one != step for pair in ((step, one), (one, step))]
            for fork in words.branchings(pairs):
                yield from (place.spliced(at, at + 1, [*lead, fork]) for lead in self._leads)

    def _anticipated(self, place: StepList, at: int, fork: Sketch) -> Iterator[Sketch]:
        """The sketches in which one branch's response is prepared in advance, and so stands."""
        test, then, otherwise = self.children(fork)
        nothing, steps = self.words.nothing, place.steps
        for early, rest in ((then, nothing + otherwise), (otherwise, then + nothing)):
            for to in range(at + 1 if early in self.words.responses else 0):
                changed = [*steps[to:at], fork[:1] + test + rest, *steps[at + 1 :]]
                yield place.rebuilt([*steps[:to], early, *changed])

    def _cut_short(self, place: StepList, at: int, fork: Sketch) -> Iterator[Sketch]:
        """The sketches that answer at once on one outcome of a test, and go on after the other."""
        if later := place.steps[at + 1 :]:
            head, rest = fork[:1] + self.children(fork)[0], self.words.joined(later)
            for answer in self.words.responses + self.words.answers:
                for branches in (answer + rest, rest + answer):
                    yield place.rebuilt([*place.steps[:at], head + branches])

    def _factored(self, place: StepList, at: int, fork: Sketch) -> Iterator[Sketch]:
        """The sketches in which what both branches begin or end with stands outside them."""
        test, *branches = self.children(fork)
        one, other = map(self.steps, branches)
        head = fork[:1] + test

        def forked(part: slice) -> Sketch:
            return head + self.words.joined(one[part]) + self.words.joined(other[part])

        if one and one[-1:] == other[-1:]:
            yield place.spliced(at, at + 1, [forked(slice(-1)), one[-1]])
        if one and one[:1] == other[:1]:
            rest = [*place.steps[:at], forked(slice(1, None)), *place.steps[at + 1 :]]
            yield from (place.rebuilt([*rest[:to], one[0], *rest[to:]]) for to in range(at + 1))

    def joins(self, one: Sketch, other: Sketch) -> Iterator[Sketch]:
        """The sketches that choose between two others by a test."""
        for fork in self.words.branchings([(one, other), (other, one)]):
            yield from (self.words.joined([*lead, fork]) for lead in self._leads)

    def removals(self, sketch: Sketch) -> Iterator[tuple[Sketch, Sketch]]:
        """Each sketch that lacks a step or two, or a test and a branch; with what it lacks."""
        for place in self.places(sketch):
            for at, step in enumerate(place.steps):
                for stop in range(at + 1, min(at + 2, len(place.steps)) + 1):
                    yield place.spliced(at, stop, []), sum(place.steps[at:stop], ())
                if self.words.effect(step) == effects.BRANCH:
                    for branch in self.children(step)[1:]:
                        yield place.spliced(at, at + 1, self.steps(branch)), step

    def shortened(self, sketch: Sketch) -> Iterator[Sketch]:
        return (shorter for shorter, _ in self.removals(sketch))

    def stumble(self, sketch: Sketch, chance: Random) -> Sketch:
        """A sketch with a random phrase put in, perhaps in place of a step."""
        place = self._place(sketch, *chance.choice(self._bounds(sketch)))
        at = chance.randint(0, len(place.steps))
        return place.spliced(at, at + (chance.random() < 0.3), chance.choice(self.phrases))


class GrammarMoves(Moves):
    """The moves that stay inside a user's search grammar: a part is grown afresh, at random."""

    def __init__(self, vocabulary: Vocabulary, space: Space) -> None:
        super().__init__(vocabulary)
        self.space = space
        self._choices: dict[str, list[Production]] = {}
        for production in space.productions:
            self._choices.setdefault(production.rule, []).append(production)

    def grown(self, rule: str, depth: int, chance: Random) -> Sketch:
        choices, smallest = self._choices[rule], self.space.smallest
        if depth <= 0:
            choices = [
                p
                for p in choices
                if 1 + sum(map(smallest.__getitem__, p.children)) == smallest[rule]
            ]
        [chosen] = chance.choices(choices, [one.weight for one in choices])
        parts = (self.grown(child, depth - 1, chance) for child in chosen.children)
        return sum(parts, (self.words.rows[chosen.operator.name],))

    def stumble(self, sketch: Sketch, chance: Random) -> Sketch:
        program = self.words.program(sketch)
        at = chance.randrange(len(sketch))
        rule = self.space.productions[self.space.derive(program)[at]].rule
        new = self.grown(rule, chance.randint(0, _DEEPEST_GROWTH), chance)
        return sketch[:at] + new + sketch[at + program.spans[at] :]

    def neighbours(self, sketch: Sketch) -> Iterator[Sketch]:
        return iter(())
