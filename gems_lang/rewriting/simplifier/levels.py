"""The simplifier's levels: which stages of rules run, in which order, and when it is done."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal, TypeVar, get_args

from gems_lang.analysis.equivalence import Conduct, disagreement
from gems_lang.errors import GemsError
from gems_lang.language.limits import broken_limit
from gems_lang.language.program import Program
from gems_lang.rewriting.engine import LIMITS, Limits, RulePass, RuleSet
from gems_lang.rewriting.notation import ModelNotation
from gems_lang.rewriting.reading import bundled_rules
from gems_lang.rewriting.rules import Rule
from gems_lang.rewriting.simplifier.catalogue import Catalogue
from gems_lang.rewriting.simplifier.scene import Scene
from gems_lang.rewriting.simplifier.stages import STAGES, Places
from gems_lang.rewriting.simplifier.unfolding import can_unfold
from gems_lang.rewriting.simplifier.usage import AT_STEP_LIMIT, COUNTED_LOOP, FOLLOWED
from gems_lang.rewriting.steps import Progress, Rejection, Step, Stop, settle

Answer = TypeVar("Answer")

Level = Literal["dead", "mask", "full"]
LEVELS: tuple[Level, ...] = get_args(Level)

_KEEP_STEPS = ("dead", "timeouts", "mask")
_THIN = ("dead", "mask", "merge")
_OPEN = ("unroll", *_THIN, "branch")
_TIDY = ("dead", "timeouts", "mask", "redundant", "slots", "merge", "schedule", "fold")
# Placing the waits afresh holds only for the times in use, and these may be fitted.
_TIDY_SYMBOLIC = tuple("symbolic" if stage == "schedule" else stage for stage in _TIDY)

_MAX_ROUNDS = 40
_OPENING = Limits(size=1500)
_OPENING_ROUNDS = 6
_REMEMBERED_NODES = 200_000
_SCENES = 32


class Simplifier:
    """Simplifies bare programs in one experiment.

    It remembers what it made of each program, because evolved models soon come to coincide. Each
    stage is a pure function, so this never changes a result.
    """

    def __init__(
        self, catalogue: Catalogue, level: Level, own_rules: Sequence[Rule], explain: bool
    ) -> None:
        self.catalogue, self.level, self.explain = catalogue, level, explain
        notation = ModelNotation(catalogue.wait_time)
        self.own_rules = RuleSet(own_rules, notation)
        self._stage = cache(lambda name: RuleSet(bundled_rules(name), notation))
        self._known: dict[tuple[object, tuple[str, ...]], Any] = {}
        self._remembered = 0
        self._scenes: dict[tuple[str, ...], Scene] = {}
        self._original: Conduct
        self._careful = False
        self._rejected: dict[str, Rejection] = {}

    def simplify(self, program: Program) -> tuple[Progress, tuple[Rejection, ...]]:
        """The verified result, and the first rejection of each rule that had one."""
        if self._remembered > _REMEMBERED_NODES:
            self._known, self._remembered = {}, 0
        self._scenes.clear()
        self._original, self._rejected = self._scene_of(program).conduct, {}
        # The bundled rules are checked step by step only if their result is wrong.
        for self._careful in (False, True):
            if self.own_rules.rules:
                result = settle(program, self._with_own_rules, _MAX_ROUNDS)
            else:
                result = self._bundled(program)
            if self._objection(result.program) is None:
                break
        return result, tuple(self._rejected.values())

    def _bundled(self, program: Program) -> Progress:
        if self.level == "full":
            return settle(program, partial(self._recalled, Simplifier._full), _MAX_ROUNDS)
        return self.lightly(program, self.level)

    def lightly(self, program: Program, level: Level) -> Progress:
        """The level `dead` or `mask`, unverified."""
        sweep = partial(self._in_turn, stages=LEVELS[: LEVELS.index(level) + 1])
        return settle(program, sweep, _MAX_ROUNDS) if self.catalogue.symbolic else sweep(program)

    def _recalled(self, work: Callable[[Simplifier, Program], Answer], program: Program) -> Answer:
        if self._careful:
            return work(self, program)
        if (known := self._known.get((work, program.names))) is None:
            known = self._known[work, program.names] = work(self, program)
            self._remembered += len(program.names)
        return known

    def _full(self, program: Program) -> Progress:
        start = self._in_turn(program, _KEEP_STEPS)
        return start.then(self._recalled(Simplifier._smallest, start.program))

    def _smallest(self, program: Program) -> Progress:
        """The smallest of a program tidied when opened up fully, in part, and not at all."""
        if self._scene_of(program).found & AT_STEP_LIMIT:
            return Progress(program, (), Stop.TRIAL_STEP_LIMIT)
        openings = self._openings(program) if program.size <= _OPENING.size else []
        # A limit on opening is by design, and leaves nothing undone.
        starts = [*(Progress(*opened[:2]) for opened in openings), Progress(program)]
        best, rank = Progress(program), (program.size, len(starts))
        scenes, tidied = [self._scene_of(start.program) for start in starts], set()
        for bound, order in sorted([(scene.least, at) for at, scene in enumerate(scenes)]):
            if (bound, order) < rank and scenes[order].skeleton not in tidied:
                tidied.add(scenes[order].skeleton)
                result = starts[order].then(self._tidy(starts[order].program))
                names, arities = result.program.names, result.program.arities
                if (len(names), order) < rank and not broken_limit(names, arities):
                    best, rank = result, (len(names), order)
        return best

    def _openings(self, program: Program) -> list[Progress]:
        scene = self._scene_of(program)
        if self.catalogue.symbolic or not scene.found & (COUNTED_LOOP | FOLLOWED):
            thin = self._in_turn(program, ("unroll", *_THIN), _OPENING)
            return [] if thin.program is program else [thin]
        fully = self._in_turn(program, ["unfold"])
        if fully.program is program:
            fully = settle(program, self._open, _OPENING_ROUNDS)
        if can_unfold(scene):
            plain = self._in_turn(program, ["unfold-plain"])
        elif (plain := self._in_turn(program, ["unroll-plain"], _OPENING)).program is not program:
            plain = plain.then(self._in_turn(plain.program, _THIN))
        return [fully] if plain.program is program else [fully, plain]

    def _open(self, program: Program) -> Progress:
        return self._in_turn(program, _OPEN, _OPENING)

    def _tidy(self, program: Program) -> Progress:
        return settle(program, partial(self._recalled, Simplifier._tidy_once), _MAX_ROUNDS)

    def _tidy_once(self, program: Program) -> Progress:
        return self._in_turn(program, _TIDY_SYMBOLIC if self.catalogue.symbolic else _TIDY)

    def _in_turn(
        self, program: Program, stages: Sequence[str], limits: Limits = LIMITS
    ) -> Progress:
        scene, stop = self._scene_of(program), Stop.FINISHED
        steps: tuple[Step, ...] = ()
        hurried = not (self._careful or self.explain)
        for name in stages:
            wanted, places, at_once = STAGES[name]
            if not scene.found & wanted or name in scene.settled:
                continue
            new, ended = at_once(scene) if at_once and hurried else None, Stop.FINISHED
            if new is None:
                rules, where = self._stage(name), places(scene, wanted)
                (new, more, ended), _ = self._sweep(rules, scene, limits, self._careful, where)
                steps, stop = steps + more, stop if ended is Stop.FINISHED else ended
            if new.names != program.names:
                final = name == "schedule" and not scene.has_inner_blocks
                program, scene = new, self._scene_of(new)
                if final:
                    scene.settled.add(name)
            elif ended is Stop.FINISHED and not self._careful:
                scene.settled.add(name)
        return Progress(program, steps, stop)

    def _with_own_rules(self, program: Program) -> Progress:
        """The user's rules see the model first and last, and count unless they make it larger."""
        first = self._own(program)
        middle = first.then(self._bundled(first.program))
        last = middle.then(self._own(middle.program))
        return min(last, middle, self._bundled(program), key=lambda result: result.program.size)

    def _own(self, program: Program) -> Progress:
        """A user's rule is not trusted, so each step is checked and followed by a new trace."""
        size = min(LIMITS.size, 2 * program.size + 100)
        limits = Limits(size, LIMITS.work // 10)

        def advance(latest: Program) -> Progress:
            nonlocal limits
            scene = self._scene_of(latest)
            progress, work = self._sweep(self.own_rules, scene, limits, True, None)
            limits = replace(limits, work=limits.work - work)
            return progress

        return settle(program, advance, size)

    def _sweep(
        self, rules: RuleSet, scene: Scene, limits: Limits, verified: bool, places: Places | None
    ) -> tuple[Progress, int]:
        verifier = self._objection if verified else None
        sweep = RulePass(rules, scene, limits, verifier, rules is self.own_rules)
        changed = sweep.run(scene.nodes[0], places)
        # Where steps can fail, a sound step may still change the odds, and is left out in silence.
        expected = self.catalogue.fallible and rules is not self.own_rules
        for rejection in () if expected else sweep.rejected:
            self._rejected.setdefault(rejection.rule, rejection)
        steps = tuple(sweep.steps) if self.explain else ()
        return Progress(changed or scene.program, steps, sweep.stop), sweep.work

    def _scene_of(self, program: Program) -> Scene:
        scene = self._scenes.get(program.names)
        if scene is None or scene.program.arities != program.arities:
            # A scene may hold a trace, so of large programs only the last is kept.
            if len(self._scenes) >= (_SCENES if len(program.names) < 200 else 1):
                self._scenes.clear()
            scene = self._scenes[program.names] = Scene(self.catalogue, program)
        return scene

    def _objection(self, program: Program) -> str | None:
        """How a program's behaviour or strategy differs from the original's, if it does."""
        if cause := broken_limit(program.names, program.arities):
            return f"With it, {cause}."
        try:
            old, new = self._original, self._scene_of(program).conduct
        except GemsError as error:
            return f"With it, the model cannot run: {error.cause}"
        if new == old:
            return None
        found = disagreement(old, new, self.catalogue.experiment)
        if found is None:
            return _subtle_change(old, new, self.catalogue)
        return (
            f"On the trial [{found.where}] the model {found.first}, "
            f"but with this rule it {found.second}."
        )


def _subtle_change(old: Conduct, new: Conduct, catalogue: Catalogue) -> str:
    if old.paths != new.paths:
        return "It changes what happens when a step fails, or when a fitted time moves."
    for before, after in zip(old.strategy.decisions, new.strategy.decisions, strict=True):
        if before != after:
            label = catalogue.experiment.trials[before.trial].label
            return (
                f"It keeps the behaviour, but changes how the model decides on the trial [{label}]."
            )
    return "It keeps the behaviour, but changes which operators take time for their data."
