"""The simplifier's levels: which stages of rules run, in which order, and when it is done."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from gems_lang.analysis.equivalence import Conduct, compare
from gems_lang.errors import GemsError
from gems_lang.language.limits import broken_limit
from gems_lang.language.program import Program
from gems_lang.machine.kernels.layout import MAX_STEPS
from gems_lang.rewriting.engine import LIMITS, Limits, RuleSet, Sweep
from gems_lang.rewriting.notation import ModelNotation
from gems_lang.rewriting.reading import bundled_rules
from gems_lang.rewriting.rules import Rule
from gems_lang.rewriting.simplifier.scene import Lab, Scene
from gems_lang.rewriting.steps import Progress, Rejection, Stop, settle

LEVELS = ("dead", "mask", "full")

# A stage is a file in rules/. Its rules leave each other's guards true, so they share one trace.
_KEEP_STEPS = ("dead", "timeouts", "mask")
_THIN = ("dead", "mask", "merge")
_OPEN = ("unroll", *_THIN, "branch")
_TIDY = ("dead", "timeouts", "mask", "redundant", "slots", "merge", "schedule", "fold")
STAGES = tuple(dict.fromkeys(("unroll-plain", *_OPEN, *_TIDY)))

_MAX_ROUNDS = 40
_OPENING = Limits(size=1500)
_OPENING_ROUNDS = 6
_REMEMBERED_NODES = 1_000_000


class Simplifier:
    """Simplifies bare programs in one experiment.

    It remembers what each stage made of each program, because evolved models soon come to
    coincide. A stage is a pure function, so this never changes a result.
    """

    def __init__(self, lab: Lab, level: str, own_rules: Sequence[Rule], explain: bool) -> None:
        self.lab, self.level, self.explain = lab, level, explain
        self.own_rules = RuleSet(own_rules, ModelNotation(lab.wait_time))
        self._stages: dict[str, RuleSet] = {}
        self._swept: dict[tuple[str, Program], Progress] = {}
        self._conducts: dict[Program, Conduct] = {}
        self._remembered = 0
        self._scene: Scene | None = None
        self._original: Conduct
        self._careful = False
        self._rejected: dict[str, Rejection] = {}

    def simplify(self, program: Program) -> tuple[Progress, tuple[Rejection, ...]]:
        """The verified result, and the first rejection of each rule that had one."""
        if self._remembered > _REMEMBERED_NODES:
            self._swept, self._conducts, self._remembered = {}, {}, 0
        self._original, self._rejected = self._conduct(program), {}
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
            return settle(program, self._full, _MAX_ROUNDS)
        return self._in_turn(program, LEVELS[: LEVELS.index(self.level) + 1])

    def _full(self, program: Program) -> Progress:
        """The smallest of a program tidied when opened up fully, in part, and not at all."""
        start = self._in_turn(program, _KEEP_STEPS)
        if self._at_step_limit(start.program):
            return start._replace(stop=Stop.TRIAL_STEP_LIMIT)
        openings = [Progress(start.program)]
        if start.program.size <= _OPENING.size:
            plain = self._in_turn(start.program, ["unroll-plain"], _OPENING)
            if plain.program != start.program:
                openings.insert(0, plain.then(self._in_turn(plain.program, _THIN)))
            openings.insert(0, settle(start.program, self._open, _OPENING_ROUNDS))
        # A limit on opening is by design, and leaves nothing undone.
        results = [Progress(*opened[:2]).then(self._tidy(opened.program)) for opened in openings]
        fitting = [r for r in results if not broken_limit(r.program.names, r.program.arities)]
        best = min([*fitting, Progress(start.program)], key=lambda result: result.program.size)
        return start.then(best)

    def _at_step_limit(self, program: Program) -> bool:
        return self._scene_of(program).most_steps > MAX_STEPS

    def _open(self, program: Program) -> Progress:
        return self._in_turn(program, _OPEN, _OPENING)

    def _tidy(self, program: Program) -> Progress:
        return settle(program, lambda latest: self._in_turn(latest, _TIDY), _MAX_ROUNDS)

    def _in_turn(
        self, program: Program, stages: Sequence[str], limits: Limits = LIMITS
    ) -> Progress:
        progress = Progress(program)
        for stage in stages:
            progress = progress.then(self._stage(stage, progress.program, limits))
        return progress

    def _stage(self, stage: str, program: Program, limits: Limits) -> Progress:
        if stage not in self._stages:
            self._stages[stage] = RuleSet(bundled_rules(stage), self.own_rules.notation)
        if self._careful:
            return self._sweep(self._stages[stage], program, limits, verified=True)[0]
        if (known := self._swept.get((stage, program))) is None:
            known, _ = self._sweep(self._stages[stage], program, limits)
            self._swept[stage, program] = known
            self._remembered += known.program.size
        return known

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
            progress, work = self._sweep(self.own_rules, latest, limits, verified=True)
            limits = replace(limits, work=limits.work - work)
            return progress

        return settle(program, advance, size)

    def _sweep(
        self, rules: RuleSet, program: Program, limits: Limits, verified: bool = False
    ) -> tuple[Progress, int]:
        scene = self._scene_of(program)
        scene.blocks = {0}
        verifier = self._objection if verified else None
        sweep = Sweep(rules, scene, limits, verifier, one_step=rules is self.own_rules)
        changed = sweep.run(scene.terms[0])
        for rejection in sweep.rejected:
            self._rejected.setdefault(rejection.rule, rejection)
        steps = tuple(sweep.steps) if self.explain else ()
        return Progress(changed or program, steps, sweep.stop), sweep.work

    def _scene_of(self, program: Program) -> Scene:
        if self._scene is None or self._scene.program != program:
            self._scene = Scene(self.lab, program)
        return self._scene

    def _conduct(self, program: Program) -> Conduct:
        if (known := self._conducts.get(program)) is None:
            known = self._conducts[program] = self._scene_of(program).conduct
            self._remembered += program.size + len(known.behaviour)
        return known

    def _objection(self, program: Program) -> str | None:
        """How a program's behaviour or strategy differs from the original's, if it does."""
        if cause := broken_limit(program.names, program.arities):
            return f"With it, {cause}."
        try:
            conduct = self._conduct(program)
        except GemsError as error:
            return f"With it, the model cannot run: {error.cause}"
        if conduct == self._original:
            return None
        found = compare(self._original, conduct, self.lab.experiment).difference
        if found is None:
            return _strategy_change(self._original, conduct, self.lab)
        return (
            f"On the trial [{found.where}] the model {found.first}, "
            f"but with this rule it {found.second}."
        )


def _strategy_change(old: Conduct, new: Conduct, lab: Lab) -> str:
    for before, after in zip(old.strategy.decisions, new.strategy.decisions, strict=True):
        if before != after:
            label = lab.experiment.trials[before.trial].label
            return (
                f"It keeps the behaviour, but changes how the model decides on the trial [{label}]."
            )
    return "It keeps the behaviour, but changes which operators take time for their data."
